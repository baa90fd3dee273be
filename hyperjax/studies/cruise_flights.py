"""The sections of the cruise study that are about the flights."""

import functools
import itertools
from typing import Any

import numpy as np
import xarray as xr

from hyperjax.analysis.sweep import sweep
from hyperjax.flight.limits import tightest
from hyperjax.model import fetched
from hyperjax.parameters import MODES
from hyperjax.plots.compared import plot_bars, plot_compared, plot_families
from hyperjax.plots.cruise import plot_ranges
from hyperjax.progress import silent
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.optimum import optimize
from hyperjax.scenarios.record import Flight
from hyperjax.scenarios.rotating_cruise import RotatingCruise
from hyperjax.studies.cruise_paper import CASES, CLAIMS, case_of
from hyperjax.studies.cruise_runs import Runs, longest, unvectored
from hyperjax.studies.section import Section, Sheet, file_name, labelled, status_of
from hyperjax.units import KILOMETRE, QUANTITIES, Quantity

_GAIN = Quantity("gain", KILOMETRE, "gain over unvectored")
_CHANGE = Quantity("change", KILOMETRE, "change in range")
_ALTITUDES, _DEFLECTIONS = 101, 33
_LATITUDES, _HEADINGS = np.radians([0, 30, 60, 90]), np.radians(np.arange(0, 361, 10))
_SETTING = {"setting": ("setting", "")}


def ranges(runs: dict[str, Runs]) -> Section:
    grids = {setting: _range_grid(run.cruise) for setting, run in runs.items()}
    first = next(iter(grids.values()))
    straight = first.range.sel(deflection=0, method="nearest")
    ours = {"longest_unvectored": straight.max() / 1e3, "shortest_unvectored": straight.min() / 1e3}
    maps = {setting: grid.range for setting, grid in grids.items()}
    return Section(
        "ranges",
        "Range against altitude and deflection",
        "The paper's figure 4.",
        "Level flights from full to empty, across the altitudes at which the vehicle can be "
        "trimmed. The jet turns by the nozzle's deflection times the jet turning. That factor is 1 "
        "in the paper's equations; its results follow from about 0.085, which is our inference.",
        {"ranges": functools.partial(plot_ranges, straight, maps)},
        data={f"{file_name('ranges', setting)}.csv": grid for setting, grid in grids.items()},
        ours={"ours": ours},
    )


def _range_grid(cruise: Cruise) -> xr.Dataset:
    """A second pass narrows the altitudes to those that fly, and a little beyond."""
    low, high = map(float, tightest(cruise.fatal_limits(), "altitude")[1:3])
    least, most = cruise.vehicle.limits("deflection")
    angles = np.append(np.linspace(least, most, _DEFLECTIONS).round(12), 0)
    angles = np.unique(angles.clip(least, most))

    def between(bottom: float, top: float) -> xr.Dataset:
        altitudes = np.unique(np.linspace(max(bottom, low), min(top, high), _ALTITUDES))
        return sweep(cruise, altitude=altitudes, deflection=angles, report=silent)

    whole = between(low, high)
    flying = whole.altitude.values[whole.range.notnull().any("deflection")]
    if not flying.size:
        return whole
    spare = 0.1 * np.ptp(flying) + (high - low) / _ALTITUDES
    return between(flying[0] - spare, flying[-1] + spare)


def strategies(runs: dict[str, Runs]) -> Section:
    figures: dict[str, Any] = {}
    data: dict[str, Any] = {}
    rows, ours = [], {}
    for setting, run in runs.items():
        flights = {"unvectored": unvectored(run.cruise)}
        flights |= {mode: run.best(mode).reported for mode in MODES}
        histories = {name: flight.to_xarray() for name, flight in flights.items()}
        figures[file_name("strategies", setting)] = functools.partial(
            plot_compared, histories, Cruise.plotted, run.cruise.spans(), setting.capitalize()
        )
        for name, flight in flights.items():
            stem, gain = file_name(name, setting), flight.range - flights["unvectored"].range
            data |= {f"{stem}.{suffix}": histories[name] for suffix in ("csv", "nc")}
            rows.append((setting, name, status_of(flight), flight.range / 1e3, gain / 1e3))
        ours[setting] = _of_strategies(flights, histories)
    columns = _SETTING | {"strategy": ("strategy", ""), "status": ("status", "")}
    columns |= {"range_km": ("range (km)", ".2f"), "gain_km": ("gain (km)", "z.2f")}
    return Section(
        "strategies",
        "The four strategies",
        "The paper's figures 6, 8, 10 and 11.",
        "Unvectored flight is level at the scenario's altitude. Fixed chooses one altitude and one "
        "deflection, varying schedules the deflection at that altitude, and hybrid schedules both. "
        "Each is the longest flight that any of the methods found.",
        figures,
        [Sheet("strategies", columns, rows)],
        data,
        ours,
    )


def _of_strategies(flights: dict[str, Flight], histories: dict[str, xr.Dataset]) -> dict[str, Any]:
    found: dict[str, Any] = {
        f"{name}_range": flight.range / 1e3 for name, flight in flights.items()
    }
    for earlier, later in itertools.pairwise(flights):
        found[f"{later}_gain"] = (
            np.round(found[f"{later}_range"] - found[f"{earlier}_range"], 3) + 0.0
        )
    for name, quantity in itertools.product(histories, Cruise.plotted):
        first, last = QUANTITIES[quantity].from_si(histories[name][quantity].values[[0, -1]])
        found |= {f"{name}_{quantity}_first": first, f"{name}_{quantity}_last": last}
    return {key: found[key] for key in CLAIMS if key in found}


def cases(runs: dict[str, Runs]) -> Section:
    gains: dict[str, dict[str, Any]] = {setting: {} for setting in runs}
    rows = []
    for (setting, (cruise, _)), (drag, lift) in itertools.product(runs.items(), CASES):
        scaled = cruise.replace(
            drag_scale=cruise.drag_scale * drag, lift_scale=cruise.lift_scale * lift
        )
        methods = ("collocation", "gradient")
        best = longest(fetched(optimize(scaled, method=x, throw=False)) for x in methods)
        plain, hybrid = unvectored(scaled).range / 1e3, best.range / 1e3
        gains[setting][case_of(drag, lift)] = hybrid - plain
        rows.append((setting, drag, lift, plain, hybrid, hybrid - plain))
    bars = labelled(
        _GAIN,
        1e3 * np.array([*([*x.values()] for x in gains.values()), [*CASES.values()]]),
        series=[*runs, "paper"],
        case=[case_of(*factors) for factors in CASES],
    )
    columns = _SETTING | {name: (f"factor on {name}", "g") for name in ("drag", "lift")}
    columns |= {f"{name}_km": (f"{name} (km)", "z.2f") for name in ("unvectored", "hybrid", "gain")}
    return Section(
        "cases",
        "Seven lift and drag cases",
        "The paper's table 2.",
        "What the best hybrid schedule gains over unvectored flight at the scenario's altitude, "
        "with drag and lift scaled. A range is n/a where no such flight keeps the limits.",
        {"cases": functools.partial(plot_bars, bars)},
        [Sheet("cases", columns, rows)],
        ours=gains,
    )


def rotation(runs: dict[str, Runs]) -> Section:
    axes: dict[str, Any] = {"latitude": _LATITUDES, "heading": _HEADINGS}
    changes, data, rows = {}, {}, []
    for setting, run in runs.items():
        best = run.best("hybrid")
        # A failed optimum has no schedule to replay.
        flown = best if best.ok else unvectored(run.cruise)
        swept = sweep(RotatingCruise.replaying(flown), report=silent, **axes)
        named = {name: (QUANTITIES[name], values) for name, values in axes.items()}
        changes[setting] = labelled(_CHANGE, swept.range.values - flown.range, **named)
        data[f"{file_name('rotation', setting)}.csv"] = swept
        for latitude, row in zip(_LATITUDES, changes[setting].values / 1e3, strict=True):
            rows.append((setting, QUANTITIES["latitude"].written(latitude), *row[:-1:9]))
    columns = _SETTING | {"latitude_deg": ("latitude (deg)", ".0f")}
    columns |= {f"{x}_km": (f"{x} (km)", "+.1f") for x in ("north", "east", "south", "west")}
    return Section(
        "rotation",
        "Over the rotating Earth",
        "The paper states its eq. 3, but does not fly it.",
        "The hybrid schedule, replayed from each latitude and heading over the rotating WGS-84 "
        "Earth with J2, less its range over the still sphere. Flying east lightens the vehicle. "
        "A gap is a replay that leaves the vehicle's limits, which the schedule may ride. Where no "
        "hybrid schedule was found, the unvectored flight is replayed.",
        {"rotation": functools.partial(plot_families, changes)},
        [Sheet("rotation", columns, rows)],
        data,
    )
