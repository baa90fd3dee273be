"""Ranges that a flight should keep to, and how far it strays from them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from hyperjax.model import Number
from hyperjax.programs import returned_by_programs
from hyperjax.units import QUANTITIES
from hyperjax.vehicles.table import edges_in
from hyperjax.vehicles.vehicle import Vehicle

ROUNDING = 1e-9
"""A relative excess up to this is no excess: a schedule may lie exactly on a limit."""


@returned_by_programs
class Extremes(NamedTuple):
    """The least and greatest value of each quantity along a whole flight."""

    lowest: dict[str, Array]
    highest: dict[str, Array]


class Limit(NamedTuple):
    quantity: str
    low: Number
    high: Number
    table: str | None = None
    """The label of the table whose edges these are, if they are."""
    only_powered: bool = False

    @property
    def key(self) -> str:
        """The name of the extremes that this limit judges."""
        return f"powered_{self.quantity}" if self.only_powered else self.quantity

    @property
    def size(self) -> Array:
        """What an excess is measured against: the span, or one unit where there is none."""
        span = self.high - self.low
        return jnp.where((span > 0) & (span < jnp.inf), span, QUANTITIES[self.quantity].unit.in_si)

    def overshoot(self, value: Array) -> Array:
        """How far a value lies outside, relative to `size`; negative if inside."""
        return jnp.maximum(self.low - value, value - self.high) / self.size

    def excess(self, extremes: Extremes) -> Array:
        """How far the flight goes outside, in SI units; zero if it stays inside."""
        lowest, highest = extremes.lowest[self.key], extremes.highest[self.key]
        beyond = jnp.maximum(self.low - lowest, highest - self.high)
        return jnp.where(beyond > ROUNDING * self.size, beyond, 0)

    def describe_breach(self, extremes: Extremes) -> str:
        lowest, highest = extremes.lowest[self.key], extremes.highest[self.key]
        quantity = QUANTITIES[self.quantity]
        worst = lowest if self.low - lowest > highest - self.high else highest
        span = f"{quantity.from_si(self.low):.6g} to {quantity.show(self.high)}"
        bound = f"{self.table} covers {span}" if self.table else f"the limits are {span}"
        return f"{quantity.description} reaches {quantity.show(worst, 5)}, but {bound}"


def vehicle_limits(vehicle: Vehicle, *quantities: str) -> list[Limit]:
    return [Limit(quantity, *vehicle.limits(quantity)) for quantity in quantities]


def table_limits(*models: Any, only_powered: bool = False) -> list[Limit]:
    return [Limit(*edges, only_powered) for edges in edges_in(*models)]


def tightest(limits: Iterable[Limit], quantity: str) -> Limit:
    """The range that all the limits on one quantity allow."""
    lows, highs = zip(*((x.low, x.high) for x in limits if x.quantity == quantity), strict=True)
    return Limit(quantity, jnp.array(lows).max(), jnp.array(highs).min())


def total_excess(limits: Iterable[Limit], extremes: Extremes) -> Array:
    """The sum of the excesses, each relative to its limit's size."""
    return sum((limit.excess(extremes) * (1 / limit.size) for limit in limits), jnp.zeros(()))
