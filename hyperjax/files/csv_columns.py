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
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class Columns(NamedTuple):
    values: dict[str, np.ndarray]
    lines: np.ndarray
    """The line of the file on which each row stands."""


def plain_name(heading: str) -> str:
    """`Alpha (deg)` and `ALPHA_DEG` both become `alpha_deg`."""
    return "_".join(re.findall(r"[^\W_]+", heading.lower().replace("°", " deg")))


def read_columns(path: Path, known: Collection[str]) -> Columns:
    """Read every named column. The header is the line with the most `known` names."""
    text = read_text(path)
    try:
        separator, header_line = _find_header(text, known, path)
        rows = (row for row in _rows(text, separator) if row[0] >= header_line)
        _, header = next(rows)
        names = [plain_name(heading) for heading in header]
        lines, cells = _body(rows, names, path)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table: {error}.") from None

    columns = {}
    for index, (name, column) in enumerate(zip(names, zip(*cells, strict=True), strict=True)):
        if name in columns:
            raise InputError(f"{path} has two columns named {name}.")
        if name:
            columns[name] = column
        elif index > 0 and any(column):  # An unnamed first column numbers the rows.
            raise InputError(f"Column {index + 1} of {path} has values but no name.")
    for name in columns.keys() - known:
        raise InputError(f"{path}: {unknown('column', name, known)}")
    _check_decimal_mark(columns, lines, separator, path)
    values = {name: _numbers(column, name, lines, path) for name, column in columns.items()}
    return Columns(values, np.array(lines))


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something and is no comment, less its trailing empty cells."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("#"):
            yield reader.line_num, cells


def _find_header(text: str, known: Collection[str], path: Path) -> tuple[str, int]:
    top = "\n".join(text.split("\n", _MAX_LINES_ABOVE_HEADER)[:_MAX_LINES_ABOVE_HEADER])
    candidates = []
    for separator in _SEPARATORS:
        for line, cells in _rows(top, separator):
            names = [plain_name(cell) for cell in cells if cell]
            matches = sum(name in known for name in names)
            # A title can mention every column, but among other words.
            candidates.append((matches * matches / len(names), -line, separator))
    score, line, separator = max(candidates, key=lambda c: c[:2], default=(0, 0, ""))
    if not score:
        raise InputError(f"{path} has no header row that names any of: {', '.join(known)}.")
    return separator, -line


def _body(
    rows: Iterator[tuple[int, list[str]]], names: list[str], path: Path
) -> tuple[list[int], list[list[str]]]:
    lines, body = [], []
    for line, cells in rows:
        if len(cells) != len(names):
            raise InputError(
                f"{path} is ragged: line {line} has {len(cells)} values, "
                f"but the header names {len(names)} columns."
            )
        lines.append(line)
        body.append(cells)
        if len(body) > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    if not body:
        raise InputError(f"{path} has a header but no rows.")
    return lines, body


def _check_decimal_mark(
    columns: dict[str, tuple[str, ...]], lines: list[int], separator: str, path: Path
) -> None:
    """A comma, or a point in a semicolon file, is decimal only if some number proves it."""
    for mark in ",." if separator == ";" else ",":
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


def _numbers(column: tuple[str, ...], name: str, lines: list[int], path: Path) -> np.ndarray:
    numbers = np.fromiter(map(_number, column), float, len(column))
    for row in np.flatnonzero(~np.isfinite(numbers)):
        found = f"'{column[row]}', not a finite number" if column[row] else "empty"
        raise InputError(f"{path}, line {lines[row]}: {name} is {found}.")
    return numbers


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan
