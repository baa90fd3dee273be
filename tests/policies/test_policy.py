from dataclasses import replace
from pathlib import Path

import equinox as eqx
import jax
import numpy as np
import pytest
import safetensors.numpy
from typer.testing import CliRunner

import hyperjax as hj
from hyperjax.cli.main import app
from hyperjax.policies.cases import NAMED
from hyperjax.policies.improvement import fly_coarsely
from hyperjax.policies.policy import Origin
from hyperjax.policies.trial import Flown, Trial

DATA = Path(__file__).parents[1] / "data"
SAMPLE = DATA / "policy-format-1.safetensors"
STATE = hj.State(60e3, 5500.0, 0.0, 0.7, 1e7, 2e6, 1470.0, 1.3)


@pytest.fixture(scope="module")
def policy():
    return hj.load_policy(SAMPLE)


def test_a_policy_of_format_1_still_gives_its_commands(policy):
    np.testing.assert_allclose(
        policy(0.0, STATE), [0.09275213497221901, 1.3613562658985763, 6.17525312940348e-07], 1e-9
    )
    assert policy.origin.scenario["heat_limit_mw_m2"] == 2.8
    assert all(x.dtype == np.float32 for x in jax.tree.leaves(policy.weights))


def test_a_library_of_format_1_still_opens():
    library = hj.load(DATA / "library-format-1.nc")
    assert library.alpha.dims == ("flight", "sample") and library.alpha.units == "rad"
    np.testing.assert_allclose(library.altitude[0, [0, -1]], [80e3, 45e3])
    assert hj.read_scenario(DATA / "library-format-1.nc").heat_limit == 2.8e6


def test_a_saved_policy_reloads_to_the_same_commands(policy, tmp_path):
    policy.save(tmp_path / "again.safetensors")
    again = hj.load_policy(tmp_path / "again.safetensors")
    states = hj.State(*np.random.default_rng(0).normal(1, 0.1, (8, 50)) * np.c_[STATE].T)
    np.testing.assert_array_equal(again(0.0, states), policy(0.0, states))
    assert vars(again.origin) == vars(policy.origin)


def test_other_files_are_refused_with_the_cause(tmp_path):
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        metadata = file.metadata()
    arrays, path = safetensors.numpy.load_file(SAMPLE), tmp_path / "bad.safetensors"
    for content, cause in [
        (b"", "damaged"),
        (SAMPLE.read_bytes()[:-4], "damaged"),
        (safetensors.numpy.save(arrays), "not a policy"),
        (safetensors.numpy.save(arrays, metadata | {"format_version": "2"}), "newer hyperjax"),
        (safetensors.numpy.save(arrays, metadata | {"network": "{}"}), "describe a network"),
        (safetensors.numpy.save(arrays | {"input_scaling": np.ones(3)}, metadata), "input_scaling"),
    ]:
        path.write_bytes(content)
        with pytest.raises(hj.InputError, match=cause):
            hj.load_policy(path)


def test_the_vehicles_limits_bind_whatever_a_policy_commands(policy):
    wild = eqx.tree_at(lambda p: p.output_scaling, policy, np.array([[1, 2, 3], [0.0, 0, 0]]))
    history = hj.simulate(hj.Glide(feedback=wild, duration=100)).history()
    np.testing.assert_allclose(history["alpha"], np.radians(40))
    np.testing.assert_allclose(np.degrees(history["sweep_rate"].max()), 2.2)
    np.testing.assert_allclose(np.degrees(history["wing_sweep"].max()), 78)
    assert history["throttle"][0] == 1 and history["thrust"][-1] == 0
    assert float(history["mass"][-1]) == pytest.approx(1470)


def test_the_flights_of_training_are_close_to_the_simulators(policy):
    glide = hj.Glide(feedback=policy, lift_scale=1.04, speed=7400)
    flight, (end, (_, _, heats, _)) = hj.simulate(glide), jax.jit(fly_coarsely)(glide, 9.5)
    np.testing.assert_allclose([end.x, end.y, end.mass], [flight.x, flight.y, 1470], 1e-3)
    np.testing.assert_allclose(heats.max(), flight.peak_heat, 3e-3)
    np.testing.assert_allclose(end.altitude, flight.final_altitude, atol=100)


def test_a_trial_counts_failures_against_a_controller_and_sets_infeasible_cases_apart():
    def cases(*random):
        return np.r_[np.ones(len(NAMED)), random]

    nan = np.nan
    distance, heat = cases(90, 80, 70, nan, 1, 1), cases(5.04e6, 5.06e6, 1, nan, 1, 9e9)
    ends = cases(44.1e3, 45e3, 46.1e3, nan, 45e3, 0)
    flown = {"it": Flown(distance, distance, heat, ends, 0 * distance)}
    marks = Trial(None, cases(100, 100, 100, 100, nan, nan), heat == 9e9, flown).marks(hj.Glide())
    assert (marks["flights"], marks["infeasible"], marks["unsolved"]) == (6, 1, 1)
    assert list(marks["controllers"]["it"].values()) == pytest.approx([0.6, 0.4, 1, 5.06, 1100, 0])


def test_a_policy_keeps_its_origin_through_jit(policy):
    copy, other = jax.jit(lambda x: x), replace(policy, origin=Origin({"bank_deg": 0}, 0))
    assert copy(policy).origin == policy.origin != copy(other).origin == other.origin


def test_a_policy_takes_the_place_of_schedules(policy):
    glide = hj.Glide(wing_sweep=hj.Schedule([0, 9], [1.2, 1.3])).under(policy)
    assert glide.wing_sweep == 1.2 and glide.feedback is not None


def test_a_folder_never_mixes_two_trainings(tmp_path):
    (tmp_path / "recommended.safetensors").write_text("older")
    done = CliRunner().invoke(
        app, ["policy", "glide", "--improvements", "0", "--out", str(tmp_path)]
    )
    assert done.exit_code == 2 and "another training" in done.output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["policy", "cruise"], "trained for a glide"),
        (["policy", "glide", "--out", str(SAMPLE)], "Cannot make the folder"),
        (["simulate", "cruise", "--policy", str(SAMPLE)], "only to a glide"),
        (["optimize", "cruise", "--method", "pso", "--episodes", "9"], "does not apply"),
    ],
)
def test_bad_commands_are_refused_at_once(arguments, cause):
    done = CliRunner().invoke(app, arguments)
    assert done.exit_code == 2 and cause in done.output


def test_bad_calls_are_refused_at_once():
    with pytest.raises(hj.InputError, match="not for Cruise"):
        hj.train_policies(hj.Cruise())
    with pytest.raises(hj.InputError, match="flights is 0"):
        hj.train_policies(hj.Glide(), flights=0)
    with pytest.raises(hj.InputError, match="no set duration"):
        hj.train_policies(hj.Glide(duration=3800))
