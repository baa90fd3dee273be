"""Glides that differ from the nominal one in their entry, lift and drag."""

from typing import Any, NamedTuple

import numpy as np

from hyperjax.scenarios.glide import Glide


class Errors(NamedTuple):
    """Relative in lift and drag; in m/s and m at the start."""

    lift: Any = 0.0
    drag: Any = 0.0
    speed: Any = 0.0
    altitude: Any = 0.0

    def applied_to(self, glide: Glide) -> Glide:
        return glide.unchecked(
            lift_scale=glide.lift_scale * (1 + self.lift),
            drag_scale=glide.drag_scale * (1 + self.drag),
            speed=glide.speed + self.speed,
            altitude=glide.altitude + self.altitude,
        )


SPREAD = Errors(0.05, 0.05, 100.0, 500.0)
TRAINING_WIDTH = 1.15
"""Training goes this far beyond the spread, so that a trial's corners are no strangers to it."""

NAMED = {
    "nominal": Errors(),
    "lift -5%": Errors(lift=-0.05),
    "lift +5%": Errors(lift=0.05),
    "drag -5%": Errors(drag=-0.05),
    "drag +5%": Errors(drag=0.05),
}


def dispersed(generator: np.random.Generator, count: int, width: float = 1) -> Errors:
    """Each error uniform within `width` times its spread."""
    shares = generator.uniform(-width, width, (count, len(SPREAD))).T
    return Errors._make(share * spread for share, spread in zip(shares, SPREAD, strict=True))
