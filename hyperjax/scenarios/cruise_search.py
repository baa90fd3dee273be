"""The stages of the search for a cruise: a feasible start, the best fixed flight, the schedules."""

from typing import Any

import jax
import numpy as np
from jax import Array

from hyperjax.errors import InputError, whole_number
from hyperjax.flight.schedule import values_at
from hyperjax.maths import choose
from hyperjax.model import Number, fetched, is_traced
from hyperjax.parameters import MODES
from hyperjax.programs import program
from hyperjax.progress import Report
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_problem import Plan, Search, pose
from hyperjax.scenarios.record import Flight, simulate
from hyperjax.search.problem import Found, Method, costs

MAX_SEGMENTS = 500
_HORIZON_PER_FLIGHT_TIME = 1.1
_SCAN_POINTS = 24


def best_plan(
    cruise: Cruise,
    mode: str,
    method: Method,
    segments: int,
    horizon: Number | None,
    seed: Number,
    report: Report,
    over: Any = None,
) -> tuple[Plan, Found]:
    """`over(evaluate, cruise)`, a pytree, may judge each plan by more cruises than this one."""
    # Gradients are slow to compile and quick to run, so one program does both their stages.
    shared = method.uses_gradients and mode != "fixed"
    fractions = np.linspace(0, 1, segments + 1)
    plain = cruise.unchecked(altitude=0.0, deflection=0.0)

    def search(stage: str, guess: Plan) -> tuple[Plan, Found]:
        layout = "hybrid" if shared else stage
        index = MODES.index(stage)
        return fetched(_search(plain, method, seed, guess, index, over, layout=layout))

    def flown(plan: Plan) -> Any:
        return fetched(simulate(plan.applied_to(cruise, mode if shared else "fixed"), throw=False))

    report("Searching for the best fixed altitude and deflection")
    start = guess = plan_of(level_start(cruise), fractions if shared else np.array([0.0, 1.0]))
    if method.uses_gradients:
        # Far outside the limits, slopes can lead to a dead end.
        feasible = flown(guess).ok
        if is_traced(feasible) or not feasible:
            start = fetched(choose(feasible, guess, _scan(plain, guess)))
    fixed, first = search("fixed", start)
    if mode == "fixed":
        return fixed, first

    report(f"Searching for the best {mode} schedule")
    flight = flown(fixed)
    if is_traced(flight.ok) or not flight.ok:
        # The least infeasible level flight may lie far from any good schedule.
        fixed = fetched(choose(flight.ok, fixed, guess))
        flight = flown(fixed)
    if horizon is None:
        horizon = horizon_for(flight)
    schedules = cruise.schedules()
    if mode == "varying":
        schedules.pop("altitude", None)
    start = plan_of(fixed.applied_to(cruise, "fixed").unchecked(**schedules), horizon * fractions)
    plan, found = search(mode, start)
    return plan, found._replace(evaluations=first.evaluations + found.evaluations)


def checked_layout(segments: int, horizon: Number | None) -> int:
    if horizon is not None and not is_traced(horizon) and not 0 < horizon < np.inf:
        raise InputError(f"horizon is {horizon}; it must be a positive time in seconds.")
    return whole_number("segments", segments, 1, MAX_SEGMENTS)


def horizon_for(best_fixed: Flight) -> Array:
    return _HORIZON_PER_FLIGHT_TIME * best_fixed.stopped_at.clip(min=1)


def level_start(cruise: Cruise) -> Cruise:
    """The cruise with its first altitude and deflection held."""
    return plan_of(cruise, np.zeros(1)).applied_to(cruise, "fixed")


def plan_of(cruise: Cruise, times: Any) -> Plan:
    return Plan(times, values_at(cruise.altitude, times), values_at(cruise.deflection, times))


@program
def _search(
    cruise: Cruise,
    method: Method,
    seed: Array,
    guess: Plan,
    mode_index: Array,
    over: Any,
    *,
    layout: str,
) -> tuple[Plan, Found]:
    cruise, method, guess = _undifferentiated((cruise, method, guess))

    def posed(cruise: Cruise) -> Search:
        return pose(cruise, guess, mode_index, layout, smooth=method.uses_gradients)

    def evaluate_over(vector: Array) -> tuple[Array, Array]:
        return over(lambda member: posed(member).problem.evaluate(vector), cruise)

    problem, plan_at, _ = posed(cruise)
    if over is not None:
        problem = problem._replace(evaluate=evaluate_over)
    found = method.maximize(problem, jax.random.key(seed))
    return plan_at(found.best), found


@program
def _scan(cruise: Cruise, guess: Plan) -> Plan:
    """The best fixed flight on a coarse grid."""
    cruise, guess = _undifferentiated((cruise, guess))
    problem, plan_at, _ = pose(cruise, guess, MODES.index("fixed"), "fixed", smooth=False)
    side = np.linspace(0, 1, _SCAN_POINTS)
    points = problem.low + problem.width * np.dstack(np.meshgrid(side, side)).reshape(-1, 2)
    return plan_at(points[costs(problem, points).argmin()])


@jax.custom_jvp
def _undifferentiated(tree: Any) -> Any:
    return tree


@_undifferentiated.defjvp
def _refuse_derivative(primals: Any, tangents: Any) -> Any:
    raise InputError(
        "A search cannot be differentiated by JAX. Use sensitivity(cruise, optimize=True), or "
        "optimise by collocation."
    )
