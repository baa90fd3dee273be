"""The tables of a flight: its schedules and its limits."""

import bisect
from collections.abc import Iterator
from typing import Any

from rich.table import Table

from hyperjax.display.table import figure, new_table
from hyperjax.units import QUANTITIES_BY_KEY

_MOST_ROWS = 21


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
