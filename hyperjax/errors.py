"""The two ways in which a call can fail."""

import difflib
import numbers
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """A name, value or file that cannot be used."""


class FlightError(RuntimeError):
    """A flight or an optimisation that has no valid answer. `status` names the kind of failure."""

    def __init__(self, message: str, status: str = "failed") -> None:
        super().__init__(message)
        self.status = status


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return InputError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(names)}.")


def entry_of(owner: object, field: str, name: str) -> Any:
    """For `__getattr__`: the entry of a dictionary that `owner` holds, if it is built yet."""
    entries = vars(owner).get(field, {})
    if name not in entries:
        kind = type(owner).__name__
        raise AttributeError(f"{kind} has no '{name}'. Its {field}: {', '.join(entries)}.")
    return entries[name]


def whole_number(name: str, value: Any, low: float, high: float) -> int:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high or value % 1:
        raise InputError(
            f"{name} is {value!r}; allowed: whole numbers from {low:.0f} to {high:.0f}."
        )
    return int(float(value))
