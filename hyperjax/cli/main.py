"""The commands and their options. JAX is loaded only once the input has been checked."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hyperjax
from hyperjax.cli.gradients import fit, robust, sensitivity
from hyperjax.cli.optimize_options import method_options, optimize_options
from hyperjax.cli.options import Json, Out, Plot, Seed, Settings, Source, taking
from hyperjax.cli.run import Outputs, exit_on_failure, run
from hyperjax.cli.study import study
from hyperjax.cli.sweeps import sobol, sweep, uncertainty
from hyperjax.errors import InputError
from hyperjax.files.policy_folder import prepare_folder
from hyperjax.files.scenario_file import scenario_spec, template
from hyperjax.parameters import (
    IMPROVEMENTS,
    SCENARIOS,
    TRIAL_FLIGHTS,
)
from hyperjax.progress import Report

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"hyperjax {hyperjax.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A differentiable flight simulator and trajectory optimiser.

    Exit status: 0 done, 1 infeasible or not converged, 2 bad input.
    """


@app.command()
def simulate(
    scenario: Source,
    policy: Annotated[
        Path | None, typer.Option(help="Fly a glide under this saved policy.")
    ] = None,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Fly a scenario once."""

    def fly(scenario: Any, report: Report) -> Any:
        report("Flying")
        if policy is not None:
            scenario = scenario.under(hyperjax.load_policy(policy))
        return hyperjax.simulate(scenario)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        if policy is not None and spec.kind != "glide":
            raise InputError("--policy applies only to a glide.")
        run(spec, Outputs(out, plot, as_json), fly, *(["load_policy"] if policy else []))


@app.command()
@taking(optimize_options)
def optimize(
    scenario: Source,
    checkpoint: Annotated[
        Path | None,
        typer.Option(help="For ddpg: keep the run in this .safetensors file, and resume from it."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Random seed, for pso, cmaes and ddpg.")] = 0,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
    **optimising: Any,
) -> None:
    """Find the longest cruise, the furthest glide or the shuttle's highest latitude.

    A control that is set is the starting guess.
    """

    def search(scenario: Any, report: Report) -> Any:
        return hyperjax.optimize(scenario, seed=seed, report=report, **options())

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        method, options = method_options(spec.kind, optimising | {"checkpoint": checkpoint})
        run(spec, Outputs(out, plot, as_json), search, method, "optimize")


for command in (sweep, sensitivity, uncertainty, sobol, robust, fit, study):
    app.command()(command)


@app.command()
def policy(
    scenario: Source,
    flights: Annotated[int, typer.Option(help="Unseen flights in the trial.")] = TRIAL_FLIGHTS,
    improvements: Annotated[
        int, typer.Option(help="Gradient steps of the recommended policy; 0 leaves it out.")
    ] = IMPROVEMENTS,
    seed: Seed = 0,
    settings: Settings = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the policies and libraries here.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the trial as .png, .svg or .pdf.")] = None,
    as_json: Json = False,
) -> None:
    """Train neural feedback for a glide, and try it against the replayed and the best flight."""

    def prepare(folder: Path) -> list[Path]:
        return [*prepare_folder(folder, recommended=improvements > 0).values()]

    def train(glide: Any, report: Report) -> Any:
        return hyperjax.train_policies(
            glide, flights=flights, improvements=improvements, seed=seed, report=report
        )

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        if spec.kind != "glide":
            raise InputError(f"Policies are trained for a glide, and this scenario is {spec.kind}.")
        run(spec, Outputs(out, plot, as_json, prepare), train, "train_policies")


@app.command()
def init(kind: Annotated[str, typer.Argument(metavar="|".join(SCENARIOS))]) -> None:
    """Print a commented scenario file."""
    with exit_on_failure():
        typer.echo(template(kind.lower()))
