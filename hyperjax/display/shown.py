"""What lets a result show its summary."""

import abc
from collections.abc import Iterable
from typing import Any

from rich.table import Table

from hyperjax.display.html import tables_as_html
from hyperjax.display.table import figure, new_table
from hyperjax.units import QUANTITIES_BY_KEY

_LABELS = {
    "evaluations": "flights tried",
    "compile_s": "imports and compilation",
    "run_s": "run time",
}


class Shown(abc.ABC):
    @abc.abstractmethod
    def summary(self) -> dict[str, Any]:
        """Plain values, under names that carry their units."""

    @staticmethod
    def tables(summary: dict[str, Any]) -> Iterable[Table]:
        """Of those parts of the summary that are more than one value."""
        return ()

    def _repr_html_(self) -> str | None:
        summary = self.summary()
        return tables_as_html([plain_values(summary), *self.tables(summary)])


def plain_values(summary: dict[str, Any]) -> Table:
    numbers = new_table("", "", "", show_header=False)
    for key, value in summary.items():
        if isinstance(value, dict | list):
            continue
        if quantity := QUANTITIES_BY_KEY.get(key):
            numbers.add_row(quantity.description, figure(value), quantity.unit.symbol)
        elif key.endswith("_s"):
            numbers.add_row(_LABELS[key], f"{value:.3f}", "s")
        else:
            text = figure(value, 7 if abs(value) > 1 else 3) if isinstance(value, float) else value
            numbers.add_row(_LABELS.get(key, key.replace("_", " ")), str(text))
    return numbers
