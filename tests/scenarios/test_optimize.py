from math import radians

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize

import hyperjax as hj

# Continuous-time optima in km, from a Radau transcription on CasADi + IPOPT, by jet_turning.
BOUNDS = {
    "fixed": {1: 3050.345, 0.085: 2880.442},
    "varying": {1: 3053.77, 0.085: 2880.44},
    "hybrid": {1: 3074.39, 0.085: 2906.22},
}
SCALES = [(1, 1), (0.8, 0.8), (1.2, 1.2), (0.8, 1.2), (1.2, 0.8), (0.8, 1), (1, 0.8)]
GAINS = {
    1: [288.9, 420.9, 248.4, 172.4, 464.9, 259.3, 434.2],
    0.085: [120.8, 256.9, 78.3, 86.7, 183.9, 141.9, 208.9],
}


@pytest.mark.parametrize(
    ("jet_turning", "altitude", "deflection"), [(1, 25706, 22.29), (0.085, 24827, 32)]
)
def test_the_best_fixed_cruise(jet_turning, altitude, deflection):
    best = hj.optimize(hj.Cruise(jet_turning=jet_turning), mode="fixed")
    assert best.range / 1e3 == pytest.approx(BOUNDS["fixed"][jet_turning], abs=0.002)
    assert best.scenario.altitude == pytest.approx(altitude, abs=2)
    assert np.degrees(best.scenario.deflection) == pytest.approx(deflection, abs=0.01)


@pytest.mark.parametrize(
    ("mode", "jet_turning", "altitudes", "deflections"),
    [
        ("varying", 1, [25706, 25706], [26.8, 17.8]),
        ("varying", 0.085, [24827, 24827], [32, 32]),
        ("hybrid", 1, [24450, 26840], [23.8, 20.4]),
        ("hybrid", 0.085, [23550, 26030], [32, 32]),
    ],
)
def test_schedules_reach_the_continuous_bound(mode, jet_turning, altitudes, deflections):
    best = hj.optimize(hj.Cruise(jet_turning=jet_turning), mode=mode)
    assert best.range / 1e3 == pytest.approx(BOUNDS[mode][jet_turning], abs=0.02)
    ends = best.flight.history(2)
    np.testing.assert_allclose(ends["altitude"], altitudes, atol=20)
    np.testing.assert_allclose(np.degrees(ends["deflection"]), deflections, atol=0.15)
    assert best.scenario.deflection.times.size == 21


@pytest.mark.parametrize("jet_turning", GAINS)
def test_gains_under_other_lift_and_drag(jet_turning):
    for (drag_scale, lift_scale), gain in zip(SCALES, GAINS[jet_turning], strict=True):
        cruise = hj.Cruise(jet_turning=jet_turning, drag_scale=drag_scale, lift_scale=lift_scale)
        assert (hj.optimize(cruise).range - hj.simulate(cruise).range) / 1e3 == pytest.approx(
            gain, abs=0.3
        )


@pytest.mark.parametrize("seed", range(4))
def test_any_start_leads_to_the_same_optimum(seed):
    random = np.random.default_rng(seed)
    altitude, deflection = [
        (30e3, -32),
        (20e3, 32),
        *random.uniform([20e3, -32], [30e3, 32], (2, 2)),
    ][seed]
    best = hj.optimize(hj.Cruise(altitude=altitude, deflection=radians(deflection)))
    assert best.range / 1e3 == pytest.approx(BOUNDS["hybrid"][1], abs=0.02)


@pytest.mark.parametrize(
    "limits",
    [
        {"max_alpha": radians(3)},
        {"max_equivalence_ratio": 0.5},
        {"min_equivalence_ratio": 0.56},
        {"max_altitude": 25e3, "altitude": 24e3},
        {"max_altitude": 26e3, "min_altitude": 26e3},
        {"max_climb_rate": 1},
        {"min_climb_rate": -10},
    ],
    ids=lambda limits: "-".join(limits),
)
def test_limits_that_bind_agree_with_slsqp(limits):
    """SciPy starts from our optimum, with finite differences, and must not get further."""
    cruise = hj.Cruise().replace(**limits)
    best = hj.optimize(cruise)
    assert not any(best.flight.excess.values())
    assert abs(best.range / 1e3 - BOUNDS["hybrid"][1]) > 0.5

    times, vehicle = best.scenario.altitude.times, cruise.vehicle
    names = ("alpha", "equivalence_ratio", "climb_rate")
    low, high = np.transpose([vehicle.limits(name) for name in names])
    start = np.append(best.scenario.altitude.values / 1e3, best.scenario.deflection.values * 10)
    wide = hj.Cruise().replace(
        min_climb_rate=-50, max_climb_rate=50, min_altitude=15e3, max_altitude=35e3
    )

    def flown(x):
        altitude, deflection = hj.Schedule(times, x[:21] * 1e3), hj.Schedule(times, x[21:] / 10)
        return hj.simulate(wide.replace(altitude=altitude, deflection=deflection))

    def room(x):
        history = flown(x).history(400)
        values = np.stack([history["alpha"], history["equivalence_ratio"]], axis=1)
        rates = np.diff(x[:21] * 1e3) / np.diff(times)
        trims = np.append(
            (values - low[:2]) / (high - low)[:2], (high[:2] - values) / (high - low)[:2]
        )
        return np.concatenate([100 * trims, rates - low[2], high[2] - rates])

    peer = scipy.optimize.minimize(
        lambda x: -float(flown(x).range) / 1e3,
        start,
        method="SLSQP",
        bounds=[np.divide(vehicle.limits("altitude"), 1e3)] * 21
        + [np.multiply(vehicle.limits("deflection"), 10)] * 21,
        constraints={"type": "ineq", "fun": room},
        options={"maxiter": 12, "eps": 1e-5},
    )
    assert room(peer.x).min() > -0.01
    assert -peer.fun == pytest.approx(best.range / 1e3, abs=0.5)


@pytest.mark.parametrize("max_deflection", [0.38, 0.3801])
def test_a_level_flight_on_its_limit_leaves_a_schedule_room_to_gain(max_deflection):
    """The best level flight goes 3010.3 km."""
    cruise = hj.Cruise().replace(max_alpha=0.07, max_deflection=max_deflection)
    assert hj.optimize(cruise, mode="varying").range / 1e3 == pytest.approx(3016.0, abs=0.1)


def test_a_schedule_is_found_where_no_level_flight_is_feasible():
    cruise = hj.Cruise().replace(min_alpha=radians(3), max_alpha=radians(3.6))
    with pytest.raises(hj.FlightError, match=r"No feasible cruise.*angle of attack") as error:
        hj.optimize(cruise, mode="fixed")
    assert error.value.status == "infeasible"
    assert 3060e3 < hj.optimize(cruise).range < BOUNDS["hybrid"][1] * 1e3


@pytest.mark.thorough
def test_too_few_iterations_give_no_number():
    cruise, method = hj.Cruise(), hj.Gradient(iterations=2)
    best = hj.optimize(cruise, mode="fixed", method=method, throw=False)
    assert best.status == hj.Status.NOT_CONVERGED and np.isnan(best.range)
    assert np.isnan(best.flight.history(2)["range"]).all()


@pytest.mark.thorough
def test_a_batch_of_optima_marks_its_failures():
    def best(drag_scale):
        optimum = hj.optimize(hj.Cruise(drag_scale=drag_scale), mode="fixed")
        return optimum.range, optimum.status

    ranges, statuses = jax.vmap(best)(jnp.array([1, 20, jnp.nan]))
    np.testing.assert_allclose(ranges / 1e3, [BOUNDS["fixed"][1], np.nan, np.nan], atol=0.002)
    assert statuses.tolist() == [0, hj.Status.INFEASIBLE, hj.Status.INVALID_INPUT]


def test_differentiating_an_optimum_is_refused():
    with pytest.raises(hj.InputError, match="cannot be differentiated"):
        jax.grad(lambda k: hj.optimize(hj.Cruise(lift_scale=k), mode="fixed", method="pso").range)(
            1.0
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "hybird"}, "Did you mean 'hybrid'"),
        ({"method": "swarm"}, "Unknown method"),
        ({"segments": 0}, "segments is 0"),
        ({"seed": 1.5}, "seed is 1.5"),
        ({"horizon": -1}, "horizon is -1"),
    ],
)
def test_refuses_bad_options(options, message):
    with pytest.raises(hj.InputError, match=message):
        hj.optimize(hj.Cruise(), **options)
