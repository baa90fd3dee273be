"""A point mass over a spherical Earth: its forces and its equations of motion."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from hyperjax.environment.atmosphere import Air
from hyperjax.environment.earth import EARTH, Sphere
from hyperjax.maths import sincos
from hyperjax.model import Number
from hyperjax.vehicles.vehicle import Condition, Vehicle


class Forces(NamedTuple):
    lift: Array
    drag: Array
    thrust: Array
    fuel_flow: Array

    def resolved(self, jet_angle: Array) -> tuple[Array, Array]:
        """The net force along the velocity and normal to it, gravity aside."""
        sine, cosine = sincos(jet_angle)
        return self.thrust * cosine - self.drag, self.thrust * sine + self.lift


class Airframe(NamedTuple):
    """A vehicle as it flies, with its lift and drag scaled."""

    vehicle: Vehicle
    lift_scale: Number
    drag_scale: Number

    def forces(self, at: Condition, burning: Array | bool = True) -> Forces:
        cl, cd = self.vehicle.aerodynamics(at)
        pressure_force = at.density * at.speed**2 * (self.vehicle.area / 2)
        thrust, fuel_flow = self.vehicle.engine(at) if self.vehicle.engine else (0.0, 0.0)
        return Forces(
            pressure_force * cl * self.lift_scale,
            pressure_force * cd * self.drag_scale,
            jnp.where(burning, thrust, 0.0),
            jnp.where(burning, fuel_flow, 0.0),
        )

    def heat(self, at: Condition) -> Array:
        """NaN without a heating law."""
        return jnp.asarray(self.vehicle.heating(at) if self.vehicle.heating else jnp.nan, float)


class State(NamedTuple):
    """In SI units and radians. X and Y are the ground track, unrolled onto a plane."""

    altitude: Number
    speed: Number
    path_angle: Number
    heading: Number
    x: Number
    y: Number
    mass: Number
    wing_sweep: Number
    """None while it is prescribed, and so needs no integrating."""


class GlobeState(NamedTuple):
    """In SI units and radians. The heading is clockwise from north."""

    altitude: Number
    speed: Number
    path_angle: Number
    heading: Number
    longitude: Number
    latitude: Number


def condition(state: State, air: Air, alpha: Array, throttle: Array) -> Condition:
    mach = state.speed / air.sound_speed
    return Condition(
        mach,
        alpha,
        state.altitude,
        state.mass,
        state.wing_sweep,
        throttle,
        state.speed,
        air.density,
    )


def free_fall(
    at: Condition, climb: tuple[Array, Array], planet: Sphere = EARTH
) -> tuple[Array, Array]:
    """The accelerations with no force but weight: along the velocity, and upwards from it."""
    sin_path, cos_path = climb
    gravity = planet.gravity(at.altitude)
    centripetal = at.speed**2 * planet.curvature(at.altitude)
    return -gravity * sin_path, (centripetal - gravity) * cos_path


def accelerations(
    at: Condition,
    forces: Forces,
    jet_angle: Array,
    climb: tuple[Array, Array],
    bank: Number,
    planet: Sphere = EARTH,
) -> tuple[Array, Array, Array]:
    """Along the velocity, upwards from it and sideways. `climb` is sincos of the path angle."""
    along, normal = forces.resolved(jet_angle)
    falling_along, falling_upwards = free_fall(at, climb, planet)
    sin_bank, cos_bank = sincos(jnp.asarray(bank))
    per_mass = 1 / at.mass
    return (
        along * per_mass + falling_along,
        normal * per_mass * cos_bank + falling_upwards,
        normal * per_mass * sin_bank,
    )


def ground_speed(at: Condition, cos_path: Number) -> Array:
    return at.speed * cos_path * EARTH.radius * EARTH.curvature(at.altitude)


def rates(
    state: State, at: Condition, forces: Forces, jet_angle: Array, bank: Number, sweep_rate: Number
) -> State:
    """The state's derivative in time."""
    sin_path, cos_path = sincos(state.path_angle)
    sin_heading, cos_heading = sincos(state.heading)
    along, upwards, sideways = accelerations(at, forces, jet_angle, (sin_path, cos_path), bank)
    over_ground = ground_speed(at, cos_path)
    return State(
        altitude=state.speed * sin_path,
        speed=along,
        path_angle=upwards / state.speed,
        heading=sideways / (state.speed * cos_path),
        x=over_ground * cos_heading,
        y=over_ground * sin_heading,
        mass=-forces.fuel_flow,
        wing_sweep=sweep_rate,
    )


def globe_rates(
    state: GlobeState, at: Condition, forces: Forces, bank: Number, planet: Sphere
) -> GlobeState:
    """The same motion in latitude and longitude. A positive bank turns right."""
    climb = sin_path, cos_path = sincos(state.path_angle)
    sin_heading, cos_heading = sincos(state.heading)
    sin_latitude, cos_latitude = sincos(state.latitude)
    along, upwards, sideways = accelerations(at, forces, at.alpha, climb, bank, planet)
    around = state.speed * cos_path * planet.curvature(state.altitude)
    eastwards = around * sin_heading / cos_latitude
    return GlobeState(
        altitude=state.speed * sin_path,
        speed=along,
        path_angle=upwards / state.speed,
        heading=sideways / (state.speed * cos_path) + eastwards * sin_latitude,
        longitude=eastwards,
        latitude=around * cos_heading,
    )


def reported(at: Condition, forces: Forces) -> dict[str, Array]:
    """What every kind of flight reports at each instant."""
    burning, dragging = forces.fuel_flow > 0, forces.drag != 0
    return {
        "altitude": at.altitude,
        "speed": at.speed,
        "mach": at.mach,
        "mass": at.mass,
        "alpha": at.alpha,
        "wing_sweep": at.wing_sweep,
        "equivalence_ratio": at.throttle,
        **forces._asdict(),
        "isp": jnp.where(burning, forces.thrust / jnp.where(burning, forces.fuel_flow, 1), 0),
        "lift_to_drag": jnp.where(
            dragging, forces.lift / jnp.where(dragging, forces.drag, 1), jnp.nan
        ),
    }
