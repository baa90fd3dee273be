"""What the unsteady cruise and the glide share: a path that the forces decide."""

from typing import Any

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.equations import State
from hyperjax.flight.schedule import NEVER
from hyperjax.model import Number
from hyperjax.scenarios.scenario import Scenario


class FreeFlight(Scenario):
    altitude: eqx.AbstractVar[Number]
    path_angle: eqx.AbstractVar[Number]
    duration: eqx.AbstractVar[Number]

    def first_state(self, speed: Number, wing_sweep: Number) -> tuple[State, State]:
        """The state at the start, and the size of each part of it for judging errors."""
        mass = self.vehicle.mass
        return (
            State(self.altitude, speed, self.path_angle, 0.0, 0.0, 0.0, mass, wing_sweep),
            State(1e4, 1e3, 0.1, 1.0, 1e6, 1e6, mass / 3, None if wing_sweep is None else 1.0),
        )

    def underground(self, state: Any) -> Array:
        return state.altitude < 0

    def end_time(self) -> Array:
        return jnp.where(self.duration < NEVER, self.duration, NEVER)
