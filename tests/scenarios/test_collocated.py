"""The shuttle, and the cruise by collocation."""

import json

import jax
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import hyperjax as hj


def test_a_simulated_entry_matches_scipy():
    peer = pytest.importorskip("benchmarks.with_casadi")

    def slowed(time, state):
        return state[1] - 762

    slowed.terminal = True
    controls = np.radians([30, -45])
    exact = solve_ivp(
        lambda time, state: peer.shuttle_equations(state, controls, 1, 1, np)[0],
        (0, 1e4),
        peer.SHUTTLE.first,
        "DOP853",
        events=slowed,
        rtol=1e-12,
        atol=1e-12,
    )
    flight = hj.simulate(hj.Shuttle())
    found = [flight.time, flight.longitude, flight.latitude]
    assert found == pytest.approx([exact.t[-1], *exact.y[4:, -1]], rel=1e-7)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("changes", "latitude"), [({}, 30.62547), ({"heat_limit": np.inf}, 34.141184)]
)
def test_the_shuttles_optimum_flies_and_is_saved(changes, latitude, tmp_path):
    best = hj.optimize(hj.Shuttle(**changes))
    assert np.degrees(best.latitude) == pytest.approx(latitude, rel=1e-5)
    assert best.flight.excess["heat"] < 1e-4 * best.scenario.heat_limit
    best.save(tmp_path / "best.nc")
    again = hj.simulate(hj.read_scenario(tmp_path / "best.nc"))
    assert float(again.latitude) == pytest.approx(float(best.latitude), rel=1e-9)


@pytest.mark.thorough
def test_optimize_is_differentiable_on_a_mesh():
    def latitude(lift_scale):
        return hj.optimize(
            hj.Shuttle(lift_scale=lift_scale), method=hj.Collocation("20x4")
        ).latitude

    assert np.degrees(jax.jit(jax.grad(latitude))(1.0)) == pytest.approx(56.4129, rel=1e-5)


@pytest.mark.thorough
def test_the_shuttle_from_the_command_line(command, tmp_path):
    (tmp_path / "shuttle.toml").write_text(command("init", "shuttle").stdout, encoding="utf-8")
    done = command("optimize", "shuttle.toml", "--mesh", "20x4", "--json", cwd=tmp_path)
    best = json.loads(done.stdout)
    assert best["status"] == "ok" and best["latitude_deg"] == pytest.approx(30.628456, rel=1e-6)
    assert best["limits"]["heat_mw_m2"]["excess"] > 0 and best["refinement"] == "off"

    unlimited = command("optimize", "shuttle", "--mesh", "20x4", "--set", "heat_limit_mw_m2=inf")
    assert "34.14118" in unlimited.stdout and "21 of 2001 knots" in unlimited.stdout
    too_cool = command("optimize", "shuttle", "--mesh", "20x4", "--set", "heat_limit_mw_m2=0.1")
    assert too_cool.returncode == 1 and "heat breaks its limit" in too_cool.stderr


@pytest.mark.parametrize(
    ("jet_turning", "mode", "range_km"),
    [
        *((1, "fixed", 3050.345), (1, "varying", 3053.77), (1, "hybrid", 3074.39)),
        *((0.085, "fixed", 2880.442), (0.085, "varying", 2880.44), (0.085, "hybrid", 2906.22)),
    ],
)
def test_the_continuous_cruise_optima(jet_turning, mode, range_km):
    best = hj.optimize(hj.Cruise(jet_turning=jet_turning), mode=mode, method="collocation")
    assert float(best.range) == pytest.approx(range_km * 1e3, abs=10)


def test_a_cruise_with_equal_ends_climbs_and_comes_back():
    best = hj.optimize(hj.Cruise(), equal_ends=True)
    altitudes = best.scenario.altitude.values
    assert altitudes[-1] == pytest.approx(altitudes[0], abs=1)
    assert altitudes.max() > altitudes[0] + 500
    free = hj.optimize(hj.Cruise().replace(min_climb_rate=-10), method="collocation")
    assert 3053.77e3 < best.range < free.range


@pytest.mark.parametrize("limit", [{"max_alpha": np.radians(3)}, {"max_equivalence_ratio": 0.5}])
def test_a_cruise_rides_a_trim_limit_without_breaking_it(limit):
    best = hj.optimize(hj.Cruise().replace(**limit), method="collocation")
    ((name, most),) = limit.items()
    assert 0.99 * most < best.flight.extremes.highest[name.removeprefix("max_")] <= most
    assert best.range < 3074e3


@pytest.mark.thorough
def test_a_cruise_rides_the_edge_of_a_table():
    aero = {"mach": [5, 5, 7, 7], "alpha_deg": [0, 10, 0, 10]}
    aero |= {"cl": [0.012, 0.055, 0.010, 0.047], "cd": [0.0071, 0.0310, 0.0063, 0.0270]}
    tables = [aero, {"thrust_kn": 40, "isp_s": 1100}]
    cruise = hj.Cruise(hj.table_vehicle(tables, mass=3450, fuel_mass=1500, area=14))
    best = hj.optimize(cruise, method="collocation")
    assert 9.8 < np.degrees(best.flight.extremes.highest["alpha"]) <= 10
