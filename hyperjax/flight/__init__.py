"""Equations of motion, trim, schedules and their integration."""
