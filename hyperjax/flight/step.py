"""One Runge–Kutta step that never straddles a corner in the equations.

A schedule's knot, an atmosphere layer's edge and burn-out are all corners. Stepping over one
costs accuracy and, where the rates jump, silently spoils the gradient. So each step flies one
smooth `Piece`, and is cut short where the piece ends, at a time that is itself differentiable.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import diffrax
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.maths import choose, polynomial, stored

METHOD = diffrax.Tsit5

# A step ends this far past a guard, so that the state alone tells which piece comes next.
_OVERSHOOT = 1e-11


class Point(NamedTuple):
    """The equations evaluated once."""

    rates: Any
    values: dict[str, Array]
    """Quantities to report, by name."""
    guess: Any = None
    """A start for any iteration inside the next evaluation."""


class Piece(NamedTuple):
    """Smooth equations, and how long they hold."""

    evaluate: Callable[[Array, Any, Any], Point]
    """Takes the time, the state and a guess."""
    until: Array
    guards: Callable[[Array, Any], Sequence[Array]]
    """The piece ends when one falls below zero. Each is linear in time and state, of order 1."""


class Node(NamedTuple):
    """The flight between two steps."""

    time: Any
    state: Any
    guess: Any


type Watch = Callable[[dict[str, Array]], dict[str, tuple[Array, Array | None]]]
"""Picks the values whose extremes are wanted, each with whether it counts (None: always)."""

UNSEEN = 1e300
"""The lowest value, and minus the highest, of a quantity that has not counted yet."""


class Step(NamedTuple):
    end: Node
    size: Array
    """The size that `error` belongs to: as proposed, or less if a knot came first."""
    error: Any
    at_start: dict[str, Array]
    lowest: dict[str, Array]
    highest: dict[str, Array]


def take_step(piece: Piece, start: Node, proposed: Array, watch: Watch, *, unroll: bool) -> Step:
    """Advance by `proposed` seconds, or to the end of the piece."""
    at_knot = start.time + proposed >= piece.until
    size = stored(jnp.where(at_knot, piece.until - start.time, proposed))
    rates, watched, guess = _stages(piece, start, size, watch, unroll)

    def increment(weights: Any) -> Any:
        return jax.tree.map(lambda stages: size * _weighted(weights, stages), rates)

    series = [start.state, *map(increment, _dense_weights())]
    fraction = stored(_first_crossing(piece, start.time, size, series))
    state = stored(jax.tree.map(lambda *terms: polynomial(terms, fraction), *series))
    time = jnp.where(at_knot & (fraction == 1), piece.until, start.time + fraction * size)
    at_start, lowest, highest = {}, {}, {}
    for name, (stages, counts) in watched.items():
        low, high = _extremes(stages, fraction)
        if counts is None:
            at_start[name], lowest[name], highest[name] = stages[0], low, high
        else:
            lowest[name] = jnp.where(counts.any(), low, UNSEEN)
            highest[name] = jnp.where(counts.any(), high, -UNSEEN)
    error = increment(METHOD.tableau.b_error)
    return Step(Node(time, state, guess), size, error, at_start, lowest, highest)


def _stages(piece: Piece, start: Node, size: Array, watch: Watch, unroll: bool) -> Any:
    """The rates and watched values at each of the method's stages, and the last guess."""
    rows = METHOD.tableau.a_lower
    weights = np.zeros((len(rows) + 1, len(rows)))
    for stage, row in enumerate(rows, start=1):
        weights[stage, :stage] = row[::-1]

    def evaluate(carry: Any, coefficients: Any) -> Any:
        latest_first, guess = carry
        fraction, row = coefficients
        state = jax.tree.map(
            lambda y, *rates: y + size * _weighted(row, rates), start.state, *latest_first
        )
        point = piece.evaluate(start.time + fraction * size, stored(state), guess)
        rates = stored(point.rates)
        return ((rates, *latest_first[:-1]), point.guess), (rates, watch(point.values))

    zeros = (jax.tree.map(jnp.zeros_like, start.state),) * len(rows)
    coefficients = (np.append(0.0, METHOD.tableau.c), weights)
    (_, guess), stacked = jax.lax.scan(evaluate, (zeros, start.guess), coefficients, unroll=unroll)
    return *stacked, guess


def _weighted(weights: Any, terms: Any) -> Any:
    return sum(weight * terms[i] for i, weight in enumerate(weights))


@functools.cache
def _dense_weights() -> np.ndarray:
    """Row n weighs the stages in the coefficient of fraction^(n + 1) of the dense output."""
    fractions = np.linspace(0.25, 1, 4)

    def weights(fraction: Array) -> Array:
        unit = METHOD.interpolation_cls(t0=0.0, t1=1.0, y0=jnp.zeros(7), y1=None, k=jnp.eye(7))
        return unit.evaluate(fraction)

    # Compiled ahead of time, so that it gives numbers even while a flight is being traced.
    samples = np.asarray(jax.jit(jax.vmap(weights)).lower(fractions).compile()(fractions))
    return np.linalg.solve(fractions[:, None] ** np.arange(1, 5), samples)


def _first_crossing(piece: Piece, time: Array, size: Array, series: list[Any]) -> Array:
    """The fraction of the step at which a guard first falls below zero, or 1."""
    at_start, linear = jax.linearize(piece.guards, time, series[0])
    terms = [linear(size * (n == 0), term) for n, term in enumerate(series[1:])]
    fractions = [
        _first_root(stored([value + _OVERSHOOT, *rest]))
        for value, *rest in zip(at_start, *terms, strict=True)
    ]
    return functools.reduce(jnp.minimum, fractions) if fractions else jnp.ones(())


@jax.custom_jvp
def _first_root(series: list[Array]) -> Array:
    """The first root in (0, 1) of a polynomial that starts positive and is nearly a parabola."""
    start, middle, end = series[0], polynomial(series, 0.5), sum(series)
    slope, bend = 4 * middle - 3 * start - end, 2 * (start + end) - 4 * middle
    vertex = jnp.clip(-slope / (2 * bend), 0, 1)
    dips = (bend > 0) & (polynomial(series, vertex) < 0)
    spread = jnp.sqrt(jnp.maximum(slope**2 - 4 * bend * start, 0))
    # Each form of the parabola's root is free of cancellation for one sign of the slope.
    above, below = choose(slope < 0, (2 * start, spread - slope), (slope + spread, -2 * bend))
    root = above / below
    latest = jnp.where(dips, vertex, 1)
    for _ in range(2):
        root -= polynomial(series, root) / polynomial(_derivative(series), root)
    crossing = jnp.where((root > 0) & (root < latest), root, latest * (1 - 1e-9))
    return jnp.where((start > 0) & (dips | (end < 0)), crossing, 1)


@_first_root.defjvp
def _first_root_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    root = _first_root(*primals)
    slope = polynomial(_derivative(*primals), root)
    crosses = (root < 1) & (slope < 0)
    rate = jnp.where(crosses, -1 / jnp.where(crosses, slope, 1), 0)
    return root, rate * polynomial(tangents[0], root)


def _derivative(series: Sequence[Array]) -> list[Array]:
    return [n * term for n, term in enumerate(series)][1:]


def _extremes(stages: Array, fraction: Array) -> tuple[Array, Array]:
    """The least and greatest of a quantity up to `fraction` of the step, from its stage values.

    The dense output of the quantity's integral is a quartic, whose slope is the cubic used here.
    """
    changes = [stage - stages[0] for stage in stages[1:]]
    cubic = [stages[0]] + [
        n * _weighted(row[1:], changes) for n, row in enumerate(_dense_weights()[1:], start=2)
    ]
    cubic = stored(cubic)
    c, b, a = jax.lax.stop_gradient(_derivative(cubic))
    q = -(b + jnp.copysign(jnp.sqrt(jnp.maximum(b * b - 4 * a * c, 0)), b)) / 2
    turns = [jnp.where((x > 0) & (x < fraction), x, 0) for x in (q / a, c / q)]
    candidates = [stages[0], *(polynomial(cubic, x) for x in (fraction, *turns))]
    return functools.reduce(jnp.minimum, candidates), functools.reduce(jnp.maximum, candidates)
