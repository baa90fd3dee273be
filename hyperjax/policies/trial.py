"""Controllers flown on the same cases, against each case's own optimum."""

from typing import Any, NamedTuple

import jax
import numpy as np

from hyperjax.batches import in_chunks
from hyperjax.policies.cases import NAMED, Errors
from hyperjax.programs import program, returned_by_programs
from hyperjax.scenarios.glide import Glide
from hyperjax.scenarios.record import in_units, simulate

HEAT_SLACK, ALTITUDE_SLACK = 0.01, 1e3
_TOLERANCE = 1e-7
_CHUNK = 32


@returned_by_programs
class Flown(NamedTuple):
    """One number for each case; NaN where its flight failed."""

    distance: Any
    displacement: Any
    peak_heat: Any
    final_altitude: Any
    altitude_excess: Any


def fly_cases(glide: Glide, errors: Errors) -> Flown:
    return in_chunks(lambda chunk: _fly_each(glide, chunk), errors, _CHUNK)


@program
def _fly_each(glide: Glide, errors: Errors) -> Flown:
    flights = jax.vmap(lambda e: simulate(e.applied_to(glide), tolerance=_TOLERANCE))(errors)
    results = (flights.displacement, flights.peak_heat, flights.final_altitude)
    return Flown(flights.x + flights.y, *results, flights.excess["altitude"])


class Trial(NamedTuple):
    """The named cases, and then the random ones."""

    errors: Errors
    optimal: Any
    """The re-optimised X + Y; NaN where no optimum was found."""
    infeasible: Any
    flown: dict[str, Flown]

    def unseen(self) -> "Trial":
        """The random cases that are not infeasible."""
        wanted = (np.arange(len(self.optimal)) >= len(NAMED)) & ~self.infeasible
        trial = jax.tree.map(lambda x: x[wanted], self)
        return trial._replace(flown={name: trial.flown[name] for name in self.flown})

    def named(self) -> dict[str, Any]:
        def case(index: int) -> dict[str, Any]:
            results = {"reoptimised": {"distance": self.optimal}}
            results |= {name: flown._asdict() for name, flown in self.flown.items()}
            return {
                name: in_units({quantity: x[index] for quantity, x in values.items()})
                for name, values in results.items()
            }

        return {name: case(index) for index, name in enumerate(NAMED)}

    def marks(self, glide: Glide) -> dict[str, Any]:
        _, optimal, _, flown = self.unseen()
        count = len(self.optimal) - len(NAMED)
        controllers = {name: _marks(glide, x, optimal) for name, x in flown.items() if len(optimal)}
        return {
            "flights": count,
            "infeasible": count - len(optimal),
            "unsolved": int(np.isnan(optimal).sum()),
            "controllers": controllers,
        }


def _marks(glide: Glide, flown: Flown, optimal: Any) -> dict[str, Any]:
    """A failed flight gets no distance and holds no limit."""
    cool = ~(flown.peak_heat > (1 + HEAT_SLACK) * glide.heat_limit)
    miss = abs(flown.final_altitude - glide.terminal_altitude)
    return {
        "share_of_optimum": float(np.nanmean(np.nan_to_num(flown.distance) / optimal)),
        "share_within_limits": float(np.mean(cool & (miss <= ALTITUDE_SLACK))),
        "failed": int(np.isnan(flown.distance).sum()),
        "worst_heat_mw_m2": float(np.fmax.reduce(flown.peak_heat) / 1e6),
        "worst_miss_m": float(np.fmax.reduce(miss)),
        "worst_altitude_excess_m": float(np.fmax.reduce(flown.altitude_excess)),
    }
