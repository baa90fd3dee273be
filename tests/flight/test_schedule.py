import jax
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.flight.schedule import line_at


@pytest.mark.parametrize("knots", [1, 2, 21, 200])
def test_lines_match_numpy_interpolation(knots):
    random = np.random.default_rng(knots)
    times, values = np.cumsum(random.uniform(0.1, 1, knots)), random.normal(size=knots)
    schedule = hj.Schedule(times, values)
    at = np.append(random.uniform(-1, times[-1] + 1, 100), times)
    found, until = jax.vmap(lambda t: (line_at(schedule, t)(t), line_at(schedule, t).until))(at)
    np.testing.assert_allclose(found, np.interp(at, times, values), atol=1e-13)
    assert (until > at).all()


def test_a_start_and_rates():
    schedule = hj.Schedule.from_rates(5, [1, -2], horizon=20)
    np.testing.assert_allclose([schedule.times, schedule.values], [[0, 10, 20], [5, 15, -5]])
    np.testing.assert_allclose(schedule.rates, [1, -2])


@pytest.mark.parametrize(
    ("times", "values"),
    [([0, 1], [1]), ([], []), ([1, 1], [0, 0]), ([0, np.nan], [0, 0]), (["a"], [1]), (1, 1)],
)
def test_refuses_a_bad_schedule(times, values):
    with pytest.raises(hj.InputError, match="schedule"):
        hj.Schedule(times, values)
