"""A rotating, flattened Earth, in axes that turn with it.

X points to latitude and longitude zero, and Z to the north pole. Nothing is singular at a pole.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp

from hyperjax.environment.earth import EARTH
from hyperjax.maths import sincos
from hyperjax.vectors import Vector

ROTATION_RATE = 7.292115e-5
_NORTH_POLE = Vector(0.0, 0.0, 1.0)


class Ellipsoid(NamedTuple):
    radius: Any
    """At the equator."""
    flattening: Any
    j2: Any
    rotation_rate: Any

    @property
    def eccentricity_squared(self) -> Any:
        return self.flattening * (2 - self.flattening)

    def position(self, up: Vector, altitude: Any) -> Vector:
        radius = self._east_radius(up)
        return up * (radius + altitude) - _NORTH_POLE * (self.eccentricity_squared * radius * up.z)

    def up(self, position: Vector, altitude: Any) -> Vector:
        """The geodetic vertical, to 1e-12 rad on WGS-84 below 1,000 km."""
        radius = self.radius
        for _ in range(3):
            stretch = (radius + altitude) / (radius * (1 - self.eccentricity_squared) + altitude)
            up = Vector(position.x, position.y, position.z * stretch).unit()
            radius = self._east_radius(up)
        return up

    def tilt_rate(self, up: Vector, altitude: Any, horizontal: Vector) -> Vector:
        """How fast `up` turns under a horizontal velocity."""
        squared, east_radius = self.eccentricity_squared, self._east_radius(up)
        spare = squared * east_radius * (east_radius / self.radius) ** 2
        north_radius = east_radius - spare * (1 - up.z**2)
        northwards = (_NORTH_POLE - up * up.z) * (horizontal.z * spare / (north_radius + altitude))
        return (horizontal + northwards) * (1 / (east_radius + altitude))

    def gravitation(self, position: Vector) -> Vector:
        """The attraction of the mass alone, with its J2 bulge."""
        nearness = 1 / position.length()
        outwards, bulge = position * nearness, 1.5 * self.j2 * (self.radius * nearness) ** 2
        pull = outwards * (1 + bulge * (1 - 5 * outwards.z**2))
        pull += _NORTH_POLE * (2 * bulge * outwards.z)
        return pull * (-EARTH.gravitational_parameter * nearness**2)

    def free_fall(self, position: Vector, velocity: Vector) -> Vector:
        """Gravitation, and the Coriolis and centrifugal accelerations."""
        spin = self.rotation_rate
        apparent = Vector(2 * velocity.y + spin * position.x, spin * position.y - 2 * velocity.x, 0)
        return self.gravitation(position) + apparent * spin

    def _east_radius(self, up: Vector) -> Any:
        """The radius of curvature across the meridian."""
        return self.radius / jnp.sqrt(1 - self.eccentricity_squared * up.z**2)


def up_and_forward(latitude: Any, longitude: Any, heading: Any) -> tuple[Vector, Vector]:
    """The heading is clockwise from north. At a pole, north is as on arriving along `longitude`."""
    sin_latitude, cos_latitude = sincos(latitude)
    sin_longitude, cos_longitude = sincos(longitude)
    sin_heading, cos_heading = sincos(heading)
    up = Vector(cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude)
    east = Vector(-sin_longitude, cos_longitude, 0.0)
    return up, up.cross(east) * cos_heading + east * sin_heading


def bearings(up: Vector, forward: Vector) -> dict[str, Any]:
    """The inverse of `up_and_forward`, for a horizontal `forward` of any length."""
    return {
        "latitude": jnp.arctan2(up.z, Vector(up.x, up.y, 0.0).length()),
        "longitude": jnp.arctan2(up.y, up.x),
        "heading": jnp.arctan2(up.cross(forward).z, forward.z),
    }
