"""The longest cruise, posed as a search over a vector of numbers."""

from collections.abc import Callable
from math import radians
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from hyperjax.flight.integrate import Path, System
from hyperjax.flight.limits import Limit, tightest
from hyperjax.flight.schedule import Schedule
from hyperjax.flight.step import Node
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.scenario import TOLERANCE, fly
from hyperjax.search.problem import Problem

_TRIMMED = ("alpha", "equivalence_ratio")
_ALTITUDE_STEP, _DEFLECTION_STEP = 200.0, radians(1)

# Room left under each trim limit, relative to its span: at the knots for the bulge between
# them, and everywhere for the rounding by which a second flight may differ.
_KNOT_MARGIN, _MARGIN = 1e-4, 1e-7


class _Variable(NamedTuple):
    start: Any
    low: Any
    high: Any
    spread: Any
    step_cap: Any


class Posed(NamedTuple):
    problem: Problem
    cruise_at: Callable[[Array], Cruise]


def pose(cruise: Cruise, mode: str, knots: Array | None, *, smooth: bool) -> Posed:
    """Search near the cruise's own altitude and deflection. Schedules have their `knots` fixed.

    The deflection is searched by its knot values and the altitude by its start and climb rates,
    so that each of their limits is a side of the box.
    """
    limits = {
        name: tightest(cruise.fatal_limits(), name)
        for name in ("altitude", "deflection", "climb_rate", *_TRIMMED)
    }
    variables = _variables(cruise, mode, knots, limits)
    start, unravel = ravel_pytree({name: v.start for name, v in variables.items()})
    low, high, spread, step_cap = (
        ravel_pytree({n: jnp.broadcast_to(v[i], v.start.shape) for n, v in variables.items()})[0]
        for i in range(1, 5)
    )

    def with_choice(vector: Array) -> Cruise:
        chosen = unravel(vector)
        altitude, deflection = chosen.get("altitude", cruise.altitude), chosen["deflection"]
        if "climb_rate" in chosen:
            altitude = Schedule.from_rates(altitude, chosen["climb_rate"], knots[-1])
        if mode != "fixed":
            deflection = Schedule(knots, deflection)
        return eqx.tree_at(lambda c: (c.altitude, c.deflection), cruise, (altitude, deflection))

    def evaluate(vector: Array) -> tuple[Array, Array]:
        candidate = with_choice(vector)
        at_knots = smooth and mode != "fixed"
        outcome, system, path = fly(
            candidate, TOLERANCE, candidate.default_max_steps(), record=at_knots
        )
        if not smooth:
            return outcome.results["range"], outcome.infeasibility[None]
        lowest, highest = outcome.extremes
        constraints = [
            limits[name].overshoot(extreme[name], extreme[name]) + _MARGIN
            for name in _TRIMMED
            for extreme in (lowest, highest)
        ]
        if at_knots:
            values = _values_at_knots(system, path, knots)
            constraints += [
                limits[name].overshoot(values[name], values[name]) + _KNOT_MARGIN
                for name in _TRIMMED
            ]
        if mode == "hybrid":
            altitudes = candidate.altitude.values[1:]
            constraints.append(limits["altitude"].overshoot(altitudes, altitudes))
        finished = candidate.remaining(path.end.state) <= 0
        return jnp.where(finished, outcome.results["range"], jnp.nan), jnp.hstack(constraints)

    return Posed(Problem(evaluate, start.clip(low, high), low, high, spread, step_cap), with_choice)


def _variables(
    cruise: Cruise, mode: str, knots: Array | None, limits: dict[str, Limit]
) -> dict[str, _Variable]:
    def variable(name: str, start: Array, share: float, step_cap: Any) -> _Variable:
        _, low, high, *_ = limits[name]
        return _Variable(start, low, high, share * (high - low), step_cap)

    times = jnp.zeros(()) if mode == "fixed" else knots
    altitudes, deflections = _along(cruise.altitude, times), _along(cruise.deflection, times)
    if mode == "fixed":
        return {
            "altitude": variable("altitude", altitudes, 1, _ALTITUDE_STEP),
            "deflection": variable("deflection", deflections, 1, _DEFLECTION_STEP),
        }
    variables = {"deflection": variable("deflection", deflections, 0.05, _DEFLECTION_STEP)}
    if mode == "hybrid":
        rates = jnp.diff(altitudes) / jnp.diff(knots)
        steepest = (limits["altitude"].high - limits["altitude"].low) / knots[1]
        limits = limits | {
            "climb_rate": tightest(
                [limits["climb_rate"], Limit("climb_rate", -steepest, steepest)], "climb_rate"
            )
        }
        variables["altitude"] = variable("altitude", altitudes[0], 0.15, _ALTITUDE_STEP)
        variables["climb_rate"] = variable("climb_rate", rates, 0.15, _ALTITUDE_STEP / knots[1])
    return variables


def _along(control: Any, times: Array) -> Array:
    return control(times) if isinstance(control, Schedule) else jnp.full(times.shape, control)


def _values_at_knots(system: System, path: Path, knots: Array) -> dict[str, Array]:
    """The trim at both ends of each segment and at burn-out, as smooth constraints.

    Segments after burn-out count too, at the dry mass, so that none appears or vanishes.
    """
    flown = jnp.arange(path.nodes.time.size) <= path.steps
    times = jnp.concatenate([knots[:-1], knots[1:], path.end.time[None]])
    within = jnp.concatenate([jnp.tile((knots[:-1] + knots[1:]) / 2, 2), path.end.time[None]])
    node_times = jnp.where(flown, path.nodes.time, jnp.inf)

    def values(time: Array, within: Array) -> dict[str, Array]:
        index = jnp.minimum(jnp.searchsorted(node_times, time), path.steps)
        node = jax.tree.map(lambda nodes: nodes[index], path.nodes)
        piece = system.piece(Node(within, node.state, node.guess))
        return piece.evaluate(time, node.state, node.guess).values

    return jax.vmap(values)(times, within)
