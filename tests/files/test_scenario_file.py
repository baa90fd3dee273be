import equinox as eqx
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.files.scenario_file import template
from hyperjax.parameters import SCENARIOS, VEHICLE

KINDS = {
    "cruise": hj.Cruise,
    "unsteady-cruise": hj.UnsteadyCruise,
    "glide": hj.Glide,
    "shuttle": hj.Shuttle,
    "rotating-cruise": hj.RotatingCruise,
    "rotating-flight": hj.RotatingFlight,
}


def read(tmp_path, text):
    (tmp_path / "flight.toml").write_text(text, encoding="utf-8")
    return hj.read_scenario(tmp_path / "flight.toml")


@pytest.mark.parametrize("kind", SCENARIOS)
def test_a_template_is_the_default_scenario(tmp_path, kind):
    assert eqx.tree_equal(read(tmp_path, template(kind)), KINDS[kind]())
    assert set(KINDS[kind]().names()) - {"vehicle", "feedback"} == {*SCENARIOS[kind], *VEHICLE}


def test_units_schedules_letter_case_and_a_vehicle_in_another_folder(tmp_path):
    (tmp_path / "fleet").mkdir()
    (tmp_path / "fleet" / "aero.csv").write_text("alpha_deg,cl,cd\n0,0,0.01\n10,0.1,0.02")
    (tmp_path / "fleet" / "mine.toml").write_text(
        'base = "waverider"\ntables = "aero.csv"\nmax_alpha_deg = 9'
    )
    cruise = read(
        tmp_path,
        '\ufeffScenario = "Cruise"\nvehicle = "fleet/mine.toml"\nMASS_KG = 3000\n'
        "deflection_deg = { time_s = [0, 100], values = [10, 20] }",
    )
    np.testing.assert_allclose(cruise.deflection.values, np.radians([10, 20]))
    assert (cruise.vehicle.mass, cruise.vehicle.max_alpha) == (3000, np.radians(9))
    assert cruise.vehicle.aerodynamics.cl.label == "aero.csv"
    assert hj.read_vehicle(tmp_path / "fleet" / "mine.toml").mass == 3450


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("altitude = 25000", "Did you mean 'altitude_m'"),
        ("mach = 'six'", "mach must be a number"),
        ("mach = true", "mach must be a number"),
        ("mach = nan", "mach is nan"),
        ("mach = 6\nMach = 7", "mach is given twice"),
        ("mach = ", "not valid TOML"),
        ("max_steps = 1.5", "whole numbers"),
        ("altitude_m = { values = [1] }", "A schedule is written"),
        ("altitude_m = { time_s = [5, 1], values = [25e3, 26e3] }", "altitude: A schedule's times"),
        ("vehicle = 'x-15'", "Unknown vehicle"),
        ("vehicle = 'absent.toml'", "absent.toml: No such file"),
        ("vehicle = 3", "vehicle must be"),
        ("mass_kg = 1\n[vehicle]\nbase = 'waverider'\nmass_kg = 2", "move it below"),
        ("[vehicle]\nbase = 'waverider'\nmach = 5", "move it above"),
        ("[vehicle]\ntables = [{ cl = [1, 2], cd = 1 }]", "ragged"),
        ("[vehicle]\ntables = ['absent.csv']", "absent.csv: No such file"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(hj.InputError, match=message):
        read(tmp_path, f'scenario = "cruise"\n{text}')
