"""The longest cruise, learnt from rewards."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from hyperjax.environment.atmosphere import atmosphere
from hyperjax.errors import FlightError, InputError, unknown
from hyperjax.learning.learner import Learner
from hyperjax.learning.training import Training, train
from hyperjax.model import Number, declared, fetched, refuse_tracing
from hyperjax.parameters import CRUISE_LEARNER, LEARNER, MODES, Parameters, refuse_unsuited
from hyperjax.progress import Report, silent
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_environment import CruiseEnvironment
from hyperjax.scenarios.cruise_problem import Plan
from hyperjax.scenarios.cruise_search import best_plan, checked_layout, horizon_for, level_start
from hyperjax.scenarios.record import simulate
from hyperjax.search.problem import Found
from hyperjax.search.pso import PSO
from hyperjax.status import Status


class DDPG(Learner):
    """The cruise paper's ResNet-DDPG. `DDPG.published()` has the paper's own settings."""

    name: ClassVar[str] = "ddpg"
    parameters: ClassVar[Parameters] = LEARNER | CRUISE_LEARNER

    decisions: int = declared(CRUISE_LEARNER["decisions"])
    deflection_penalty: Number = declared(CRUISE_LEARNER["deflection_penalty"])
    altitude_penalty: Number = declared(CRUISE_LEARNER["altitude_penalty"])

    def search(
        self,
        cruise: Cruise,
        mode: str,
        segments: int,
        horizon: Number | None,
        seed: int,
        checkpoint: str | Path | None,
        report: Report,
    ) -> tuple[Plan, Found, Training]:
        """The best noise-free schedule of a training run."""
        report("Setting up the environment")
        environment = cruise_environment(
            cruise, mode, method=self, segments=segments, horizon=horizon
        )
        report("Training")
        training = train(environment, self, seed=seed, checkpoint=checkpoint, report=report)
        plan, best = environment.plan(training.run.best.states), np.fmax.accumulate(training.scores)
        flights = len(training.rewards) + len(training.scores)
        found = (plan.deflections, np.where(best > 0, best, np.nan), flights, True)
        return plan, Found._make(map(np.asarray, found)), training


def cruise_environment(
    cruise: Cruise,
    mode: str = "hybrid",
    *,
    method: DDPG | None = None,
    segments: int = 20,
    horizon: Number | None = None,
) -> CruiseEnvironment:
    """The environment in which `optimize` trains. `method` gives its decisions and penalties."""
    method = DDPG() if method is None else method
    if not isinstance(cruise, Cruise) or not isinstance(method, DDPG):
        raise InputError(
            "cruise_environment takes a hyperjax.Cruise, and a hyperjax.DDPG as method."
        )
    refuse_unsuited(method.name, cruise.kind)
    refuse_tracing("DDPG", cruise, method, horizon)
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    segments = checked_layout(segments, horizon)

    # A swarm finds the best fixed flight, which sets only the horizon and the altitude to hold.
    plan, _ = best_plan(cruise, "fixed", PSO(), segments, horizon, 0, silent)
    fixed = fetched(simulate(plan.applied_to(cruise, "fixed"), throw=False))
    if fixed.status == Status.ALREADY_ENDED:
        raise FlightError(fixed.explain(), Status.ALREADY_ENDED.label)
    start = fetched(level_start(cruise))
    own = fetched(simulate(start.unchecked(deflection=np.float64(0)), throw=False))
    if own.ok:
        baseline = own.range
    else:
        baseline = (
            fixed.stopped_at.clip(min=1) * cruise.mach * atmosphere(start.altitude).sound_speed
        )
    return CruiseEnvironment(
        start.unchecked(altitude=plan.altitudes[0]) if mode == "varying" else start,
        np.float64(horizon_for(fixed) if horizon is None else horizon),
        np.float64(baseline),
        np.array([method.deflection_penalty, method.altitude_penalty]),
        mode,
        segments,
        method.decisions,
    )
