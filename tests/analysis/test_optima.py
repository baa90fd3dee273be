"""Sweeps and sensitivities of optima."""

import numpy as np
import pytest
import xarray as xr

import hyperjax as hj
from hyperjax.analysis import optima

MESH = hj.Collocation("20x4")
TIGHT = hj.Cruise().replace(max_alpha=0.07, max_deflection=0.38)
TO = ["lift_scale", "drag_scale", "max_alpha", "max_deflection", "max_altitude"]


@pytest.mark.thorough
def test_warm_starts_reach_the_cold_optima_and_failures_are_marked(monkeypatch):
    def spy(scenario, optimiser, rows, restart, **settings):
        warm.append(np.isfinite(restart.findings.objective).item())
        return advance(scenario, optimiser, rows, restart, **settings)

    warm, advance = [], optima._advance
    monkeypatch.setattr(optima, "_advance", spy)
    limits = np.array([0.9, 0.01, 0.794956868, -1, 1.0, np.inf, 0.85, 1.1, 0.95]) * 1e6
    swept = hj.sweep(hj.Shuttle(), heat_limit=limits, optimize=True, method=MESH)
    assert sum(warm) == 4
    assert swept.status[3] == "invalid_input" and swept.status[1] != "ok"
    assert swept.drop_vars("status").isel(heat_limit=[1, 3]).to_dataarray().isnull().all()
    assert np.degrees(swept.latitude[2]) == pytest.approx(30.628456, rel=1e-6)
    for index in (0, 4, 5, 6, 7, 8):
        alone = hj.optimize(hj.Shuttle(heat_limit=limits[index]), method=MESH)
        assert float(swept.latitude[index]) == pytest.approx(float(alone.latitude), rel=1e-6)
    in_turn = hj.sweep(hj.Shuttle(), heat_limit=limits, optimize=True, method=MESH, workers=1)
    xr.testing.assert_identical(in_turn, swept)


@pytest.mark.thorough
def test_a_warm_start_that_fails_is_tried_cold(monkeypatch):
    def failing(*arguments, **settings):
        restart, found = advance(*arguments, **settings)
        return restart, found | {"status": np.array([hj.Status.NOT_CONVERGED])}

    advance = optima._advance
    monkeypatch.setattr(optima, "_advance", failing)
    swept = hj.sweep(hj.Shuttle(), heat_limit=[8e5, 9e5, 1e6, 1.1e6], optimize=True, method=MESH)
    assert (swept.status == "ok").all() and (swept.latitude.diff("heat_limit") > 0).all()


def test_the_best_fixed_cruise_under_each_reading_of_the_paper():
    swept = hj.sweep(hj.Cruise(), jet_turning=[1, 0.085], optimize=True, mode="fixed")
    np.testing.assert_allclose(swept.range / 1e3, [3050.345, 2880.442], atol=0.001)
    np.testing.assert_allclose(swept.best_altitude, [25706, 24827], atol=1)
    np.testing.assert_allclose(np.degrees(swept.best_deflection), [22.29, 32], atol=0.01)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        (hj.Shuttle(), {"method": MESH}),
        (hj.Cruise(), {"mode": "fixed", "method": hj.Gradient(tolerance=1e-13)}),
    ],
)
def test_solves_side_by_side_give_the_same_optima(scenario, options):
    cases = {"lift_scale": [*np.linspace(0.95, 1.05, 9), -1], "optimize": True} | options
    together = hj.sweep(scenario, **cases, chunk=2)
    xr.testing.assert_allclose(together, hj.sweep(scenario, **cases), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    "mode", ["fixed", *(pytest.param(x, marks=pytest.mark.thorough) for x in ("varying", "hybrid"))]
)
@pytest.mark.parametrize("cruise", [hj.Cruise(), TIGHT], ids=["free", "tight"])
def test_a_searched_optimum_moves_as_when_searched_again(cruise, mode):
    found = hj.sensitivity(cruise, TO, optimize=True, mode=mode, horizon=1880)
    for name in TO[:4]:
        value = getattr(cruise if "scale" in name else cruise.vehicle, name)
        above, below = (
            hj.optimize(cruise.replace(**{name: value + x}), mode=mode, horizon=1880)
            for x in (1e-4, -1e-4)
        )
        slope = float(above.range - below.range) / 2e-4
        assert found.derivatives["range"][name] == pytest.approx(slope, rel=2e-3, abs=5)
        if mode == "fixed":
            slope = float(above.scenario.altitude - below.scenario.altitude) / 2e-4
            assert found.derivatives["best_altitude"][name] == pytest.approx(slope, rel=0.01, abs=5)
    assert [*found.shadow_prices] == TO[2:] and found.shadow_prices["max_altitude"] == 0
    assert (found.shadow_prices["max_deflection"] > 1e4) == (cruise is TIGHT)


@pytest.mark.thorough
def test_the_shuttles_optimum_moves_as_the_reference_says():
    to = ["lift_scale", "heat_limit"]
    found = hj.sensitivity(hj.Shuttle(), to, optimize=True, method=MESH, check=True, hessian=True)
    assert np.degrees(found.derivatives["latitude"]["lift_scale"]) == pytest.approx(56.4129, 1e-5)
    assert found.disagreement["latitude"] < 1e-4 and found.shadow_prices["heat_limit"] > 0
    three = [hj.optimize(hj.Shuttle(lift_scale=x), method=MESH).latitude for x in (0.998, 1, 1.002)]
    assert found.hessians["latitude"][0, 0] == pytest.approx(np.diff(three, 2)[0] / 4e-6, rel=0.02)


@pytest.mark.thorough
def test_the_glides_optimum_moves_as_the_reference_optima_do():
    slopes = hj.sensitivity(hj.Glide(), optimize=True).derivatives["distance"]
    assert slopes["lift_scale"] / 1e3 == pytest.approx((27_041 - 24_826) / 0.1, rel=0.005)
    assert slopes["drag_scale"] / 1e3 == pytest.approx((24_861 - 27_120) / 0.1, rel=0.005)


@pytest.mark.thorough
@pytest.mark.parametrize("mode", ["varying", "hybrid"])
def test_a_collocated_cruise_has_derivatives_and_histories(mode):
    cruise, way = hj.Cruise().replace(max_alpha=0.06), {"optimize": True, "mode": mode}
    found = hj.sensitivity(cruise, TO[:3], method="collocation", check=True, **way)
    assert found.disagreement["range"] < 1e-3 and found.shadow_prices["max_alpha"] > 1e5
    coarse = hj.sweep(
        cruise, lift_scale=[1, 1.01], method=hj.Collocation("3x3"), histories=3, **way
    )
    assert (coarse.status == "ok").all() and coarse.altitude_history.notnull().all()


def test_a_search_that_does_not_converge_has_no_derivative():
    with pytest.raises(hj.InputError, match="pso does not reach"):
        hj.sensitivity(hj.Cruise(), optimize=True, method="pso")
