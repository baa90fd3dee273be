"""Seeded batches of flights, each posed for hyperjax, numba and SciPy."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

import hyperjax as hj
from benchmarks import with_numba, with_scipy


class Workload(NamedTuple):
    name: str
    cases: tuple[np.ndarray, ...]
    """Arrays with one row per flight."""
    hyperjax: Callable
    """One flight's distances in metres, from the tolerance and its rows."""
    numba: Callable
    """Given a method's name, the function that flies a batch."""
    scipy: Callable


def workloads(size, seed):
    random = np.random.default_rng(seed)

    def around(*centres, spread=0.05):
        return np.array(centres) * random.uniform(1 - spread, 1 + spread, (size, len(centres)))

    level = (around(1, 1, 6), np.zeros((size, 1)), around(25e3), around(0.3, spread=0.5))
    scheduled = (
        around(1, 1, 6),
        np.tile(np.linspace(0, 1900, 21), (size, 1)),
        around(23e3) + np.cumsum(random.uniform(0, 250, (size, 21)), axis=1),
        around(*[0.38] * 21, spread=0.2),
    )
    glides = (around(1, 1, np.radians(10), np.radians(70)),)
    cruise = (_cruise, with_numba.cruise_ranges, with_scipy.cruise_range)
    return [
        Workload("waverider, level", level, *cruise),
        Workload("waverider, 20 segments", scheduled, *cruise),
        Workload("morphing-glider", glides, _glide, with_numba.glide_tracks, _scipy_glide),
    ]


def _cruise(tolerance, numbers, times, altitudes, deflections):
    def control(values):
        return hj.Schedule(times, values) if times.size > 1 else values[0]

    cruise = hj.Cruise(
        lift_scale=numbers[0],
        drag_scale=numbers[1],
        mach=numbers[2],
        altitude=control(altitudes),
        deflection=control(deflections),
    )
    return hj.simulate(cruise, tolerance=tolerance).range


def _glide(tolerance, numbers):
    glide = hj.Glide(
        lift_scale=numbers[0], drag_scale=numbers[1], alpha=numbers[2], wing_sweep=numbers[3]
    )
    flight = hj.simulate(glide, tolerance=tolerance)
    return jnp.stack([flight.x, flight.y])


def _scipy_glide(numbers, method, tolerance):
    return with_scipy.glide(numbers, method, tolerance).y[4:, -1]
