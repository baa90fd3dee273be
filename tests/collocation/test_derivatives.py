import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from tests import problems

MESH = hj.Collocation("20x4")


@pytest.mark.thorough
def test_the_shuttles_sensitivities_and_its_trajectorys():
    build = problems.shuttle()
    nominal = hj.solve(build(), MESH)

    def outputs(x):
        scales = {"lift_scale": x[2], "drag_scale": x[3]}
        problem = build(x[4], speed=x[0] / 0.3048, altitude=x[1] / 0.3048, **scales)
        best = hj.solve(problem, MESH, start=nominal)
        at = best.at(700.0)
        return jnp.array([best.objective, best.end.time, at.h, at.alpha, best.costates(700.0).v])

    x = np.array([7802.88, 79248, 1, 1, 70])
    slopes = jax.jit(jax.jacrev(outputs))(x)
    np.testing.assert_allclose(slopes[0, :4], [0.0141480, 4.7882e-5, 56.4129, -49.7424], rtol=1e-5)
    solved = jax.jit(outputs)
    differences = [
        (solved(x + step) - solved(x - step)) / (2 * step.sum()) for step in np.diag(1e-5 * x)
    ]
    np.testing.assert_allclose(slopes, np.transpose(differences), rtol=1e-3)


@pytest.mark.thorough
def test_first_and_second_derivatives_match_a_closed_form():
    problem, method = problems.brachistochrone(), hj.Collocation("10x4")

    def time(g):
        return hj.solve(problem.replace(g=g), method).objective

    def with_slope(g):
        return jax.value_and_grad(time)(g)

    (value, slope), (_, bend) = jax.jit(lambda g: jax.jvp(with_slope, (g,), (1.0,)))(9.80665)
    assert float(value) == pytest.approx(1.801603122, rel=1e-8)
    exact = np.array([-0.5 / 9.80665, 0.75 / 9.80665**2]) * value
    np.testing.assert_allclose([slope, bend], exact, rtol=1e-6)


@pytest.mark.thorough
def test_a_refined_batch_has_the_derivative_by_a_bound_and_a_status_for_each_case():
    def cost(limit):
        best = hj.solve(problems.bryson_denham(limit))
        return best.objective, best.status

    limits = np.array([0.1, 0.15, -1.0, np.nan])
    (costs, statuses), slopes = jax.jit(jax.vmap(jax.value_and_grad(cost, has_aux=True)))(limits)
    np.testing.assert_allclose(costs[:2], 4 / (9 * limits[:2]), rtol=1e-5)
    np.testing.assert_allclose(slopes[:2], -4 / (9 * limits[:2] ** 2), rtol=1e-3)
    assert statuses.tolist() == [0, 0, hj.Status.INVALID_INPUT, hj.Status.INVALID_INPUT]
    assert np.isnan(costs[2:]).all() and np.isnan(slopes[2:]).all()


@pytest.mark.thorough
def test_a_function_may_close_over_what_is_differentiated():
    def cost(rate):
        states, controls = {"x": hj.Variable(start=1)}, {"u": hj.Variable()}
        phase = hj.Phase(
            lambda at: {"x": rate * at.u},
            states=states,
            controls=controls,
            end_time=1,
            running_cost=lambda at: at.x**2 + at.u**2,
        )
        return hj.solve(hj.Problem(phase), hj.Collocation("5x5")).objective

    exact = jax.grad(lambda rate: jnp.tanh(rate) / rate)(2.0)
    assert float(jax.grad(cost)(2.0)) == pytest.approx(float(exact), rel=1e-8)
