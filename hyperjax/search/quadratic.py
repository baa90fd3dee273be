"""A small, dense, convex quadratic programme, by a primal–dual interior-point method."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import cho_factor, cho_solve

from hyperjax.maths import choose

_MAX_ITERATIONS = 60
_GAP = 1e-14


def solve_quadratic(
    hessian: Array, gradient: Array, rows: Array, ceilings: Array, inside: Array
) -> tuple[Array, Array]:
    """Minimise `x'Hx / 2 + g'x` with `rows @ x <= ceilings`, from a point strictly `inside`.

    Returns the minimiser and the multipliers.
    """

    def longest_step(values: Array, changes: Array) -> Array:
        return jnp.minimum(1, 0.995 * jnp.where(changes < 0, -values / changes, jnp.inf).min())

    def iterate(carry: Any) -> Any:
        count, x, slack, dual, centring = carry
        target = centring * jnp.mean(slack * dual)
        weights = dual / slack
        factor = cho_factor(hessian + rows.T @ (weights[:, None] * rows))
        d_x = -cho_solve(factor, hessian @ x + gradient + rows.T @ (target / slack))
        d_slack = -rows @ d_x
        d_dual = target / slack - dual - weights * d_slack
        step = jnp.minimum(longest_step(slack, d_slack), longest_step(dual, d_dual))
        moved = (count + 1, x + step * d_x, slack + step * d_slack, dual + step * d_dual)
        # Near the answer the system can turn singular; the last iterate then stands.
        stopped = (_MAX_ITERATIONS, x, slack, dual)
        kept = choose(jnp.isfinite(d_x).all(), moved, stopped)
        return *kept, jnp.clip((1 - step) ** 2, 0.02, 0.5)

    def unsettled(carry: Any) -> Array:
        count, _, slack, dual, _ = carry
        return (count < _MAX_ITERATIONS) & (jnp.mean(slack * dual) > _GAP)

    slack = ceilings - rows @ inside
    dual = (abs(gradient).max() + 1e-9) * slack.min() / slack
    _, x, _, dual, _ = jax.lax.while_loop(unsettled, iterate, (0, inside, slack, dual, 0.2))
    return x, dual
