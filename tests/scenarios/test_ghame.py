"""NASA's Generic Hypersonic Aerodynamic Model Example, from its tables."""

import json

import numpy as np
import pytest

import hyperjax as hj


@pytest.fixture(scope="module")
def scenario_file(reference_data, tmp_path_factory):
    tables = [str(reference_data / f"ghame_{name}.csv") for name in ("aero", "isp", "capture_area")]
    path = tmp_path_factory.mktemp("ghame") / "ghame.toml"
    path.write_text(f"""
        scenario = "cruise"
        altitude_m = 30000

        [vehicle]
        tables = {json.dumps(tables)}
        mass_kg = 136077
        fuel_mass_kg = 81646
        area_m2 = 557.42
        inlet_area_m2 = 27.87
        fuel_air_ratio = 0.029
    """)
    return path


def test_level_range(scenario_file):
    flight = hj.simulate(hj.read_scenario(scenario_file))
    assert flight.range == pytest.approx(4495e3, rel=0.005)
    np.testing.assert_allclose(np.degrees(flight.history(2)["alpha"]), [9.9, 5.6], atol=0.1)


@pytest.mark.thorough
def test_the_command_optimises_it(scenario_file, command, tmp_path):
    done = command(
        "optimize",
        scenario_file,
        "--json",
        "--plot",
        tmp_path / "g.png",
        "--out",
        tmp_path / "g.nc",
    )
    assert done.returncode == 0, done.stderr
    best = json.loads(done.stdout)
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
    assert 20.9 < best["limits"]["alpha_deg"]["highest"] <= 21  # The tables end at 21°.
    again = hj.simulate(hj.read_scenario(tmp_path / "g.nc"))
    assert again.range / 1e3 == pytest.approx(best["range_km"], rel=1e-9)

    # Flying each kilogram of fuel at its own best level trim, with no cost for the climb
    # between them, is a little better than any real schedule.
    def metres_per_kilogram(mass):
        brief = hj.read_scenario(scenario_file).replace(mass=mass + 0.5, fuel_mass=1)
        return hj.optimize(brief, mode="fixed", method="cmaes").range

    points, weights = np.polynomial.legendre.leggauss(4)
    ideal = (
        81646 / 2 * weights @ [metres_per_kilogram(136077 - 81646 * (1 + x) / 2) for x in points]
    )
    assert 0.99 < again.range / ideal < 1
