"""A vehicle: its mass, its limits, and the functions that give its forces."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import numpy as np
from jax import Array

from hyperjax.errors import InputError
from hyperjax.functions import Signature
from hyperjax.model import Model, Number, Rule, checked, declared, without_nan
from hyperjax.parameters import TABLE_VEHICLE, VEHICLE, Parameters


class Condition(NamedTuple):
    """What a vehicle's functions may depend on, in SI units and radians."""

    mach: Array
    alpha: Array
    altitude: Array
    mass: Array
    wing_sweep: Array
    throttle: Array
    speed: Array
    density: Array

    @property
    def equivalence_ratio(self) -> Array:
        """An air-breathing engine's name for the throttle."""
        return self.throttle


type PairModel = Callable[[Condition], tuple[Number, Number]]

ANY_CONDITION = Condition._make(np.ones(len(Condition._fields)))
_AT = (ANY_CONDITION,)
_AERODYNAMICS = Signature("aerodynamics", _AT, (2,), "CL and CD")
_ENGINE = Signature("engine", _AT, (2,), "thrust and fuel flow")
_HEATING = Signature("heating", _AT, (1,), "the heat flux")


class Vehicle(Model):
    """A point mass with lift, drag and, optionally, an engine and a heating law.

    `aerodynamics(condition)` returns (CL, CD), `engine(condition)` returns (thrust in N,
    fuel flow in kg/s), and `heating(condition)` returns the heat flux in W/m².
    """

    parameters: ClassVar[Parameters] = VEHICLE

    aerodynamics: PairModel = eqx.field(converter=_AERODYNAMICS.adopt)
    engine: PairModel | None = eqx.field(converter=_ENGINE.adopt, default=None)
    heating: Callable[[Condition], Number] | None = eqx.field(
        converter=_HEATING.adopt, default=None
    )

    mass: Number = declared(VEHICLE["mass"])
    fuel_mass: Number = declared(VEHICLE["fuel_mass"])
    area: Number = declared(VEHICLE["area"])
    min_alpha: Number = declared(VEHICLE["min_alpha"])
    max_alpha: Number = declared(VEHICLE["max_alpha"])
    min_equivalence_ratio: Number = declared(VEHICLE["min_equivalence_ratio"])
    max_equivalence_ratio: Number = declared(VEHICLE["max_equivalence_ratio"])
    min_deflection: Number = declared(VEHICLE["min_deflection"])
    max_deflection: Number = declared(VEHICLE["max_deflection"])
    min_altitude: Number = declared(VEHICLE["min_altitude"])
    max_altitude: Number = declared(VEHICLE["max_altitude"])
    min_climb_rate: Number = declared(VEHICLE["min_climb_rate"])
    max_climb_rate: Number = declared(VEHICLE["max_climb_rate"])
    min_mach: Number = declared(VEHICLE["min_mach"])
    max_mach: Number = declared(VEHICLE["max_mach"])
    min_wing_sweep: Number = declared(VEHICLE["min_wing_sweep"])
    max_wing_sweep: Number = declared(VEHICLE["max_wing_sweep"])
    max_sweep_rate: Number = declared(VEHICLE["max_sweep_rate"])

    def names(self) -> list[str]:
        return [*super().names(), *self._numbers_of_models()]

    def replace(self, **changes: Any) -> Self:
        for name, role in self._numbers_of_models().items():
            if name in changes:
                number = checked(TABLE_VEHICLE[name], changes.pop(name))
                model = changes.get(role, getattr(self, role))
                changes[role] = eqx.tree_at(operator.attrgetter(name), model, number)
        return super().replace(**changes)

    def _numbers_of_models(self) -> dict[str, str]:
        """The numbers that a tabulated engine or heating law holds, and which one holds each."""
        roles = ("engine", "heating")
        return {
            name: role
            for role in roles
            for name in TABLE_VEHICLE
            if hasattr(getattr(self, role), name)
        }

    @property
    def models(self) -> tuple[Any, ...]:
        return self.aerodynamics, self.engine, self.heating

    def fuel_left(self, mass: Number) -> Number:
        return mass - (self.mass - self.fuel_mass)

    def limits(self, quantity: str) -> tuple[Number, Number]:
        return getattr(self, f"min_{quantity}"), getattr(self, f"max_{quantity}")

    def rules(self) -> Iterator[Rule]:
        yield from super().rules()
        yield self.fuel_mass < self.mass, self._out_of_order("fuel_mass", "mass")
        yield without_nan("vehicle's functions", self.models)
        for name, role in self._numbers_of_models().items():
            parameter, value = TABLE_VEHICLE[name], getattr(getattr(self, role), name)
            yield parameter.allows(value), functools.partial(parameter.refusal, value)
        for name in VEHICLE:
            if name.startswith("min_"):
                quantity = name.removeprefix("min_")
                low, high = self.limits(quantity)
                yield low <= high, self._out_of_order(name, f"max_{quantity}")

    def _out_of_order(self, lesser: str, greater: str) -> Callable[[], InputError]:
        def shown(name: str) -> str:
            return f"{name} ({VEHICLE[name].show(getattr(self, name))})"

        return lambda: InputError(f"{shown(lesser)} must be below {shown(greater)}.")
