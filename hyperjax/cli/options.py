"""The options that several commands take."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from hyperjax.cli.variations import DISTRIBUTIONS
from hyperjax.parameters import SCENARIOS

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
Out = Annotated[Path | None, typer.Option(help="Save the result as .nc or .csv.")]
Plot = Annotated[Path | None, typer.Option(help="Draw the result as .png, .svg or .pdf.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
Seed = Annotated[int, typer.Option(help="Random seed.")]
Optimize = Annotated[
    bool, typer.Option("--optimize", help="Study the optimum, by the options that follow.")
]
Uncertain = Annotated[
    list[str], typer.Option("--vary", metavar="NAME=DISTRIBUTION", help=f"{DISTRIBUTIONS}.")
]
Samples = Annotated[int, typer.Option(help="How many to draw.")]
Correlate = Annotated[
    list[str] | None, typer.Option(metavar="NAME,NAME=VALUE", help="Correlate two distributions.")
]


def taking(*groups: Callable[..., None]) -> Callable[[Any], Any]:
    """Gives a command the options in each group's signature. Its `**` parameter receives them."""

    def extended(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        shared = [x for group in groups for x in inspect.signature(group).parameters.values()]
        command.__signature__ = inspect.Signature([*own, *shared])
        return command

    return extended
