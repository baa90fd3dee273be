import json

import numpy as np
import pandas as pd
import pytest

import hyperjax as hj

REFERENCE = {
    "lift_scale": 3211.15,
    "drag_scale": -2647.60,
    "altitude_m": -0.067725,
    "deflection_deg": 22.682,
}


def test_the_command_gives_the_reference_derivatives(command, tmp_path):
    done = command("sensitivity", "cruise", "--check", "--json", "--out", tmp_path / "s.csv")
    found = json.loads(done.stdout)
    slopes = found["derivatives"]["range_km"]
    assert {key: slopes[key] for key in REFERENCE} == pytest.approx(REFERENCE, rel=2e-5)
    assert found["status"] == "ok" and found["disagreement"]["range_km"] < 1e-5
    assert found["elasticities"]["range_km"]["lift_scale"] == pytest.approx(
        3211.15 / 2785.459, 1e-5
    )
    saved = pd.read_csv(tmp_path / "s.csv", index_col=["output", "input"])
    assert saved.derivative["range_km", "deflection_deg"] == pytest.approx(22.682, rel=2e-5)


def test_two_numbers_by_forward_mode_with_their_hessian():
    found = hj.sensitivity(hj.Cruise(), ["lift_scale", "drag_scale"], hessian=True, check=True)
    assert found.derivatives["range"]["lift_scale"] == pytest.approx(3211.15e3, rel=2e-6)
    assert 0 < found.disagreement["range"] < 1e-6
    steps = 1 + np.array([-1e-3, 0, 1e-3])
    ranges = hj.sweep(hj.Cruise(), lift_scale=steps, drag_scale=steps, tolerance=1e-13).range.values
    mixed = np.diff(np.diff(ranges[::2, ::2]), axis=0).item() / 4
    second = [[np.diff(ranges[:, 1], 2).item(), mixed], [mixed, np.diff(ranges[1], 2).item()]]
    np.testing.assert_allclose(found.hessians["range"], np.divide(second, 1e-6), rtol=1e-4)
    labels = [label.get_text() for label in found.plot().axes[0].get_yticklabels()]
    assert labels == ["lift_scale", "drag_scale"]


@pytest.mark.thorough
def test_table_entries_and_knots_add_up():
    """Range goes as Isp, and a table scaled whole is a scaled force."""
    aero = {"alpha_deg": [0, 5, 15], "cl": [0, 0.04, 0.12], "cd": [0, 0.01, 0.03]}
    engine = {"thrust_kn": 30, "isp_s": 1100}
    vehicle = hj.table_vehicle([aero, engine], mass=3450, fuel_mass=1500, area=14)
    cruise = hj.Cruise(vehicle, deflection=hj.Schedule([0, 1000, 4000], [0.1] * 3))
    found = hj.sensitivity(cruise, check=True)
    elasticities = found.elasticities["range"]
    assert elasticities["isp"] == pytest.approx(1, abs=1e-7)
    assert elasticities["thrust"] == pytest.approx(0, abs=1e-7)
    assert elasticities["cl"].sum() == pytest.approx(elasticities["lift_scale"], rel=1e-9)
    assert elasticities["cd"].sum() == pytest.approx(elasticities["drag_scale"], rel=1e-9)
    assert found.derivatives["range"]["deflection"].shape == (3,)
    assert found.disagreement["range"] < 1e-4 and "cd_2" in found.entries


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"to": "lift"}, "Unknown name"),
        ({"to": ["mach", "mach"]}, "twice"),
        ({"to": "mach_3"}, "no entry"),
        ({"hesian": True}, "Unknown option"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(hj.InputError, match=message):
        hj.sensitivity(hj.Cruise(), **arguments)


def test_a_failed_flight_has_no_derivatives():
    with pytest.raises(hj.FlightError, match="equivalence ratio"):
        hj.sensitivity(hj.Cruise(altitude=29e3))
