"""What a sweep does with each case, in a form that can be sent to a worker."""

import abc
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from hyperjax.analysis.cases import Cases
from hyperjax.analysis.inputs import Place
from hyperjax.files.chunks import Arrays
from hyperjax.flight.equations import State
from hyperjax.programs import source_digest, without_addresses
from hyperjax.scenarios.scenario import Scenario
from hyperjax.vehicles.vehicle import ANY_CONDITION, Condition


@dataclass(frozen=True)
class Job(abc.ABC):
    scenario: Scenario
    places: tuple[Place, ...]
    points: int
    """In each history, or zero for none."""
    chunk: int
    """How many cases run side by side."""

    @abc.abstractmethod
    def tasks(self, cases: Cases, done: np.ndarray, workers: int) -> Iterator[np.ndarray]:
        """The indices of the cases still to do, in the groups that one worker takes."""

    @abc.abstractmethod
    def run(self, rows: np.ndarray) -> Iterator[Arrays]:
        """The status and outputs of a task's cases, in order and a few at a time."""

    @abc.abstractmethod
    def settings(self) -> Any:
        """A pytree of whatever else the numbers depend on."""

    def digest(self, cases: Cases) -> str:
        """Differs between any two sweeps whose numbers could."""
        columns = [(x.input.name, x.dimension) for x in cases.columns]
        outline = (self.scenario.kind, self.scenario.max_steps, self.points, columns, cases.sizes)
        settings = without_addresses(str(jax.tree.structure(self.settings())))
        texts = (source_digest(), outline, settings, _code_of(self.scenario))
        digest = hashlib.sha256(str(texts).encode())
        numbers = (self.scenario, self.settings(), [x.values for x in cases.columns])
        for leaf in map(np.asarray, jax.tree.leaves(numbers)):
            digest.update(str(leaf.shape).encode() + leaf.tobytes())
        return digest.hexdigest()[:32]


def _code_of(scenario: Scenario) -> str:
    """What the vehicle's functions and any feedback compute, with the numbers that they read."""

    def calls(scenario: Any, at: Condition, state: State) -> Any:
        feedback = getattr(scenario, "feedback", None)
        forces = [model and model(at) for model in scenario.vehicle.models]
        return forces, feedback and feedback(at.mach, state)

    any_state = State._make(np.ones(len(State._fields)))
    return jax.jit(calls).lower(scenario, ANY_CONDITION, any_state).as_text()


def padded(rows: np.ndarray, size: int) -> np.ndarray:
    """With the last row repeated, since another size would compile again."""
    return rows if len(rows) == size else np.pad(rows, [(0, size - len(rows)), (0, 0)], "edge")
