"""An environment behind Gymnasium's interface."""

from typing import Any

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.errors import InputError
from hyperjax.learning.environment import Environment


class GymEnvironment(gymnasium.Env):
    """`info["score"]` comes with an episode's last step."""

    def __init__(self, environment: Environment) -> None:
        self._environment, limit = environment, environment.observation_limit
        self._reset, self._step = jax.jit(self._first), jax.jit(self._next)
        shape = jax.eval_shape(self._reset, 0)[1].shape
        self.observation_space = gymnasium.spaces.Box(-limit, limit, shape, np.float32)
        self.action_space = gymnasium.spaces.Box(-1, 1, (environment.actions,), np.float32)
        self._episode: Any = None
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._episode, observation = self._reset(self.np_random.integers(2**32))
        self._steps = 0
        return np.array(observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("Call reset to begin an episode.")
        action = np.asarray(action, float)
        if action.shape != self.action_space.shape or np.isnan(action).any():
            raise InputError(f"An action is {self._environment.actions} numbers, not {action}.")
        self._episode, observation, numbers = self._step(self._episode, action.clip(-1, 1))
        reward, ended, score = np.asarray(numbers).tolist()
        self._steps += 1
        timed_out = not ended and self._steps >= self._environment.steps
        if ended or timed_out:
            self._episode = None
        info = {"score": score} if self._episode is None else {}
        return np.array(observation), reward, bool(ended), timed_out, info

    def _first(self, seed: Array) -> Any:
        state = self._environment.reset(jax.random.key(seed))
        return (state, jnp.zeros((), float)), jnp.float32(self._environment.observe(state))

    def _next(self, episode: Any, action: Array) -> Any:
        state, reward, ended = self._environment.step(episode[0], action)
        total = episode[1] + reward
        numbers = jnp.array([reward, ended, self._environment.score(state, total)], float)
        return (state, total), jnp.float32(self._environment.observe(state)), numbers
