"""Results as tables for people, or as JSON for programs."""

import bisect
from typing import Any

from rich.console import Console
from rich.table import Table

from hyperjax.cli.policy_report import policy_tables
from hyperjax.cli.table import figure, new_table
from hyperjax.files.results import strict_json
from hyperjax.units import QUANTITIES_BY_KEY

_MOST_ROWS = 21
_LABELS = {
    "evaluations": "flights tried",
    "compile_s": "imports and compilation",
    "run_s": "run time",
}


def print_json(summary: dict[str, Any]) -> None:
    print(strict_json(summary))


def print_tables(summary: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False)
    numbers = new_table("", "", "", show_header=False)
    schedules: dict[str, Any] = {}
    for key, value in summary.items():
        if isinstance(value, dict):
            schedules |= {key: value} if "values" in value else {}
        elif quantity := QUANTITIES_BY_KEY.get(key):
            numbers.add_row(quantity.description, figure(value), quantity.unit.symbol)
        elif key.endswith("_s"):
            numbers.add_row(_LABELS[key], f"{value:.3f}", "s")
        else:
            text = f"{value:.3g}" if isinstance(value, float) else str(value)
            numbers.add_row(_LABELS.get(key, key.replace("_", " ")), text)
    if schedules:
        console.print(_schedule_table(schedules, thinned="mesh" in summary))
    tables = policy_tables(summary) if "trial" in summary else [_limit_table(summary["limits"])]
    for table in tables:
        console.print(table)
    console.print(numbers)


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
