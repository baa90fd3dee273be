from math import radians

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from benchmarks import equations, with_scipy

GLIDE = hj.Glide(wing_sweep=radians(70))


def test_the_open_loop_reference():
    flight = hj.simulate(GLIDE)
    np.testing.assert_allclose(
        [flight.x, flight.y, flight.time], [16280.87e3, 7614.97e3, 3694.43], 2e-6
    )
    assert flight.final_altitude == pytest.approx(44815, abs=0.5)
    assert flight.excess["altitude"] == pytest.approx(float(45e3 - flight.final_altitude), abs=1e-3)
    assert flight.history()["speed"][-1] == pytest.approx(equations.TERMINAL_SPEED, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_random_glides_and_their_peaks_match_scipy(seed):
    numbers = np.random.default_rng(seed).uniform(0.9, 1.1, 4) * [1, 1, radians(10), radians(70)]
    flight = hj.simulate(
        GLIDE.replace(
            **dict(zip(["lift_scale", "drag_scale", "alpha", "wing_sweep"], numbers, strict=True))
        )
    )
    expected = with_scipy.glide(numbers, dense_output=True)
    np.testing.assert_allclose([flight.x, flight.y], expected.y[4:, -1], rtol=0, atol=0.02)

    altitude, speed = expected.sol(np.linspace(0, expected.t[-1], 200_001))[:2]
    bluntness = 1 - 0.3 * (np.degrees(numbers[3]) - 63) / 15
    heat = 3.5e-4 * bluntness * np.sqrt(hj.atmosphere(altitude).density) * speed**3.15
    assert flight.peak_heat == pytest.approx(heat.max(), rel=1e-6)
    assert flight.extremes.lowest["altitude"] == pytest.approx(altitude.min(), abs=0.01)


def test_a_broken_heat_limit_is_reported_and_no_failure():
    flight = hj.simulate(GLIDE.replace(heat_limit=3e6))
    assert flight.status == hj.Status.OK
    assert (
        flight.excess["heat"] == pytest.approx(float(flight.peak_heat - 3e6))
        and flight.excess["heat"] > 0
    )


def test_no_drag_and_no_thrust_conserve_energy():
    flight = hj.simulate(GLIDE.replace(drag_scale=0, duration=2000))
    assert flight.status == hj.Status.TIME_UP and flight.time == 2000
    history = flight.history()
    energy = history["speed"] ** 2 / 2 - 3.986004418e14 / (6371e3 + history["altitude"])
    assert np.ptp(history["altitude"]) > 4e3
    np.testing.assert_allclose(energy, energy[0], 1e-10)


def test_thrust_ends_at_burn_out_having_given_the_rocket_equation():
    glide = GLIDE.replace(alpha=0, throttle=1, lift_scale=0, drag_scale=0, duration=100, speed=7860)
    coasting = hj.simulate(glide.replace(throttle=0)).history()
    history = hj.simulate(glide).history()
    exhaust_speed = 290 * 9.80665
    np.testing.assert_array_equal(
        history["thrust"], 1500 * (history["time"] < 30 * exhaust_speed / 1500)
    )
    assert history["mass"][-1] == pytest.approx(1470, abs=1e-6)
    gained = history["speed"][-1] - coasting["speed"][-1]
    assert gained == pytest.approx(exhaust_speed * np.log(1500 / 1470), rel=0.01)


def test_a_schedule_reports_its_sweep_rate():
    sweep = hj.Schedule([1000, 1005], np.radians([63, 78]))
    flight = hj.simulate(GLIDE.replace(wing_sweep=sweep))
    assert np.degrees(flight.excess["sweep_rate"]) == pytest.approx(0.8)
    assert flight.excess["wing_sweep"] == 0


class Policy(eqx.Module):
    command: tuple
    network: eqx.nn.MLP

    def __call__(self, time, state):
        return hj.Controls(self.command[0] + 0 * self.network(state.speed), *self.command[1:])


def policy(*command):
    return Policy(command, eqx.nn.MLP("scalar", "scalar", 2, 1, key=jax.random.key(0)))


def test_constant_feedback_equals_held_controls():
    flight = hj.simulate(GLIDE.replace(feedback=policy(radians(10), radians(70), 0.4)))
    assert flight.x == pytest.approx(float(hj.simulate(GLIDE.replace(throttle=0.4)).x), rel=1e-9)


def test_feedback_is_held_to_the_limits():
    flight = hj.simulate(hj.Glide(feedback=policy(1.0, 2.0, 7.0), path_angle=0.0))
    history = flight.history(2001)
    found = [np.degrees(history[name].max()) for name in ("alpha", "wing_sweep", "sweep_rate")]
    np.testing.assert_allclose(found, [40, 78, 2.2], 1e-8)
    assert history["throttle"].max() == 1 and flight.fuel_used == pytest.approx(30)
    assert not any(flight.excess[name] for name in ("alpha", "wing_sweep", "sweep_rate"))


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"speed": 2000}, hj.Status.ALREADY_ENDED),
        ({"lift_scale": 0, "drag_scale": 0}, hj.Status.HIT_GROUND),
        ({"speed": 15e3, "altitude": 200e3, "bank": 0}, hj.Status.NEVER_ENDS),
        ({"speed": 7730, "altitude": 400e3}, hj.Status.TOO_MANY_STEPS),
    ],
)
def test_a_glide_that_cannot_finish_says_why(changes, status):
    flight = hj.simulate(GLIDE.replace(**changes), throw=False)
    assert flight.status == status and jnp.isnan(flight.x) and flight.infeasibility > 0
    with pytest.raises(hj.FlightError, match=status.message[:30]):
        hj.simulate(GLIDE.replace(**changes))


def test_feedback_and_a_schedule_are_refused_together():
    with pytest.raises(hj.InputError, match="not both"):
        hj.Glide(alpha=hj.Schedule([0], [0.1]), feedback=lambda time, state: (0.1, 1.2, 0))
