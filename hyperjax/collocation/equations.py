"""A problem's functions, bounds and guess as arrays, in the user's own units."""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.collocation.blocks import Arc, Unknowns
from hyperjax.collocation.mesh import Grid, Rule
from hyperjax.collocation.problem import Phase, Problem, Range, Values, Variable


class Row(NamedTuple):
    """A constraint on the phases' ends."""

    name: str
    value: Array
    bounds: Range


def names_of(phase: Phase) -> list[str]:
    return [*phase.states, *phase.integrals, *phase.controls]


def state_count(phase: Phase) -> int:
    return len(phase.states) + len(phase.integrals)


def values_at(problem: Problem, names: Sequence[str], numbers: Any, parameters: Any) -> Values:
    named = zip([*names, *problem.parameters], [*numbers, *parameters], strict=True)
    return Values(dict(named) | problem.constants)


def at_node(problem: Problem, phase: Phase, inputs: Sequence[Array], fraction: Array) -> list[Any]:
    """The rates, the path functions and the running cost. Rates and cost are per whole phase.

    `inputs` are the states, the controls, the phase's start and duration, and the parameters.
    """
    names = names_of(phase)
    start, duration, *parameters = inputs[len(names) :]
    numbers = [start + fraction * duration, *inputs[: len(names)]]
    at = values_at(problem, ["time", *names], numbers, parameters)
    given = phase.dynamics(at)
    rates = [given[name] for name in phase.states]
    rates += [integral.function(at) for integral in phase.integrals.values()]
    path = [constraint.function(at) for constraint in phase.path.values()]
    cost = duration * phase.running_cost(at) if phase.running_cost else 0.0
    return [jnp.asarray(x, float) for x in (*(duration * rate for rate in rates), *path, cost)]


def node_outputs(problem: Problem, phase: Phase, inputs: Array, fraction: Array) -> Array:
    """`at_node`, from one vector to another."""
    return stacked(at_node(problem, phase, list(inputs), fraction))


def border_outputs(problem: Problem, border: Array) -> Array:
    """The value of each constraint of `at_border`, and then its cost."""
    cost, rows = at_border(problem, border)
    return stacked([*(row.value for row in rows), cost])


def at_border(problem: Problem, border: Array) -> tuple[Array, list[Row]]:
    """The cost at the ends, and every constraint on them."""
    numbers = list(border)
    parameters = numbers[len(numbers) - len(problem.parameters) :]
    starts, ends, rows = [], [], []
    for index, phase in enumerate(problem.phases):
        count = state_count(phase)
        names = ["time", *names_of(phase)[:count]]
        last, first = numbers[:count], numbers[count : 2 * count]
        start_time, duration, *numbers = numbers[2 * count :]
        starts.append(values_at(problem, names, [start_time, *first], parameters))
        ends.append(values_at(problem, names, [start_time + duration, *last], parameters))
        if index or phase.start_time:
            rows.append(Row(f"end_time_{index}", ends[-1].time, phase.end_time.bounds))
        if index:
            rows += _links(problem.phases[index - 1], phase, ends[-2], starts[-1], index)
        rows += _rows(phase.boundary, starts[-1], ends[-1])
    rows += _rows(problem.boundary, starts[0], ends[-1])
    cost = problem.sign * problem.goal(starts[0], ends[-1]) if problem.goal else 0.0
    return jnp.asarray(cost, float), rows


def border_names(problem: Problem) -> list[str]:
    names: list[str] = []

    def collect(problem: Problem) -> None:
        size = sum(2 * state_count(phase) + 2 for phase in problem.phases) + len(problem.parameters)
        names.extend(row.name for row in at_border(problem, jnp.ones(size))[1])

    jax.eval_shape(collect, problem)
    return names


def _rows(constraints: Any, start: Values, end: Values) -> list[Row]:
    return [Row(name, c.function(start, end), c.bounds) for name, c in constraints.items()]


def _links(before: Phase, phase: Phase, end: Values, start: Values, index: int) -> list[Row]:
    shared = [name for name, x in phase.states.items() if name in before.states and not x.start]
    wanted = {name: end[name] for name in ("time", *shared)}
    wanted |= phase.link(end) if phase.link else {}
    return [Row(f"link_{index}_{name}", start[name] - x, Range(0, 0)) for name, x in wanted.items()]


def stacked(numbers: Any) -> Array:
    return jnp.array(list(numbers), float)


def ranges(items: Any) -> Range:
    """The bounds of variables or constraints, as a vector each."""
    return Range(*(stacked(item.bounds[side] for item in items) for side in (0, 1)))


def variables_of(phase: Phase) -> list[Variable]:
    return [*phase.all_states.values(), *phase.controls.values()]


def bounds(problem: Problem, grids: Sequence[Grid], rule: Rule) -> tuple[Unknowns, Unknowns]:
    def side(which: int) -> Unknowns:
        arcs = tuple(
            _arc_bound(phase, grid, rule, which, first=index == 0)
            for index, (phase, grid) in enumerate(zip(problem.phases, grids, strict=True))
        )
        return Unknowns(arcs, ranges(problem.parameters.values())[which])

    return side(0), side(1)


def _arc_bound(phase: Phase, grid: Grid, rule: Rule, which: int, *, first: bool) -> Arc:
    none, tighter = ((-inf, jnp.greater), (inf, jnp.less))[which]
    states, everywhere = state_count(phase), ranges(variables_of(phase))[which]

    def at(end: str) -> Array:
        given = (getattr(state, end) for state in phase.all_states.values())
        there = stacked(x[which] if x else none for x in given)
        return jnp.where(tighter(everywhere[:states], there), everywhere[:states], there)

    # A node on an interval's edge repeats the edge's states, and would repeat their bounds.
    repeated = np.isin(rule.points, (0, 1))[:, None] & (np.arange(len(everywhere)) < states)
    nodes = jnp.tile(jnp.where(repeated, none, everywhere), (grid.capacity, 1, 1))
    index = np.arange(grid.capacity + 1)[:, None]
    ends = jnp.where(index == grid.count, at("end"), everywhere[:states])
    times = [phase.start_time.bounds[which] if phase.start_time else none, (0, inf)[which]]
    if first and not phase.start_time:
        end = phase.end_time.bounds[which]
        times = [0, end if which else jnp.maximum(end, 0)]
    return Arc(nodes, jnp.where(index == 0, at("start"), ends), stacked(times))


def guess(problem: Problem, grids: Sequence[Grid], rule: Rule, stretch: Any = 1.0) -> Unknowns:
    """`stretch` lengthens each phase, as far as its bounds allow."""
    arcs, first = [], problem.phases[0].start_time
    start: Any = _one_guess(first) if first else 0.0
    carried: dict[str, Any] = {}
    for phase, grid in zip(problem.phases, grids, strict=True):
        names = names_of(phase)
        lines = [
            _line(variable, carried.get(name))
            for name, variable in zip(names, variables_of(phase), strict=True)
        ]
        wanted, (earliest, latest) = _one_guess(phase.end_time), phase.end_time.bounds
        duration = stretch * jnp.where(wanted > start, wanted - start, 1 + abs(start))
        end = jnp.clip(start + duration, earliest, latest)
        nodes = _along(lines, grid.fractions(rule.points))
        ends = _along(lines[: state_count(phase)], grid.edges)
        arcs.append(Arc(nodes, ends, stacked([start, end - start])))
        start = end
        carried = {name: line[-1] for name, line in zip(phase.states, lines, strict=False)}
    return Unknowns(tuple(arcs), stacked(map(_one_guess, problem.parameters.values())))


def _along(lines: Sequence[Array], fractions: Array) -> Array:
    def interpolated(line: Array) -> Array:
        if len(line) <= 2:
            return line[0] + (line[-1] - line[0]) * fractions
        return jnp.interp(fractions, np.linspace(0, 1, len(line)), line)

    return jnp.stack([interpolated(line) for line in lines], axis=-1)


def _middle(bounds: Range, otherwise: Any = 0.0) -> Array:
    finite = jnp.isfinite(bounds.low) & jnp.isfinite(bounds.high)
    return jnp.where(finite, (bounds.low + bounds.high) / 2, jnp.clip(otherwise, *bounds))


def _one_guess(variable: Variable) -> Array:
    return _middle(variable.bounds) if variable.guess is None else variable.guess[0]


def _line(variable: Variable, carried: Any) -> Array:
    if variable.guess is not None:
        return variable.guess
    start = _middle(variable.end or variable.bounds) if carried is None else carried
    start = _middle(variable.start, start) if variable.start else start
    return stacked([start, _middle(variable.end, start) if variable.end else start])
