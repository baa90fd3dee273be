"""Loops over nodes and pivots, each compiled as one kernel."""

from collections.abc import Callable
from math import inf
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.native import is_plain, natively, on_cpu


def in_turn(function: Callable[..., Any]) -> Callable[..., Any]:
    """On a CPU, `jax.vmap` of this is a loop, in which no case waits for a slower one."""
    return jax.custom_batching.sequential_vmap(function) if on_cpu() else function


def native_loop(count: Any, body: Callable[[Array, Any], Any], start: Callable[[], Any]) -> Any:
    """`jax.lax.fori_loop` from `start()`, as one kernel."""
    return natively(lambda: jax.lax.fori_loop(0, count, body, start()), in_turn=inf)


def for_first(count: Any, function: Callable[..., Any], *stacked: Any, loop: bool = True) -> Any:
    """`jax.vmap(function)` over the first `count` rows, and zeros for the rest.

    The rest cost nothing where this can `loop`, which reverse-mode derivatives cannot pass.
    """
    size = len(jax.tree.leaves(stacked)[0])
    function = jax.jit(function)

    def rows(index: Array) -> Any:
        return jax.tree.map(lambda x: row(x, index), stacked)

    if loop and on_cpu():
        shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape[1:], x.dtype), stacked)
        traced = function.trace(*shapes)
        if is_plain(traced):

            def fill(index: Array, results: Any) -> Any:
                return with_row(results, index, function(*rows(index)))

            def zeros() -> Any:
                return jax.tree.map(lambda x: jnp.zeros((size, *x.shape)), traced.out_info)

            return native_loop(count, fill, zeros)

    def masked(index: Array) -> Any:
        results = function(*rows(jnp.minimum(index, count - 1)))
        return jax.tree.map(lambda x: jnp.where(index < count, x, 0), results)

    return jax.vmap(masked)(jnp.arange(size))


def once(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)`, as one kernel."""
    results = for_first(1, function, *jax.tree.map(lambda x: x[None], arguments))
    return jax.tree.map(lambda x: x[0], results)


def unfused(array: Any) -> Any:
    """Computed before it is used. Fused into a reshaping, XLA's arithmetic is not vectorised."""
    return jax.lax.optimization_barrier(array)


def contract(left: Any, right: Any, axis: int) -> Any:
    """`(left * right).sum(axis)` over a short axis, which XLA would hand to a slow library."""
    terms = zip(*(_slices(x, axis) for x in (left, right)), strict=True)
    return sum(a * b for a, b in terms)


def _slices(array: Any, axis: int) -> list[Any]:
    return [array[(slice(None),) * axis + (index,)] for index in range(array.shape[axis])]


def row(array: Any, index: Any, axis: int = 0) -> Array:
    return jax.lax.dynamic_index_in_dim(array, index, axis, False, allow_negative_indices=False)


def with_row(arrays: Any, index: Any, rows: Any) -> Any:
    def updated(array: Array, new: Array) -> Array:
        return jax.lax.dynamic_update_index_in_dim(
            array, new, index, 0, allow_negative_indices=False
        )

    return jax.tree.map(updated, arrays, rows)
