"""The `study` command."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

import hyperjax
from hyperjax.cli.options import Json, Seed, Settings
from hyperjax.cli.run import Outputs, exit_on_failure, run
from hyperjax.errors import InputError
from hyperjax.files.scenario_file import scenario_spec
from hyperjax.files.study_folder import REPORT, earlier_files
from hyperjax.progress import Report

_FLAGS = {
    "cruise": {"episodes": "episodes"},
    "glide": {
        "flights": "flights",
        "improvements": "improvements",
        "wing_mass": "wing-mass-kg",
        "wing_arm": "wing-arm-m",
    },
}


def study(
    scenario: Annotated[
        str, typer.Argument(metavar="SCENARIO", help="cruise, glide, or a file that holds one.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help=f"Write {REPORT}, figures and data here.")
    ],
    full: Annotated[
        bool, typer.Option("--full", help="Shorten nothing. A cruise then takes an hour or two.")
    ] = False,
    episodes: Annotated[int | None, typer.Option(help="Cruise: of each DDPG training.")] = None,
    flights: Annotated[int | None, typer.Option(help="Glide: unseen flights in the trial.")] = None,
    improvements: Annotated[
        int | None, typer.Option(help="Glide: gradient steps of the recommended policy.")
    ] = None,
    wing_mass_kg: Annotated[float | None, typer.Option(help="Glide: of both wings.")] = None,
    wing_arm_m: Annotated[
        float | None, typer.Option(help="Glide: from a wing's pivot to its centre of mass.")
    ] = None,
    seed: Seed = 0,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Compute a paper's results again, and write a report that sets them beside the paper's."""
    options = {"episodes": episodes, "flights": flights, "improvements": improvements}
    given = options | {"wing_mass": wing_mass_kg, "wing_arm": wing_arm_m}
    given = {name: value for name, value in given.items() if value is not None}

    def work(scenario: Any, report: Report) -> Any:
        function = getattr(hyperjax, f"study_{scenario.kind}")
        return function(scenario, full=full, seed=seed, report=report, **given)

    with exit_on_failure(as_json):
        spec = scenario_spec(scenario, settings or [])
        if spec.kind not in _FLAGS:
            raise InputError(
                f"A study takes a cruise or a glide, and this scenario is {spec.kind}."
            )
        for kind in _FLAGS.keys() - {spec.kind}:
            for name in given.keys() & _FLAGS[kind].keys():
                raise InputError(f"--{_FLAGS[kind][name]} applies only to a {kind}.")
        os.environ["MPLBACKEND"] = "agg"
        outputs = Outputs(out, None, as_json, lambda folder: earlier_files(folder, spec.kind))
        run(spec, outputs, work, f"study_{spec.kind}")
        typer.echo(f"Open {out / REPORT}", err=True)
