"""One update of an actor and its critic, from a batch of transitions."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from hyperjax.learning.environment import View
from hyperjax.learning.learner import Learner
from hyperjax.learning.networks import Actor, Weights
from hyperjax.learning.optimiser import descended, first_moments
from hyperjax.programs import returned_by_programs


@returned_by_programs
class Transition(NamedTuple):
    observation: Array
    action: Array
    used: Array
    reward: Array
    ended: Array
    after: View


@returned_by_programs
class Network(NamedTuple):
    weights: Weights
    target: Weights
    moments: Any


def untrained(weights: Weights) -> Network:
    return Network(weights, weights, first_moments(weights))


def updated(
    learner: Learner,
    rate: Array,
    outlier: Array,
    batch: Transition,
    actor: Network,
    critic: Network,
) -> tuple[Network, Network]:
    policy, _ = learner.networks(batch.action.shape[-1])
    seen = View(batch.observation, batch.used)
    later = worth(
        learner, critic.target, batch.after, policy.apply(actor.target, batch.after.observation)
    )
    wanted = batch.reward + jnp.where(batch.ended, 0, jnp.float32(learner.discount) * later)

    def error(weights: Weights) -> Array:
        # The slope of Huber's loss. That of optax's cancels to nothing when `outlier` is large.
        miss = worth(learner, weights, seen, batch.action) - wanted
        return jnp.mean(2 * jax.lax.stop_gradient(miss.clip(-outlier, outlier)) * miss)

    critic = _descend(learner, critic, error, rate * learner.critic_rate)

    def regret(weights: Weights) -> Array:
        drive: Any = policy.apply(weights, seen.observation, method=Actor.drive)
        saturation = jnp.float32(learner.saturation) * jax.nn.relu(abs(drive) - 2) ** 2
        return (
            saturation.mean(0).sum() - worth(learner, critic.weights, seen, jnp.tanh(drive)).mean()
        )

    return _descend(learner, actor, regret, rate * learner.actor_rate), critic


def worth(learner: Learner, critic: Weights, seen: View, action: Any) -> Any:
    shown = action * seen.used if learner.hide_unused else action
    return learner.networks(action.shape[-1])[1].apply(critic, seen.observation, shown)


def _descend(learner: Learner, network: Network, loss: Any, rate: Array) -> Network:
    rate, l2, share = (jnp.float32(x) for x in (rate, learner.l2, learner.soft_update))
    slopes = jax.tree.map(lambda g, w: g + l2 * w, jax.grad(loss)(network.weights), network.weights)
    weights, moments = descended(network.weights, slopes, network.moments, rate)
    return Network(weights, optax.incremental_update(weights, network.target, share), moments)
