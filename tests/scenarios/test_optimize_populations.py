import numpy as np
import pytest

import hyperjax as hj
from tests.scenarios.test_optimize import BOUNDS


@pytest.mark.parametrize("jet_turning", [1, 0.085])
@pytest.mark.parametrize("swarm", [hj.PSO, hj.PSO.falling_inertia])
def test_the_papers_swarm_finds_the_fixed_optimum(swarm, jet_turning):
    cruise = hj.Cruise(jet_turning=jet_turning)
    optima = [hj.optimize(cruise, mode="fixed", method=swarm(), seed=seed) for seed in range(20)]
    shortfalls = np.array([BOUNDS["fixed"][jet_turning] - best.range / 1e3 for best in optima])
    assert (shortfalls < 0.5).sum() >= 18 and shortfalls.min() > -0.002
    assert optima[0].evaluations == 30 * 35


def test_a_seed_repeats_and_another_differs():
    first, again, other = (
        hj.optimize(hj.Cruise(), mode="fixed", method="pso", seed=s) for s in (3, 3, 4)
    )
    assert first.scenario.altitude == again.scenario.altitude != other.scenario.altitude
    assert (np.diff(first.progress) >= 0).all()
    assert first.progress[-1] == pytest.approx(float(first.range), rel=1e-9)


@pytest.mark.parametrize("method", ["pso", "cmaes"])
@pytest.mark.parametrize("mode", BOUNDS)
@pytest.mark.thorough
def test_every_mode(method, mode):
    best = hj.optimize(hj.Cruise(), mode=mode, method=method)
    assert -0.02 < BOUNDS[mode][1] - best.range / 1e3 < 0.5


@pytest.mark.parametrize("method", ["pso", "cmaes"])
def test_a_binding_limit_is_kept_from_an_infeasible_start(method):
    cruise = hj.Cruise(altitude=30e3).replace(max_equivalence_ratio=0.55)
    best = hj.optimize(cruise, mode="fixed", method=method)
    assert 0.549 < best.flight.extremes.highest["equivalence_ratio"] <= 0.55 + 1e-9


@pytest.mark.thorough
def test_the_whole_schedule_keeps_under_a_ceiling():
    best = hj.optimize(hj.Cruise(altitude=25e3).replace(max_altitude=25.5e3), method="pso")
    assert 25.4e3 < best.scenario.altitude.values.max() <= 25.5e3
