"""Aerodynamics, engines and heating, in closed form or from tables."""
