r"""Tables laid out as matrices: one axis down the side, and another along the top.

cl
mach \ alpha_deg,     0,     5
               5, 0.012, 0.033
               7, 0.010, 0.028
"""

import itertools
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hyperjax.errors import InputError
from hyperjax.files import csv_cells
from hyperjax.files.csv_cells import Columns, number_in, plain_name, rows_of
from hyperjax.files.text import read_text

_HEADING = re.compile(r"(\D*?)([-+−]?[.,]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?)([^\d;|\t]*)", re.I)


class _Head(NamedTuple):
    label: str
    """The corner, and any words that every heading has around its number."""
    numbers: list[str]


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
        rows = rows_of(csv_cells.top_of(text), separator, path)
        heads = filter(None, (_head(cells, separator, stems) for _, cells in rows))
        return max((len(head.numbers) for head in heads), default=0)

    separator = max(csv_cells.SEPARATORS, key=widest_head)
    if not widest_head(separator):
        return []
    matrices = _matrices(text, separator, stems, path)
    rows = [row for x in matrices for row in [(x.line, x.head.numbers), *x.rows]]
    lines, cells = zip(*((line, cell) for line, row in rows for cell in row), strict=True)
    csv_cells.check_decimal_mark(cells, lines, separator, path)
    return [table for matrix in matrices for table in _tables(matrix, axes, outputs, path)]


def _head(cells: list[str], separator: str, stems: set[str]) -> _Head | None:
    """A head is a corner that mentions an axis, and then two numbers or more."""
    if not math.isnan(number_in(cells[0])):
        return None
    width = 1
    if separator == " ":
        width = len([*itertools.takewhile(lambda x: not _HEADING.fullmatch(x), cells)])
    parts = [match.groups() for cell in cells[width:] if (match := _HEADING.fullmatch(cell))]
    words = {f"{before} {after}" for before, _, after in parts}
    if len(parts) < max(2, len(cells) - width) or len(words) > 1:
        return None
    label = plain_name(" ".join([*cells[:width], *words]))
    return _Head(label, [x[1] for x in parts]) if stems & {*label.split("_")} else None


def _matrices(text: str, separator: str, stems: set[str], path: Path) -> list[_Matrix]:
    matrices: list[_Matrix] = []
    words: list[list[str]] = []
    size = 0
    for line, cells in rows_of(text, separator, path):
        if head := _head(cells, separator, stems):
            matrices.append(_Matrix(line, head, words[::-1]))
            words = []
        elif matrices and _holds_data(cells, len(matrices[-1].head.numbers)):
            if not matrices[-1].rows:
                matrices[-1].subtitles = words
            matrices[-1].rows.append((line, cells))
            words, size = [], size + len(cells) - 1
            if size > csv_cells.MAX_ROWS:
                raise InputError(
                    f"{path} has more than the limit of {csv_cells.MAX_ROWS:,} values."
                )
        else:
            words.append(cells)
    return matrices


def _holds_data(cells: list[str], width: int) -> bool:
    numbers = (not math.isnan(number_in(cell)) for cell in cells)
    return next(numbers) or (not csv_cells.is_comment(cells) and 2 * sum(numbers) > width)


def _tables(
    matrix: _Matrix, axes: Collection[str], outputs: Collection[str], path: Path
) -> Iterator[Columns]:
    where, headings = f"{path}, line {matrix.line}", matrix.head.numbers
    down, across = _axes_of(matrix, axes, where)
    if not matrix.rows:
        raise InputError(f"{where}: this matrix has no rows.")
    for line, cells in matrix.rows:
        if len(cells) != len(headings) + 1:
            raise InputError(
                f"{path} is ragged: line {line} has {len(cells) - 1} values, "
                f"but line {matrix.line} heads {len(headings)} columns."
            )
    names = _outputs_of(matrix, outputs, path.stem, where)
    for name in dict.fromkeys(names):
        own = [index for index, other in enumerate(names) if other == name]
        flat = ((n, x[0], headings[i], x[i + 1]) for n, x in matrix.rows for i in own)
        lines, *columns = zip(*flat, strict=True)
        named = dict(zip((down, across, name), columns, strict=True))
        yield csv_cells.as_numbers(named, lines, path)


def _axes_of(matrix: _Matrix, axes: Collection[str], where: str) -> tuple[str, str]:
    """Those of the rows and of the columns.

    If the corner names one, a cell below it may name the rows', or one above it the columns'.
    """

    def among(rows: list[list[str]]) -> list[str]:
        rows = [row for row in rows if all(math.isnan(number_in(cell)) for cell in row)]
        cells = dict.fromkeys(plain_name(cell) for row in rows for cell in row)
        return [cell for cell in cells if cell in axes and cell not in named]

    named = _mentioned(matrix.head.label, axes)
    if len(named) == 1:
        named = [*among(matrix.subtitles), *named, *among(matrix.titles)]
    if len(named) != 2:
        raise InputError(
            f"{where}: this matrix needs two axes, each with its unit, and names "
            f"{' and '.join(named) or 'none'}. Name the rows and then the columns in its corner, "
            f"as in mach \\ alpha_deg. Choose from: {', '.join(axes)}."
        )
    return named[0], named[1]


def _outputs_of(matrix: _Matrix, outputs: Collection[str], file_name: str, where: str) -> list[str]:
    """That of each column: from the corner, else the nearest title with any, else the file name."""
    width = len(matrix.head.numbers)
    for cells in ([matrix.head.label], *matrix.titles, [file_name]):
        names = [*map(plain_name, cells[1:])]
        if len(names) == width and {*names} <= {*outputs}:
            return names
        if named := _mentioned(plain_name(" ".join(cells)), outputs):
            break
    if len(named) != 1:
        raise InputError(
            f"{where}: this matrix must say what it holds, with its unit, and names "
            f"{' and '.join(named) or 'nothing'}. On the line above it, write one of: "
            f"{', '.join(outputs)}."
        )
    return named * width


def _mentioned(words: str, names: Collection[str]) -> list[str]:
    """In the order of their first mention."""
    return [*dict.fromkeys(re.findall(f"(?<=_)(?:{'|'.join(names)})(?=_)", f"_{words}_"))]
