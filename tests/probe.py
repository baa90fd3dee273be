"""An environment whose values and best actions are known."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import hyperjax as hj

LEARNER = hj.DDPG(
    width=0.1,
    episodes=1600,
    replay=500,
    batch=64,
    updates_per_step=1,
    discount=0.5,
    critic_rate=1e-3,
    least_noise=0.5,
)


class Rules(NamedTuple):
    length: float = 1.0
    """The episode ends after this many steps, unless it has timed out after 3."""
    chance: float = 1.0
    """Of a reward of 1 in each step."""
    aim: float = 0.0
    """The first action should be this times the sign that is seen."""
    delay: float = 0.0
    """The step in which missing the aim costs its square."""
    clock: float = 0.0
    """Whether the step can be seen."""


class Probe(hj.Environment):
    rules: Rules
    actions, steps = 1, 3

    def __init__(self, **rules):
        self.rules = jax.tree.map(np.float64, Rules(**rules))

    def reset(self, key):
        sign, *draws = jax.random.uniform(key, 4, float)
        return jnp.zeros((), int), jnp.sign(sign - 0.5), jnp.array(draws)

    def observe(self, state):
        step, sign, _ = state
        return jnp.array([sign, step * self.rules.clock])

    def step(self, state, action):
        (step, sign, draws), rules = state, self.rules
        miss = (action[0] - rules.aim * sign) * (rules.aim != 0)
        cost = jnp.where(rules.delay == 0, miss, jnp.where(step == 1, sign, 0)) ** 2
        seen = jnp.where(rules.delay == 0, sign, miss)
        return (
            (step + 1, seen, draws),
            (draws[step] < rules.chance) - cost,
            step + 1 >= rules.length,
        )
