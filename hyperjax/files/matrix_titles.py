"""What a matrix holds, by the words above it."""

import re
from collections.abc import Collection

from hyperjax.errors import InputError
from hyperjax.files.csv_cells import is_comment, plain_name

# Any other word beside a name may change its meaning, as in "CD x 1000" or "CL slope".
_BEFORE = r"(?:(?:table|matrix|of|the|lift|drag|coefficient)_)*"
_AFTER = r"(?:_(?:of|for|at|from|vs|by|against|table|matrix|data|values)(?:_.*)?)?"
_SPELT_OUT = {"lift_coefficient": "cl", "drag_coefficient": "cd"}
_FACTOR = re.compile(r"(?<!\w)(?<!\d )(?:[x×*] ?|X )(?:10[0^⁻²³⁴-⁹]|1[eE]-?\d)")
_UNIT = re.compile(r"(?:\bin |\(|\bunits?\W+)(%|(?:percent|counts|kn|lbf|n ?s/kg)\b)", re.I)


def words_in(text: str) -> set[str]:
    return {*re.findall("[a-z]+", plain_name(text))}


def outputs_of(
    titles: list[list[str]], width: int, outputs: Collection[str], file_name: str, where: str
) -> list[str]:
    """That of each column: from the corner, else the first title about any, else the file name.

    `titles` begins with what the corner says beside its axes.
    """
    stems = {name.partition("_")[0] for name in outputs}
    about = (x for x in titles if stems & words_in(" ".join(x)) or (x is titles[0] and x[0]))
    cells = next(about, [])
    names = [*map(plain_name, cells[1:])]
    if len(names) != width or not {*names} <= {*outputs}:
        name = _named(cells, outputs) if cells else _implied(titles, file_name, outputs)
        if name is None:
            said = f", and has '{' '.join(cells).strip()}'" if cells else ""
            raise InputError(
                f"{where}: this matrix must say what it holds, with its unit{said}. "
                f"On the line above it, write one of: {', '.join(outputs)}."
            )
        names = [name] * width
    for title in titles:
        overruled = cells and is_comment(cells) and not is_comment(title)
        if _rescales(title, names) or (overruled and _named(title, outputs) not in (None, *names)):
            raise InputError(
                f"{where}: this matrix would be read as plain {names[0]}, but has "
                f"'{' '.join(title).strip()}' above it. Convert its numbers, or remove that line."
            )
    return names


def _named(title: list[str], outputs: Collection[str]) -> str | None:
    found = re.fullmatch(f"{_BEFORE}({'|'.join(outputs)}){_AFTER}", plain_name(" ".join(title)))
    return found[1] if found else None


def _implied(titles: list[list[str]], file_name: str, outputs: Collection[str]) -> str | None:
    """By a title in whole words, or else by the end of the file's name."""
    for title in titles:
        if name := _SPELT_OUT.get(plain_name(" ".join(title))):
            return name
    found = re.fullmatch(f"(?:.*?_)??({'|'.join(outputs)})({_AFTER})", plain_name(file_name))
    return found[1] if found and not words_in(found[2]) & {*outputs} else None


def _rescales(title: list[str], names: list[str]) -> bool:
    line = " ".join(title)
    units = (plain_name(unit) or unit for unit in _UNIT.findall(line))
    return bool(_FACTOR.search(line)) or any(unit not in " ".join(names) for unit in units)
