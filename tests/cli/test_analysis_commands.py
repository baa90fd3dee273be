import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from hyperjax.cli.main import app


def test_a_sweep_with_failed_cases_is_done(command, tmp_path):
    (tmp_path / "cases.csv").write_text("altitude_m,deflection_deg\n24000,20\n29000,0\n")
    arguments = ("sweep", "cruise", "--cases", "cases.csv", "--json", "--out")
    done = command(*arguments, "s.csv", "--plot", "s.png", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["statuses"] == {"ok": 1, "infeasible": 1}
    table = pd.read_csv(tmp_path / "s.csv")
    assert [*table.status] == ["ok", "infeasible"] and table.range_km[0] == pytest.approx(2978.022)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases.csv", "s.csv", "s.png"]
    assert "input files" in command(*arguments, "cases.csv", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sweep cruise", "Give --vary"),
        ("sweep cruise --vary altitude=1:2:3", "Did you mean 'altitude_m'"),
        ("sweep cruise --vary mach=5:7", "LOW:HIGH:COUNT"),
        ("sweep cruise --vary mach=5:7:2.5", "whole number"),
        ("sweep cruise --vary mach=5:7:1e12", "whole number"),
        ("sweep cruise --vary mach=5,fast", "'fast' is not a number"),
        ("sweep cruise --vary mach=5,6 --vary MACH=7", "twice"),
        ("sweep cruise --vary mach=5,6 --mode fixed", "only with --optimize"),
        ("sweep cruise --vary mach=5,6 --contours", "two axes"),
        ("sweep glide --vary mass_kg=5,6 --optimize --method pso", "Use collocation"),
        ("sweep cruise --cases none.csv", "Cannot read"),
        ("uncertainty cruise --vary mach=gauss:6:1", "Unknown distribution"),
        ("sobol cruise --vary mach=normal:6", "MEAN:DEVIATION"),
        ("sensitivity cruise --mesh 20x4", "only with --optimize"),
        ("fit cruise log.csv --fit mach --noise mass_kg", "NAME=VALUE"),
    ],
)
def test_bad_input_is_named_before_any_work(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, [*arguments.split(), "--out", "s.nc"])
    assert done.exit_code == 2 and message in done.output and not any(tmp_path.iterdir())
