"""The commands and their options. JAX is loaded only once the input has been checked."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hyperjax
from hyperjax.cli.run import Outputs, Report, exit_on_failure, run
from hyperjax.errors import InputError, unknown
from hyperjax.files.scenario_file import scenario_spec, template
from hyperjax.parameters import METHODS, MODES, SCENARIOS

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Source = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO", help=f"{', '.join(SCENARIOS)}, a TOML file or a saved .nc result."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Change a number; `hyperjax init` lists them."
    ),
]
Out = Annotated[Path | None, typer.Option(help="Save the result as .nc, or its history as .csv.")]
Plot = Annotated[Path | None, typer.Option(help="Draw the flight as .png, .svg or .pdf.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]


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
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Fly a scenario once."""

    def fly(scenario: Any, report: Report) -> Any:
        report("Flying")
        return hyperjax.simulate(scenario)

    with exit_on_failure(as_json):
        run(scenario_spec(scenario, settings or []), Outputs(out, plot, as_json), fly)


@app.command()
def optimize(
    scenario: Source,
    mode: Annotated[
        str,
        typer.Option(
            metavar="|".join(MODES),
            help="What may vary in time: nothing, the deflection, or the altitude too.",
        ),
    ] = "hybrid",
    method: Annotated[
        str, typer.Option(metavar="|".join(METHODS), help="How to search.")
    ] = "gradient",
    segments: Annotated[int, typer.Option(help="Straight pieces in each schedule.")] = 20,
    horizon_s: Annotated[
        float | None,
        typer.Option(
            help="Where the schedules end [default: 1.1 times the best fixed flight's time]."
        ),
    ] = None,
    population: Annotated[int | None, typer.Option(help="Members, for pso and cmaes.")] = None,
    generations: Annotated[int | None, typer.Option(help="Generations, for pso and cmaes.")] = None,
    falling_inertia: Annotated[
        bool,
        typer.Option(
            "--falling-inertia", help="For pso: inertia 0.9 to 0.4, swarm-best factor 0.5 to 3."
        ),
    ] = False,
    iterations: Annotated[int | None, typer.Option(help="Most iterations, for gradient.")] = None,
    seed: Annotated[int, typer.Option(help="Random seed, for pso and cmaes.")] = 0,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Find the longest cruise. A set altitude or deflection is the starting guess."""
    mode, method = mode.lower(), method.lower()
    sizes = {"population": population, "generations": generations, "iterations": iterations}
    sizes = {name: size for name, size in sizes.items() if size is not None}

    def search(cruise: Any, report: Report) -> Any:
        kind = getattr(hyperjax, METHODS[method])
        chosen = (kind.falling_inertia if falling_inertia else kind)(**sizes)
        return hyperjax.optimize(
            cruise,
            mode=mode,
            method=chosen,
            segments=segments,
            horizon=horizon_s,
            seed=seed,
            report=report,
        )

    with exit_on_failure(as_json):
        if mode not in MODES:
            raise unknown("mode", mode, MODES)
        if method not in METHODS:
            raise unknown("method", method, METHODS)
        for name in sizes:
            if (name == "iterations") != (method == "gradient"):
                raise InputError(f"--{name} does not apply to --method {method}.")
        if falling_inertia and method != "pso":
            raise InputError("--falling-inertia applies only to --method pso.")
        spec = scenario_spec(scenario, settings or [])
        if spec.kind != "cruise":
            raise InputError(f"Only a cruise can be optimised; this scenario is a {spec.kind}.")
        run(spec, Outputs(out, plot, as_json), search, METHODS[method], "optimize")


@app.command()
def init(kind: Annotated[str, typer.Argument(metavar="|".join(SCENARIOS))]) -> None:
    """Print a commented scenario file."""
    with exit_on_failure():
        typer.echo(template(kind.lower()))
