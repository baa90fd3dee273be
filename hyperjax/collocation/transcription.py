"""A problem on a mesh, as a scaled nonlinear programme with its derivatives.

Collocation is in integral form, which serves any family of nodes: the rise of the states to each
node, and to the interval's end, must equal the integral of the polynomial through the rates.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from hyperjax.collocation import equations, interval
from hyperjax.collocation.blocks import Arc, Blocks, Factors, Layout, Unknowns
from hyperjax.collocation.derivatives import Derivatives, flat_derivatives
from hyperjax.collocation.equations import ranges
from hyperjax.collocation.kernels import contract, for_first, unfused
from hyperjax.collocation.mesh import Grid, Rule
from hyperjax.collocation.problem import Problem
from hyperjax.programs import returned_by_programs

# A state or constraint that the rest of the problem pins to its bound needs a little room.
_ROOM = 1e-10


@returned_by_programs
class Scales(NamedTuple):
    """The size of everything, in the user's units."""

    inputs: tuple[Any, ...]
    """For each phase, of what `at_node` takes."""
    path: tuple[Any, ...]
    border: Any
    cost: Any


class Rows(NamedTuple):
    """A number for each constraint. All but the defects have slack variables."""

    defects: Sequence[Any]
    path: Sequence[Any]
    border: Any


class Linearisation(NamedTuple):
    cost: Array
    rows: Array
    derivatives: Blocks


class Transcription:
    """Minimise a cost of `x`, with rows equal to zero or to slacks. `v` is `x`, then the slacks."""

    def __init__(self, problem: Problem, grids: Sequence[Grid], rule: Rule, scales: Scales) -> None:
        self.problem, self.grids, self.rule, self.scales = problem, grids, rule, scales
        self.phases = range(len(grids))
        lowest, highest = equations.bounds(problem, grids, rule)
        shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), lowest)
        self.layout = Layout(shapes, [grid.count for grid in grids])
        sizes = sizes_of(scales, shapes)
        self.sizes, self.unravel = ravel_pytree(sizes)
        self._border_sizes = self.layout.border(sizes)
        self._per_output = [
            1 / jnp.hstack([sizes[:states], path, scales.cost])
            for sizes, states, path in zip(
                scales.inputs, self.layout.states, scales.path, strict=True
            )
        ]

        row_low, row_high = self._row_bounds()
        self.row_count = ravel(row_low).size
        self.unravel_rows = ravel_pytree(row_low)[1]
        self.defect_count = ravel(row_low.defects).size
        self.used_rows = ravel(self._row_mask(row_low))
        used = jnp.concatenate([ravel(self._mask(shapes)), self.used_rows[self.defect_count :]])
        low, high = (
            jnp.where(used, jnp.append(ravel(x) / self.sizes, ravel(rows[1:])), 0)
            for x, rows in ((lowest, row_low), (highest, row_high))
        )
        shares = self._shares(shapes, row_low)
        self.shares = jnp.where(used, shares, 1)
        marks = jax.tree.map(lambda x: np.zeros(x.shape, bool), shapes)
        marks = marks._replace(arcs=tuple(arc._replace(times=~arc.times) for arc in marks.arcs))
        self.is_time = jnp.pad(ravel(marks), (0, self.row_count - self.defect_count))
        self.fixed = low >= high
        self.valid = (low <= high).all()
        room = jnp.where(self.fixed, 0, self._room(shapes))
        self.low, self.high = low - room, high + room

    def outputs(self, x: Array, *, differentiable: bool = False) -> Blocks:
        unknowns = self.unravel(x)
        outputs = [
            self._over_nodes(
                phase, self._node_values, self._inputs(phase, unknowns), loop=not differentiable
            )
            for phase in self.phases
        ]
        return Blocks(outputs, self._border_outputs(self.layout.border(unknowns)))

    def values(self, x: Array, *, differentiable: bool = False) -> tuple[Array, Array]:
        return self._assemble(self.unravel(x), self.outputs(x, differentiable=differentiable))

    def rates(self, x: Array, *, differentiable: bool = False) -> list[Array]:
        """Of the states and then the running cost, per whole phase and in the user's units."""
        outputs = self.outputs(x, differentiable=differentiable).intervals
        return [
            jnp.concatenate([o[..., :n] * sizes[:n], o[..., -1:] * self.scales.cost], axis=-1)
            for o, n, sizes in zip(outputs, self.layout.states, self.scales.inputs, strict=True)
        ]

    def output_weights(self, multipliers: Array) -> Blocks:
        """The weight of each function in the Lagrangian, in the user's units."""
        nodes, border = self._disassemble(jnp.ones(()), multipliers)[1]
        cost = self.scales.cost
        nodes = [weights * per * cost for weights, per in zip(nodes, self._per_output, strict=True)]
        return Blocks(nodes, border * cost / jnp.append(self.scales.border, cost))

    def linearise(self, x: Array, cost_weight: Array, multipliers: Array) -> Linearisation:
        unknowns = self.unravel(x)
        weights = self._disassemble(cost_weight, multipliers)[1]
        nodes = [
            self._scaled_derivatives(phase, unknowns, weights.intervals[phase])
            for phase in self.phases
        ]
        border = self._border_derivatives(self.layout.border(unknowns), weights.border)
        outputs = Blocks([node.outputs for node in nodes], border.outputs)
        return Linearisation(*self._assemble(unknowns, outputs), Blocks(nodes, border))

    def change(self, at: Linearisation, step: Array) -> tuple[Array, Array]:
        """Of the cost and the rows, to first order."""
        unknowns, (nodes, border) = self.unravel(step), at.derivatives
        outputs = [
            contract(nodes[phase].jacobian, self._inputs(phase, unknowns)[..., None], 2)
            for phase in self.phases
        ]
        return self._assemble(unknowns, Blocks(outputs, self.layout.border(unknowns) @ border[1]))

    def gradient(self, at: Linearisation, cost_weight: Array, multipliers: Array) -> Array:
        def gathered(x: Unknowns) -> tuple[Unknowns, Blocks]:
            return x, Blocks(
                [self._inputs(phase, x) for phase in self.phases], self.layout.border(x)
            )

        direct, weights = self._disassemble(cost_weight, multipliers)
        nodes, border = at.derivatives
        by_input = [
            contract(node.jacobian, weight[:, :, None], 3)
            for node, weight in zip(nodes, weights.intervals, strict=True)
        ]
        scattered = jax.linear_transpose(gathered, self.layout.shapes)
        return ravel(scattered((direct, Blocks(by_input, border.jacobian @ weights.border))))

    def factor(
        self, at: Linearisation, diagonal: Array, defect_weight: Array, weights: Array
    ) -> Factors:
        """The Hessian plus `diagonal` plus JᵀWJ, where `weights` are those of the slacked rows."""
        rows = self.unravel_rows(jnp.pad(weights, (self.defect_count, 0)))
        nodes, border = at.derivatives
        pieces = [
            (nodes[phase].jacobian, nodes[phase].hessian, rows.path[phase], grid.widths)
            for phase, grid in enumerate(self.grids)
        ]
        blocks = [
            functools.partial(interval.block, self.rule, states, arc.nodes.shape[-1], defect_weight)
            for states, arc in zip(self.layout.states, self.layout.shapes.arcs, strict=True)
        ]
        jacobian = border.jacobian[:, :-1]
        at_border = border.hessian + (jacobian * rows.border) @ jacobian.T
        return self.layout.factor(blocks, Blocks(pieces, at_border), self.unravel(diagonal))

    def solve(self, factors: Factors, target: Array) -> Array:
        return ravel(self.layout.solve(factors, self.unravel(target)))

    def _inputs(self, phase: int, unknowns: Unknowns) -> Array:
        return node_inputs(unknowns.arcs[phase], unknowns.parameters)

    def _over_nodes(
        self, phase: int, function: Any, inputs: Array, *more: Array, loop: bool = True
    ) -> Any:
        grid, nodes = self.grids[phase], len(self.rule.points)
        arguments = (inputs, grid.fractions(self.rule.points), *more)
        flat = (x.reshape(grid.capacity * nodes, *x.shape[2:]) for x in arguments)
        results = for_first(
            grid.count * nodes, functools.partial(function, phase), *flat, loop=loop
        )
        return jax.tree.map(lambda x: x.reshape(grid.capacity, nodes, *x.shape[1:]), results)

    def _node(self, phase: int, fraction: Array, *inputs: Array) -> list[Array]:
        return equations.at_node(self.problem, self.problem.phases[phase], inputs, fraction)

    def _node_values(self, phase: int, inputs: Array, fraction: Array) -> Array:
        outputs = self._node(phase, fraction, *(inputs * self.scales.inputs[phase]))
        return jnp.stack(outputs) * self._per_output[phase]

    def _node_derivatives(
        self, phase: int, inputs: Array, fraction: Array, weights: Array
    ) -> Derivatives:
        function = functools.partial(self._node, phase, fraction)
        return flat_derivatives(function, inputs, weights)

    def _scaled_derivatives(self, phase: int, unknowns: Unknowns, weights: Array) -> Derivatives:
        sizes, per_output = self.scales.inputs[phase], self._per_output[phase]
        inputs = self._inputs(phase, unknowns) * sizes
        found = self._over_nodes(phase, self._node_derivatives, inputs, weights * per_output)
        outputs, jacobian, hessian = found.unflattened()
        return Derivatives(
            outputs * per_output,
            jacobian * (sizes[:, None] * per_output),
            hessian * (sizes[:, None] * sizes),
        )

    def _border_outputs(self, border: Array) -> Array:
        values = equations.border_outputs(self.problem, border * self._border_sizes)
        return values / jnp.append(self.scales.border, self.scales.cost)

    def _border_derivatives(self, border: Array, weights: Array) -> Derivatives:
        def weighted(border: Array) -> tuple[Array, Array]:
            outputs = self._border_outputs(border)
            return outputs @ weights, outputs

        hessian, jacobian = jax.jacfwd(jax.grad(weighted, has_aux=True))(border)
        return Derivatives(self._border_outputs(border), jacobian.T, hessian)

    def _assemble(self, unknowns: Unknowns, outputs: Blocks) -> tuple[Array, Array]:
        """The cost and the rows. It is linear, so it assembles their changes too."""
        cost, defects, path = outputs.border[-1], [], []
        for arc, grid, output in zip(unknowns.arcs, self.grids, outputs.intervals, strict=True):
            states = arc.ends.shape[1]
            scaled = unfused(output * grid.widths[:, None, None])
            rises = contract(self.rule.integrals[None, :, :, None], scaled[:, None, :, :states], 2)
            reached = jnp.concatenate([arc.nodes[..., :states], arc.ends[1:, None]], axis=1)
            misses = reached - arc.ends[:-1, None] - rises
            defects.append(jnp.where(grid.used[:, None, None], misses, 0))
            path.append(output[..., states:-1])
            cost += (scaled[..., -1] * self.rule.weights).sum()
        return cost, ravel(Rows(defects, path, outputs.border[:-1]))

    def _disassemble(self, cost_weight: Array, multipliers: Array) -> tuple[Unknowns, Blocks]:
        """The transpose of `_assemble`."""
        rows = self.unravel_rows(multipliers)
        outputs = Blocks(
            [
                jnp.zeros((*path.shape[:2], states + path.shape[2] + 1))
                for path, states in zip(rows.path, self.layout.states, strict=True)
            ],
            jnp.zeros(rows.border.size + 1),
        )
        transposed = jax.linear_transpose(self._assemble, self.layout.shapes, outputs)
        return transposed((cost_weight, multipliers))

    def _row_bounds(self) -> tuple[Rows, Rows]:
        nodes = len(self.rule.points)
        border = ranges(equations.at_border(self.problem, self._border_sizes)[1])

        def side(which: int) -> Rows:
            defects, path = [], []
            for phase, grid in enumerate(self.grids):
                limits = ranges(self.problem.phases[phase].path.values())[which]
                defects.append(jnp.zeros((grid.capacity, nodes + 1, self.layout.states[phase])))
                path.append(jnp.tile(limits / self.scales.path[phase], (grid.capacity, nodes, 1)))
            return Rows(defects, path, border[which] / self.scales.border)

        return side(0), side(1)

    def _row_mask(self, like: Rows) -> Rows:
        def used(parts: Sequence[Array]) -> list[Array]:
            return [
                jnp.broadcast_to(grid.used[:, None, None], part.shape)
                for grid, part in zip(self.grids, parts, strict=True)
            ]

        return Rows(used(like.defects), used(like.path), np.ones(like.border.shape, bool))

    def _mask(self, shapes: Unknowns) -> Unknowns:
        arcs = tuple(
            Arc(
                jnp.broadcast_to(grid.used[:, None, None], arc.nodes.shape),
                jnp.broadcast_to(jnp.append(True, grid.used)[:, None], arc.ends.shape),
                np.ones(2, bool),
            )
            for arc, grid in zip(shapes.arcs, self.grids, strict=True)
        )
        return Unknowns(arcs, np.ones(shapes.parameters.shape, bool))

    def _shares(self, shapes: Unknowns, rows: Rows) -> Array:
        """The share of time that each of `v` stands for, against that on an even mesh."""
        arcs, path = [], []
        for arc, grid, like in zip(shapes.arcs, self.grids, rows.path, strict=True):
            share = (grid.widths * grid.count)[:, None, None]
            edges = jnp.append(share[0], share)[:, None]
            arcs.append(
                Arc(share * np.ones(arc.nodes.shape), edges * np.ones(arc.ends.shape), np.ones(2))
            )
            path.append(share * np.ones(like.shape))
        return ravel((arcs, np.ones(shapes.parameters.shape), path, np.ones(rows.border.shape)))

    def _room(self, shapes: Unknowns) -> np.ndarray:
        """None for controls, times and parameters, where functions may rely on their bounds."""
        parts = []
        for arc in shapes.arcs:
            is_state = np.arange(arc.nodes.shape[-1]) < arc.ends.shape[-1]
            parts += [np.resize(is_state, arc.nodes.size), np.ones(arc.ends.size), np.zeros(2)]
        slacks = np.ones(self.row_count - self.defect_count)
        return _ROOM * np.hstack([*parts, np.zeros(shapes.parameters.size), slacks])


def ravel(tree: Any) -> Array:
    return jnp.concatenate(
        [(unfused(x) if x.ndim > 1 else x).ravel() for x in jax.tree.leaves(tree)]
    )


def node_inputs(arc: Arc, parameters: Array) -> Array:
    shared = jnp.tile(jnp.append(arc.times, parameters), (*arc.nodes.shape[:2], 1))
    return jnp.concatenate([arc.nodes, shared], axis=-1)


def sizes_of(scales: Scales, like: Unknowns) -> Unknowns:
    arcs = []
    for sizes, arc in zip(scales.inputs, like.arcs, strict=True):
        states, own = arc.ends.shape[-1], arc.nodes.shape[-1]
        nodes = jnp.broadcast_to(sizes[:own], arc.nodes.shape)
        arcs.append(Arc(nodes, jnp.broadcast_to(sizes[:states], arc.ends.shape), sizes[own:][:2]))
    return Unknowns(tuple(arcs), sizes[own + 2 :])
