"""One interval's block of the condensed Newton matrix."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.collocation.kernels import contract, unfused
from hyperjax.collocation.mesh import Rule

_VECTOR_WIDTH = 8


def block(
    rule: Rule,
    states: int,
    own: int,
    defect_weight: Array,
    piece: tuple[Array, ...],
    diagonal: Array,
) -> Array:
    """The upper triangle of H + JᵀWJ + diagonal, over the nodes, both ends and what is shared.

    Each node has `own` unknowns. Zeros fill the block up to a whole number of machine vectors.
    """
    jacobians, hessians, path_weights, width = piece
    nodes, inputs, _ = hessians.shape
    first_shared = nodes * own + 2 * states
    size = -(-(first_shared + inputs - own) // _VECTOR_WIDTH) * _VECTOR_WIDTH

    by_input = unfused(width * jacobians[..., :states])
    defects = _defect_slopes(rule, by_input, own, size)
    # Each row of JᵀJ is a short sum of rows of J, which costs far less than the whole product.
    through_rates = unfused(
        -contract(rule.integrals[:, :, None, None], defects[:, None, :states], 0)
    )
    rows = contract(by_input[..., None], through_rates[:, None], 2)
    matrix = _added(jnp.zeros(size), diagonal, 0) * np.eye(size)
    for first, part in (
        (0, (rows[:, :own] + defects[:nodes]).reshape(-1, size)),
        (nodes * own, -sum(defects[:, :states])),
        (nodes * own + states, defects[nodes, :states]),
        (first_shared, sum(rows[:, own:])),
    ):
        matrix = _added(matrix, defect_weight * part, first, 0)

    path = jacobians[..., states:-1]
    hessians += contract((path * path_weights[:, None])[:, :, None], path[:, None], 3)
    for node in range(nodes):
        matrix = _added(matrix, hessians[node, :own, :own], node * own, node * own)
    columns = hessians[:, :own, own:].reshape(nodes * own, -1)
    matrix = _added(matrix, columns, 0, first_shared)
    return _added(matrix, hessians[:, own:, own:].sum(0), first_shared, first_shared)


def _defect_slopes(rule: Rule, by_input: Array, own: int, size: int) -> Array:
    """By point, by unknown of a node, and by column of the block. A control has no defect."""
    nodes, _, states = by_input.shape

    def widened(columns: np.ndarray) -> np.ndarray:
        return np.pad(columns, [(0, 0), (0, size - columns.shape[1])])

    points = np.eye(nodes + 1)
    ends = np.c_[-np.ones(nodes + 1), points[:, -1]]
    rise = widened(np.c_[points[:, :-1].repeat(own, 1), ends.repeat(states, 1)])
    picks = widened(np.c_[np.tile(np.eye(states, own), nodes), np.tile(np.eye(states), 2)])
    picks = np.pad(picks, [(0, own - states), (0, 0)])
    reach = widened(rule.integrals.repeat(own, 1))
    rates = _added(jnp.zeros((own, size)), by_input[:, :own].reshape(-1, states).T, 0, 0)
    shared = -contract(rule.integrals[:, :, None, None], by_input[None, :, own:].swapaxes(2, 3), 1)
    defects = rise[:, None] * picks - reach[:, None] * unfused(rates)
    return _added(defects, shared, 0, 0, nodes * own + 2 * states)


def _added(matrix: Array, part: Array, *corner: int) -> Array:
    old = jax.lax.dynamic_slice(matrix, corner, part.shape)
    return jax.lax.dynamic_update_slice(matrix, old + part, corner)
