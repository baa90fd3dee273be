"""Improving a policy by gradients through its own closed-loop flights."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from hyperjax.flight.equations import State
from hyperjax.flight.step import Node
from hyperjax.learning.optimiser import descended, first_moments
from hyperjax.policies.cases import TRAINING_WIDTH, Errors, dispersed
from hyperjax.policies.policy import Policy
from hyperjax.programs import program
from hyperjax.progress import Report
from hyperjax.scenarios.glide import Glide
from hyperjax.scenarios.optimum import Optimum

_FLIGHTS, _RATE, _WARM_UP = 8, 5e-3, 20
_REPORT_EVERY = 100

# The steps together may last this many times the nominal flight. They shorten where lift and drag
# give more than the gentle acceleration, in m/s².
_STEPS, _LONGEST, _GENTLE = 512, 1.25, 12.0

# Penalties, in percent of the nominal distance: for each second spent 1% over the heat limit, 1 km
# outside the altitudes or pulling 1 m/s², and for ending 1 km off. Each grows as a square.
_HOT, _ASTRAY, _PULLING, _MISSED = 0.01, 0.05, 1e-5, 0.3
_HEAT_MARGIN = 0.003


def improve(
    glide: Glide,
    policy: Policy,
    nominal: Optimum,
    steps: int,
    generator: np.random.Generator,
    report: Report,
) -> Policy:
    """Each step flies new cases."""
    moments = first_moments(policy.weights)
    scales = (nominal.time, nominal.x + nominal.y)
    for step in range(steps):
        if step % _REPORT_EVERY == 0:
            report(f"Improving it in closed loop: step {step} of {steps}")
        errors = dispersed(generator, _FLIGHTS, TRAINING_WIDTH)
        rate = np.float32(_RATE * min((step + 1) / _WARM_UP, 1.01 - step / steps))
        weights, moments = jax.device_get(_descend(glide, policy, scales, errors, moments, rate))
        policy = policy.with_weights(weights)
    return policy


@program
def _descend(
    glide: Glide, policy: Policy, scales: Any, errors: Errors, moments: Any, rate: Array
) -> Any:
    def mean_loss(weights: Any) -> Array:
        closed = glide.replace(feedback=policy.with_weights(weights))
        return jax.vmap(lambda case: loss(case.applied_to(closed), *scales))(errors).mean()

    # Only a gradient's direction counts, so that one wild flight cannot undo the training.
    slopes = jax.grad(mean_loss)(policy.weights)
    size = optax.tree.norm(slopes)
    slopes = jax.tree.map(lambda x: jnp.where((size > 0) & (size < jnp.inf), x / size, 0), slopes)
    return descended(policy.weights, slopes, moments, rate)


def loss(glide: Glide, time: Array, distance: Array) -> Array:
    """The percentage of the nominal `distance` that a flight loses, and its penalties."""
    end, (sizes, altitudes, heats, pulls) = fly_coarsely(glide, _LONGEST * time / _STEPS)
    low, high = glide.vehicle.limits("altitude")
    hot = jnp.where(heats > 0, 100 * jax.nn.relu(heats / glide.heat_limit - 1 + _HEAT_MARGIN), 0)
    astray = jax.nn.relu(jnp.maximum(low - altitudes, altitudes - high)) / 1e3
    missed = (end.altitude - glide.terminal_altitude) / 1e3
    penalty = sizes @ (_HOT * hot**2 + _ASTRAY * astray**2 + _PULLING * pulls**2)
    return 100 * (1 - (end.x + end.y) / distance) + jnp.log1p(penalty + _MISSED * missed**2)


def fly_coarsely(glide: Glide, size: Array) -> tuple[State, tuple[Array, ...]]:
    """The simulator's equations in midpoint steps of one size, which are cheap to differentiate."""
    glide = glide.unchecked(sweep_lag=jnp.maximum(glide.sweep_lag, size))
    airframe, zero = glide.airframe(), jnp.zeros(())

    def step(state: State, _: None) -> Any:
        piece = glide.piece(airframe, zero, Node(zero, state, None))
        first = piece.evaluate(zero, state, None)
        fuel = glide.vehicle.fuel_left(state.mass)
        force = jnp.hypot(first.values["lift"], first.values["drag"])
        longest = size / jax.lax.stop_gradient(jnp.maximum(force / state.mass / _GENTLE, 1))
        taken = jnp.minimum(
            _time_to_spend(state.speed - glide.terminal_speed, -first.rates.speed, longest),
            _time_to_spend(fuel + 1e-6, -first.rates.mass, longest),
        )
        middle = jax.tree.map(lambda x, rate: x + taken / 2 * rate, state, first.rates)
        rates = piece.evaluate(zero, middle, None).rates
        after = jax.tree.map(lambda x, rate: x + taken * rate, state, rates)
        return after, (
            abs(taken),
            state.altitude,
            first.values["heat"],
            first.rates.path_angle * state.speed,
        )

    start = jax.tree.map(lambda x: jnp.asarray(x, float), glide.start()[0].state)
    return jax.lax.scan(step, start, length=_STEPS)


def _time_to_spend(amount: Array, rate: Array, longest: Array) -> Array:
    soon = (rate > 0) & (amount < rate * longest)
    return jnp.where(soon, jnp.maximum(amount / jnp.where(soon, rate, 1), -longest), longest)
