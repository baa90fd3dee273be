"""What an agent acts in."""

import abc
import dataclasses
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.errors import InputError, whole_number
from hyperjax.programs import returned_by_programs, without_addresses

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
        sizes = {"actions": self.actions, "steps": self.steps}
        return {"class": type(self).__name__, **sizes, "fields": _plain(self)}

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
    observation = jnp.asarray(environment.observe(state), jnp.float32)
    if observation.ndim != 1:
        raise InputError(
            f"observe must return a vector, not an array of shape {observation.shape}."
        )
    return View(observation, jnp.float32(environment.used(state)))


def check_sizes(environment: Environment) -> None:
    structure_alone = jax.tree.map(lambda _: None, environment)
    for name in ("actions", "steps"):
        whole_number(name, getattr(environment, name), 1, 1e6)
        if getattr(structure_alone, name) is None:
            raise InputError(f"{name} sets a size, so declare it with equinox.field(static=True).")


def _plain(value: Any) -> Any:
    """Static fields too. A function goes by its name."""
    if dataclasses.is_dataclass(value):
        return {
            field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
    if not jax.tree_util.all_leaves([value]):
        parts = jax.tree.leaves_with_path(value, is_leaf=lambda part: part is not value)
        return {jax.tree_util.keystr(path, simple=True): _plain(part) for path, part in parts}
    if eqx.is_array_like(value):
        return np.asarray(value).tolist()
    return getattr(value, "__qualname__", None) or without_addresses(repr(value))
