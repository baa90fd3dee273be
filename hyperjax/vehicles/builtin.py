"""The built-in vehicles: two notional ones, and a textbook model of the Space Shuttle."""

import functools
from math import radians

import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from hyperjax.maths import polynomial, power, sincos
from hyperjax.parameters import BUILT_IN_VEHICLES
from hyperjax.units import FOOT, SLUG, STANDARD_GRAVITY
from hyperjax.vehicles.vehicle import Condition, Vehicle

_BTU = 1055.05585262


@functools.cache
def waverider() -> Vehicle:
    """An air-breathing Mach 6 cruiser with a vectoring nozzle."""
    return Vehicle(
        mass=3450,
        fuel_mass=1500,
        area=14,
        aerodynamics=Partial(_waverider_aerodynamics),
        engine=Partial(_waverider_engine),
        min_alpha=radians(-4),
        max_alpha=radians(12),
        min_equivalence_ratio=0.1,
        max_equivalence_ratio=1.6,
        min_altitude=20e3,
        max_altitude=30e3,
        min_mach=5,
        max_mach=7,
    )


@functools.cache
def morphing_glider() -> Vehicle:
    """A variable-sweep glider with a small rocket."""
    return Vehicle(
        mass=1500,
        fuel_mass=30,
        area=20,
        aerodynamics=Partial(_glider_aerodynamics),
        engine=Partial(_glider_engine),
        heating=Partial(_glider_heating),
        min_alpha=0,
        max_alpha=radians(40),
        max_equivalence_ratio=1,
        min_altitude=45e3,
        max_altitude=85e3,
        min_wing_sweep=radians(63),
        max_wing_sweep=radians(78),
    )


@functools.cache
def orbiter() -> Vehicle:
    """The Space Shuttle as Betts models it."""
    return Vehicle(
        mass=203_000 / 32.174 * SLUG,
        area=2690 * FOOT.in_si**2,
        aerodynamics=Partial(_orbiter_aerodynamics),
        heating=Partial(_orbiter_heating),
        min_alpha=radians(-90),
        max_alpha=radians(90),
        max_altitude=1e6,
    )


BUILT_IN = dict(zip(BUILT_IN_VEHICLES, (waverider, morphing_glider, orbiter), strict=True))


def stagnation_heating(coefficient: Array | float, at: Condition) -> Array:
    return coefficient * jnp.sqrt(at.density) * power(at.speed, 3.15)


def _waverider_aerodynamics(at: Condition) -> tuple[Array, Array]:
    compressibility = jnp.sqrt(6 / at.mach)
    friction = 0.003 * power(0.03426 * 6 / (at.density * at.mach), 0.2)
    return (
        compressibility * (0.01079 + 0.2293 * at.alpha),
        compressibility * (0.003532 + 0.03942 * at.alpha + 0.5945 * at.alpha**2) + friction,
    )


def _waverider_engine(at: Condition) -> tuple[Array, Array]:
    air_flow = at.density * at.speed * 0.3453 * (1 + at.alpha)
    fuel_flow = at.equivalence_ratio * 0.068 * air_flow
    isp = (
        11500
        * (1 + (at.altitude - 26000) / 1e5)
        * (1 - 0.1 * (at.equivalence_ratio - 0.65) ** 2)
        * (1 - 0.1 * (at.mach - 6))
    )
    return fuel_flow * isp, fuel_flow


def _swept_fraction(at: Condition) -> Array:
    return (at.wing_sweep - radians(63)) / radians(15)


def _glider_aerodynamics(at: Condition) -> tuple[Array, Array]:
    swept = _swept_fraction(at)
    sine, cosine = sincos(at.alpha)
    _, cos_sweep = sincos(at.wing_sweep)
    per_mach = 1 / at.mach
    normal = (1 - 0.25 * swept) * ((0.3 + 3 * per_mach) * sine + 1.8 * sine**2)
    friction = 0.009 * jnp.sqrt(at.mach / 15) * (1 - 0.1 * swept)
    axial = friction + (0.01 + 0.25 * per_mach) * cos_sweep**2
    return normal * cosine - axial * sine, normal * sine + axial * cosine


def _glider_engine(at: Condition) -> tuple[Array, Array]:
    thrust = 1500 * at.throttle
    return thrust, thrust / (290 * STANDARD_GRAVITY)


def _glider_heating(at: Condition) -> Array:
    return stagnation_heating(3.5e-4 * (1 - 0.3 * _swept_fraction(at)), at)


def _orbiter_aerodynamics(at: Condition) -> tuple[Array, Array]:
    alpha = jnp.degrees(at.alpha)
    return polynomial([-0.20704, 0.029244], alpha), polynomial(
        [0.07854, -6.1592e-3, 6.21408e-4], alpha
    )


def _orbiter_heating(at: Condition) -> Array:
    foot = FOOT.in_si
    shape = polynomial(
        [1.0672181, -1.9213774e-2, 2.1286289e-4, -1.0117249e-6], jnp.degrees(at.alpha)
    )
    stagnation = jnp.sqrt(at.density * (foot**3 / SLUG)) * power(at.speed * (1e-4 / foot), 3.07)
    return 17_700 * _BTU / foot**2 * stagnation * shape
