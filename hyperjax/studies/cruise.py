"""`study_cruise`: the cruise paper, end to end."""

from typing import Any

from hyperjax.errors import InputError, whole_number
from hyperjax.model import fetched, refuse_tracing
from hyperjax.parameters import MAX_SEED, NETWORKS
from hyperjax.progress import Report, silent
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_learning import DDPG
from hyperjax.scenarios.cruise_search import level_start
from hyperjax.studies import cruise_flights, cruise_methods
from hyperjax.studies.comparison import same_but_for
from hyperjax.studies.cruise_paper import AS_INFERRED, AS_PRINTED, PAPER, setting_of
from hyperjax.studies.cruise_runs import PUBLISHED, Runs, run_everything
from hyperjax.studies.study import Study

_SWARMS, _ALL_SWARMS = 20, 100


def study_cruise(
    cruise: Cruise | None = None,
    *,
    full: bool = False,
    episodes: int | None = None,
    seed: int = 0,
    report: Report = silent,
) -> Study:
    """Every result of the cruise paper, at the scenario's `jet_turning` and at 0.085.

    `full` also trains DDPG with the paper's own settings. `episodes` caps each training.
    """
    cruise = Cruise() if cruise is None else cruise
    if getattr(cruise, "kind", None) != "cruise":
        raise InputError(f"study_cruise takes a Cruise, not {type(cruise).__name__}.")
    refuse_tracing("study_cruise", cruise)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    sizes: dict[str, Any] = {} if episodes is None else {"episodes": episodes}
    learners = {name: DDPG(network=name, **sizes) for name in NETWORKS}
    if full:
        learners |= {name + PUBLISHED: DDPG.published(network=name, **sizes) for name in NETWORKS}

    level, own = fetched(level_start(cruise)), float(cruise.jet_turning)
    runs = {
        setting_of(x): run_everything(
            level.replace(jet_turning=x), learners, seed, report, x == own
        )
        for x in (AS_PRINTED if own == AS_INFERRED else own, AS_INFERRED)
    }

    def stage(doing: str) -> dict[str, Runs]:
        report(doing)
        return runs

    sections = [
        cruise_flights.ranges(stage("Sweeping altitude and deflection")),
        cruise_methods.swarms(stage("Comparing inertias"), _ALL_SWARMS if full else _SWARMS, seed),
        cruise_flights.strategies(stage("Recording the four strategies")),
        cruise_methods.learning(runs, [*learners]),
        cruise_flights.cases(stage("Optimising the seven lift and drag cases")),
        cruise_methods.methods(runs),
        cruise_flights.rotation(stage("Replaying over the rotating Earth")),
    ]
    is_papers = same_but_for(cruise, Cruise(), ("jet_turning", "deflection_deg", "max_steps"))
    return Study(PAPER, cruise, is_papers, seed, _shortened(learners["residual"], full), sections)


def _shortened(learner: DDPG, full: bool) -> list[str]:
    paper, notes = DDPG.published(), []
    if not full:
        notes.append(
            f"Training was shortened: DDPG's layers have {learner.width:g} of the paper's width, "
            f"and it makes {learner.updates_per_step:g} updates a step, under settings of our own. "
            "With --full it also trains under the paper's."
        )
    if learner.episodes < paper.episodes:
        notes.append(
            f"Training was shortened to {learner.episodes:,} episodes, from {paper.episodes:,}."
        )
    return [*notes, "DDPG decides once a segment, where the paper's decides once a second."]
