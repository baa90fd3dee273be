"""Flights over the rotating Earth, against NASA's check cases and SciPy in inertial axes."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.optimize import brentq

import hyperjax as hj
from hyperjax.files.scenario_file import scenario_spec
from hyperjax.scenarios.document import build_scenario
from tests.helpers import assert_jacobians_match

MU, SPIN, J2 = 3.986004418e14, np.array([0, 0, 7.292115e-5]), 1.08262982e-3
RADIUS, SQUARED = 6_378_137.0, 6.69437999014132e-3
ROUND = {"earth_radius": 6_371_007.1809, "flattening": 0, "j2": 0}
BALL = hj.Vehicle(lambda at: (0.0, 0.1), mass=14.593902937, area=0.018241465)
DROP = hj.RotatingFlight(BALL, altitude=9144, speed=0, terminal_speed=0, duration=30)
EASTWARD = {"altitude": 0, "speed": 304.8 * 2**0.5, "path_angle": np.pi / 4, "heading": np.pi / 2}

# NASA Engineering and Safety Center, simulation 4 at 30 s: altitude, east and down velocities.
CHECK_CASES = {
    "01_drop_no_drag": ({"drag_scale": 0}, (4754.5460, 0.64039, 292.69733)),
    "04_drop_fixed_sphere": (ROUND | {"rotation_scale": 0}, (4947.3020, 0, 264.29358)),
    "05_drop_rotating_sphere": (ROUND, (4961.0420, 0.56202, 263.49356)),
    "09_eastward": (EASTWARD, (3097.0697, 186.15556, 55.39686)),
}


def check_case(name):
    history = hj.simulate(DROP.replace(**CHECK_CASES[name][0])).history(31)
    level = history["speed"] * np.cos(history["path_angle"])
    north, east = level * np.cos(history["heading"]), level * np.sin(history["heading"])
    return history, np.array([north, east, -history["climb_rate"]])


@pytest.mark.parametrize("name", CHECK_CASES)
def test_nasas_check_cases_end_within_a_centimetre(name):
    history, velocity = check_case(name)
    altitude, east, down = CHECK_CASES[name][1]
    assert history["altitude"][-1] == pytest.approx(altitude, abs=0.01)
    np.testing.assert_allclose(velocity[:, -1], [0, east, down], atol=1e-3)


@pytest.mark.parametrize("name", CHECK_CASES)
def test_nasas_check_cases_second_by_second(name, reference_data):
    nasa = pd.read_csv(reference_data / f"nesc_case{name}.csv").query("sim == 4")
    history, velocity = check_case(name)
    np.testing.assert_allclose(history["altitude"], nasa.altitude_m, rtol=0, atol=0.01)
    for angle in ("latitude", "longitude"):
        assert abs(history[angle] - np.radians(nasa[f"{angle}_deg"].values)).max() * RADIUS < 0.01
    np.testing.assert_allclose(velocity.T, nasa.filter(like="v_"), rtol=0, atol=1e-3)


def test_a_throw_straight_up_turns_back_at_its_energys_height():
    still = ROUND | {"rotation_scale": 0, "drag_scale": 0, "latitude": 0.7}
    flight = hj.simulate(DROP.replace(speed=200, path_angle=np.pi / 2, **still))
    apex = 1 / (1 / (ROUND["earth_radius"] + 9144) - 200**2 / (2 * MU)) - ROUND["earth_radius"]
    assert flight.extremes.highest["altitude"] == pytest.approx(apex, abs=1e-3)
    assert hj.simulate(DROP.replace(duration=300), throw=False).status == hj.Status.HIT_GROUND


def axes(latitude, longitude):
    """North, east and up."""
    up = np.array([np.cos(longitude), np.sin(longitude), 0]) * np.cos(latitude)
    up[2] = np.sin(latitude)
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    return np.cross(up, east), east, up


def place(latitude, longitude, altitude):
    normal = RADIUS / np.sqrt(1 - SQUARED * np.sin(latitude) ** 2)
    return axes(latitude, longitude)[2] * (normal * np.array([1, 1, 1 - SQUARED]) + altitude)


def geodetic(position):
    across, latitude = np.hypot(*position[:2]), 0
    for _ in range(8):
        normal = RADIUS / np.sqrt(1 - SQUARED * np.sin(latitude) ** 2)
        latitude = np.arctan2(position[2] + SQUARED * normal * np.sin(latitude), across)
    altitude = across * np.cos(latitude) + position[2] * np.sin(latitude) - RADIUS**2 / normal
    return latitude, np.arctan2(position[1], position[0]), altitude


def potential(position):
    distance = jnp.linalg.norm(position)
    legendre = 1.5 * (position[2] / distance) ** 2 - 0.5
    return MU / distance * (1 - J2 * (RADIUS / distance) ** 2 * legendre)


@jax.jit
def forces(vehicle, position, speed, altitude, mass, alpha, throttle, sweep):
    air = hj.atmosphere(altitude)
    mach = speed / air.sound_speed
    at = hj.Condition(mach, alpha, altitude, mass, sweep, throttle, speed, air.density)
    lift, drag = jnp.array(vehicle.aerodynamics(at)) * air.density * speed**2 * vehicle.area / 2
    return jnp.array([lift, drag, *vehicle.engine(at), *jax.grad(potential)(position)])


def in_inertial_axes(flight, duration):
    """With no Coriolis or centrifugal term: the air alone turns. Returns the final place."""

    def rates(_, y):
        position, relative, mass = y[:3], y[3:6] - np.cross(SPIN, y[:3]), y[6]
        *angles, altitude = geodetic(position)
        speed, up = np.linalg.norm(relative), axes(*angles)[2]
        controls = (flight.alpha, flight.throttle, flight.wing_sweep)
        lift, drag, thrust, flow, *gravitation = np.asarray(
            forces(flight.vehicle, position, speed, altitude, mass, *controls)
        )
        along = relative / speed
        above = (up - (up @ along) * along) / np.sqrt(1 - (up @ along) ** 2)
        lifting = above * np.cos(flight.bank) + np.cross(along, above) * np.sin(flight.bank)
        jet = flight.alpha + flight.deflection
        force = (thrust * np.cos(jet) - drag) * along + (thrust * np.sin(jet) + lift) * lifting
        return [*y[3:6], *(force / mass + gravitation), -flow]

    north, east, up = axes(flight.latitude, flight.longitude)
    forward = north * np.cos(flight.heading) + east * np.sin(flight.heading)
    velocity = flight.speed * (forward * np.cos(flight.path_angle) + up * np.sin(flight.path_angle))
    position = place(flight.latitude, flight.longitude, flight.altitude)
    first = [*position, *(velocity + np.cross(SPIN, position)), flight.vehicle.mass]
    end = solve_ivp(rates, (0, duration), first, "DOP853", rtol=1e-13, atol=1e-8).y[:3, -1]
    latitude, longitude, altitude = geodetic(end)
    return place(latitude, longitude - SPIN[2] * duration, altitude)


def end_of(flight):
    return place(flight.final_latitude, flight.final_longitude, flight.final_altitude)


def random_glide(seed):
    low, high = [-1.5, -3, -3, -0.8, 0, -0.3, 5000], [1.5, 3, 3, 0.8, 0.05, 0.3, 7000]
    names = ("latitude", "longitude", "heading", "bank", "throttle", "deflection", "speed")
    return dict(zip(names, np.random.default_rng(seed).uniform(low, high), strict=True))


@pytest.mark.parametrize(
    "numbers",
    [
        *map(random_glide, range(3)),
        {"latitude": np.radians(80), "speed": 6500},
        {"latitude": -np.pi / 2, "heading": 2.0, "bank": 0.3, "speed": 6500},
    ],
)
def test_lift_and_thrust_off_the_equator_and_over_a_pole(numbers):
    glide = hj.RotatingFlight(altitude=62e3, duration=600, **numbers)
    assert np.linalg.norm(end_of(hj.simulate(glide)) - in_inertial_axes(glide, 600)) < 0.01


def test_a_still_sphere_gives_the_plain_glide():
    glide = hj.Glide(throttle=1, bank=0)
    still = {"earth_radius": 6371e3, "flattening": 0, "j2": 0, "rotation_scale": 0}
    numbers = {"throttle": 1, "terminal_speed": glide.terminal_speed, "latitude": 1.0}
    plain, flight = hj.simulate(glide), hj.simulate(hj.RotatingFlight(**still, **numbers))
    assert flight.range == pytest.approx(float(plain.x), abs=0.1)
    assert flight.peak_heat == pytest.approx(float(plain.peak_heat), rel=1e-6)
    assert flight.fuel_used == pytest.approx(30)


CLIMB = hj.Cruise(altitude=hj.Schedule([0, 1500], [24e3, 26.5e3]), deflection=0.4)


def test_a_still_sphere_gives_the_plain_cruise():
    still = {"earth_radius": 6371e3, "flattening": 0, "j2": 0, "rotation_scale": 0}
    replay = hj.RotatingCruise.replaying(CLIMB, latitude=0.9, heading=2.0, **still)
    assert hj.simulate(replay).range == pytest.approx(float(hj.simulate(CLIMB).range), abs=0.01)


def test_a_cruise_over_the_pole_covers_its_meridians_arc():
    flight = hj.simulate(hj.RotatingCruise.replaying(CLIMB, latitude=np.radians(80)))

    def to_the_pole(latitude):
        def radius(x):
            return RADIUS * (1 - SQUARED) / (1 - SQUARED * np.sin(x) ** 2) ** 1.5

        return quad(radius, latitude, np.pi / 2)[0]

    beyond = brentq(lambda x: to_the_pole(x) + to_the_pole(np.radians(80)) - flight.range, 0, 1.57)
    assert flight.final_latitude == pytest.approx(beyond, abs=0.01 / RADIUS)
    assert abs(flight.final_longitude) == pytest.approx(np.pi)


def test_flying_east_lightens_a_cruise_as_eotvos_says():
    east, west = (
        hj.simulate(hj.RotatingCruise.replaying(CLIMB, heading=x)) for x in (np.pi / 2, -np.pi / 2)
    )
    assert west.range < hj.simulate(CLIMB).range < east.range

    def borne(first):
        jet = first["alpha"][0] + first["deflection"][0]
        return (first["lift"][0] + first["thrust"][0] * np.sin(jet)) / first["mass"][0]

    lighter = borne(west.history()) - borne(east.history())
    assert lighter == pytest.approx(
        4 * SPIN[2] * 6 * float(hj.atmosphere(24e3).sound_speed), rel=1e-6
    )


def test_the_free_flight_follows_a_trimmed_cruises_controls():
    level = CLIMB.replace(altitude=hj.Schedule([0, 1500], [25e3, 25e3]))
    trimmed = hj.simulate(hj.RotatingCruise.replaying(level, latitude=0.9, heading=0.8))
    history = trimmed.history()
    given = {"alpha": "alpha", "bank": "bank", "throttle": "equivalence_ratio"}
    controls = {name: hj.Schedule(history["time"], history[x]) for name, x in given.items()}
    start = {name: history[name][0] for name in ("altitude", "speed", "latitude", "heading")}
    ending = {"terminal_speed": 0, "duration": trimmed.time}
    free = hj.simulate(
        hj.RotatingFlight("waverider", deflection=0.4, **controls, **start, **ending)
    )
    expected = place(trimmed.final_latitude, trimmed.final_longitude, 25e3)
    assert np.linalg.norm(end_of(free) - expected) < 2
    assert free.range == pytest.approx(float(trimmed.range), abs=2)


@pytest.mark.thorough
def test_derivatives_of_a_batch_that_crosses_the_pole():
    def ends(x):
        numbers = dict(zip(("latitude", "heading", "bank", "rotation_scale"), x, strict=True))
        flight = hj.simulate(hj.RotatingFlight(speed=6000, **numbers), tolerance=1e-12)
        return jnp.array([flight.range, flight.final_latitude])

    assert_jacobians_match(ends, [1.4, 0, 0, 1], [1e-4, 1e-4, 1e-4, 1e-2], [jax.jacrev])


@pytest.mark.thorough
def test_derivatives_of_a_cruise_and_of_a_drop_from_rest():
    def cruise(x):
        numbers = dict(zip(("latitude", "heading", "flattening", "mach"), x, strict=True))
        flight = hj.simulate(hj.RotatingCruise.replaying(CLIMB, **numbers), tolerance=1e-12)
        return jnp.array([flight.range, flight.final_longitude])

    def drop(x):
        return hj.simulate(DROP.replace(altitude=x[0], drag_scale=x[1])).final_altitude

    assert_jacobians_match(cruise, [0.9, 0.8, 0.003, 6], [1e-3, 1e-3, 1e-4, 1e-3])
    assert_jacobians_match(drop, [9144.0, 1.0], [1, 1e-2])


@pytest.mark.thorough
def test_a_search_finds_the_best_cruise_for_a_heading():
    east = hj.RotatingCruise(heading=np.pi / 2)
    best = hj.optimize(east, mode="fixed")
    near = {name: getattr(best.scenario, name) for name in ("altitude", "deflection")}
    grid = hj.sweep(east, **{name: x * np.linspace(0.99, 1.01, 21) for name, x in near.items()})
    assert best.range == pytest.approx(float(grid.range.max()), abs=1)


def test_a_file_of_one_kind_flies_as_another(tmp_path):
    (tmp_path / "mine.toml").write_text('scenario = "cruise"\naltitude_m = 24000')
    spec = scenario_spec(tmp_path / "mine.toml", ["scenario=rotating-cruise", "latitude_deg=90"])
    cruise = build_scenario(spec)
    assert (cruise.kind, cruise.altitude, cruise.latitude) == ("rotating-cruise", 24e3, np.pi / 2)


@pytest.mark.parametrize("method", ["collocation", "ddpg"])
def test_methods_that_know_only_the_sphere_are_refused(method):
    with pytest.raises(hj.InputError, match="Use gradient or pso or cmaes for a rotating-cruise"):
        hj.optimize(hj.RotatingCruise(), method=method)
