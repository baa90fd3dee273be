import json

import pytest

import hyperjax as hj


def result(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_init_then_simulate_with_a_setting(command, tmp_path):
    (tmp_path / "cruise.toml").write_text(command("init", "cruise").stdout, encoding="utf-8")
    settings = ["--set", "altitude_m=24000", "--set", "deflection_deg=20"]
    flown = result(command("simulate", tmp_path / "cruise.toml", *settings, "--json"))
    assert flown["status"] == "ok" and flown["range_km"] == pytest.approx(2978.022, abs=0.001)
    assert flown["time_s"] > 0 and flown["compile_s"] > 0 and flown["run_s"] > 0


def test_the_glide_reference(command):
    flown = result(
        command(
            "simulate",
            "glide",
            "--set",
            "wing_sweep_deg=70",
            "--set",
            "heat_limit_mw_m2=inf",
            "--json",
        )
    )
    found = [flown[key] for key in ("x_km", "y_km", "time_s", "displacement_km")]
    assert found == pytest.approx([16280.87, 7614.97, 3694.43, 17973.7], rel=1e-5)
    assert flown["peak_heat_mw_m2"] == flown["limits"]["heat_mw_m2"]["highest"]
    assert flown["limits"]["heat_mw_m2"]["max"] is None


@pytest.mark.thorough
def test_optimize_prints_tables_and_saves(command, tmp_path):
    done = command("optimize", "cruise", "--plot", "best.png", "--out", "best.nc", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "3074.39" in done.stdout and "nozzle deflection (deg)" in done.stdout
    assert "Searching" in done.stderr and "Searching" not in done.stdout
    assert (tmp_path / "best.png").read_bytes().startswith(b"\x89PNG")
    assert hj.load(tmp_path / "best.nc").range_km == pytest.approx(3074.39, abs=0.01)

    # A second process runs the kept program, on other numbers.
    best = result(command("optimize", "cruise", "--set", "jet_turning=0.085", "--json"))
    assert best["range_km"] == pytest.approx(2906.22, abs=0.01)
    assert len(best["altitude_m"]["values"]) == len(best["deflection_deg"]["time_s"]) == 21


def test_kept_programs_are_told_apart_by_their_settings(command):
    swarm = ["optimize", "cruise", "--mode", "fixed", "--method", "pso", "--seed", "1", "--json"]
    best = result(command(*swarm))
    assert best["evaluations"] == 1050 and best["deflection_deg"] == pytest.approx(22.29, abs=0.5)
    assert result(command(*swarm, "--population", "7"))["evaluations"] == 7 * 35


@pytest.mark.thorough
def test_a_damaged_or_impossible_cache_is_no_error(command, tmp_path):
    expected = result(command("simulate", "cruise", "--json", cache=tmp_path))["range_km"]
    kept = list(tmp_path.iterdir())
    assert any(path.suffix == ".program" for path in kept)
    for path in kept:
        path.write_bytes(path.read_bytes()[:500])
    for cache in (tmp_path, kept[0] / "inside-a-file"):
        done = command("simulate", "cruise", "--json", cache=cache)
        assert result(done)["range_km"] == pytest.approx(expected) and done.stderr == "Flying...\n"


def test_an_infeasible_flight_exits_1_and_writes_nothing(command, tmp_path):
    done = command(
        "simulate", "cruise", "--set", "altitude_m=29000", "--json", "--out", tmp_path / "x.nc"
    )
    assert done.returncode == 1 and "equivalence ratio reaches 1.67" in done.stderr
    assert json.loads(done.stdout).keys() == {"status", "message"}
    assert "Traceback" not in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate cruse", "Did you mean 'cruise'"),
        ("simulate cruise --set altitud_m=1", "Did you mean 'altitude_m'"),
        ("simulate cruise --set lift_scale=-1", "lift_scale is -1; allowed: 0 to 100"),
        ("simulate cruise --set altitude_m=35000", "20000 m to 30000 m"),
        ("simulate cruise --set mach", "NAME=VALUE"),
        ("simulate glide --set throttle=full", "throttle must be a number"),
        ("simulate absent.toml", "absent.toml: No such file"),
        ("simulate ragged.toml", "ragged.csv is ragged"),
        ("simulate own.toml --out aero.csv", "input files"),
        ("simulate cruise --out nowhere/x.nc", "no folder nowhere"),
        ("simulate cruise --plot x.doc", "must end in .png"),
        ("optimize cruise --mode fxed", "Did you mean 'fixed'"),
        ("optimize cruise --population 5", "does not apply"),
        ("optimize cruise --segments 0", "segments is 0"),
        ("optimize unsteady-cruise", "cannot be optimised"),
        ("optimize glide --method pso", "Use collocation for a glide"),
        ("optimize glide --mode fixed", "only to a cruise"),
        ("optimize shuttle --mesh 20", "such as 20x4"),
        ("optimize shuttle --mesh 99999x4", "from 1 to 10000"),
        ("optimize cruise --method pso --equal-ends", "--equal-ends does not apply"),
        ("init gilde", "Did you mean 'glide'"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, tmp_path, arguments, message):
    for name, table, rows in [("own", "aero", "1,1,1\n"), ("ragged", "ragged", "1,1,1\n2,1\n")]:
        (tmp_path / f"{table}.csv").write_text("mach,cl,cd\n" + rows)
        (tmp_path / f"{name}.toml").write_text(
            f'scenario = "cruise"\n[vehicle]\ntables = ["{table}.csv"]'
        )
    done = command(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and done.stderr.count("\n") == 1
