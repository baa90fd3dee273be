"""The sections of the cruise study that are about the methods."""

import functools
import itertools
from typing import Any

import numpy as np
import xarray as xr

from hyperjax.parameters import MAX_SEED, MODES, NETWORKS
from hyperjax.plots.cruise import plot_methods, plot_swarms
from hyperjax.plots.learning import plot_rewards
from hyperjax.scenarios.optimum import Optimum, optimize
from hyperjax.search.pso import PSO
from hyperjax.studies.cruise_runs import Runs, learnt_by
from hyperjax.studies.section import Section, Sheet, file_name, labelled, status_of
from hyperjax.units import ONE, QUANTITIES, Quantity

_SCHEDULED = MODES[1:]
_CONVERGED = 2e-4
_SWARMS = {
    "as in section 4.1.1": PSO(),
    "inertia 0.9 to 0.4": PSO.falling_inertia(),
    **{f"inertia {x}": PSO(inertia=x, swarm_best=(0.5, 3.0)) for x in (0.9, 0.4)},
}
_EPISODES = Quantity("episodes", ONE, "episode")


def swarms(runs: dict[str, Runs], seeds: int, first_seed: int) -> Section:
    numbers = [(first_seed + index) % MAX_SEED for index in range(seeds)]
    rows: list[Any] = []
    progress, bounds, ours = {}, {}, {}
    for setting, run in runs.items():
        search = functools.partial(optimize, run.cruise, mode="fixed", throw=False)
        found = np.array(
            [[search(method=x, seed=seed).progress for seed in numbers] for x in _SWARMS.values()]
        )
        axes = {"swarm": [*_SWARMS], "seed": numbers, "generation": np.arange(found.shape[-1]) + 1}
        progress[setting] = labelled(QUANTITIES["best_range"], found, **axes)
        bounds[setting] = bound = np.fmax(run.best("fixed").range, np.fmax.reduce(found, None))
        near = found >= bound * (1 - _CONVERGED)
        generations = np.median(np.where(near[..., -1], near.argmax(-1) + 1, np.inf), axis=1)
        shortfalls = np.median(bound - found[..., -1], axis=1)
        rows += zip(
            itertools.repeat(setting), _SWARMS, generations, shortfalls, near[..., -1].sum(1)
        )
        ours[setting] = {"generations": generations[0]}
    columns = {
        "setting": ("setting", ""),
        "swarm": ("swarm", ""),
        "generations": ("generations to converge", "g"),
        "shortfall_m": ("short at the end (m)", ".1f"),
        "converged": (f"seeds of {seeds} that converge", "d"),
    }
    return Section(
        "swarms",
        "The particle swarm and its inertia",
        "The paper's figure 5 and section 3.3.",
        f"The search for the best fixed flight, as the median of {seeds} seeds. A swarm has "
        f"converged within {_CONVERGED:.2%} of the longest fixed flight that was found. The three "
        "inertia schedules share the learning factors of section 3.3.",
        {"swarms": functools.partial(plot_swarms, progress, bounds)},
        [Sheet("swarms", columns, rows)],
        {f"{file_name('swarms', name)}.csv": x.to_dataset() for name, x in progress.items()},
        ours,
    )


def learning(runs: dict[str, Runs], learners: list[str]) -> Section:
    curves, data, rows = {}, {}, []
    for (setting, run), mode in itertools.product(runs.items(), _SCHEDULED):
        optima = {name: run.by_mode[mode][learnt_by(name)].optimum for name in learners}
        curves[f"{mode.capitalize()}, {setting}"] = rewards = _rewards(optima)
        data[f"{file_name(f'learning {mode}', setting)}.csv"] = rewards.to_dataset()
        for name, optimum in optima.items():
            trained = optimum.summary()
            counts = (trained[key] for key in ("weights", "episodes", "mean_reward"))
            rows.append((setting, mode, name, *counts, run.shortfall(mode, optimum.range) / 1e3))
    columns = {name: (name, "") for name in ("setting", "mode", "network")}
    columns |= {name: (name, ",d") for name in ("weights", "episodes")}
    columns |= {"reward": ("last mean reward", ".2f"), "shortfall_km": ("short (km)", "z.2f")}
    return Section(
        "learning",
        "Residual and plain DDPG",
        "The paper's figures 7 and 9.",
        "The mean reward of the last 100 episodes, on one seed. A reward is the percent of range "
        "gained over unvectored flight, less small penalties. Training has converged once its best "
        f"noise-free flight is within {_CONVERGED:.2%} of its last.",
        {"learning": functools.partial(plot_rewards, curves)},
        [Sheet("learning", columns, rows)],
        data,
        {setting: _of_learning(run) for setting, run in runs.items()},
    )


def _rewards(optima: dict[str, Any]) -> xr.DataArray:
    curves = [optimum.training.rewards for optimum in optima.values()]
    padded = np.transpose([*itertools.zip_longest(*curves, fillvalue=np.nan)])
    episodes = (_EPISODES, np.arange(padded.shape[1]) + 1)
    return labelled(QUANTITIES["reward"], padded, network=[*optima], episodes=episodes)


def _of_learning(run: Runs) -> dict[str, Any]:
    trained = {x: run.as_the_paper_learns("varying", x).optimum.summary() for x in NETWORKS}
    ours = {f"{x}_{key}": trained[x][key] for key in ("weights", "mean_reward") for x in NETWORKS}
    residual, plain = (trained[x]["mean_reward"] for x in NETWORKS)
    ours["residual_advantage"] = 100 * (residual / plain - 1) if plain > 0 else np.nan
    return ours | {
        f"{mode}_episodes": _episodes_to_converge(run.as_the_paper_learns(mode, "residual").optimum)
        for mode in _SCHEDULED
    }


def _episodes_to_converge(optimum: Optimum) -> float:
    assert optimum.training is not None
    best = np.asarray(optimum.progress)
    near = best >= best[-1] * (1 - _CONVERGED)
    return (near.argmax() + 1) * optimum.training.learner.environments if near.any() else np.nan


def methods(runs: dict[str, Runs]) -> Section:
    rows = [
        (setting, mode, name, status_of(best), *np.divide(distances, 1e3), *times)
        for (setting, run), mode in itertools.product(runs.items(), MODES)
        for name, (best, *times) in run.by_mode[mode].items()
        for distances in [(best.range, run.shortfall(mode, best.range))]
    ]
    columns = {name: (name, "") for name in ("setting", "mode", "method", "status")} | {
        "range_km": ("range (km)", ".2f"),
        "shortfall_km": ("short of the bound (km)", "z.3f"),
        "run_s": ("run (s)", ".2f"),
        "compile_s": ("compile (s)", ".1f"),
    }
    sheet = Sheet("methods", columns, rows)
    ours = {
        setting: {"fixed_time": run.by_mode["fixed"]["PSO"].run_s}
        | {f"{mode}_time": run.as_the_paper_learns(mode, "residual").run_s for mode in _SCHEDULED}
        for setting, run in runs.items()
    }
    return Section(
        "methods",
        "Every method",
        "The paper's section 4.5.",
        "The bound is collocation's optimum in continuous time. It keeps a slight margin to the "
        "limits and a slight cost on climbing, so a search can pass it by a little. The searches "
        "choose 2, 21 or 42 numbers. Each time is of one call, with its compilation shown apart.",
        {"methods": functools.partial(plot_methods, sheet.records())},
        [sheet],
        ours=ours,
    )
