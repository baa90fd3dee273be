from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.linalg import expm
from scipy.optimize import brentq

import hyperjax as hj
from hyperjax import Constraint, Phase, Problem, Variable
from tests import problems


def regulator(rng, states, controls, units=1.0):
    """A random linear-quadratic problem, and its least cost by the Riccati equation."""
    a, b = rng.normal(size=(states, states)) / 2, rng.normal(size=(states, controls))
    start = rng.normal(size=states)
    flow = expm(-np.block([[a, -b @ b.T], [-np.eye(states), -a.T]]))[:, :states]
    exact = start @ flow[states:] @ np.linalg.solve(flow[:states], start)
    units = units * np.ones(states + controls)
    phase = Phase(
        _linear,
        states={f"x{i}": Variable(start=x * units[i]) for i, x in enumerate(start)},
        controls={f"u{i}": Variable() for i in range(controls)},
        end_time=1,
        running_cost=_squares,
    )
    return Problem(phase, constants={"matrix": np.c_[a, b], "units": units}), exact


def _vector(at):
    states, both = at.matrix.shape
    names = [*(f"x{i}" for i in range(states)), *(f"u{i}" for i in range(both - states))]
    return jnp.array([at[name] for name in names]) / at.units


def _linear(at):
    return {f"x{i}": rate * at.units[i] for i, rate in enumerate(at.matrix @ _vector(at))}


def _squares(at):
    return (_vector(at) ** 2).sum()


def test_random_regulators_in_wild_units_match_riccati():
    rng = np.random.default_rng(0)
    for _ in range(20):
        problem, exact = regulator(rng, 3, 2, units=10 ** rng.uniform(-6, 6, 5))
        assert float(hj.solve(problem).objective) == pytest.approx(exact, rel=1e-6)


@pytest.mark.thorough
def test_many_states():
    problem, exact = regulator(np.random.default_rng(1), 14, 3)
    best = hj.solve(problem, hj.Collocation("8x5"))
    assert float(best.objective) == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize(
    ("points", "order"),
    [
        *(pytest.param(*x, marks=pytest.mark.thorough) for x in (("gauss", 4), ("radau", 3))),
        ("lobatto", 2),
    ],
)
def test_each_family_converges_at_its_order(points, order):
    problem, exact = regulator(np.random.default_rng(2), 1, 1)
    methods = [hj.Collocation(hj.Mesh(16, 2), points=points), hj.Collocation("32x2", points=points)]
    coarse, fine = (abs(hj.solve(problem, method).objective - exact) for method in methods)
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)


@pytest.mark.thorough
def test_functions_that_call_libraries_give_the_same_answer():
    matrix = np.random.default_rng(3).normal(size=(12, 12))

    def dynamics(at):
        held = jnp.linalg.solve(matrix, matrix @ (at.u * jnp.eye(12)))[0, 0]
        return {"x": jnp.sort(jnp.array([held, 1e3]))[0]}

    phase = Phase(
        dynamics,
        states={"x": Variable(start=1)},
        controls={"u": Variable()},
        end_time=1,
        running_cost=lambda at: at.x**2 + at.u**2,
    )
    best = hj.solve(Problem(phase), hj.Collocation("5x5", refine=True, max_intervals=30))
    assert float(best.objective) == pytest.approx(np.tanh(1), rel=1e-7)


def test_a_link_a_parameter_a_free_start_and_multipliers():
    """x rises to 3 in two legs, with a jump of p between them that costs p²."""

    def leg(state, **more):
        controls = {"u": Variable()}
        return Phase(
            lambda at: {"x": at.u},
            states={"x": state},
            controls=controls,
            running_cost=lambda at: at.u**2,
            **more,
        )

    problem = Problem(
        leg(Variable(start=0), start_time=(-1, 0), end_time=0.5),
        leg(Variable(), end_time=1, link=lambda end: {"x": end.x + end.p}),
        minimize=lambda start, end: end.p**2,
        parameters={"p": Variable()},
        boundary={"rise": Constraint(lambda start, end: end.x - start.x, equals=3)},
    )
    best = hj.solve(problem, hj.Collocation(["2x2", "3x2"]))
    found = [best.objective, best.parameters.p, best.start.time, best.boundary_multipliers.rise]
    assert found == pytest.approx([3, 1, -1, -2], rel=1e-6)
    assert best.at([0.0, 0.75]).x == pytest.approx([1, 2.75]) and np.isnan(best.at(1.1).x)


def test_a_path_multiplier_matches_its_closed_form():
    phase = Phase(
        lambda at: {"x": at.u},
        states={"x": Variable(start=0)},
        controls={"u": Variable()},
        end_time=2,
        path={"power": Constraint(lambda at: at.u**2, high=4)},
    )
    best = hj.solve(Problem(phase, maximize=lambda start, end: 3 * end.x), hj.Collocation("3x3"))
    assert float(best.objective) == pytest.approx(12)
    assert best.multipliers(1.3).power == pytest.approx(3 / 4)
    assert best.costates(1.3).x == pytest.approx(-3)


def test_warm_starts_save_iterations_and_compile_nothing(caplog):
    problem, method = problems.brachistochrone(), hj.Collocation("10x4")
    cold = hj.solve(problem, method)
    assert hj.solve(problem, method, start=cold).iterations == 0
    with jax.log_compiles():
        warm = hj.solve(problem.replace(g=9.0), method, start=cold)
    assert not caplog.records and 0 < warm.iterations < cold.iterations
    assert float(warm.objective) == pytest.approx(1.801603122 * (9.80665 / 9) ** 0.5, rel=1e-8)


@pytest.mark.thorough
def test_a_warm_start_may_come_from_another_mesh_and_family():
    problem = problems.brachistochrone()
    earlier = hj.solve(problem.replace(g=9.0), hj.Collocation("10x4"))
    other = hj.solve(problem, hj.Collocation("7x5", points="radau"), start=earlier)
    assert float(other.objective) == pytest.approx(1.801603122, rel=1e-8)


def test_a_solution_is_saved_and_drawn(tmp_path):
    best = hj.solve(problems.brachistochrone(), hj.Collocation("10x4"))
    best.save(tmp_path / "best.nc")
    assert hj.load(tmp_path / "best.nc").identical(best.to_xarray())
    best.save(tmp_path / "best.csv")
    assert (tmp_path / "best.csv").read_text().startswith("time,phase_index,x,y,v,theta,")
    assert [axes.get_ylabel() for axes in best.plot().axes] == ["x", "y", "v", "theta"]
    with pytest.raises(hj.InputError, match="no scenario"):
        hj.read_scenario(tmp_path / "best.nc")


def test_a_solution_in_format_1_opens():
    saved = hj.load(Path(__file__).parents[1] / "data" / "solution-format-1.nc")
    assert [saved.objective, saved.time[-1], saved.x[-1]] == pytest.approx(
        [1.8016031, 1.8016031, 10]
    )


def _offset_squares(at):
    return (at.x - at.offset) ** 2 + at.u**2


def _pushed(at):
    return {"x": at.u}


@pytest.mark.thorough
def test_offsets_loose_bounds_and_unlike_warm_starts_cost_no_accuracy():
    def problem(offset=0.0, size=1.0, high=0.5):
        phase = Phase(
            _pushed,
            states={"x": Variable(start=offset + size)},
            controls={"u": Variable(-size / 2, high * size)},
            end_time=5,
            running_cost=_offset_squares,
        )
        return Problem(phase, constants={"offset": offset})

    switch = brentq(lambda t: (1 - t / 2) * np.tanh(5 - t) - 0.5, 0, 2)
    left = 1 - switch / 2
    exact = 2 * (1 - left**3) / 3 + switch / 4 + left**2 * np.tanh(5 - switch)
    for case in (problem(1e3), problem(1e4), problem(6.4e6), problem(high=100), problem(high=1e4)):
        assert float(hj.solve(case).objective) == pytest.approx(exact, rel=1e-6)
    large = hj.solve(problem(size=1e3))
    for size in (100, 1, 1e-4):
        warm = hj.solve(problem(size=size), start=large)
        assert float(warm.objective) == pytest.approx(exact * size**2, rel=1e-6)
