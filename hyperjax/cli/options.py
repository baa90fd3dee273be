"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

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
Out = Annotated[Path | None, typer.Option(help="Save the result as .nc, or its history as .csv.")]
Plot = Annotated[Path | None, typer.Option(help="Draw the flight as .png, .svg or .pdf.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
