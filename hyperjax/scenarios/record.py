"""The record of a flight, and `simulate`, which makes one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.display.flights import flight_tables
from hyperjax.display.shown import Shown
from hyperjax.errors import FlightError, InputError, entry_of, whole_number
from hyperjax.files.results import history_dataset, save
from hyperjax.flight.integrate import sample
from hyperjax.flight.limits import Extremes
from hyperjax.model import Number, is_traced
from hyperjax.programs import program
from hyperjax.scenarios.document import describe
from hyperjax.scenarios.scenario import Outcome, Scenario, fly
from hyperjax.status import Status, nan_unless, succeeded
from hyperjax.units import QUANTITIES

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

POINTS = 501
MAX_POINTS = 1_000_000


class Flight(eqx.Module, Shown):
    """What came of flying a scenario. Each of `results` is also an attribute, as in `.range`."""

    scenario: Scenario
    status: Array
    """A `Status`, as an integer."""
    results: dict[str, Array]
    """In SI units; NaN if the flight failed."""
    extremes: Extremes
    excess: dict[str, Array]
    """By how much each limit is broken anywhere along the flight; zero if it is kept."""
    infeasibility: Array
    """Zero for a good flight, and the larger the worse it failed. Differentiable."""
    steps: Array
    stopped_at: Array
    """The time up to which it was flown, whether or not it failed."""
    tolerance: Number

    tables = staticmethod(flight_tables)

    def __getattr__(self, name: str) -> Array:
        return entry_of(self, "results", name)

    def __repr__(self) -> str:
        if not self.is_single:
            return f"Flight({self.scenario.kind}, shape {np.shape(self.status)})"
        shown = (f"{name}={QUANTITIES[name].show(x, 7)}" for name, x in self.results.items())
        return f"Flight({self.scenario.kind}, {Status(int(self.status)).label}, {', '.join(shown)})"

    def _repr_html_(self) -> str | None:
        return super()._repr_html_() if self.is_single else None

    @property
    def is_single(self) -> bool:
        """Neither a batch nor traced."""
        return not is_traced(self.results) and not np.ndim(self.status)

    @property
    def ok(self) -> Array:
        return succeeded(self.status)

    def history(self, points: int = POINTS) -> dict[str, Array]:
        """Every quantity at `points` equally spaced times, from a second, recorded flight."""
        fractions = np.linspace(0, 1, whole_number("points", points, 2, MAX_POINTS))
        history = _history
        for _ in range(jnp.ndim(self.status)):
            history = jax.vmap(history, (0, 0, 0, None))
        return history(self.scenario, self.tolerance, self.status, fractions)

    def summary(self) -> dict[str, Any]:
        """The status, results and limits, as plain values under names that carry their units."""
        headline, limits = self.headline(), {}
        for limit in self.scenario.limits():
            quantity = QUANTITIES[limit.quantity]
            values = {
                "lowest": self.extremes.lowest[limit.quantity],
                "highest": self.extremes.highest[limit.quantity],
                "min": limit.low,
                "max": limit.high,
                "excess": self.excess[limit.quantity],
            }
            limits[quantity.key] = {name: quantity.written(x) for name, x in values.items()}
        return headline | {"limits": limits}

    def explain(self) -> str:
        """The status in words, with every limit that made the flight fail."""
        message = self._single_status().message
        limits = [x for x in self.scenario.fatal_limits() if x.excess(self.extremes) > 0]
        breaches = "; ".join(dict.fromkeys(x.describe_breach(self.extremes) for x in limits))
        cause, _, remedy = message.partition(". ")
        return f"{cause}: {breaches}. {remedy}" if breaches else message

    def to_xarray(self, points: int = POINTS) -> "xr.Dataset":
        """The history in SI units, with the summary and the scenario as attributes."""
        headline = self.headline()
        excess = {f"excess_{key}": value for key, value in in_units(self.excess).items()}
        attributes = headline | excess | {"tolerance": float(self.tolerance)}
        history = self.history(points)
        ordered = {name: history[name] for name in ("time", *self.scenario.histories)}
        return history_dataset(ordered, describe(self.scenario), attributes)

    def save(self, path: str | Path) -> None:
        """Write NetCDF (`.nc`), or the history alone as CSV (`.csv`)."""
        save(self.to_xarray(), path)

    def plot(self) -> "Figure":
        return plot_flight(
            self, self.to_xarray(), self.scenario.kind.capitalize().replace("-", " ")
        )

    def headline(self) -> dict[str, Any]:
        """The status and results alone."""
        label = self._single_status().label
        results = {name: self.results[name] for name in QUANTITIES if name in self.results}
        return {"status": label} | in_units(results)

    def _single_status(self) -> Status:
        if np.ndim(self.status):
            raise InputError("This is a batch. Pick a flight: jax.tree.map(lambda x: x[i], batch).")
        return Status(int(self.status))


def plot_flight(flight: Flight, dataset: "xr.Dataset", title: str) -> "Figure":
    from hyperjax.plots.history import plot_history

    scenario = flight.scenario
    name = scenario.headline
    headline = f"{name} {QUANTITIES[name].show(flight.results[name])} in {flight.time:.0f} s"
    return plot_history(dataset, scenario.plotted, scenario.spans(), f"{title}: {headline}")


def in_units(values: dict[str, Any]) -> dict[str, Any]:
    return {QUANTITIES[name].key: QUANTITIES[name].written(x) for name, x in values.items()}


def simulate(
    scenario: Scenario,
    *,
    tolerance: Number | None = None,
    throw: bool = True,
) -> Flight:
    """Fly a scenario to its end.

    `tolerance` bounds each step's relative error. A failed flight raises `FlightError`; with
    `throw=False`, or under `jit`, `vmap` or `grad`, it gives NaN results and its status instead.
    """
    if not isinstance(scenario, Scenario):
        raise InputError(f"Expected a scenario such as hyperjax.Cruise(), not {scenario!r}.")
    if np.ndim(scenario.lift_scale):
        raise InputError("This scenario is a batch. Fly it with jax.vmap(hyperjax.simulate).")
    tolerance = scenario.checked_tolerance(tolerance)
    outcome = _simulate(scenario, tolerance, alone=not is_traced((scenario, tolerance)))
    flight = Flight(scenario=scenario, tolerance=tolerance, **outcome._asdict())
    if throw and not is_traced(outcome) and not succeeded(int(flight.status)):
        raise FlightError(flight.explain(), Status(int(flight.status)).label)
    return flight


@program
def _simulate(scenario: Scenario, tolerance: Array, *, alone: bool) -> Outcome:
    outcome, _, _ = fly(scenario, tolerance, alone=alone)
    ok = succeeded(outcome.status)
    # Any other failure leaves the limits unjudged over part of the flight, or all of it.
    judged = ok | (outcome.status == Status.INFEASIBLE) | (outcome.status == Status.LEFT_TABLE)
    extremes, excess = jax.tree.map(
        lambda x: jnp.where(judged, x, jnp.nan), (outcome.extremes, outcome.excess)
    )
    results = nan_unless(ok, outcome.results, scenario)
    return outcome._replace(results=results, extremes=extremes, excess=excess)


@program
def _history(scenario: Scenario, tolerance: Array, status: Array, fractions: Array) -> Any:
    _, system, path = fly(scenario, tolerance, record=True)
    times = fractions * path.end.node.time
    values = sample(system, path, times).values
    history = {"time": times} | {name: values[name] for name in scenario.histories}
    return nan_unless(succeeded(status), history, scenario)
