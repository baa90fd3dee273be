import jax
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.collocation import equations
from hyperjax.environment.atmosphere import rounded_atmosphere
from hyperjax.scenarios import glide_problem

SWEPT = np.radians(78)
MESH = hj.Collocation("20x4")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("changes", "distance_km", "displacement_km", "peak_heat"),
    [
        ({}, 25_944, 19_645, 3.28),
        ({"max_wing_sweep": np.radians(63)}, 25_062, 19_099, 3.84),
        ({"min_wing_sweep": SWEPT, "wing_sweep": SWEPT}, 25_933, 19_631, 3.27),
        ({"heat_limit": 2.8e6}, 25_830, 19_564, 2.8),
        ({"lift_scale": 0.95}, 24_826, None, None),
        ({"lift_scale": 1.05}, 27_041, None, None),
        ({"drag_scale": 0.95}, 27_120, None, None),
        ({"drag_scale": 1.05}, 24_861, None, None),
    ],
)
def test_the_reference_optima(changes, distance_km, displacement_km, peak_heat):
    best = hj.optimize(hj.Glide().replace(**changes))
    assert float(best.x + best.y) == pytest.approx(distance_km * 1e3, rel=2e-4)
    solved = best.solution.end
    assert float(best.x + best.y) == pytest.approx(solved.x + solved.y, rel=5e-4)
    assert float(best.final_altitude) == pytest.approx(45e3, abs=20)
    assert best.peak_heat <= 1.002 * best.scenario.heat_limit
    if displacement_km:
        assert float(best.displacement) == pytest.approx(displacement_km * 1e3, rel=1e-3)
        assert float(best.peak_heat) == pytest.approx(peak_heat * 1e6, rel=5e-3)


@pytest.mark.thorough
def test_a_heat_limit_below_that_at_entry_is_infeasible():
    with pytest.raises(hj.FlightError, match="heat breaks its limit") as caught:
        hj.optimize(hj.Glide(heat_limit=1e5), method=MESH)
    assert caught.value.status == "infeasible"


@pytest.mark.thorough
def test_a_fixed_mesh_reports_its_own_optimum_and_agrees_with_ipopt():
    best = hj.optimize(hj.Glide(), method=MESH)
    assert best.ok and best.x == best.solution.end.x != best.flight.x
    assert best.summary()["flown"]["x_km"] == pytest.approx(float(best.flight.x) / 1e3)
    assert best.summary()["limits"]["altitude_m"]["excess"] > 0

    with_casadi = pytest.importorskip("benchmarks.with_casadi")
    peer = with_casadi.Solver(with_casadi.GLIDER, 20, 4, 100)
    guess = equations.guess(best.solution.problem, MESH.grids(1), MESH.rule)
    objective, *_ = peer.solve(np.array([80e3, 7492.909, 1, 1]), peer.guess(guess.arcs[0]))
    assert float(best.solution.objective) == pytest.approx(objective, rel=1e-6)


@pytest.mark.thorough
def test_dispersed_glides_converge():
    def status(scales):
        glide = hj.Glide(lift_scale=scales[0], drag_scale=scales[1])
        return hj.solve(glide_problem.pose(glide).problem, MESH).status

    statuses = jax.jit(jax.vmap(status))(np.random.default_rng(0).uniform(0.9, 1.1, (200, 2)))
    assert (statuses == hj.Status.OK).sum() >= 198


def test_the_rounded_atmosphere_is_smooth_and_close():
    altitudes = np.linspace(40e3, 85e3, 9001)
    rounded, slopes = jax.vmap(jax.value_and_grad(lambda h: rounded_atmosphere(h).sound_speed))(
        altitudes
    )
    np.testing.assert_allclose(rounded, hj.atmosphere(altitudes).sound_speed, rtol=2e-4)
    assert abs(np.diff(slopes)).max() < 0.03 * abs(slopes).max()


@pytest.mark.thorough
def test_an_unbanked_glide_does_not_reach_its_terminal_speed_early():
    assert float(hj.optimize(hj.Glide(bank=0)).final_altitude) == pytest.approx(45e3, rel=0.002)


@pytest.mark.thorough
def test_the_optimum_burns_only_inside_the_engine_s_table():
    engine = {"mach": [5, 20], "thrust_n": [1500, 1500], "isp_s": [290, 290]}
    tables = hj.table_vehicle([{"cl": 0, "cd": 0}, engine], mass=1, area=1)
    best = hj.optimize(hj.Glide(hj.morphing_glider().replace(engine=tables.engine)))
    assert 19.5 < best.flight.extremes.highest["powered_mach"] < 20
    assert float(best.fuel_used) == pytest.approx(30, abs=0.3)
    unpowered, burning_at_entry = 24_372e3, 25_944e3
    assert unpowered + 300e3 < best.x + best.y < burning_at_entry - 1000e3
