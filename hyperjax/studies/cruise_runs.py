"""One cruise optimised in every mode by every method."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hyperjax.clock import Clock
from hyperjax.collocation.method import Collocation
from hyperjax.model import fetched
from hyperjax.parameters import MODES
from hyperjax.progress import Report
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_learning import DDPG
from hyperjax.scenarios.optimum import Optimum, optimize
from hyperjax.scenarios.record import Flight, simulate
from hyperjax.search.cmaes import CMAES
from hyperjax.search.gradient import Gradient
from hyperjax.search.pso import PSO

BOUND = "collocation"
PUBLISHED = ", as published"


class Run(NamedTuple):
    optimum: Optimum
    run_s: float
    compile_s: float


class Runs(NamedTuple):
    cruise: Cruise
    by_mode: dict[str, dict[str, Run]]
    """And then by method."""

    def best(self, mode: str) -> Optimum:
        return longest(run.optimum for run in self.by_mode[mode].values())

    def shortfall(self, mode: str, distance: Any) -> Any:
        return self.by_mode[mode][BOUND].optimum.range - distance

    def as_the_paper_learns(self, mode: str, network: str) -> Run:
        """Under the published settings, if they were run."""
        runs, name = self.by_mode[mode], learnt_by(network)
        return runs.get(name + PUBLISHED, runs[name])


def learnt_by(learner: str) -> str:
    return f"DDPG, {learner}"


def longest(optima: Iterable[Optimum]) -> Optimum:
    return max(optima, key=lambda optimum: np.nan_to_num(optimum.range))


def unvectored(cruise: Cruise) -> Flight:
    straight = np.clip(0.0, *cruise.vehicle.limits("deflection"))
    return fetched(simulate(cruise.replace(deflection=straight), throw=False))


def run_everything(
    cruise: Cruise,
    learners: dict[str, DDPG],
    seed: int,
    report: Report,
    must_fly: bool,
) -> Runs:
    runs = Runs(cruise, {})
    searches = {BOUND: Collocation(), "gradient": Gradient(), "CMA-ES": CMAES(), "PSO": PSO()}
    for mode in MODES:
        learning = {learnt_by(name): x for name, x in learners.items() if mode != "fixed"}
        runs.by_mode[mode] = {}
        for name, method in (searches | learning).items():
            stage = f"Jet turning {cruise.jet_turning:g}, {mode}, by {name}"
            runs.by_mode[mode][name] = _timed(cruise, mode, method, seed, stage, report)
        if must_fly and mode == "fixed" and not runs.best(mode).ok:
            # A schedule may still fly. If none does, this names the cause.
            optimize(cruise)
    return runs


def _timed(cruise: Cruise, mode: str, method: Any, seed: int, stage: str, report: Report) -> Run:
    def of_training(step: str) -> None:
        if step.startswith("Episode"):
            report(f"{stage}. {step}")

    report(stage)
    with Clock().listening() as clock:
        options = {"mode": mode, "method": method, "seed": seed, "report": of_training}
        return Run(fetched(optimize(cruise, throw=False, **options)), **clock.read())
