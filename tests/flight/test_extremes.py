"""Scenarios at and past their limits give a right answer or a named status."""

import functools

import jax
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.environment.earth import EARTH

CASES = 256
THOROUGH = ("unsteady-cruise", "shuttle", "rotating-cruise", "rotating-flight")
OF_THE_VEHICLE = ("mass", "fuel_mass", "area", "max_alpha", "max_altitude")


def numbers_of(scenario):
    own = {name: getattr(scenario, name) for name, x in scenario.parameters.items() if not x.whole}
    return own | {name: getattr(scenario.vehicle, name) for name in OF_THE_VEHICLE}


def extreme_cases(scenario, seed):
    """One to three numbers at an end of their range, past it or far from usual, and if allowed."""
    random, usual = np.random.default_rng(seed), numbers_of(scenario)
    for index in range(CASES):
        changes, allowed = {}, True
        for name in random.choice([*usual], random.integers(1, 4), replace=False):
            parameter = (scenario.parameters | scenario.vehicle.parameters)[name]
            low, high = parameter.to_si(parameter.low), parameter.to_si(parameter.high)
            far = [usual[name] * x for x in (0.01, 0.3, 0.9, 1.1, 1.5, 4)]
            choices = [low, high, 0, *random.uniform(low, min(high, low + 1e6), 2), *far]
            changes[name] = random.choice(choices if index % 8 else [low - 1, np.nan])
            allowed &= parameter.allows(changes[name])
        yield changes, allowed


@functools.cache
def with_slopes(kind):
    scenario = hj.read_scenario(kind)

    def flown(numbers, tolerance):
        flight = hj.simulate(scenario.replace(**numbers), tolerance=tolerance)
        return flight.results[scenario.headline], (flight.status, flight.extremes.highest)

    each = jax.jit(jax.value_and_grad(flown, has_aux=True))
    usual = {name: np.float64(x) for name, x in numbers_of(scenario).items()}

    def fly(changes, tolerance=scenario.default_tolerance):
        numbers = usual | {name: np.float64(x) for name, x in changes.items()}
        (result, (status, highest)), slopes = jax.device_get(each(numbers, tolerance))
        return hj.Status(status), result, np.array([*slopes.values()]), highest

    return fly


@pytest.mark.parametrize(
    "kind", ["cruise", "glide", *(pytest.param(x, marks=pytest.mark.thorough) for x in THOROUGH)]
)
def test_a_right_answer_or_a_named_status(kind):
    scenario, fly, statuses = hj.read_scenario(kind), with_slopes(kind), set()
    floor = 1e-8 * abs(fly({})[1])
    for changes, allowed in extreme_cases(scenario, seed=0):
        status, result, slopes, _ = fly(changes)
        statuses.add(status)
        assert allowed or status == hj.Status.INVALID_INPUT, changes
        if status > hj.Status.TIME_UP:
            assert np.isnan(result), changes
            continue
        assert np.isfinite([result, *slopes]).all(), changes
        finer_status, finer, *_ = fly(changes, scenario.default_tolerance / 100)
        if finer_status != hj.Status.TOO_MANY_STEPS:
            assert result == pytest.approx(finer, rel=1e-5, abs=floor), changes
    assert len(statuses) >= 4


@pytest.mark.parametrize(
    ("kind", "changes", "status"),
    [
        ("cruise", {"fuel_mass": 0}, hj.Status.ALREADY_ENDED),
        ("cruise", {"mach": 0}, hj.Status.INVALID_INPUT),
        ("cruise", {"max_alpha": 0}, hj.Status.INFEASIBLE),
        ("glide", {"fuel_mass": 0, "throttle": 1}, hj.Status.OK),
        ("glide", {"speed": 0}, hj.Status.INVALID_INPUT),
        ("glide", {"speed": 2000}, hj.Status.ALREADY_ENDED),
        ("glide", {"speed": 15e3, "path_angle": 0.5}, hj.Status.NEVER_ENDS),
    ],
)
def test_each_limit_has_its_status(kind, changes, status):
    assert with_slopes(kind)(changes)[0] == status


def test_a_skip_far_above_the_air_reaches_keplers_apogee_with_finite_slopes():
    altitude, speed, path_angle = 300e3, 9500.0, 0.3
    start = {"altitude": altitude, "speed": speed, "path_angle": path_angle, "bank": 0}
    status, _, slopes, highest = with_slopes("glide")(start)
    mu, radius = EARTH.gravitational_parameter, EARTH.radius + altitude
    energy, momentum = speed**2 / 2 - mu / radius, radius * speed * np.cos(path_angle)
    apogee = -mu / (2 * energy) * (1 + np.sqrt(1 + 2 * energy * (momentum / mu) ** 2))
    assert status == hj.Status.OK and np.isfinite(slopes).all()
    assert highest["altitude"] == pytest.approx(apogee - EARTH.radius, rel=1e-6)
