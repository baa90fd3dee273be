"""Adam, with a learning rate that may change at each step."""

from typing import Any

import jax
import optax
from jax import Array

from hyperjax.learning.networks import Weights
from hyperjax.programs import returned_by_programs

_ADAM = optax.scale_by_adam()
returned_by_programs(optax.ScaleByAdamState)


def first_moments(weights: Weights) -> Any:
    return _ADAM.init(weights)


def descended(weights: Weights, slopes: Weights, moments: Any, rate: Array) -> tuple[Weights, Any]:
    steps, moments = _ADAM.update(slopes, moments)
    return jax.tree.map(lambda weight, step: weight - rate * step, weights, steps), moments
