"""Stable-Baselines3's DDPG and SBX's, in hyperjax's cruise environment and with its settings."""

import time

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import sbx
import stable_baselines3
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from hyperjax.maths import choose

LIBRARIES = {"Stable-Baselines3": stable_baselines3, "SBX": sbx}


class Cruises(VecEnv):
    """All the episodes in one compiled call, so that stepping costs a peer little.

    A peer's critic cannot be shown just the numbers that had effect. `compact` does as much for
    it: an action is then the two start values and the current segment's two rates. Rewards are cut
    off at `floor`, which stands in for a loss that heeds outliers less.
    """

    render_mode = None

    def __init__(self, environment, count, compact, floor):
        self.numbers = np.repeat(np.arange(4), [1, environment.segments] * 2)
        if not compact:
            self.numbers = np.arange(environment.actions)
        with jax.enable_x64(True):
            first = environment.reset(jax.random.key(0))
            self.first = jax.tree.map(lambda x: np.repeat(x[None], count, 0), first)
            self.first_seen = np.tile(np.float32(environment.observe(first)), (count, 1))

        def step(state, action):
            state, reward, ended = environment.step(state, action[self.numbers].astype(float))
            last_seen, score = environment.observe(state), environment.score(state, reward)
            state = choose(ended, first, state)
            seen = jnp.float32(jnp.stack([environment.observe(state), last_seen]))
            return state, (seen, jnp.float32(jnp.maximum(reward, floor)), ended, score)

        self.step_all = jax.jit(jax.vmap(step))
        shapes = (self.first_seen.shape[1:], (self.numbers.max() + 1,))
        super().__init__(count, *(gymnasium.spaces.Box(-1, 1, x, np.float32) for x in shapes))

    def reset(self):
        self.states = self.first
        return self.first_seen

    def step_async(self, actions):
        with jax.enable_x64(True):
            self.states, self.results = self.step_all(self.states, np.float32(actions))

    def step_wait(self):
        seen, rewards, ended, scores = map(np.array, self.results)
        infos = [
            {"terminal_observation": last, "score": score} if end else {}
            for last, end, score in zip(seen[:, 1], ended, scores, strict=True)
        ]
        return seen[:, 0], rewards, ended, infos

    def get_attr(self, name, indices=None):
        return [getattr(self, name)] * self.num_envs

    def env_is_wrapped(self, wrapper, indices=None):
        return [False] * self.num_envs

    def close(self):
        pass

    env_method, set_attr = DummyVecEnv.env_method, DummyVecEnv.set_attr


class Wander(ActionNoise):
    """hyperjax's noise, for one of the episodes."""

    def __init__(self, deviation, memory):
        self.deviation, self.memory = deviation, memory
        self.reset()

    def reset(self):
        self.value = np.random.normal(size=self.deviation().shape)

    def __call__(self):
        shock = np.random.normal(size=self.value.shape)
        self.value = self.memory * self.value + np.sqrt(1 - self.memory**2) * shock
        return self.deviation() * self.value


class Peer:
    def __init__(self, library, environment, method, compact, floor):
        self.library, self.environment, self.method = library, environment, method
        self.training = Cruises(environment, method.environments, compact, floor)
        self.judging = Cruises(environment, 1, compact, floor)
        firsts = np.unique(self.training.numbers, return_index=True)[1]
        self.deviation = np.maximum(environment.noise(), method.least_noise)[firsts]

    def race(self, seed, target, rate):
        """The seconds to reach `target`, or to give up, and the best range.

        The first round, which compiles, is not timed, and nor are the noise-free episodes.
        """
        method, steps, elapsed = self.method, self.environment.steps, [0.0]
        actor, critic = method.networks(self.environment.actions)
        first, last = float(method.first_noise), float(method.last_noise)

        def deviation():
            return self.deviation * first ** (1 - elapsed[0]) * last ** elapsed[0]

        with jax.enable_x64(False):
            model = LIBRARIES[self.library].DDPG(
                "MlpPolicy",
                self.training,
                learning_rate=lambda _: rate * (1 + (float(method.last_rate) - 1) * elapsed[0]),
                buffer_size=method.replay,
                learning_starts=0,
                batch_size=method.batch,
                tau=float(method.soft_update),
                gamma=float(method.discount),
                train_freq=steps,
                gradient_steps=round(float(method.updates_per_step) * steps * method.environments),
                action_noise=Wander(deviation, float(method.noise_memory)),
                policy_kwargs={"net_arch": {"pi": [*actor.widths], "qf": _stacked(critic)}},
                seed=seed,
                device="cpu",
                **{"qf_learning_rate": float(method.critic_rate)} if self.library == "SBX" else {},
            )
            model.set_logger(Logger(None, []))
            seconds, best = 0.0, -np.inf
            for index in range(method.rounds):
                elapsed[0], start = index / method.rounds, time.perf_counter()
                model.learn(steps * method.environments, reset_num_timesteps=False)
                seconds += (time.perf_counter() - start) * (index > 0)
                best = max(best, self._score(model))
                if best >= target:
                    break
        return seconds, float(best)

    def _score(self, model):
        seen, info = self.judging.reset(), {}
        while not info:
            seen, _, _, (info,) = self.judging.step(model.predict(seen, deterministic=True)[0])
        return info["score"]


def _stacked(critic):
    """A peer's critic has no branches, so it gets the observation's layers and then the joined."""
    return [*critic.observation_widths, *critic.joined_widths]
