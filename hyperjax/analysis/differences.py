"""Finite differences of a scenario's outputs and of their exact derivatives."""

from typing import Any

import jax
import numpy as np

from hyperjax.analysis.inputs import Input, with_values
from hyperjax.analysis.slopes import Linearised, Slopes
from hyperjax.scenarios.scenario import Scenario
from hyperjax.units import ONE


def size_of(entry: Input) -> float:
    """What a small change in one number is small against."""
    unit, size = entry.quantity.unit, abs(float(entry.value))
    if entry.place.entry:
        size = max(size, 0.1 * abs(entry.whole).max())
    return (size or 1.0) if unit is ONE else max(size, unit.in_si)


def differences(scenario: Scenario, model: Linearised, entry: Input, share: float) -> Slopes:
    """Of second order: central, or one-sided where the other side fails. NaN if both do."""
    step = share * size_of(entry)
    if not np.isfinite(step):
        return jax.tree.map(np.zeros_like, model.slopes)

    def moved(steps: int) -> Slopes:
        value = np.asarray(entry.value + steps * step)
        return model.nearby(with_values(scenario, [entry.place], [value]))

    def combined(weights: Any, *points: Slopes) -> Slopes:
        return jax.tree.map(lambda *x: np.tensordot(weights, x, 1) / (2 * step), *points)

    above, below = moved(1), moved(-1)
    if np.isnan(below.values).any():
        return combined([-3, 4, -1], model.slopes, above, moved(2))
    if np.isnan(above.values).any():
        return combined([3, -4, 1], model.slopes, below, moved(-2))
    return combined([1, -1], above, below)
