"""`sensitivity`: how every output moves with every number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hyperjax.analysis.differences import differences, size_of
from hyperjax.analysis.inputs import Input, inputs_of, select
from hyperjax.analysis.optimiser import OPTIONS, Optimiser, split_options
from hyperjax.analysis.outputs import OUTPUTS, objective_of
from hyperjax.analysis.result import Result, provenance, written
from hyperjax.analysis.slopes import linearise
from hyperjax.display.analyses import sensitivity_tables
from hyperjax.errors import InputError, unknown
from hyperjax.model import Number
from hyperjax.progress import Report, silent
from hyperjax.scenarios.scenario import Scenario
from hyperjax.vehicles.table import Table

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

MAX_HESSIAN_SIZE = 500
_CHECKED_ENTRIES = 24
_STEP_OF_A_FLIGHT, _STEP_OF_AN_OPTIMUM = 1e-4, 1e-3
_SLIGHT_ELASTICITY = 0.01


@dataclass(frozen=True, repr=False)
class Sensitivity(Result):
    """Derivatives in SI units, by output and then by input. A table's or schedule's is an array."""

    scenario: Scenario
    optimiser: Optimiser | None
    inputs: list[Input]
    results: dict[str, float]
    jacobian: np.ndarray
    """A row for each of `results`, and a column for each of `entries`."""
    curvature: np.ndarray | None
    differenced: np.ndarray | None

    tables = staticmethod(sensitivity_tables)

    def __repr__(self) -> str:
        return f"Sensitivity(of {', '.join(self.results)}; to {self.jacobian.shape[1]} numbers)"

    @property
    def entries(self) -> list[str]:
        return [entry.name for entry in _entries(self.inputs)]

    @property
    def derivatives(self) -> dict[str, dict[str, Any]]:
        return self._by_name(self.jacobian)

    @property
    def elasticities(self) -> dict[str, dict[str, Any]]:
        """The per cent that an output gains with one per cent of an input."""
        return self._by_name(self._elasticities)

    @property
    def shadow_prices(self) -> dict[str, float]:
        """What an optimum's objective gains with a unit more of each limit."""
        slopes = self.derivatives[objective_of(self.scenario)] if self.optimiser else {}
        return {name: slope for name, slope in slopes.items() if _is_limit(name)}

    @property
    def hessians(self) -> dict[str, np.ndarray]:
        """For each output, a row and a column for each of `entries`."""
        if self.curvature is None:
            raise InputError("Ask for second derivatives with hessian=True.")
        return dict(zip(self.results, self.curvature, strict=True))

    @property
    def finite_differences(self) -> dict[str, dict[str, Any]]:
        """NaN for an entry that was not checked."""
        return self._by_name(self._checked)

    @property
    def disagreement(self) -> dict[str, float]:
        """For each output, the worst relative gap from a derivative to its finite difference."""
        sizes = np.array([size_of(entry) for entry in _entries(self.inputs)])
        slight = _SLIGHT_ELASTICITY * np.outer(np.abs([*self.results.values()]), 1 / sizes)
        scale = np.maximum(np.maximum(abs(self.jacobian), abs(self._checked)), slight + 1e-300)
        gaps = np.fmax.reduce(abs(self._checked - self.jacobian) / scale, axis=1)
        return dict(zip(self.results, gaps.tolist(), strict=True))

    def summary(self) -> dict[str, Any]:
        summary = {"status": "ok"} | written(self.results) | self._how
        derivatives = self._by_key(self.jacobian * self._to_file_units)
        summary |= {"derivatives": derivatives, "elasticities": self._by_key(self._elasticities)}
        if self.optimiser:
            slopes = derivatives[OUTPUTS[objective_of(self.scenario)].key]
            summary["shadow_prices"] = {key: x for key, x in slopes.items() if _is_limit(key)}
        if self.curvature is not None:
            keys = [entry.quantity.key for entry in _entries(self.inputs)]
            summary["hessians"] = {
                output: {
                    a: dict(zip(keys, row, strict=True)) for a, row in zip(keys, rows, strict=True)
                }
                for output, rows in zip(derivatives, self._written_curvature.tolist(), strict=True)
            }
        if self.differenced is not None:
            summary["finite_differences"] = self._by_key(self.differenced * self._to_file_units)
            summary["disagreement"] = {OUTPUTS[n].key: x for n, x in self.disagreement.items()}
        return summary

    def to_xarray(self) -> "xr.Dataset":
        """Along `output` and `input`, in the units that their labels name."""
        import xarray as xr

        both, keys = ("output", "input"), [x.quantity.key for x in _entries(self.inputs)]
        variables: dict[str, Any] = {
            "output_value": ("output", [*written(self.results).values()]),
            "input_value": ("input", _flat(self.inputs) / _units(self.inputs)),
            "derivative": (both, self.jacobian * self._to_file_units),
            "elasticity": (both, self._elasticities),
        }
        labels = {"output": [*written(self.results)], "input": keys}
        if self.differenced is not None:
            variables["finite_difference"] = (both, self.differenced * self._to_file_units)
        if self.curvature is not None:
            variables["hessian"] = ((*both, "second_input"), self._written_curvature)
            labels["second_input"] = keys
        return xr.Dataset(variables, labels, self._how | provenance(self.scenario))

    def plot(self, output: str | None = None) -> "Figure":
        """A tornado of what 1% of each input does to one output, by default the objective."""
        from hyperjax.plots.effects import plot_tornado

        output = output or objective_of(self.scenario)
        if output not in self.results:
            raise unknown("output", output, self.results)
        effects, slopes = {}, self.derivatives[output]
        for x in self.inputs:
            if not x.value.any():
                effects[f"{x.name} (by {x.quantity.show(0.01, 2)})"] = 0.01 * np.sum(slopes[x.name])
            elif np.isfinite(x.value).all():
                effects[x.name] = 0.01 * np.sum(slopes[x.name] * abs(x.value))
        return plot_tornado(effects, OUTPUTS[output], self.results[output])

    @property
    def _how(self) -> dict[str, Any]:
        return self.optimiser.summary() if self.optimiser else {}

    @property
    def _checked(self) -> np.ndarray:
        if self.differenced is None:
            raise InputError("Ask for finite differences with check=True.")
        return self.differenced

    @property
    def _elasticities(self) -> np.ndarray:
        values = np.array([value or np.nan for value in self.results.values()])
        return self.jacobian * np.nan_to_num(_flat(self.inputs), posinf=0) / values[:, None]

    @property
    def _to_file_units(self) -> np.ndarray:
        return np.outer([OUTPUTS[name].from_si(1) for name in self.results], _units(self.inputs))

    @property
    def _written_curvature(self) -> np.ndarray:
        return self.curvature * self._to_file_units[..., None] * _units(self.inputs)

    def _by_name(self, matrix: np.ndarray) -> dict[str, dict[str, Any]]:
        ends = np.cumsum([x.value.size for x in self.inputs])[:-1]
        return {
            output: {
                x.name: part.reshape(x.value.shape)[()] + 0.0
                for x, part in zip(self.inputs, np.split(row, ends), strict=True)
            }
            for output, row in zip(self.results, matrix, strict=True)
        }

    def _by_key(self, matrix: np.ndarray) -> dict[str, dict[str, Any]]:
        return {
            OUTPUTS[output].key: {x.quantity.key: row[x.name].tolist() for x in self.inputs}
            for output, row in self._by_name(matrix).items()
        }


def sensitivity(
    scenario: Scenario,
    to: str | Iterable[str] | None = None,
    *,
    optimize: bool = False,
    hessian: bool = False,
    check: bool = False,
    tolerance: Number | None = None,
    report: Report = silent,
    **options: Any,
) -> Sensitivity:
    """The derivatives of every result by the numbers named in `to`, or by all of them.

    With `optimize`, and the options of `hyperjax.optimize`, they are those of the optimum, whose
    controls adapt. `hessian` adds second derivatives, and `check` finite differences.
    """
    optimiser, others = split_options(scenario, optimize, 0, options, tolerance)
    for name in others:
        raise unknown("option", name, OPTIONS)
    known = inputs_of(scenario)
    if to is None:
        inputs = [x for x in known.values() if _by_default(x, hessian, optimize)]
    else:
        inputs = select(known, to)
    size = sum(x.value.size for x in inputs)
    if hessian and size > MAX_HESSIAN_SIZE:
        raise InputError(
            f"A Hessian takes at most {MAX_HESSIAN_SIZE} numbers, not {size:,}. Name those wanted."
        )

    model = linearise(scenario, [x.place for x in inputs], optimiser, tolerance, report)
    jacobian = model.slopes.matrix
    differenced = np.full(jacobian.shape, np.nan) if check else None
    curvature = np.empty((*jacobian.shape, size)) if hessian else None
    if check or hessian:
        report("Taking finite differences")
        entries, share = _entries(inputs), _STEP_OF_AN_OPTIMUM if optimize else _STEP_OF_A_FLIGHT
        for column in range(size) if hessian else _weightiest(inputs, jacobian, model.results):
            changes = differences(scenario, model, entries[column], share)
            if differenced is not None:
                differenced[:, column] = changes.values
            if curvature is not None:
                curvature[..., column] = changes.matrix
    if curvature is not None:
        mirrored = curvature.swapaxes(1, 2)
        curvature = (np.fmin(curvature, mirrored) + np.fmax(curvature, mirrored)) / 2
    return Sensitivity(scenario, optimiser, inputs, model.results, jacobian, curvature, differenced)


def _weightiest(inputs: Sequence[Input], jacobian: np.ndarray, results: dict[str, float]) -> Any:
    """The columns of each input's most telling entries."""
    weights = (abs(jacobian) / [[abs(value) or 1] for value in results.values()]).max(axis=0)
    blocks = np.split(np.arange(weights.size), np.cumsum([x.value.size for x in inputs])[:-1])
    return np.concatenate([x[np.argsort(-weights[x])[:_CHECKED_ENTRIES]] for x in blocks])


def _by_default(number: Input, hessian: bool, optimize: bool) -> bool:
    if number.name.startswith("feedback") and number.value.ndim:
        return False
    idle_limit = _is_limit(number.name) and not optimize
    return not (hessian and (isinstance(number.holder, Table) or idle_limit))


def _is_limit(name: str) -> bool:
    return name.startswith(("min_", "max_", "heat_limit", "duration"))


def _entries(inputs: Sequence[Input]) -> list[Input]:
    return [entry for x in inputs for entry in x.entries()]


def _flat(inputs: Sequence[Input]) -> np.ndarray:
    return np.concatenate([x.value.ravel() for x in inputs])


def _units(inputs: Sequence[Input]) -> np.ndarray:
    return np.repeat([x.quantity.unit.in_si for x in inputs], [x.value.size for x in inputs])
