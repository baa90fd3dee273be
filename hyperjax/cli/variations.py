"""What `--vary` and `--correlate` say: values along an axis, distributions and correlations."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from hyperjax.errors import InputError, unknown
from hyperjax.parameters import MAX_CASES, SCENARIOS, VEHICLE_NUMBERS, Parameter
from hyperjax.units import by_key

_FORMS = {
    "normal": "MEAN:DEVIATION",
    "uniform": "LOW:HIGH",
    "triangular": "LOW:PEAK:HIGH",
    "lognormal": "MEDIAN:SIGMA",
}
DISTRIBUTIONS = ", ".join(f"{name}:{form}" for name, form in _FORMS.items())


def numbers_of(kind: str) -> list[Parameter]:
    return [x for x in (SCENARIOS[kind] | VEHICLE_NUMBERS).values() if not x.whole]


def variations(kind: str, texts: Iterable[str]) -> dict[str, Any]:
    """By key, an array or a SciPy distribution in the key's unit."""
    found = {}
    for key, text in pairs(texts, "--vary"):
        if key not in by_key(numbers_of(kind)):
            raise unknown("name", key, [x.key for x in numbers_of(kind)])
        name, _, arguments = text.lower().partition(":")
        is_distribution = name.isalpha() and arguments and name != "inf"
        found[key] = _distribution(name, arguments) if is_distribution else _values(text)
    return found


def correlations(texts: Iterable[str]) -> dict[Any, float]:
    return {
        tuple(name.strip() for name in names.split(",")): number(text)
        for names, text in pairs(texts, "--correlate")
    }


def pairs(texts: Iterable[str], option: str) -> list[tuple[str, str]]:
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"{option} is written NAME=VALUE, not '{text}'.")
        if name.lower() in found:
            raise InputError(f"{option} gives {name} twice.")
        found[name.lower()] = value
    return [*found.items()]


def number(text: str) -> float:
    try:
        if not math.isnan(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"'{text}' is not a number.")


def _values(text: str) -> np.ndarray:
    if ":" not in text:
        return np.array([*map(number, text.split(","))])
    numbers = [*map(number, text.split(":"))]
    if len(numbers) != 3 or not np.isfinite(numbers).all():
        raise InputError(f"A range is written LOW:HIGH:COUNT, all finite, not '{text}'.")
    low, high, count = numbers
    if count % 1 or not 1 <= count <= MAX_CASES:
        raise InputError(f"In '{text}', COUNT must be a whole number from 1 to {MAX_CASES:,}.")
    return np.linspace(low, high, int(count))


def _distribution(name: str, arguments: str) -> Any:
    if name not in _FORMS:
        raise unknown("distribution", name, _FORMS)
    numbers = [*map(number, arguments.split(":"))]
    if len(numbers) != len(_FORMS[name].split(":")):
        raise InputError(f"A {name} distribution is written {name}:{_FORMS[name]}.")
    from scipy import stats

    makers: dict[str, Callable[..., Any]] = {
        "normal": stats.norm,
        "uniform": lambda low, high: stats.uniform(low, high - low),
        "triangular": lambda low, peak, high: stats.triang(
            (peak - low) / (high - low or 1), low, high - low
        ),
        "lognormal": lambda median, sigma: stats.lognorm(sigma, scale=median),
    }
    return makers[name](*numbers)
