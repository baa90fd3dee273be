"""How far a solution is from solving the continuous problem, and the mesh that would be closer."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.collocation import equations, mesh
from hyperjax.collocation.blocks import Unknowns
from hyperjax.collocation.equations import ranges, state_count, variables_of
from hyperjax.collocation.kernels import for_first
from hyperjax.collocation.mesh import Grid, Rule
from hyperjax.collocation.trajectory import Track
from hyperjax.collocation.transcription import Transcription, node_inputs

_MOST_PARTS = 4

# How many times the tolerance a limit may be broken by between nodes. A state that rides its
# bound ripples by the square root of the barrier parameter, which no mesh can mend.
_PATH_ALLOWANCE, _BOUND_ALLOWANCE = 3, 30


def errors(nlp: Transcription, phase_index: int, x: Unknowns, rates: Array) -> Array:
    """Each interval's relative error, from the equations at more points than the solver saw.

    It is the worst of three things: how far the states and the running cost stray from the
    integral of their rates, how far a limit is broken, and what a jump in the controls would cost
    if it belonged a little way from the interval's edge. `rates` ends with the running cost.
    """
    problem, rule, scales = nlp.problem, nlp.rule, nlp.scales
    phase, grid, arc = problem.phases[phase_index], nlp.grids[phase_index], x.arcs[phase_index]
    states, finer = state_count(phase), mesh.rule("lobatto", 2 * len(rule.points) + 1)
    index = np.arange(grid.capacity)[:, None]
    free = Track(arc, rates[..., :-1]).within(grid, rule, index, finer.points)
    held = free.clip(*ranges(variables_of(phase)))

    outputs = functools.partial(equations.node_outputs, problem, phase)
    inputs = node_inputs(arc._replace(nodes=held), x.parameters).reshape(
        -1, len(scales.inputs[phase_index])
    )
    fractions = grid.fractions(finer.points).ravel()
    found = for_first(grid.count * len(finer.points), outputs, inputs, fractions)
    found = found.reshape(*held.shape[:2], -1)
    # XLA's maximum of a large array may pass over a NaN.
    broken = ~jnp.isfinite(found.sum((1, 2)))
    path = found[..., states:-1]

    nodes = sum(other.count for other in nlp.grids) * len(rule.points)
    sizes = jnp.append(scales.inputs[phase_index][:states], scales.cost * nodes)
    true_rates = jnp.concatenate([found[..., :states], found[..., -1:]], axis=-1) / sizes
    rises = jnp.einsum("ij,kjs->kis", finer.integrals[:-1], true_rates)
    rises -= jnp.einsum("ij,kjs->kis", rule.integrated_basis(finer.points), rates / sizes)
    straying = grid.widths * abs(rises).max((1, 2))

    low, high = ranges(phase.path.values())
    beyond = jnp.maximum(low - path, path - high) / scales.path[phase_index]
    outside = abs(free - held)[..., :states] / sizes[:-1]
    excess = jnp.concatenate([beyond / _PATH_ALLOWANCE, outside / _BOUND_ALLOWANCE], axis=-1).max(
        (1, 2)
    )

    jumps = jnp.where(grid.used[1:], abs(true_rates[1:, 0] - true_rates[:-1, -1]).max(-1), 0)
    jumps = jnp.maximum(jnp.pad(jumps, (1, 0)), jnp.pad(jumps, (0, 1)))
    unseen = max(rule.points[0], 1 - rule.points[-1], rule.weights[0] / 2) * grid.widths
    misplaced = jumps * unseen**2

    # Across a jump a polynomial overshoots by as much on any interval, but for ever less time.
    worst = jnp.maximum(jnp.maximum(straying, misplaced), jnp.minimum(excess, grid.widths))
    return jnp.where(grid.used, jnp.where(broken | jnp.isnan(worst), 1, worst), 0)


def split(grid: Grid, errors: Array, tolerance: Array, rule: Rule) -> Grid:
    """Cut each interval that is too coarse into equal parts; only the worst, if room is short."""
    # An error far above its neighbours' marks a corner, and falls only as fast as the width.
    isolated = errors > 10 * jnp.maximum(jnp.append(errors[1:], 0), jnp.append(0, errors[:-1]))

    def parts(threshold: Array) -> Array:
        wanted = jnp.ceil((2 * errors / threshold) ** (1 / (len(rule.points) + 1))).clip(
            2, _MOST_PARTS
        )
        wanted = jnp.where(isolated, jnp.ceil(2 * errors / threshold).clip(2, _MOST_PARTS), wanted)
        return jnp.where(errors > threshold, wanted, grid.used)

    threshold = jax.lax.while_loop(
        lambda threshold: parts(threshold).sum() > grid.capacity, lambda x: 1.5 * x, tolerance
    )
    before = jnp.append(0, jnp.cumsum(parts(threshold)))
    edges = jnp.interp(np.arange(grid.capacity + 1.0), before, grid.edges)
    return Grid(edges, before[-1].astype(int))
