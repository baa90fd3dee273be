"""Columns of numbers from a CSV file, however it was saved."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyperjax.errors import InputError, unknown
from hyperjax.files.text import read_text

MAX_ROWS = 1_000_000
_MAX_LINES_ABOVE_HEADER = 200
_SEPARATORS = ",;\t| "
_INFINITIES = ("inf", "infinity")
_GAPS = ("", "nan", "na", "n/a", "#n/a")
_COMMENT = re.compile(r"#(?!N/A$|\S+[!?]$)")  # Not a spreadsheet's error, such as #REF!
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class Columns(NamedTuple):
    values: dict[str, np.ndarray]
    lines: np.ndarray
    """The line of the file on which each row stands."""


def plain_name(heading: str) -> str:
    """`Alpha (deg)` and `ALPHA_DEG` both become `alpha_deg`."""
    return "_".join(re.findall(r"[^\W_]+", heading.lower().replace("°", " deg")))


def read_columns(
    path: Path, known: Collection[str], *, infinities: bool = False, gaps: bool = False
) -> Columns:
    """Read the `known` columns. Others may hold remarks, but no numbers that could matter.

    With `gaps`, an empty cell is NaN.
    """
    text = read_text(path)
    try:
        separator, header_line, names = _find_header(text, known, path)
        rows = (row for row in _rows(text, separator) if row[0] > header_line)
        lines, cells = _body(rows, names, known, gaps, path)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table: {error}.") from None

    columns = {}
    for index, (name, column) in enumerate(zip(names, zip(*cells, strict=True), strict=True)):
        numbers_rows = index == 0 and not name
        if name in columns:
            raise InputError(f"{path} has two columns named {name}.")
        if name in known:
            columns[name] = column
        elif not numbers_rows and any(np.isfinite(_number(cell)) for cell in column):
            raise InputError(f"{path}: {unknown('column', name, known)} Rename or delete it.")
    _check_decimal_mark(columns, lines, separator, path)
    special = _INFINITIES * infinities + _GAPS * gaps
    values = {name: _numbers(cells, name, special, lines, path) for name, cells in columns.items()}
    return Columns(values, np.array(lines))


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, less its trailing empty cells."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _find_header(text: str, known: Collection[str], path: Path) -> tuple[str, int, list[str]]:
    """The separator, line and names of the first row that is richest in known names."""
    top = "\n".join(text.split("\n", _MAX_LINES_ABOVE_HEADER)[:_MAX_LINES_ABOVE_HEADER])
    candidates = []
    for separator in _SEPARATORS:
        for line, cells in _rows(top, separator):
            names = [plain_name(cell) for cell in cells if cell != "#" or separator != " "]
            matches = sum(name in known for name in names)
            if matches:  # A title can mention every column, but among other words.
                candidates.append((-matches * matches / len(names), line, separator, names))
    if not candidates:
        raise InputError(f"{path} has no header row that names any of: {', '.join(known)}.")
    _, line, separator, names = min(candidates, key=lambda candidate: candidate[:2])
    if len(names) == 1 and not set(top.split("\n")[line - 1]) & set(",;|"):
        separator = "\t"  # Under one lone heading, a comma can only be part of a number.
    return separator, line, names


def _body(
    rows: Iterator[tuple[int, list[str]]],
    names: list[str],
    known: Collection[str],
    gaps: bool,
    path: Path,
) -> tuple[list[int], list[list[str]]]:
    needed = 1 if gaps else 1 + max(index for index, name in enumerate(names) if name in known)
    lines, body = [], []
    for line, cells in rows:
        repeats_header = cells[0][:1].isalpha() and list(map(plain_name, cells)) == names
        if repeats_header or _COMMENT.match(cells[0]):
            continue
        if not needed <= len(cells) <= len(names):
            raise InputError(
                f"{path} is ragged: line {line} has {len(cells)} values, "
                f"but the header names {len(names)} columns."
            )
        lines.append(line)
        body.append(cells + [""] * (len(names) - len(cells)))
        if len(body) > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    if not body:
        raise InputError(f"{path} has a header but no rows.")
    return lines, body


def _check_decimal_mark(
    columns: dict[str, tuple[str, ...]], lines: list[int], separator: str, path: Path
) -> None:
    """Where commas may be decimal, a mark is decimal only if some number proves it."""
    has_commas = any("," in cell for column in columns.values() for cell in column)
    for mark in ",." if has_commas or separator == ";" else "":
        marked = [
            (line, cell)
            for column in columns.values()
            for line, cell in zip(lines, column, strict=True)
            if mark in cell
        ]
        if marked and all(_COULD_BE_THOUSANDS.fullmatch(cell) for _, cell in marked):
            line, cell = marked[0]
            raise InputError(
                f"{path}, line {line}: in '{cell}', '{mark}' could mark decimals or thousands. "
                "Save the file with commas between columns, decimal points and no digit grouping."
            )


def _numbers(
    column: tuple[str, ...], name: str, special: Collection[str], lines: list[int], path: Path
) -> np.ndarray:
    numbers = np.fromiter(map(_number, column), float, len(column))
    for row in np.flatnonzero(~np.isfinite(numbers)):
        if column[row].lower() not in special:
            found = f"'{column[row]}', not a finite number" if column[row] else "empty"
            raise InputError(f"{path}, line {lines[row]}: {name} is {found}.")
    return numbers


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan
