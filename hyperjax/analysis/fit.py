"""`fit`: the numbers with which a scenario best matches a measured trajectory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hyperjax.analysis.inputs import Input, inputs_of, select, with_values
from hyperjax.analysis.least_squares import Track, most_likely
from hyperjax.analysis.measurements import in_si, read_measurements
from hyperjax.analysis.outputs import OUTPUTS
from hyperjax.analysis.result import Result, provenance, written
from hyperjax.display.analyses import fit_tables
from hyperjax.errors import FlightError, InputError
from hyperjax.files.results import strict_json, variable
from hyperjax.progress import Report, silent
from hyperjax.scenarios.record import simulate
from hyperjax.scenarios.scenario import Scenario

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

MAX_FITTED = 200


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """In SI units."""

    scenario: Any
    """With the fitted numbers."""
    inputs: list[Input]
    covariance: np.ndarray
    noise: dict[str, float]
    """Each measured quantity's standard deviation, as given or else as estimated."""
    times: np.ndarray
    measured: dict[str, np.ndarray]
    fitted: dict[str, np.ndarray]

    tables = staticmethod(fit_tables)

    def __repr__(self) -> str:
        errors = self.standard_errors
        shown = (
            f"{x.name}={x.quantity.show(x.value)} ± {x.quantity.show(errors[x.name], 2)}"
            for x in self.inputs
        )
        return f"Fit({', '.join(shown)})"

    @property
    def values(self) -> dict[str, float]:
        return {x.name: float(x.value) for x in self.inputs}

    @property
    def standard_errors(self) -> dict[str, float]:
        return dict(zip(self.values, np.sqrt(np.diag(self.covariance)).tolist(), strict=True))

    @property
    def residuals(self) -> dict[str, float]:
        """The root mean square of what the fit leaves of each measured quantity."""
        return {
            n: float(np.nanmean((x - self.fitted[n]) ** 2) ** 0.5) for n, x in self.measured.items()
        }

    def summary(self) -> dict[str, Any]:
        quantities = {x.name: x.quantity for x in self.inputs}
        keys, errors = [x.key for x in quantities.values()], [*self.standard_errors.values()]
        correlations = (self.covariance / np.outer(errors, errors)).tolist()
        return {
            "status": "ok",
            "measurements": sum(int(np.isfinite(x).sum()) for x in self.measured.values()),
            "fitted": written(self.values, quantities),
            "standard_errors": written(self.standard_errors, quantities),
            "correlations": {
                key: dict(zip(keys, row, strict=True))
                for key, row in zip(keys, correlations, strict=True)
            },
            "noise": written(self.noise),
            "residuals": written(self.residuals),
        }

    def to_xarray(self) -> "xr.Dataset":
        """The fitted flight and the measurements at their times, and the fitted scenario."""
        import xarray as xr

        columns = {"time": self.times} | self.fitted
        columns |= {f"measured_{name}": values for name, values in self.measured.items()}
        variables = {name: variable(OUTPUTS[name], "time", x) for name, x in columns.items()}
        attributes = {"summary": strict_json(self.summary())} | provenance(self.scenario)
        return xr.Dataset(variables, attrs=attributes)

    def plot(self) -> "Figure":
        from hyperjax.plots.fit import plot_fit

        return plot_fit(self.to_xarray(), [*self.measured], repr(self).removeprefix("Fit(")[:-1])


def fit(
    scenario: Scenario,
    trajectory: Any,
    names: str | Iterable[str],
    *,
    noise: Mapping[str, float] | None = None,
    report: Report = silent,
) -> Fit:
    """Fit the named numbers by weighted least squares, starting from the scenario's own.

    `trajectory` is a CSV file, a DataFrame or a dictionary of arrays, with times and any of the
    flight's histories. `noise` gives standard deviations; the rest are estimated.
    """
    inputs = [entry for x in select(inputs_of(scenario), names) for entry in x.entries()]
    if len(inputs) > MAX_FITTED:
        raise InputError(f"A fit takes at most {MAX_FITTED} numbers, not {len(inputs):,}.")
    times, measured = read_measurements(scenario, trajectory)
    stated = in_si(scenario, noise or {})
    for name, deviation in stated.items():
        if name not in measured or deviation.ndim or not 0 < deviation < np.inf:
            raise InputError(
                f"The noise of {name} must be one positive number, and {name} measured."
            )

    report("Fitting")
    track = Track(scenario, inputs, times, measured)
    values, covariance, deviations = most_likely(track, stated)
    best = with_values(scenario, [x.place for x in inputs], map(np.asarray, values))
    flight = simulate(best, throw=False)
    if not flight.ok:
        raise FlightError(f"The best fit fails. {flight.explain()}", flight.headline()["status"])
    track.refuse_if_outlasting(float(flight.time))
    fitted = dict(zip(measured, track.at(values)[0], strict=True))
    found = select(inputs_of(best), [x.name for x in inputs])
    return Fit(best, found, covariance, deviations, times, measured, fitted)
