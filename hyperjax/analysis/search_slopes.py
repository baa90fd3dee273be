"""How the optimum of a gradient search moves with the cruise, from the conditions that it meets.

As in the search itself, one batch of gradients, at the point and at a nudge along each axis, gives
the curvature. The times of the knots are held.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.analysis.inputs import Place, values_at, with_values
from hyperjax.analysis.optimiser import Optimiser
from hyperjax.analysis.outputs import held_choices
from hyperjax.model import fetched
from hyperjax.parameters import MODES
from hyperjax.programs import program
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_problem import Plan, pose
from hyperjax.scenarios.cruise_search import plan_of
from hyperjax.scenarios.optimum import Optimum

_NUDGE = 1e-6
_NEARLY_BINDING = 1e-4


def search_slopes(
    cruise: Any,
    best: Optimum,
    optimiser: Optimiser,
    places: Sequence[Place],
    outputs: Sequence[str],
) -> tuple[np.ndarray, np.ndarray]:
    """The outputs, and their derivatives by each entry at `places`."""
    from scipy.optimize import nnls

    times = getattr(best.scenario.deflection, "times", np.array([0.0, 1.0]))
    plan, count = fetched(plan_of(best.scenario, times)), len(outputs)
    settings = {"places": tuple(places), "mode": best.mode, "outputs": tuple(outputs)}

    def survey(on_outputs: Any, on_binding: Any = 0, binding: Any = ()) -> Any:
        weights = np.zeros(_most_measures(plan, count))
        weights[:count], weights[count + np.asarray(binding, int)] = on_outputs, on_binding
        return fetched(_survey(cruise, plan, weights, **settings))

    def differenced(rows: np.ndarray) -> np.ndarray:
        return (rows[1:] - rows[0]) / nudges[:, None]

    objective = np.equal(outputs, "range") / float(best.range)
    nudges, measures, gradients, _ = survey(objective)
    slack, normals = -measures[0, count:], differenced(measures[:, count:])
    (near,) = np.nonzero(slack < _NEARLY_BINDING)
    # Of two constraints with one normal, the one with less slack takes the multiplier.
    system = np.vstack([normals[:, near], np.diag(slack[near] / _NEARLY_BINDING * 1e-2)])
    multipliers = nnls(system, np.pad(gradients[0], (0, near.size)))[0] if near.size else near
    binding, multipliers = near[multipliers > 0], multipliers[multipliers > 0]

    _, _, gradients, by_inputs = survey(objective, -multipliers, binding)
    curvature, edges = differenced(gradients), normals[:, binding]
    conditions = np.block([[curvature, edges], [edges.T, np.zeros((binding.size,) * 2)]])

    def row(output: np.ndarray) -> np.ndarray:
        slope = np.pad(survey(output)[2][0], (0, binding.size))
        # Least squares, since knots past burn-out move nothing.
        adjoint = np.linalg.lstsq((conditions + conditions.T) / 2, slope, rcond=1e-9)[0]
        on_point, on_binding = np.split(adjoint, [nudges.size])
        return survey(output, -on_binding, binding)[3][0] - on_point @ differenced(by_inputs)

    rows = np.array([row(output) for output in np.eye(count)])
    matrix, by_held_altitude = rows[:, :-1], rows[:, -1:]
    if best.mode == "varying":
        level = dataclasses.replace(optimiser, mode="fixed")
        fixed = level(cruise, best)
        matrix += by_held_altitude * search_slopes(cruise, fixed, level, places, _OF_A_LEVEL)[1][1]
    return measures[0, :count], matrix


_OF_A_LEVEL = ("range", "best_altitude")


def _most_measures(plan: Plan, outputs: int) -> int:
    return outputs + 16 * (len(plan.times) + 1)


@program
def _survey(
    cruise: Cruise, plan: Plan, weights: Array, *, places: Any, mode: str, outputs: Any
) -> Any:
    """At each point: the outputs and constraints, and the gradients of their weighted sum.

    One gradient is by the point, in sides of the box. The other is by the inputs, and then by the
    altitude that `varying` holds.
    """
    box = pose(cruise, plan, MODES.index(mode), mode, smooth=True).problem
    sides = jnp.where(box.width > 0, box.width, 1)

    def weighted(shift: Array, numbers: list[Array]) -> tuple[Array, Array]:
        *values, held = numbers
        changed, vector = with_values(cruise, places, values), box.start + shift * sides
        guess = plan._replace(altitudes=plan.altitudes + held)
        problem, plan_at, measure = pose(changed, guess, MODES.index(mode), mode, smooth=True)
        results, constraints = measure(vector)
        results |= held_choices(plan_at(vector).applied_to(changed, mode))
        walls = [(problem.low - vector) / sides, (vector - problem.high) / sides]
        measures = jnp.hstack([*(results[name] for name in outputs), constraints, *walls])
        return weights[: measures.size] @ measures, measures

    nudges = jnp.where(box.start > box.low + box.width / 2, -_NUDGE, _NUDGE)
    shifts = jnp.vstack([0 * nudges, jnp.diag(nudges)])
    slopes = jax.vmap(jax.grad(weighted, (0, 1), has_aux=True), (0, None))
    (by_point, by_inputs), measures = slopes(shifts, [*values_at(cruise, places), 0.0])
    return nudges, measures, by_point, jnp.hstack([x.reshape(len(shifts), -1) for x in by_inputs])
