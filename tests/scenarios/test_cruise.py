from math import log, radians

import jax
import numpy as np
import pytest

import hyperjax as hj
from benchmarks import with_scipy

# From SciPy, on the same formulas.
UNVECTORED_KM = [2261.93, 2460.84, 2627.38, 2748.87, 2816.80, 2828.14, 2785.46, 2695.23, 2564.63]


@pytest.mark.parametrize(
    ("altitude", "deflection", "range_km"),
    [
        *((20e3 + 1e3 * i, 0, km) for i, km in enumerate(UNVECTORED_KM)),
        (26e3, 0, 2785.459),
        (24e3, 20, 2978.022),
    ],
)
def test_level_ranges(altitude, deflection, range_km):
    flight = hj.simulate(hj.Cruise(altitude=altitude, deflection=radians(deflection)))
    assert flight.range / 1e3 == pytest.approx(range_km, abs=0.006)


def test_history_of_the_unvectored_flight():
    flight = hj.simulate(hj.Cruise())
    history = flight.to_xarray()
    ends = history.isel(time=[0, -1])
    np.testing.assert_allclose(np.degrees(ends.alpha), [6.998, 3.000], atol=5e-4)
    np.testing.assert_allclose(ends.equivalence_ratio, [0.8476, 0.4543], atol=5e-5)
    np.testing.assert_allclose(ends.drag, [15607, 7895], atol=0.5)
    np.testing.assert_allclose(ends.mass, [3450, 1950], atol=1e-6)
    np.testing.assert_allclose(ends.range, [0, flight.range], atol=1e-3)
    np.testing.assert_allclose(history.thrust * np.cos(history.alpha), history.drag, 1e-8)
    np.testing.assert_allclose(history.isp * history.fuel_flow, history.thrust)
    np.testing.assert_allclose(history.lift_to_drag, history.lift / history.drag)
    assert history.fuel_flow.integrate("time") == pytest.approx(1500, rel=1e-6)


def test_published_derivatives():
    slope = jax.grad(lambda cruise: hj.simulate(cruise).range / 1e3)(hj.Cruise())
    found = [slope.lift_scale, slope.drag_scale, slope.altitude, radians(slope.deflection)]
    np.testing.assert_allclose(found, [3211.15, -2647.60, -0.067725, 22.682], 2e-5)


def test_an_infeasible_flight_says_why():
    with pytest.raises(
        hj.FlightError, match=r"equivalence ratio reaches 1.67\d+, but the limits are 0.1 to 1.6"
    ):
        hj.simulate(hj.Cruise(altitude=29e3))
    flight = hj.simulate(hj.Cruise(altitude=29e3), throw=False)
    assert flight.status == hj.Status.INFEASIBLE and np.isnan(flight.range)
    assert flight.excess["equivalence_ratio"] == pytest.approx(0.08, abs=0.005)


@pytest.mark.parametrize("seed", range(5))
def test_random_schedules_match_scipy(seed):
    random = np.random.default_rng(seed)
    times = np.append(0, np.cumsum(random.uniform(50, 400, 7)))
    altitudes = 20e3 + np.cumsum(random.uniform(0, 500, 8))
    deflections = random.uniform(0, 0.5, 8)
    lift_scale, drag_scale, mach = numbers = random.uniform(0.9, 1.1, 3) * [1, 1, 6]
    cruise = hj.Cruise(
        altitude=hj.Schedule(times, altitudes),
        deflection=hj.Schedule(times, deflections),
        lift_scale=lift_scale,
        drag_scale=drag_scale,
        mach=mach,
    )
    expected = with_scipy.cruise_range(numbers, times, altitudes, deflections)
    assert hj.simulate(cruise).range == pytest.approx(float(expected), abs=0.05)


@pytest.mark.parametrize("jet_angle", [0, 0.3])
def test_breguet(jet_angle):
    """With constant L/D and Isp, and a jet so turned that its angle to the path is constant."""
    lift_to_drag, isp, tiny_alpha = 4.0, 12e3, 1e-9

    def aerodynamics(at):
        cl = 0.03 + at.alpha / tiny_alpha
        return cl, cl / lift_to_drag

    def engine(at):
        return 1e4 * at.equivalence_ratio, 1e4 * at.equivalence_ratio / isp

    vehicle = hj.Vehicle(aerodynamics, engine, mass=3000, fuel_mass=1000, area=14)
    flight = hj.simulate(hj.Cruise(vehicle, deflection=jet_angle))
    radius, speed = 6371e3 + 26e3, 6 * hj.atmosphere(26e3).sound_speed
    gravity = 3.986004418e14 / radius**2 - speed**2 / radius
    weight_per_thrust = lift_to_drag * np.cos(jet_angle) + np.sin(jet_angle)
    expected = speed * isp * weight_per_thrust / gravity * log(3000 / 2000) * 6371e3 / radius
    assert flight.range == pytest.approx(float(expected), rel=1e-8)


def test_a_limit_broken_for_one_second_fails_the_flight():
    altitude = hj.Schedule([0, 800, 801], [26e3, 26e3, 26011])
    with pytest.raises(hj.FlightError, match="climb rate reaches 11 m/s"):
        hj.simulate(hj.Cruise(altitude=altitude))


def test_a_peak_inside_a_step_is_found():
    cruise = hj.Cruise(
        altitude=hj.Schedule([0, 2000], [24e3, 28.7e3]),
        deflection=hj.Schedule([0, 2000], [0.1, 0.3]),
    )
    flight = hj.simulate(cruise)
    for name in ("alpha", "equivalence_ratio"):
        values = flight.history(5001)[name]
        found = flight.extremes.lowest[name], flight.extremes.highest[name]
        np.testing.assert_allclose(found, [values.min(), values.max()], 1e-6)
    assert 0 < values.argmin() < 5000


@pytest.mark.thorough
@pytest.mark.parametrize(("altitude", "deflection"), [(26e3, 0), (24e3, 0.35)])
def test_the_unsteady_model_replays_a_trimmed_flight(altitude, deflection):
    trimmed = hj.simulate(hj.Cruise(altitude=altitude, deflection=deflection))
    flight = hj.simulate(hj.UnsteadyCruise.replaying(trimmed, points=21))
    assert flight.range == pytest.approx(float(trimmed.range), rel=1e-3)
    history = flight.history()
    assert abs(history["altitude"] - altitude).max() < 50
    assert history["mass"][-1] == pytest.approx(1950, abs=1e-6)


def test_an_airliner_trims_before_its_stall():
    def aerodynamics(at):
        cl = 0.2 + 5 * at.alpha - 40 * at.alpha**3  # The stall is at 11.7°.
        return cl, 0.02 + 0.045 * cl**2

    def engine(at):
        return 6e4 * at.throttle, at.throttle

    vehicle = hj.Vehicle(aerodynamics, engine, mass=7e4, fuel_mass=1.5e4, area=122)
    flight = hj.simulate(hj.Cruise(vehicle, altitude=11e3, mach=0.78))
    assert 2 < np.degrees(flight.extremes.highest["alpha"]) < 6 and 4e6 < flight.range < 7e6


def test_a_vehicle_function_that_gives_nan_stops_the_flight():
    def aerodynamics(at):
        cl, cd = hj.waverider().aerodynamics(at)
        return cl, cd + 0 * jax.numpy.sqrt(at.mass - 3000)

    flight = hj.simulate(hj.Cruise(hj.waverider().replace(aerodynamics=aerodynamics)), throw=False)
    assert flight.status == hj.Status.NO_SOLUTION and flight.infeasibility > 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"altitud": 1}, "Did you mean 'altitude'"),
        ({"altitude": 35e3}, "outside the vehicle's limits of 20000 m to 30000 m"),
        ({"deflection": 20}, "1145.92 deg"),
        ({"mach": np.nan}, "mach is nan"),
        ({"mach": "six"}, "must be numeric"),
        ({"mach": [5, 6]}, "jax.vmap"),
        ({"mach": hj.Schedule([0], [6])}, "not a schedule"),
        ({"lift_scale": -1}, "allowed: 0 to 100"),
        ({"fuel_mass": 4000}, "must be below mass"),
        ({"vehicle": "wave-rider"}, "Did you mean 'waverider'"),
        ({"vehicle": hj.waverider().replace(engine=None)}, "needs an engine"),
    ],
)
def test_refuses_bad_input(changes, message):
    with pytest.raises(hj.InputError, match=message):
        hj.Cruise().replace(**changes)
