"""Published optima, from crude guesses and with default settings."""

import numpy as np
import pytest

import hyperjax as hj
from tests import problems

SHUTTLE = problems.shuttle()
MESH = hj.Collocation("20x4")


@pytest.mark.parametrize(
    ("heat_limit", "latitude", "time", "on_mesh"),
    [(np.inf, 34.141184, 2008.588, 34.141185), (70.0, 30.62547, 2198.666, 30.628456)],
)
def test_the_shuttle(heat_limit, latitude, time, on_mesh):
    best = hj.solve(SHUTTLE(heat_limit))
    assert best.accurate and best.summary()["refinement"] == "met"
    assert [best.objective, best.end.time] == pytest.approx([latitude, time], rel=1e-5)
    assert float(hj.solve(SHUTTLE(heat_limit), MESH).objective) == pytest.approx(on_mesh, rel=1e-6)

    between = best.at(np.linspace(0, best.end.time, 20_001))
    assert problems.shuttle_heat(between).max() < heat_limit * (1 + 1e-4)


@pytest.mark.thorough
def test_the_shuttle_converges_from_varied_straight_lines():
    guesses = problems.shuttle_guesses(200, seed=11)
    limits = np.resize([70.0, np.inf], 200)
    solved = [
        hj.solve(SHUTTLE(limit, guess=guess), MESH, throw=False)
        for limit, guess in zip(limits, guesses, strict=True)
    ]
    gaps = [x.objective for x in solved] - np.where(limits == 70, 30.628456, 34.141185)
    assert sum(x.ok for x in solved) >= 198 and (abs(gaps) < 1e-4).sum() >= 190


@pytest.mark.thorough
def test_the_brachistochrone_and_its_costates():
    best, time = hj.solve(problems.brachistochrone()), 1.801603122453
    assert float(best.objective) == pytest.approx(time, rel=1e-8)
    times, angle = np.linspace(0.2, 1.8, 9), 3.508368768524
    np.testing.assert_allclose(best.at(times).theta, angle * times / (2 * time), atol=1e-5)
    np.testing.assert_allclose(best.hamiltonian(times), -1, atol=1e-5)
    np.testing.assert_allclose(best.costates(times).x, -angle / (2 * 9.80665 * time), rtol=1e-5)


@pytest.mark.thorough
def test_bryson_denham_and_its_costates():
    problem = problems.bryson_denham()
    best = hj.solve(problem)
    assert float(best.objective) == pytest.approx(4, rel=1e-5)
    assert float(hj.solve(problem, MESH).objective) == pytest.approx(4.0000162, rel=1e-6)
    early = np.linspace(0, 0.25, 6)
    np.testing.assert_allclose(best.costates(early).x, 18, rtol=1e-3)
    np.testing.assert_allclose(best.costates(early).v, 6 * (1 - 3 * early), rtol=1e-3)
    assert best.simulate().error < 1e-8


@pytest.mark.thorough
def test_goddard_in_one_phase():
    problem = problems.goddard()
    best = hj.solve(problem)
    assert [best.objective, best.end.time] == pytest.approx([18550.8718638, 42.8879], rel=1e-5)
    assert float(hj.solve(problem, MESH).objective) == pytest.approx(18550.734, rel=1e-6)
    thrust = best.at(np.append(best.mesh.edges, np.linspace(0, 1, 999)) * best.end.time).thrust
    assert thrust.min() >= 0 and thrust.max() <= 193.044


@pytest.mark.thorough
def test_goddard_in_three_phases():
    best = hj.solve(problems.goddard_in_phases())
    assert float(best.objective) == pytest.approx(18550.8718638, rel=1e-8)
    ends = [phase.end.time for phase in best.phases]
    assert ends == pytest.approx([13.75127, 21.98736, 42.8879], rel=1e-5)
    assert best.at([1.0, 30.0]).thrust == pytest.approx([193.044, 0])
    assert best.simulate().error < 1e-7


@pytest.mark.thorough
def test_the_hyper_sensitive_problem_is_right_or_marked():
    problem = problems.hyper_sensitive()
    assert float(hj.solve(problem).objective) == pytest.approx(3.362056904943, rel=1e-6)

    capped = hj.solve(problem, hj.Collocation(max_passes=2), throw=False)
    assert capped.status == hj.Status.INACCURATE and np.isnan(capped.objective)
    assert "out of passes" in capped.explain()

    coarse = hj.solve(problem, MESH)
    assert float(coarse.objective) == pytest.approx(1.1318, abs=1e-4)
    assert not coarse.accurate and coarse.error > 0.1 and "optimum of the mesh" in repr(coarse)


@pytest.mark.thorough
def test_the_fastest_climb(reference_data):
    problem = problems.climb(reference_data)
    best = hj.solve(problem)
    assert [best.objective, best.end.m] == pytest.approx([319.9316, 1161.75], rel=1e-4)
    on_mesh = hj.solve(problem, hj.Collocation("30x4"))
    assert float(on_mesh.objective) == pytest.approx(319.93044, rel=1e-6)
