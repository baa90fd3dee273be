"""The sections of the glide study that are about the networks."""

import functools
import timeit
from typing import Any

import jax
import numpy as np

from hyperjax.flight.equations import State
from hyperjax.plots.compared import plot_compared
from hyperjax.plots.policies import plot_errors, plot_library, plot_trial
from hyperjax.policies.cases import NAMED
from hyperjax.policies.outcome import Policies
from hyperjax.scenarios.record import simulate
from hyperjax.studies.glide_paper import COMMANDS, OFF_NOMINAL, OURS
from hyperjax.studies.section import Section, Sheet, file_name, headed, labelled
from hyperjax.units import ONE, Quantity

_ERROR = Quantity("error", ONE, "mean squared error, scaled")
_HOTTEST = "lift -5%"
_DECISIONS = 1000


def library(trained: Policies) -> Section:
    flights, counts = trained.to_xarray(), trained.libraries["library"].counts()
    columns = {key: (key.replace("_", " "), "d") for key in counts}
    return Section(
        "library",
        "The disturbed flights",
        "The paper's figure 3 and section 4.1.",
        "Where the nominal optimum first falls through each level 3 km below the last, it is "
        "disturbed by ±100 m/s and ±500 m, and solved again. A flight that starts above the heat "
        "limit is left out.",
        {"library": functools.partial(plot_library, flights, trained.nominal.scenario.spans())},
        [Sheet("library", columns, [[*counts.values()]])],
        {"library-flights.csv": flights, "library.nc": flights},
        {OURS: {"solved": counts["solved"]}},
    )


def training(trained: Policies) -> Section:
    networks = trained.summary()["networks"]
    rows = [
        (name.replace("_", " "), fit["weights"], fit["epochs"], *fit["test_rmse"].values())
        for name, fit in networks.items()
    ]
    columns = {"network": ("network", ""), "weights": ("weights", ",d"), "epochs": ("epochs", "d")}
    for key, (heading, form) in headed(networks["published"]["test_rmse"], ".3g").items():
        columns[f"rmse_{key}"] = (f"RMSE of {heading}", form)
    data: dict[str, Any] = {
        f"{name}.safetensors": policy for name, policy in trained.policies.items()
    }
    for name, errors in trained.errors.items():
        axes = {"epoch": np.arange(len(errors)) + 1, "flights": ["training", "validation"]}
        data[f"errors-{name}.csv"] = labelled(_ERROR, errors, **axes).to_dataset()
    rmse = {name: trained.fits[name].test_rmse._asdict() for name in ("published", "one_layer")}
    ours = {f"{name}_{x}": errors[x] for name, errors in rmse.items() for x in COMMANDS}
    ours |= {f"depth_{x}": rmse["one_layer"][x] / rmse["published"][x] for x in COMMANDS}
    return Section(
        "training",
        "Training the networks",
        "The paper's figure 7 and table 4.",
        "The published network maps altitude and speed to the commands, through layers of 36, 36 "
        "and 12. Its comparison has one layer. Our recommended policy sees more of the state; its "
        "curve and RMSE are of a first, deliberately blurred fit, which closed-loop flights then "
        "improve. Whole flights are held out for validation and test.",
        {"training": functools.partial(plot_errors, trained.errors)},
        [Sheet("training", columns, rows)],
        data,
        {OURS: ours},
    )


def controllers(trained: Policies) -> Section:
    summary, trial = trained.summary(), trained.trial
    tried = summary["trial"]
    keys = ("distance_km", "displacement_km", "peak_heat_mw_m2", "final_altitude_m")
    named = [
        (case, name.replace("_", " "), *(results.get(key, np.nan) for key in keys))
        for case, flown in summary["cases"].items()
        for name, results in flown.items()
    ]
    marks = {
        "share_of_optimum": ("X + Y, of the bound", ".2%"),
        "share_within_limits": ("within limits", ".1%"),
        "worst_heat_mw_m2": ("worst heat flux (MW/m²)", ".3g"),
        "worst_miss_m": ("worst miss of the last altitude (m)", ".0f"),
        "failed": ("failed", "d"),
    }
    unseen = [
        (name.replace("_", " "), *(results[key] for key in marks))
        for name, results in tried["controllers"].items()
    ]
    controller = {"controller": ("controller", "")}
    ours = {
        f"{name}_{case}": summary["cases"][case][name]["displacement_km"]
        for name in ("replayed", "published")
        for case in OFF_NOMINAL
    }
    for force in ("lift", "drag"):
        ours[f"{force}_spread"] = abs(ours[f"replayed_{force} +5%"] - ours[f"replayed_{force} -5%"])
    ours["network_gain"] = 100 * (ours["published_lift +5%"] / ours["replayed_lift +5%"] - 1)
    draw = functools.partial(plot_trial, [*NAMED], trial, trial.unseen(), trained.limits)
    return Section(
        "controllers",
        "Program, policies and bound",
        "The paper's table 5, and figures 8 and 9.",
        "The nominal program replayed against time, and each network in closed loop. The bound is "
        "each case optimised again on a fixed mesh; a flight that breaks a limit can pass it. The "
        f"{tried['flights']:,} unseen flights vary lift, drag and the entry at once, and "
        f"{tried['infeasible']} of them are infeasible and left out. Within limits means "
        "heat at most 1% over, and the end within 1 km of its altitude.",
        {"controllers": draw},
        [
            Sheet("cases", {"case": ("case", "")} | controller | headed(keys), named),
            Sheet("trial", controller | marks, unseen),
        ],
        ours={OURS: ours | {"decision": 1e3 * decision_time(trained, "published")}},
    )


def decision_time(trained: Policies, name: str) -> float:
    """The seconds from a state in a NumPy array to a policy's commands in another."""
    decide = jax.jit(lambda x: jax.numpy.stack(trained.policies[name](0.0, State(*x))))
    state = np.array([trained.libraries["library"].samples[x][0, 0] for x in State._fields])
    times = timeit.repeat(lambda: np.asarray(decide(state)), number=_DECISIONS, repeat=7)
    return float(np.median(times)) / _DECISIONS


def heat(trained: Policies) -> Section:
    program = NAMED[_HOTTEST].applied_to(trained.nominal.scenario)
    networks: list[str] = [
        name for name in ("recommended", "published") if name in trained.policies
    ]
    glides = {name: program.under(trained.policies[name]) for name in networks}
    glides["replayed"] = program
    histories = {name: simulate(x, throw=False).to_xarray() for name, x in glides.items()}
    peaks = {name: history.peak_heat_mw_m2 for name, history in histories.items()}
    ours = {f"{name}_heat": peaks[name] for name in ("replayed", "published")}
    ours["heat_saved"] = 100 * (1 - peaks["published"] / (peaks["replayed"] or np.nan))
    names = ("heat", "altitude", "alpha", "wing_sweep")
    draw = functools.partial(plot_compared, histories, names, program.spans(), "With 5% less lift")
    return Section(
        "heat",
        "Heat flux",
        "The paper's section 4.2.",
        "With less lift the glider sinks deeper and heats more. A vehicle with no heating law has "
        "no curve of heat flux.",
        {"heat": draw},
        data={f"{file_name('less lift', name)}.csv": x for name, x in histories.items()},
        ours={OURS: ours},
    )
