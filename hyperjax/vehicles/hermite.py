"""The slopes with which a cubic through a table stays between the corners of each cell.

Each array here is a stack of layers in the shape of the table, and each axis multiplies the layers.
"""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

_ROUNDING = 1e-12


@jax.jit
def with_slopes(grids: Sequence[Array], values: Array) -> Array:
    """Along every axis, each grid point's value followed by its slope."""
    count = len(grids)
    widths = [
        jnp.diff(grid).reshape(-1, *[1] * (count - 1 - axis)) for axis, grid in enumerate(grids)
    ]
    layers = values[None]
    for axis, width in enumerate(widths, start=-count):
        layers = _multiplied(layers, _slopes(layers, width, axis))
    if count > 1:
        layers = jnp.concatenate([layers[:1], layers[1:] * _safe_share(layers, widths)])
    interleaved = np.arange(2 * count).reshape(2, count)[::-1].T.ravel().tolist()
    blocks = layers.reshape((2,) * count + values.shape).transpose(interleaved)
    return blocks.reshape([2 * size for size in values.shape])


def _multiplied(*kinds: Array) -> Array:
    return jnp.stack(kinds, axis=1).reshape(-1, *kinds[0].shape[1:])


def _part(x: Array, start: int | None, stop: int | None, axis: int) -> Array:
    return jax.lax.slice_in_dim(x, start, stop, axis=axis)


def _neighbours(x: Array, axis: int) -> tuple[Array, Array]:
    return _part(x, None, -1, axis), _part(x, 1, None, axis)


def _with_ends_repeated(x: Array, axis: int) -> Array:
    return jnp.concatenate([_part(x, None, 1, axis), x, _part(x, -1, None, axis)], axis)


def _both_sides(gaps: Array, axis: int) -> tuple[Array, Array]:
    """From a number for each gap to those before and after each point. An end has one for both."""
    return _neighbours(_with_ends_repeated(gaps, axis), axis)


def _slopes(layers: Array, widths: Array, axis: int) -> Array:
    """Each is that of the parabola through three neighbours, limited as by Hyman (1983)."""
    secants = jnp.diff(layers, axis=axis) / widths
    before, after = _both_sides(secants, axis)
    if len(widths) == 1:
        return after
    bends = _with_ends_repeated(jnp.diff(secants, axis=axis) / (widths[:-1] + widths[1:]), axis)
    slopes = before + bends * jnp.concatenate([-widths[:1], widths])
    highest = 3 * jnp.maximum(jnp.minimum(before, after), 0)
    lowest = 3 * jnp.minimum(jnp.maximum(before, after), 0)
    return jnp.clip(slopes, lowest, highest)


def _safe_share(layers: Array, widths: Sequence[Array]) -> Array:
    """How much of each point's slopes keeps the cubic from overshooting inside a cell too.

    A cubic stays between its Bézier points, of which three to an axis belong to each grid point.
    """

    def widened(bound: Array, axis: int, extreme: Callable[..., Array]) -> Array:
        before, after = _both_sides(extreme(*_neighbours(bound, axis)), axis)
        return _multiplied(before, bound, after)

    top = bottom = own = layers[:1]
    for axis, width in enumerate(widths, start=-len(widths)):
        value, slope = jnp.split(layers, 2)
        thirds = jnp.concatenate([0 * width[:1], width / 3, 0 * width[:1]])
        layers = _multiplied(value - thirds[:-1] * slope, value, value + thirds[1:] * slope)
        top, bottom = widened(top, axis, jnp.maximum), widened(bottom, axis, jnp.minimum)
    rise = layers - own
    room = jnp.where(rise > 0, top, bottom) - own
    too_far = abs(rise) > abs(room) + _ROUNDING * (abs(top) + abs(bottom))
    return jnp.where(too_far, room / jnp.where(too_far, rise, 1), 1).min(0)
