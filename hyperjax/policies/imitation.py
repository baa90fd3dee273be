"""Policies fitted to a library of optimal flights."""

from typing import Any, NamedTuple

import jax
import numpy as np

from hyperjax.errors import FlightError
from hyperjax.flight.equations import State
from hyperjax.learning.fitting import Examples, fit
from hyperjax.learning.networks import count_weights
from hyperjax.policies.library import Library
from hyperjax.policies.policy import Origin, Policy, seen
from hyperjax.programs import program
from hyperjax.scenarios.glide import Controls, Glide

_HELD_OUT = 0.15
_JITTER = 0.5
_DIVE_BEGINS = 1e3
_LEAST_HALF_WIDTH = 1e-3


class Design(NamedTuple):
    sees: str
    widths: tuple[int, ...]
    bounded: bool
    """Whether it is fitted as the start of an improvement, with commands inside the limits."""


PUBLISHED = Design("altitude_and_speed", (36, 36, 12), False)
ONE_LAYER = Design("altitude_and_speed", (320,), False)
"""As near as one layer comes to the published network's number of weights."""
RECOMMENDED = Design("fuller_state", (24, 24), True)


class Imitation(NamedTuple):
    policy: Policy
    errors: Any
    """The mean squared error of the scaled commands in training and in validation, by epoch."""
    test_rmse: Controls

    @property
    def weights(self) -> int:
        return count_weights(self.policy.weights)


def imitate(glide: Glide, library: Library, design: Design, seed: int) -> Imitation:
    generator = np.random.default_rng(seed)
    training, validation, test = _split(library, generator)
    states = State._make(np.nan_to_num(library.samples[name], nan=1) for name in State._fields)
    commands = np.stack([library.samples[name] for name in Controls._fields], axis=-1)
    examples = Examples(np.asarray(_seen(states, sees=design.sees)), commands)
    scale = _scalings_for_feedback if design.bounded else _scalings_by_range
    scalings = scale(glide, jax.tree.map(lambda x: x[training], examples))
    policy = Policy({}, *scalings, origin=Origin({}, 0), **design._asdict())

    def scaled(flights: Any) -> Examples:
        pairs = zip(examples, scalings, strict=True)
        chosen = Examples._make((x[flights] - centre) / half for x, (centre, half) in pairs)
        if design.bounded:
            return _calmed(chosen, states.altitude[flights] - glide.terminal_altitude, generator)
        return jax.tree.map(np.vstack, chosen)

    found = fit(scaled(training), scaled(validation), seed, network=policy.network)
    weights, errors, epochs = jax.device_get(found)
    policy = policy.with_weights(weights)
    guesses = np.stack(_commands(policy, jax.tree.map(lambda x: x[test], states)), axis=-1)
    rmse = np.sqrt(np.mean((guesses - commands[test]) ** 2, axis=(0, 1)))
    return Imitation(policy, errors[:epochs], Controls(*rmse))


def _split(library: Library, generator: np.random.Generator) -> tuple[Any, Any, Any]:
    """Whole flights for training, validation and test, so that no neighbours are parted.

    The nominal flight always trains: it may be the only one that holds the burn.
    """
    solved = np.flatnonzero(library.solved)
    disturbed = generator.permutation(solved[solved > 0])
    if len(disturbed) < 3:
        raise FlightError(
            f"Only {len(disturbed)} disturbed flights have an optimum, too few to learn from. "
            "Widen the limits, or start further above the terminal altitude.",
            "infeasible",
        )
    held = max(round(_HELD_OUT * len(disturbed)), 1)
    test, validation, training = np.split(disturbed, [held, 2 * held])
    return np.append(solved[solved == 0], training), validation, test


def _scalings_by_range(glide: Glide, examples: Examples) -> tuple[Any, Any]:
    inputs, commands = (_scaling(x.min((0, 1)), x.max((0, 1))) for x in examples)
    return inputs, commands


def _scalings_for_feedback(glide: Glide, examples: Examples) -> tuple[Any, Any]:
    """Inputs by their deviation, and outputs by their limits."""
    mean, deviation = examples.inputs.mean((0, 1)), examples.inputs.std((0, 1))
    limits = [glide.vehicle.limits("alpha"), glide.vehicle.limits("wing_sweep"), (0, 1)]
    return _scaling(mean - deviation, mean + deviation), _scaling(*np.transpose(limits))


def _scaling(low: Any, high: Any) -> Any:
    return np.array([(low + high) / 2, np.maximum((high - low) / 2, _LEAST_HALF_WIDTH)])


def _calmed(examples: Examples, heights: Any, generator: np.random.Generator) -> Examples:
    """Examples that give a first policy with weak feedback, whose flights have tame gradients.

    An optimum ends in a violent zoom and dive, which is left out. Every input but the first is
    blurred, since what merely goes with a command in the library would feed back on it in flight.
    """
    gliding = np.minimum.accumulate(heights, axis=1) > _DIVE_BEGINS
    gliding[:, 0] = True
    inputs, targets = (x[gliding] for x in examples)
    inputs[:, 1:] += _JITTER * generator.normal(size=inputs[:, 1:].shape)
    return Examples(inputs, targets)


@program
def _seen(states: State, *, sees: str) -> Any:
    return seen(sees, states)


@program
def _commands(policy: Policy, states: State) -> Any:
    return tuple(policy(0.0, states))
