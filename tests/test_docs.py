"""The manual's examples run as written."""

import re
import shlex
from pathlib import Path

import pytest

import hyperjax as hj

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


def test_command_examples(command, tmp_path):
    (examples,) = blocks("docs/command-line.md", "sh")
    for line in examples.splitlines():
        done = command(*shlex.split(line)[1:], cwd=tmp_path)
        assert done.returncode == 0, done.stderr


def test_the_example_table_flies(tmp_path):
    (tmp_path / "aero.csv").write_text(*blocks("docs/files.md", "text"))
    engine = {"thrust_kn": 40, "isp_s": 1100}
    vehicle = hj.table_vehicle([tmp_path / "aero.csv", engine], mass=3450, fuel_mass=1500, area=14)
    assert hj.simulate(hj.Cruise(vehicle)).ok
