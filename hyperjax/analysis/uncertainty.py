"""`uncertainty`: what uncertain numbers do to a flight or an optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import xarray as xr

from hyperjax.analysis.distributions import Correlation, Dispersion, dispersion_of
from hyperjax.analysis.inputs import with_values
from hyperjax.analysis.optimiser import split_options
from hyperjax.analysis.outputs import OUTPUTS, objective_of
from hyperjax.analysis.result import Result, written
from hyperjax.analysis.slopes import linearise
from hyperjax.analysis.sweep import failures, outputs_of, split_sweep_options, sweep, tally
from hyperjax.display.analyses import uncertainty_tables
from hyperjax.errors import FlightError, InputError
from hyperjax.files.results import save, strict_json, variable
from hyperjax.parameters import SAMPLES
from hyperjax.progress import silent
from hyperjax.scenarios.collocated import ALLOWED_EXCESS
from hyperjax.scenarios.scenario import Scenario
from hyperjax.units import QUANTITIES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PERCENTILES = (5, 25, 50, 75, 95)
_FLIGHTS_IN_BANDS = 1024


class Chance(NamedTuple):
    """Of breaking a limit, with Wilson's 95% interval."""

    share: float
    low: float
    high: float
    unjudged: int
    """The cases that failed before the limit could be judged, and are not in `share`."""


class Linear(NamedTuple):
    """The results at the inputs' means, and their covariance to first order."""

    results: dict[str, float]
    covariance: np.ndarray

    @property
    def deviation(self) -> dict[str, float]:
        return dict(zip(self.results, np.sqrt(np.diag(self.covariance)).tolist(), strict=True))


@dataclass(frozen=True, repr=False)
class Uncertainty(Result):
    """Statistics in SI units, of the cases that succeeded. `failed` counts the rest."""

    scenario: Scenario
    cases: xr.Dataset
    bands: xr.Dataset | None
    """Percentiles of each history, along each flight's own time as a `fraction`."""
    linear: Linear | None

    tables = staticmethod(uncertainty_tables)

    def __repr__(self) -> str:
        name = objective_of(self.scenario)
        mean, deviation = (OUTPUTS[name].show(x[name]) for x in (self.mean, self.deviation))
        return f"Uncertainty({name} {mean} ± {deviation}; {self.failed} of {self.samples} failed)"

    @property
    def samples(self) -> int:
        return self.cases.sizes["case"]

    @property
    def statuses(self) -> dict[str, int]:
        return tally(self.cases)["statuses"]

    @property
    def failed(self) -> int:
        return int(failures(self.cases).sum())

    @property
    def mean(self) -> dict[str, float]:
        return self._each(np.mean)

    @property
    def deviation(self) -> dict[str, float]:
        return self._each(lambda x: np.std(x, ddof=1) if x.size > 1 else np.float64(np.nan))

    @property
    def percentiles(self) -> dict[int, dict[str, float]]:
        found = self._each(lambda x: np.percentile(x, PERCENTILES))
        return {p: {name: x[i] for name, x in found.items()} for i, p in enumerate(PERCENTILES)}

    @property
    def chance_of_breaking(self) -> dict[str, Chance]:
        from scipy.stats import binomtest

        chances = {}
        for limit in self.scenario.limits():
            excess = self.cases[f"excess_{limit.quantity}"].dropna("case").values
            allowed = ALLOWED_EXCESS * float(limit.size) if "method" in self.cases.attrs else 0
            shares: Any = (np.nan,) * 3
            if excess.size:
                test = binomtest(int((excess > allowed).sum()), excess.size)
                shares = (test.statistic, *map(float, test.proportion_ci(method="wilson")))
            chances[limit.quantity] = Chance._make((*shares, self.samples - excess.size))
        return chances

    def summary(self) -> dict[str, Any]:
        statistics = {"mean": self.mean, "deviation": self.deviation}
        statistics |= {f"percentile_{p}": values for p, values in self.percentiles.items()}
        if self.linear is not None:
            statistics |= {
                "at_means": self.linear.results,
                "linear_deviation": self.linear.deviation,
            }
        chances = {QUANTITIES[n].key: x._asdict() for n, x in self.chance_of_breaking.items()}
        return tally(self.cases) | {
            "statistics": {name: written(values) for name, values in statistics.items()},
            "chance_of_breaking": chances,
        }

    def to_xarray(self) -> xr.Dataset:
        """The cases and the bands, with the summary as an attribute."""
        whole = self.cases if self.bands is None else self.cases.assign(self.bands)
        return whole.assign_attrs(summary=strict_json(self.summary()))

    def save(self, path: str | Path) -> None:
        """Write NetCDF (`.nc`), or the cases alone as CSV (`.csv`)."""
        save(self.cases if Path(path).suffix.lower() == ".csv" else self.to_xarray(), path)

    def plot(self) -> "Figure":
        from hyperjax.plots.dispersion import plot_dispersion

        name, linear = objective_of(self.scenario), self.linear
        normal = linear and (linear.results[name], linear.deviation[name])
        title = f"{self.samples:,} samples, of which {self.failed:,} failed"
        return plot_dispersion(
            self.cases[name],
            normal,
            self.bands,
            self.scenario.plotted,
            self.scenario.spans(),
            title,
        )

    def _each(self, statistic: Callable[[np.ndarray], Any]) -> dict[str, Any]:
        outputs = outputs_of(self.cases)
        return {n: statistic(x[~np.isnan(x)]).tolist() for n, x in outputs.items()}


def uncertainty(
    scenario: Scenario,
    *,
    samples: int = SAMPLES,
    sampling: str = "sobol",
    correlation: Correlation | None = None,
    seed: int = 0,
    bands: bool = True,
    linear: bool = True,
    **named: Any,
) -> Uncertainty:
    """Monte Carlo over the names given SciPy distributions, with the linear estimate beside it.

    It takes the options of `sweep`. `bands` and `linear` each cost a compilation.
    """
    options, distributions = split_sweep_options(named)
    dispersion = dispersion_of(scenario, distributions, correlation)
    if options.get("optimize"):
        dispersion.refuse_guesses()
    drawn = dispersion.draw(samples, sampling, seed)
    at_once = bands and samples <= _FLIGHTS_IN_BANDS
    cases = flown = sweep(scenario, drawn, seed=seed, histories=at_once, **options)
    if failures(cases).all():
        counts = ", ".join(
            f"{count:,} {label}" for label, count in tally(cases)["statuses"].items()
        )
        raise FlightError(f"Every case failed: {counts}.", str(cases.status.values[0]))
    if bands and not at_once:
        first = np.flatnonzero(~failures(cases))[:_FLIGHTS_IN_BANDS]
        few = {name: values[first] for name, values in drawn.items()}
        flown = sweep(scenario, few, seed=seed, histories=True, **options)
    return Uncertainty(
        scenario,
        cases.drop_dims("fraction", errors="ignore").assign_attrs(sampling=sampling),
        _bands(flown) if bands else None,
        _propagated(scenario, dispersion, options) if linear else None,
    )


def _bands(flown: xr.Dataset) -> xr.Dataset:
    good, bands = flown.isel(case=~failures(flown).values), {}
    for name, values in good.items():
        if "fraction" in values.dims:
            band = OUTPUTS[str(name).replace("_history", "_band")]
            levels = np.percentile(values, PERCENTILES, axis=0)
            bands[band.name] = variable(band, ("percentile", "fraction"), levels)
    return xr.Dataset(bands, {"percentile": [*PERCENTILES], "fraction": flown.fraction})


def _propagated(scenario: Scenario, dispersion: Dispersion, options: Any) -> Linear | None:
    """None where the mean case fails, or has no derivative."""
    optimiser, _ = split_options(scenario, options.get("optimize", False), 0, options)
    places = [x.place for x in dispersion.inputs]
    centre = with_values(scenario, places, [np.asarray(x.mean) for x in dispersion.marginals])
    if not centre.is_valid():
        return None
    report = options.get("report") or silent
    try:
        model = linearise(centre, places, optimiser, options.get("tolerance"), report)
    except (FlightError, InputError):
        return None
    jacobian = model.slopes.matrix
    return Linear(model.results, jacobian @ dispersion.covariance @ jacobian.T)
