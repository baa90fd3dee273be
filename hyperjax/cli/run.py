"""What every flying command does around its own work: check, prepare, report and save."""

import contextlib
import gc
import importlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

import hyperjax
from hyperjax.clock import Clock
from hyperjax.display.shown import plain_values
from hyperjax.errors import FlightError, InputError
from hyperjax.files.atomic import check_destination, write_atomically
from hyperjax.files.results import RESULT_SUFFIXES, strict_json
from hyperjax.files.scenario_file import ScenarioSpec
from hyperjax.progress import Report

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def _one_file(path: Path) -> list[Path]:
    return [check_destination(path, RESULT_SUFFIXES)]


class Outputs(NamedTuple):
    result: Path | None
    plot: Path | None
    as_json: bool
    prepare: Callable[[Path], Iterable[Path]] = _one_file
    """Checks that `result` can be written, and returns the files that will be."""


@contextlib.contextmanager
def exit_on_failure(as_json: bool = False) -> Iterator[None]:
    """One message, and exit status 1 for a failed flight or 2 for bad input."""
    try:
        yield
    except (FlightError, InputError) as error:
        failed = isinstance(error, FlightError)
        if as_json:
            status = getattr(error, "status", "invalid_input")
            print(strict_json({"status": status, "message": str(error)}))
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1 if failed else 2) from None


def run(
    spec: ScenarioSpec, outputs: Outputs, work: Callable[[Any, Report], Any], *uses: str
) -> None:
    """`work` turns the scenario into a result, and `uses` these public names."""
    _check(outputs, spec)
    gc.set_threshold(2_000_000)  # Frequent collections take a third of importing and tracing.
    clock = Clock()
    with _progress() as report, contextlib.ExitStack() as stack:
        with clock.importing():
            stack.enter_context(clock.listening())
            build_scenario = _import_what_is_needed(outputs)
            for name in uses:
                getattr(hyperjax, name)
        result = work(build_scenario(spec), report)
        summary = result.summary()
        if outputs.result or outputs.plot:
            report("Recording the result")
        if outputs.result:
            result.save(outputs.result)
        if outputs.plot:
            from hyperjax.plots.style import picture

            write_atomically(outputs.plot, picture(result.plot(), outputs.plot.suffix[1:].lower()))
    summary |= clock.read()
    if outputs.as_json:
        print(strict_json(summary))
    else:
        Console(markup=False, highlight=False).print(*result.tables(summary), plain_values(summary))
    for path in filter(None, (outputs.result, outputs.plot)):
        typer.echo(f"Wrote {path}", err=True)


def _check(outputs: Outputs, spec: ScenarioSpec) -> None:
    written = list(outputs.prepare(outputs.result)) if outputs.result else []
    if outputs.plot:
        written.append(check_destination(outputs.plot, PLOT_SUFFIXES))
    for path in written:
        if path.exists() and any(map(path.samefile, spec.files)):
            raise InputError(f"Cannot write {path}: it is one of this run's input files.")


def _import_what_is_needed(outputs: Outputs) -> Callable[[ScenarioSpec], Any]:
    import jax

    from hyperjax.cli.cache import use_compilation_cache
    from hyperjax.scenarios.document import build_scenario

    use_compilation_cache()
    jax.devices()
    if outputs.result:
        importlib.import_module("xarray")
        importlib.import_module("h5netcdf")
    if outputs.plot:
        importlib.import_module("matplotlib").use("agg")
        importlib.import_module("hyperjax.plots.history")
    return build_scenario


@contextlib.contextmanager
def _progress() -> Iterator[Report]:
    console = Console(stderr=True, markup=False, highlight=False)
    if not console.is_terminal:
        yield lambda stage: typer.echo(f"{stage}...", err=True)
        return
    columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Loading JAX")
        yield lambda stage: progress.update(task, description=stage)
