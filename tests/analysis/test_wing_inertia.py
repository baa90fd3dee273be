import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

import hyperjax as hj

WINGS = {"wing_mass": 150, "wing_arm": 1.3}
TIMES = [0, 100, 110, 200, 230]


@pytest.fixture(scope="module")
def flight():
    sweep = hj.Schedule(TIMES, np.radians([63, 63, 78, 78, 66]))
    alpha = hj.Schedule(TIMES, np.radians([10, 10, 30, 20, 5]))
    return hj.simulate(hj.Glide(altitude=60e3, alpha=alpha, wing_sweep=sweep, duration=250))


def attitudes(at, bank):
    """The body's axes in fixed ones, from rolling the ground track onto the sphere."""
    ground = [Rotation.identity()]
    for x, y in np.diff([at["x"], at["y"]]).T / 6371e3:
        ground.append(ground[-1] * Rotation.from_rotvec([y, -x, 0]))
    angles = np.c_[at["heading"], at["path_angle"], bank + 0 * at["time"]]
    pitch = Rotation.from_rotvec(np.outer(at["alpha"], [0, 1, 0]))
    return Rotation.concatenate(ground) * Rotation.from_euler("ZYX", angles) * pitch


def test_the_body_gains_the_momentum_that_the_wings_lose(flight):
    found = hj.wing_inertia(flight, **WINGS).history
    at = {name: np.array(x) for name, x in flight.history(found["time"].size).items()}
    body = attitudes(at, flight.scenario.bank)
    aft = 1.3 * (np.sin(at["wing_sweep"]) - np.sin(np.radians(63)))
    wings = 150 * np.gradient(body.apply(np.outer(aft, [-1, 0, 0])), at["time"], axis=0)
    force = body.apply(np.transpose([found[f"inertial_force_{axis}"] for axis in "xyz"]))
    impulse = cumulative_trapezoid(force, at["time"], axis=0, initial=0)
    clear_of_corners = abs(at["time"][:, None] - [*TIMES, 250]).min(axis=1) > 1.5
    assert abs(wings).max() > 2
    np.testing.assert_allclose(impulse[clear_of_corners], -wings[clear_of_corners], atol=0.02)


def test_a_corner_is_an_impulse_spread_over_the_response(flight):
    found = hj.wing_inertia(flight, **WINGS, response=1.5)
    push = 150 * 1.3 * (np.sin(np.radians(63 + 1.5 * 1.5)) - np.sin(np.radians(63))) / 1.5
    assert found.results["peak_inertial_force"] == pytest.approx(push / 1.5, rel=0.05)
    assert found.results["recoil"] == pytest.approx(push / 1500, rel=0.005)
    assert not found.history["inertial_force"][found.history["time"] < 98].any()


def test_it_is_saved_drawn_and_shown(flight, tmp_path):
    found = hj.wing_inertia(flight, **WINGS)
    found.save(tmp_path / "wings.nc")
    assert (
        hj.load(tmp_path / "wings.nc").inertial_force.max() == found.results["peak_inertial_force"]
    )
    assert found.plot().axes[1].get_ylabel() == "force (N)"
    assert "mass of both wings" in found._repr_html_()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wing_mass": 1480}, "dry mass of 1470 kg"),
        ({"wing_arm": -1}, "wing_arm is -1 m"),
        ({"response": 1e-4}, "response must be at least"),
    ],
)
def test_bad_wings(flight, change, message):
    with pytest.raises(hj.InputError, match=message):
        hj.wing_inertia(flight, **WINGS | change)
