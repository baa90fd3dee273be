"""Derivatives of a flight, in forward and reverse mode alike.

None of diffrax's adjoints is fast in both. So diffrax flies and records the steps, and a second
pass pushes tangents along that record. It is linear in them, so JAX can also transpose it.
"""

import functools
import math
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.march import Flow, Path, Settings, Stride, march
from hyperjax.maths import batch_max, choose
from hyperjax.native import natively

_recomputed = functools.partial(jax.checkpoint, prevent_cse=False)


@eqx.filter_custom_jvp
def differentiable_march(flow: Flow, *, settings: Settings) -> Path:
    return natively(lambda: march(flow, settings))


@differentiable_march.def_jvp
def _march_jvp(primals: tuple[Flow], tangents: tuple[Flow], *, settings: Settings) -> Any:
    (flow,), (d_flow,) = primals, tangents
    # Calling the differentiable form again is what makes higher derivatives right.
    path = differentiable_march(flow, settings=settings._replace(record=True))
    # A case that took no step may give NaN, which must not reach a gradient that a batch shares.
    d_advance = jax.tree.map(lambda dx: jnp.where(path.steps > 0, dx, 0), d_flow.advance)

    @_recomputed
    def push(d_flight: Stride, step: Any) -> Any:
        index, node, proposed = step
        stride, d_stride = eqx.filter_jvp(
            lambda advance, node: advance(node, proposed)[0],
            (flow.advance, node),
            (d_advance, d_flight.node),
        )
        d_stride = _or_zeros(d_stride, stride)
        d_extremes = jax.tree.map(
            lambda met_in, new, old: jnp.where(index == met_in, new, old),
            path.extreme_steps,
            d_stride[1:],
            d_flight[1:],
        )
        d_node = choose(index < path.steps, d_stride.node, d_flight.node)
        return Stride(d_node, *d_extremes), d_stride if settings.record else None

    d_start = _or_zeros(Stride(d_flow.start, *jax.tree.map(jnp.zeros_like, path.end[1:])), path.end)
    nodes = jax.tree.map(lambda x: x[:-1], path.strides.node)
    steps = (jnp.arange(settings.max_steps), nodes, path.proposals[1:])
    d_end, d_strides = natively(lambda: _scan_first(path.steps, push, d_start, steps))
    if settings.record:
        d_strides = jax.tree.map(jnp.append, d_start, d_strides)
    else:
        path = path._replace(strides=None, proposals=None)
    return path, jax.tree.map(lambda _: None, path)._replace(end=d_end, strides=d_strides)


def _or_zeros(tangents: Any, like: Any) -> Any:
    return jax.tree.map(lambda x, dx: jnp.zeros_like(x) if dx is None else dx, like, tangents)


def whole_chunks(steps: int) -> int:
    """The least count, from `steps` up, that the second pass can take."""
    return _chunk_size(steps) * math.ceil(steps / _chunk_size(steps))


def _chunk_size(steps: int) -> int:
    return 8 if steps <= 2048 else 32


def _scan_first(count: Array, body: Any, carry: Any, xs: Any) -> Any:
    """`jax.lax.scan`, but skipping whole chunks of `xs` past the first `count`."""
    length = len(jax.tree.leaves(xs)[0])
    chunk_size = _chunk_size(length)
    longest = batch_max(count)

    def run(carry: Any, chunk: Any) -> Any:
        return jax.lax.scan(body, carry, chunk)

    def skip(carry: Any, chunk: Any) -> Any:
        return carry, jax.tree.map(jnp.zeros_like, jax.eval_shape(run, carry, chunk)[1])

    @_recomputed
    def run_or_skip(carry: Any, numbered: Any) -> Any:
        first, chunk = numbered
        return jax.lax.cond(first < longest, run, skip, carry, chunk)

    chunks = jax.tree.map(lambda x: x.reshape(-1, chunk_size), xs)
    carry, ys = jax.lax.scan(run_or_skip, carry, (jnp.arange(0, length, chunk_size), chunks))
    return carry, jax.tree.map(jnp.ravel, ys)
