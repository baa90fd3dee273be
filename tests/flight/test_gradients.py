"""Derivatives against central differences of the simulator at its default tolerance."""

from math import radians

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree

import hyperjax as hj
from tests.helpers import assert_jacobians_match, central_differences

either_mode = pytest.mark.parametrize(
    "mode", [jax.jacrev, pytest.param(jax.jacfwd, marks=pytest.mark.thorough)]
)


def assert_every_number_matches(scenario, outputs, relative_step, **options):
    numbers, rebuild = ravel_pytree(scenario)
    numbers = np.asarray(numbers)
    # A number at the end of its range has no central difference.
    free = np.flatnonzero((numbers != 0) & np.isfinite(numbers))

    def flown(values):
        return jnp.stack(outputs(hj.simulate(rebuild(jnp.asarray(numbers).at[free].set(values)))))

    return assert_jacobians_match(
        flown, numbers[free], relative_step * abs(numbers[free]), **options
    )


@either_mode
def test_cruise_across_knots_and_an_atmosphere_layer(mode):
    cruise = hj.Cruise(
        altitude=hj.Schedule([0, 300, 700, 1500], [20020, 20500, 22900, 23500]),
        deflection=hj.Schedule([100, 500, 900], [0.1, 0.45, 0.3]),
        jet_turning=0.9,
    ).replace(min_climb_rate=-1, max_wing_sweep=1)

    def outputs(flight):
        return flight.range, flight.time, flight.extremes.highest["equivalence_ratio"]

    assert_every_number_matches(cruise, outputs, 1e-5, modes=[mode])


@pytest.mark.thorough
def test_a_knot_that_two_schedules_share():
    def flown(knots):
        altitude = hj.Schedule(jnp.append(0, knots[0]), [24e3, 26e3])
        deflection = hj.Schedule(jnp.append(0, knots[1]), [0.1, 0.4])
        return hj.simulate(hj.Cruise(altitude=altitude, deflection=deflection)).range

    assert_jacobians_match(flown, [600.0, 600.0], 0.01, [jax.jacfwd])


@pytest.mark.thorough
@either_mode
def test_glide_across_knots_layers_burn_out_and_the_final_event(mode):
    glide = hj.Glide(
        alpha=hj.Schedule([50, 900, 2500], np.radians([14, 9, 11])),
        wing_sweep=hj.Schedule([200, 1200], np.radians([64, 76])),
        throttle=hj.Schedule([100, 400], [0.1, 0.9]),
        path_angle=-0.002,
    )
    assert hj.simulate(glide).fuel_used == pytest.approx(30)

    def outputs(flight):
        return flight.x, flight.y, flight.time, flight.final_altitude, flight.peak_heat

    assert_every_number_matches(glide, outputs, 2e-5, modes=[mode])


@pytest.mark.thorough
def test_unsteady_cruise_and_its_history():
    def flown(p):
        alpha = hj.Schedule([0, 1500], jnp.array([p[0], 0.055]))
        ratio = hj.Schedule([0, 1500], jnp.array([p[1], 0.47]))
        cruise = hj.UnsteadyCruise(alpha=alpha, equivalence_ratio=ratio, mach=p[2])
        flight = hj.simulate(cruise.replace(fuel_mass=p[3]))
        return jnp.append(flight.history(4)["thrust"], flight.range)

    point = np.array([0.12, 0.85, 6, 1400])
    assert_jacobians_match(flown, point, 1e-4 * point, [jax.jacrev])


@pytest.mark.thorough
def test_a_gain_that_a_feedback_function_closes_over():
    def flown(p):
        def feedback(time, state):
            return hj.Controls(p[0] - p[1] * state.path_angle, radians(64) + p[2] * time / 4e3)

        return hj.simulate(hj.Glide(feedback=feedback)).x

    assert_jacobians_match(flown, [0.17, 1.5, 0.2], 1e-4, [jax.grad])


@pytest.mark.thorough
def test_second_derivatives():
    def flown(p):
        return hj.simulate(hj.Cruise(altitude=1e4 * p[0], deflection=p[1])).range

    point = jnp.array([2.5, 0.3])
    expected = central_differences(jax.grad(flown), point, 1e-3)
    np.testing.assert_allclose(jax.jit(jax.hessian(flown))(point), expected, 1e-5)
