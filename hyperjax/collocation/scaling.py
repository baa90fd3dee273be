"""The size of every variable, constraint and cost, so that users need scale nothing."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.collocation import equations
from hyperjax.collocation.blocks import Layout, Unknowns
from hyperjax.collocation.equations import stacked, state_count, variables_of
from hyperjax.collocation.kernels import for_first
from hyperjax.collocation.mesh import Grid, Rule
from hyperjax.collocation.problem import Phase, Problem, Range
from hyperjax.collocation.transcription import Scales, node_inputs, sizes_of

_NUDGE = 0.03
_SAMPLES = 12
_LEAST_REACH = 1e-4


def magnitudes(grids: Sequence[Grid], x: Unknowns) -> tuple[Array, ...]:
    """The greatest absolute value of each input of each phase."""

    def of(grid: Grid, arc: Any) -> Array:
        nodes = jnp.where(grid.used[:, None, None], abs(arc.nodes), 0).max((0, 1))
        ends = jnp.where(jnp.append(True, grid.used)[:, None], abs(arc.ends), 0).max(0)
        nodes = jnp.maximum(nodes, jnp.pad(ends, (0, len(nodes) - len(ends))))
        return jnp.hstack([nodes, abs(arc.times[1]), abs(arc.times[1]), abs(x.parameters)])

    return tuple(map(of, grids, x.arcs))


def measure(
    problem: Problem,
    grids: Sequence[Grid],
    rule: Rule,
    x: Unknowns,
    least: Sequence[Array],
    is_guess: Array,
) -> Scales:
    """Sizes from the values in `x`, no smaller than `least`.

    A guess says little of a variable that it holds constant or at zero. That one is sized by how
    far the dynamics would carry it, or else by how much of it would move another state.
    """
    inputs, reaches, path, cost = [], [], [], jnp.zeros(())
    for phase, grid, arc, seen, floor in zip(
        problem.phases, grids, x.arcs, magnitudes(grids, x), least, strict=True
    ):
        sizes, reach, effects = _measure_phase(
            problem, phase, grid, rule, node_inputs(arc, x.parameters), seen, floor, is_guess
        )
        inputs.append(sizes)
        reaches.append(reach)
        path.append(_or_one(effects[state_count(phase) : -1]))
        cost += effects[-1]
    if shared := len(problem.parameters):
        inputs = [jnp.append(sizes[:-shared], inputs[0][-shared:]) for sizes in inputs]

    layout = Layout(x, [grid.count for grid in grids])
    sizes, reach = (
        layout.border(sizes_of(Scales(tuple(part), (), None, None), x))
        for part in (inputs, reaches)
    )

    nudged = layout.border(x) + _NUDGE * jnp.eye(len(sizes) + 1, len(sizes), -1) * reach
    probes = jax.vmap(functools.partial(equations.border_outputs, problem))(nudged)
    effects = _total(_finite(abs(probes[1:] - probes[0])) / _NUDGE, sizes, reach)
    nodes = sum(grid.count for grid in grids) * len(rule.points)
    cost = _or_one(cost + effects[-1]) / nodes
    return Scales(tuple(inputs), tuple(path), _or_one(effects[:-1]), cost)


def _measure_phase(
    problem: Problem,
    phase: Phase,
    grid: Grid,
    rule: Rule,
    inputs: Array,
    seen: Array,
    floor: Array,
    is_guess: Array,
) -> tuple[Array, Array, Array]:
    """The inputs' sizes, how far they move, and the size of each output."""
    states, count = state_count(phase), len(seen)
    own = len(variables_of(phase))
    index = (np.linspace(0, 1, _SAMPLES) * (grid.count * len(rule.points) - 1)).astype(int)
    samples = inputs.reshape(-1, count)[index]
    fractions = grid.fractions(rule.points).reshape(-1)[index]
    times = [Range(-np.inf, np.inf)] * 2
    limits = [*(x.bounds for x in variables_of(phase)), *times]
    limits += [x.bounds for x in problem.parameters.values()]
    low, high = (stacked(side) for side in zip(*limits, strict=True))
    span = jnp.where(high > low, high - low, jnp.inf)
    is_state = np.arange(count) < states
    is_control = ~is_state & (np.arange(count) < own)
    spread = jnp.ptp(samples, axis=0)
    pinned = [x.start is not None and x.end is not None for x in phase.all_states.values()]
    informed = (spread > 0) | (np.pad(pinned, (0, count - states)) & (seen > 0))
    outputs = functools.partial(equations.node_outputs, problem, phase)

    def reach_of(sizes: Array) -> Array:
        moves = ~is_guess & (np.arange(count) < own)
        return jnp.where(moves, spread.clip(_LEAST_REACH * sizes, sizes), sizes)

    def improve(_: Any, carry: Any) -> Any:
        sizes, _ = carry
        nudges = jnp.where(samples > (low + high) / 2, -_NUDGE, _NUDGE) * reach_of(sizes)
        moved = (samples + np.eye(count + 1, count, -1)[:, None] * nudges).reshape(-1, count)
        probes = for_first(len(moved), outputs, moved, jnp.tile(fractions, count + 1))
        probes = probes.reshape(count + 1, _SAMPLES, -1)
        effects = _finite(abs(probes[1:] - probes[0])).mean(1) / _NUDGE
        on_states = effects[:, :states] * (1 - np.eye(count, states))
        drift = jnp.pad(_finite(abs(probes[0, :, :states])).mean(0), (0, count - states))
        driven = jnp.pad(on_states.sum(0), (0, count - states))
        influence = (on_states / sizes[:states]).max(1)
        needed = jnp.where(influence > 0, sizes / influence, 0)
        guessed = jnp.where(is_state & ~informed, jnp.maximum(seen, 0.1 * drift), seen)
        guessed = jnp.where(is_control & (seen < 1e-2 * needed), 0, guessed)
        guessed = _first_positive(guessed, needed, driven, 1.0)
        guessed = jnp.where(is_control & (span < 1e5 * guessed), span / 2, guessed)
        better = jnp.where(is_guess, jnp.minimum(guessed, span), sizes)
        return better, _total(effects, sizes, reach_of(sizes))

    # A state far from zero, such as a radius, is sized by how much it changes.
    solved = jnp.where(is_state, (10 * spread).clip(1e-4 * seen, seen), seen)
    sizes = jnp.where(is_guess, seen, jnp.where(seen < floor, floor, solved))
    start = (jnp.minimum(_or_one(sizes), span), jnp.zeros(states + len(phase.path) + 1))
    sizes, effects = jax.lax.fori_loop(0, jnp.where(is_guess, 3, 1), improve, start)
    return sizes, reach_of(sizes), effects


def _total(effects: Array, sizes: Array, reach: Array) -> Array:
    """Constraints count a change of each input's whole size. The cost, last, counts its reach."""
    return jnp.append((sizes / reach) @ effects[:, :-1], effects[:, -1].sum())


def _finite(x: Array) -> Array:
    return jnp.where(jnp.isfinite(x), x, 0)


def _first_positive(*choices: Any) -> Array:
    return functools.reduce(lambda first, second: jnp.where(first > 0, first, second), choices)


def _or_one(size: Array) -> Array:
    return _first_positive(size, 1.0)
