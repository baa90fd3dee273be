"""Scenarios to and from the contents of a scenario file."""

from pathlib import Path
from typing import Any

import equinox as eqx

from hyperjax.errors import InputError
from hyperjax.files.scenario_file import Knots, ScenarioSpec, scenario_spec, vehicle_spec
from hyperjax.files.tables import inline_table
from hyperjax.flight.schedule import Schedule
from hyperjax.functions import name_of
from hyperjax.model import Model
from hyperjax.parameters import TABLE_VEHICLE
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.glide import Glide
from hyperjax.scenarios.rotating_cruise import RotatingCruise
from hyperjax.scenarios.rotating_flight import RotatingFlight
from hyperjax.scenarios.scenario import Scenario
from hyperjax.scenarios.shuttle import Shuttle
from hyperjax.scenarios.unsteady_cruise import UnsteadyCruise
from hyperjax.vehicles.builtin import BUILT_IN
from hyperjax.vehicles.table import Table
from hyperjax.vehicles.tabulated import TABULATED, build_vehicle, grid_of
from hyperjax.vehicles.vehicle import Vehicle

_KINDS: dict[str, Any] = {
    kind.kind: kind
    for kind in (Cruise, UnsteadyCruise, Glide, Shuttle, RotatingCruise, RotatingFlight)
}
_MODELS = ("aerodynamics", "engine", "heating")


def read_scenario(path: str | Path) -> Scenario:
    """The scenario in a TOML file, or the one that a saved `.nc` result flew."""
    return build_scenario(scenario_spec(path))


def read_vehicle(path: str | Path) -> Vehicle:
    """The vehicle in a TOML file: the whole file, or its `[vehicle]` section."""
    return build_vehicle(vehicle_spec(path))


def build_scenario(spec: ScenarioSpec) -> Scenario:
    fields: dict[str, Any] = {}
    for name, value in spec.numbers.items():
        try:
            fields[name] = Schedule(*value) if isinstance(value, Knots) else value
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return _KINDS[spec.kind](vehicle=build_vehicle(spec.vehicle), **fields)


def describe(scenario: Scenario) -> dict[str, Any]:
    """A scenario file's contents, tables included. Python functions go by name alone."""
    document = {"scenario": scenario.kind, **_numbers(scenario)}
    if isinstance(scenario, Glide) and scenario.feedback is not None:
        document["python_functions"] = {"feedback": name_of(scenario.feedback)}
    return document | {"vehicle": _describe_vehicle(scenario.vehicle)}


def _describe_vehicle(vehicle: Vehicle) -> dict[str, Any]:
    document: dict[str, Any] = _numbers(vehicle) | {"tables": []}
    functions = {}
    for role in _MODELS:
        model = getattr(vehicle, role)
        if not isinstance(model, TABULATED):
            functions[role] = model
            continue
        for name, part in vars(model).items():
            if isinstance(part, Table):
                document["tables"].append(inline_table(grid_of(name, part)))
            elif part is not None:
                document[TABLE_VEHICLE[name].key] = float(part)
    if not any(functions.values()):
        return document
    for base, make in BUILT_IN.items():
        if all(eqx.tree_equal(f, getattr(make(), role)) for role, f in functions.items()):
            return document | {"base": base}
    return document | {"python_functions": {role: name_of(f) for role, f in functions.items() if f}}


def _numbers(model: Model) -> dict[str, Any]:
    return {p.key: p.written(getattr(model, name)) for name, p in model.parameters.items()}
