r"""Tables laid out as matrices: one axis down the side, and another along the top.

cl
mach \ alpha_deg,     0,     5
               5, 0.012, 0.033
               7, 0.010, 0.028
"""

import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hyperjax.errors import InputError
from hyperjax.files import csv_cells
from hyperjax.files.csv_cells import Columns, is_number, plain_name, rows_of
from hyperjax.files.matrix_titles import outputs_of, words_in
from hyperjax.files.text import read_text

_NUMBER = r"[-+−]?[.,]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?"
_HAS_A_NUMBER = re.compile(rf"\D*{_NUMBER}[^\d;|\t]*", re.I)
_HEADING = re.compile(rf"([a-z_ ()°]*(?:[= ] *|(?=\d)))??({_NUMBER})([a-z_ ()°]*)", re.I)


class _Head(NamedTuple):
    corner: str
    headings: list[str]


@dataclass
class _Matrix:
    line: int
    head: _Head
    titles: list[list[str]]
    """The rows of words above the head, the nearest first."""
    subtitles: list[list[str]] = field(default_factory=list)
    """Those between the head and the numbers."""
    rows: list[tuple[int, list[str]]] = field(default_factory=list)


def read_matrices(path: Path, axes: Collection[str], outputs: Collection[str]) -> list[Columns]:
    """Each matrix in the file, with a row for each of its cells. It may have none."""
    text, stems = read_text(path), {axis.partition("_")[0] for axis in axes}

    def widest_head(separator: str) -> int:
        rows = _unindented(csv_cells.top_of(text), separator, path, whole=False)
        heads = filter(None, (_head(cells, separator, stems) for _, cells in rows))
        return max((len(head.headings) for head in heads), default=0)

    separator = max(csv_cells.SEPARATORS, key=widest_head)
    if not widest_head(separator):
        return []
    matrices = _matrices(text, separator, stems, path)
    return [x for matrix in matrices for x in _tables(matrix, axes, outputs, separator, path)]


def _unindented(
    text: str, separator: str, path: Path, *, whole: bool
) -> Iterator[tuple[int, list[str]]]:
    """The rows, less the empty columns to the left of all the numbers."""

    def indent(cells: list[str]) -> int:
        return next(index for index, cell in enumerate(cells) if cell)

    top = rows_of(csv_cells.top_of(text), separator, path, whole=False)
    margin = min((indent(x) for _, x in top if sum(map(is_number, x)) > 1), default=0)
    for line, cells in rows_of(text, separator, path, whole=whole):
        yield line, cells[min(margin, indent(cells)) :]


def _head(cells: list[str], separator: str, stems: set[str]) -> _Head | None:
    """A head mentions an axis, and has a corner and then two numbers or more."""
    if is_number(cells[0]):
        return None
    width = 1
    if separator == " ":
        width = len([*itertools.takewhile(lambda x: not _HAS_A_NUMBER.fullmatch(x), cells)])
    head = _Head(" ".join(cells[:width]), cells[width:])
    # Beside a corner that names both axes, a heading with no number is a fault to report.
    certain = separator != " " and "\\" in head.corner and len(stems & words_in(head.corner)) > 1
    enough = any if certain else all
    numbered = len(head.headings) > 1 and enough(map(_HAS_A_NUMBER.fullmatch, head.headings))
    return head if numbered and stems & words_in(" ".join(cells[: width + 1])) else None


def _matrices(text: str, separator: str, stems: set[str], path: Path) -> list[_Matrix]:
    matrices: list[_Matrix] = []
    titles: list[list[str]] = []
    size, limit = 0, csv_cells.MAX_ROWS
    for line, cells in _unindented(text, separator, path, whole=True):
        if head := _head(cells, separator, stems):
            last = matrices[-1] if matrices else None
            if last and not last.rows and not stems & words_in(last.head.corner):
                matrices.pop()  # That was a title with numbers in it.
                titles = [*last.titles[::-1], [last.head.corner, *last.head.headings], *titles]
            matrices.append(_Matrix(line, head, titles[::-1]))
            titles = []
        elif matrices and _holds_data(cells, len(matrices[-1].head.headings)):
            words = [row for row in titles if not csv_cells.is_comment(row)]
            if not matrices[-1].rows:
                matrices[-1].subtitles = words
            elif words:
                raise InputError(f"{path}: '{words[0][0]}' interrupts a matrix above line {line}.")
            matrices[-1].rows.append((line, cells))
            titles, size = [], size + len(cells) - 1
            if size > limit:
                raise InputError(f"{path} has more than the limit of {limit:,} values.")
        else:
            titles.append(cells)
    return matrices


def _holds_data(cells: list[str], width: int) -> bool:
    numbers = map(is_number, cells)
    return next(numbers) or (
        len(cells) >= width and any(numbers) and not csv_cells.is_comment(cells)
    )


def _tables(
    matrix: _Matrix, axes: Collection[str], outputs: Collection[str], separator: str, path: Path
) -> Iterator[Columns]:
    where = f"{path}, line {matrix.line}"
    headings, words = _headings(matrix.head.headings, where)
    in_corner, down, across = _axes_of(matrix, words, axes, where)
    if not matrix.rows:
        raise InputError(f"{where}: this matrix has no rows.")
    for line, cells in matrix.rows:
        if len(cells) != len(headings) + 1:
            raise InputError(
                f"{path} is ragged: line {line} has {len(cells) - 1} values, "
                f"but line {matrix.line} heads {len(headings)} columns."
            )
    numbered = ((line, x) for line, row in [(matrix.line, headings), *matrix.rows] for x in row)
    lines, every_cell = zip(*numbered, strict=True)
    csv_cells.check_decimal_mark(every_cell, lines, separator, path)
    titles = [[in_corner], *matrix.subtitles, *matrix.titles]
    names = outputs_of(titles, len(headings), outputs, path.stem, where)
    for name in dict.fromkeys(names):
        own = [index for index, other in enumerate(names) if other == name]
        flat = ((n, x[0], headings[i], x[i + 1]) for n, x in matrix.rows for i in own)
        lines, *columns = zip(*flat, strict=True)
        named = dict(zip((down, across, name), columns, strict=True))
        yield csv_cells.as_numbers(named, lines, path)


def _headings(cells: list[str], where: str) -> tuple[list[str], str]:
    """Their numbers, and the words that each has around its number."""
    parts: list[tuple[str, str]] = []
    for cell in cells:
        match = _HEADING.fullmatch(cell)
        words = match and plain_name(f"{match[1] or ''} {match[3]}")
        if not match:
            raise InputError(f"{where}: write the heading '{cell}' as a plain number.")
        if parts and words != parts[0][1]:
            raise InputError(f"{where}: write '{cells[0]}' and '{cell}' as plain numbers.")
        parts.append((match[2], str(words)))
    return [number for number, _ in parts], parts[0][1]


def _axes_of(matrix: _Matrix, words: str, axes: Collection[str], where: str) -> tuple[str, ...]:
    """What else the corner says, and the axes of the rows and of the columns."""

    def among(rows: list[list[str]]) -> str:
        rows = [row for row in rows if not any(map(is_number, row))]
        names = {plain_name(cell) for row in rows for cell in row} & {*axes}
        return "_".join(sorted(names - {down}))

    *others, last = map(plain_name, re.split(r"[\\/]", matrix.head.corner))
    down, across = ("_".join(others), last) if others else (last, "")
    if not across and (below := among(matrix.subtitles)):
        down, across = below, down
    across = across or among(matrix.titles)
    if not words_in(words) <= words_in(across):
        across = plain_name(f"{across} {words}")
    found = re.fullmatch(f"(?:(.*?)_)??({'|'.join(axes)})", down)
    if not found or across not in axes or across == found[2]:
        raise InputError(
            f"{where}: this matrix needs two axes, each with its unit, and has '{down}' and "
            f"'{across}'. Name the rows and then the columns in its corner, as in "
            f"mach \\ alpha_deg. Choose from: {', '.join(axes)}."
        )
    return found[1] or "", found[2], across
