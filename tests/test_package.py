import os
import subprocess
import sys

import jax
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.maths import polynomial, power, sincos, stored


def python(code):
    environment = {k: v for k, v in os.environ.items() if k != "JAX_ENABLE_X64"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("imports", ["hyperjax, jax", "jax, hyperjax"])
def test_importing_turns_on_64_bits_in_either_order(imports):
    assert python(f"import {imports}; print(jax.numpy.ones(1).dtype)") == "float64"


def test_the_command_loads_no_jax_up_front():
    assert python("import sys, hyperjax.cli.main; print('jax' in sys.modules)") == "False"


def test_every_public_name_loads():
    assert all(getattr(hj, name).__name__ == name for name in hj.__all__)


def test_sincos_matches_numpy_with_its_derivative():
    angles = np.append(np.random.default_rng(0).uniform(-7, 7, 1000), np.arange(-4, 5) * np.pi / 2)
    values, slopes = jax.jvp(sincos, (angles,), (np.ones_like(angles),))
    np.testing.assert_allclose(values, [np.sin(angles), np.cos(angles)], rtol=0, atol=2e-15)
    np.testing.assert_allclose(slopes, [np.cos(angles), -np.sin(angles)], rtol=0, atol=2e-15)


@pytest.mark.parametrize("count", range(1, 8))
def test_polynomial_matches_numpy(count):
    coefficients = np.random.default_rng(count).normal(size=count)
    assert polynomial(coefficients, 0.7) == pytest.approx(np.polyval(coefficients[::-1], 0.7))


def test_power_matches_numpy_with_its_derivative():
    bases = 10 ** np.random.default_rng(0).uniform(-30, 30, 1000)
    values, slopes = jax.jvp(lambda x: power(x, 0.2), (bases,), (np.ones_like(bases),))
    np.testing.assert_allclose([values, slopes], [bases**0.2, 0.2 * bases**-0.8], 1e-14)
    assert np.isnan(power(-1.0, 0.2))


def test_stored_changes_no_number():
    numbers = np.array([0, -1.5, 1e-300, 1e300, np.inf, -np.inf, np.nan])
    np.testing.assert_array_equal(stored(numbers), numbers)
