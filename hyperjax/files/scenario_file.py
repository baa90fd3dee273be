"""Scenario and vehicle files, checked and converted to SI before JAX is loaded."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hyperjax.errors import InputError, unknown
from hyperjax.files.tables import Grid, inline_grids, read_grids
from hyperjax.files.text import read_text
from hyperjax.parameters import (
    BUILT_IN_VEHICLES,
    DEFAULT_VEHICLES,
    SCENARIOS,
    VEHICLE_NUMBERS,
    Parameter,
    Parameters,
)


class Knots(NamedTuple):
    times: list[float]
    values: list[float]


@dataclass
class VehicleSpec:
    base: str | None = None
    numbers: dict[str, Any] = field(default_factory=dict)
    grids: list[Grid] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)


@dataclass
class ScenarioSpec:
    kind: str
    numbers: dict[str, float | Knots]
    vehicle: VehicleSpec
    files: list[Path]
    """Every file that was read."""


def scenario_spec(source: str | Path, settings: Iterable[str] = ()) -> ScenarioSpec:
    """From a scenario's name, a TOML file or a saved result, changed by `NAME=VALUE` settings."""
    path = Path(source)
    if isinstance(source, str) and source.lower() in SCENARIOS:
        document, files = {"scenario": source}, []
    elif not path.suffix and not path.is_file():
        raise InputError(f"{unknown('scenario', source, SCENARIOS)} Or give a TOML file.")
    else:
        document, files = _read_document(path), [path]

    _refuse_python_functions(document)
    changes = dict(map(_parse_setting, settings))
    if "scenario" not in document:
        raise InputError(f'{path} must name its kind, as in scenario = "cruise".')
    own_kind = str(document.pop("scenario")).lower()
    kind = str(changes.pop("scenario", own_kind)).lower()
    for name in {own_kind, kind} - SCENARIOS.keys():
        raise unknown("scenario", name, SCENARIOS)
    vehicle_source = document.pop("vehicle", DEFAULT_VEHICLES[own_kind])
    if "vehicle" in changes:
        vehicle = vehicle_spec(changes.pop("vehicle"))
    else:
        vehicle = vehicle_spec(vehicle_source, path.parent)

    known = SCENARIOS[kind] | VEHICLE_NUMBERS
    lacking = {x.key for x in SCENARIOS[own_kind].values()} - {x.key for x in known.values()}
    for key in sorted(document.keys() & lacking):
        raise InputError(f"This {own_kind} cannot be flown as a {kind}, which has no {key}.")
    numbers = _numbers(document, known)
    numbers |= _numbers(changes, known)
    vehicle.numbers |= {name: numbers.pop(name) for name in VEHICLE_NUMBERS if name in numbers}
    return ScenarioSpec(kind, numbers, vehicle, files + vehicle.files)


def vehicle_spec(source: Any, folder: Path = Path()) -> VehicleSpec:
    """From a built-in vehicle's name, a TOML file, or the contents of one."""
    if isinstance(source, str) and not Path(source).suffix:
        source = {"base": source}
    if isinstance(source, str | Path):
        path = folder / source
        document = _read_document(path)
        contents = document.get("vehicle")
        spec = vehicle_spec(contents if isinstance(contents, dict) else document, path.parent)
        spec.files.append(path)
        return spec
    if not isinstance(source, dict):
        raise InputError(f"vehicle must be a name, a file or a [vehicle] section, not {source!r}.")

    document = _lower_case(source)
    _refuse_python_functions(document)
    spec, base = VehicleSpec(), document.pop("base", None)
    if base is not None:
        spec.base = str(base).lower()
        if spec.base not in BUILT_IN_VEHICLES:
            raise unknown("vehicle", base, BUILT_IN_VEHICLES)
    tables = document.pop("tables", [])
    spec.numbers = _numbers(document, VEHICLE_NUMBERS, "base", "tables")
    spec.grids, spec.files = read_tables(tables, folder)
    return spec


def read_tables(tables: Any, folder: Path = Path()) -> tuple[list[Grid], list[Path]]:
    grids, files = [], []
    for table in tables if isinstance(tables, list | tuple) else [tables]:
        if isinstance(table, str | Path):
            files.append(folder / table)
            grids += read_grids(folder / table)
        elif isinstance(table, Mapping):
            grids += inline_grids(table)
        else:
            raise InputError(
                f"A table is a CSV file's name or {{ column = values }}, not {table!r}."
            )
    return grids, files


def template(kind: str) -> str:
    """A scenario file with every number at its default."""
    if kind not in SCENARIOS:
        raise unknown("scenario", kind, SCENARIOS)
    parameters = SCENARIOS[kind].values()
    example = next(parameter for parameter in parameters if parameter.schedulable)
    level = f"{example.default:g}"
    lines = [
        f'scenario = "{kind}"',
        "",
        *(
            f"{f'{p.key} = {p.default}':<28} # {p.description}{' *' * p.schedulable}"
            for p in parameters
        ),
        "",
        "# * A number, or a schedule of straight lines between knots:",
        f"# {example.key} = {{ time_s = [0, 1000], values = [{level}, {level}] }}",
        "",
        "[vehicle]",
        f'base = "{DEFAULT_VEHICLES[kind]}"',
        "",
        "# Any name below overrides the base. A vehicle of your own needs no base, but at least",
        "# tables, mass_kg and area_m2.",
        '# tables = ["aero.csv", "engine.csv"]',
        *(f"# {f'{p.key} =':<26} # {p.description}" for p in VEHICLE_NUMBERS.values()),
    ]
    return "\n".join(lines)


def _read_document(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".nc":
        from hyperjax.files.results import load

        attributes = load(path).attrs
        if "scenario" not in attributes:
            raise InputError(f"{path} holds the solution of a problem, and no scenario.")
        try:
            return dict(json.loads(attributes["scenario"]))
        except (ValueError, TypeError):
            raise InputError(f"{path} is damaged: its scenario cannot be read.") from None
    try:
        document = _lower_case(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if isinstance(document.get("vehicle"), dict):
        for key in document.keys() & {"base", "tables", *(p.key for p in VEHICLE_NUMBERS.values())}:
            raise InputError(f"{key} belongs to the vehicle: move it below [vehicle] in {path}.")
    return document


def _lower_case(document: dict[str, Any]) -> dict[str, Any]:
    lowered = {}
    for key, value in document.items():
        if key.lower() in lowered:
            raise InputError(f"{key.lower()} is given twice, in different letter case.")
        lowered[key.lower()] = value
    return lowered


def _refuse_python_functions(document: dict[str, Any]) -> None:
    if "python_functions" in document:
        names = ", ".join(document["python_functions"])
        raise InputError(f"This result used Python functions ({names}), which no file can hold.")


def _parse_setting(setting: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in setting.partition("="))
    if not equals:
        raise InputError(f"A setting is written NAME=VALUE, not '{setting}'.")
    try:
        return name.lower(), tomllib.loads(f"value = {text}")["value"] if "{" in text else float(
            text
        )
    except ValueError:
        return name.lower(), text


def _numbers(document: dict[str, Any], parameters: Parameters, *others: str) -> dict[str, Any]:
    by_key = {parameter.key: parameter for parameter in parameters.values()}
    for key in document:
        if key not in by_key:
            if key in {p.key for table in SCENARIOS.values() for p in table.values()} and others:
                raise InputError(f"{key} belongs to the scenario: move it above [vehicle].")
            raise unknown("name", key, [*by_key, *others])
    return {by_key[key].name: _in_si(by_key[key], value) for key, value in document.items()}


def _in_si(parameter: Parameter, value: Any) -> float | Knots:
    if not (parameter.schedulable and isinstance(value, dict)):
        return _number_in_si(parameter, value)
    knots = _lower_case(value)
    if knots.keys() != {"time_s", "values"} or not all(isinstance(x, list) for x in knots.values()):
        raise InputError(
            f"A schedule is written {parameter.key} = {{ time_s = [...], values = [...] }}."
        )
    return Knots(knots["time_s"], [_number_in_si(parameter, x) for x in knots["values"]])


def _number_in_si(parameter: Parameter, value: Any) -> float:
    if type(value) not in (int, float):
        schedule = " or { time_s = [...], values = [...] }" * parameter.schedulable
        raise InputError(f"{parameter.key} must be a number{schedule}, not {value!r}.")
    if not parameter.allows(parameter.to_si(value)):
        raise InputError(f"{parameter.key} is {value:g}; allowed: {parameter.span}.")
    return parameter.to_si(value)
