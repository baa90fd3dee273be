"""Results as tables for people, or as JSON for programs."""

import bisect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rich.console import Console
from rich.table import Table

from hyperjax.cli.table import figure, new_table
from hyperjax.files.results import strict_json
from hyperjax.units import QUANTITIES_BY_KEY

Tables = Callable[[dict[str, Any]], Iterable[Table]]
_MOST_ROWS = 21
_LABELS = {
    "evaluations": "flights tried",
    "compile_s": "imports and compilation",
    "run_s": "run time",
}


def print_json(summary: dict[str, Any]) -> None:
    print(strict_json(summary))


def print_tables(summary: dict[str, Any], tables: Tables) -> None:
    """A command's own `tables`, and then the summary's plain values."""
    numbers = new_table("", "", "", show_header=False)
    for key, value in summary.items():
        if isinstance(value, dict):
            continue
        if quantity := QUANTITIES_BY_KEY.get(key):
            numbers.add_row(quantity.description, figure(value), quantity.unit.symbol)
        elif key.endswith("_s"):
            numbers.add_row(_LABELS[key], f"{value:.3f}", "s")
        else:
            text = figure(value, 7 if abs(value) > 1 else 3) if isinstance(value, float) else value
            numbers.add_row(_LABELS.get(key, key.replace("_", " ")), str(text))
    console = Console(markup=False, highlight=False)
    for table in (*tables(summary), numbers):
        console.print(table)


def flight_tables(summary: dict[str, Any]) -> Iterator[Table]:
    schedules = {key: x for key, x in summary.items() if isinstance(x, dict) and "values" in x}
    if schedules:
        yield _schedule_table(schedules, thinned="mesh" in summary)
    yield _limit_table(summary["limits"])


def _schedule_table(schedules: dict[str, Any], *, thinned: bool) -> Table:
    table = new_table(*(QUANTITIES_BY_KEY[key].heading for key in ("time_s", *schedules)))
    table.columns[0].justify = "right"
    times = next(iter(schedules.values()))["time_s"]
    rows = [*zip(times, *(schedule["values"] for schedule in schedules.values()), strict=True)]
    if thinned:
        wanted = (times[-1] * step / (_MOST_ROWS - 1) for step in range(_MOST_ROWS))
        rows = [rows[min(bisect.bisect_left(times, time), len(rows) - 1)] for time in wanted]
        table.caption = f"{len(rows)} of {len(times)} knots"
    for row in rows:
        table.add_row(*(f"{value:.2f}" for value in row))
    return table


def _limit_table(limits: dict[str, Any]) -> Table:
    table = new_table("along the flight", "lowest", "highest", "limits", "excess")
    for key, limit in limits.items():
        table.add_row(
            QUANTITIES_BY_KEY[key].heading,
            *(figure(limit[end], 5) for end in ("lowest", "highest")),
            f"{limit['min']:g} to {limit['max']:g}",
            figure(limit["excess"], 4) if limit["excess"] else "none",
            style="yellow" if limit["excess"] else None,
        )
    return table
