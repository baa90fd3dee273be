"""A measured trajectory, from a CSV file or from arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hyperjax.errors import InputError, unknown
from hyperjax.files.csv_columns import read_columns
from hyperjax.model import as_float64
from hyperjax.scenarios.scenario import Scenario
from hyperjax.units import QUANTITIES, by_key


def read_measurements(scenario: Scenario, source: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rising times, and each measured quantity in SI units with NaN in its gaps."""
    if isinstance(source, str | Path):
        keys = by_key(QUANTITIES[name] for name in ("time", *scenario.histories))
        path = Path(source)
        source, lines = read_columns(path, keys, gaps=True)
        if "time_s" in source and (untimed := lines[~(source["time_s"] >= 0)]).size:
            raise InputError(f"{path}, line {untimed[0]}: time_s must be given, and not negative.")
    elif not hasattr(source, "items"):
        raise InputError(
            "A trajectory is a CSV file's name, a DataFrame or a dictionary of arrays."
        )
    columns = in_si(scenario, getattr(source, "variables", source))
    times = columns.pop("time", None)
    if times is None:
        raise InputError("The trajectory needs a column time_s, counted from the flight's start.")
    if times.ndim != 1 or any(values.shape != times.shape for values in columns.values()):
        raise InputError("The trajectory's columns must be lists of one length.")
    if not ((times >= 0) & np.isfinite(times)).all() or any(
        np.isinf(x).any() for x in columns.values()
    ):
        raise InputError("Each time must be given and not negative, and no number infinite.")
    columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
    if not columns:
        raise InputError(f"The trajectory measures none of {', '.join(scenario.histories)}.")
    order = np.argsort(times, kind="stable")
    order = order[np.isfinite([x[order] for x in columns.values()]).any(axis=0)]
    return times[order], {name: values[order] for name, values in columns.items()}


def in_si(scenario: Scenario, given: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Numbers under the names or keys of a scenario's histories, by name."""
    quantities = {name: QUANTITIES[name] for name in ("time", *scenario.histories)}
    keys, numbers = by_key(quantities.values()), {}
    for key, values in given.items():
        if key not in quantities and key not in keys:
            raise unknown("quantity", key, quantities)
        name, unit = (key, 1.0) if key in quantities else (keys[key].name, keys[key].unit.in_si)
        if name in numbers:
            raise InputError(f"{name} is given twice.")
        numbers[name] = unit * as_float64(values, key)
    return numbers
