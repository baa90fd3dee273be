"""A network as a glide's feedback, and its file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.environment.atmosphere import atmosphere
from hyperjax.environment.earth import EARTH
from hyperjax.errors import InputError
from hyperjax.files.weights import filled, load_arrays, save_arrays
from hyperjax.flight.equations import State
from hyperjax.learning.networks import Perceptron, Weights
from hyperjax.maths import log
from hyperjax.model import Number
from hyperjax.scenarios.glide import Controls

_KIND = "policy"


def _altitude_and_speed(state: State) -> list[Array]:
    return [state.altitude, state.speed]


def _fuller_state(state: State) -> list[Array]:
    """Altitude comes in two more forms, which change little along a good glide.

    The wing sweep is left out: a network that sees it learns to command it back, and latches.
    """
    density, speed = log(atmosphere(state.altitude).density), log(state.speed)
    unborne = 1 - state.speed**2 * EARTH.curvature(state.altitude) / EARTH.gravity(state.altitude)
    lift_needed = log(unborne**2 + 1e-3) / 2 - density - 2 * speed
    heating = density / 2 + 3.15 * speed
    climb = state.speed * state.path_angle
    return [
        state.speed,
        state.altitude,
        state.heading,
        state.mass,
        climb,
        lift_needed,
        jnp.exp(heating),
    ]


INPUTS = {"altitude_and_speed": _altitude_and_speed, "fuller_state": _fuller_state}


@dataclass(frozen=True)
class Origin:
    """What a policy was trained for."""

    scenario: dict[str, Any] = field(hash=False, repr=False)
    seed: int = field(repr=False)


class Policy(eqx.Module):
    """`policy(time, state)` gives `Controls`, so that `Glide(feedback=policy)` flies it.

    Its float32 weights work in float64, since an adaptive integrator chases rounding errors.
    """

    weights: Weights
    input_scaling: Any
    output_scaling: Any
    """A centre and a half-width for each number."""
    sees: str = eqx.field(static=True)
    widths: tuple[int, ...] = eqx.field(static=True)
    bounded: bool = eqx.field(static=True)
    """Whether a last tanh keeps the commands within the output scaling."""
    origin: Origin = eqx.field(static=True)

    def __call__(self, time: Number, state: State) -> Controls:
        centre, half_width = self.output_scaling
        outputs = self.network.apply(self.weights, self.inputs(state))
        return Controls(*jnp.unstack(centre + half_width * outputs, axis=-1))

    def __repr__(self) -> str:
        return f"Policy(sees {self.sees}, hidden layers {self.widths})"

    @property
    def network(self) -> Perceptron:
        return Perceptron(self.widths, len(Controls._fields), self.bounded)

    def inputs(self, state: State) -> Array:
        centre, half_width = self.input_scaling
        return (seen(self.sees, state) - centre) * (1 / half_width)

    def with_weights(self, weights: Weights) -> "Policy":
        return eqx.tree_at(lambda policy: policy.weights, self, weights)

    def save(self, path: str | Path) -> None:
        """Write a `.safetensors` file."""
        shape = {"sees": self.sees, "widths": self.widths, "bounded": self.bounded}
        save_arrays(path, _KIND, self, {"network": shape, **vars(self.origin)})


def seen(sees: str, state: State) -> Array:
    numbers = INPUTS[sees](jax.tree.map(lambda x: jnp.asarray(x, float), state))
    return jnp.stack(jnp.broadcast_arrays(*numbers), axis=-1)


def load_policy(path: str | Path) -> Policy:
    """Open what `Policy.save` wrote."""
    arrays, details = load_arrays(path, _KIND, "network", "scenario", "seed")
    try:
        sees, widths, bounded = (details["network"][x] for x in ("sees", "widths", "bounded"))
        inputs = jax.eval_shape(lambda: seen(sees, State._make([1.0] * len(State._fields))))
        network = Perceptron(tuple(widths), len(Controls._fields), bounded)
        weights = jax.eval_shape(lambda x: network.init(jax.random.key(0), x), inputs)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} is damaged: it does not describe a network.") from None
    scalings = np.zeros((2, inputs.size)), np.zeros((2, network.outputs))
    origin = Origin(details["scenario"], details["seed"])
    return filled(Policy(weights, *scalings, sees, network.widths, bounded, origin), arrays, path)
