"""`sobol_indices`: each uncertain number's share in the variance of each result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from scipy import stats

from hyperjax.analysis.distributions import dispersion_of
from hyperjax.analysis.inputs import Input
from hyperjax.analysis.outputs import OUTPUTS, objective_of
from hyperjax.analysis.result import Result
from hyperjax.analysis.sweep import failures, outputs_of, split_sweep_options, sweep, tally
from hyperjax.display.analyses import sobol_tables
from hyperjax.errors import FlightError, InputError, unknown, whole_number
from hyperjax.parameters import MAX_CASES, SAMPLES
from hyperjax.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FAILING = 0.01
_RESAMPLES = 500
_ROUNDING = 1e-7
_NAMES = [f"{order}{end}" for end in ("", "_low", "_high") for order in ("first_order", "total")]


@dataclass(frozen=True, repr=False)
class SobolIndices(Result):
    scenario: Scenario
    inputs: list[Input]
    indices: xr.Dataset
    """`first_order` and `total` along `output` and `input`, each with `_low` and `_high` at 95%."""
    cases: xr.Dataset

    tables = staticmethod(sobol_tables)

    def __repr__(self) -> str:
        name = objective_of(self.scenario)
        table = self.indices.sel(output=name, drop=True).to_dataframe().round(3).to_string()
        return f"SobolIndices(of {name}; {self.failed} cases failed)\n{table}"

    @property
    def failed(self) -> int:
        return int(failures(self.cases).sum())

    def summary(self) -> dict[str, Any]:
        table = self.to_xarray().to_dataframe(["output", "input"])
        indices = {key: rows.loc[key].to_dict("index") for key, rows in table.groupby("output")}
        return tally(self.cases) | {"sobol": indices}

    def to_xarray(self) -> xr.Dataset:
        """The indices, labelled with keys."""
        outputs = [OUTPUTS[name].key for name in self.indices.output.values]
        keyed = self.indices.assign_coords(
            output=outputs, input=[x.quantity.key for x in self.inputs]
        )
        return keyed.assign_attrs(
            self.cases.attrs, cases=self.cases.sizes["case"], failed=self.failed
        )

    def plot(self, output: str | None = None) -> "Figure":
        from hyperjax.plots.effects import plot_indices

        output = output or objective_of(self.scenario)
        if output not in self.indices.output:
            raise unknown("output", output, self.indices.output.values)
        return plot_indices(self.indices.sel(output=output), OUTPUTS[output].description)


def sobol_indices(
    scenario: Scenario, *, samples: int = SAMPLES, seed: int = 0, **named: Any
) -> SobolIndices:
    """Saltelli's estimates, from `samples` times two more cases than there are distributions.

    It takes the options of `sweep`. A failed case counts as the mean of the others; if more than 1%
    fail, the indices would mislead, and this raises.
    """
    options, distributions = split_sweep_options(named)
    dispersion = dispersion_of(scenario, distributions)
    if options.get("optimize"):
        dispersion.refuse_guesses()
    names = [x.name for x in dispersion.inputs]
    samples = whole_number("samples", samples, 16, MAX_CASES // (len(names) + 2))
    if samples.bit_count() != 1:
        raise InputError(f"samples is {samples}; Sobol indices need a power of 2, such as 1024.")
    points = saltelli_points(dispersion.marginals, samples, seed)
    cases = sweep(scenario, dict(zip(names, points, strict=True)), seed=seed, **options)
    failed = failures(cases)
    if failed.mean() > MOST_FAILING:
        raise FlightError(
            f"{int(failed.sum()):,} of {failed.size:,} cases failed, and Sobol indices allow "
            f"{MOST_FAILING:.0%}. Narrow the distributions; a sweep shows where they fail.",
            str(cases.status[failed].values[0]),
        )
    outputs = outputs_of(cases)
    estimates = [
        estimate(np.where(failed, np.nanmean(x), x), samples, seed) for x in outputs.values()
    ]
    variables = zip(_NAMES, np.swapaxes(estimates, 0, 1), strict=True)
    indices = xr.Dataset(
        {name: (("output", "input"), values) for name, values in variables},
        {"output": [*outputs], "input": names},
    )
    return SobolIndices(scenario, dispersion.inputs, indices, cases)


def saltelli_points(marginals: Sequence[Any], samples: int, seed: int) -> np.ndarray:
    """A row for each input. Along it lie two sets, and then the first with each of the second's."""
    size = len(marginals)
    sequence = stats.qmc.Sobol(2 * size, bits=52, rng=np.random.default_rng(seed))
    first, second = np.split(sequence.random(samples).T, 2)
    mixed = (np.where(taken[:, None], second, first) for taken in np.eye(size, dtype=bool))
    shares = np.hstack([first, second, *mixed])
    return np.array([x.ppf(row) for x, row in zip(marginals, shares, strict=True)])


def estimate(values: np.ndarray, samples: int, seed: int) -> np.ndarray:
    """A row for each of `_NAMES`, from an output at `saltelli_points`. Zero for a constant one."""
    sets = values.reshape(-1, samples)
    if values.std() <= _ROUNDING * abs(values).max():
        return np.zeros((len(_NAMES), len(sets) - 2))

    def indices(rows: Any) -> np.ndarray:
        drawn = sets[:, None, rows.astype(int)]
        found = stats.sobol_indices(
            func={"f_A": drawn[0], "f_B": drawn[1], "f_AB": drawn[2:]}, n=samples
        )
        return np.reshape([found.first_order, found.total_order], (2, -1))

    rows = np.arange(samples)
    interval = stats.bootstrap(
        [rows], indices, n_resamples=_RESAMPLES, batch=1, method="percentile", rng=seed
    ).confidence_interval
    return np.vstack([indices(rows), *interval])
