"""Independent or correlated draws from SciPy's distributions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hyperjax.analysis.inputs import Input, find, find_one, inputs_of, refuse_overlap
from hyperjax.errors import InputError, unknown, whole_number
from hyperjax.model import as_float64
from hyperjax.parameters import MAX_CASES, MAX_SEED, SAMPLINGS
from hyperjax.scenarios.scenario import Scenario

type Correlation = Mapping[tuple[str, str], float]


def is_distribution(value: Any) -> bool:
    return hasattr(value, "ppf") or hasattr(value, "icdf")


class Marginal(NamedTuple):
    """One input's distribution, in either of SciPy's two interfaces."""

    distribution: Any
    unit: float

    def ppf(self, shares: Any) -> np.ndarray:
        return self.unit * self._either("ppf", "icdf")(shares)

    @property
    def mean(self) -> float:
        return self.unit * float(self.distribution.mean())

    @property
    def deviation(self) -> float:
        return self.unit * float(self._either("std", "standard_deviation")())

    def _either(self, classic: str, modern: str) -> Any:
        return getattr(self.distribution, classic if hasattr(self.distribution, "ppf") else modern)


class Dispersion(NamedTuple):
    inputs: list[Input]
    marginals: list[Marginal]
    correlation: np.ndarray
    """Of the normal numbers from which the inputs are made: a Gaussian copula."""

    @property
    def covariance(self) -> np.ndarray:
        deviations = np.array([marginal.deviation for marginal in self.marginals])
        return self.correlation * np.outer(deviations, deviations)

    def refuse_guesses(self) -> None:
        for x in self.inputs:
            # A glide's wings start where they are set, whatever is chosen for later.
            if x.is_control and x.name != "wing_sweep":
                raise InputError(f"The optimiser chooses {x.name}, so it takes no distribution.")

    def draw(self, samples: int, sampling: str, seed: int) -> dict[str, np.ndarray]:
        from scipy import special, stats

        samples = whole_number("samples", samples, 1, MAX_CASES)
        if sampling not in SAMPLINGS:
            raise unknown("sampling", sampling, SAMPLINGS)
        random = np.random.default_rng(whole_number("seed", seed, 0, MAX_SEED))
        size = len(self.inputs)
        if sampling == "sobol":
            sequence = stats.qmc.Sobol(size, bits=52, rng=random)
            shares = sequence.random_base2((samples - 1).bit_length())[:samples]
        else:
            shares = random.random((samples, size))
        if (self.correlation != np.eye(size)).any():
            shares = special.ndtr(special.ndtri(shares) @ np.linalg.cholesky(self.correlation).T)
        columns = zip(self.inputs, self.marginals, shares.T, strict=True)
        return {x.name: marginal.ppf(column) for x, marginal, column in columns}


def dispersion_of(
    scenario: Scenario, distributions: Mapping[str, Any], correlation: Correlation | None = None
) -> Dispersion:
    known = inputs_of(scenario)
    inputs, marginals = [], []
    for name, distribution in distributions.items():
        chosen, unit = find_one(known, name)
        if not is_distribution(distribution):
            raise InputError(f"{name} needs a distribution, such as scipy.stats.norm(1, 0.05).")
        marginal = Marginal(distribution, unit)
        try:
            median = marginal.ppf(0.5)
        except TypeError:
            median = np.array(np.nan)
        if np.shape(median) != () or not np.isfinite(median):
            raise InputError(f"The distribution of {name} lacks valid parameters, one number each.")
        inputs.append(chosen)
        marginals.append(marginal)
    refuse_overlap(inputs)
    return Dispersion(
        inputs, marginals, _matrix({} if correlation is None else correlation, known, inputs)
    )


def _matrix(pairs: Correlation, known: dict[str, Input], inputs: Sequence[Input]) -> np.ndarray:
    if not isinstance(pairs, Mapping):
        raise InputError("correlation maps pairs of names to numbers.")
    names, matrix = [x.name for x in inputs], np.eye(len(inputs))
    for pair, coefficient in pairs.items():
        both = {find(known, name)[0].name for name in pair} if isinstance(pair, tuple) else set()
        if len(both) != 2 or not both <= set(names):
            raise InputError(f"A correlation is between two of {', '.join(names)}, not {pair}.")
        first, second = map(names.index, both)
        matrix[first, second] = matrix[second, first] = as_float64(coefficient, "A correlation")
    if not np.isfinite(matrix).all() or np.linalg.eigvalsh(matrix)[0] < 1e-12:
        raise InputError("Correlations must lie between -1 and 1, and not contradict each other.")
    return matrix
