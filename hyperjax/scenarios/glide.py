"""A banked glide with variable sweep and a little thrust, down to a terminal speed."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from hyperjax.environment.atmosphere import Air, atmosphere, layer_at
from hyperjax.errors import InputError
from hyperjax.flight.equations import Airframe, State, condition, rates, reported
from hyperjax.flight.limits import Extremes, Limit
from hyperjax.flight.schedule import Schedule, earliest, line_at
from hyperjax.flight.step import Node, Piece, Point
from hyperjax.functions import Signature
from hyperjax.maths import clip
from hyperjax.model import Number, Rule, declared, fetched, without_nan
from hyperjax.parameters import GLIDE, Parameters
from hyperjax.scenarios.free_flight import BoostedGlide
from hyperjax.scenarios.scenario import layer_guards, vehicle_field
from hyperjax.vehicles.vehicle import Vehicle


class Controls(NamedTuple):
    """What a feedback function commands, in radians and a throttle of 0 to 1."""

    alpha: Number
    wing_sweep: Number
    throttle: Number = 0.0


_FEEDBACK = Signature(
    "feedback",
    (0.0, State._make([1.0] * len(State._fields))),
    (2, 3),
    "alpha, wing sweep and throttle",
)


class Glide(BoostedGlide):
    """Fly alpha, wing sweep and throttle, each a number or a `Schedule`, or fly `feedback`.

    `feedback(time, state)` returns `Controls`, which are held to the vehicle's limits; the wings
    start at `wing_sweep` and follow their command with `sweep_lag`. Thrust ends when the tank
    is dry. The flight reports its excess over each limit.
    """

    kind: ClassVar[str] = "glide"
    parameters: ClassVar[Parameters] = GLIDE
    histories: ClassVar = (
        *("x", "y", "altitude", "speed", "mach", "path_angle", "heading", "mass", "alpha"),
        *("wing_sweep", "sweep_rate", "throttle", "thrust", "fuel_flow", "lift", "drag"),
        *("lift_to_drag", "heat"),
    )
    plotted: ClassVar = (
        *("altitude", "speed", "heat", "alpha", "wing_sweep", "thrust", "x", "y"),
        "lift_to_drag",
    )
    headline: ClassVar[str] = "displacement"

    vehicle: Vehicle = vehicle_field("glide")
    altitude: Number = declared(GLIDE["altitude"])
    speed: Number = declared(GLIDE["speed"])
    path_angle: Number = declared(GLIDE["path_angle"])
    alpha: Number | Schedule = declared(GLIDE["alpha"])
    wing_sweep: Number | Schedule = declared(GLIDE["wing_sweep"])
    throttle: Number | Schedule = declared(GLIDE["throttle"])
    feedback: Callable[[Array, State], Controls] | None = eqx.field(
        converter=_FEEDBACK.adopt, default=None, kw_only=True
    )
    bank: Number = declared(GLIDE["bank"])
    heat_limit: Number = declared(GLIDE["heat_limit"])
    terminal_mach: Number = declared(GLIDE["terminal_mach"])
    terminal_altitude: Number = declared(GLIDE["terminal_altitude"])
    sweep_lag: Number = declared(GLIDE["sweep_lag"])
    duration: Number = declared(GLIDE["duration"])
    lift_scale: Number = declared(GLIDE["lift_scale"])
    drag_scale: Number = declared(GLIDE["drag_scale"])
    max_steps: int = declared(GLIDE["max_steps"])

    def __check_init__(self) -> None:
        if self.feedback is not None and self.schedules():
            raise InputError(f"Give feedback or a schedule of {min(self.schedules())}, not both.")

    def rules(self) -> Iterator[Rule]:
        yield from super().rules()
        yield without_nan("feedback", self.feedback)

    @property
    def terminal_speed(self) -> Array:
        return self.terminal_mach * atmosphere(self.terminal_altitude).sound_speed

    def under(self, feedback: Callable[[Array, State], Controls] | None) -> "Glide":
        """The glide with feedback in the place of its controls, schedules included."""
        firsts = {name: fetched(x(0.0)) for name, x in self.schedules().items()}
        return self.replace(feedback=feedback, **firsts)

    def start(self) -> tuple[Node, Any]:
        state, scale = self.first_state(
            self.speed, None if self.feedback is None else self.wing_sweep
        )
        return Node(0.0, state, None), scale

    def remaining(self, state: State) -> Array:
        return (state.speed - self.terminal_speed) * 1e-3

    def prolonged(self) -> Self:
        return self.unchecked(terminal_mach=0.01)

    def saturations(self) -> list[Limit]:
        if self.feedback is None:
            return super().saturations()
        low, high = self.vehicle.limits("wing_sweep")
        first: Number = self.wing_sweep
        return [
            *super().saturations(),
            *(limit for limit in self.limits() if limit.quantity in ("alpha", "sweep_rate")),
            Limit("wing_sweep", jnp.minimum(low, first), jnp.maximum(high, first)),
            Limit("equivalence_ratio", 0.0, 1.0),
        ]

    def held(self) -> dict[str, Number]:
        return self.held_with_sweep_rate("alpha", "wing_sweep") if self.feedback is None else {}

    def piece(self, airframe: Airframe, tolerance: Array, node: Node) -> Piece:
        vehicle = airframe.vehicle
        lines = Controls(*(line_at(getattr(self, name), node.time) for name in Controls._fields))
        layer = layer_at(node.state.altitude)
        burning = vehicle.fuel_left(node.state.mass) > 0

        def evaluate(time: Array, state: State, _: None) -> Point:
            if self.feedback is None:
                alpha, wing_sweep, throttle = (line(time) for line in lines)
                state, sweep_rate = state._replace(wing_sweep=wing_sweep), lines.wing_sweep.rate
            else:
                alpha, sweep_rate, throttle = self._obey(
                    Controls(*self.feedback(time, state)), state
                )
            air, throttle = layer.air(state.altitude), jnp.where(burning, throttle, 0)
            point = glide_point(
                airframe, state, air, alpha, throttle, sweep_rate, self.bank, burning
            )
            prescribed = point.rates._replace(wing_sweep=None)
            return point._replace(rates=prescribed) if self.feedback is None else point

        def guards(time: Array, state: State) -> list[Array]:
            return [*self.guards(state, burning), *layer_guards(layer, state.altitude)]

        return Piece(evaluate, earliest(self.end_time(), *(line.until for line in lines)), guards)

    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]:
        x, y = end.state.x, end.state.y
        return {"x": x, "y": y, "displacement": jnp.hypot(x, y)} | super().results(end, extremes)

    def _obey(self, command: Controls, state: State) -> tuple[Array, Array, Array]:
        """The alpha, sweep rate and throttle that a command brings about."""
        wanted_sweep = clip(command.wing_sweep, *self.vehicle.limits("wing_sweep"))
        sweep_rate = (wanted_sweep - state.wing_sweep) / self.sweep_lag
        return (
            clip(command.alpha, *self.vehicle.limits("alpha")),
            clip(sweep_rate, -self.vehicle.max_sweep_rate, self.vehicle.max_sweep_rate),
            clip(command.throttle, 0.0, 1.0),
        )


def glide_point(
    airframe: Airframe,
    state: State,
    air: Air,
    alpha: Array,
    throttle: Array,
    sweep_rate: Array,
    bank: Number,
    burning: Array | bool = True,
) -> Point:
    """The equations, for the simulator and the optimiser alike."""
    at = condition(state, air, alpha, throttle)
    forces = airframe.forces(at, burning)
    values = {"sweep_rate": sweep_rate, "throttle": throttle, "heat": airframe.heat(at)}
    change = rates(state, at, forces, alpha, bank, sweep_rate)
    return Point(change, state._asdict() | reported(at, forces) | values)
