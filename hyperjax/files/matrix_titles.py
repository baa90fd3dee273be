"""What a matrix holds, by the words above it."""

import re
from collections.abc import Collection

from hyperjax.errors import InputError
from hyperjax.files.csv_cells import plain_name

# Any other word beside a name may change its meaning, as in "CD x 1000" or "CL slope".
_BEFORE = r"(?:(?:table|matrix|of|the|lift|drag|coefficient)_)*"
_AFTER = r"(?:_(?:table|matrix|data|values))*(?:_(?:of|for|at|from|vs|by|against)(?:_.*)?)?"
_SCALES = re.compile(r"(?<![a-z])(?:kn|lbf?|counts|percent)(?![a-z])|[x×*] ?10{2,}\b|[x×*] ?1e\d")
_SPELT_OUT = {"lift_coefficient": "cl", "drag_coefficient": "cd", "specific_impulse": "isp"}


def words_in(text: str) -> set[str]:
    return {*re.findall("[a-z]+", plain_name(text))}


def outputs_of(
    titles: list[list[str]], width: int, outputs: Collection[str], file_name: str, where: str
) -> list[str]:
    """That of each column: from the corner, else the first title about any, else the file name."""
    stems, any_output = {name.partition("_")[0] for name in outputs}, f"({'|'.join(outputs)})"
    lines = [" ".join(cells).strip() for cells in titles]

    def named(line: str) -> str | None:
        found = re.fullmatch(_BEFORE + any_output + _AFTER, plain_name(line))
        found = found or re.fullmatch(_BEFORE + any_output + _AFTER, _shortened(line))
        return found and found[1]

    def refusal(line: str) -> InputError:
        said = f", and has '{line}'" if line else ""
        return InputError(
            f"{where}: this matrix must say what it holds, with its unit{said}. "
            f"On the line above it, write one of: {', '.join(outputs)}."
        )

    about = (i for i, x in enumerate(lines) if stems & words_in(_shortened(x)) or (x and not i))
    if (nearest := next(about, None)) is None:
        found = re.fullmatch(f"(?:.*?_)??{any_output}{_AFTER}", plain_name(file_name))
        if not found or len(stems & words_in(file_name)) > 1:
            raise refusal("")
        names = [found[1]] * width
    else:
        names = [*map(plain_name, titles[nearest][1:])]
        if len(names) != width or not {*names} <= {*outputs}:
            if (name := named(lines[nearest])) is None:
                raise refusal(lines[nearest])
            names = [name] * width
    for line in lines:
        scales = {*_SCALES.findall(line.lower())} - words_in(" ".join(names))
        if scales or named(line) not in (None, *names):
            raise refusal(line)
    return names


def _shortened(line: str) -> str:
    return re.sub("|".join(_SPELT_OUT), lambda words: _SPELT_OUT[words[0]], plain_name(line))
