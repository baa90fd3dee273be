"""Why a solve stopped, in the problem's own names."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.collocation import equations, newton
from hyperjax.collocation.blocks import Unknowns
from hyperjax.collocation.method import Collocation
from hyperjax.collocation.passes import Iterate, Progress
from hyperjax.collocation.problem import Problem
from hyperjax.collocation.transcription import Transcription, node_inputs
from hyperjax.status import Status

_DIVERGED = 1e5


def refinement(method: Collocation, progress: Progress) -> str:
    if progress.status == Status.INACCURATE:
        return "out of passes" if progress.passes >= method.max_passes else "out of intervals"
    return "off" if not method.refine else "met" if progress.status == Status.OK else "failed"


def explain(problem: Problem, method: Collocation, iterate: Iterate, progress: Progress) -> str:
    status, error = Status(int(progress.status)), float(progress.error)
    mesh = f"The mesh's error is {error:.2g}, against a tolerance of {method.mesh_tolerance:.2g}."
    if status is Status.OK:
        coarse = " This is the optimum of the mesh, and may be far from that of the problem."
        return mesh + coarse * bool(error > method.mesh_tolerance)
    if status is Status.INACCURATE:
        cap = "max_passes" if progress.passes >= method.max_passes else "max_intervals"
        return (
            f"Refinement ran {refinement(method, progress)}. {mesh} Raise {cap} or mesh_tolerance."
        )
    if status is Status.INVALID_INPUT:
        return "A bound is NaN, or leaves no room, or the end comes before the start."

    found = _Inspection(problem, method, iterate)
    if status is Status.NO_SOLUTION:
        where = "the solver's last point" if progress.iterations > 1 else "the guess"
        cause = next(found.non_finite(), "a result overflows")
        return f"At {where}, {cause}. Change the guess, or bound the variables to keep it finite."
    if status is Status.INFEASIBLE:
        return (
            f"No feasible trajectory was found. In the nearest one, {found.worst_miss()}. "
            "Loosen the constraints, or try another guess."
        )
    if name := found.runaway():
        return f"The problem looks unbounded: {name} grows without limit. Bound it."
    return (
        f"The solver did not converge in {int(progress.iterations)} iterations. At its last point, "
        f"{found.worst_miss()}. Try another guess or more iterations, and keep functions smooth."
    )


@jax.jit
def _unscaled(problem: Problem, method: Collocation, iterate: Iterate) -> Any:
    nlp = Transcription(problem, iterate.grids, method.rule, iterate.scales)
    v, size = iterate.point.v, nlp.sizes.size
    misses = nlp.unravel_rows(newton.misses(nlp, nlp.values(v[:size])[1], v))
    x = nlp.unravel(v[:size] * nlp.sizes)
    inputs = [node_inputs(arc, x.parameters) for arc in x.arcs]
    return x, inputs, nlp.layout.border(x), misses, nlp.unravel(iterate.point.z.sum(0)[:size])


class _Inspection:
    def __init__(self, problem: Problem, method: Collocation, iterate: Iterate) -> None:
        self.problem, self.points = problem, method.rule.points
        self.grids, self.scales, _ = jax.device_get(iterate)
        self.x: Unknowns
        self.x, self.inputs, self.border, self.misses, self.pressures = jax.device_get(
            _unscaled(problem, method, iterate)
        )

    def worst_miss(self) -> str:
        """The constraint that is furthest from being met, relative to its size."""
        found = []
        names = equations.border_names(self.problem)
        for name, miss, size in zip(names, self.misses.border, self.scales.border, strict=True):
            found.append((abs(miss), f"{name} misses by {abs(miss) * size:.3g} at the ends"))
        for index, phase in enumerate(self.problem.phases):
            path, defects = self.misses.path[index], self.misses.defects[index]
            if path.size:
                interval, node, row = _largest(path)
                miss, when = abs(path[interval, node, row]), self._when(index, interval, node)
                by = miss * self.scales.path[index][row]
                found.append((miss, f"{[*phase.path][row]} breaks its limit by {by:.3g} {when}"))
            interval, node, state = _largest(defects)
            name = equations.names_of(phase)[state]
            text = f"{name} cannot follow its dynamics {self._when(index, interval, node)}"
            found.append((abs(defects[interval, node, state]), text + self._tightest(index)))
        return max(found)[1]

    def runaway(self) -> str | None:
        for index, (inputs, sizes) in enumerate(zip(self.inputs, self.scales.inputs, strict=True)):
            growth = abs(inputs).max((0, 1)) / sizes
            if growth.max() > _DIVERGED:
                return self._input_names(index)[growth.argmax()]
        return None

    def non_finite(self) -> Iterator[str]:
        for index, phase in enumerate(self.problem.phases):
            names = [f"the rate of {name} from dynamics" for name in phase.states]
            names += [*phase.integrals, *phase.path, "running_cost"]
            grid = self.grids[index]
            fractions = grid.fractions(self.points)[: grid.count].ravel()
            inputs = self.inputs[index][: grid.count].reshape(len(fractions), -1)
            outputs = functools.partial(equations.node_outputs, self.problem, phase)
            for row, fault in _faults(outputs, inputs, fractions, names, self._input_names(index)):
                yield f"{fault} {self._when(index, *divmod(row, len(self.points)))}"

        def at_border(border: Array, _: Array) -> Array:
            return equations.border_outputs(self.problem, border)

        names, inputs = [*equations.border_names(self.problem), "the objective"], []
        for phase in self.problem.phases:
            inputs += [f"{end}.{name}" for end in ("end", "start") for name in phase.all_states]
            inputs += ["the start time", "the duration"]
        inputs += self.problem.parameters
        yield from (x for _, x in _faults(at_border, self.border[None], np.zeros(1), names, inputs))

    def _input_names(self, index: int) -> list[str]:
        own = equations.names_of(self.problem.phases[index])
        return [*own, "the start time", "the duration", *self.problem.parameters]

    def _tightest(self, index: int) -> str:
        pressure = self.pressures.arcs[index].nodes.sum((0, 1))
        name = self._input_names(index)[pressure.argmax()]
        return f", and the bound of {name} presses hardest" if pressure.max() > 0 else ""

    def _when(self, index: int, interval: int, node: int) -> str:
        start, duration = self.x.arcs[index].times
        fraction = self.grids[index].fractions(np.append(self.points, 1))[interval, node]
        phase = f" in phase {index}" if len(self.grids) > 1 else ""
        return f"at time {start + duration * fraction:.5g}{phase}"


def _largest(array: np.ndarray) -> Any:
    return np.unravel_index(abs(array).argmax(), array.shape)


def _faults(
    function: Callable[[Array, Array], Array],
    inputs: np.ndarray,
    fractions: np.ndarray,
    output_names: Sequence[str],
    input_names: Sequence[str],
) -> Iterator[tuple[int, str]]:
    """Each row and output that is not finite, or has such a derivative, and the inputs to blame.

    An input is to blame if another value of it alone would mend the output.
    """

    @jax.jit
    @jax.vmap
    def inspect(inputs: Array, fraction: Array) -> tuple[Array, Array]:
        bends = jax.jacfwd(jax.jacfwd(function))(inputs, fraction)
        return function(inputs, fraction), jnp.isfinite(bends).all((1, 2))

    values, smooth = jax.device_get(inspect(inputs, fractions))
    finite = np.isfinite(values)
    for row, output in np.argwhere(~smooth if finite.all() else ~finite):
        x, own = inputs[row], np.eye(inputs.shape[1], dtype=bool)
        others = np.concatenate([np.where(own, y, x) for y in (x + 0.5, -x, 9 * x, x / 9, 0.5)])
        tried, tried_smooth = inspect(others, np.full(len(others), fractions[row]))
        mended = (tried_smooth if finite.all() else np.isfinite(tried))[:, output]
        blamed = np.flatnonzero(np.reshape(mended, (-1, len(x))).any(0))
        shown = (
            ", ".join(f"{input_names[int(i)]} = {x[i]:.6g}" for i in blamed) or "any values nearby"
        )
        fault = "has no finite derivative" if finite.all() else f"is {values[row, output]}"
        yield int(row), f"{output_names[int(output)]} {fault.replace('nan', 'NaN')} for {shown}"
