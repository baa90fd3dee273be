"""Flights that a user can state, simulate and optimise."""
