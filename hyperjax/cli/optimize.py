"""The `optimize` command."""

from collections.abc import Set
from pathlib import Path
from typing import Annotated, Any

import typer

import hyperjax
from hyperjax.cli.options import Json, Out, Plot, Settings, Source
from hyperjax.cli.run import Outputs, Report, exit_on_failure, run
from hyperjax.errors import InputError, unknown
from hyperjax.files.scenario_file import scenario_spec
from hyperjax.parameters import (
    DEFAULT_METHODS,
    FAMILIES,
    METHODS,
    MODES,
    NETWORKS,
)

_OPTIONS = {
    "gradient": {"iterations"},
    "pso": {"population", "generations", "falling_inertia"},
    "cmaes": {"population", "generations"},
    "ddpg": {"episodes", "network", "published", "checkpoint"},
    "collocation": {
        "mesh",
        "points",
        "mesh_tolerance",
        "max_intervals",
        "equal_ends",
        "iterations",
    },
}
_PRESETS = {"falling_inertia", "published"}


def optimize(
    scenario: Source,
    mode: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(MODES),
            help="What a cruise varies: nothing, the deflection, or (default) the altitude too.",
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(METHODS), help="[default: gradient for a cruise, else collocation]"
        ),
    ] = None,
    mesh: Annotated[
        str | None,
        typer.Option(metavar="20x4", help="For collocation: keep this mesh [default: refine one]."),
    ] = None,
    points: Annotated[
        str | None, typer.Option(metavar="|".join(FAMILIES), help="For collocation: its nodes.")
    ] = None,
    mesh_tolerance: Annotated[
        float | None, typer.Option(help="For collocation: the relative error in an interval.")
    ] = None,
    max_intervals: Annotated[
        int | None, typer.Option(help="For collocation: the finest mesh to try.")
    ] = None,
    equal_ends: Annotated[
        bool,
        typer.Option("--equal-ends", help="For collocation: end a cruise at its first altitude."),
    ] = False,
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
    iterations: Annotated[
        int | None, typer.Option(help="Most iterations, for gradient and collocation.")
    ] = None,
    episodes: Annotated[int | None, typer.Option(help="Most episodes, for ddpg.")] = None,
    network: Annotated[
        str | None, typer.Option(metavar="|".join(NETWORKS), help="For ddpg: its actor and critic.")
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="For ddpg: the paper's sizes and settings.")
    ] = False,
    checkpoint: Annotated[
        Path | None,
        typer.Option(help="For ddpg: keep the run in this .safetensors file, and resume from it."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Random seed, for pso, cmaes and ddpg.")] = 0,
    settings: Settings = None,
    out: Out = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Find the longest cruise, the furthest glide or the shuttle's highest latitude.

    A control that is set is the starting guess.
    """
    given = {
        "mesh": mesh,
        "points": points and points.lower(),
        "mesh_tolerance": mesh_tolerance,
        "max_intervals": max_intervals,
        "equal_ends": equal_ends or None,
        "population": population,
        "generations": generations,
        "falling_inertia": falling_inertia or None,
        "iterations": iterations,
        "episodes": episodes,
        "network": network and network.lower(),
        "published": published or None,
        "checkpoint": checkpoint,
    }
    given = {name: value for name, value in given.items() if value is not None}
    mode = mode and mode.lower()

    def search(scenario: Any, report: Report) -> Any:
        kind = getattr(hyperjax, METHODS[name])
        make = next((getattr(kind, preset) for preset in _PRESETS & given.keys()), kind)
        sizes = {key: given[key] for key in given.keys() - _PRESETS - {"equal_ends", "checkpoint"}}
        return hyperjax.optimize(
            scenario,
            mode=mode,
            method=make(**sizes),
            segments=segments,
            horizon=horizon_s,
            seed=seed,
            equal_ends=equal_ends,
            checkpoint=checkpoint,
            report=report,
        )

    with exit_on_failure(as_json):
        if mode is not None and mode not in MODES:
            raise unknown("mode", mode, MODES)
        spec = scenario_spec(scenario, settings or [])
        name = _method(spec.kind, method and method.lower(), given.keys())
        if spec.kind != "cruise" and (mode or equal_ends):
            raise InputError("--mode and --equal-ends apply only to a cruise.")
        run(spec, Outputs(out, plot, as_json), search, METHODS[name], "optimize")


def _method(kind: str, method: str | None, options: Set[str]) -> str:
    """The method that was named or is implied, if it takes this scenario and these options."""
    if kind not in DEFAULT_METHODS:
        raise InputError(
            f"An {kind} cannot be optimised. Choose from: {', '.join(DEFAULT_METHODS)}."
        )
    if method is None:
        implied = options & (_OPTIONS["collocation"] - _OPTIONS["gradient"])
        method = "collocation" if implied else DEFAULT_METHODS[kind]
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if kind != "cruise" and method != "collocation":
        raise InputError(f"Use collocation for a {kind}, not {method}.")
    for option in options - _OPTIONS[method]:
        raise InputError(f"--{option.replace('_', '-')} does not apply to --method {method}.")
    return method
