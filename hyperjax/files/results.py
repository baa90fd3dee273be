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
_LIBRARIES = ("hyperjax", "jax", "jaxlib", "diffrax", "evosax", "flax", "optax", "numpy")


def variable(name: str, dimensions: Any, values: Any) -> tuple[Any, np.ndarray, dict[str, str]]:
    quantity = QUANTITIES[name]
    return (
        dimensions,
        np.asarray(values),
        {"units": quantity.unit.si_symbol, "long_name": quantity.description},
    )


def history_dataset(
    history: dict[str, Any],
    scenario: dict[str, Any],
    attributes: dict[str, Any],
    dimensions: Any = "time",
) -> "xr.Dataset":
    import xarray as xr

    variables = {name: variable(name, dimensions, values) for name, values in history.items()}
    return xr.Dataset(variables, attrs=attributes | {"scenario": json.dumps(scenario)} | origin())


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


def origin() -> dict[str, Any]:
    versions = {library: version(library) for library in _LIBRARIES}
    return {"format_version": FORMAT_VERSION, "versions": json.dumps(versions)}


def refuse_newer(path: str | Path, format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise InputError(f"{path} was saved by a newer hyperjax. Upgrade to open it.")


def strict_json(summary: dict[str, Any], indent: int | None = None) -> str:
    """A number that is not finite becomes null."""
    return json.dumps(json.loads(json.dumps(summary), parse_constant=lambda _: None), indent=indent)


def save(dataset: "xr.Dataset", path: str | Path) -> None:
    path = check_destination(path, RESULT_SUFFIXES)
    stored = _in_file_units(dataset) if "scenario" in dataset.attrs else dataset
    if path.suffix.lower() == ".csv":
        content = (
            stored.drop_dims(["iteration", "episode"], errors="ignore")
            .to_pandas()
            .to_csv()
            .encode()
        )
    else:
        content = bytes(stored.to_netcdf(engine="h5netcdf"))
    write_atomically(path, content)


def _in_file_units(dataset: "xr.Dataset") -> "xr.Dataset":
    stored = dataset.copy()
    for name, values in dataset.variables.items():
        quantity = QUANTITIES[str(name)]
        attributes = values.attrs | {"units": quantity.unit.symbol or "1"}
        stored[name] = (values.dims, quantity.from_si(values.data), attributes)
    return stored.rename({name: QUANTITIES[str(name)].key for name in dataset.variables})


def load(path: str | Path) -> "xr.Dataset":
    """Open a saved NetCDF result, as `to_xarray` gave it."""
    import xarray as xr

    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: no such file.")
    try:
        stored = xr.load_dataset(Path(path).absolute(), engine="h5netcdf", decode_timedelta=False)
    except (OSError, ValueError, KeyError, RuntimeError):
        raise InputError(f"{path} is damaged, or is not a NetCDF result.") from None
    if "format_version" not in stored.attrs or not {"scenario", "problem"} & stored.attrs.keys():
        raise InputError(f"{path} was not saved by hyperjax.")
    refuse_newer(path, stored.attrs["format_version"])
    if "scenario" not in stored.attrs:
        return stored
    by_key = {key: q for key, q in QUANTITIES_BY_KEY.items() if key in stored.variables}
    dataset = stored.rename({key: quantity.name for key, quantity in by_key.items()})
    for quantity in by_key.values():
        values = dataset[quantity.name]
        dataset[quantity.name] = variable(quantity.name, values.dims, quantity.to_si(values.data))
    return dataset
