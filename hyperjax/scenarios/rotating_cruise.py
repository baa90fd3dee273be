"""Trimmed cruise along a geodesic of the rotating Earth, by eq. 3 of the cruise paper."""

from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from hyperjax.environment.ellipsoid import bearings
from hyperjax.errors import InputError
from hyperjax.flight.limits import Extremes
from hyperjax.flight.schedule import line_at
from hyperjax.flight.step import Node
from hyperjax.model import Number
from hyperjax.parameters import ROTATING_CRUISE, Parameters
from hyperjax.scenarios.cruise import Course, Cruise, Motion
from hyperjax.scenarios.rotating import OverRotatingEarth
from hyperjax.vectors import Vector
from hyperjax.vehicles.vehicle import Condition


class RotatingCruiseState(NamedTuple):
    mass: Number
    range: Number
    position: Vector
    forward: Vector
    """The horizontal direction of flight."""


class RotatingCruise(Cruise, OverRotatingEarth):
    """A `Cruise` from a latitude and heading. It banks so that its track stays straight."""

    kind: ClassVar[str] = "rotating-cruise"
    parameters: ClassVar[Parameters] = ROTATING_CRUISE
    histories: ClassVar = (*Cruise.histories, "latitude", "longitude", "heading", "bank")
    plotted: ClassVar = (*Cruise.plotted, "latitude", "longitude", "bank")

    @classmethod
    def replaying(cls, flown: Any, **changes: Any) -> "RotatingCruise":
        """With the vehicle and schedules of a cruise, or of its flight or optimum."""
        cruise = getattr(flown, "scenario", flown)
        if not isinstance(cruise, Cruise):
            raise InputError(f"Only a Cruise can be replayed here, not {type(cruise).__name__}.")
        numbers = {name: getattr(cruise, name) for name in cruise.parameters}
        return cls(cruise.vehicle, **numbers).replace(**changes)

    def start(self) -> tuple[Node, Any]:
        node, scale = super().start()
        up, forward = self.first_axes()
        position = self.earth.position(up, self._altitude_at(jnp.zeros(())))
        return (
            node._replace(state=RotatingCruiseState._make((*node.state, position, forward))),
            RotatingCruiseState._make((*scale, Vector(1e6, 1e6, 1e6), Vector(1.0, 1.0, 1.0))),
        )

    def course(self, at: Condition, motion: Motion, state: Any) -> Course:
        earth, forward = self.earth, state.forward
        sin_path, cos_path = motion.climb
        up = earth.up(state.position, at.altitude)
        along, upwards = forward * cos_path + up * sin_path, up * cos_path - forward * sin_path
        horizontal = forward * (at.speed * cos_path)
        tilting = earth.tilt_rate(up, at.altitude, horizontal)
        turning = up * -forward.dot(tilting)
        needed = (
            along * motion.acceleration
            + (turning * cos_path + tilting * sin_path) * at.speed
            - earth.free_fall(state.position, along * at.speed)
        )
        lifting = needed.dot(upwards)
        tan_bank = needed.dot(forward.cross(up)) / lifting
        over_ground = (horizontal - tilting * at.altitude).length()
        return Course(
            needed.dot(along),
            lifting * jnp.sqrt(1 + tan_bank**2),
            RotatingCruiseState(None, over_ground, along * at.speed, turning),
            bearings(up, forward) | {"bank": jnp.arctan(tan_bank)},
        )

    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]:
        place = self.final_place(end.state.position, self._altitude_at(end.time))
        return super().results(end, extremes) | place

    def _altitude_at(self, time: Array) -> Array:
        return line_at(self.altitude, time)(time)
