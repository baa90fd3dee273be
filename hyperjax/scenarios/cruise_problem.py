"""The longest cruise, posed as a search over a vector of numbers."""

from collections.abc import Callable
from math import radians
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from hyperjax.flight.integrate import System
from hyperjax.flight.limits import Extremes, Limit, tightest
from hyperjax.flight.march import Path
from hyperjax.flight.schedule import Schedule
from hyperjax.flight.trim import Trim
from hyperjax.parameters import MODES
from hyperjax.programs import returned_by_programs
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.scenario import fly
from hyperjax.search.problem import Problem

_ALTITUDE_STEP, _DEFLECTION_STEP = 200.0, radians(1)

# Room left under each trim limit, relative to its span: everywhere, for the rounding by which a
# second flight may differ; and more at the knots, so that they bind before a segment's extreme,
# which has a corner where its two ends tie.
_KNOT_MARGIN, _MARGIN = 1e-5, 1e-7


@returned_by_programs
class Plan(NamedTuple):
    """An altitude and a deflection at each of equally spaced times."""

    times: Any
    altitudes: Any
    deflections: Any

    def applied_to(self, cruise: Cruise, mode: str) -> Cruise:
        """Where `mode` holds a quantity fixed, its first value counts."""
        altitude, deflection = (Schedule(self.times, x) for x in (self.altitudes, self.deflections))
        return cruise.unchecked(
            altitude=altitude if mode == "hybrid" else self.altitudes[0],
            deflection=self.deflections[0] if mode == "fixed" else deflection,
        )


class _Variable(NamedTuple):
    start: Any
    low: Any
    high: Any
    spread: Any
    step_cap: Any


class Search(NamedTuple):
    problem: Problem
    plan_at: Callable[[Array], Plan]
    """The plan that a vector stands for."""
    measure: Callable[[Array], tuple[dict[str, Array], Array]]
    """A vector's results and constraints."""


def pose(cruise: Cruise, guess: Plan, mode_index: Any, layout: str, *, smooth: bool) -> Search:
    """The search near `guess`.

    The vector has the numbers of the mode named by `layout`, and the mode at `mode_index` pins
    those that it does not use, so one compiled search can serve several modes. It holds the
    deflection's knot values and the altitude's start and rates, whose limits are then a box.
    """
    names = ("altitude", "deflection", "climb_rate", *Trim._fields)
    limits = {name: tightest(cruise.fatal_limits(), name) for name in names}
    in_mode = {mode: mode_index == index for index, mode in enumerate(MODES)}
    variables = _variables(guess, in_mode, layout, limits)
    start, unravel = ravel_pytree({name: variable.start for name, variable in variables.items()})
    low, high, spread, step_cap = (
        ravel_pytree({n: jnp.broadcast_to(v[i], v.start.shape) for n, v in variables.items()})[0]
        for i in range(1, len(_Variable._fields))
    )

    def plan_at(vector: Array) -> Plan:
        chosen, level = unravel(vector), jnp.ones_like(guess.times)
        altitude = chosen.get("altitude", guess.altitudes[0])
        deflections = level * chosen["deflection"]
        rates = chosen.get("climb_rate", 0 * level[1:])
        return Plan(
            guess.times,
            Schedule.from_rates(altitude, rates, guess.times[-1]).values,
            jnp.where(in_mode["fixed"], deflections[0], deflections),
        )

    def measure(vector: Array) -> tuple[dict[str, Array], Array]:
        plan = plan_at(vector)
        candidate = plan.applied_to(cruise, layout)
        at_knots = smooth and layout != "fixed"
        outcome, system, path = fly(candidate, candidate.default_tolerance, record=at_knots)
        # Knots past burn-out count too, so that the whole schedule lies within the limits.
        ceiling = jnp.where(in_mode["hybrid"], limits["altitude"].overshoot(plan.altitudes[1:]), -1)
        if not smooth:
            return outcome.results, jnp.append(ceiling, outcome.infeasibility)

        extremes = _extremes_by_segment(path, plan.times) if at_knots else outcome.extremes
        # The level flight that schedules start from must leave them room for their own margin.
        room = jnp.where(in_mode["fixed"] & at_knots, 2 * _KNOT_MARGIN, _MARGIN)
        constraints = [
            jnp.maximum(beyond, -limits[name].size) / limits[name].size + room
            for name in Trim._fields
            for beyond in (
                limits[name].low - extremes.lowest[name],
                extremes.highest[name] - limits[name].high,
            )
        ]
        if at_knots:
            margin = jnp.where(in_mode["fixed"], -1, _KNOT_MARGIN)
            values = _values_at_knots(system, path, plan.times)
            constraints += [limits[name].overshoot(values[name]) + margin for name in Trim._fields]
        finished = candidate.remaining(path.end.node.state) <= 0
        distance = jnp.where(finished, outcome.results["range"], jnp.nan)
        return outcome.results | {"range": distance}, jnp.hstack([ceiling, *constraints])

    def evaluate(vector: Array) -> tuple[Array, Array]:
        results, constraints = measure(vector)
        return results["range"], constraints

    problem = Problem(evaluate, start.clip(low, high), low, high, spread, step_cap)
    return Search(problem, plan_at, measure)


def _variables(
    guess: Plan, in_mode: dict[str, Array], layout: str, limits: dict[str, Limit]
) -> dict[str, _Variable]:
    def variable(limit: Limit, start: Array, share: float, step_cap: Any, free: Any) -> _Variable:
        low, high = jnp.where(free, limit.low, start), jnp.where(free, limit.high, start)
        return _Variable(
            start, low, high, jnp.where(in_mode["fixed"], 1, share) * (high - low), step_cap
        )

    deflections = guess.deflections[0] if layout == "fixed" else guess.deflections
    variables = {
        "deflection": variable(limits["deflection"], deflections, 0.05, _DEFLECTION_STEP, True)
    }
    if layout != "varying":
        free = jnp.logical_not(in_mode["varying"])
        variables["altitude"] = variable(
            limits["altitude"], guess.altitudes[0], 0.15, _ALTITUDE_STEP, free
        )
    if layout == "hybrid":
        segment = guess.times[1]
        steepest = (limits["altitude"].high - limits["altitude"].low) / segment
        limit = tightest(
            [limits["climb_rate"], Limit("climb_rate", -steepest, steepest)], "climb_rate"
        )
        rates = jnp.where(in_mode["hybrid"], jnp.diff(guess.altitudes) / segment, 0)
        variables["climb_rate"] = variable(
            limit, rates, 0.15, _ALTITUDE_STEP / segment, in_mode["hybrid"]
        )
    return variables


def _extremes_by_segment(path: Path, knots: Array) -> Extremes:
    """Unlike a whole flight's extremes, these are smooth where the flight rides a limit."""
    assert path.strides is not None
    segments = jnp.searchsorted(knots[1:], path.strides.node.time, method="compare_all")
    _, lowest, highest = path.strides
    return Extremes(
        {name: jax.ops.segment_min(lowest[name], segments, knots.size) for name in Trim._fields},
        {name: jax.ops.segment_max(highest[name], segments, knots.size) for name in Trim._fields},
    )


def _values_at_knots(system: System, path: Path, knots: Array) -> dict[str, Array]:
    """The trim at both ends of each segment and at burn-out, as smooth constraints.

    Segments after burn-out count too, at the dry mass, so that none appears or vanishes.
    """
    middles = (knots[:-1] + knots[1:]) / 2

    def values(time: Array, within_piece: Array) -> dict[str, Array]:
        node = path.node_at(jnp.minimum(path.first_node_from(time), path.steps))
        piece = system.piece(node._replace(time=within_piece))
        return piece.evaluate(time, node.state, node.guess).values

    return jax.vmap(values)(
        jnp.hstack([knots[:-1], knots[1:], path.end.node.time]),
        jnp.hstack([middles, middles, path.end.node.time]),
    )
