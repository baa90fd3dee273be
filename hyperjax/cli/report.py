"""Results as tables for people, or as JSON for programs."""

import bisect
import math
from collections.abc import Iterable, Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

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
    numbers = _table("", "", "", show_header=False)
    schedules: dict[str, Any] = {}
    for key, value in summary.items():
        if isinstance(value, dict):
            schedules |= {key: value} if "values" in value else {}
        elif quantity := QUANTITIES_BY_KEY.get(key):
            numbers.add_row(quantity.description, _figure(value), quantity.unit.symbol)
        elif key.endswith("_s"):
            numbers.add_row(_LABELS[key], f"{value:.3f}", "s")
        else:
            text = f"{value:.3g}" if isinstance(value, float) else str(value)
            numbers.add_row(_LABELS.get(key, key.replace("_", " ")), text)
    if schedules:
        console.print(_schedule_table(schedules, thinned="mesh" in summary))
    tables = _policy_tables(summary) if "trial" in summary else [_limit_table(summary["limits"])]
    for table in tables:
        console.print(table)
    console.print(numbers)


def _schedule_table(schedules: dict[str, Any], *, thinned: bool) -> Table:
    table = _table(*(QUANTITIES_BY_KEY[key].heading for key in ("time_s", *schedules)))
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
    table = _table("along the flight", "lowest", "highest", "limits", "excess")
    for key, limit in limits.items():
        table.add_row(
            QUANTITIES_BY_KEY[key].heading,
            *(_figure(limit[end], 5) for end in ("lowest", "highest")),
            f"{limit['min']:g} to {limit['max']:g}",
            _figure(limit["excess"], 4) if limit["excess"] else "none",
            style="yellow" if limit["excess"] else None,
        )
    return table


def _policy_tables(summary: dict[str, Any]) -> Iterator[Table]:
    def headings(keys: Iterable[str]) -> list[str]:
        return [QUANTITIES_BY_KEY[key].heading for key in keys]

    table = _table("", "disturbed flights", "solved", "start too hot", "failed")
    for name, counts in summary["libraries"].items():
        table.add_row(name.replace("_", " "), *map(str, counts.values()))
    yield table

    commands = headings(summary["networks"]["published"]["test_rmse"])
    table = _table("test RMSE of the fit", *commands, "weights", "epochs")
    for name, fit in summary["networks"].items():
        errors = (_figure(x, 3) for x in fit["test_rmse"].values())
        table.add_row(name.replace("_", " "), *errors, str(fit["weights"]), str(fit["epochs"]))
    yield table

    keys = ("distance_km", "displacement_km", "peak_heat_mw_m2", "final_altitude_m")
    table = _table("", "", *headings(keys))
    table.columns[3].min_width = len("displacement")
    for case, controllers in summary["cases"].items():
        for row, (name, results) in enumerate(controllers.items()):
            figures = (_figure(results[key], 5) if key in results else "" for key in keys)
            table.add_row("" if row else case, name.replace("_", " "), *figures)
    yield table

    trial = summary["trial"]
    worst = ("worst heat (MW/m²)", "worst miss (m)")
    table = _table(
        f"{trial['flights']} unseen flights", "X + Y of optimum", "within limits", *worst, "failed"
    )
    table.caption = (
        "Within limits: heat at most 1% over, and the end within 1 km.\n"
        f"{trial['without_optimum']} flights have no optimum and are left out."
    )
    for name, marks in trial["controllers"].items():
        table.add_row(
            name.replace("_", " "),
            f"{marks['share_of_optimum']:.2%}",
            f"{marks['share_within_limits']:.1%}",
            _figure(marks["worst_heat_mw_m2"], 4),
            f"{marks['worst_miss_m']:.0f}",
            str(marks["failed"]),
        )
    yield table


def _table(*headings: str, **options: Any) -> Table:
    table = Table(*headings, box=box.SIMPLE_HEAD, **options)
    for column in table.columns[1:]:
        column.justify = "right" if column.header or column is table.columns[1] else "left"
    return table


def _figure(value: float, digits: int = 7) -> str:
    return "n/a" if math.isnan(value) else f"{value + 0.0:.{digits}g}"
