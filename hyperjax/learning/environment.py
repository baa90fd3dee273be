"""What an agent acts in."""

import abc
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.files.weights import named_arrays
from hyperjax.programs import returned_by_programs

if TYPE_CHECKING:
    import gymnasium


class Environment(eqx.Module):
    """Episodes as pure functions of a state. Actions lie in -1 to 1.

    An episode that has not ended after `steps` steps times out: it is cut off, but what would
    have followed still counts in the value of its last state.
    """

    deterministic: ClassVar[bool] = False
    """Whether an observation and an action settle the reward and the next observation."""
    observation_limit: ClassVar[float] = inf

    @property
    @abc.abstractmethod
    def actions(self) -> int:
        """How many numbers an action has."""

    @property
    @abc.abstractmethod
    def steps(self) -> int: ...

    @abc.abstractmethod
    def reset(self, key: Array) -> Any:
        """The first state."""

    @abc.abstractmethod
    def observe(self, state: Any) -> Array:
        """What the agent sees: a vector of numbers of order 1."""

    @abc.abstractmethod
    def step(self, state: Any, action: Array) -> tuple[Any, Array, Array]:
        """The next state, the reward, and whether the episode has ended."""

    def used(self, state: Any) -> Array:
        """Which of an action's numbers have any effect in this state."""
        return jnp.ones(self.actions, bool)

    def noise(self) -> Array:
        """The deviation with which to explore each of an action's numbers."""
        return jnp.full(self.actions, 0.2)

    def score(self, last: Any, reward: Array) -> Array:
        """What a noise-free episode is judged by, given its last state and its total reward."""
        return reward

    def describe(self) -> dict[str, Any]:
        """Plain values by which a checkpoint tells this environment from another."""
        numbers = {name: np.asarray(x).tolist() for name, x in named_arrays(self).items()}
        return {
            "class": type(self).__name__,
            "actions": self.actions,
            "steps": self.steps,
        } | numbers

    def to_gymnasium(self) -> "gymnasium.Env":
        """Needs the `gymnasium` extra."""
        from hyperjax.learning.gym import GymEnvironment

        return GymEnvironment(self)


@returned_by_programs
class View(NamedTuple):
    """A state as the networks get it."""

    observation: Array
    used: Array


def view(environment: Environment, state: Any) -> View:
    return View(*(jnp.float32(x) for x in (environment.observe(state), environment.used(state))))
