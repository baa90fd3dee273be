"""Cholesky elimination of a dense block's first unknowns."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.collocation.kernels import contract, row, with_row

_PANEL = 8
_MOST_PANELS = 8


class Eliminated(NamedTuple):
    """The first rows of U in UᵀU."""

    upper: Array
    """Without the diagonal."""
    per_diagonal: Array
    """Not a positive number unless the matrix is positive definite."""


def eliminate(matrix: Array, count: int) -> tuple[Eliminated, Array]:
    """Reads the upper triangle alone. Also returns what is left on the other unknowns."""
    upper, reciprocals = jnp.zeros((count, len(matrix))), []
    height = _PANEL * -(-count // (_PANEL * _MOST_PANELS))
    for first in range(0, count, height):
        panel = _panel(matrix, min(height, count - first))
        upper = jax.lax.dynamic_update_slice(upper, panel.upper, (first, first))
        reciprocals.append(panel.per_diagonal)
        done = len(panel.upper)
        rest = panel.upper[:, done:]
        matrix = matrix[done:, done:] - contract(rest[:, :, None], rest[:, None], 0)
    left = jnp.where(np.tri(len(matrix), dtype=bool), matrix.T, matrix)
    return Eliminated(upper, jnp.concatenate(reciprocals)), left


def _panel(matrix: Array, count: int) -> Eliminated:
    columns = np.arange(len(matrix))

    def pivot(index: Array, done: Eliminated) -> Eliminated:
        reduced = row(matrix, index) - row(done.upper, index, 1) @ done.upper
        per_diagonal = 1 / jnp.sqrt(row(reduced, index))
        upper = jnp.where(columns > index, reduced * per_diagonal, 0)
        return with_row(done, index, Eliminated(upper, per_diagonal))

    empty = Eliminated(jnp.zeros((count, len(matrix))), jnp.zeros(count))
    return jax.lax.fori_loop(0, count, pivot, empty)


def forward(done: Eliminated, target: Array) -> tuple[Array, Array]:
    """The first unknowns' share, to pass to `backward`, and the target left for the others."""
    count = len(done.upper)

    def substitute(index: Array, x: Array) -> Array:
        return x - row(x, index) * row(done.per_diagonal, index) * row(done.upper, index)

    target = jnp.pad(target, (0, done.upper.shape[1] - len(target)))
    target = jax.lax.fori_loop(0, count, substitute, target)
    return target[:count] * done.per_diagonal, target[count:]


def backward(done: Eliminated, share: Array, others: Array) -> Array:
    """The first unknowns, given the others."""
    count = len(share)

    def substitute(step: Array, x: Array) -> Array:
        index = count - 1 - step
        return x - row(x, index) * row(done.per_diagonal, index) * row(done.upper, index, 1)

    known = jnp.pad(others, (count, done.upper.shape[1] - count - len(others)))
    return jax.lax.fori_loop(0, count, substitute, share - done.upper @ known) * done.per_diagonal
