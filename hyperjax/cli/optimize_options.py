"""The options of `optimize`, which the commands that study an optimum take too."""

from collections.abc import Callable, Set
from typing import Annotated, Any

import typer

import hyperjax
from hyperjax.errors import InputError, unknown
from hyperjax.parameters import (
    FAMILIES,
    METHODS,
    METHODS_FOR,
    MODES,
    NETWORKS,
    TRIMMED,
    refuse_unsuited,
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
_OF_OPTIMIZE = {"mode", "segments", "horizon_s", "equal_ends", "checkpoint"}

type Options = Callable[[], dict[str, Any]]
"""Keyword arguments, made only when asked for, since a method loads JAX."""


def optimize_options(
    *,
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
    segments: Annotated[
        int | None, typer.Option(help="Straight pieces in each schedule [default: 20].")
    ] = None,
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
) -> None:
    """For `taking`."""


def method_options(kind: str, options: dict[str, Any]) -> tuple[str, Options]:
    """The public name of the method's class, and the arguments for `hyperjax.optimize`."""
    given = {name: x.lower() if isinstance(x, str) else x for name, x in _given(options).items()}
    if given.get("mode", MODES[0]) not in MODES:
        raise unknown("mode", given["mode"], MODES)
    named = given.pop("method", None)
    name = METHODS[_method(kind, named, given.keys() - {"mode", "segments", "horizon_s"})]
    if kind not in TRIMMED and given.keys() & {"mode", "equal_ends"}:
        raise InputError("--mode and --equal-ends apply only to a cruise.")

    def arguments() -> dict[str, Any]:
        method = getattr(hyperjax, name)
        make = next((getattr(method, preset) for preset in _PRESETS & given.keys()), method)
        settings = {key: given[key] for key in given.keys() - _PRESETS - _OF_OPTIMIZE}
        rest = {
            key.replace("horizon_s", "horizon"): given[key] for key in given.keys() & _OF_OPTIMIZE
        }
        return rest | {"method": make(**settings)}

    return name, arguments


def optimum_options(kind: str, optimize: bool, options: dict[str, Any]) -> Options:
    """The arguments of an analysis that studies the flight or, with `optimize`, the optimum."""
    if not optimize:
        for option in _given(options):
            raise InputError(f"--{option.replace('_', '-')} applies only with --optimize.")
        return dict
    _, arguments = method_options(kind, options)
    return lambda: arguments() | {"optimize": True}


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in options.items() if x is not None and x is not False}


def _method(kind: str, method: str | None, options: Set[str]) -> str:
    """The method that was named or is implied, if it takes this scenario and these options."""
    if kind not in METHODS_FOR:
        raise InputError(f"The {kind} cannot be optimised. Choose from: {', '.join(METHODS_FOR)}.")
    if method is None:
        implied = options & (_OPTIONS["collocation"] - _OPTIONS["gradient"])
        method = "collocation" if implied else METHODS_FOR[kind][0]
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    refuse_unsuited(method, kind)
    for option in options - _OPTIONS[method]:
        raise InputError(f"--{option.replace('_', '-')} does not apply to --method {method}.")
    return method
