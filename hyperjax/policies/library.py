"""Optimal glides from disturbed starts, each warm-started from the rest of the nominal one."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.batches import in_chunks
from hyperjax.collocation.mesh import Mesh
from hyperjax.collocation.method import Collocation
from hyperjax.collocation.solution import Solution
from hyperjax.collocation.solve import solve
from hyperjax.environment.atmosphere import atmosphere
from hyperjax.errors import InputError
from hyperjax.flight.equations import State, condition
from hyperjax.policies.cases import SPREAD, Errors
from hyperjax.programs import program, returned_by_programs
from hyperjax.scenarios import glide_problem
from hyperjax.scenarios.glide import Glide
from hyperjax.status import Status

SAMPLES = 201
LEVEL_SPACING = 3e3

# Finest at the two ends, where the burn and the last dive are.
_METHOD = Collocation(Mesh((1 - np.cos(np.linspace(0, np.pi, 49))) / 2, 4), iterations=300)
_CHUNK = 4


@returned_by_programs
class Library(NamedTuple):
    """One row for each flight."""

    status: Any
    starts_too_hot: Any
    samples: dict[str, Any]
    """The states and controls at equal steps in time; NaN where there is no optimum."""

    @property
    def solved(self) -> Any:
        return self.status == Status.OK

    @property
    def infeasible(self) -> Any:
        return self.status == Status.INFEASIBLE

    @property
    def distance(self) -> Any:
        return self.samples["x"][:, -1] + self.samples["y"][:, -1]

    def counts(self) -> dict[str, int]:
        """Of the disturbed flights, which follow the nominal one."""
        solved, too_hot = (int(x[1:].sum()) for x in (self.solved, self.starts_too_hot))
        flights = len(self.status) - 1
        failed = flights - solved - too_hot
        return {"flights": flights, "solved": solved, "start_too_hot": too_hot, "failed": failed}

    def __or__(self, other: "Library") -> "Library":
        return jax.tree.map(lambda *parts: np.concatenate(parts), self, other)


def from_levels(glide: Glide, nominal: Solution) -> Library:
    """From the four corners of speed and altitude where the nominal falls through each level."""
    levels = np.arange(glide.altitude, glide.terminal_altitude, -LEVEL_SPACING)[1:]
    if not len(levels):
        raise InputError("To train a policy, the glide must start over 3 km above its end.")
    times = np.linspace(0, nominal.end.time, 20_001)
    lowest_yet = np.minimum.accumulate(nominal.at(times).altitude)
    crossings = times[np.searchsorted(-lowest_yet, -levels).clip(max=times.size - 2)]
    corners = np.tile([(-1, -1), (-1, 1), (1, -1), (1, 1)], (len(levels), 1)).T
    none = np.zeros(corners.shape[1])
    errors = Errors(none, none, SPREAD.speed * corners[0], SPREAD.altitude * corners[1])
    return _reoptimised(glide, nominal, crossings.repeat(4), errors)


def from_entry(glide: Glide, nominal: Solution, errors: Errors) -> Library:
    return _reoptimised(glide, nominal, np.zeros(len(errors.lift)), errors)


def _reoptimised(glide: Glide, nominal: Solution, times: Any, errors: Errors) -> Library:
    def chunk(cases: Any) -> Library:
        rests = vars(nominal.at(np.linspace(cases[0], nominal.end.time, SAMPLES, axis=1)))
        return _solve_each(glide, _METHOD, rests, cases[1])

    return in_chunks(chunk, (times, errors), _CHUNK)


@program
def _solve_each(glide: Glide, method: Collocation, rests: Any, errors: Errors) -> Library:
    return jax.vmap(functools.partial(_solve, glide, method))(rests, errors)


def _solve(glide: Glide, method: Collocation, rest: dict[str, Array], errors: Errors) -> Library:
    first = State._make(rest[name][0] for name in State._fields)
    first = first._replace(
        speed=first.speed + errors.speed, altitude=first.altitude + errors.altitude
    )
    glide = errors.applied_to(glide)
    at = condition(first, atmosphere(first.altitude), rest["alpha"][0], rest["throttle"][0])
    too_hot = glide.airframe().heat(at) > glide.heat_limit
    # The solver refuses a NaN start at once, where it would struggle long with a hopeless one.
    first = first._replace(speed=jnp.where(too_hot, jnp.nan, first.speed))
    guess = rest | {"time": rest["time"][-1] - rest["time"][0]}
    solution = solve(glide_problem.problem_from(glide, first, guess), method)
    status = jnp.where(too_hot, Status.INFEASIBLE, solution.status)
    samples = vars(solution.at(solution.end.time * np.linspace(0, 1, SAMPLES)))
    return Library(status, too_hot, samples | {"time": samples["time"] + rest["time"][0]})
