"""A spherical Earth that does not rotate."""

from jax import Array

RADIUS = 6_371_000.0
GRAVITATIONAL_PARAMETER = 3.986004418e14


def gravity(altitude: Array) -> Array:
    return GRAVITATIONAL_PARAMETER * curvature(altitude) ** 2


def curvature(altitude: Array) -> Array:
    """The reciprocal of the distance from the Earth's centre."""
    return 1 / (RADIUS + altitude)
