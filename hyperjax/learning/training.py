"""`train`, and what it returns."""

import time
from pathlib import Path
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.errors import InputError, whole_number
from hyperjax.learning import ddpg
from hyperjax.learning.checkpoint import Checkpoint
from hyperjax.learning.ddpg import WINDOW, Run, Stop
from hyperjax.learning.environment import Environment, check_sizes, view
from hyperjax.learning.learner import Learner
from hyperjax.learning.networks import count_weights
from hyperjax.learning.update import worth
from hyperjax.model import refuse_tracing
from hyperjax.parameters import MAX_SEED
from hyperjax.progress import Report, silent

_PAUSE_EVERY = 3.0
_MOST_STEPS_IN_A_ROUND = 2e6


class Training(eqx.Module):
    learner: Learner
    environment: Environment
    run: Run

    def __repr__(self) -> str:
        return f"Training({', '.join(f'{name}={x}' for name, x in self.summary().items())})"

    @property
    def rewards(self) -> Array:
        """Of each episode with noise."""
        return self.run.rewards[: self.run.rounds * self.learner.environments]

    @property
    def scores(self) -> Array:
        """Of each round's noise-free episode."""
        return self.run.scores[: self.run.rounds]

    def act(self, observation: Any) -> Any:
        """The last actor's action."""
        actor, _ = self.learner.networks(self.environment.actions)
        return actor.apply(self.run.actor.weights, jnp.asarray(observation, jnp.float32))

    def value(self, state: Any) -> Any:
        """The last critic's estimate of the reward to come from a state, under the last actor."""
        seen = view(self.environment, state)
        return worth(self.learner, self.run.critic.weights, seen, self.act(seen.observation))

    def summary(self) -> dict[str, Any]:
        return {
            "network": self.learner.network,
            "weights": count_weights(self.run.actor.weights, self.run.critic.weights),
            "episodes": len(self.rewards),
            "updates": int(self.run.updates),
            "mean_reward": float(self.rewards[-WINDOW:].mean()),
            "stopped_by": Stop(int(self.run.stop)).name.lower(),
        }


def train(
    environment: Environment,
    learner: Learner,
    *,
    seed: int = 0,
    checkpoint: str | Path | None = None,
    report: Report = silent,
) -> Training:
    """Learn from rewards. Every few seconds this saves to `checkpoint` and calls `report`.

    If the checkpoint exists, training goes on from it, to the result of an unbroken run.
    """
    if not isinstance(environment, Environment) or not isinstance(learner, Learner):
        raise InputError("train takes a hyperjax.Environment and then a hyperjax.DDPG.")
    refuse_tracing("DDPG", environment, learner, seed)
    check_sizes(environment)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    if (steps := environment.steps * learner.environments) > _MOST_STEPS_IN_A_ROUND:
        raise InputError(f"A round has {steps} steps, over the limit of 2 million. Use fewer.")
    kept = None if checkpoint is None else Checkpoint(checkpoint, learner, environment, seed)
    run = ddpg.begin(learner, environment, seed)
    run = kept.resumed(run) if kept else run
    stride = 1
    while int(run.stop) == Stop.NOT_YET:
        began, until = time.monotonic(), int(run.rounds) + stride
        run = jax.device_get(ddpg.advance(learner, environment, seed, run, until))
        room = _PAUSE_EVERY / (time.monotonic() - began + 1e-3)
        stride = max(int(stride * min(room, 16)), 1)
        so_far = Training(learner, environment, run)
        for episode in np.flatnonzero(~np.isfinite(np.asarray(so_far.rewards))):
            raise InputError(f"The environment's reward is not finite in episode {episode + 1}.")
        if kept:
            kept.save(run)
        now = so_far.summary()
        report(f"Episode {now['episodes']} of {learner.episodes}: reward {now['mean_reward']:.2f}")
    return Training(learner, environment, run)
