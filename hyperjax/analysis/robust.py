"""`optimize_robust`: one cruise schedule for a whole dispersion of vehicles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.analysis.distributions import Correlation, dispersion_of
from hyperjax.analysis.inputs import Place, with_values
from hyperjax.analysis.optimiser import Optimiser, split_options
from hyperjax.analysis.outputs import OUTPUTS
from hyperjax.analysis.result import Result
from hyperjax.analysis.sweep import sweep, tally
from hyperjax.display.flights import flight_tables
from hyperjax.errors import FlightError, InputError, whole_number
from hyperjax.model import checked
from hyperjax.native import on_cpu
from hyperjax.parameters import MAX_ROBUST_SAMPLES, ROBUST_SAMPLES, TAIL
from hyperjax.progress import Report, silent
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.cruise_search import best_plan
from hyperjax.scenarios.record import Flight, in_units, plot_flight, simulate
from hyperjax.search.problem import Method
from hyperjax.status import Status

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

_TRIAL_FLIGHTS = 1024
# The worst flights end first, and would leave the later knots to chance.
_TIE_BREAK = 1e-3
_SIDE_BY_SIDE_ON_A_GPU = 64


def tail_mean(values: Array, tail: Any) -> Array:
    """The mean of the lowest share `tail` of the values."""
    count = tail * values.size
    return jnp.sort(values) @ jnp.clip(count - np.arange(values.size), 0, 1) / count


class _Ensemble(eqx.Module):
    columns: list[Any]
    tail: Array
    places: tuple[Place, ...] = eqx.field(static=True)

    def __call__(self, evaluate: Callable[[Cruise], Any], cruise: Cruise) -> tuple[Array, Array]:
        # Flying a member again for its gradient keeps only one member's steps in memory.
        @jax.checkpoint
        def member(values: list[Array]) -> Any:
            return evaluate(with_values(cruise, self.places, values))

        at_once = None if on_cpu() else _SIDE_BY_SIDE_ON_A_GPU
        ranges, constraints = jax.lax.map(member, self.columns, batch_size=at_once)
        return tail_mean(ranges, self.tail) + _TIE_BREAK * ranges.mean(), constraints.max(axis=0)


@dataclass(frozen=True, repr=False)
class RobustOptimum(Result):
    flight: Flight
    """The chosen schedules, flown by the undisturbed vehicle."""
    optimiser: Optimiser
    tail: float
    design: "xr.Dataset"
    """The samples that the schedules were chosen for, all of which they fly."""
    trial: "xr.Dataset"
    """Fresh samples."""

    tables = staticmethod(flight_tables)

    def __repr__(self) -> str:
        fitted, predicted = map(OUTPUTS["range"].show, (self.fitted, self.predicted))
        return (
            f"RobustOptimum(fitted {fitted}, predicted {predicted}, {self.failed} failed in trial)"
        )

    @property
    def scenario(self) -> Any:
        return self.flight.scenario

    @property
    def fitted(self) -> float:
        """The objective over the design's samples."""
        return float(tail_mean(self.design.range.values, self.tail))

    @property
    def predicted(self) -> float:
        """The objective over those of the trial that did not fail."""
        return float(tail_mean(self.trial.range.dropna("case").values, self.tail))

    @property
    def failed(self) -> int:
        return tally(self.trial)["failed"]

    def summary(self) -> dict[str, Any]:
        chosen = {name: getattr(self.scenario, name) for name in ("altitude", "deflection")}
        return self.flight.summary() | in_units(chosen) | self._figures()

    def to_xarray(self) -> "xr.Dataset":
        return self.flight.to_xarray().assign_attrs(self._figures())

    def plot(self) -> "Figure":
        return plot_flight(self.flight, self.to_xarray(), f"Robust {self.optimiser.mode} cruise")

    def _figures(self) -> dict[str, Any]:
        return self.optimiser.summary() | {
            "seed": self.optimiser.seed,
            "tail": self.tail,
            "samples": self.design.sizes["case"],
            "fitted_range_km": OUTPUTS["range"].written(self.fitted),
            "predicted_range_km": OUTPUTS["range"].written(self.predicted),
            "trial_flights": self.trial.sizes["case"],
            "failed_in_trial": self.failed,
        }


def optimize_robust(
    cruise: Cruise,
    *,
    tail: float = 1.0,
    samples: int = ROBUST_SAMPLES,
    correlation: Correlation | None = None,
    seed: int = 0,
    report: Report = silent,
    **named: Any,
) -> RobustOptimum:
    """The schedules with the longest mean range over the worst share `tail` of a dispersion.

    The names given SciPy distributions are sampled, and every sample must keep the limits. The
    other names are options of `hyperjax.optimize`.
    """
    if not isinstance(cruise, Cruise):
        raise InputError(f"A robust schedule is for a Cruise, not {type(cruise).__name__}.")
    optimiser, distributions = split_options(cruise, True, seed, named)
    if optimiser is None or not isinstance(optimiser.method, Method):
        raise InputError("A robust schedule is found by gradient, pso or cmaes.")
    dispersion, tail = dispersion_of(cruise, distributions, correlation), checked(TAIL, tail)
    dispersion.refuse_guesses()
    drawn = dispersion.draw(whole_number("samples", samples, 1, MAX_ROBUST_SAMPLES), "sobol", seed)
    ensemble = _Ensemble([*drawn.values()], tail, tuple(x.place for x in dispersion.inputs))
    mode, layout = str(optimiser.mode), (optimiser.segments, optimiser.horizon, optimiser.seed)
    plan, found = best_plan(cruise, mode, optimiser.method, *layout, report, ensemble)

    report("Flying the samples, and fresh ones")
    chosen = plan.applied_to(cruise, mode)
    design = sweep(chosen, drawn, report=report)
    if failed := tally(design)["failed"]:
        causes = ", ".join(tally(design)["statuses"].keys() - {"ok"})
        raise FlightError(
            f"No schedule was found that all {samples} samples can fly; under the nearest, "
            f"{failed} fail ({causes}). Narrow the distributions.",
            Status.INFEASIBLE.label,
        )
    if not found.converged:
        raise FlightError(Status.NOT_CONVERGED.message, Status.NOT_CONVERGED.label)
    trial = sweep(chosen, dispersion.draw(_TRIAL_FLIGHTS, "sobol", seed ^ 1), report=report)
    return RobustOptimum(simulate(chosen), optimiser, float(tail), design, trial)
