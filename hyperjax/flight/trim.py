"""The angle of attack and equivalence ratio that hold a vehicle on a prescribed path."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.equations import Airframe, Forces, accelerations
from hyperjax.maths import clip
from hyperjax.vehicles.vehicle import Condition, Vehicle

_MAX_ITERATIONS = 30
_LARGEST_ALPHA_STEP = 0.15
# Newton's method squares its error, so a last step of this size leaves about 1e-12.
_LAST_STEP = 1e-6


class Trim(NamedTuple):
    alpha: Array
    equivalence_ratio: Array


def first_guess(vehicle: Vehicle) -> Trim:
    return Trim(*((low + high) / 2 for low, high in map(vehicle.limits, Trim._fields)))


def trim(
    airframe: Airframe,
    at: Condition,
    jet_offset: Array,
    climb: tuple[Array, Array],
    acceleration: Array,
    guess: Trim,
) -> tuple[Trim, Forces]:
    """Solve for `acceleration` along the path and none across it. NaN where that fails.

    Well outside the vehicle's limits its functions may have no trim at all, so there the
    forces are continued in straight lines. An equivalence ratio in that region is in proportion
    to required over available thrust, which shows an optimiser the way back.
    """
    vehicle = airframe.vehicle
    pressure_force = at.density * at.speed**2 * vehicle.area / 2

    def continued(controls: Trim) -> tuple[Forces, Array]:
        alpha, ratio = _near_limits(vehicle, controls)
        forces = airframe.forces(at._replace(alpha=alpha, throttle=ratio))
        beyond = controls.equivalence_ratio - ratio
        thrust_per_ratio = jnp.where(
            beyond > 0, forces.thrust / jnp.maximum(ratio, 1e-9), 10 * at.mass
        )
        lift = forces.lift + pressure_force * (controls.alpha - alpha)
        return forces._replace(lift=lift, thrust=forces.thrust + thrust_per_ratio * beyond), alpha

    def imbalance(controls: Trim) -> Trim:
        forces, alpha = continued(controls)
        along, upwards, _ = accelerations(at, forces, alpha + jet_offset, climb)
        return Trim(upwards, along - acceleration)

    controls = jax.lax.custom_root(imbalance, guess, _newton, _solve_linear)
    return controls, continued(controls)[0]


def _near_limits(vehicle: Vehicle, controls: Trim) -> Trim:
    """Hold the controls within a quarter of their span of the limits."""
    low_alpha, high_alpha = vehicle.limits("alpha")
    low_ratio, high_ratio = vehicle.limits("equivalence_ratio")
    alpha_margin, ratio_margin = (high_alpha - low_alpha) / 4, (high_ratio - low_ratio) / 4
    return Trim(
        clip(controls.alpha, low_alpha - alpha_margin, high_alpha + alpha_margin),
        clip(controls.equivalence_ratio, low_ratio / 2, high_ratio + ratio_margin),
    )


def _solve_linear(linear: Callable[[Trim], Trim], target: Trim) -> Trim:
    one, zero = jnp.ones(()), jnp.zeros(())
    (a, c), (b, d) = linear(Trim(one, zero)), linear(Trim(zero, one))
    scale = 1 / (a * d - b * c)
    return Trim(scale * (d * target[0] - b * target[1]), scale * (a * target[1] - c * target[0]))


def _newton(imbalance: Callable[[Trim], Trim], guess: Trim) -> Trim:
    def iterate(carry: Any) -> Any:
        count, controls, _ = carry
        residual, linear = jax.linearize(imbalance, controls)
        step = _solve_linear(linear, residual)
        alpha_step = jnp.clip(step.alpha, -_LARGEST_ALPHA_STEP, _LARGEST_ALPHA_STEP)
        controls = Trim(
            controls.alpha - alpha_step, controls.equivalence_ratio - step.equivalence_ratio
        )
        return count + 1, controls, abs(step.alpha) + abs(step.equivalence_ratio)

    def unsettled(carry: Any) -> Array:
        count, _, last_step = carry
        return (count < _MAX_ITERATIONS) & (last_step > _LAST_STEP)

    _, controls, last_step = jax.lax.while_loop(unsettled, iterate, (0, guess, jnp.ones(())))
    return Trim(*(jnp.where(last_step <= _LAST_STEP, x, jnp.nan) for x in controls))
