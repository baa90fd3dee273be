"""Saved results. In memory a Dataset is in SI units; on disk each name carries its own unit."""

import functools
import io
import json
from importlib.metadata import version
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hyperjax.errors import InputError
from hyperjax.files.atomic import check_destination, write_atomically
from hyperjax.files.checksum import fails_its_checksum, with_checksum
from hyperjax.units import QUANTITIES, UNITS, Quantity

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
RESULT_SUFFIXES = (".nc", ".csv")
_LIBRARIES = ("hyperjax", "jax", "jaxlib", "diffrax", "equinox", "evosax", "flax", "optax", "numpy")


def variable(
    quantity: Quantity | str, dimensions: Any, values: Any
) -> tuple[Any, np.ndarray, dict[str, str]]:
    quantity = QUANTITIES[quantity] if isinstance(quantity, str) else quantity
    attributes = {"units": quantity.unit.si_symbol, "long_name": quantity.description}
    return dimensions, np.asarray(values), attributes | {"key": quantity.key}


def quantity_of(values: "xr.DataArray") -> Quantity | None:
    """What `variable` was given. A variable derived under another name may be in any unit."""
    description = values.attrs.get("long_name", "")
    spellings = (Quantity(str(values.name), unit, description) for unit in UNITS.values())
    return next((x for x in spellings if x.key == values.attrs.get("key")), None)


def history_dataset(
    history: dict[str, Any],
    scenario: dict[str, Any],
    attributes: dict[str, Any],
    dimensions: Any = "time",
) -> "xr.Dataset":
    import xarray as xr

    variables = {name: variable(name, dimensions, values) for name, values in history.items()}
    return xr.Dataset(variables, attrs=attributes | stamp(scenario))


def solution_dataset(phases: list[dict[str, Any]], attributes: dict[str, Any]) -> "xr.Dataset":
    """A user's own problem, whose names and units are kept as they are."""
    import xarray as xr

    columns = {
        name: np.concatenate([phase.get(name, np.nan * phase["time"]) for phase in phases])
        for name in dict.fromkeys(name for phase in phases for name in phase)
    }
    index = np.repeat(np.arange(len(phases)), [len(phase["time"]) for phase in phases])
    variables = {
        name: ("time", values) for name, values in ({"phase_index": index} | columns).items()
    }
    return xr.Dataset(variables, attrs=attributes | origin())


@functools.cache
def origin() -> dict[str, Any]:
    versions = {library: version(library) for library in _LIBRARIES}
    return {"format_version": FORMAT_VERSION, "versions": json.dumps(versions)}


def stamp(scenario: dict[str, Any]) -> dict[str, Any]:
    """The attributes that say what a result is of, and what made it."""
    return {"scenario": json.dumps(scenario)} | origin()


def refuse_newer(path: str | Path, format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise InputError(f"{path} was saved by a newer hyperjax. Upgrade to open it.")


def strict_json(summary: dict[str, Any], indent: int | None = None) -> str:
    """A number that is not finite becomes null."""
    return json.dumps(json.loads(json.dumps(summary), parse_constant=lambda _: None), indent=indent)


def save(dataset: "xr.Dataset", path: str | Path) -> None:
    """Write a result's Dataset as NetCDF (`.nc`) or CSV (`.csv`), with units in its names."""
    import xarray as xr

    if not isinstance(dataset, xr.Dataset) or not dataset.data_vars:
        raise InputError(f"save takes a Dataset with variables, not {type(dataset).__name__}.")
    path = check_destination(path, RESULT_SUFFIXES)
    stored = _in_file_units(unstacked(dataset))
    write_atomically(path, _as_csv(stored) if path.suffix.lower() == ".csv" else _as_netcdf(stored))


def unstacked(dataset: "xr.Dataset") -> "xr.Dataset":
    """With plain coordinates along any axis that `stack` made."""
    indexes = dataset.indexes
    return dataset.reset_index([x for x in dataset.dims if x in indexes and indexes[x].nlevels > 1])


def _in_file_units(dataset: "xr.Dataset") -> "xr.Dataset":
    stored, keys = dataset.copy(), {}
    for name in dataset.variables:
        values = dataset[name]
        if quantity := quantity_of(values):
            numbers = quantity.from_si(values.data)
            if name in dataset.coords and quantity.unit.in_si != 1:
                numbers = np.vectorize(quantity.written, [float])(values.data)
            attributes = {"units": quantity.unit.symbol or "1", "long_name": quantity.description}
            stored[name], keys[name] = (values.dims, numbers, attributes), quantity.key
    return stored.rename(keys)


def _as_csv(stored: "xr.Dataset") -> bytes:
    stored = stored.drop_dims(["iteration", "episode"], errors="ignore")
    widest = max(stored.data_vars.values(), key=lambda values: values.ndim)
    order = [*dict.fromkeys((*widest.dims, *stored.dims))]
    rows = (stored if order else stored.expand_dims("case")).to_dataframe(order or None)
    content = io.BytesIO()
    rows.reset_index()[[*stored.coords, *stored.data_vars]].to_csv(content, index=False)
    return content.getvalue()


def _as_netcdf(stored: "xr.Dataset") -> bytes:
    # Strings of any length are slow to write, and take 40 bytes each.
    words = {name: {"dtype": "S1"} for name, values in stored.items() if values.dtype == object}
    return with_checksum(bytes(stored.to_netcdf(engine="h5netcdf", encoding=words)))


def load(path: str | Path) -> "xr.Dataset":
    """Open a saved NetCDF result, as `to_xarray` gave it."""
    import xarray as xr

    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: no such file.")
    try:
        if fails_its_checksum(Path(path).read_bytes()):
            raise ValueError
        stored = xr.load_dataset(Path(path).absolute(), engine="h5netcdf", decode_timedelta=False)
    except (OSError, ValueError, KeyError, RuntimeError):
        raise InputError(f"{path} is damaged, or is not a NetCDF result.") from None
    numbered = isinstance(stored.attrs.get("format_version"), Real)
    if not numbered or not {"scenario", "problem"} & stored.attrs.keys():
        raise InputError(f"{path} was not saved by hyperjax.")
    refuse_newer(path, stored.attrs["format_version"])
    dataset, names = stored.copy(), {}
    for key, values in stored.variables.items():
        if values.attrs.keys() == {"units", "long_name"} and values.attrs["units"] in UNITS:
            unit = UNITS[values.attrs["units"]]
            names[key] = str(key).removesuffix(f"_{unit.suffix}")
            quantity = Quantity(names[key], unit, values.attrs["long_name"])
            dataset[key] = variable(quantity, values.dims, quantity.to_si(values.data))
    return dataset.rename(names)
