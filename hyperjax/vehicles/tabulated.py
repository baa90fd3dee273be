"""Vehicles whose aerodynamics and engine are tables."""

from typing import Any

import equinox as eqx
import numpy as np
from jax import Array

from hyperjax.errors import InputError, unknown
from hyperjax.files.scenario_file import VehicleSpec, read_tables
from hyperjax.files.tables import Grid
from hyperjax.model import Number, checked
from hyperjax.parameters import TABLE_VEHICLE, VEHICLE_NUMBERS
from hyperjax.vehicles.builtin import BUILT_IN, stagnation_heating
from hyperjax.vehicles.table import Table
from hyperjax.vehicles.vehicle import Condition, Vehicle


class TableAerodynamics(eqx.Module):
    cl: Table
    cd: Table

    def __call__(self, at: Condition) -> tuple[Array, Array]:
        return self.cl(at), self.cd(at)


class AirBreather(eqx.Module):
    """Burns fuel in proportion to the air that its inlet captures."""

    isp: Table
    inlet_area: Number
    fuel_air_ratio: Number
    capture_area_ratio: Table | None = None

    def __call__(self, at: Condition) -> tuple[Array, Array]:
        captured = self.capture_area_ratio(at) if self.capture_area_ratio else 1
        air_flow = at.density * at.speed * self.inlet_area * captured
        fuel_flow = at.equivalence_ratio * self.fuel_air_ratio * air_flow
        return self.isp(at) * fuel_flow, fuel_flow


class ThrustEngine(eqx.Module):
    """Two of thrust, fuel flow and Isp. With no throttle axis, a flow is that at full throttle."""

    thrust: Table | None = None
    fuel_flow: Table | None = None
    isp: Table | None = None

    def __call__(self, at: Condition) -> tuple[Array, Array]:
        def throttled(table: Any) -> Array:
            return table(at) if "equivalence_ratio" in table.names else table(at) * at.throttle

        if self.isp is None:
            return throttled(self.thrust), throttled(self.fuel_flow)
        if self.thrust is None:
            return throttled(self.fuel_flow) * self.isp(at), throttled(self.fuel_flow)
        return throttled(self.thrust), throttled(self.thrust) / self.isp(at)


class StagnationHeating(eqx.Module):
    heating_coefficient: Number

    def __call__(self, at: Condition) -> Array:
        return stagnation_heating(self.heating_coefficient, at)


TABULATED = (TableAerodynamics, AirBreather, ThrustEngine, StagnationHeating)


def table_vehicle(tables: Any, **numbers: Number) -> Vehicle:
    """A vehicle from CSV files or `{column: values}` tables, and its numbers in SI units."""
    for name in numbers.keys() - VEHICLE_NUMBERS:
        raise unknown("name", name, VEHICLE_NUMBERS)
    return build_vehicle(VehicleSpec(None, numbers, *read_tables(tables)))


def build_vehicle(spec: VehicleSpec) -> Vehicle:
    parts: dict[str, Any] = {}
    for grid in spec.grids:
        if grid.name in parts:
            raise InputError(f"Both {parts[grid.name].label} and {grid.label} give {grid.name}.")
        parts[grid.name] = Table(grid.axes, grid.values, grid.label)
    fields = dict(spec.numbers)
    parts |= {
        name: checked(TABLE_VEHICLE[name], fields.pop(name))
        for name in TABLE_VEHICLE
        if name in fields
    }

    if "heating_coefficient" in parts:
        fields["heating"] = StagnationHeating(parts.pop("heating_coefficient"))
    if spec.base is None or parts.keys() & {"cl", "cd"}:
        _require(parts, "cl", "cd", by="The vehicle's tables")
        fields["aerodynamics"] = TableAerodynamics(parts.pop("cl"), parts.pop("cd"))
    if parts:
        fields["engine"] = _engine(parts)
        flows = [parts[name] for name in ("thrust", "fuel_flow") if name in parts]
        if any("equivalence_ratio" not in table.names for table in flows):
            fields.setdefault("max_equivalence_ratio", 1.0)
    if spec.base is not None:
        return BUILT_IN[spec.base]().replace(**fields)
    _require(fields, "mass", "area", by="The vehicle's numbers")
    return Vehicle(**fields)


def grid_of(name: str, table: Table) -> Grid:
    axes = {axis: np.asarray(grid) for axis, grid in zip(table.names, table.grids, strict=True)}
    return Grid(name, axes, np.asarray(table.values), table.label)


def _engine(parts: dict[str, Any]) -> AirBreather | ThrustEngine:
    if not parts.keys() & {"thrust", "fuel_flow"}:
        _require(parts, "isp", "inlet_area", "fuel_air_ratio", by="The engine's tables and numbers")
        return AirBreather(**parts)
    if len(parts) != 2 or parts.keys() - {"thrust", "fuel_flow", "isp"}:
        raise InputError(
            f"The engine has {', '.join(parts)}. It needs exactly two of thrust, fuel flow and "
            "Isp; or Isp with inlet_area_m2 and fuel_air_ratio."
        )
    if "thrust" in parts and "isp" in parts and (parts["isp"].values <= 0).any():
        raise InputError(
            f"{parts['isp'].label} must have Isp above zero to turn thrust into fuel flow."
        )
    return ThrustEngine(**parts)


def _require(given: dict[str, Any], *names: str, by: str) -> None:
    missing = [
        VEHICLE_NUMBERS[n].key if n in VEHICLE_NUMBERS else n for n in names if n not in given
    ]
    if missing:
        raise InputError(f"{by} lack {' and '.join(missing)}.")
