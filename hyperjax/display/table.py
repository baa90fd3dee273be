"""The look of printed tables."""

import math
from typing import Any

from rich import box
from rich.table import Table


def new_table(*headings: str, **options: Any) -> Table:
    table = Table(*headings, box=box.SIMPLE_HEAD, **options)
    for column in table.columns[1:]:
        column.justify = "right" if column.header or column is table.columns[1] else "left"
    return table


def figure(value: float, digits: int = 7) -> str:
    return "n/a" if math.isnan(value) else f"{value + 0.0:.{digits}g}"
