"""Controls that are continuous and piecewise linear in time."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.errors import InputError
from hyperjax.model import Number, Varying, array_module, as_float64, is_traced

NEVER = 1e7
"""A time, in seconds, at which a flight is taken to have no end."""

MAX_KNOTS = 100_000


class Schedule(Varying):
    """`values` at rising `times` (s), joined by straight lines and held beyond both ends."""

    times: Array
    values: Array

    def __init__(self, times: Any, values: Any) -> None:
        self.times = as_float64(times, "A schedule's times")
        self.values = as_float64(values, "A schedule's values")

    def __check_init__(self) -> None:
        if self.times.ndim != 1 or self.times.shape != self.values.shape or not self.times.size:
            raise InputError(
                "A schedule needs two lists of equal length, "
                f"not times of shape {self.times.shape} and values of shape {self.values.shape}."
            )
        if self.times.size > MAX_KNOTS:
            raise InputError(f"A schedule has at most {MAX_KNOTS} knots, not {self.times.size}.")
        if not is_traced(self.times) and not self.ordered:
            raise InputError("A schedule's times must be finite, and each later than the last.")

    @classmethod
    def from_rates(cls, start: Number, rates: Any, horizon: Number) -> "Schedule":
        """A start value and one rate (per second) for each of equal segments up to `horizon`."""
        if not len(rates):
            raise InputError("A schedule needs at least one rate.")
        xp = array_module(start, rates, horizon)
        rises = xp.asarray(rates) * horizon / len(rates)
        values = start + xp.concatenate([xp.zeros(1), xp.cumsum(rises)])
        return cls(horizon * np.linspace(0, 1, len(rates) + 1), values)

    @property
    def rates(self) -> Array:
        return (self.values[1:] - self.values[:-1]) / (self.times[1:] - self.times[:-1])

    @property
    def ordered(self) -> Any:
        return (self.times[1:] > self.times[:-1]).all() & (abs(self.times) < np.inf).all()

    def __call__(self, time: Any) -> Array:
        return jnp.interp(time, self.times, self.values)


class Line(NamedTuple):
    """The straight piece of a control that holds `until` its next knot."""

    origin: Number
    value: Number
    rate: Number
    until: Number

    def __call__(self, time: Array) -> Array:
        return self.value if self.origin is None else self.value + self.rate * (time - self.origin)


def values_at(control: Number | Schedule, times: Any) -> Array:
    return control(times) if isinstance(control, Schedule) else control * np.ones(np.shape(times))


def line_at(control: Number | Schedule, time: Array) -> Line:
    """The piece that begins at or before `time`."""
    if not isinstance(control, Schedule):
        return Line(None, control, jnp.zeros(()), NEVER)
    count = control.times.size
    method = "compare_all" if count <= 64 else "scan"
    passed = jnp.searchsorted(control.times, time, side="right", method=method)
    knots = jnp.stack([control.times, control.values], axis=-1)
    origin, value = knots[jnp.maximum(passed - 1, 0)]
    end, end_value = knots[jnp.minimum(passed, count - 1)]
    rate = (end_value - value) / jnp.where(end > origin, end - origin, 1)
    return Line(origin, value, rate, jnp.where(passed < count, end, NEVER))


def earliest(*times: Number) -> Array:
    """The least of `times`. In a tie the first one takes the whole derivative."""
    least = times[0]
    for time in times[1:]:
        least = jnp.where(time < least, time, least)
    return least
