"""Derivatives of an optimum, from the conditions that it meets and not the way there."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from hyperjax.collocation import newton
from hyperjax.collocation.mesh import Rule
from hyperjax.collocation.newton import SIGNS, SOFTNESS, Bounds, Point
from hyperjax.collocation.passes import Iterate
from hyperjax.collocation.problem import Problem
from hyperjax.collocation.transcription import Transcription, ravel

_MOST_CORRECTIONS = 50


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def optimal_point(rule: Rule, problem: Problem, iterate: Iterate) -> Point:
    """`iterate.point`, which moves with `problem` so as to stay optimal on its mesh."""
    return iterate.point


@optimal_point.defjvp
def _optimal_point_jvp(rule: Rule, primals: Any, tangents: Any) -> tuple[Point, Point]:
    problem, iterate = primals
    point = optimal_point(rule, problem, iterate)
    frozen = Transcription(jax.lax.stop_gradient(problem), iterate.grids, rule, iterate.scales)
    bounds = Bounds.of(frozen)
    products = bounds.gaps(iterate.point.v) * iterate.point.z

    @jax.jit
    @jax.grad
    def conditions(point: Point, problem: Problem) -> Array:
        nlp = Transcription(problem, iterate.grids, rule, iterate.scales)
        v = jnp.where(nlp.fixed, nlp.low, point.v)
        cost, rows = nlp.values(v[: nlp.sizes.size], differentiable=True)
        z = jnp.where(bounds.present, point.z, 1)
        barrier = jnp.where(bounds.present, products * jnp.log(z) - z * Bounds.of(nlp).gaps(v), 0)
        return cost + point.y @ newton.misses(nlp, rows, v) + barrier.sum()

    _, disturbance = jax.jvp(lambda problem: conditions(point, problem), (problem,), tangents[:1])
    _, curvature = jax.linearize(lambda point: conditions(point, problem), point)
    solver = _solver(frozen, bounds, iterate.point)
    # As one vector, since JAX cannot transpose a solve of which some parts are known to be zero.
    flat, unravel = ravel_pytree(disturbance)
    step = jax.lax.custom_linear_solve(
        lambda x: ravel(curvature(unravel(x))),
        -flat,
        lambda times, x: ravel(solver(lambda p: unravel(times(ravel(p))), unravel(x))),
        symmetric=True,
    )
    return point, unravel(step)


def _solver(nlp: Transcription, bounds: Bounds, point: Point) -> Any:
    """Solves Newton's equations exactly, by correcting the solution of the softened ones."""
    at = nlp.linearise(point.v[: nlp.sizes.size], jnp.ones(()), point.y)
    stiffness = point.z / bounds.gaps(point.v)
    system = newton.factor(nlp, at, stiffness.sum(0), (SOFTNESS, SOFTNESS), 0.0, 1e-9)

    def approximately(target: Point) -> Point:
        dual = (stiffness * SIGNS * target.z).sum(0) - target.v
        dv, dy, _ = newton.solve(nlp, at, system, dual, -target.y)
        return Point(dv, dy, -stiffness * (target.z + SIGNS * dv))

    def solve(curvature: Any, target: Point) -> Point:
        def correct(carry: Any) -> Any:
            count, step, _ = carry
            correction = approximately(jax.tree.map(jnp.subtract, target, curvature(step)))
            return count + 1, jax.tree.map(jnp.add, step, correction), abs(correction.v).max()

        def unsettled(carry: Any) -> Array:
            count, step, change = carry
            return (count < _MOST_CORRECTIONS) & (change > 1e-10 * abs(step.v).max())

        zeros = jax.tree.map(jnp.zeros_like, target)
        return jax.lax.while_loop(unsettled, correct, (0, zeros, jnp.ones(())))[1]

    return solve
