"""The settings of deep deterministic policy gradient."""

from math import inf
from typing import Any, ClassVar, Self

import equinox as eqx

from hyperjax.errors import unknown
from hyperjax.learning.networks import Actor, Critic, actor_and_critic
from hyperjax.model import Model, Number, checked, declared
from hyperjax.parameters import LEARNER, NETWORKS, Parameters

_PUBLISHED: dict[str, Any] = {
    "width": 1,
    "episodes": 10_000,
    "environments": 1,
    "updates_per_step": 1,
    "replay": 1_000_000,
    "batch": 256,
    "actor_rate": 1e-4,
    "critic_rate": 1e-3,
    "last_rate": 1,
    "discount": 0.99,
    "soft_update": 5e-3,
    "l2": 1e-4,
    "first_noise": 1,
    "last_noise": 1,
    "noise_memory": 0.85,
    "least_noise": 0,
    "outlier": inf,
    "saturation": 0,
    "settled": 1e-4,
    "hide_unused": False,
}


def _width(value: Any) -> float:
    return float(checked(LEARNER["width"], value))


class Learner(Model):
    """DDPG with a `residual` or a `plain` actor and critic.

    Each round flies `environments` episodes with noise and one without, and then updates the
    networks. With `hide_unused`, the critic sees only those numbers of an action that had effect.
    """

    parameters: ClassVar[Parameters] = LEARNER

    network: str = eqx.field(static=True, default="residual", kw_only=True)
    hide_unused: bool = eqx.field(static=True, converter=bool, default=True, kw_only=True)
    width: float = eqx.field(
        static=True, converter=_width, default=LEARNER["width"].default, kw_only=True
    )
    episodes: int = declared(LEARNER["episodes"])
    environments: int = declared(LEARNER["environments"])
    replay: int = declared(LEARNER["replay"])
    batch: int = declared(LEARNER["batch"])
    updates_per_step: Number = declared(LEARNER["updates_per_step"])
    actor_rate: Number = declared(LEARNER["actor_rate"])
    critic_rate: Number = declared(LEARNER["critic_rate"])
    last_rate: Number = declared(LEARNER["last_rate"])
    discount: Number = declared(LEARNER["discount"])
    soft_update: Number = declared(LEARNER["soft_update"])
    l2: Number = declared(LEARNER["l2"])
    first_noise: Number = declared(LEARNER["first_noise"])
    last_noise: Number = declared(LEARNER["last_noise"])
    noise_memory: Number = declared(LEARNER["noise_memory"])
    least_noise: Number = declared(LEARNER["least_noise"])
    outlier: Number = declared(LEARNER["outlier"])
    saturation: Number = declared(LEARNER["saturation"])
    settled: Number = declared(LEARNER["settled"])
    target: Number = declared(LEARNER["target"])

    def __check_init__(self) -> None:
        if self.network not in NETWORKS:
            raise unknown("network", self.network, NETWORKS)

    @classmethod
    def published(cls, **settings: Any) -> Self:
        """The settings of the cruise paper."""
        return cls(**_PUBLISHED | settings)

    def networks(self, actions: int) -> tuple[Actor, Critic]:
        return actor_and_critic(self.network, self.width, actions)

    @property
    def rounds(self) -> int:
        return -(-self.episodes // self.environments)
