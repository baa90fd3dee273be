"""The US Standard Atmosphere 1976 (NASA-TM-X-74335), by geometric altitude.

Up to 86 km these are the standard's own seven layers. From there to 120 km further layers of
the same form pass through its tabulated temperatures, and above that the air is isothermal.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from hyperjax.maths import atanh_ratio
from hyperjax.units import STANDARD_GRAVITY

_GAS_CONSTANT = 8314.32 / 28.9644
_HEAT_CAPACITY_RATIO = 1.4
_GEOPOTENTIAL_RADIUS = 6_356_766.0
_SEA_LEVEL_PRESSURE = 101_325.0
_LOWEST_ALTITUDE = -10e3
_ROUNDING = 200.0
_THINNEST = -150.0

# Geopotential height and molecular-scale temperature at the base of each of the seven layers.
_LOWER_HEIGHTS = [0, 11e3, 20e3, 32e3, 47e3, 51e3, 71e3]
_LOWER_TEMPERATURES = [288.15, 216.65, 216.65, 228.65, 270.65, 270.65, 214.65]
_SEVENTH_LAPSE = -0.002

# Geometric altitude, kinetic temperature, pressure and density from the standard's table.
_UPPER_TABLE = np.array(
    [
        (90e3, 186.87, 1.8359e-1, 3.416e-6),
        (95e3, 188.42, 7.5966e-2, 1.393e-6),
        (100e3, 195.08, 3.2011e-2, 5.604e-7),
        (105e3, 208.84, 1.4477e-2, 2.325e-7),
        (110e3, 240.00, 7.1042e-3, 9.708e-8),
        (120e3, 360.00, 2.5382e-3, 2.222e-8),
    ]
)
_UPPER_ALTITUDES = np.append(86e3, _UPPER_TABLE[:, 0])
_UPPER_TEMPERATURES = _UPPER_TABLE[:, 2] / (_UPPER_TABLE[:, 3] * _GAS_CONSTANT)
_MOLAR_MASS_RATIOS = np.append(1.0, _UPPER_TABLE[:, 1] / _UPPER_TEMPERATURES)


class Air(NamedTuple):
    temperature: Array
    pressure: Array
    density: Array
    sound_speed: Array


class Layer(NamedTuple):
    """One layer between two geometric altitudes. Its formula stays smooth beyond them."""

    floor: Any
    ceiling: Any
    base_height: Any
    base_temperature: Any
    base_pressure: Any
    lapse: Any

    def air(self, altitude: Array) -> Air:
        rise = _geopotential(altitude) - self.base_height
        temperature = self.base_temperature + self.lapse * rise
        pressure = self.base_pressure * thinning(_log_pressure_ratio(self, rise))
        molar_mass_ratio = jnp.interp(altitude, _UPPER_ALTITUDES, _MOLAR_MASS_RATIOS)
        return Air(
            temperature * molar_mass_ratio,
            pressure,
            pressure / (_GAS_CONSTANT * temperature),
            jnp.sqrt(_HEAT_CAPACITY_RATIO * _GAS_CONSTANT * temperature),
        )


def thinning(exponent: Array) -> Array:
    """`exp`, but never so small that a derivative of the density's root or reciprocal overflows."""
    return jnp.exp(jnp.where(exponent < _THINNEST, _THINNEST, exponent))


def atmosphere(altitude: ArrayLike) -> Air:
    """Temperature, pressure, density and speed of sound at a geometric altitude, all in SI."""
    altitude = jnp.maximum(jnp.asarray(altitude, float), _LOWEST_ALTITUDE)
    return layer_at(altitude).air(altitude)


def rounded_atmosphere(altitude: Array) -> Air:
    """The same, but for 0.1 K (at most 0.3) that rounds off the corners at which layers meet.

    Newton's method cannot settle on a corner, and an optimal path always puts a node on one.
    """
    air = atmosphere(altitude)
    index = jnp.searchsorted(_MIDDLES, altitude, side="right", method="compare_all")
    corner, bend = jnp.asarray(np.c_[_LAYERS.base_height[1:], np.diff(_LAYERS.lapse)])[index]
    offset = (_geopotential(altitude) - corner) * (1 / _ROUNDING)
    nearness = jnp.maximum(1 - jnp.where(offset < 0, -offset, offset), 0)
    warming = 1 + bend * (_ROUNDING / 6) * nearness**3 * air.density * _GAS_CONSTANT / air.pressure
    sound_speed = air.sound_speed * jnp.sqrt(warming)
    return Air(air.temperature * warming, air.pressure, air.density / warming, sound_speed)


def layer_at(altitude: Array) -> Layer:
    index = jnp.searchsorted(_LAYERS.floor[1:], altitude, side="right", method="compare_all")
    return Layer(*(jnp.asarray(column)[index] for column in _LAYERS))


def _geopotential(altitude: Any) -> Any:
    return _GEOPOTENTIAL_RADIUS * altitude / (_GEOPOTENTIAL_RADIUS + altitude)


def _log_pressure_ratio(layer: Layer, rise: Any) -> Any:
    # The hydrostatic integral, by log(T / T0) = 2 atanh((T - T0) / (T + T0)). In this form
    # it holds at zero lapse too, and needs no call to the logarithm.
    rise_per_kelvin = rise / (layer.base_temperature + layer.lapse * rise / 2)
    series = atanh_ratio(layer.lapse * rise_per_kelvin / 2)
    return -STANDARD_GRAVITY / _GAS_CONSTANT * rise_per_kelvin * series


def _stack_layers() -> Layer:
    heights = np.append(_LOWER_HEIGHTS, _geopotential(_UPPER_ALTITUDES))
    at_86_km = _LOWER_TEMPERATURES[-1] + _SEVENTH_LAPSE * (heights[7] - heights[6])
    temperatures = np.concatenate([_LOWER_TEMPERATURES, [at_86_km], _UPPER_TEMPERATURES])
    lapses = np.append(np.diff(temperatures) / np.diff(heights), 0.0)
    boundaries = (_GEOPOTENTIAL_RADIUS * heights / (_GEOPOTENTIAL_RADIUS - heights))[1:]
    floors, ceilings = np.append(0.0, boundaries), np.append(boundaries, 1e30)
    layers = Layer(floors, ceilings, heights, temperatures, None, lapses)
    log_ratios = _log_pressure_ratio(layers, np.append(np.diff(heights), 0.0))
    pressures = _SEA_LEVEL_PRESSURE * np.exp(np.cumsum(log_ratios) - log_ratios)
    return layers._replace(base_pressure=pressures)


_LAYERS = _stack_layers()
_MIDDLES = (_LAYERS.floor[1:-1] + _LAYERS.floor[2:]) / 2
