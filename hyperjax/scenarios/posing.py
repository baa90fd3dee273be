"""What posing any scenario as an optimal-control problem takes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import Partial

from hyperjax.collocation.method import MESH_TOLERANCE
from hyperjax.collocation.problem import Constraint, Problem, Values
from hyperjax.environment.earth import EARTH
from hyperjax.flight.limits import Limit, tightest
from hyperjax.flight.schedule import Schedule, values_at
from hyperjax.model import Number
from hyperjax.scenarios.scenario import Scenario

STEEPEST = np.radians(89)
_GUESS_POINTS = 41


class Posed(NamedTuple):
    problem: Problem
    flown: Callable[[Values], Scenario]
    """The scenario that flies a solution's samples."""
    results: Callable[[Values], dict[str, Array]]
    """Those that the end of a solution gives."""
    mesh_tolerance: float = MESH_TOLERANCE


def ranges_of(limits: Sequence[Limit]) -> dict[str, tuple[Array, Array]]:
    return {limit.quantity: tightest(limits, limit.quantity)[1:3] for limit in limits}


def guess_of(control: Number | Schedule, duration: Number) -> Array:
    return values_at(control, duration * np.linspace(0, 1, _GUESS_POINTS))


def path_limits(point: Partial, limits: dict[str, Any], *names: str) -> dict[str, Constraint]:
    """Constraints on those of the values that `point(at)` reports which have limits."""
    return {
        name: Constraint(Partial(_READERS[name], point), *limits[name])
        for name in names
        if name in limits
    }


def rates_of(point: Partial, at: Values) -> dict[str, Array]:
    return point(at).rates._asdict()


def _heat(point: Partial, at: Values) -> Array:
    return point(at).values["heat"]


def _mach(point: Partial, at: Values) -> Array:
    return point(at).values["mach"]


_READERS = {"heat": _heat, "mach": _mach}


def one_sided(limits: dict[str, Any]) -> dict[str, Any]:
    """Heat and Mach cannot fall below zero, and a bound there would only repel the solver."""
    return limits | {
        name: (jnp.where(limits[name][0] > 0, limits[name][0], -jnp.inf), limits[name][1])
        for name in _READERS.keys() & limits.keys()
    }


def gliding_time(lift_to_drag: Callable[[Array], Array], first: Array, last: Array) -> Array:
    """Roughly how long an equilibrium glide takes to slow from the `first` speed to the `last`."""
    speeds = jnp.linspace(first, last, 16)
    gravity = EARTH.gravity(0.0)
    unborne = jnp.maximum(gravity - speeds**2 / EARTH.radius, 0.1 * gravity)
    ratios = jnp.nan_to_num(jax.vmap(lift_to_drag)(speeds)).clip(0.3, 30)
    return abs(first - last) * (ratios / unborne).mean() + 1
