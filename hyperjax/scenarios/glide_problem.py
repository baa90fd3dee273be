"""The glide that goes furthest in X + Y, as an optimal-control problem."""

from math import inf, radians
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import Partial

from hyperjax.collocation.problem import Constraint, Phase, Problem, Values, Variable
from hyperjax.environment.atmosphere import rounded_atmosphere
from hyperjax.flight.equations import Airframe, State
from hyperjax.flight.limits import Limit
from hyperjax.flight.schedule import Schedule, values_at
from hyperjax.flight.step import Point
from hyperjax.model import Number, fetched
from hyperjax.programs import program
from hyperjax.scenarios import posing
from hyperjax.scenarios.engine_cover import LEAK, Cover
from hyperjax.scenarios.glide import Controls, Glide, glide_point

_MESH_TOLERANCE = 1e-5

# Left free, the sweep rate chatters along its singular arcs, and alpha between its bounds in the
# last dive. So each rate has a slight cost, here in metres for each second spent at 1°/s.
_SWEEP_PENALTY, _ALPHA_PENALTY = 10.0, 8.0
_FASTEST_ALPHA = radians(30)


def pose(glide: Glide) -> posing.Posed:
    guess = fetched(_guess(glide))
    first, _ = glide.first_state(glide.speed, guess["wing_sweep"][0])
    problem = problem_from(glide, first, guess)

    def flown(at: Values) -> Glide:
        controls = Controls(at.alpha, at.wing_sweep, at.throttle)
        if "burn_outside_tables" in problem.phases[0].path:
            controls = controls._replace(throttle=fetched(_covered_throttle(glide, at)))
        return glide.unchecked(**{n: Schedule(at.time, x) for n, x in controls._asdict().items()})

    return posing.Posed(problem, flown, _results, _MESH_TOLERANCE)


def problem_from(glide: Glide, first: State, guess: dict[str, Any]) -> Problem:
    """The rest of a glide from the state `first`. `guess` has its `time`, and any variables."""
    limits, cover, terminal_speed = fetched(_limits(glide))
    point = Partial(_point, glide.airframe(), glide.bank)
    path = posing.path_limits(point, limits, "heat", "mach")
    path["spare_speed"] = Constraint(
        Partial(_spare_speed, terminal_speed, glide.terminal_altitude), 0
    )
    if cover.spans:
        path["burn_outside_tables"] = Constraint(Partial(_trespass, point, cover), high=LEAK)

    def variable(name: str, *bounds: Number, end: Any = None) -> dict[str, Variable]:
        start = getattr(first, name, None)
        return {name: Variable(*bounds, start=start, end=end, guess=guess.get(name))}

    phase = Phase(
        Partial(_rates, point),
        states={
            **variable("altitude", *limits["altitude"], end=glide.terminal_altitude),
            **variable("speed", 1, end=terminal_speed),
            **variable("path_angle", -posing.STEEPEST, posing.STEEPEST),
            **variable("heading"),
            **variable("x"),
            **variable("y"),
            **variable("mass", end=limits["mass"]),
            **variable("wing_sweep", *limits["wing_sweep"]),
            **variable("alpha", *limits["alpha"]),
        },
        controls={
            **variable("alpha_rate", -_FASTEST_ALPHA, _FASTEST_ALPHA),
            **variable("sweep_rate", *limits["sweep_rate"]),
            **variable("throttle", *limits["equivalence_ratio"]),
        },
        end_time=Variable(0, glide.duration, guess=guess["time"]),
        running_cost=Partial(_rate_penalty),
        path=path,
    )
    return Problem(phase, maximize=Partial(_distance))


@program
def _limits(glide: Glide) -> Any:
    vehicle, edges = glide.vehicle, glide.table_limits()
    kept = [x for x in edges if not _bounds_the_burn(x)]
    ranges = posing.ranges_of([*glide.limits(), *glide.saturations(), *kept])
    limits = posing.one_sided(ranges)
    powered = (vehicle.engine is not None) & (vehicle.fuel_mass > 0)
    least, most = limits.get("equivalence_ratio", (0.0, 1.0))
    limits["equivalence_ratio"] = (least * powered, jnp.minimum(most, powered))
    limits["mass"] = (jnp.where(powered, limits["mass"][0], -inf), inf)
    return limits, Cover.of([*filter(_bounds_the_burn, edges)], ranges), glide.terminal_speed


def _bounds_the_burn(limit: Limit) -> bool:
    return limit.only_powered and limit.quantity != "equivalence_ratio"


@program
def _covered_throttle(glide: Glide, samples: Values) -> Array:
    airframe, (_, cover, _) = glide.airframe(), _limits(glide)
    return jax.vmap(lambda at: cover.throttle(_point(airframe, glide.bank, at).values))(samples)


@program
def _guess(glide: Glide) -> dict[str, Array]:
    def lift_to_drag(speed: Array) -> Array:
        alpha, sweep = (values_at(x, 0.0) for x in (glide.alpha, glide.wing_sweep))
        state = State(glide.terminal_altitude, speed, 0.0, 0.0, 0.0, 0.0, glide.vehicle.mass, sweep)
        at = Values(state._asdict() | {"alpha": alpha, "throttle": 0.0, "sweep_rate": 0.0})
        point = _point(glide.airframe(), glide.bank, at)
        return point.values["lift_to_drag"] * jnp.cos(glide.bank)

    time = posing.gliding_time(lift_to_drag, glide.speed, glide.terminal_speed)
    line = np.array([0.0, 1.0])
    distance, turn = time * (glide.speed + glide.terminal_speed) / 2, jnp.sin(glide.bank)
    guess = {"heading": 2 * turn * line, "x": distance * line, "y": distance * turn * line}
    guess |= {name: posing.guess_of(getattr(glide, name), time) for name in Controls._fields}
    return guess | {"time": time}


def _point(airframe: Airframe, bank: Number, at: Values) -> Point:
    state = State._make(at[name] for name in State._fields)
    air, fuelled = rounded_atmosphere(at.altitude), airframe.vehicle.fuel_mass > 0
    return glide_point(airframe, state, air, at.alpha, at.throttle, at.sweep_rate, bank, fuelled)


def _rates(point: Partial, at: Values) -> dict[str, Array]:
    return posing.rates_of(point, at) | {"alpha": at.alpha_rate}


def _rate_penalty(at: Values) -> Array:
    return (_SWEEP_PENALTY * at.sweep_rate**2 + _ALPHA_PENALTY * at.alpha_rate**2) / radians(1) ** 2


def _spare_speed(terminal_speed: Number, terminal_altitude: Number, at: Values) -> Array:
    """A flight ends when it first slows to the terminal speed, so it must stay clear until then."""
    return at.speed - terminal_speed - 2e-4 * (at.altitude - terminal_altitude)


def _trespass(point: Partial, cover: Cover, at: Values) -> Array:
    return cover.trespass(point(at).values)


def _distance(start: Values, end: Values) -> Array:
    return end.x + end.y


def _results(end: Values) -> dict[str, Array]:
    displacement = (end.x**2 + end.y**2) ** 0.5
    return {"x": end.x, "y": end.y, "displacement": displacement, "final_altitude": end.altitude}
