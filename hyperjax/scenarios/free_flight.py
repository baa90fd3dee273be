"""What flights share whose path the forces decide."""

from typing import Any

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.equations import State
from hyperjax.flight.limits import Extremes, Limit, table_limits, vehicle_limits
from hyperjax.flight.schedule import NEVER
from hyperjax.flight.step import Node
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


class BoostedGlide(FreeFlight):
    """A flight that goes on after its tank is dry, with wings that may move."""

    heat_limit: eqx.AbstractVar[Number]

    def limits(self) -> list[Limit]:
        fastest = self.vehicle.max_sweep_rate
        return [
            *vehicle_limits(self.vehicle, "altitude", "mach", "alpha", "wing_sweep"),
            Limit("sweep_rate", -fastest, fastest),
            *([Limit("heat", 0.0, self.heat_limit)] if self.vehicle.heating else []),
        ]

    def table_limits(self) -> list[Limit]:
        always = table_limits(self.vehicle.aerodynamics, self.vehicle.heating)
        return always + table_limits(self.vehicle.engine, only_powered=True)

    def held_with_sweep_rate(self, *names: str) -> dict[str, Number]:
        held = self.unscheduled(*names)
        return held | {"sweep_rate": jnp.zeros(())} if "wing_sweep" in held else held

    def guards(self, state: Any, burning: Array) -> list[Array]:
        fuel = self.vehicle.fuel_left(state.mass) * (1 / self.vehicle.mass)
        return [self.remaining(state), jnp.where(burning, fuel, 1)]

    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]:
        return {
            "final_altitude": end.state.altitude,
            "fuel_used": self.vehicle.mass - end.state.mass,
            "peak_heat": extremes.highest.get("heat", jnp.asarray(jnp.nan)),
        }
