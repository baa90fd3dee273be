"""A study's marks, page and folder, without the flying."""

import math

import pytest
from typer.testing import CliRunner

import hyperjax as hj
from hyperjax.cli.main import app
from hyperjax.plots.style import panels
from hyperjax.studies.comparison import Claim, Paper, same_but_for
from hyperjax.studies.section import Section, Sheet
from tests.studies.report import Page, checked_report

CLAIM = Claim("range (km)", 100, "Another polar.", 0.1, {"tuned": "It was fitted."})
HOSTILE = "<script>alert(1)</script>"


def small_study(name="first", kind="cruise"):
    sheet = Sheet(name, {"label": ("label", ""), "value": ("value", ".1f")}, [(HOSTILE, math.nan)])
    figures = {name: lambda: panels(1)[0]}
    section = Section(name, "Title", "", HOSTILE, figures, [sheet], ours={"ours": {"range": 105}})
    return hj.Study(Paper(kind, "", "", {"range": CLAIM}), hj.Cruise(), True, 0, [], [section])


@pytest.mark.parametrize(
    ("value", "setting", "is_papers", "mark"),
    [
        (105, "tuned", True, "fitted"),
        (105, "other", True, "predicted"),
        (111, "tuned", True, "not reproduced"),
        (math.nan, "tuned", True, "not reproduced"),
        (100, "tuned", False, "predicted"),
    ],
)
def test_marks(value, setting, is_papers, mark):
    assert CLAIM.judged(value, setting, is_papers).mark == mark


def test_any_other_number_makes_another_scenario():
    assert same_but_for(hj.Cruise(jet_turning=0.5), hj.Cruise(), ["jet_turning"])
    assert not same_but_for(hj.Cruise().replace(mass=3451), hj.Cruise(), ["jet_turning"])


def test_text_stays_text(tmp_path):
    study = small_study()
    study.save(tmp_path)
    assert checked_report(tmp_path, pictures=1)[0].text.count(HOSTILE) == 2
    (framed,) = Page(study._repr_html_()).values("srcdoc")
    assert Page(framed).text.count(HOSTILE) == 2


def test_a_study_replaces_an_earlier_one_whole(tmp_path):
    small_study("first").save(tmp_path)
    small_study("second").save(tmp_path)
    assert "data/second.csv" in checked_report(tmp_path, pictures=1)[1]["files"]
    with pytest.raises(hj.InputError, match="not from a glide study"):
        small_study(kind="glide").save(tmp_path)


@pytest.mark.parametrize("name", ["report.html", "summary.json", "data/first.csv", "figures"])
def test_a_users_own_file_is_never_lost(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(hj.InputError, match=name.split("/")[-1]):
        small_study().save(tmp_path)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("shuttle", "takes a cruise or a glide"),
        ("cruise --wing-mass-kg 3", "--wing-mass-kg applies only to a glide"),
        ("glide --episodes 3", "--episodes applies only to a cruise"),
    ],
)
def test_bad_input_makes_no_folder(tmp_path, arguments, message):
    done = CliRunner().invoke(app, ["study", *arguments.split(), "--out", str(tmp_path / "out")])
    assert done.exit_code == 2 and message in done.output
    assert not (tmp_path / "out").exists()
