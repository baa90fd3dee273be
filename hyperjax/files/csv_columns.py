"""Columns of numbers from a CSV file, however it was saved."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from hyperjax.errors import InputError, unknown
from hyperjax.files import csv_cells
from hyperjax.files.csv_cells import Columns, is_number, number_in, plain_name, rows_of
from hyperjax.files.text import read_text

_INFINITIES = ("inf", "infinity")
_MEASURE = re.compile(r"[-+−.]*\d[\d.,\s]*(?:[°%]|[a-zA-Z/]{1,3})?")
_GAPS = ("", "nan", "na", "n/a", "#n/a")


def read_columns(
    path: Path, known: Collection[str], *, infinities: bool = False, gaps: bool = False
) -> Columns:
    """Read the `known` columns. Others may hold remarks, but no numbers that could matter.

    With `gaps`, an empty cell is NaN.
    """
    text = read_text(path)
    separator, header_line, names = _find_header(csv_cells.top_of(text), known, path)
    rows = (row for row in rows_of(text, separator, path) if row[0] > header_line)
    lines, cells = _body(rows, names, known, gaps and separator != " ", path)

    columns = {}
    for index, (name, column) in enumerate(zip(names, zip(*cells, strict=True), strict=True)):
        numbers_rows = index == 0 and not name
        if name in columns:
            raise InputError(f"{path} has two columns named {name}.")
        if name in known:
            columns[name] = column
        elif not numbers_rows and _could_matter(name, column, known):
            raise InputError(f"{path}: {unknown('column', name, known)} Rename or delete it.")
    every_cell = [cell for column in columns.values() for cell in column]
    csv_cells.check_decimal_mark(every_cell, lines * len(columns), separator, path)
    return csv_cells.as_numbers(columns, lines, path, _INFINITIES * infinities + _GAPS * gaps)


def _could_matter(name: str, cells: Sequence[str], known: Collection[str]) -> bool:
    """It holds a number, or has nearly a known name and something like `24 km`."""
    nearly_known = name.partition("_")[0] in {key.partition("_")[0] for key in known}
    return any(np.isfinite(number_in(x)) or (nearly_known and _MEASURE.fullmatch(x)) for x in cells)


def _find_header(top: str, known: Collection[str], path: Path) -> tuple[str, int, list[str]]:
    """The separator, line and names of the first row that is richest in known names."""
    candidates = []
    for separator in csv_cells.SEPARATORS:
        rows = [*rows_of(top, separator, path, whole=False)]
        for place, (line, cells) in enumerate(rows):
            headings = [cell for cell in cells if cell != "#" or separator != " "]
            names = [*map(plain_name, headings)]
            if matches := [index for index, name in enumerate(names) if name in known]:
                # A title can mention every column, but among other words, and heads no numbers.
                richness = len(matches) ** 2 / sum(map(bool, headings))
                below = (row[i] for _, row in rows[place + 1 :] for i in matches if i < len(row))
                rank = (not any(map(is_number, below)), -richness, line, -len(names))
                candidates.append((rank, line, separator, names))
    if not candidates:
        raise InputError(f"{path} has no header row that names any of: {', '.join(known)}.")
    _, line, separator, names = min(candidates, key=lambda candidate: candidate[0])
    if len(names) == 1 and not set(top.split("\n")[line - 1]) & set(",;|"):
        separator = "\t"  # Under one lone heading, a comma can only be part of a number.
    return separator, line, names


def _body(
    rows: Iterator[tuple[int, list[str]]],
    names: list[str],
    known: Collection[str],
    short_rows: bool,
    path: Path,
) -> tuple[list[int], list[list[str]]]:
    wanted = [index for index, name in enumerate(names) if name in known]
    needed = 1 if short_rows else 1 + wanted[-1]
    lines, body = [], []
    for line, cells in rows:
        repeats_header = cells[0][:1].isalpha() and list(map(plain_name, cells)) == names
        if csv_cells.is_comment(cells):
            fits = names[0] and wanted[-1] < len(cells) <= len(names)
            if fits and all(is_number(cells[index]) for index in wanted):
                raise InputError(
                    f"{path}, line {line}: '{cells[0]}' could begin a comment or name a row. "
                    "Remove the row or its #."
                )
            continue
        if repeats_header:
            continue
        if not needed <= len(cells) <= len(names):
            raise InputError(
                f"{path} is ragged: line {line} has {len(cells)} values, "
                f"but the header names {len(names)} columns."
            )
        lines.append(line)
        body.append(cells + [""] * (len(names) - len(cells)))
        if len(body) > csv_cells.MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {csv_cells.MAX_ROWS:,} rows.")
    if not body:
        raise InputError(f"{path} has a header but no rows.")
    return lines, body
