"""`optimize`, and the optimum that it returns."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import hyperjax
from hyperjax.collocation.method import Collocation
from hyperjax.collocation.solution import Solution
from hyperjax.display.flights import flight_tables
from hyperjax.display.shown import Shown
from hyperjax.errors import FlightError, InputError, entry_of, unknown, whole_number
from hyperjax.files.results import save, variable
from hyperjax.model import Number, is_traced
from hyperjax.parameters import MAX_SEED, METHODS, METHODS_FOR, MODES, refuse_unsuited
from hyperjax.programs import program
from hyperjax.progress import Report, silent
from hyperjax.scenarios.collocated import collocate
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_search import best_plan, checked_layout
from hyperjax.scenarios.record import POINTS, Flight, in_units, plot_flight, simulate
from hyperjax.scenarios.scenario import Scenario
from hyperjax.search.problem import Method
from hyperjax.status import Status, succeeded

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

    from hyperjax.learning.training import Training
    from hyperjax.scenarios.cruise_learning import DDPG


class Optimum(eqx.Module, Shown):
    """The best flight that was found. Each of `results` is also an attribute, as in `.range`."""

    flight: Flight
    """The chosen controls, flown through the simulator."""
    status: Array
    results: dict[str, Array]
    """Those of `flight`, or of the mesh where the user fixed one. NaN after a failure."""
    mode: str | None = eqx.field(static=True)
    method: str = eqx.field(static=True)
    solution: Solution | None = None
    """What collocation found."""
    progress: Array | None = None
    """The best range after each iteration of the last search; NaN where there was none."""
    evaluations: Array | None = None
    """How many flights a search tried."""
    seed: Number = None
    training: "Training | None" = None
    """What DDPG learnt, with its learning curves."""
    margin: Number = None
    """The share of each trim limit's span that collocation kept clear in a cruise."""

    tables = staticmethod(flight_tables)

    def __getattr__(self, name: str) -> Array:
        return entry_of(self, "results", name)

    def __repr__(self) -> str:
        return f"Optimum({', '.join(filter(None, (self.mode, self.method)))}, {self.reported!r})"

    def _repr_html_(self) -> str | None:
        return super()._repr_html_() if self.flight.is_single else None

    @property
    def scenario(self) -> Any:
        """The scenario with the chosen controls."""
        return self.flight.scenario

    @property
    def ok(self) -> Array:
        return succeeded(self.status)

    def summary(self) -> dict[str, Any]:
        """The flight's summary, the method's, and the chosen values or schedules."""
        parameters = self.scenario.parameters.values()
        chosen = {p.name: getattr(self.scenario, p.name) for p in parameters if p.schedulable}
        summary = self.reported.summary() | in_units(chosen) | self._search()
        if self.solution is not None and not self.solution.method.refine:
            summary["flown"] = self.flight.headline()
        return summary

    def to_xarray(self, points: int = POINTS) -> "xr.Dataset":
        dataset = self.reported.to_xarray(points).assign_attrs(self._search())
        if self.training is not None:
            dataset["reward"] = variable("reward", "episode", self.training.rewards)
        if self.progress is None:
            return dataset
        progress = np.asarray(self.progress)
        last = np.flatnonzero(~np.isnan(progress)).max(initial=-1)
        return dataset.assign(best_range=variable("best_range", "iteration", progress[: last + 1]))

    def save(self, path: str | Path) -> None:
        """Write NetCDF (`.nc`), or the history alone as CSV (`.csv`)."""
        save(self.to_xarray(), path)

    def plot(self) -> "Figure":
        words = ("Best", self.mode, self.scenario.kind, "by", self.method)
        return plot_flight(self.reported, self.to_xarray(), " ".join(filter(None, words)))

    @property
    def reported(self) -> Flight:
        """The flight, with the optimum's status and results."""
        return eqx.tree_at(
            lambda f: (f.status, f.results), self.flight, (self.status, self.results)
        )

    def _search(self) -> dict[str, Any]:
        how: dict[str, Any] = ({"mode": self.mode} if self.mode else {}) | {"method": self.method}
        if self.solution is not None:
            return how | self.solution.summary()
        how |= {"seed": int(self.seed), "evaluations": int(np.asarray(self.evaluations))}
        return how | (self.training.summary() if self.training else {})


def optimize(
    scenario: Scenario,
    *,
    mode: str | None = None,
    method: "Method | Collocation | DDPG | str | None" = None,
    segments: int = 20,
    horizon: Number | None = None,
    seed: Number = 0,
    equal_ends: bool = False,
    start: Optimum | None = None,
    checkpoint: str | Path | None = None,
    throw: bool = True,
    report: Report = silent,
) -> Optimum:
    """Find the longest cruise, the glide of greatest X + Y, or the shuttle's highest latitude.

    The scenario's own controls are the guess, unless collocation is given an optimum to `start`
    from. A cruise's `mode` is `fixed` for one altitude and one deflection, `varying` to schedule
    the deflection at the best fixed altitude, or by default `hybrid` to schedule both. A search's
    schedules have `segments` equal parts up to `horizon` (s), by default 1.1 times the best fixed
    flight's time. `equal_ends` makes a cruise end at its first altitude. DDPG keeps its state in
    `checkpoint`, and goes on from there. `report` is told of each stage as it begins.
    Failure is handled as in `simulate`.
    """
    mode, method = chosen_way(scenario, mode, method, equal_ends, start, checkpoint)
    if not isinstance(method, Collocation):
        assert isinstance(scenario, Cruise) and mode is not None
        return _search(scenario, mode, method, segments, horizon, seed, checkpoint, throw, report)
    earlier = None if start is None else start.solution
    flight, status, results, solution, margin = collocate(
        scenario, method, mode, equal_ends, earlier, throw, report
    )
    return Optimum(flight, status, results, mode, method.name, solution, margin=margin)


def chosen_way(
    scenario: Scenario,
    mode: str | None,
    method: Any,
    equal_ends: bool = False,
    start: Optimum | None = None,
    checkpoint: str | Path | None = None,
) -> "tuple[str | None, Method | Collocation | DDPG]":
    """The mode and the method, given or by default, if they suit the scenario and each other."""
    if not isinstance(scenario, Scenario) or scenario.kind not in METHODS_FOR:
        name = type(scenario).__name__
        raise InputError(f"optimize takes a trimmed cruise, a Glide or a Shuttle, not {name}.")
    if getattr(scenario, "feedback", None) is not None:
        raise InputError("optimize chooses the controls, so the glide must have no feedback.")
    if isinstance(scenario, Cruise):
        mode = "hybrid" if mode is None else mode
        if mode not in MODES:
            raise unknown("mode", mode, MODES)
    elif mode is not None or equal_ends:
        raise InputError("mode and equal_ends apply only to a cruise.")
    if method is None:
        method = "collocation" if equal_ends or start else METHODS_FOR[scenario.kind][0]
    method = _as_method(method)
    refuse_unsuited(method.name, scenario.kind)
    if checkpoint is not None and isinstance(method, Method | Collocation):
        raise InputError("checkpoint applies only to DDPG.")
    if isinstance(method, Collocation):
        if start is not None and getattr(start, "solution", None) is None:
            raise InputError("start must be an optimum that collocation found.")
    elif equal_ends or start:
        raise InputError(f"Use collocation for equal_ends and start, not {method.name}.")
    return mode, method


def _as_method(method: Any) -> "Method | Collocation | DDPG":
    if isinstance(method, str) and method in METHODS:
        return getattr(hyperjax, METHODS[method])()
    # DDPG is looked up last, since it is slow to import.
    if isinstance(method, Method | Collocation) or isinstance(method, hyperjax.DDPG):  # noqa: SIM101
        return method
    raise unknown("method", method, METHODS)


def _search(
    cruise: Cruise,
    mode: str,
    method: "Method | DDPG",
    segments: int,
    horizon: Number | None,
    seed: Number,
    checkpoint: str | Path | None,
    throw: bool,
    report: Report,
) -> Optimum:
    segments = checked_layout(segments, horizon)
    if not is_traced(seed):
        seed = whole_number("seed", seed, 0, MAX_SEED)

    training = None
    if isinstance(method, Method):
        plan, found = best_plan(cruise, mode, method, segments, horizon, seed, report)
    else:
        plan, found, training = method.search(
            cruise, mode, segments, horizon, seed, checkpoint, report
        )
    report("Flying the optimum again")
    flight = _judged(simulate(plan.applied_to(cruise, mode), throw=False), found.converged)
    if throw and not is_traced(flight.status) and not flight.ok:
        status = Status(int(flight.status))
        lead = "" if status is Status.NOT_CONVERGED else "No feasible cruise was found. Nearest: "
        raise FlightError(lead + flight.explain(), status.label)
    counts = {"progress": found.progress, "evaluations": found.evaluations, "seed": seed}
    return Optimum(
        flight, flight.status, flight.results, mode, method.name, training=training, **counts
    )


def _judged(flight: Flight, converged: Array) -> Flight:
    status, results = _mark_unconverged(flight.status, flight.results, converged)
    return eqx.tree_at(lambda f: (f.status, f.results), flight, (status, results))


@program
def _mark_unconverged(status: Array, results: Any, converged: Array) -> Any:
    status = jnp.where(succeeded(status) & ~converged, Status.NOT_CONVERGED.value, status)
    return status, jax.tree.map(lambda x: x * jnp.where(converged, 1, jnp.nan), results)
