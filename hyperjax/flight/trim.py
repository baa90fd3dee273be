"""The angle of attack and equivalence ratio that hold a vehicle on a prescribed path."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.equations import Airframe, Forces
from hyperjax.maths import batch_max, choose, clip
from hyperjax.vehicles.vehicle import Condition, Vehicle

_MAX_ITERATIONS = 20
_LARGEST_ALPHA_STEP = 0.15


class Trim(NamedTuple):
    alpha: Any
    equivalence_ratio: Any


class Demand(NamedTuple):
    """What the path asks for."""

    along: Any
    normal: Any
    """The force for each kilogram, weight aside: along the path, and across it."""
    jet_offset: Array
    """The jet's angle less the angle of attack."""


def first_guess(vehicle: Vehicle) -> Trim:
    """Low, so that Newton's method finds the trim before the stall and before peak thrust."""
    leanest, richest = vehicle.limits("equivalence_ratio")
    ratio = leanest + 0.1 * jnp.minimum(richest - leanest, 1)
    return Trim(clip(0.07, *vehicle.limits("alpha")), ratio)


def imbalance(at: Condition, demand: Demand, forces: Forces, alpha: Array) -> Trim:
    """The accelerations left over: across the path, which alpha trims, and along it."""
    along, normal = forces.resolved(alpha + demand.jet_offset)
    per_mass = 1 / at.mass
    return Trim(normal * per_mass - demand.normal, along * per_mass - demand.along)


def trim(
    airframe: Airframe, at: Condition, demand: Demand, guess: Trim, tolerance: Array
) -> tuple[Trim, Forces]:
    """Solve for the demanded forces, or give NaN.

    Well outside the vehicle's limits its functions may have no trim at all, so there the
    forces are continued in straight lines. An equivalence ratio in that region is in proportion
    to required over available thrust, which shows an optimiser the way back.
    """
    low_alpha, high_alpha = airframe.vehicle.limits("alpha")
    low_ratio, high_ratio = airframe.vehicle.limits("equivalence_ratio")
    margin = (high_alpha - low_alpha) / 4
    leanest, richest = low_ratio / 2, high_ratio + (high_ratio - low_ratio) / 4
    pressure_force = at.density * at.speed**2 * (airframe.vehicle.area / 2)

    def continued(controls: Trim) -> tuple[Forces, Array]:
        alpha = clip(controls.alpha, low_alpha - margin, high_alpha + margin)
        ratio = clip(controls.equivalence_ratio, leanest, richest)
        forces = airframe.forces(at._replace(alpha=alpha, throttle=ratio))
        beyond = controls.equivalence_ratio - ratio
        thrust_per_ratio = jnp.where(beyond > 0, forces.thrust * (1 / richest), 10 * at.mass)
        lift = forces.lift + pressure_force * (controls.alpha - alpha)
        return forces._replace(lift=lift, thrust=forces.thrust + thrust_per_ratio * beyond), alpha

    def unbalanced(controls: Trim) -> Trim:
        return imbalance(at, demand, *continued(controls))

    # Newton's method squares its error, so a last step of this size leaves under the tolerance.
    small_step = 0.3 * jnp.sqrt(jax.lax.stop_gradient(tolerance))
    far_corner = jax.lax.stop_gradient(Trim(high_alpha + 2 * margin, 2 * richest))
    newton = functools.partial(
        _newton, leanest=jax.lax.stop_gradient(leanest), restart=far_corner, small_step=small_step
    )
    controls = jax.lax.custom_root(
        unbalanced, guess, newton, lambda linear, target: _solve_linear(_slopes(linear), target)
    )
    return controls, continued(controls)[0]


def _slopes(linear: Callable[[Trim], Trim]) -> tuple[Trim, Trim]:
    """By alpha and then by the ratio, so that nothing is ever multiplied by zero."""
    return (
        jax.jvp(lambda alpha: linear(Trim(alpha, 0.0)), (0.0,), (1.0,))[1],
        jax.jvp(lambda ratio: linear(Trim(0.0, ratio)), (0.0,), (1.0,))[1],
    )


def _solve_linear(slopes: tuple[Trim, Trim], target: Trim) -> Trim:
    (a, c), (b, d) = slopes
    alpha = (d * target[0] - b * target[1]) / (a * d - b * c)
    return Trim(alpha, (target[1] - c * alpha) / d)


def _newton(
    imbalance: Callable[[Trim], Trim], guess: Trim, leanest: Array, restart: Trim, small_step: Array
) -> Trim:
    def iterate(carry: Any) -> Any:
        count, controls, last_size = carry
        # Evaluated once: XLA does not merge repeats after moving their fixed parts out of the loop.
        left_over, linear = jax.linearize(imbalance, controls)
        slopes = _slopes(linear)
        # Past peak thrust lies a second trim that wastes fuel, so from there the way is back.
        retreat = Trim(0.0, (controls.equivalence_ratio - leanest) / 2)
        too_rich = slopes[1].equivalence_ratio < 0
        step = choose(too_rich, retreat, _solve_linear(slopes, left_over))
        size = jnp.where(too_rich, 1, 4 * abs(step.alpha) + abs(step.equivalence_ratio))
        alpha_step = jnp.clip(step.alpha, -_LARGEST_ALPHA_STEP, _LARGEST_ALPHA_STEP)
        moved = Trim(
            controls.alpha - alpha_step, controls.equivalence_ratio - step.equivalence_ratio
        )
        # With no trim nearby it wanders. The continued forces have one, found from their corner.
        moved = choose((count == _MAX_ITERATIONS // 2) & (size > small_step), restart, moved)
        return count + 1, *choose(last_size > small_step, (moved, size), (controls, last_size))

    def unsettled(carry: Any) -> Array:
        count, _, last_size = carry
        return (count < _MAX_ITERATIONS) & batch_max(last_size > small_step)

    _, controls, last_size = jax.lax.while_loop(unsettled, iterate, (0, guess, jnp.ones(())))
    return Trim(*(jnp.where(last_size <= small_step, x, jnp.nan) for x in controls))
