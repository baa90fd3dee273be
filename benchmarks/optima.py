"""Optimal control on 20×4: hyperjax against CasADi + IPOPT, cold and warm-started."""

import contextlib
import functools
import itertools
import tempfile

import jax
import numpy as np

import hyperjax as hj
from benchmarks import with_casadi, with_tools
from benchmarks.timing import best_times, timed
from hyperjax.collocation import equations
from hyperjax.scenarios import glide_problem, shuttle_problem

CASES = {"cold": 8, "warm": 64}
METHOD = hj.Collocation("20x4")
WORKLOADS = {
    "shuttle": (hj.Shuttle(), shuttle_problem.pose, with_casadi.SHUTTLE),
    "glider": (hj.Glide(), glide_problem.pose, with_casadi.GLIDER),
}
_WEIGHTS = (1, 10, 100)
_IPOPT = {
    "cold": [{"mu_strategy": "monotone"}, {"mu_strategy": "adaptive"}, {"mu_init": 1e-3}],
    "warm": [with_casadi.WARM, with_casadi.WARM | {"mu_init": 1e-5}],
}
_LEAN = {"mumps_permuting_scaling": 0, "mumps_scaling": 0, "fast_step_computation": "yes"}


def run(seed):
    for name in WORKLOADS:
        for start, count in CASES.items():
            yield race(name, start, count, seed)


def race(name, start, count, seed):
    """hyperjax solves `count` cases, and the peer no more than the usual number of them."""
    scenario, pose, model = WORKLOADS[name]
    nominal = np.array([scenario.altitude, scenario.speed, 1, 1])
    shifts = np.random.default_rng(seed).uniform(-1, 1, (count, 4))
    cases = nominal + shifts * [500, 100, 0.05, 0.05]
    sample = cases[: CASES[start]]

    def problem_of(case):
        names = ("altitude", "speed", "lift_scale", "drag_scale")
        return pose(scenario.replace(**dict(zip(names, case, strict=True)))).problem

    def arc_of(case):
        return jax.device_get(
            equations.guess(problem_of(case), METHOD.grids(1), METHOD.rule).arcs[0]
        )

    earlier = hj.solve(problem_of(nominal), METHOD) if start == "warm" else None

    @jax.jit
    @jax.vmap
    def ours(case):
        solution = hj.solve(problem_of(case), METHOD, start=earlier)
        return solution.objective, solution.iterations

    def theirs(weight, options):
        solver = with_casadi.Solver(model, 20, 4, weight, **options)
        if start == "warm":
            cold = with_casadi.Solver(model, 20, 4, weight)
            starts = [cold.solve(nominal, cold.guess(arc_of(nominal)))[2]] * len(sample)
        else:
            starts = [solver.guess(arc_of(case)) for case in sample]
        return lambda most=None: (
            np.array([solver.solve(*x)[:2] for x in zip(sample[:most], starts, strict=False)]).T
        )

    def cost(setting):
        seconds, (objectives, _) = timed(functools.partial(theirs(*setting), 4))
        return np.isnan(objectives).sum(), seconds

    weight, options = min(itertools.product(_WEIGHTS, _IPOPT[start]), key=cost)
    weight, options = min([(weight, options), (weight, options | _LEAN)], key=cost)
    set_up_s, peer = timed(lambda: theirs(weight, options))
    first_s, (objectives, iterations) = timed(lambda: ours(cases))
    peer_objectives, peer_iterations = peer()
    our_s, peer_s = best_times([lambda: ours(cases), peer], 5)
    gaps = np.asarray(objectives)[: len(sample)] / peer_objectives - 1
    return {
        "workload": f"{name}, {start}",
        "hyperjax": _figures(our_s, first_s - our_s, objectives, iterations),
        "casadi": _figures(peer_s, set_up_s, peer_objectives, peer_iterations)
        | {"weight": weight, "options": options},
        "times_casadi": (peer_s / len(sample)) / (our_s / count),
        "median_gap": np.nanmedian(abs(gaps)),
        "worst_gap": np.nanmax(abs(gaps)),
    }


def _figures(seconds, compile_s, objectives, iterations):
    return {
        "solve_s": seconds / len(objectives),
        "compile_s": compile_s,
        "iterations": float(iterations.mean()),
        "failed": int(np.isnan(objectives).sum()),
    }


def whole_tools():
    """One cold solve of the shuttle by each tool that is installed, called as its users call it."""

    def with_hyperjax():
        jax.clear_caches()
        problem = shuttle_problem.pose(hj.Shuttle()).problem
        return lambda: hj.solve(problem, METHOD).objective

    tools = {
        "hyperjax": with_hyperjax,
        "YAPSS": with_tools.with_yapss,
        "Dymos": with_tools.with_dymos,
    }
    for name, build in tools.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            try:
                build_s, solve = timed(build)
            except ImportError as error:
                print(f"{name} is left out: {error}")
                continue
            first_s, latitude = timed(solve)
            times = {"first_s": build_s + first_s, "later_s": best_times([solve], 3)[0]}
        yield {"tool": name, "latitude_deg": float(np.degrees(latitude)), **times}
