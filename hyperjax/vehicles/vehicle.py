"""A vehicle: its mass, its limits, and the functions that give its forces."""

from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

import equinox as eqx
from jax import Array

from hyperjax.errors import InputError
from hyperjax.model import Model, Number, Rule, as_function, declared
from hyperjax.parameters import VEHICLE, Parameters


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


PairModel = Callable[[Condition], tuple[Number, Number]]


class Vehicle(Model):
    """A point mass with lift, drag and, optionally, an engine and a heating law.

    `aerodynamics(condition)` returns (CL, CD), `engine(condition)` returns (thrust in N,
    fuel flow in kg/s), and `heating(condition)` returns the heat flux in W/m².
    """

    parameters: ClassVar[Parameters] = VEHICLE

    aerodynamics: PairModel = eqx.field(converter=as_function)
    engine: PairModel | None = eqx.field(converter=as_function, default=None)
    heating: Callable[[Condition], Number] | None = eqx.field(converter=as_function, default=None)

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

    def fuel_left(self, mass: Number) -> Number:
        return mass - (self.mass - self.fuel_mass)

    def limits(self, quantity: str) -> tuple[Number, Number]:
        return getattr(self, f"min_{quantity}"), getattr(self, f"max_{quantity}")

    def rules(self) -> Iterator[Rule]:
        yield from super().rules()
        yield self.fuel_mass < self.mass, self._out_of_order("fuel_mass", "mass")
        for name in VEHICLE:
            if name.startswith("min_"):
                quantity = name.removeprefix("min_")
                low, high = self.limits(quantity)
                yield low <= high, self._out_of_order(name, f"max_{quantity}")

    def _out_of_order(self, lesser: str, greater: str) -> Callable[[], InputError]:
        def shown(name: str) -> str:
            return f"{name} ({VEHICLE[name].show(getattr(self, name))})"

        return lambda: InputError(f"{shown(lesser)} must be below {shown(greater)}.")
