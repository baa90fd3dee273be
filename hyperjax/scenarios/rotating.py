"""What the flights over a rotating Earth share: its shape, and where they start on it."""

import equinox as eqx
from jax import Array

from hyperjax.environment.ellipsoid import ROTATION_RATE, Ellipsoid, bearings, up_and_forward
from hyperjax.model import Number, declared
from hyperjax.parameters import ROTATING_EARTH
from hyperjax.vectors import Vector


class OverRotatingEarth(eqx.Module):
    latitude: Number = declared(ROTATING_EARTH["latitude"])
    longitude: Number = declared(ROTATING_EARTH["longitude"])
    heading: Number = declared(ROTATING_EARTH["heading"])
    earth_radius: Number = declared(ROTATING_EARTH["earth_radius"])
    flattening: Number = declared(ROTATING_EARTH["flattening"])
    j2: Number = declared(ROTATING_EARTH["j2"])
    rotation_scale: Number = declared(ROTATING_EARTH["rotation_scale"])

    @property
    def earth(self) -> Ellipsoid:
        spin = self.rotation_scale * ROTATION_RATE
        return Ellipsoid(self.earth_radius, self.flattening, self.j2, spin)

    def first_axes(self) -> tuple[Vector, Vector]:
        return up_and_forward(self.latitude, self.longitude, self.heading)

    def final_place(self, position: Vector, altitude: Array) -> dict[str, Array]:
        up = self.earth.up(position, altitude)
        place = bearings(up, up)
        return {f"final_{name}": place[name] for name in ("latitude", "longitude")}
