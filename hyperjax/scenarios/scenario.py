"""What every scenario has, and the one function that flies any of them."""

import abc
import functools
import math
import operator
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array
from rich.table import Table

from hyperjax.environment.atmosphere import Layer
from hyperjax.errors import InputError, unknown
from hyperjax.flight.equations import Airframe
from hyperjax.flight.integrate import System, integrate
from hyperjax.flight.limits import Extremes, Limit, table_limits, total_excess
from hyperjax.flight.march import Path
from hyperjax.flight.schedule import NEVER, Schedule
from hyperjax.flight.step import UNSEEN, Node, Piece
from hyperjax.model import Model, Number, Rule, checked
from hyperjax.parameters import DEFAULT_VEHICLES, TOLERANCE, VEHICLE_NUMBERS
from hyperjax.programs import returned_by_programs
from hyperjax.status import Status, first_that_applies
from hyperjax.vehicles.builtin import BUILT_IN
from hyperjax.vehicles.table import with_interpolants
from hyperjax.vehicles.vehicle import Vehicle

# A flight this far outside its limits has failed whatever follows. Finishing it coarsely
# still grades it, and keeps it from holding up a batch.
_HOPELESS_EXCESS = 0.01
_COARSENING = 1e5

# The least infeasibility of a flight that stops short, to rank it below those that finish.
_UNFINISHED = 1e3


def as_vehicle(vehicle: Vehicle | str) -> Vehicle:
    if isinstance(vehicle, Vehicle):
        return vehicle
    if not isinstance(vehicle, str) or vehicle not in BUILT_IN:
        raise unknown("built-in vehicle", vehicle, BUILT_IN)
    return BUILT_IN[vehicle]()


def vehicle_field(kind: str) -> Any:
    return eqx.field(converter=as_vehicle, default=DEFAULT_VEHICLES[kind])


class Scenario(Model):
    """A vehicle and how it is flown."""

    kind: ClassVar[str]
    enforces_limits: ClassVar[bool] = False
    """Whether an excess over `limits` fails the flight, as leaving a table always does."""
    default_tolerance: ClassVar[float] = 1e-10
    first_step: ClassVar[float] = 5.0
    unroll: ClassVar[bool] = True
    histories: ClassVar[tuple[str, ...]]
    plotted: ClassVar[tuple[str, ...]]
    headline: ClassVar[str]

    vehicle: eqx.AbstractVar[Vehicle]
    lift_scale: eqx.AbstractVar[Number]
    drag_scale: eqx.AbstractVar[Number]
    max_steps: eqx.AbstractVar[int]

    @abc.abstractmethod
    def start(self) -> tuple[Node, Any]:
        """The first node, and the size of each state for judging errors."""

    @abc.abstractmethod
    def piece(self, airframe: Airframe, tolerance: Array, node: Node) -> Piece: ...

    @abc.abstractmethod
    def remaining(self, state: Any) -> Array:
        """Of order 1, linear in the state, and zero at the end of the flight."""

    @abc.abstractmethod
    def limits(self) -> list[Limit]: ...

    @abc.abstractmethod
    def held(self) -> dict[str, Number]:
        """The quantities that stay constant, which the integrator need not watch."""

    @abc.abstractmethod
    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]: ...

    @abc.abstractmethod
    def prolonged(self) -> Self:
        """The same flight, with its end condition as far off as can be."""

    def flown_vehicle(self) -> Vehicle:
        return self.vehicle

    def airframe(self) -> Airframe:
        return Airframe(with_interpolants(self.flown_vehicle()), self.lift_scale, self.drag_scale)

    def saturations(self) -> list[Limit]:
        """Ranges to which the equations themselves hold a quantity."""
        return [Limit("mass", self.vehicle.mass - self.vehicle.fuel_mass, self.vehicle.mass)]

    def underground(self, state: Any) -> Any:
        return False

    def end_time(self) -> Number:
        return NEVER

    def table_limits(self) -> list[Limit]:
        return table_limits(*self.vehicle.models)

    def fatal_limits(self) -> list[Limit]:
        return self.table_limits() + (self.limits() if self.enforces_limits else [])

    def spans(self) -> dict[str, tuple[float, float]]:
        """The ends of each limit, for drawing. A heat flux of zero is no limit."""
        return {
            x.quantity: (-math.inf if x.quantity == "heat" else float(x.low), float(x.high))
            for x in self.limits()
        }

    def tables(self) -> list[Table]:
        return [*super().tables(), *self.vehicle.tables()]

    def schedules(self) -> dict[str, Schedule]:
        values = {name: getattr(self, name) for name in self.parameters}
        return {name: value for name, value in values.items() if isinstance(value, Schedule)}

    def unscheduled(self, *names: str) -> dict[str, Number]:
        return {name: getattr(self, name) for name in names if name not in self.schedules()}

    def rules(self) -> Iterator[Rule]:
        yield from super().rules()
        for schedule in self.schedules().values():
            yield schedule.ordered, lambda: InputError("A schedule's times must rise.")

    def is_valid(self) -> Any:
        """Whether its numbers and its vehicle's, concrete or traced, keep every rule."""
        rules = (*self.rules(), *self.vehicle.rules())
        return functools.reduce(operator.and_, (holds for holds, _ in rules))

    def checked_tolerance(self, given: Number | None) -> Number:
        return checked(TOLERANCE, self.default_tolerance if given is None else given)

    def names(self) -> list[str]:
        return [
            *super().names(),
            *(name for name in self.vehicle.names() if name in VEHICLE_NUMBERS),
        ]

    def replace(self, **changes: Any) -> Self:
        """A copy with some numbers changed: the scenario's own or its vehicle's."""
        for_vehicle = {name: changes.pop(name) for name in list(changes) if name in VEHICLE_NUMBERS}
        if for_vehicle:
            vehicle = changes.get("vehicle", self.vehicle)
            changes["vehicle"] = as_vehicle(vehicle).replace(**for_vehicle)
        return super().replace(**changes)

    def unchecked(self, **fields: Any) -> Self:
        """Like `replace`, but leaves values outside their limits for the flight to judge."""
        return eqx.tree_at(
            lambda s: [getattr(s, name) for name in fields], self, [*fields.values()]
        )


def layer_guards(layer: Layer, altitude: Array) -> list[Array]:
    return [(altitude - layer.floor) * 1e-4, (layer.ceiling - altitude) * 1e-4]


@returned_by_programs
class Outcome(NamedTuple):
    """A flight's numbers as integrated, even if it failed."""

    status: Array
    results: dict[str, Array]
    extremes: Extremes
    excess: dict[str, Array]
    infeasibility: Array
    steps: Array
    stopped_at: Array


def fly(
    scenario: Scenario, tolerance: Number, *, record: bool = False, alone: bool = False
) -> tuple[Outcome, System, Path]:
    """A flight that is `alone`, and never part of a batch, compiles sooner."""
    valid = scenario.is_valid() & TOLERANCE.allows(tolerance)
    # An invalid case is not flown, but NaN in it would still reach a gradient that a batch shares.
    scenario = jax.tree.map(lambda x: jnp.where(jnp.isnan(x), jnp.ones_like(x), x), scenario)
    system = _system(scenario, valid, tolerance, unroll=scenario.unroll and not alone)
    path = integrate(system, tolerance, record=record)

    end, extremes = path.end.node, _extremes(scenario, path)
    remaining = scenario.remaining(end.state)
    unfinished = remaining > 0
    time_up = end.time >= scenario.end_time()
    excess = total_excess(scenario.fatal_limits(), extremes)
    status = first_that_applies(
        {
            Status.INVALID_INPUT: ~valid,
            Status.ALREADY_ENDED: (path.steps == 0) & ~unfinished,
            Status.LEFT_TABLE: total_excess(scenario.table_limits(), extremes) > 0,
            Status.INFEASIBLE: excess > 0,
            Status.HIT_GROUND: scenario.underground(end.state),
            Status.OK: ~unfinished,
            Status.NEVER_ENDS: end.time >= NEVER,
            Status.TIME_UP: time_up,
            Status.NO_SOLUTION: path.stalled,
            Status.TOO_MANY_STEPS: True,
        }
    )
    cut_short = (unfinished & (status != Status.TIME_UP)) | (path.steps == 0)
    outcome = Outcome(
        status,
        {"time": end.time, **scenario.results(end, extremes)},
        extremes,
        {limit.quantity: limit.excess(extremes) for limit in scenario.limits()},
        jnp.where(
            valid, excess + jnp.where(cut_short, _UNFINISHED * (1 + abs(remaining)), 0), jnp.nan
        ),
        path.steps,
        end.time,
    )
    return outcome, system, path


def _system(scenario: Scenario, valid: Array, tolerance: Array, unroll: bool) -> System:
    start, scale = scenario.start()
    airframe, held = scenario.airframe(), scenario.held()
    watched = [x for x in scenario.limits() + scenario.table_limits() if x.key not in held]

    def watch(values: dict[str, Array]) -> Any:
        powered = (values["thrust"] != 0) | (values["fuel_flow"] != 0)
        return {x.key: (values[x.quantity], powered if x.only_powered else None) for x in watched}

    def error_scale(values: dict[str, Array]) -> Any:
        limits = [limit for limit in scenario.fatal_limits() if limit.key in values]
        hopeless = total_excess(limits, Extremes(values, values)) > _HOPELESS_EXCESS
        return jax.tree.map(lambda size: size * jnp.where(hopeless, _COARSENING, 1), scale)

    def ended(node: Node) -> Array:
        flying = (scenario.remaining(node.state) > 0) & (node.time < scenario.end_time())
        return ~(valid & flying) | scenario.underground(node.state)

    piece = functools.partial(scenario.piece, airframe, tolerance)
    knots = sum(schedule.times.size for schedule in scenario.schedules().values())
    settings = (scenario.first_step, scenario.max_steps + knots, unroll)
    return System(start, piece, scenario.remaining, ended, watch, error_scale, *settings)


def _extremes(scenario: Scenario, path: Path) -> Extremes:
    def completed(side: Any) -> dict[str, Array]:
        values = side | scenario.held()
        # Extremes are found on a cubic, which can slightly overshoot such a range.
        for limit in scenario.saturations():
            for key in values.keys() & {limit.quantity, f"powered_{limit.quantity}"}:
                seen = abs(values[key]) < UNSEEN
                values[key] = jnp.where(seen, values[key].clip(limit.low, limit.high), values[key])
        return values

    return Extremes(completed(path.end.lowest), completed(path.end.highest))
