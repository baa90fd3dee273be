import jax
import numpy as np
import pytest

import hyperjax as hj
from benchmarks.equations import air

# U.S. Standard Atmosphere, 1976 (NOAA, NASA, USAF): altitude, temperature, pressure, density.
STANDARD = [
    (-5e3, 320.676, 1.7776e5, 1.9311),
    (0, 288.150, 101325, 1.2250),
    (15e3, 216.650, 1.2111e4, 1.9476e-1),
    (25e3, 221.552, 2.5492e3, 4.0084e-2),
    (50e3, 270.650, 7.9779e1, 1.0269e-3),
    (75e3, 208.399, 2.3881, 3.9921e-5),
]


@pytest.mark.parametrize(("altitude", "temperature", "pressure", "density"), STANDARD)
def test_matches_the_standard(altitude, temperature, pressure, density):
    np.testing.assert_allclose(hj.atmosphere(altitude)[:3], [temperature, pressure, density], 7e-5)


def test_matches_the_textbook_formula_to_rounding():
    altitudes = np.random.default_rng(0).uniform(-5e3, 86e3, 2000)
    found = hj.atmosphere(altitudes)
    density, sound_speed, _ = np.transpose([air(altitude) for altitude in altitudes])
    np.testing.assert_allclose(found.density, density, 1e-13)
    np.testing.assert_allclose(found.sound_speed, sound_speed, 1e-14)


def test_matches_the_published_tables(reference_data):
    def compare(name, rows, tolerance):
        table = np.genfromtxt(reference_data / name, delimiter=",", skip_header=1)
        table = table[rows(table[:, 0])]
        found = np.transpose(hj.atmosphere(table[:, 0] * 1e3))
        np.testing.assert_allclose(found[:, :3], table[:, 1:4], tolerance)

    compare("us1976_pdas_0_86km.csv", lambda km: km <= 86, 1e-3)
    compare("us1976_table_points_0_120km.csv", lambda km: km < 86, 7e-5)
    compare("us1976_table_points_0_120km.csv", lambda km: km >= 86, 0.025)


def test_is_hydrostatic_continuous_and_falling_to_120_km():
    altitudes = np.linspace(0, 120e3, 120_001)
    found, slope = jax.jvp(hj.atmosphere, (altitudes,), (np.ones_like(altitudes),))
    gravity = 9.80665 * (6356766 / (6356766 + altitudes)) ** 2
    np.testing.assert_allclose(slope.pressure, -found.density * gravity, 1e-12)
    steps = np.diff(np.log(found.density))
    assert steps.min() > -2e-4 and steps.max() < 0


def test_is_finite_with_its_slope_far_beyond():
    altitudes = np.array([-1e9, 2e5, 1e6, 1e9])
    found, slope = jax.jvp(hj.atmosphere, (altitudes,), (np.ones(4),))
    assert np.isfinite([*found, *slope]).all() and (found.density > 0).all()
