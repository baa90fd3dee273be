"""Any vehicle under given controls over the rotating Earth: eq. 3 of the cruise paper."""

from typing import Any, ClassVar, NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from hyperjax.environment.atmosphere import layer_at
from hyperjax.environment.ellipsoid import bearings
from hyperjax.flight.equations import Airframe, reported
from hyperjax.flight.limits import Extremes, Limit, vehicle_limits
from hyperjax.flight.schedule import Schedule, earliest, line_at
from hyperjax.flight.step import Node, Piece, Point
from hyperjax.maths import sincos
from hyperjax.model import Number, declared
from hyperjax.parameters import ROTATING_FLIGHT, Parameters
from hyperjax.scenarios.free_flight import BoostedGlide
from hyperjax.scenarios.rotating import OverRotatingEarth
from hyperjax.scenarios.scenario import layer_guards, vehicle_field
from hyperjax.vectors import Vector
from hyperjax.vehicles.vehicle import Condition, Vehicle

_CONTROLS = ("alpha", "bank", "throttle", "deflection", "wing_sweep")

# In m/s and radians. A start at rest or straight up still has a direction for its lift.
_NUDGE = 1e-9


class CartesianState(NamedTuple):
    """Relative to the Earth."""

    position: Vector
    velocity: Vector
    mass: Number
    range: Number
    altitude: Number
    """Integrated beside the position, so that the end of a layer of air is linear in the state."""


class RotatingFlight(BoostedGlide, OverRotatingEarth):
    """Fly alpha, bank, throttle, deflection and wing sweep, each a number or a `Schedule`.

    Speeds and angles are relative to the Earth and its air. Thrust ends when the tank is dry, and
    the flight at `terminal_speed` or after `duration`. It reports its excess over each limit.
    """

    kind: ClassVar[str] = "rotating-flight"
    parameters: ClassVar[Parameters] = ROTATING_FLIGHT
    unroll: ClassVar[bool] = False
    histories: ClassVar = (
        *("range", "latitude", "longitude", "altitude", "climb_rate", "speed", "mach"),
        *("path_angle", "heading", "mass", *_CONTROLS, "thrust", "fuel_flow", "lift", "drag"),
        *("lift_to_drag", "heat"),
    )
    plotted: ClassVar = (
        *("altitude", "speed", "heat", "alpha", "bank", "thrust", "latitude", "longitude"),
        "heading",
    )
    headline: ClassVar[str] = "range"

    vehicle: Vehicle = vehicle_field("rotating-flight")
    altitude: Number = declared(ROTATING_FLIGHT["altitude"])
    speed: Number = declared(ROTATING_FLIGHT["speed"])
    path_angle: Number = declared(ROTATING_FLIGHT["path_angle"])
    alpha: Number | Schedule = declared(ROTATING_FLIGHT["alpha"])
    bank: Number | Schedule = declared(ROTATING_FLIGHT["bank"])
    throttle: Number | Schedule = declared(ROTATING_FLIGHT["throttle"])
    deflection: Number | Schedule = declared(ROTATING_FLIGHT["deflection"])
    wing_sweep: Number | Schedule = declared(ROTATING_FLIGHT["wing_sweep"])
    jet_turning: Number = declared(ROTATING_FLIGHT["jet_turning"])
    heat_limit: Number = declared(ROTATING_FLIGHT["heat_limit"])
    terminal_speed: Number = declared(ROTATING_FLIGHT["terminal_speed"])
    duration: Number = declared(ROTATING_FLIGHT["duration"])
    lift_scale: Number = declared(ROTATING_FLIGHT["lift_scale"])
    drag_scale: Number = declared(ROTATING_FLIGHT["drag_scale"])
    max_steps: int = declared(ROTATING_FLIGHT["max_steps"])

    def start(self) -> tuple[Node, Any]:
        up, forward = self.first_axes()
        sin_path, cos_path = sincos(self.path_angle)
        velocity = (forward * (cos_path + _NUDGE) + up * sin_path).unit() * (self.speed + _NUDGE)
        position, mass = self.earth.position(up, self.altitude), self.vehicle.mass
        return (
            Node(0.0, CartesianState(position, velocity, mass, 0.0, self.altitude), None),
            CartesianState(Vector(1e5, 1e5, 1e5), Vector(1e3, 1e3, 1e3), mass / 3, 1e6, 1e4),
        )

    def remaining(self, state: CartesianState) -> Array:
        # The speed is convex in the state, so the guard's straight line never ends a step late.
        spare = (state.velocity.length() - self.terminal_speed) * 1e-3
        return jnp.where(self.terminal_speed > 0, spare, 1)

    def prolonged(self) -> Self:
        return self.unchecked(terminal_speed=0.0)

    def limits(self) -> list[Limit]:
        throttle = Limit("throttle", 0.0, self.vehicle.max_equivalence_ratio)
        return [*super().limits(), *vehicle_limits(self.vehicle, "deflection"), throttle]

    def held(self) -> dict[str, Number]:
        return self.held_with_sweep_rate("alpha", "deflection", "wing_sweep")

    def piece(self, airframe: Airframe, tolerance: Array, node: Node) -> Piece:
        lines = {name: line_at(getattr(self, name), node.time) for name in _CONTROLS}
        earth, layer = self.earth, layer_at(node.state.altitude)
        burning = self.vehicle.fuel_left(node.state.mass) > 0

        def evaluate(time: Array, state: CartesianState, _: None) -> Point:
            position, velocity, mass, distance, altitude = state
            alpha, bank, throttle, deflection, sweep = (line(time) for line in lines.values())
            air, speed = layer.air(altitude), velocity.length()
            mach, throttle = speed / air.sound_speed, jnp.where(burning, throttle, 0)
            at = Condition(mach, alpha, altitude, mass, sweep, throttle, speed, air.density)
            forces = airframe.forces(at, burning)
            pushing, lifting = forces.resolved(alpha + self.jet_turning * deflection)

            up, along = earth.up(position, altitude), velocity * (1 / speed)
            right, (sin_bank, cos_bank) = along.cross(up).unit(), sincos(bank)
            force = along * pushing + (right.cross(along) * cos_bank + right * sin_bank) * lifting
            acceleration = force * (1 / mass) + earth.free_fall(position, velocity)
            climb_rate = velocity.dot(up)
            horizontal = velocity - up * climb_rate
            over_ground = horizontal - earth.tilt_rate(up, altitude, horizontal) * altitude
            values = {
                "range": distance,
                "climb_rate": climb_rate,
                "path_angle": jnp.arctan2(climb_rate, horizontal.length()),
                "bank": bank,
                "throttle": throttle,
                "deflection": deflection,
                "sweep_rate": lines["wing_sweep"].rate,
                "heat": airframe.heat(at),
            }
            return Point(
                CartesianState(
                    velocity, acceleration, -forces.fuel_flow, over_ground.length(), climb_rate
                ),
                reported(at, forces) | bearings(up, horizontal) | values,
            )

        def guards(time: Array, state: CartesianState) -> list[Array]:
            return [*self.guards(state, burning), *layer_guards(layer, state.altitude)]

        until = earliest(self.end_time(), *(line.until for line in lines.values()))
        return Piece(evaluate, until, guards)

    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]:
        place = self.final_place(end.state.position, end.state.altitude)
        return {"range": end.state.range} | place | super().results(end, extremes)
