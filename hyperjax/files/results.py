"""Saved results. In memory a Dataset is in SI units; on disk each name carries its own unit."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hyperjax.errors import InputError
from hyperjax.files.atomic import check_destination, write_atomically
from hyperjax.units import QUANTITIES, QUANTITIES_BY_KEY

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
RESULT_SUFFIXES = (".nc", ".csv")
_LIBRARIES = ("hyperjax", "jax", "jaxlib", "diffrax", "evosax", "numpy")


def variable(name: str, dimension: str, values: Any) -> tuple[str, np.ndarray, dict[str, str]]:
    quantity = QUANTITIES[name]
    return (
        dimension,
        np.asarray(values),
        {"units": quantity.unit.si_symbol, "long_name": quantity.description},
    )


def history_dataset(
    history: dict[str, Any], scenario: dict[str, Any], attributes: dict[str, Any]
) -> "xr.Dataset":
    import xarray as xr

    provenance = {
        "format_version": FORMAT_VERSION,
        "scenario": json.dumps(scenario),
        "versions": json.dumps({library: version(library) for library in _LIBRARIES}),
    }
    variables = {name: variable(name, "time", values) for name, values in history.items()}
    return xr.Dataset(variables, attrs=attributes | provenance)


def save(dataset: "xr.Dataset", path: str | Path) -> None:
    path = check_destination(path, RESULT_SUFFIXES)
    stored = dataset.copy()
    for name, values in dataset.variables.items():
        quantity = QUANTITIES[str(name)]
        attributes = values.attrs | {"units": quantity.unit.symbol or "1"}
        stored[name] = (values.dims, quantity.from_si(values.data), attributes)
    stored = stored.rename({name: QUANTITIES[str(name)].key for name in dataset.variables})
    if path.suffix.lower() == ".csv":
        content = stored.drop_dims("iteration", errors="ignore").to_pandas().to_csv().encode()
    else:
        content = bytes(stored.to_netcdf(engine="h5netcdf"))
    write_atomically(path, content)


def load(path: str | Path) -> "xr.Dataset":
    """Open a saved NetCDF result, as `to_xarray` gave it."""
    import xarray as xr

    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: no such file.")
    try:
        stored = xr.load_dataset(Path(path).absolute(), engine="h5netcdf", decode_timedelta=False)
    except (OSError, ValueError, KeyError, RuntimeError):
        raise InputError(f"{path} is damaged, or is not a NetCDF result.") from None
    if not {"format_version", "scenario"} <= stored.attrs.keys():
        raise InputError(f"{path} was not saved by hyperjax.")
    if stored.attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was saved by a newer hyperjax. Upgrade to open it.")
    by_key = {key: q for key, q in QUANTITIES_BY_KEY.items() if key in stored.variables}
    dataset = stored.rename({key: quantity.name for key, quantity in by_key.items()})
    for quantity in by_key.values():
        values = dataset[quantity.name]
        dataset[quantity.name] = variable(
            quantity.name, str(values.dims[0]), quantity.to_si(values.data)
        )
    return dataset
