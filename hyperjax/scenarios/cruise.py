"""Trimmed cruise at constant Mach, until the fuel is gone."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.environment.atmosphere import Air, layer_at
from hyperjax.errors import InputError
from hyperjax.flight.equations import Airframe, free_fall, ground_speed, reported
from hyperjax.flight.limits import ROUNDING, Extremes, Limit, tightest, vehicle_limits
from hyperjax.flight.schedule import Schedule, earliest, line_at
from hyperjax.flight.step import Node, Piece, Point
from hyperjax.flight.trim import Demand, Trim, first_guess, trim
from hyperjax.maths import stored
from hyperjax.model import Number, Rule, declared, is_traced, values_of
from hyperjax.parameters import CRUISE, Parameters
from hyperjax.scenarios.scenario import Scenario, layer_guards, vehicle_field
from hyperjax.vehicles.vehicle import Condition, Vehicle


class CruiseState(NamedTuple):
    mass: Number
    range: Number


class Motion(NamedTuple):
    """What holding the Mach number along the altitudes comes to."""

    climb: tuple[Number, Number]
    """The sine and cosine of the path angle."""
    acceleration: Number


class Course(NamedTuple):
    """What a motion comes to over the Earth."""

    along: Array
    normal: Array
    """As in a `Demand`."""
    rates: Any
    """Of the state, but for its mass."""
    values: dict[str, Array]


class BurnsAllFuel(Scenario):
    """A flight that ends when its tank is dry."""

    histories: ClassVar[tuple[str, ...]] = (
        *("range", "altitude", "climb_rate", "speed", "mach", "path_angle", "mass", "deflection"),
        *("alpha", "equivalence_ratio", "isp", "fuel_flow", "thrust", "lift", "drag"),
        "lift_to_drag",
    )
    headline: ClassVar[str] = "range"
    plotted: ClassVar[tuple[str, ...]] = (
        *("altitude", "deflection", "alpha", "equivalence_ratio", "thrust", "drag", "isp"),
        *("fuel_flow", "lift_to_drag"),
    )

    def rules(self) -> Iterator[Rule]:
        yield from super().rules()
        yield self.vehicle.engine is not None, lambda: InputError("A cruise needs an engine.")

    def remaining(self, state: Any) -> Array:
        return self.vehicle.fuel_left(state.mass) * (1 / self.vehicle.mass)

    def prolonged(self) -> Self:
        return eqx.tree_at(lambda s: s.vehicle.fuel_mass, self, 0.99 * self.vehicle.mass)

    def limits(self) -> list[Limit]:
        names = ("alpha", "equivalence_ratio", "deflection", "altitude", "climb_rate", "mach")
        return vehicle_limits(self.vehicle, *names, "wing_sweep")


class Cruise(BurnsAllFuel):
    """Hold Mach and follow an altitude and a nozzle deflection, each a number or a `Schedule`.

    At every instant trim finds the angle of attack and equivalence ratio. The flight fails
    if anything leaves the vehicle's limits.
    """

    kind: ClassVar[str] = "cruise"
    parameters: ClassVar[Parameters] = CRUISE
    enforces_limits: ClassVar[bool] = True
    default_tolerance: ClassVar[float] = 1e-9
    first_step: ClassVar[float] = 200.0
    unroll: ClassVar[bool] = False

    vehicle: Vehicle = vehicle_field("cruise")
    altitude: Number | Schedule = declared(CRUISE["altitude"])
    deflection: Number | Schedule = declared(CRUISE["deflection"])
    mach: Number = declared(CRUISE["mach"])
    jet_turning: Number = declared(CRUISE["jet_turning"])
    wing_sweep: Number = declared(CRUISE["wing_sweep"])
    lift_scale: Number = declared(CRUISE["lift_scale"])
    drag_scale: Number = declared(CRUISE["drag_scale"])
    max_steps: int = declared(CRUISE["max_steps"])

    def __check_init__(self) -> None:
        # Traced values are left to the flight, which grades their excess for an optimiser.
        for name in ("altitude", "deflection", "mach"):
            values, (low, high) = values_of(getattr(self, name)), self.vehicle.limits(name)
            if not is_traced((values, low, high)):
                slack = ROUNDING * (high - low)
                for value in np.extract((values < low - slack) | (values > high + slack), values):
                    show = CRUISE[name].show
                    raise InputError(
                        f"{name} is {show(value)}, outside the vehicle's limits of "
                        f"{show(low)} to {show(high)}."
                    )

    def start(self) -> tuple[Node, Any]:
        state, scale = CruiseState(self.vehicle.mass, 0.0), CruiseState(self.vehicle.mass / 3, 1e6)
        return Node(0.0, state, first_guess(self.flown_vehicle())), scale

    def flown_vehicle(self) -> Vehicle:
        """The vehicle with trim limits no wider than its tables, whose continuation misleads."""
        ends: dict[str, Number] = {}
        limits = self.fatal_limits()
        for name in Trim._fields:
            limit = tightest(limits, name)
            ends |= {f"min_{name}": limit.low, f"max_{name}": limit.high}
        return eqx.tree_at(operator.attrgetter(*ends), self.vehicle, (*ends.values(),))

    def held(self) -> dict[str, Number]:
        held = self.unscheduled("altitude", "deflection", "mach", "wing_sweep")
        return held | {"climb_rate": jnp.zeros(())} if "altitude" in held else held

    def on_path(
        self,
        air_at: Callable[[Array], Air],
        altitude: Array,
        climb_rate: Array | None,
        mass: Array,
        controls: Trim,
    ) -> tuple[Condition, Motion]:
        """A level flight has no `climb_rate`."""
        if climb_rate is None:
            air, motion = air_at(altitude), Motion((0.0, 1.0), 0.0)
        else:
            air, air_rate = jax.jvp(air_at, (altitude,), (climb_rate,))
            sin_path = climb_rate / (self.mach * air.sound_speed)
            acceleration = stored(self.mach * air_rate.sound_speed)
            motion = Motion((sin_path, jnp.sqrt(1 - sin_path**2)), acceleration)
        alpha, ratio = controls
        speed = self.mach * air.sound_speed
        at = Condition(self.mach, alpha, altitude, mass, self.wing_sweep, ratio, speed, air.density)
        return at, motion

    def course(self, at: Condition, motion: Motion, state: Any) -> Course:
        along, upwards = free_fall(at, motion.climb)
        rates = CruiseState(None, ground_speed(at, motion.climb[1]))
        return Course(motion.acceleration - along, -upwards, rates, {})

    def demand(self, course: Course, deflection: Array) -> Demand:
        return Demand(course.along, course.normal, self.jet_turning * deflection)

    def piece(self, airframe: Airframe, tolerance: Array, node: Node) -> Piece:
        altitude = line_at(self.altitude, node.time)
        deflection = line_at(self.deflection, node.time)
        layer = layer_at(altitude(node.time))
        level = not isinstance(self.altitude, Schedule)

        def evaluate(time: Array, state: CruiseState, guess: Trim) -> Point:
            rate = None if level else altitude.rate
            at, motion = self.on_path(layer.air, altitude(time), rate, state.mass, guess)
            course = self.course(at, motion, state)
            demand = self.demand(course, deflection(time))
            controls, forces = trim(airframe, at, demand, guess, tolerance)
            at = at._replace(alpha=controls.alpha, throttle=controls.equivalence_ratio)
            values = reported(at, forces) | {
                "range": state.range,
                "deflection": deflection(time),
                "climb_rate": altitude.rate,
                "path_angle": jnp.arcsin(motion.climb[0]),
            }
            rates = course.rates._replace(mass=-forces.fuel_flow)
            return Point(rates, values | course.values, controls)

        def guards(time: Array, state: CruiseState) -> list[Array]:
            return [self.remaining(state), *([] if level else layer_guards(layer, altitude(time)))]

        # Altitude comes first because only its knots make the rates jump.
        return Piece(evaluate, earliest(altitude.until, deflection.until), guards)

    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]:
        return {"range": end.state.range}
