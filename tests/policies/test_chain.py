"""One run of the whole command, with a short improvement."""

import json

import numpy as np
import pytest

import hyperjax as hj
from tests.test_docs import blocks

pytestmark = pytest.mark.thorough

TIGHT = ("--set", "heat_limit_mw_m2=2.8")


@pytest.fixture(scope="module")
def folder(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chain")
    sizes = ("--flights", 27, "--improvements", 400)
    done = command(
        "policy", "glide", *TIGHT, *sizes, "--out", "policies", "--plot", "trial.png", cwd=folder
    )
    assert done.returncode == 0, done.stderr
    assert "27 unseen" in done.stdout and (folder / "trial.png").read_bytes().startswith(b"\x89PNG")
    return folder


@pytest.fixture(scope="module")
def summary(folder):
    return json.loads((folder / "policies/summary.json").read_text())


def test_the_library_starts_at_the_corners_of_each_level(folder, summary):
    counts = summary["libraries"]["library"]
    assert counts["flights"] == 44 and 8 <= counts["start_too_hot"] <= 12 and not counts["failed"]
    library = hj.load(folder / "policies/library.nc")
    assert library.sizes["flight"] == 1 + counts["solved"]
    np.testing.assert_allclose(library.altitude[:, -1], 45e3, atol=0.1)
    nominal, first = library.isel(flight=0), library.isel(flight=slice(1, None), sample=0)
    np.testing.assert_allclose(abs((first.altitude - 47e3 + 1500) % 3e3 - 1500), 500, atol=10)
    np.testing.assert_allclose(
        abs(first.speed - np.interp(first.time, nominal.time, nominal.speed)), 100, atol=1
    )


def test_the_bound_is_the_refined_optimum(summary):
    nominal = summary["cases"]["nominal"]
    assert nominal["reoptimised"]["distance_km"] == pytest.approx(25_830, rel=2e-4)
    for distance in (nominal["replayed"]["distance_km"], summary["x_km"] + summary["y_km"]):
        assert distance == pytest.approx(nominal["reoptimised"]["distance_km"], rel=5e-5)


def test_depth_fits_better_than_one_layer_of_as_many_weights(summary):
    deep, shallow = (summary["networks"][name] for name in ("published", "one_layer"))
    assert deep["weights"] == shallow["weights"] == 3 * 36 + 37 * 36 + 37 * 12 + 13 * 3
    assert deep["test_rmse"]["alpha_deg"] < shallow["test_rmse"]["alpha_deg"]


def test_the_recommended_policy_holds_the_limits_that_a_replay_breaks(summary):
    marks = summary["trial"]["controllers"]
    assert 0.99 < marks["recommended"]["share_of_optimum"] < 1
    assert marks["recommended"]["share_within_limits"] == 1
    assert marks["replayed"]["share_within_limits"] < 0.5


def test_a_saved_policy_flies_as_it_did_in_the_trial(folder, summary, command):
    policy = folder / "policies/recommended.safetensors"
    done = command("simulate", "glide", "--policy", policy, "--set", "lift_scale=0.95", "--json")
    flown, tried = json.loads(done.stdout), summary["cases"]["lift -5%"]["recommended"]
    assert flown["x_km"] + flown["y_km"] == pytest.approx(tried["distance_km"], rel=1e-5)
    assert flown["peak_heat_mw_m2"] == pytest.approx(tried["peak_heat_mw_m2"], rel=1e-3)


def test_the_manuals_example(folder, monkeypatch):
    monkeypatch.chdir(folder)
    exec(blocks("docs/policies.md", "python")[-1], {"hj": hj})
