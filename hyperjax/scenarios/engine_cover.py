"""Where a glide's optimiser may burn: only inside the engine's tables."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from hyperjax.flight.limits import Limit, tightest
from hyperjax.model import Number
from hyperjax.programs import returned_by_programs

# The flight strays a little from the mesh, so this share of a span stays clear at each edge.
_CLEAR = 0.005

LEAK = 1e-5
"""The room that an interior-point method needs between no throttle and none allowed."""


@returned_by_programs
class Cover(NamedTuple):
    spans: dict[str, tuple[Array, Array, Array]]
    """By quantity: the lowest and highest value, and the size by which to judge an overshoot."""

    @classmethod
    def of(cls, edges: list[Limit], flown: dict[str, tuple[Number, Number]]) -> "Cover":
        """An edge that the ranges `flown` never cross is moved out of the way."""
        spans = {}
        for name in {limit.quantity for limit in edges}:
            table, (low, high) = tightest(edges, name), flown[name]
            spans[name] = (
                jnp.where(table.low > low, table.low, table.low - table.size),
                jnp.where(table.high < high, table.high, table.high + table.size),
                table.size,
            )
        return cls(spans)

    def trespass(self, values: dict[str, Array]) -> Array:
        """Positive where the engine burns outside. A product, since a switch stalls the solver."""
        return values["throttle"] * (self._overshoot(values) + _CLEAR)

    def throttle(self, values: dict[str, Array]) -> Array:
        """Without the trace that the solver leaves outside."""
        return jnp.where(self._overshoot(values) < -_CLEAR / 2, values["throttle"], 0)

    def _overshoot(self, values: dict[str, Array]) -> Array:
        beyond = [
            jnp.maximum(low - values[name], values[name] - high) / size
            for name, (low, high, size) in self.spans.items()
        ]
        return jnp.stack(beyond).max()
