"""A training run on disk, from which it goes on to the same result."""

import math
from dataclasses import fields
from pathlib import Path
from typing import Any

import jax
import numpy as np

from hyperjax.errors import InputError
from hyperjax.files.atomic import check_destination
from hyperjax.files.weights import SUFFIXES, filled, load_arrays, named_arrays, save_arrays
from hyperjax.learning.ddpg import Run
from hyperjax.learning.environment import Environment
from hyperjax.learning.learner import Learner

_KIND = "checkpoint"


class Checkpoint:
    def __init__(
        self, path: str | Path, learner: Learner, environment: Environment, seed: int
    ) -> None:
        self.path = check_destination(path, SUFFIXES)
        settings = {field.name: getattr(learner, field.name) for field in fields(Learner)}
        self.details = {
            "settings": {k: np.asarray(x).item() for k, x in settings.items()},
            "scenario": environment.describe(),
            "seed": seed,
        }

    def save(self, run: Run) -> None:
        save_arrays(self.path, _KIND, jax.device_get(run), self.details)

    def resumed(self, fresh: Run) -> Run:
        if not self.path.exists():
            return fresh
        arrays, details = load_arrays(self.path, _KIND, *self.details)
        then, now = named_arrays(details), named_arrays(self.details)
        for name in sorted(then.keys() | now.keys()):
            if not _same(then.get(name), now.get(name)):
                raise InputError(
                    f"{self.path} holds another run: its {name} is {then.get(name)}, not "
                    f"{now.get(name)}. Give the same inputs, or name another checkpoint."
                )
        return filled(fresh, arrays, self.path)


def _same(then: Any, now: Any) -> bool:
    """A computed number may differ in its last digits on another machine."""
    if isinstance(then, float) and isinstance(now, float):
        return math.isclose(then, now, rel_tol=1e-9)
    return bool(then == now)
