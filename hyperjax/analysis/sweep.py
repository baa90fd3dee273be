"""`sweep`: one flight or optimum for each of many cases."""

import collections
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from hyperjax.analysis.cases import Cases, cases_of
from hyperjax.analysis.distributions import Correlation
from hyperjax.analysis.flights import Flights, chunk_size
from hyperjax.analysis.gather import gather
from hyperjax.analysis.job import Job
from hyperjax.analysis.optima import Optima, chain_length
from hyperjax.analysis.optimiser import OPTIONS, Optimiser, split_options
from hyperjax.analysis.outputs import OUTPUTS, in_order, objective_of
from hyperjax.analysis.result import provenance
from hyperjax.analysis.workers import on_a_cluster, on_this_machine
from hyperjax.errors import InputError, unknown, whole_number
from hyperjax.files.chunks import Arrays, Chunks
from hyperjax.files.results import unstacked, variable
from hyperjax.model import Number
from hyperjax.native import on_cpu
from hyperjax.parameters import MAX_HISTORY_POINTS, OBJECTIVES
from hyperjax.progress import Report, progress_line
from hyperjax.scenarios.record import MAX_POINTS
from hyperjax.scenarios.scenario import Scenario
from hyperjax.status import Status
from hyperjax.units import ONE, Quantity

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HISTORY_POINTS = 101
FRACTION = Quantity("fraction", ONE, "share of the flight's time")
_HANDED_ON = (
    "optimize",
    "tolerance",
    "checkpoint",
    "client",
    "workers",
    "chunk",
    "report",
    *OPTIONS,
)
_SOLVES_ON_A_GPU = 64
_LABELS = np.array([status.label for status in Status], object)


def sweep(
    scenario: Scenario,
    cases: Any = None,
    *,
    samples: int | None = None,
    sampling: str = "sobol",
    correlation: Correlation | None = None,
    seed: int = 0,
    optimize: bool = False,
    histories: bool | int = False,
    tolerance: Number | None = None,
    checkpoint: str | Path | None = None,
    client: Any = None,
    workers: int | None = None,
    chunk: int | None = None,
    report: Report | None = None,
    **named: Any,
) -> xr.Dataset:
    """Fly, or with `optimize` solve, each case. A failed one has its `status` and NaN results.

    A name given a list is an axis of a grid. `cases` (a dictionary of arrays, a DataFrame or a CSV
    file), or `samples` of the names given SciPy distributions, lie along the axis `case`.
    `optimize=True` takes the options of `hyperjax.optimize`. `histories` adds that many points, or
    101, along each flight. Finished chunks are kept in the folder `checkpoint`, and read from it.
    `client` is a Dask client or a scheduler's address; without it, `workers` threads each take
    `chunk` cases at a time. `report` is told of the progress.
    """
    optimiser, named = split_options(scenario, optimize, seed, named, tolerance)
    listed = cases_of(scenario, cases, named, samples, sampling, correlation, seed)
    points = _points(histories, listed.total)
    chunk = None if chunk is None else whole_number("chunk", chunk, 1, 2**24)
    workers = None if workers is None else whole_number("workers", workers, 1, 4096)
    job, attributes = _job(scenario, listed, optimiser, points, tolerance, chunk)
    kept = None if checkpoint is None else Chunks(Path(checkpoint), job.digest(listed))
    place = on_this_machine(job, workers) if client is None else on_a_cluster(job, client)
    with progress_line(report) as show, place as pool:
        columns = gather(job, listed, pool, kept, show)
    attributes |= (
        {"seed": seed} | ({} if samples is None else {"sampling": sampling}) | provenance(scenario)
    )
    return _dataset(listed, columns, points, objective_of(scenario)).assign_attrs(attributes)


def split_sweep_options(named: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that an analysis hands on to `sweep`, and the rest of `named`."""
    options = {name: value for name, value in named.items() if name in _HANDED_ON}
    return options, {name: value for name, value in named.items() if name not in options}


def outputs_of(swept: xr.Dataset) -> Arrays:
    """The results that some case has."""
    names = [str(name) for name in swept.data_vars if name != "status"]
    return {
        n: swept[n].values
        for n in names
        if not n.startswith("excess_") and swept[n].notnull().any()
    }


def failures(swept: xr.Dataset) -> xr.DataArray:
    return swept.time.isnull()


def tally(swept: xr.Dataset) -> dict[str, Any]:
    """How many cases there are, how many failed, and how many ended with each status."""
    statuses = dict(collections.Counter(swept.status.values.ravel().tolist()).most_common())
    failed = int(failures(swept).sum())
    return {"status": "ok", "cases": swept.status.size, "failed": failed, "statuses": statuses}


def _points(histories: bool | int, total: int) -> int:
    if isinstance(histories, bool):
        histories *= HISTORY_POINTS
    points = histories and whole_number("histories", histories, 2, MAX_POINTS)
    if points * total > MAX_HISTORY_POINTS:
        raise InputError(
            f"A sweep's histories have at most {MAX_HISTORY_POINTS:,} points in all, "
            f"not {points} for each of {total:,} cases."
        )
    return points


def _job(
    scenario: Scenario,
    cases: Cases,
    optimiser: Optimiser | None,
    points: int,
    tolerance: Number | None,
    chunk: int | None,
) -> tuple[Job, dict[str, Any]]:
    inputs = [column.input for column in cases.columns]
    common = (scenario, tuple(x.place for x in inputs), points)
    if optimiser is None:
        tolerance = scenario.checked_tolerance(tolerance)
        chunk = chunk or chunk_size(scenario, inputs, cases.total, points)
        return Flights(*common, chunk, tolerance), {"tolerance": float(tolerance)}
    sweeps_the_guess = any(x.is_control for x in inputs)
    chain = chain_length(cases.total) if optimiser.converges and not sweeps_the_guess else 1
    chunk = 1 if optimiser.method.name == "ddpg" else chunk or (1 if on_cpu() else _SOLVES_ON_A_GPU)
    return Optima(*common, chunk, optimiser, chain), optimiser.summary()


def _dataset(cases: Cases, columns: Arrays, points: int, objective: str) -> xr.Dataset:
    dimensions, shape = tuple(cases.sizes), tuple(cases.sizes.values())
    # Cases that could not even be posed have a status alone.
    columns = {
        name: np.full(cases.total, np.nan) for name in {"time", objective} - {*columns}
    } | columns
    variables: dict[str, Any] = {"status": (dimensions, _LABELS[columns["status"]].reshape(shape))}
    for name, values in in_order(columns).items():
        along = (*dimensions, FRACTION.name) if values.ndim > 1 else dimensions
        variables[name] = variable(OUTPUTS[name], along, values.reshape(shape + values.shape[1:]))
    in_turn = sorted(cases.columns, key=lambda x: (*dimensions, None).index(x.dimension))
    coordinates = {
        x.input.name: variable(x.input.quantity, x.dimension or (), x.values) for x in in_turn
    }
    if points:
        coordinates[FRACTION.name] = variable(FRACTION, FRACTION.name, np.linspace(0, 1, points))
    return xr.Dataset(variables, coordinates)


def plot_sweep(swept: xr.Dataset, output: str | None = None, kind: str | None = None) -> "Figure":
    """One output, by default the objective, with the cases that fail or break a limit marked.

    `kind` is `line`, `heat`, `contour` or `scatter`, and by default suits the sweep's shape.
    """
    from hyperjax.plots.sweeps import draw_sweep

    if not isinstance(swept, xr.Dataset) or 0 in swept.sizes.values():
        raise InputError("plot_sweep takes the Dataset of a sweep, with at least one case.")
    swept = unstacked(swept).drop_dims([FRACTION.name, "percentile"], errors="ignore")
    outputs = [str(name) for name in swept.data_vars if name != "status"]
    output = output or next((x for x in (*OBJECTIVES.values(), *outputs) if x in outputs), "")
    if output not in outputs:
        raise unknown("output", output, outputs)
    return draw_sweep(swept, output, kind)
