"""The first derivatives of a flight's or an optimum's outputs, as one matrix."""

import dataclasses
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.analysis.inputs import Place, values_at, with_values
from hyperjax.analysis.optimiser import Optimiser
from hyperjax.analysis.outputs import held_choices, in_order, with_distance
from hyperjax.analysis.search_slopes import search_slopes
from hyperjax.collocation.solution import Solution
from hyperjax.errors import InputError
from hyperjax.model import Number, fetched
from hyperjax.programs import program
from hyperjax.progress import Report
from hyperjax.scenarios.collocated import followed
from hyperjax.scenarios.optimum import Optimum
from hyperjax.scenarios.record import simulate
from hyperjax.scenarios.scenario import Scenario

# What a pass backwards for one output costs, in passes forwards for one input.
_REVERSE_COST = 2


class Slopes(NamedTuple):
    values: np.ndarray
    matrix: np.ndarray
    """A row for each output, and a column for each entry of each input."""


class Linearised(NamedTuple):
    results: dict[str, float]
    """As `simulate` or `optimize` reports them."""
    slopes: Slopes
    nearby: Callable[[Scenario], Slopes]
    """The same for a slightly changed scenario; NaN if that fails."""


def linearise(
    scenario: Scenario,
    places: Sequence[Place],
    optimiser: Optimiser | None,
    tolerance: Number | None,
    report: Report,
) -> Linearised:
    if optimiser is None:
        return _of_flight(scenario, tuple(places), tolerance, report)
    if not optimiser.converges:
        raise InputError(
            "An optimum's derivatives follow from the conditions of optimality, which "
            f"{optimiser.method.name} does not reach. Use gradient or collocation."
        )
    return _of_optimum(scenario, tuple(places), optimiser, report)


def _of_flight(
    scenario: Scenario, places: tuple[Place, ...], tolerance: Any, report: Report
) -> Linearised:
    report("Flying")
    flight = simulate(scenario, tolerance=tolerance)
    results = _finite(flight.results)

    def nearby(changed: Scenario) -> Slopes:
        return Slopes(*fetched(_fly(changed, flight.tolerance, places=places, outputs=(*results,))))

    report("Differentiating the flight")
    return Linearised(results, nearby(scenario), nearby)


def _of_optimum(
    scenario: Scenario,
    places: tuple[Place, ...],
    optimiser: Optimiser,
    report: Report,
) -> Linearised:
    best = optimiser(scenario, report=report)
    results = _finite(best.results | held_choices(best.scenario))
    on_the_same_knots = _holding_knots(optimiser, best)

    def at(case: Scenario, optimum: Optimum) -> Slopes:
        if optimum.solution is None:
            return Slopes(*search_slopes(case, optimum, optimiser, places, (*results,)))
        way = {"mode": optimiser.mode, "equal_ends": optimiser.equal_ends, "outputs": (*results,)}
        return Slopes(
            *fetched(_follow(case, optimum.solution, optimum.margin, places=places, **way))
        )

    def nearby(changed: Scenario) -> Slopes:
        optimum = on_the_same_knots.attempt(changed, best)
        if optimum is None or not optimum.ok:
            return jax.tree.map(lambda x: x * np.nan, slopes)
        return at(changed, optimum)

    report("Differentiating the optimum")
    slopes = at(scenario, best)
    return Linearised(results, slopes, nearby)


def _holding_knots(optimiser: Optimiser, best: Optimum) -> Optimiser:
    """A new mesh or horizon would hide a small change in the optimum under its own."""
    if best.solution is not None:
        where = operator.attrgetter("method.given_mesh_tolerance")
        looser = np.asarray(2 * best.solution.method.mesh_tolerance)
        return eqx.tree_at(where, optimiser, looser, is_leaf=lambda x: x is None)
    if optimiser.mode == "fixed":
        return optimiser
    return dataclasses.replace(optimiser, horizon=float(best.scenario.deflection.times[-1]))


def _finite(results: dict[str, Any]) -> dict[str, float]:
    numbers = in_order(with_distance({name: float(x) for name, x in results.items()}))
    return {name: x for name, x in numbers.items() if np.isfinite(x)}


@program
def _fly(scenario: Scenario, tolerance: Array, *, places: Any, outputs: Any) -> Any:
    def results(changed: Scenario) -> dict[str, Array]:
        return simulate(changed, tolerance=tolerance).results

    return _jacobian(results, scenario, places, outputs)


@program
def _follow(
    scenario: Scenario,
    solution: Solution,
    margin: Number,
    *,
    places: Any,
    mode: str | None,
    equal_ends: bool,
    outputs: Any,
) -> Any:
    def results(changed: Scenario) -> dict[str, Array]:
        optimised, found = followed(changed, solution, mode, equal_ends, margin)
        return found | held_choices(optimised)

    return _jacobian(results, scenario, places, outputs)


def _jacobian(
    results: Callable[[Scenario], dict[str, Array]],
    scenario: Scenario,
    places: Sequence[Place],
    outputs: Sequence[str],
) -> tuple[Array, Array]:
    def twice(numbers: list[Array]) -> tuple[Array, Array]:
        found = with_distance(results(with_values(scenario, places, numbers)))
        vector = jnp.stack([found[name] for name in outputs])
        return vector, vector

    numbers = values_at(scenario, places)
    few = sum(x.size for x in numbers) <= _REVERSE_COST * len(outputs)
    blocks, values = (jax.jacfwd if few else jax.jacrev)(twice, has_aux=True)(numbers)
    return values, jnp.hstack([block.reshape(len(outputs), -1) for block in blocks])
