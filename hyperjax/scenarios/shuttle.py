"""Betts's Space Shuttle re-entry, in latitude and longitude and under its own air and gravity."""

from math import pi
from typing import Any, ClassVar, Self

import jax.numpy as jnp
from jax import Array

from hyperjax.environment.atmosphere import atmosphere, thinning
from hyperjax.environment.earth import Sphere
from hyperjax.flight.equations import Airframe, GlobeState, globe_rates, reported
from hyperjax.flight.limits import Extremes, Limit, vehicle_limits
from hyperjax.flight.schedule import Schedule, earliest, line_at
from hyperjax.flight.step import Node, Piece, Point
from hyperjax.model import Number, declared
from hyperjax.parameters import SHUTTLE, Parameters
from hyperjax.scenarios.free_flight import FreeFlight
from hyperjax.scenarios.scenario import vehicle_field
from hyperjax.units import FOOT, SLUG
from hyperjax.vehicles.vehicle import Condition, Vehicle

PLANET = Sphere(20_902_900 * FOOT.in_si, 1.4076539e16 * FOOT.in_si**3)
_SURFACE_DENSITY = 0.002378 * SLUG / FOOT.in_si**3
_SCALE_HEIGHT = 23_800 * FOOT.in_si


class Shuttle(FreeFlight):
    """Fly alpha and bank, each a number or a `Schedule`, east from the equator and unpowered.

    The flight ends at `terminal_speed`, and reports its excess over each limit. The terminal
    altitude and path angle are what `optimize` must reach.
    """

    kind: ClassVar[str] = "shuttle"
    parameters: ClassVar[Parameters] = SHUTTLE
    histories: ClassVar = (
        *("latitude", "longitude", "altitude", "speed", "mach", "path_angle", "heading", "alpha"),
        *("bank", "lift", "drag", "lift_to_drag", "heat"),
    )
    plotted: ClassVar = (
        *("altitude", "speed", "heat", "alpha", "bank", "path_angle", "longitude", "latitude"),
        "heading",
    )
    headline: ClassVar[str] = "latitude"

    vehicle: Vehicle = vehicle_field("shuttle")
    altitude: Number = declared(SHUTTLE["altitude"])
    speed: Number = declared(SHUTTLE["speed"])
    path_angle: Number = declared(SHUTTLE["path_angle"])
    alpha: Number | Schedule = declared(SHUTTLE["alpha"])
    bank: Number | Schedule = declared(SHUTTLE["bank"])
    min_bank: Number = declared(SHUTTLE["min_bank"])
    max_bank: Number = declared(SHUTTLE["max_bank"])
    heat_limit: Number = declared(SHUTTLE["heat_limit"])
    terminal_speed: Number = declared(SHUTTLE["terminal_speed"])
    terminal_altitude: Number = declared(SHUTTLE["terminal_altitude"])
    terminal_path_angle: Number = declared(SHUTTLE["terminal_path_angle"])
    duration: Number = declared(SHUTTLE["duration"])
    lift_scale: Number = declared(SHUTTLE["lift_scale"])
    drag_scale: Number = declared(SHUTTLE["drag_scale"])
    max_steps: int = declared(SHUTTLE["max_steps"])

    def start(self) -> tuple[Node, Any]:
        state = GlobeState(self.altitude, self.speed, self.path_angle, pi / 2, 0.0, 0.0)
        return Node(0.0, state, None), GlobeState(1e4, 1e3, 0.1, 1.0, 0.1, 0.1)

    def remaining(self, state: GlobeState) -> Array:
        return (state.speed - self.terminal_speed) * 1e-3

    def prolonged(self) -> Self:
        return self.unchecked(terminal_speed=1.0)

    def limits(self) -> list[Limit]:
        return [
            *vehicle_limits(self.vehicle, "altitude", "mach", "alpha"),
            Limit("bank", self.min_bank, self.max_bank),
            *([Limit("heat", 0.0, self.heat_limit)] if self.vehicle.heating else []),
        ]

    def held(self) -> dict[str, Number]:
        return self.unscheduled("alpha", "bank")

    def piece(self, airframe: Airframe, tolerance: Array, node: Node) -> Piece:
        alpha, bank = line_at(self.alpha, node.time), line_at(self.bank, node.time)

        def evaluate(time: Array, state: GlobeState, _: None) -> Point:
            return entry_point(airframe, state, alpha(time), bank(time))

        until = earliest(self.end_time(), alpha.until, bank.until)
        return Piece(evaluate, until, lambda time, state: [self.remaining(state)])

    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]:
        return {
            "latitude": end.state.latitude,
            "longitude": end.state.longitude,
            "final_altitude": end.state.altitude,
            "peak_heat": extremes.highest.get("heat", jnp.asarray(jnp.nan)),
        }


def entry_point(airframe: Airframe, state: GlobeState, alpha: Array, bank: Array) -> Point:
    """The equations, for the simulator and the optimiser alike."""
    vehicle, altitude = airframe.vehicle, state.altitude
    mach = state.speed / atmosphere(altitude).sound_speed
    density = _SURFACE_DENSITY * thinning(altitude * (-1 / _SCALE_HEIGHT))
    sweep, throttle = vehicle.min_wing_sweep, jnp.zeros(())
    at = Condition(mach, alpha, altitude, vehicle.mass, sweep, throttle, state.speed, density)
    forces = airframe.forces(at, burning=False)
    values = state._asdict() | reported(at, forces) | {"bank": bank, "heat": airframe.heat(at)}
    return Point(globe_rates(state, at, forces, bank, PLANET), values)
