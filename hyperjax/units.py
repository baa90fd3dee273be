"""Units, and the quantities that are written in them.

Python sees SI and radians. Files, flags and JSON see a quantity's `key`, which ends in its unit.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

STANDARD_GRAVITY = 9.80665
SLUG = 0.45359237 * STANDARD_GRAVITY / 0.3048


@dataclass(frozen=True)
class Unit:
    suffix: str
    symbol: str
    in_si: float = 1.0
    base_symbol: str | None = None

    @property
    def si_symbol(self) -> str:
        return self.base_symbol or self.symbol or "1"


ONE = Unit("", "")
SECOND = Unit("s", "s")
METRE = Unit("m", "m")
KILOMETRE = Unit("km", "km", 1e3, "m")
FOOT = Unit("ft", "ft", 0.3048, "m")
SQUARE_METRE = Unit("m2", "m²")
METRE_PER_SECOND = Unit("m_s", "m/s")
KILOGRAM = Unit("kg", "kg")
KILOGRAM_PER_SECOND = Unit("kg_s", "kg/s")
NEWTON = Unit("n", "N")
KILONEWTON = Unit("kn", "kN", 1e3, "N")
RADIAN = Unit("rad", "rad")
DEGREE = Unit("deg", "deg", math.pi / 180, "rad")
DEGREE_PER_SECOND = Unit("deg_s", "deg/s", math.pi / 180, "rad/s")
MEGAWATT_PER_SQUARE_METRE = Unit("mw_m2", "MW/m²", 1e6, "W/m²")
NEWTON_SECOND_PER_KILOGRAM = Unit("n_s_kg", "N s/kg")
SECOND_OF_IMPULSE = Unit("s", "s", STANDARD_GRAVITY, "N s/kg")

UNITS = {
    unit.symbol or "1": unit
    for unit in (
        *(ONE, SECOND, METRE, KILOMETRE, FOOT, SQUARE_METRE, METRE_PER_SECOND, KILOGRAM),
        *(KILOGRAM_PER_SECOND, NEWTON, KILONEWTON, RADIAN, DEGREE, DEGREE_PER_SECOND),
        *(MEGAWATT_PER_SQUARE_METRE, NEWTON_SECOND_PER_KILOGRAM),
    )
}
"""By their symbols."""


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: Unit
    description: str

    @property
    def key(self) -> str:
        return f"{self.name}_{self.unit.suffix}" if self.unit.suffix else self.name

    @property
    def heading(self) -> str:
        return f"{self.description} ({self.unit.symbol})" if self.unit.symbol else self.description

    def to_si(self, value: Any) -> Any:
        return value * self.unit.in_si

    def from_si(self, value: Any) -> Any:
        return value / self.unit.in_si

    def written(self, value: Any) -> Any:
        """An SI number, or a schedule of them, as files and JSON hold it."""
        if hasattr(value, "times"):
            return {
                "time_s": value.times.tolist(),
                "values": [*map(self.written, value.values.tolist())],
            }
        # Fifteen digits undo the rounding of the conversion: 12°, not 12.000000000000002°.
        return float(value) if self.unit.in_si == 1 else float(f"{self.from_si(float(value)):.15g}")

    def show(self, value: Any, digits: int = 6) -> str:
        """An SI value as text in this quantity's unit."""
        return f"{self.from_si(float(value)):.{digits}g} {self.unit.symbol}".rstrip()


def by_key(quantities: Iterable[Quantity]) -> dict[str, Quantity]:
    """Each quantity in each unit that suits it, as `altitude_m` and `altitude_ft`."""
    spellings = (
        Quantity(quantity.name, unit, quantity.description)
        for quantity in quantities
        for unit in UNITS.values()
        if unit.si_symbol == quantity.unit.si_symbol
    )
    return {spelling.key: spelling for spelling in spellings}


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        Quantity("time", SECOND, "time"),
        Quantity("range", KILOMETRE, "range"),
        Quantity("best_range", KILOMETRE, "best range so far"),
        Quantity("reward", ONE, "reward"),
        Quantity("x", KILOMETRE, "down-range X"),
        Quantity("y", KILOMETRE, "cross-range Y"),
        Quantity("distance", KILOMETRE, "X + Y"),
        Quantity("displacement", KILOMETRE, "displacement"),
        Quantity("latitude", DEGREE, "latitude"),
        Quantity("longitude", DEGREE, "longitude"),
        Quantity("final_latitude", DEGREE, "final latitude"),
        Quantity("final_longitude", DEGREE, "final longitude"),
        Quantity("altitude", METRE, "altitude"),
        Quantity("final_altitude", METRE, "final altitude"),
        Quantity("altitude_excess", METRE, "altitude beyond its limits"),
        Quantity("climb_rate", METRE_PER_SECOND, "climb rate"),
        Quantity("speed", METRE_PER_SECOND, "speed"),
        Quantity("mach", ONE, "Mach number"),
        Quantity("path_angle", DEGREE, "path angle"),
        Quantity("heading", DEGREE, "heading"),
        Quantity("mass", KILOGRAM, "mass"),
        Quantity("fuel_used", KILOGRAM, "fuel used"),
        Quantity("alpha", DEGREE, "angle of attack"),
        Quantity("bank", DEGREE, "bank angle"),
        Quantity("deflection", DEGREE, "nozzle deflection"),
        Quantity("wing_sweep", DEGREE, "wing sweep"),
        Quantity("sweep_rate", DEGREE_PER_SECOND, "sweep rate"),
        Quantity("equivalence_ratio", ONE, "equivalence ratio"),
        Quantity("throttle", ONE, "throttle"),
        Quantity("isp", NEWTON_SECOND_PER_KILOGRAM, "specific impulse"),
        Quantity("fuel_flow", KILOGRAM_PER_SECOND, "fuel flow"),
        Quantity("thrust", NEWTON, "thrust"),
        Quantity("lift", NEWTON, "lift"),
        Quantity("drag", NEWTON, "drag"),
        Quantity("lift_to_drag", ONE, "L/D"),
        Quantity("heat", MEGAWATT_PER_SQUARE_METRE, "heat flux"),
        Quantity("peak_heat", MEGAWATT_PER_SQUARE_METRE, "peak heat flux"),
        Quantity("wing_mass", KILOGRAM, "mass of both wings"),
        Quantity("wing_arm", METRE, "arm of a wing's centre of mass"),
        Quantity("response", SECOND, "time in which a rate changes"),
        Quantity("aerodynamic_force", NEWTON, "aerodynamic force"),
        Quantity("inertial_force", NEWTON, "inertial force of the wings"),
        *(Quantity(f"inertial_force_{x}", NEWTON, f"inertial force along {x}") for x in "xyz"),
        Quantity("peak_inertial_force", NEWTON, "peak inertial force"),
        Quantity("peak_force_ratio", ONE, "inertial over aerodynamic force, at worst"),
        Quantity("impulse_ratio", ONE, "inertial over aerodynamic force, overall"),
        Quantity("recoil", METRE_PER_SECOND, "greatest recoil of the body"),
    )
}
"""Everything that a flight reports."""

QUANTITIES_BY_KEY = {quantity.key: quantity for quantity in QUANTITIES.values()}
