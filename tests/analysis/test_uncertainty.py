import numpy as np
import pytest
from scipy import optimize, stats

import hyperjax as hj
from hyperjax.analysis import sobol
from hyperjax.analysis.robust import tail_mean

SLOPES = np.array([3211.15e3, -2647.60e3])
CRUISE = hj.Cruise()


def spread(deviation):
    return dict.fromkeys(["lift_scale", "drag_scale"], stats.norm(1, deviation))


def test_a_small_dispersion_is_linear_and_follows_its_correlation(tmp_path):
    correlation = {("lift_scale", "drag_scale"): 0.5}
    found = hj.uncertainty(CRUISE, **spread(0.005), correlation=correlation)
    exact = 0.005 * np.sqrt(SLOPES @ [[1, 0.5], [0.5, 1]] @ SLOPES)
    assert found.linear.deviation["range"] == pytest.approx(exact, rel=1e-5)
    assert found.deviation["range"] == pytest.approx(exact, rel=0.01)
    low, high = (found.percentiles[p]["range"] for p in (5, 95))
    assert high - low == pytest.approx(2 * 1.6449 * exact, rel=0.02)
    np.testing.assert_allclose(found.bands.range_band.sel(fraction=1)[[0, -1]], [low, high])
    found.save(tmp_path / "u.nc")
    np.testing.assert_allclose(hj.load(tmp_path / "u.nc").alpha_band, found.bands.alpha_band)
    assert len(found.plot().axes) == 9 and len(hj.plot_sweep(hj.load(tmp_path / "u.nc")).axes) == 2


def test_the_chance_of_breaking_a_limit_counts_every_case():
    cruise = CRUISE.replace(max_equivalence_ratio=0.9)

    def spare(drag_scale):
        flight = hj.simulate(cruise.replace(drag_scale=drag_scale), throw=False)
        return 0.9 - flight.extremes.highest["equivalence_ratio"]

    drag = stats.norm(1, 0.05)
    exact = drag.sf(optimize.brentq(spare, 1, 1.2))
    found = hj.uncertainty(cruise, lift_scale=stats.norm(1, 1e-9), drag_scale=drag, samples=1000)
    chance = found.chance_of_breaking["equivalence_ratio"]
    assert 0.05 < chance.low < exact < chance.high and chance.share == pytest.approx(
        exact, abs=0.003
    )
    assert found.statuses == {"ok": 1000 - found.failed, "infeasible": round(1000 * chance.share)}
    assert found.chance_of_breaking["alpha"].share == 0


def test_cases_that_were_never_flown_are_counted_apart():
    lift = stats.uniform(-1, 4)
    found = hj.uncertainty(CRUISE, lift_scale=lift, drag_scale=stats.norm(1, 0.01), samples=256)
    assert found.statuses["invalid_input"] == 64 <= found.chance_of_breaking["alpha"].unjudged
    with pytest.raises(hj.FlightError, match="Every case failed: 256 infeasible"):
        hj.uncertainty(CRUISE.replace(altitude=29.9e3), **spread(0.001), samples=256)


def test_sobol_indices_of_the_ishigami_function():
    x = sobol.saltelli_points([stats.uniform(-np.pi, 2 * np.pi)] * 3, 4096, 0)
    values = np.sin(x[0]) + 7 * np.sin(x[1]) ** 2 + 0.1 * x[2] ** 4 * np.sin(x[0])
    indices, low, high = sobol.estimate(values, 4096, 0).reshape(3, 2, 3)
    exact = [[0.3139, 0.4424, 0], [0.5576, 0.4424, 0.2437]]
    np.testing.assert_allclose(indices, exact, atol=0.01)
    assert (low < exact).all() and (high > exact).all() and (high - low < 0.1).all()


def test_sobol_indices_of_a_nearly_linear_cruise():
    found = hj.sobol_indices(CRUISE, **spread(0.01), samples=128)
    shares = found.indices.sel(output="range")
    np.testing.assert_allclose(
        [shares.first_order, shares.total], [SLOPES**2 / (SLOPES @ SLOPES)] * 2, atol=0.05
    )
    assert found.summary()["sobol"]["range_km"]["lift_scale"]["total"] == shares.total[0]
    assert len(found.plot().axes[0].patches) == 4
    with pytest.raises(hj.FlightError, match=r"\d+ of 512 cases failed"):
        hj.sobol_indices(CRUISE.replace(altitude=28.5e3), **spread(0.1), samples=128)
    with pytest.raises(hj.InputError, match="power of 2"):
        hj.sobol_indices(CRUISE, **spread(0.1), samples=100)


def test_the_tail_is_the_mean_of_the_worst():
    values = np.array([4.0, 1, 3, 2])
    assert [float(tail_mean(values, x)) for x in (1, 0.5, 0.375, 0.01)] == pytest.approx(
        [2.5, 1.5, 4 / 3, 1]
    )


@pytest.mark.thorough
@pytest.mark.parametrize("tail", [1, 0.25])
def test_the_robust_level_flight_is_the_best_that_scipy_finds(tail):
    cruise = CRUISE.replace(max_equivalence_ratio=0.8)
    best = hj.optimize_robust(cruise, mode="fixed", tail=tail, samples=16, **spread(0.05))
    samples = {name: best.design[name].values for name in spread(1)}

    def flown(x):
        level = cruise.replace(altitude=x[0] * 1e3, deflection=x[1] / 10, max_equivalence_ratio=1.6)
        return hj.sweep(level, samples, histories=2)

    peer = optimize.minimize(
        lambda x: -np.sort(flown(x).range)[: round(16 * tail)].mean() / 1e3,
        [24, 3],
        method="SLSQP",
        bounds=[(22, 27), (0, 5)],
        constraints={
            "type": "ineq",
            "fun": lambda x: 0.8 - flown(x).equivalence_ratio_history[:, 0],
        },
        options={"eps": 1e-6},
    )
    assert best.fitted / 1e3 == pytest.approx(-peer.fun, abs=0.01)
    assert flown(peer.x).equivalence_ratio_history.max() == pytest.approx(0.8, abs=1e-5)
    assert 0 < best.failed < 200
    assert best.predicted == pytest.approx(best.fitted, rel=0.03)


@pytest.mark.thorough
def test_a_robust_schedule_keeps_a_limit_that_the_nominal_one_breaks():
    cruise = CRUISE.replace(max_alpha=np.radians(3.5))
    nominal = hj.optimize(cruise)
    robust = hj.optimize_robust(cruise, samples=16, **spread(0.05))
    level = hj.optimize_robust(cruise, mode="fixed", samples=16, **spread(0.05))
    samples = {name: robust.design[name].values for name in spread(1)}
    assert hj.sweep(nominal.scenario, samples).range.isnull().sum() > 4
    each = hj.sweep(cruise, samples, optimize=True).range.mean()
    assert level.fitted < robust.fitted < each
