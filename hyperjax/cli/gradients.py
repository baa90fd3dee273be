"""The commands that rest on derivatives: `sensitivity`, `robust` and `fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hyperjax
from hyperjax.cli.optimize_options import method_options, optimize_options, optimum_options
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
from hyperjax.cli.variations import correlations, number, pairs, variations
from hyperjax.files.scenario_file import scenario_spec
from hyperjax.parameters import ROBUST_SAMPLES
from hyperjax.progress import Report


@taking(optimize_options)
def sensitivity(
    scenario: Source,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A number or table to differentiate by [default: all]."),
    ] = None,
    hessian: Annotated[bool, typer.Option("--hessian", help="Add second derivatives.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Add finite differences.")] = False,
    seed: Annotated[int, typer.Option(hidden=True)] = 0,
    settings: Settings = None,
    out: Out = None,
    plot: Annotated[Path | None, typer.Option(help="Draw a tornado as .png, .svg or .pdf.")] = None,
    as_json: Json = False,
    optimize: Optimize = False,
    **optimising: Any,
) -> None:
    """The derivative of every result by every number, for a flight or an optimum."""

    def work(scenario: Any, report: Report) -> Any:
        options = {"hessian": hessian, "check": check, "report": report} | of_the_optimum()
        return hyperjax.sensitivity(scenario, _names(to) if to else None, **options)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        of_the_optimum = optimum_options(spec.kind, optimize, optimising)
        outputs = Outputs(out, plot, as_json)
        run(spec, outputs, work, "sensitivity")


@taking(optimize_options)
def robust(
    scenario: Source,
    vary: Uncertain,
    tail: Annotated[float, typer.Option(help="Count only this worst share; 1 is the mean.")] = 1.0,
    samples: Samples = ROBUST_SAMPLES,
    correlate: Correlate = None,
    seed: Seed = 0,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
    **optimising: Any,
) -> None:
    """Find the cruise schedule that is best for the mean or the worst tail of a dispersion."""

    def work(cruise: Any, report: Report) -> Any:
        drawing = {"samples": samples, "seed": seed, "correlation": correlations(correlate or [])}
        options = drawing | varied | of_the_method()
        return hyperjax.optimize_robust(cruise, tail=tail, report=report, **options)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        varied, (_, of_the_method) = (
            variations(spec.kind, vary),
            method_options(spec.kind, optimising),
        )
        run(spec, Outputs(out, plot, as_json), work, "optimize_robust")


def fit(
    scenario: Source,
    trajectory: Annotated[Path, typer.Argument(help="A CSV file of time_s and measurements.")],
    names: Annotated[list[str], typer.Option("--fit", metavar="NAME", help="A number to fit.")],
    noise: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A column's deviation [default: estimated]."),
    ] = None,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Fit numbers to a measured trajectory, with standard errors."""

    def work(scenario: Any, report: Report) -> Any:
        return hyperjax.fit(scenario, trajectory, _names(names), noise=stated, report=report)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        stated = {key: number(text) for key, text in pairs(noise or [], "--noise")}
        spec.files.extend([trajectory] * trajectory.exists())
        run(spec, Outputs(out, plot, as_json), work, "fit")


def _names(texts: list[str]) -> list[str]:
    return [name.strip().lower() for text in texts for name in text.split(",")]
