"""The cases of a sweep: each combination of a list of cases and the values along each axis."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hyperjax.analysis.distributions import Correlation, dispersion_of, is_distribution
from hyperjax.analysis.inputs import Input, find_one, inputs_of, refuse_overlap
from hyperjax.errors import InputError
from hyperjax.files.case_list import read_cases
from hyperjax.model import as_float64
from hyperjax.parameters import MAX_CASES
from hyperjax.scenarios.scenario import Scenario


class Column(NamedTuple):
    input: Input
    dimension: str | None
    values: np.ndarray


class Cases(NamedTuple):
    columns: list[Column]
    """In the scenario's order, so that the order of naming them never compiles again."""
    sizes: dict[str, int]

    @property
    def total(self) -> int:
        return math.prod(self.sizes.values())

    def rows(self, indices: np.ndarray) -> np.ndarray:
        """A value of each column for each case. The last dimension changes fastest."""
        positions = np.unravel_index(indices, [*self.sizes.values()] or [1])
        along: dict[Any, Any] = dict(zip(self.sizes, positions, strict=False))
        rows = np.empty((len(self.columns), len(indices))).T
        for index, (_, dimension, values) in enumerate(self.columns):
            rows[:, index] = values[along.get(dimension, ())]
        return rows


def cases_of(
    scenario: Scenario,
    listed: Any,
    named: Mapping[str, Any],
    samples: int | None,
    sampling: str,
    correlation: Correlation | None,
    seed: int,
) -> Cases:
    known = inputs_of(scenario)
    distributions = {name: value for name, value in named.items() if is_distribution(value)}
    if distributions and listed is not None:
        raise InputError("Give a list of cases or distributions to sample, not both.")
    if bool(distributions) != (samples is not None):
        raise InputError("Distributions and a number of samples go together.")
    if not distributions and correlation:
        raise InputError("A correlation is between two distributions.")
    if samples is not None:
        listed = dispersion_of(scenario, distributions, correlation).draw(samples, sampling, seed)
    elif isinstance(listed, str | Path):
        listed = read_cases(Path(listed), [x.quantity for x in known.values()])
    elif listed is not None and not hasattr(listed, "items"):
        raise InputError("cases must be a dictionary of arrays, a DataFrame or a CSV file's name.")

    listed = {} if listed is None else listed
    columns = [_column(known, name, values, "case") for name, values in listed.items()]
    if len({column.values.size for column in columns if column.dimension}) > 1:
        lengths = ", ".join(f"{x.input.name} {x.values.size}" for x in columns)
        raise InputError(f"The lists of cases differ in length: {lengths}.")
    columns += [_column(known, *item) for item in named.items() if item[0] not in distributions]
    refuse_overlap([column.input for column in columns])
    sizes = {column.dimension: column.values.size for column in columns if column.dimension}
    cases = Cases(sorted(columns, key=lambda column: column.input.place), sizes)
    if cases.total > MAX_CASES:
        raise InputError(f"A sweep has at most {MAX_CASES:,} cases, not {cases.total:,}.")
    return cases


def _column(known: dict[str, Input], name: str, given: Any, dimension: str | None = None) -> Column:
    chosen, unit = find_one(known, name)
    values = np.asarray(unit * as_float64(given, name))
    if values.ndim > 1 or not values.size:
        raise InputError(f"{name} takes a list of numbers, not an array of shape {values.shape}.")
    return Column(chosen, (dimension or chosen.name) if values.ndim else None, values)
