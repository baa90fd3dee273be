"""The cells of a CSV file, and the numbers and names in them."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyperjax.errors import InputError

MAX_ROWS = 1_000_000
SEPARATORS = ",;\t| "
_MAX_LINES_ABOVE_HEADER = 200
_COMMENT = re.compile(r"#(?!N/A$|\S+[!?]$)")  # Not a spreadsheet's error, such as #REF!
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class Columns(NamedTuple):
    values: dict[str, np.ndarray]
    lines: np.ndarray
    """The line of the file on which each row stands."""


def plain_name(heading: str) -> str:
    """`Alpha (deg)` and `ALPHA_DEG` both become `alpha_deg`."""
    spelt_out = re.sub("[°º]", " deg", heading.lower()).replace("²", "2")
    return "_".join(re.findall(r"[^\W_]+", spelt_out))


def top_of(text: str) -> str:
    """The lines among which the header stands."""
    return "\n".join(text.split("\n", _MAX_LINES_ABOVE_HEADER)[:_MAX_LINES_ABOVE_HEADER])


def rows_of(
    text: str, separator: str, path: Path, *, whole: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The line and cells of each row that holds something, less its trailing empty cells.

    In a `whole` file, whose separator is known, an open quote that swallows rows is refused.
    """
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=separator, skipinitialspace=True)
    line, past_the_end = 1, text.count("\n") + 2
    try:
        for row in reader:
            if whole and row and reader.line_num == past_the_end and "\n" in row[-1].rstrip():
                raise InputError(f"{path}, line {line}: a quotation mark is never closed.")
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table: {error}.") from None


def is_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def number_in(cell: str) -> float:
    """NaN if there is none."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def is_number(cell: str) -> bool:
    return not math.isnan(number_in(cell))


def check_decimal_mark(
    cells: Sequence[str], lines: Sequence[int], separator: str, path: Path
) -> None:
    """Where commas may be decimal, a mark is decimal only if some number proves it."""
    for mark in ",." if separator == ";" or any("," in cell for cell in cells) else "":
        marked = [(line, cell) for line, cell in zip(lines, cells, strict=True) if mark in cell]
        if marked and all(_COULD_BE_THOUSANDS.fullmatch(cell) for _, cell in marked):
            line, cell = marked[0]
            raise InputError(
                f"{path}, line {line}: in '{cell}', '{mark}' could mark decimals or thousands. "
                "Save the file with commas between columns, decimal points and no digit grouping."
            )


def as_numbers(
    columns: Mapping[str, Sequence[str]],
    lines: Sequence[int],
    path: Path,
    allowed: Collection[str] = (),
) -> Columns:
    """A cell must be a finite number, or one of the `allowed` words."""
    values = {}
    for name, cells in columns.items():
        values[name] = numbers = np.fromiter(map(number_in, cells), float, len(cells))
        for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
            if cells[row].lower() not in allowed:
                found = f"'{cells[row]}', not a finite number" if cells[row] else "empty"
                raise InputError(f"{path}, line {lines[row]}: {name} is {found}.")
    return Columns(values, np.array(lines))
