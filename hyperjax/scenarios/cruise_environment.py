"""The longest cruise, posed as an environment in which an agent chooses a schedule leg by leg."""

from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.flight.limits import Limit, tightest
from hyperjax.flight.schedule import NEVER, Schedule
from hyperjax.flight.step import Node
from hyperjax.learning.environment import Environment
from hyperjax.model import Number
from hyperjax.programs import returned_by_programs
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_problem import Plan
from hyperjax.scenarios.document import describe
from hyperjax.scenarios.scenario import fly

REWARD_PER_BASELINE = 100.0

# A leg outside the limits forfeits this many times its range, times log(1 + its excess).
_FORFEIT = 5.0
_TOLERANCE = 1e-8
_PUBLISHED_NOISE = np.array([0.01, 500.0])


@returned_by_programs
class Underway(NamedTuple):
    leg: Array
    mass: Array
    range: Array
    excess: Array
    """Summed over the legs so far."""
    first: Array
    """The deflection and the altitude at the start."""
    latest: Array
    """The same where the last leg ended, or would have if the fuel had lasted."""


class _Leg(Cruise):
    """Part of a cruise."""

    first_mass: Number = 0.0
    duration: Number = 0.0

    def start(self) -> tuple[Node, Any]:
        node, scale = super().start()
        return node._replace(state=node.state._replace(mass=self.first_mass)), scale

    def end_time(self) -> Number:
        return self.duration


class CruiseEnvironment(Environment):
    """An action is a start value and a rate for each segment, of deflection and then of altitude.

    The first step takes the start values, and each step its own segment's rates. The last one
    flies on until the tank is dry, so every episode ends and none times out.
    """

    deterministic: ClassVar[bool] = True
    observation_limit: ClassVar[float] = 1.0

    cruise: Cruise
    """An action of zeros starts at its deflection and altitude, and flies nearly level."""
    horizon: Number
    baseline: Number
    penalties: Any
    """For each radian of deflection and each metre of altitude by which the schedule moves."""
    mode: str = eqx.field(static=True)
    segments: int = eqx.field(static=True)
    decisions: int = eqx.field(static=True)

    @property
    def steps(self) -> int:
        return self.segments * self.decisions

    @property
    def actions(self) -> int:
        return self._chosen * (1 + self.segments)

    @property
    def _chosen(self) -> int:
        return 1 if self.mode == "varying" else 2

    def reset(self, key: Array) -> Underway:
        zero, middle = jnp.zeros((), float), self._bounds().mean(0)
        return Underway(
            zero.astype(int), zero + self.cruise.vehicle.mass, zero, zero, middle, middle
        )

    def observe(self, state: Underway) -> Array:
        vehicle, (low, high) = self.cruise.vehicle, self._bounds()
        segment, within = divmod(state.leg, self.decisions)
        fuel = vehicle.fuel_left(state.mass) / vehicle.fuel_mass
        values = (state.latest - low) / jnp.where(high > low, high - low, 1)
        shares = [fuel, segment / self.segments, within / self.decisions, values[: self._chosen]]
        return (2 * jnp.hstack(shares) - 1).clip(-1, 1)

    def used(self, state: Underway) -> Array:
        rates = np.arange(self.segments) == state.leg // self.decisions
        return jnp.tile(jnp.append(state.leg == 0, rates & (self.mode != "fixed")), self._chosen)

    def noise(self) -> Array:
        """The paper's deviations: in each start value, and as a random walk over the segments."""
        falls, rises = self._moves() * self.decisions * self.segments**0.5
        spans = jnp.column_stack(
            [jnp.diff(self._bounds(), axis=0)[0], *[rises - falls] * self.segments]
        )
        return jnp.minimum(2 * _PUBLISHED_NOISE[:, None] / spans, 1)[: self._chosen].ravel()

    def step(self, state: Underway, action: Array) -> tuple[Underway, Array, Array]:
        shares = jnp.broadcast_to(
            (action.reshape(self._chosen, -1) + 1) / 2, (2, 1 + self.segments)
        )
        (low, high), (falls, rises) = self._bounds(), self._moves()
        own = jnp.array([self.cruise.deflection, self.cruise.altitude])
        start = jnp.where(state.leg == 0, _between(low, high, own, shares[:, 0]), state.latest)
        least, most = jnp.maximum(low, start + falls), jnp.minimum(high, start + rises)
        end = _between(least, most, start, shares[:, 1 + state.leg // self.decisions])

        last = state.leg >= self.steps - 1
        leg = self._leg(state.mass, start, end, last)
        outcome, _, path = fly(leg, _TOLERANCE)
        mass, flown = path.end.node.state
        ended = last | (leg.remaining(path.end.node.state) <= 0)
        # A leg that stops short ends the episode, and its fuel is lost.
        ended |= outcome.stopped_at < leg.duration
        excess = jnp.nan_to_num(outcome.infeasibility, nan=1e3)
        gain = flown + jnp.where(ended, 0, self._worth(mass)) - self._worth(state.mass)
        gain -= _FORFEIT * jnp.log1p(excess) * flown
        reward = REWARD_PER_BASELINE * gain / self.baseline - self.penalties @ abs(end - start)
        first = jnp.where(state.leg == 0, start, state.first)
        after = Underway(
            state.leg + 1, mass, state.range + flown, state.excess + excess, first, end
        )
        return after, reward, ended

    def score(self, last: Underway, reward: Array) -> Array:
        """The range if the flight keeps its limits, and otherwise minus its excess."""
        return jnp.where(last.excess > 0, -last.excess, last.range)

    def describe(self) -> dict[str, Any]:
        posing = {
            name: np.asarray(x).tolist() for name, x in vars(self).items() if name != "cruise"
        }
        return describe(self.cruise) | {"environment": posing}

    def plan(self, states: Underway) -> Plan:
        """The schedule that an episode flew, from its state after each step."""
        deflections, altitudes = np.vstack([states.first[:1], states.latest]).T
        return Plan(self.horizon * np.linspace(0, 1, self.steps + 1), altitudes, deflections)

    def _limit(self, quantity: str) -> Limit:
        return tightest(self.cruise.fatal_limits(), quantity)

    def _bounds(self) -> Array:
        """The lowest and then the highest deflection and altitude."""
        held = (self.cruise.altitude,) * 2
        altitudes = held if self.mode == "varying" else self._limit("altitude")[1:3]
        return jnp.array([self._limit("deflection")[1:3], altitudes]).T

    def _moves(self) -> Array:
        """The furthest fall and then rise in a leg. Over the horizon they cross the whole span."""
        low, high = self._bounds()
        moves = jnp.stack([low - high, high - low]) * (self.mode != "fixed") / self.steps
        climbs = jnp.array(self._limit("climb_rate")[1:3]) * self.horizon / self.steps
        return moves.at[:, 1].set(moves[:, 1].clip(*climbs))

    def _leg(self, mass: Array, start: Array, end: Array, last: Array) -> _Leg:
        times = self.horizon / self.steps * np.arange(2)
        deflection, altitude = (Schedule(times, x) for x in jnp.column_stack([start, end]))
        fields: dict[str, Any] = vars(self.cruise) | {
            "altitude": altitude,
            "deflection": deflection,
        }
        return _Leg(**fields, first_mass=mass, duration=jnp.where(last, NEVER, times[1]))

    def _worth(self, mass: Array) -> Array:
        """The range that the fuel left would give at the baseline's efficiency, after Breguet."""
        vehicle = self.cruise.vehicle
        dry = vehicle.mass - vehicle.fuel_mass
        return self.baseline * jnp.log(mass / dry) / jnp.log(vehicle.mass / dry)


def _between(low: Array, high: Array, usual: Array, share: Array) -> Array:
    """From `low` at a share of 0 to `high` at 1, and near `usual` at a half, with no flat part."""
    centre = ((usual - low) / jnp.where(high > low, high - low, 1)).clip(0.1, 0.9)
    return low + (high - low) * share * centre / (share * centre + (1 - share) * (1 - centre))
