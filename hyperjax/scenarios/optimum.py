"""`optimize`, and the optimum that it returns."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import hyperjax
from hyperjax.errors import FlightError, InputError, unknown, whole_number
from hyperjax.files.results import save, variable
from hyperjax.flight.status import Status, succeeded
from hyperjax.model import Number, is_traced
from hyperjax.parameters import METHODS, MODES
from hyperjax.programs import program
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_search import best_plan
from hyperjax.scenarios.record import POINTS, Flight, in_units, plot_flight, simulate
from hyperjax.search.problem import Method

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

MAX_SEGMENTS = 500


class Optimum(eqx.Module):
    """The best cruise that a search found, flown again through the simulator."""

    flight: Flight
    progress: Array
    """The best range after each iteration of the last search; NaN where there was none."""
    evaluations: Array
    """How many flights the search tried."""
    seed: Number
    mode: str = eqx.field(static=True)
    method: str = eqx.field(static=True)

    def __repr__(self) -> str:
        return f"Optimum({self.mode}, {self.method}, {self.flight!r})"

    @property
    def scenario(self) -> Cruise:
        """The cruise with the chosen `altitude` and `deflection`."""
        return cast(Cruise, self.flight.scenario)

    @property
    def status(self) -> Array:
        return self.flight.status

    @property
    def range(self) -> Array:
        return self.flight.range

    def summary(self) -> dict[str, Any]:
        """The flight's summary, the search's, and the chosen values or schedules."""
        chosen = {"altitude": self.scenario.altitude, "deflection": self.scenario.deflection}
        return self.flight.summary() | in_units(chosen) | self._search()

    def to_xarray(self, points: int = POINTS) -> "xr.Dataset":
        dataset = self.flight.to_xarray(points).assign_attrs(self._search())
        progress = np.asarray(self.progress)
        last = np.flatnonzero(~np.isnan(progress)).max(initial=-1)
        return dataset.assign(best_range=variable("best_range", "iteration", progress[: last + 1]))

    def save(self, path: str | Path) -> None:
        """Write NetCDF (`.nc`), or the history alone as CSV (`.csv`)."""
        save(self.to_xarray(), path)

    def plot(self) -> "Figure":
        return plot_flight(self.flight, f"Best {self.mode} cruise by {self.method}")

    def _search(self) -> dict[str, Any]:
        counts = {"seed": int(self.seed), "evaluations": int(self.evaluations)}
        return {"mode": self.mode, "method": self.method, **counts}


def optimize(
    cruise: Cruise,
    *,
    mode: str = "hybrid",
    method: Method | str = "gradient",
    segments: int = 20,
    horizon: Number | None = None,
    seed: Number = 0,
    throw: bool = True,
    report: Callable[[str], None] = lambda stage: None,
) -> Optimum:
    """Find the longest cruise, starting from its own altitude and deflection.

    `fixed` chooses one altitude and one deflection; `varying` schedules the deflection at the
    best fixed altitude; `hybrid` schedules both. Schedules have `segments` equal parts up to
    `horizon` (s), by default 1.1 times the best fixed flight's time. `report` is told of each
    stage as it begins. Failure is handled as in `simulate`.
    """
    if not isinstance(cruise, Cruise):
        raise InputError(f"optimize takes a Cruise, not {type(cruise).__name__}.")
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    if not isinstance(method, Method):
        if method not in METHODS:
            raise unknown("method", method, METHODS)
        method = getattr(hyperjax, METHODS[method])()
    segments = whole_number("segments", segments, 1, MAX_SEGMENTS)
    if not is_traced(seed):
        seed = whole_number("seed", seed, 0, 2**53)
    if horizon is not None and not is_traced(horizon) and not 0 < horizon < np.inf:
        raise InputError(f"horizon is {horizon}; it must be a positive time in seconds.")

    plan, found = best_plan(cruise, mode, method, segments, horizon, seed, report)
    report("Flying the optimum again")
    flight = _judged(simulate(plan.applied_to(cruise, mode), throw=False), found.converged)
    if throw and not is_traced(flight.status) and not flight.ok:
        status = Status(int(flight.status))
        lead = "" if status is Status.NOT_CONVERGED else "No feasible cruise was found. Nearest: "
        raise FlightError(lead + flight.explain(), status.label)
    return Optimum(flight, found.progress, found.evaluations, seed, mode, method.name)


def _judged(flight: Flight, converged: Array) -> Flight:
    status, results = _mark_unconverged(flight.status, flight.results, converged)
    return eqx.tree_at(lambda f: (f.status, f.results), flight, (status, results))


@program
def _mark_unconverged(status: Array, results: Any, converged: Array) -> Any:
    status = jnp.where(succeeded(status) & ~converged, Status.NOT_CONVERGED.value, status)
    return status, jax.tree.map(lambda x: x * jnp.where(converged, 1, jnp.nan), results)
