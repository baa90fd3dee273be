import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.collocation.kernels import for_first
from hyperjax.maths import log
from hyperjax.native import natively


def recurrence(gain, weights):
    return gain * jax.lax.scan(lambda x, w: (jnp.sin(w) * x + 1, x), 1.0, weights)[1]


def sorting(gain, weights):
    return jnp.sort(jnp.cos(weights)) * gain


@pytest.mark.parametrize("linear", [recurrence, sorting])
@pytest.mark.parametrize(
    "transform",
    [
        lambda f: f,
        lambda f: lambda x, w: jax.linear_transpose(lambda x: f(x, w), x)(w),
        lambda f: lambda x, w: jax.vmap(f, (0, None))(x * jnp.arange(3), w),
        lambda f: lambda x, w: jax.vmap(f, (None, 1))(x, jnp.outer(w, jnp.arange(30))),
        lambda f: jax.hessian(f, 1),
    ],
    ids=["plain", "transposed", "few", "many", "hessian"],
)
def test_a_kernel_gives_what_its_function_does(linear, transform):
    def kernel(gain, weights):
        return natively(lambda: linear(gain, weights))

    found, expected = (jax.jit(transform(f))(0.7, np.arange(5.0)) for f in (kernel, linear))
    np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-15)


def test_only_what_fits_is_marked_and_effects_still_happen():
    def marked(linear):
        lowered = jax.jit(lambda x, w: natively(lambda: linear(x, w))).lower(0.7, np.arange(5.0))
        return "xla_cpu_small_call" in lowered.as_text()

    assert marked(recurrence) == (jax.default_backend() == "cpu") and not marked(sorting)
    seen = []
    jax.jit(lambda x: natively(lambda: jax.debug.callback(seen.append, x)))(3.0)
    jax.effects_barrier()
    assert seen == [3]


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="Only a CPU has small calls")
def test_a_loop_over_nodes_is_marked_though_it_reads_the_air_and_takes_a_logarithm():
    def densities(altitudes):
        return for_first(2, lambda altitude: log(hj.atmosphere(altitude).density), altitudes)

    assert "xla_cpu_small_call" in jax.jit(densities).lower(np.ones(3)).as_text()
