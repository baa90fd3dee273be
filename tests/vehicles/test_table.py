from types import SimpleNamespace

import jax
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.vehicles.table import AXES


def evaluate(table, **coordinates):
    return jax.jit(jax.vmap(lambda point: table(SimpleNamespace(**point))))(coordinates)


def random_grid(random, size):
    return np.cumsum(random.uniform(0.3, 1, size))


@pytest.mark.parametrize("dimensions", range(1, 6))
def test_reproduces_a_monotone_quadratic_in_each_axis(dimensions):
    random = np.random.default_rng(dimensions)
    axes = {name: random_grid(random, 4) for name in AXES[:dimensions]}

    def quadratic(coordinates):
        return np.prod([1 + x + 0.3 * x * x for x in coordinates], axis=0)

    table = hj.Table(axes, quadratic(np.meshgrid(*axes.values(), indexing="ij")))
    points = {name: random.uniform(grid[0], grid[-1], 50) for name, grid in axes.items()}
    np.testing.assert_allclose(evaluate(table, **points), quadratic(points.values()), 1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_passes_through_its_values_smoothly_and_stays_between_them(seed):
    random = np.random.default_rng(seed)
    grid = random_grid(random, (2, 3, 12, 80)[seed])
    values = random.choice([0, 0, 1, 50], grid.size) + random.normal(size=grid.size)
    table = hj.Table({"mach": grid}, values)
    np.testing.assert_allclose(evaluate(table, mach=grid), values, atol=1e-12)

    points = random.uniform(grid[0], grid[-1], 2000)
    cell = np.searchsorted(grid, points) - 1
    found = evaluate(table, mach=points)
    assert ((found - values[cell]) * (found - values[cell + 1]) <= 1e-12).all()

    slope = jax.vmap(jax.grad(lambda mach: table(SimpleNamespace(mach=mach))))
    np.testing.assert_allclose(slope(grid - 1e-10), slope(grid + 1e-10), atol=1e-5)
    np.testing.assert_allclose(slope(grid), slope(grid + 1e-10), atol=1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_stays_between_the_corners_inside_a_cell(dimensions):
    random = np.random.default_rng(dimensions)
    axes = {name: random_grid(random, 6) for name in AXES[:dimensions]}
    values = random.choice([0.0, 0, 1, 2, 5, 10], [6] * dimensions)
    points = {name: random.uniform(grid[0], grid[-1], 50_000) for name, grid in axes.items()}
    cells = np.array([np.searchsorted(axes[name], x) - 1 for name, x in points.items()])
    corners = [values[tuple((cells.T + shift).T)] for shift in np.ndindex(*[2] * dimensions)]
    found = evaluate(hj.Table(axes, values), **points)
    np.testing.assert_allclose(found, found.clip(np.min(corners, 0), np.max(corners, 0)), atol=1e-9)


def test_constant_and_single_point_tables_have_finite_gradients():
    table = hj.Table({"mach": [6], "alpha": [0, 1, 2]}, np.zeros((1, 3)))
    gradient = jax.grad(lambda t: t(SimpleNamespace(mach=6.0, alpha=0.5)))(table)
    assert np.isfinite(np.concatenate(jax.tree.leaves(gradient), None)).all()
    assert gradient.values.sum() == pytest.approx(1)
    assert hj.Table({}, 3.0)(None) == 3


@pytest.mark.parametrize(
    ("axes", "values", "message"),
    [
        ({"mahc": [1, 2]}, [1, 2], "Did you mean 'mach'"),
        ({"mach": [2, 1]}, [1, 2], "rising"),
        ({"mach": [1, 2]}, [1, 2, 3], "shape"),
        ({"mach": [1, 2]}, [1, np.nan], "not finite"),
        ({"mach": [1, 2]}, np.broadcast_to(1.0, 10_000_001), "limit of 10,000,000 values"),
    ],
)
def test_refuses_a_bad_table(axes, values, message):
    with pytest.raises(hj.InputError, match=message):
        hj.Table(axes, values)
