"""One part of a study: its words, figures, tables and data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from rich.table import Table

from hyperjax.display.table import new_table
from hyperjax.files.results import variable
from hyperjax.files.study_folder import DATA, FIGURES
from hyperjax.status import Status
from hyperjax.units import QUANTITIES_BY_KEY, Quantity

PICTURE_SUFFIXES = ("png", "pdf")


class Sheet(NamedTuple):
    """Rows of plain values, for the page, a CSV file and the summary."""

    name: str
    columns: Mapping[str, tuple[str, str]]
    """The heading and the format of each key."""
    rows: Sequence[Sequence[Any]]

    def records(self) -> list[dict[str, Any]]:
        plain = ([np.asarray(value).item() for value in row] for row in self.rows)
        return [dict(zip(self.columns, row, strict=True)) for row in plain]

    def as_table(self) -> Table:
        table = new_table(*(heading for heading, _ in self.columns.values()))
        for column, (_, form) in zip(table.columns, self.columns.values(), strict=True):
            column.justify = "right" if form else "left"
        for record in self.records():
            table.add_row(
                *(format(x, self.columns[key][1]) if x == x else "n/a" for key, x in record.items())
            )
        return table

    def as_csv(self) -> bytes:
        return pd.DataFrame(self.records(), columns=[*self.columns]).to_csv(index=False).encode()


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    in_paper: str
    text: str
    figures: dict[str, Callable[[], Figure]]
    sheets: Sequence[Sheet] = ()
    data: dict[str, Any] = field(default_factory=dict)
    """By the name of its file: a Dataset, or anything with `save`."""
    ours: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By setting, our value for each of the paper's claims."""

    def files(self) -> list[str]:
        pictures = [f"{name}.{suffix}" for name in self.figures for suffix in PICTURE_SUFFIXES]
        data = [*(f"{sheet.name}.csv" for sheet in self.sheets), *self.data]
        return [f"{FIGURES}/{name}" for name in pictures] + [f"{DATA}/{name}" for name in data]


def labelled(quantity: Quantity, values: Any, **axes: Any) -> xr.DataArray:
    """An axis is a list of labels, or a pair of a quantity and its values."""
    coordinates = {
        name: variable(axis[0], name, axis[1]) if isinstance(axis, tuple) else axis
        for name, axis in axes.items()
    }
    return xr.Dataset({quantity.name: variable(quantity, [*axes], values)}, coordinates)[
        quantity.name
    ]


def headed(keys: Iterable[str], form: str = ".5g") -> dict[str, tuple[str, str]]:
    """A sheet's columns, for the keys of quantities."""
    return {key: (QUANTITIES_BY_KEY[key].heading, form) for key in keys}


def status_of(result: Any) -> str:
    return Status(int(result.status)).label


def file_name(*words: str) -> str:
    return "-".join(words).replace(" ", "-")
