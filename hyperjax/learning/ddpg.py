"""Deep deterministic policy gradient: episodes, replay and updates in one compiled loop."""

import enum
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.errors import InputError
from hyperjax.learning.environment import Environment, view
from hyperjax.learning.learner import Learner
from hyperjax.learning.networks import Weights
from hyperjax.learning.replay import Replay
from hyperjax.learning.update import Network, Transition, untrained, updated
from hyperjax.maths import choose
from hyperjax.programs import program, returned_by_programs
from hyperjax.status import first_that_applies

WINDOW = 100
"""The episodes in a mean reward."""


class Stop(enum.IntEnum):
    NOT_YET = 0
    EPISODES = 1
    TARGET = 2
    SETTLED = 3


@returned_by_programs
class Best(NamedTuple):
    """The best noise-free episode so far."""

    score: Array
    states: Any
    """After each step. The last one repeats."""


@returned_by_programs
class Run(NamedTuple):
    """All that training needs to go on."""

    actor: Network
    critic: Network
    replay: Replay
    best: Best
    rewards: Array
    """Of each episode with noise; NaN for those to come."""
    scores: Array
    """Of each round's noise-free episode."""
    rounds: Array
    updates: Array
    stop: Array


@program
def begin(learner: Learner, environment: Environment, seed: Array) -> Run:
    actor_key, critic_key = jax.random.split(jax.random.key(seed))
    actor, critic = learner.networks(environment.actions)
    state = environment.reset(actor_key)
    seen, zero = view(environment, state), jnp.zeros((), int)
    row = Transition(seen.observation, seen.used, seen.used, jnp.float32(0), jnp.bool(0), seen)
    episodes = learner.rounds * learner.environments
    states = jax.tree.map(lambda x: jnp.repeat(jnp.asarray(x)[None], environment.steps, 0), state)
    return Run(
        actor=untrained(actor.init(actor_key, seen.observation)),
        critic=untrained(critic.init(critic_key, seen.observation, seen.used)),
        replay=Replay.empty(row, min(learner.replay, episodes * environment.steps)),
        best=Best(jnp.full((), -jnp.inf, float), states),
        rewards=jnp.full(episodes, jnp.nan, float),
        scores=jnp.full(learner.rounds, jnp.nan, float),
        rounds=zero,
        updates=zero,
        stop=zero,
    )


@program
def advance(learner: Learner, environment: Environment, seed: Array, run: Run, until: Array) -> Run:
    """Train until a stopping rule applies, or `until` rounds are done."""
    one_round = functools.partial(_round, learner, environment, jax.random.key(seed))
    return jax.lax.while_loop(
        lambda run: (run.stop == Stop.NOT_YET) & (run.rounds < until), one_round, run
    )


def _round(learner: Learner, environment: Environment, key: Array, run: Run) -> Run:
    episode_key, update_key = jax.random.split(jax.random.fold_in(key, run.rounds))
    elapsed, count = run.rounds / learner.rounds, learner.environments
    noise = learner.first_noise ** (1 - elapsed) * learner.last_noise**elapsed
    # The first episode has no noise and always the same start, so that its scores compare.
    keys = jnp.append(key[None], jax.random.split(episode_key, count))
    episode = functools.partial(_episode, learner, environment, run.actor.weights)
    steps, taken, states = jax.vmap(episode)(keys, noise * (np.arange(count + 1) > 0))

    rewards = jnp.where(taken, steps.reward, 0).sum(1, dtype=float)
    states = jax.tree.map(lambda x: x[0], states)
    score = environment.score(jax.tree.map(lambda x: x[-1], states), rewards[0])
    steps, taken = jax.tree.map(lambda x: x[1:].reshape(-1, *x.shape[2:]), (steps, taken))
    replay = run.replay.add(steps, taken)
    due = learner.updates_per_step * (replay.added - learner.batch + 1)
    updates = jnp.maximum(due, 0).astype(int)
    rate = 1 + (learner.last_rate - 1) * elapsed

    # A loss that heeds outliers less finds a median, which is the mean only without chance.
    outlier = jnp.float32(learner.outlier if environment.deterministic else jnp.inf)

    def update(index: Array, networks: tuple[Network, Network]) -> tuple[Network, Network]:
        batch = replay.sample(jax.random.fold_in(update_key, index), learner.batch)
        return updated(learner, rate, outlier, batch, *networks)

    actor, critic = jax.lax.fori_loop(run.updates, updates, update, (run.actor, run.critic))
    run = Run(
        actor,
        critic,
        replay,
        choose(score > run.best.score, Best(score, states), run.best),
        jax.lax.dynamic_update_slice(run.rewards, rewards[1:], (run.rounds * count,)),
        run.scores.at[run.rounds].set(score),
        run.rounds + 1,
        updates,
        run.stop,
    )
    return run._replace(stop=_stop(learner, run))


def _episode(
    learner: Learner, environment: Environment, weights: Weights, key: Array, noise: Array
) -> tuple[Transition, Array, Any]:
    """Each step's transition, whether it came before the end, and the state after it."""
    actor, _ = learner.networks(environment.actions)
    reset_key, noise_key = jax.random.split(key)
    shocks = jax.random.normal(noise_key, (environment.steps + 1, environment.actions), jnp.float32)
    deviation = jnp.float32(noise * jnp.maximum(environment.noise(), learner.least_noise))
    memory = jnp.float32(learner.noise_memory)

    def step(carry: Any, shock: Array) -> Any:
        state, going, wander = carry
        seen = view(environment, state)
        action = jnp.clip(actor.apply(weights, seen.observation) + deviation * wander, -1, 1)
        after, reward, ended = environment.step(state, action.astype(float))
        if jnp.ndim(reward) or jnp.ndim(ended):
            raise InputError("step must return a state, one reward, and one flag for the end.")
        after, ended = choose(going, after, state), jnp.bool(ended)
        transition = Transition(
            seen.observation,
            action,
            seen.used,
            jnp.float32(reward),
            ended,
            view(environment, after),
        )
        # An Ornstein-Uhlenbeck process of unit deviation.
        wander = memory * wander + jnp.sqrt(1 - memory**2) * shock
        return (after, going & ~ended, wander), (transition, going, after)

    return jax.lax.scan(step, (environment.reset(reset_key), True, shocks[0]), shocks[1:])[1]


def _stop(learner: Learner, run: Run) -> Array:
    latest = run.rounds * learner.environments - 2 * WINDOW + np.arange(2 * WINDOW)
    before, now = run.rewards.at[latest].get(mode="clip").reshape(2, WINDOW).mean(1)
    stop = first_that_applies(
        {
            Stop.TARGET: run.best.score >= learner.target,
            Stop.SETTLED: (latest[0] >= 0) & (abs(now - before) < learner.settled),
            Stop.EPISODES: run.rounds >= learner.rounds,
        }
    )
    return stop.astype(int)
