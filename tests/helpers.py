import jax
import jax.numpy as jnp
import numpy as np


def central_differences(function, point, steps):
    """The Jacobian by the fourth-order central formula, with a step for each number."""
    point, nudges = np.asarray(point, float), np.diag(np.broadcast_to(steps, len(point)))
    offsets = np.array([2, 1, -1, -2])[:, None, None] * nudges
    values = jax.jit(jax.vmap(function))((point + offsets).reshape(-1, len(point)))
    values = np.reshape(values, (4, len(point), -1))
    return (np.tensordot([-1, 8, -8, 1], values, 1) / (12 * np.diag(nudges)[:, None])).T


def assert_jacobians_match(function, point, steps, modes=(jax.jacfwd, jax.jacrev)):
    """Every derivative to 1e-5 of itself, or to a part in 1e10 of the output per step."""
    expected = central_differences(function, point, steps)
    floor = 1e-10 * abs(np.atleast_1d(jax.jit(function)(jnp.asarray(point))))[:, None] / steps
    for mode in modes:
        found = np.reshape(jax.jit(mode(function))(jnp.asarray(point)), expected.shape)
        assert np.all(abs(found - expected) <= 1e-5 * abs(expected) + floor), (found, expected)
    return expected


def write_table(path, axes, outputs):
    """A CSV file of `outputs`, which maps each column's name to a function of the axes."""
    points = [grid.ravel() for grid in np.meshgrid(*axes.values(), indexing="ij")]
    columns = [*points, *(function(*points) + 0 * points[0] for function in outputs.values())]
    header = ",".join([*axes, *outputs])
    np.savetxt(path, np.transpose(columns), "%.12g", ",", header=header, comments="")
    return path
