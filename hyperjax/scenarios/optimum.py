"""`optimize`, and the optimum that it returns."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_problem import pose
from hyperjax.scenarios.record import POINTS, Flight, in_units, plot_flight, simulate
from hyperjax.scenarios.scenario import TOLERANCE, fly
from hyperjax.search.problem import Found, Method

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

MAX_SEGMENTS = 500
HORIZON_PER_FLIGHT_TIME = 1.1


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
        return self.flight.scenario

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
        title = f"Best {self.mode} cruise by {self.method}"
        return plot_flight(self.flight, self.to_xarray(), title)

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
        seed = whole_number("seed", seed, 0, 2**63 - 1)
    if horizon is not None and not is_traced(horizon) and not 0 < horizon < np.inf:
        raise InputError(f"horizon is {horizon}; it must be a positive time in seconds.")

    report("Searching for the best fixed altitude and deflection")
    best, found, time = _search(cruise, method, seed, None, "fixed")
    evaluations = found.evaluations
    if mode != "fixed":
        jax.block_until_ready(time)
        report(f"Searching for the best {mode} schedule")
        guesses = cruise.schedules()
        if mode == "varying":
            guesses.pop("altitude", None)
        end = HORIZON_PER_FLIGHT_TIME * jnp.maximum(time, 1) if horizon is None else horizon
        knots = end * np.linspace(0, 1, segments + 1)
        best, found, _ = _search(_with(best, guesses), method, seed, knots, mode)
        evaluations += found.evaluations

    jax.block_until_ready(found)
    report("Flying the optimum again")
    chosen = {"altitude": best.altitude, "deflection": best.deflection}
    flight = _judged(simulate(_with(cruise, chosen), throw=False), found.converged)
    if throw and not is_traced(flight.status) and not flight.ok:
        status = Status(int(flight.status))
        lead = "" if status is Status.NOT_CONVERGED else "No feasible cruise was found. Nearest: "
        raise FlightError(lead + flight.explain(), status.label)
    return Optimum(flight, found.progress, evaluations, seed, mode, method.name)


def _with(cruise: Cruise, fields: dict[str, Any]) -> Cruise:
    """Unlike `replace`, this lets values outside the limits through, for the flight to judge."""
    return eqx.tree_at(lambda c: [getattr(c, name) for name in fields], cruise, [*fields.values()])


@jax.custom_jvp
def _undifferentiated(tree: Any) -> Any:
    return tree


@_undifferentiated.defjvp
def _refuse_derivative(primals: Any, tangents: Any) -> Any:
    raise InputError(
        "optimize cannot be differentiated. For derivatives with the chosen schedules held, "
        "differentiate simulate(optimum.scenario)."
    )


@functools.partial(jax.jit, static_argnames="mode")
def _search(
    cruise: Cruise, method: Method, seed: Array, knots: Array | None, mode: str
) -> tuple[Cruise, Found, Array]:
    cruise, method, knots = _undifferentiated((cruise, method, knots))
    problem, cruise_at = pose(cruise, mode, knots, smooth=method.needs_smooth_constraints)
    found = method.maximize(problem, jax.random.key(seed))
    best = cruise_at(found.best)
    time = (
        fly(best, TOLERANCE, best.default_max_steps())[0].results["time"]
        if mode == "fixed"
        else None
    )
    return best, found, time


def _judged(flight: Flight, converged: Array) -> Flight:
    status, results = _mark_unconverged(flight.status, flight.results, converged)
    return eqx.tree_at(lambda f: (f.status, f.results), flight, (status, results))


@jax.jit
def _mark_unconverged(status: Array, results: Any, converged: Array) -> Any:
    status = jnp.where(succeeded(status) & ~converged, Status.NOT_CONVERGED.value, status)
    return status, jax.tree.map(lambda x: x * jnp.where(converged, 1, jnp.nan), results)
