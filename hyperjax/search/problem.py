"""What a search is given, and what it returns."""

import abc
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.programs import returned_by_programs

MAX_COUNT = 1_000_000
"""The most members or generations that a search takes."""

_INFEASIBLE = 1e100


class Problem(NamedTuple):
    """Maximise a value of a vector between `low` and `high`, keeping constraints at or below 0."""

    evaluate: Callable[[Array], tuple[Array, Array]]
    """Returns the value and a vector of constraints, which are best scaled to about 1."""
    start: Array
    low: Array
    high: Array
    spread: Array | None = None
    """How far from the start a population begins. By default it fills the box."""
    step_cap: Array | None = None
    """The most that a particle moves in a generation. By default a fifth of the box."""

    @property
    def width(self) -> Array:
        return self.high - self.low


@returned_by_programs
class Found(NamedTuple):
    best: Array
    progress: Array
    """The best feasible value after each iteration; NaN before the first and after the last."""
    evaluations: Array
    converged: Array


class Method(eqx.Module):
    name: ClassVar[str]
    uses_gradients: ClassVar[bool] = False

    @abc.abstractmethod
    def maximize(self, problem: Problem, key: Array) -> Found:
        """Run the whole search as one traceable function."""


def cost(value: Array, constraints: Array) -> Array:
    """Lower is better: feasible points by value, then the rest by how infeasible they are."""
    violation = jnp.maximum(constraints, 0).sum()
    ranked = jnp.where(violation > 0, _INFEASIBLE * (1 + violation), -value)
    return jnp.where(jnp.isnan(violation) | jnp.isnan(ranked), jnp.inf, ranked)


def costs(problem: Problem, population: Array) -> Array:
    return jax.vmap(lambda x: cost(*problem.evaluate(x)))(population)


def feasible_value(cost: Array) -> Array:
    return jnp.where(cost < _INFEASIBLE, -cost, jnp.nan)
