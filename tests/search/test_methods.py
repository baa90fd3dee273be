import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize

import hyperjax as hj
from hyperjax.search.problem import Problem
from hyperjax.search.pso import _Swarm
from hyperjax.search.quadratic import solve_quadratic

KEY = jax.random.key(0)


def problem(value, start, low, high, constraints=lambda x: jnp.zeros(0)):
    start = jnp.asarray(start, float)
    box = (jnp.broadcast_to(jnp.asarray(side, float), start.shape) for side in (low, high))
    return Problem(lambda x: (value(x), constraints(x)), start, *box)


@pytest.mark.parametrize(
    "method", [hj.Gradient(), hj.CMAES(generations=200), hj.PSO.falling_inertia(generations=400)]
)
def test_rosenbrock_and_an_optimum_on_a_wall(method):
    def value(x):
        return 5 - 100 * (x[1] - x[0] ** 2) ** 2 - (1 - x[0]) ** 2 + x[2]

    found = method.maximize(problem(value, [-1.2, 1, 0], -2, 2), KEY)
    np.testing.assert_allclose(found.best, [1, 1, 2], atol=0.01)
    assert found.converged and np.nanmax(found.progress) == pytest.approx(7, abs=1e-4)


def test_gradient_solves_hock_schittkowski_71():
    def constraints(x):
        return jnp.array([1 - x.prod() / 25, x @ x / 40 - 1])

    def value(x):
        return -(x[0] * x[3] * x[:3].sum() + x[2])

    found = hj.Gradient().maximize(problem(value, [1, 5, 5, 1], 1, 5, constraints))
    assert found.converged and (constraints(found.best) <= 0).all()
    assert -value(found.best) == pytest.approx(17.0140173, abs=1e-5)


@pytest.mark.parametrize("method", [hj.Gradient(), hj.CMAES(), hj.PSO()])
def test_nan_regions_are_avoided(method):
    found = method.maximize(problem(lambda x: jnp.log(x).sum() - x.sum() + 9, [4, 3], -5, 5), KEY)
    np.testing.assert_allclose(found.best, 1, atol=0.1)


def test_the_swarm_update_is_the_textbooks():
    random = np.random.default_rng(0)
    positions, own, velocity = random.uniform(-1, 1, (3, 10, 30))
    swarm = _Swarm(10, jnp.zeros(30))
    state = swarm.init(KEY, own, np.arange(10.0), swarm.default_params)
    state = state.replace(population=positions, velocity=velocity)
    moved, _ = swarm.ask(KEY, state, (0.9, 3.0, 0.5, 0.8, -1.0, 1.0))

    r1, r2 = jax.random.uniform(KEY, (2, 10, 30))
    velocity = 0.9 * velocity + 3 * r1 * (own - positions) + 0.5 * r2 * (own[0] - positions)
    np.testing.assert_allclose(
        moved, np.clip(positions + np.clip(velocity, -0.8, 0.8), -1, 1), atol=1e-14
    )


@pytest.mark.parametrize("seed", range(5))
def test_quadratic_programmes_match_scipy(seed):
    random = np.random.default_rng(seed)
    root, rows = random.normal(size=(8, 8)), random.normal(size=(30, 8))
    hessian, gradient, ceilings = (
        root @ root.T,
        5 * random.normal(size=8),
        random.uniform(0.1, 1, 30),
    )
    x, multipliers = jax.jit(solve_quadratic)(hessian, gradient, rows, ceilings, np.zeros(8))
    peer = scipy.optimize.minimize(
        lambda x: x @ hessian @ x / 2 + gradient @ x,
        np.zeros(8),
        jac=lambda x: hessian @ x + gradient,
        constraints=scipy.optimize.LinearConstraint(rows, ub=ceilings),
        tol=1e-13,
    )
    np.testing.assert_allclose(x, peer.x, atol=1e-6)
    np.testing.assert_allclose(hessian @ x + gradient + rows.T @ multipliers, 0, atol=1e-6)


@pytest.mark.parametrize(
    "build",
    [
        lambda: hj.PSO(population=1),
        lambda: hj.PSO(inertia=(1, 2, 3)),
        lambda: hj.CMAES(generations=0),
        lambda: hj.Gradient(tolerance=0),
    ],
)
def test_refuses_bad_settings(build):
    with pytest.raises(hj.InputError):
        build()
