import json

import pytest

import hyperjax as hj
from hyperjax.programs import keep_programs_in
from hyperjax.studies.glide_paper import CLAIMS
from tests.notebooks import run_notebook
from tests.policies.test_chain import TIGHT
from tests.studies.report import checked_report, marks

pytestmark = pytest.mark.thorough


def test_a_study_of_a_cooler_glide(command, tmp_path):
    sizes = ("--flights", 3, "--improvements", 0, "--wing-mass-kg", 200)
    done = command("study", "glide", *TIGHT, *sizes, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    page, summary = checked_report(tmp_path, pictures=8)
    assert "had 0 of its 1,500 steps" in page.text and "not the paper's scenario" in page.text
    assert marks(summary, "ours") == {claim.what: "predicted" for claim in CLAIMS.values()}
    morphing, least, most = (row["distance_km"] for row in summary["morphing"])
    assert least < most < morphing == pytest.approx(25_830, rel=2e-4)
    (wings,) = summary["wings"]
    assert wings["wing_mass_kg"] == 200 and 1e-5 < wings["peak_force_ratio"] < 1e-2
    assert hj.load_policy(tmp_path / "data/published.safetensors").widths == (36, 36, 12)


def test_the_notebook_of_the_glide(cache_folder):
    keep_programs_in(cache_folder)  # The commands have traced most of its programs.
    try:
        best = run_notebook(3, flights=3, improvements=0)["best"]
    finally:
        keep_programs_in(None)
    assert best.x + best.y == pytest.approx(25_830e3, rel=2e-4)


def test_the_papers_glide(command, tmp_path):
    done = command("study", "glide", "--out", tmp_path, "--json")
    summary = json.loads(done.stdout)
    distances = [row["distance_km"] for row in summary["morphing"]]
    assert distances == pytest.approx([25_944, 25_062, 25_933], rel=2e-4)
    found = marks(summary, "ours")
    assert found["down-range X (km)"] == "fitted"
    assert found["program at lift +5%: displacement (km)"] == "fitted"
    assert found["network over program at lift +5% (%)"] == "not reproduced"
