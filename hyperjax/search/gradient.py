"""Ascent on exact gradients: sequential quadratic programming in a trust region.

Each iteration takes the gradient at the point and one nudge along each axis. Their
differences give the Hessian, so convergence is Newton's.
"""

from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.errors import InputError, whole_number
from hyperjax.maths import choose
from hyperjax.model import as_float64, is_traced
from hyperjax.native import on_cpu
from hyperjax.search.problem import MAX_COUNT, Found, Method, Problem, cost, feasible_value
from hyperjax.search.quadratic import solve_quadratic

# Lengths are fractions of the box's sides.
_NUDGE = 1e-6
_FIRST_RADIUS = 0.1
_SMALLEST_RADIUS = 1e-9
_FEASIBILITY_MARGIN = 1e-8


class _Local(NamedTuple):
    """A quadratic model of the loss (minus the value), and a linear one of the constraints."""

    point: Array
    loss: Array
    constraints: Array
    gradient: Array
    jacobian: Array
    hessian: Array

    def merit(self, penalty: Array | float) -> Array:
        return self.loss + penalty * self.constraints.max(initial=0)


class _Search(NamedTuple):
    iteration: Array | int
    local: _Local
    trial: Array
    predicted_gain: Array
    radius: Array
    multipliers: Array
    penalty: Array
    best: Array
    best_cost: Array | float
    progress: Array
    converged: Any


class Gradient(Method):
    """Stops when a step promises to raise the value by less than `tolerance` times itself."""

    name: ClassVar[str] = "gradient"
    uses_gradients: ClassVar[bool] = True

    iterations: int = eqx.field(static=True, default=200)
    tolerance: Any = eqx.field(converter=lambda x: as_float64(x, "tolerance"), default=1e-8)

    def __check_init__(self) -> None:
        whole_number("iterations", self.iterations, 1, MAX_COUNT)
        if not is_traced(self.tolerance) and not 0 < self.tolerance < 1:
            raise InputError(f"tolerance is {self.tolerance}; allowed: between 0 and 1.")

    def maximize(self, problem: Problem, key: Array | None = None) -> Found:
        def in_box(point: Array) -> Array:
            return problem.low + point * problem.width

        evaluate = jax.jit(lambda point: problem.evaluate(in_box(point)))

        def iterate(search: _Search) -> _Search:
            tried, tried_cost = _survey(evaluate, search.trial, search.multipliers)
            first = search.iteration == 0
            gain = search.local.merit(search.penalty) - tried.merit(search.penalty)
            finite = jnp.isfinite(tried.merit(1.0) + tried.hessian.sum() + tried.jacobian.sum())
            quality = jnp.where(finite, gain / search.predicted_gain, -1)
            local = choose(first | (quality > 0), tried, search.local)
            length = abs(search.trial - search.local.point).max()
            radius = jnp.select(
                [first, quality > 0.7, quality > 0.1],
                [_FIRST_RADIUS, jnp.maximum(search.radius, 2 * length), search.radius],
                length / 3,
            )
            penalty = jnp.clip(2 * search.multipliers.sum(), search.penalty / 2, 1e6 * scale(local))
            penalty = jnp.where(first, scale(local), jnp.maximum(penalty, 1e-2 * scale(local)))
            step, multipliers, predicted_gain = _best_step(local, radius, penalty)

            best_cost = jnp.minimum(tried_cost, search.best_cost)
            feasible = local.constraints.max(initial=0) <= _FEASIBILITY_MARGIN
            settled = predicted_gain < self.tolerance * scale(local)
            exhausted = ~(radius > _SMALLEST_RADIUS) | ~jnp.isfinite(predicted_gain)
            return _Search(
                search.iteration + 1,
                local,
                jnp.clip(local.point + step, 0, 1),
                predicted_gain,
                radius,
                multipliers,
                penalty,
                jnp.where(tried_cost < search.best_cost, search.trial, search.best),
                best_cost,
                search.progress.at[search.iteration].set(feasible_value(best_cost)),
                (settled & (feasible | (penalty >= 1e5 * scale(local)))) | exhausted,
            )

        def scale(local: _Local) -> Array:
            return jnp.maximum(abs(local.loss), 1e-3 * abs(local.gradient).max() + 1e-300)

        start = (problem.start - problem.low) / jnp.where(problem.width > 0, problem.width, 1)
        start, zero = start.clip(0, 1), jnp.zeros(())
        none = jnp.zeros(jax.eval_shape(evaluate, start)[1].shape)
        blank = _Local(start, zero, none, start, jnp.outer(none, start), jnp.outer(start, start))
        progress = jnp.full(self.iterations, jnp.nan)
        search = jax.lax.while_loop(
            lambda search: ~search.converged & (search.iteration < self.iterations),
            iterate,
            _Search(0, blank, start, zero, zero, none, zero, start, jnp.inf, progress, False),
        )
        evaluations = jnp.asarray(search.iteration * (start.size + 1))
        converged = search.converged & jnp.isfinite(search.predicted_gain)
        return Found(in_box(search.best), search.progress, evaluations, converged)


def _survey(evaluate: Any, point: Array, multipliers: Array) -> tuple[_Local, Array]:
    """The local model at `point`, and the point's cost."""

    def lagrangian(point: Array) -> Any:
        value, constraints = evaluate(point)
        return multipliers @ constraints - value, (value, constraints)

    nudges = jnp.where(point > 0.5, -_NUDGE, _NUDGE)
    points = jnp.vstack([point, point + jnp.diag(nudges)])
    # A CPU takes them in turn as fast as side by side, and compiles that a third sooner.
    at_once = None if on_cpu() else len(points)
    slopes = jax.grad(lagrangian, has_aux=True)
    gradients, (values, constraints) = jax.lax.map(slopes, points, batch_size=at_once)
    jacobian = ((constraints[1:] - constraints[0]) / nudges[:, None]).T
    hessian = (gradients[1:] - gradients[0]) / nudges[:, None]
    curvatures, directions = jnp.linalg.eigh(hessian)
    curvatures = jnp.maximum(abs(curvatures), 1e-9 * abs(curvatures).max())
    local = _Local(
        point,
        -values[0],
        constraints[0] + _FEASIBILITY_MARGIN,
        gradients[0] - multipliers @ jacobian,
        jacobian,
        (directions * curvatures) @ directions.T,
    )
    return local, cost(values[0], constraints[0])


def _best_step(local: _Local, radius: Array, penalty: Array) -> tuple[Array, Array, Array]:
    """The step that lowers the model's merit most, the multipliers, and by how much it does.

    The unknowns are the step in radii and the worst violation that remains after it.
    """
    size, count = local.point.size, local.constraints.size
    low = jnp.maximum(-local.point / radius, -1)
    high = jnp.minimum((1 - local.point) / radius, 1)
    unit = radius * (abs(local.gradient).max() + radius * abs(local.hessian).max()) + 1e-300
    axes = jnp.eye(size + 1)
    rows = jnp.vstack([jnp.hstack([local.jacobian, -jnp.ones((count, 1))]), axes[:-1], -axes])
    ceilings = jnp.concatenate([-local.constraints / radius, high, -low, jnp.zeros(1)])
    middle = (low + high) / 2
    violation = (local.constraints / radius + local.jacobian @ middle).max(initial=0)
    solution, multipliers = solve_quadratic(
        jnp.pad(local.hessian, (0, 1)) * radius**2 / unit,
        jnp.append(local.gradient, penalty) * radius / unit,
        rows,
        ceilings,
        jnp.append(middle, violation + 1),
    )
    step = radius * solution[:-1]
    predicted = local._replace(
        loss=local.loss + step @ (local.gradient + local.hessian @ step / 2),
        constraints=local.constraints + local.jacobian @ step,
    )
    return (
        step,
        multipliers[:count] * unit / radius,
        local.merit(penalty) - predicted.merit(penalty),
    )
