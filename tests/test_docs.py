"""The manual's examples run as written."""

import inspect
import json
import re
import shlex
from pathlib import Path

import pytest

import hyperjax as hj
from hyperjax.files.tables import read_grids
from tests.notebooks import run_notebook

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/optimising.md",
        "docs/sweeps.md",
        "docs/sensitivity.md",
        "docs/optimal-control.md",
        "docs/learning.md",
    ],
)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), {})


def test_the_first_notebook():
    assert run_notebook(1)["flight"].range == pytest.approx(2785.459e3, abs=1)


def test_the_notebook_of_sweeps():
    assert 0 < run_notebook(4, altitudes=50, samples=512)["risk"].failed < 512


def test_the_notebook_of_sensitivities():
    assert run_notebook(5)["slopes"].altitude == pytest.approx(-67.725, abs=1e-3)


def test_the_notebook_of_your_own():
    assert run_notebook(6)["solution"].objective == pytest.approx(1.92, rel=1e-5)


def test_command_examples(command, tmp_path):
    (examples,) = blocks("docs/command-line.md", "sh")
    for line in examples.splitlines():
        done = command(*shlex.split(line)[1:], cwd=tmp_path)
        assert done.returncode == 0, done.stderr


def test_the_example_tables_agree_and_fly(tmp_path):
    for name, text in zip(("aero", "matrix"), blocks("docs/files.md", "text"), strict=True):
        (tmp_path / f"{name}.csv").write_text(text)
    lifts = [read_grids(tmp_path / f"{name}.csv")[0].values.tolist() for name in ("aero", "matrix")]
    assert lifts[0] == lifts[1]
    engine = {"thrust_kn": 40, "isp_s": 1100}
    vehicle = hj.table_vehicle([tmp_path / "aero.csv", engine], mass=3450, fuel_mass=1500, area=14)
    assert hj.simulate(hj.Cruise(vehicle)).ok


def write_own_vehicle(folder):
    texts = blocks("docs/your-vehicle.md", "(?:csv|toml)")
    for name, text in zip(("aero.csv", "engine.csv", "mine.toml"), texts, strict=True):
        (folder / name).write_text(text)
    assert len(texts[-1].splitlines()) < 30


@pytest.mark.thorough
def test_tables_and_a_short_file_give_an_optimised_cruise(command, tmp_path):
    write_own_vehicle(tmp_path)
    (lines,) = blocks("docs/your-vehicle.md", "sh")
    level, best = (command(*shlex.split(x)[1:], "--json", cwd=tmp_path) for x in lines.splitlines())
    assert 1.01 < json.loads(best.stdout)["range_km"] / json.loads(level.stdout)["range_km"] < 1.2
    assert (tmp_path / "best.png").read_bytes().startswith(b"\x89PNG")
    assert hj.load(tmp_path / "best.nc").range_km == json.loads(best.stdout)["range_km"]


def test_the_reference_has_every_public_name_with_its_arguments():
    rows = re.findall(
        r"^\| `(\w+)(?:\((.*?)\))?` \|", (ROOT / "docs/api.md").read_text("utf-8"), re.M
    )
    assert sorted(name for name, _ in rows) == hj.__all__
    for name, arguments in rows:
        if arguments:
            public, listed = getattr(hj, name), re.findall(r"(?<!\*\*)\b\w+", arguments)
            real = inspect.signature(public).parameters.values()
            names = [x.name for x in real if x.kind != x.VAR_KEYWORD]
            assert {*listed} <= {*names} if "**" in arguments else listed == names, name


def test_links_lead_to_pages_and_headings():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?(.*?)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings], (
                    page
                )
