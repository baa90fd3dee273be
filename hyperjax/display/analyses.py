"""The tables of the analyses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.table import Table

from hyperjax.display.table import figure, new_table
from hyperjax.parameters import OBJECTIVES
from hyperjax.units import QUANTITIES

_MOST_COLUMNS = 3
_ROUNDING = 1e-8
_OBJECTIVES = [QUANTITIES[name].key for name in OBJECTIVES.values()]


def status_tables(summary: dict[str, Any]) -> Iterator[Table]:
    table = new_table("status", "cases")
    for label, count in summary["statuses"].items():
        table.add_row(label, f"{count:,}")
    yield table


def sensitivity_tables(summary: dict[str, Any]) -> Iterator[Table]:
    objective = next(key for key in _OBJECTIVES if key in summary)
    derivatives = summary["derivatives"]
    rows = {key: _totals(slopes) for key, slopes in _transposed(derivatives).items()}
    moving = {
        key: row
        for key, row in rows.items()
        if any(abs(x) > _ROUNDING * abs(summary[output]) for output, x in row.items())
    }
    yield from _grids("derivative by", {_label(key, derivatives): x for key, x in moving.items()})
    elasticities = _totals(summary["elasticities"][objective])
    ranked = sorted(elasticities.items(), key=lambda item: -abs(item[1]))
    heading = f"% of {objective} per %"
    yield from _grids("elasticity", {key: {heading: x} for key, x in ranked if abs(x) > 1e-6})
    prices = {key: x for key, x in summary.get("shadow_prices", {}).items() if key in moving}
    yield from _grids("shadow price", {k: {f"{objective} per unit": x} for k, x in prices.items()})
    if "hessians" in summary:
        least = _ROUNDING * abs(summary[objective])
        rows = summary["hessians"][objective]
        rows = {a: row for a, row in rows.items() if any(abs(x) > least for x in row.values())}
        yield from _grids(
            f"Hessian of {objective}", {a: {b: rows[a][b] for b in rows} for a in rows}
        )
    gaps = summary.get("disagreement", {})
    yield from _grids("finite differences", {k: {"worst relative gap": x} for k, x in gaps.items()})


def uncertainty_tables(summary: dict[str, Any]) -> Iterator[Table]:
    statistics = {name.replace("_", " "): row for name, row in summary["statistics"].items()}
    yield from _grids("of the cases that succeeded", statistics)
    table = new_table("limit on", "chance of breaking", "95% interval", "not judged")
    for key, chance in summary["chance_of_breaking"].items():
        interval = f"{chance['low']:.2%} to {chance['high']:.2%}"
        table.add_row(key, f"{chance['share']:.2%}", interval, f"{chance['unjudged']:,}")
    yield table
    yield from status_tables(summary)


def sobol_tables(summary: dict[str, Any]) -> Iterator[Table]:
    table = new_table("variance of", "due to", "first order (95%)", "total (95%)")
    for output, indices in summary["sobol"].items():
        for index, (key, row) in enumerate(indices.items()):
            cells = (
                f"{row[name]:.3f} ({row[f'{name}_low']:.2f}, {row[f'{name}_high']:.2f})"
                for name in ("first_order", "total")
            )
            table.add_row("" if index else output, key, *cells)
    yield table
    yield from status_tables(summary)


def fit_tables(summary: dict[str, Any]) -> Iterator[Table]:
    numbers = {"fitted": summary["fitted"], "standard error": summary["standard_errors"]}
    yield from _grids("", _transposed(numbers), 7)
    if len(summary["fitted"]) > 1:
        yield from _grids("correlation", summary["correlations"], 3)
    errors = {"noise": summary["noise"], "root mean square residual": summary["residuals"]}
    yield from _grids("measured", _transposed(errors), 3)


def _grids(corner: str, rows: dict[str, dict[str, float]], digits: int = 6) -> Iterator[Table]:
    """Rows of numbers, in as many tables as their columns need."""
    columns = [*next(iter(rows.values()), {})]
    for first in range(0, len(columns), _MOST_COLUMNS):
        shown = columns[first : first + _MOST_COLUMNS]
        table = new_table(corner, *shown)
        for name, row in rows.items():
            table.add_row(name, *(figure(row.get(column, np.nan), digits) for column in shown))
        yield table


def _transposed(rows: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        key: {name: row[key] for name, row in rows.items()} for key in next(iter(rows.values()))
    }


def _totals(values: dict[str, Any]) -> dict[str, float]:
    return {key: float(np.sum(x)) for key, x in values.items()}


def _label(key: str, derivatives: dict[str, Any]) -> str:
    size = np.size(next(iter(derivatives.values()))[key])
    return key if size == 1 else f"{key} (all {size})"
