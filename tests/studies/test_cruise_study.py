"""One study of the built-in cruise, with short training."""

import json

import numpy as np
import pandas as pd
import pytest

import hyperjax as hj
from hyperjax.studies.cruise_paper import CLAIMS
from tests.notebooks import run_notebook
from tests.studies.report import checked_report, marks
from tests.test_docs import write_own_vehicle

EPISODES = 320
BOUNDS = {
    "jet turning 1": {"fixed": 3050.345, "varying": 3053.77, "hybrid": 3074.39},
    "jet turning 0.085": {"fixed": 2880.442, "varying": 2880.44, "hybrid": 2906.22},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    hj.study_cruise(episodes=EPISODES).save(folder)
    return folder


@pytest.fixture(scope="module")
def summary(folder):
    return checked_report(folder, pictures=8)[1]


@pytest.mark.thorough
def test_no_method_passes_the_bound_and_the_searches_come_close(summary):
    assert len(summary["methods"]) == 2 * (4 + 6 + 6)
    for run in summary["methods"]:
        short = BOUNDS[run["setting"]][run["mode"]] - run["range_km"]
        assert run["shortfall_km"] == pytest.approx(short, abs=0.02)
        assert -0.02 < short < (300 if "DDPG" in run["method"] else 0.3), run


@pytest.mark.thorough
def test_the_seven_cases_are_the_references(summary):
    as_printed = [288.9, 420.9, 248.4, 172.4, 464.9, 259.3, 434.2]
    as_inferred = [120.8, 256.9, 78.3, 86.7, 183.9, 141.9, 208.9]
    gains = [case["gain_km"] for case in summary["cases"]]
    np.testing.assert_allclose(gains, as_printed + as_inferred, atol=0.1)


@pytest.mark.thorough
def test_every_figure_of_the_paper_is_marked(summary):
    assert {row["figure"] for row in summary["comparison"]} == {x.what for x in CLAIMS.values()}
    weak, full = marks(summary, "jet turning 0.085"), marks(summary, "jet turning 1")
    assert weak["unvectored: range (km)"] == full["unvectored: range (km)"] == "fitted"
    assert (weak["fixed: range (km)"], full["fixed: range (km)"]) == ("fitted", "not reproduced")
    assert weak["hybrid: altitude (m), first"] == "predicted"
    assert weak["hybrid: gain over varying (km)"] == "not reproduced"


@pytest.mark.thorough
def test_the_report_says_where_training_was_shortened(folder):
    text = checked_report(folder, pictures=8)[0].text
    assert "shortened to 320 episodes" in text and "0.125 of the paper's width" in text


@pytest.mark.thorough
def test_the_data_are_what_was_drawn(folder, summary):
    grid = pd.read_csv(folder / "data/ranges-jet-turning-1.csv").query("deflection_deg == 0")
    assert grid.set_index("altitude_m").range_km[25e3] == pytest.approx(2828.14, abs=0.01)
    assert len(pd.read_csv(folder / "data/learning-hybrid-jet-turning-1.csv")) == 2 * EPISODES
    again = hj.simulate(hj.read_scenario(folder / "data/hybrid-jet-turning-1.nc"))
    assert again.range / 1e3 == pytest.approx(summary["strategies"][3]["range_km"], rel=1e-9)
    equator, *_, pole = summary["rotation"][:4]
    assert equator["east_km"] > equator["north_km"] > 0 > equator["west_km"]
    assert pole["east_km"] == pytest.approx(pole["west_km"], abs=1e-3)


def test_the_notebook_of_every_method():
    ranges = run_notebook(2, episodes=EPISODES)["ranges"]
    assert ranges["gradient"] == pytest.approx(3074.39, abs=0.02)


@pytest.mark.thorough
def test_a_full_study_of_a_users_vehicle(command, tmp_path):
    write_own_vehicle(tmp_path)
    options = ("--out", "out", "--full", "--episodes", 32, "--json")
    done = command("study", "mine.toml", *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    page, summary = checked_report(tmp_path / "out", pictures=8)
    assert json.loads(done.stdout)["methods"] == summary["methods"]
    assert "not the paper's scenario" in page.text
    assert "fitted" not in {row["mark"] for row in summary["comparison"]}
    assert max(row["weights"] for row in summary["learning"]) > 1e6


@pytest.mark.thorough
def test_a_setting_at_which_nothing_flies_is_reported(tmp_path):
    cruise = hj.Cruise(altitude=29.2e3).replace(min_altitude=29e3)
    hj.study_cruise(cruise, episodes=EPISODES).save(tmp_path)
    rows = checked_report(tmp_path, pictures=8)[1]["strategies"]
    flying = [(x["setting"], x["strategy"]) for x in rows if x["status"] == "ok"]
    assert flying == [("jet turning 1", mode) for mode in ("fixed", "varying", "hybrid")]
