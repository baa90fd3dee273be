"""Fitting a network to examples, with early stopping."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.learning.networks import Perceptron, Weights
from hyperjax.learning.optimiser import descended, first_moments
from hyperjax.maths import choose
from hyperjax.programs import program, returned_by_programs

EPOCHS = 1500
_RATE, _PATIENCE, _GOAL = 0.01, 12, 4e-4
_BATCH = 256


class Examples(NamedTuple):
    inputs: Any
    targets: Any


@returned_by_programs
class Fit(NamedTuple):
    weights: Weights
    """Those with the least validation error."""
    errors: Array
    """The mean squared error in training and in validation, by epoch; NaN after the last."""
    epochs: Array


@program
def fit(training: Examples, validation: Examples, seed: Array, *, network: Perceptron) -> Fit:
    """Adam, until the error meets the goal or 12 epochs in a row do not validate better."""
    training, validation = jax.tree.map(jnp.float32, (training, validation))
    key = jax.random.key(seed)
    count = len(training.inputs)
    batch = min(_BATCH, count)

    def error(weights: Weights, examples: Examples) -> Array:
        return jnp.mean((network.apply(weights, examples.inputs) - examples.targets) ** 2)

    def step(carry: Any, rows: Array) -> Any:
        weights, moments = carry
        slopes = jax.grad(error)(weights, jax.tree.map(lambda x: x[rows], training))
        return descended(weights, slopes, moments, jnp.float32(_RATE)), None

    def epoch(carry: Any) -> Any:
        best, latest = carry
        order = jax.random.permutation(jax.random.fold_in(key, best.epochs), count)
        latest, _ = jax.lax.scan(step, latest, order[: count - count % batch].reshape(-1, batch))
        errors = jnp.array([error(latest[0], training), error(latest[0], validation)])
        weights = choose((errors[1] >= best.errors[:, 1]).any(), best.weights, latest[0])
        return Fit(weights, best.errors.at[best.epochs].set(errors), best.epochs + 1), latest

    def goes_on(carry: Any) -> Array:
        _, errors, epochs = carry[0]
        failures = epochs - 1 - jnp.nanargmin(errors[:, 1])
        return (epochs < EPOCHS) & (failures < _PATIENCE) & ~(errors[:, 0] <= _GOAL).any()

    weights = network.init(key, training.inputs[0])
    start = Fit(weights, jnp.full((EPOCHS, 2), jnp.nan, jnp.float32), jnp.zeros((), int))
    return jax.lax.while_loop(goes_on, epoch, (start, (weights, first_moments(weights))))[0]
