"""Fully connected networks, whose weights are float32."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

Weights = Any
"""A network's arrays, in nested dictionaries."""

_SKIP_FROM, _SKIP_TO = 2, 4
_NEARLY_ZERO = nn.initializers.variance_scaling(1e-4, "fan_in", "uniform")
_UNIFORM = nn.initializers.lecun_uniform()


class Hidden(nn.Module):
    """Hidden layers. `skip` adds a projection of the third one's output to the fifth one's."""

    widths: tuple[int, ...]
    activation: Callable[[Array], Array] = nn.relu
    skip: bool = False

    @nn.compact
    def __call__(self, x: Array) -> Array:
        outputs: list[Array] = []
        for index, width in enumerate(self.widths):
            x = self.activation(nn.Dense(width, kernel_init=_UNIFORM, name=f"layer_{index}")(x))
            if self.skip and index == _SKIP_TO:
                projection = nn.Dense(width, use_bias=False, kernel_init=_UNIFORM, name="skip")
                x += projection(outputs[_SKIP_FROM])
            outputs.append(x)
        return x


class Perceptron(nn.Module):
    """Layers of tanh, the last only if `bounded`, computed in the precision of the input."""

    widths: tuple[int, ...]
    outputs: int
    bounded: bool

    @nn.compact
    def __call__(self, x: Array) -> Array:
        x = Hidden(self.widths, jnp.tanh, name="hidden")(x)
        x = nn.Dense(self.outputs, kernel_init=_UNIFORM, name="output")(x)
        return jnp.tanh(x) if self.bounded else x


class Actor(nn.Module):
    widths: tuple[int, ...]
    actions: int
    skip: bool

    def __call__(self, observation: Array) -> Array:
        return jnp.tanh(self.drive(observation))

    @nn.compact
    def drive(self, observation: Array) -> Array:
        x = Hidden(self.widths, skip=self.skip, name="hidden")(observation)
        return nn.Dense(self.actions, kernel_init=_NEARLY_ZERO, name="output")(x)


class Critic(nn.Module):
    observation_widths: tuple[int, ...]
    action_widths: tuple[int, ...]
    joined_widths: tuple[int, ...]
    skip: bool

    @nn.compact
    def __call__(self, observation: Array, action: Array) -> Array:
        branches = [
            Hidden(self.observation_widths, name="observation")(observation),
            Hidden(self.action_widths, name="action")(action),
        ]
        x = Hidden(self.joined_widths, skip=self.skip, name="joined")(jnp.concatenate(branches, -1))
        return nn.Dense(1, kernel_init=_NEARLY_ZERO, name="output")(x)[..., 0]


def actor_and_critic(network: str, width: float, actions: int) -> tuple[Actor, Critic]:
    """The cruise paper's pair or its plain comparison, with each layer `width` times as wide."""

    def scaled(*widths: int) -> tuple[int, ...]:
        return tuple(max(round(width * published), 1) for published in widths)

    if network == "plain":
        return Actor(scaled(256, 128), actions, False), Critic((), (), scaled(256, 128, 128), False)
    joined = scaled(384, 320, 256, 192, 128, 64)
    return (
        Actor(scaled(512, 384, 256, 192, 128, 64), actions, True),
        Critic(scaled(384, 256, 192), scaled(192, 128), joined, True),
    )


def count_weights(*weights: Weights) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(weights))
