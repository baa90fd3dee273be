"""The commands that run many cases: `sweep`, `uncertainty` and `sobol`."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import hyperjax
from hyperjax.cli.optimize_options import optimize_options, optimum_options
from hyperjax.cli.options import (
    Correlate,
    Json,
    Optimize,
    Out,
    Plot,
    Samples,
    Seed,
    Settings,
    Source,
    Uncertain,
    taking,
)
from hyperjax.cli.run import Outputs, exit_on_failure, run
from hyperjax.cli.variations import DISTRIBUTIONS, correlations, numbers_of, variations
from hyperjax.display.analyses import status_tables
from hyperjax.errors import InputError
from hyperjax.files.case_list import read_cases
from hyperjax.files.chunks import remove_chunks
from hyperjax.files.scenario_file import ScenarioSpec, scenario_spec
from hyperjax.parameters import SAMPLES, SAMPLINGS
from hyperjax.progress import Report

Sampling = Annotated[str, typer.Option(metavar="|".join(SAMPLINGS), help="How to draw them.")]


def _running(
    *,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Threads [default: one a core or GPU].")
    ] = None,
    chunk: Annotated[
        int | None, typer.Option(help="Cases that a thread runs side by side.")
    ] = None,
    seed: Seed = 0,
    optimize: Optimize = False,
) -> None:
    """For `taking`."""


@dataclass
class _Swept:
    cases: Any
    plot_kind: str | None

    tables = staticmethod(status_tables)

    def summary(self) -> dict[str, Any]:
        from hyperjax.analysis.sweep import tally

        return tally(self.cases)

    def save(self, path: Path) -> None:
        hyperjax.save(self.cases, path)

    def plot(self) -> Any:
        return hyperjax.plot_sweep(self.cases, kind=self.plot_kind)


@taking(_running, optimize_options)
def sweep(
    scenario: Source,
    out: Annotated[Path, typer.Option(help="Save the result as .nc or .csv.")],
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=LOW:HIGH:COUNT", help=f"An axis; or NAME=A,B,C; or {DISTRIBUTIONS}."
        ),
    ] = None,
    cases: Annotated[Path | None, typer.Option(help="A CSV file with a row for each case.")] = None,
    samples: Annotated[int | None, typer.Option(help="How many to draw.")] = None,
    sampling: Sampling = SAMPLINGS[0],
    correlate: Correlate = None,
    histories: Annotated[
        bool, typer.Option("--histories", help="Keep each flight's history.")
    ] = False,
    settings: Settings = None,
    plot: Plot = None,
    contours: Annotated[
        bool, typer.Option("--contours", help="Plot a grid of two axes as contours.")
    ] = False,
    as_json: Json = False,
    **shared: Any,
) -> None:
    """Fly or optimise a grid, a list or a sample of cases. If stopped, the same command resumes."""

    def work(scenario: Any, **options: Any) -> _Swept:
        swept = hyperjax.sweep(
            scenario,
            listed,
            samples=samples,
            sampling=sampling.lower(),
            histories=histories,
            correlation=correlations(correlate or []),
            **options,
        )
        return _Swept(swept, "contour" if contours else None)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        varied, listed = variations(spec.kind, vary or []), None
        if cases is not None:
            listed = read_cases(cases, numbers_of(spec.kind))
            spec.files.append(cases)
        elif not varied:
            raise InputError("Give --vary NAME=LOW:HIGH:COUNT or --cases FILE.csv.")
        axes = [x for x in varied.values() if np.size(x) > 1 and np.isfinite(x).all()]
        if contours and (len(axes) != 2 or len(varied) != 2 or cases or not plot):
            raise InputError("--contours needs --plot and a grid of two axes.")
        outputs = Outputs(out, plot, as_json)
        _resumably(spec, outputs, work, "sweep", varied, shared)


@taking(_running, optimize_options)
def uncertainty(
    scenario: Source,
    vary: Uncertain,
    samples: Samples = SAMPLES,
    sampling: Sampling = SAMPLINGS[0],
    correlate: Correlate = None,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
    **shared: Any,
) -> None:
    """Monte Carlo: percentiles and the chance of breaking each limit, beside a linear estimate."""

    def work(scenario: Any, **options: Any) -> Any:
        drawing = {"sampling": sampling.lower(), "correlation": correlations(correlate or [])}
        return hyperjax.uncertainty(scenario, bands=bool(out or plot), **drawing, **options)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        varied = variations(spec.kind, vary) | {"samples": samples}
        outputs = Outputs(out, plot, as_json)
        _resumably(spec, outputs, work, "uncertainty", varied, shared)


@taking(_running, optimize_options)
def sobol(
    scenario: Source,
    vary: Uncertain,
    samples: Samples = SAMPLES,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
    **shared: Any,
) -> None:
    """Each uncertain number's share in the variance of each result."""

    def work(scenario: Any, **options: Any) -> Any:
        return hyperjax.sobol_indices(scenario, **options)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        varied = variations(spec.kind, vary) | {"samples": samples}
        outputs = Outputs(out, plot, as_json)
        _resumably(spec, outputs, work, "sobol_indices", varied, shared)


def _resumably(
    spec: ScenarioSpec,
    outputs: Outputs,
    work: Callable[..., Any],
    uses: str,
    varied: dict[str, Any],
    shared: dict[str, Any],
) -> None:
    """Finished chunks stay in a folder beside the result until that is written."""
    folder = outputs.result and outputs.result.with_name(f"{outputs.result.name}.chunks")
    options = varied | {name: shared.pop(name) for name in ("workers", "chunk", "seed")}
    options["client"] = shared.pop("scheduler")
    of_the_optimum = optimum_options(spec.kind, shared.pop("optimize"), shared)

    def with_options(scenario: Any, report: Report) -> Any:
        report("Running the cases")
        return work(scenario, checkpoint=folder, report=report, **options, **of_the_optimum())

    try:
        run(spec, outputs, with_options, uses)
        if folder:
            remove_chunks(folder)
    finally:
        if folder:
            with contextlib.suppress(OSError):
                folder.rmdir()
            if any(folder.glob("*.chunk")):
                typer.echo(f"Finished cases are kept in {folder}, for the same command.", err=True)
