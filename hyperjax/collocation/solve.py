"""`solve`, and the one compiled program behind it."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hyperjax.collocation import equations, passes
from hyperjax.collocation.implicit import optimal_point
from hyperjax.collocation.interior_point import Trust
from hyperjax.collocation.kernels import in_turn
from hyperjax.collocation.mesh import Grid, Rule
from hyperjax.collocation.method import Collocation
from hyperjax.collocation.passes import Iterate, Limits, Progress
from hyperjax.collocation.problem import Problem
from hyperjax.collocation.solution import Findings, Solution
from hyperjax.collocation.trajectory import Track
from hyperjax.collocation.transcription import Transcription
from hyperjax.errors import FlightError, InputError
from hyperjax.maths import choose
from hyperjax.model import is_traced
from hyperjax.programs import program, returned_by_programs
from hyperjax.status import Status, nan_unless


@returned_by_programs
class Restart(NamedTuple):
    """What a solve by the same method needs of an earlier one. With a NaN objective, nothing."""

    iterate: Iterate
    findings: Findings


def solve(
    problem: Problem,
    method: Collocation | None = None,
    *,
    start: Solution | Restart | None = None,
    throw: bool = True,
) -> Solution:
    """Find a local optimum, from the problem's guess or from the solution of a similar problem.

    A failure raises `FlightError`; with `throw=False`, or under `jit`, `vmap` or `grad`, it gives
    NaN results and its status instead.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"Expected a hyperjax.Problem, not {problem!r}.")
    method = Collocation() if method is None else method
    if not isinstance(method, Collocation):
        raise InputError(f"Expected a method such as hyperjax.Collocation('20x4'), not {method!r}.")
    if np.ndim(problem.phases[0].end_time.bounds.low):
        raise InputError("This problem is a batch. Solve it with jax.vmap(hyperjax.solve).")
    earlier = (method, *start) if isinstance(start, Restart) else _earlier(problem, start)
    found = find(problem, method, earlier)
    solution = Solution(problem, method, *found)
    if throw and not is_traced(found) and int(solution.status) != Status.OK:
        raise FlightError(solution.explain(), Status(int(solution.status)).label)
    return solution


def restated(solution: Solution, problem: Problem) -> Solution:
    """The solution, as a function of a traced copy of its problem. Nothing is solved again."""
    findings = _findings(problem, solution.iterate, solution.method.rule)
    return Solution(problem, solution.method, findings, solution.progress, solution.iterate)


def _earlier(problem: Problem, start: Solution | None) -> tuple[Collocation, Iterate, Any] | None:
    """What a warm start takes from a solution."""
    if start is None:
        return None
    if not isinstance(start, Solution) or np.ndim(start.status):
        raise InputError("start must be one solution, as hyperjax.solve returns it.")
    if _outline(start.problem) != _outline(problem):
        raise InputError("start solves a problem with other phases, variables or constraints.")
    return start.method, start.iterate, start.findings


def _outline(problem: Problem) -> Any:
    phases = [(equations.names_of(p), [*p.path], [*p.boundary]) for p in problem.phases]
    return phases, [*problem.parameters], [*problem.boundary]


@program
def find(problem: Problem, method: Collocation, start: Any) -> tuple[Findings, Progress, Iterate]:
    iterate, progress = in_turn(_search)(*jax.lax.stop_gradient((problem, method, start)))
    ok = progress.status == Status.OK
    # A failed case must not leak NaN into a gradient that a batch shares.
    live = jax.tree.map(lambda x: jnp.where(ok, x, jax.lax.stop_gradient(x)), problem)
    findings = _findings(live, iterate, method.rule)
    return nan_unless(ok, findings, problem), progress, iterate


def _search(problem: Problem, method: Collocation, start: Any) -> tuple[Iterate, Progress]:
    rule, grids = method.rule, method.grids(len(problem.phases))
    limits = Limits(method.tolerance, method.mesh_tolerance, method.iterations, method.max_passes)
    run = functools.partial(passes.run, problem, limits=limits, rule=rule, refine=method.refine)
    iterate, guess = passes.blank(problem, grids, rule), equations.guess(problem, grids, rule)
    if start is None:
        return run(iterate, guess, Trust.GUESS)

    old_method, old, findings = start
    alike = old_method.rule is rule and _shapes(old) == _shapes(iterate)
    if alike and method.refine and not method.meshes:
        grids = old.grids
    arcs = tuple(
        track.moved(old_grid, old_method.rule, grid, rule)
        for track, old_grid, grid in zip(findings.tracks, old.grids, grids, strict=True)
    )
    x = guess._replace(arcs=arcs, parameters=findings.parameters)
    same = alike and _same(grids, old.grids)
    trust = jnp.where(same, Trust.PRIMAL_AND_DUAL, Trust.PRIMAL)
    warm = (
        old if alike else iterate._replace(scales=iterate.scales._replace(inputs=old.scales.inputs))
    )
    warm, cold = (warm._replace(grids=grids), x, trust), (iterate, guess, Trust.GUESS)
    return run(*choose(jnp.isnan(findings.objective), cold, warm))


def _shapes(tree: Any) -> Any:
    return [np.shape(leaf) for leaf in jax.tree.leaves(tree)]


def _same(grids: tuple[Grid, ...], others: tuple[Grid, ...]) -> Any:
    pairs = zip(grids, others, strict=True)
    return jnp.array([(grid.edges == other.edges).all() for grid, other in pairs]).all()


def _findings(problem: Problem, iterate: Iterate, rule: Rule) -> Findings:
    nlp = Transcription(problem, iterate.grids, rule, iterate.scales)
    v, y, z = optimal_point(rule, problem, iterate)
    size, scales = nlp.sizes.size, iterate.scales
    scaled = jnp.where(nlp.fixed, nlp.low, v)[:size]
    x = nlp.unravel(scaled * nlp.sizes)
    on_bounds = nlp.unravel((z[1] - z[0])[:size] / nlp.sizes * scales.cost)
    weights, rates = nlp.output_weights(y), nlp.rates(scaled, differentiable=True)

    def track(phase: int) -> Track:
        grid, arc, states = nlp.grids[phase], x.arcs[phase], nlp.layout.states[phase]
        shares = jnp.where(grid.used, grid.widths, 1)[:, None, None] * rule.weights[:, None]
        densities, duration = weights.intervals[phase] / shares, arc.times[1]
        costates = densities[..., :states]
        hamiltonian = (costates * rates[phase][..., :-1]).sum(-1) + rates[phase][..., -1]
        multipliers = [on_bounds.arcs[phase].nodes / shares, densities[..., states:-1]]
        multipliers = jnp.concatenate(multipliers, axis=-1) / duration
        return Track(arc, rates[phase][..., :-1], costates, hamiltonian / duration, multipliers)

    objective = problem.sign * nlp.values(scaled, differentiable=True)[0] * scales.cost
    return Findings(objective, tuple(map(track, nlp.phases)), x.parameters, weights.border[:-1])
