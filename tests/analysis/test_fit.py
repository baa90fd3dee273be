import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import hyperjax as hj

PLANTED = {"lift_scale": 1.08, "drag_scale": 0.9}
NOISE = {"range": 300, "mass": 3, "alpha": 2e-3}


@pytest.fixture(scope="module")
def truth():
    return hj.simulate(hj.Cruise(**PLANTED)).history()


def measured(truth, seed):
    random = np.random.default_rng(seed)
    noisy = {name: truth[name] + random.normal(0, size, 501) for name, size in NOISE.items()}
    return {"time": truth["time"]} | noisy


@pytest.mark.parametrize("noise", [None, NOISE], ids=["estimated", "stated"])
def test_planted_numbers_are_recovered_within_honest_errors(truth, noise):
    fits = [hj.fit(hj.Cruise(), measured(truth, seed), PLANTED, noise=noise) for seed in range(60)]
    scores = [[(x.values[n] - PLANTED[n]) / x.standard_errors[n] for n in PLANTED] for x in fits]
    assert np.abs(scores).max() < 4 and np.abs(np.mean(scores, axis=0)).max() < 0.4
    np.testing.assert_allclose(np.std(scores, axis=0), 1, atol=0.25)
    assert fits[0].noise == pytest.approx(NOISE, rel=0.12)
    too_sure = hj.fit(
        hj.Cruise(), measured(truth, 0), PLANTED, noise={n: x / 100 for n, x in NOISE.items()}
    )
    assert too_sure.standard_errors == pytest.approx(fits[0].standard_errors, rel=0.12)
    assert fits[0].standard_errors["lift_scale"] < 0.002


def test_slow_noise_widens_the_errors_as_it_should(truth):
    def score(seed):
        log = {
            name: x if name == "time" else truth[name] + lfilter([1], [1, -0.8], x - truth[name])
            for name, x in measured(truth, seed).items()
        }
        found = hj.fit(hj.Cruise(), log, PLANTED)
        return [(found.values[n] - PLANTED[n]) / found.standard_errors[n] for n in PLANTED]

    np.testing.assert_allclose(np.std([*map(score, range(60))], axis=0), 1, atol=0.25)


def test_a_log_with_gaps_in_other_units_and_any_order(truth, tmp_path):
    log = pd.DataFrame(measured(truth, 0))
    log.loc[::3, "alpha"] = np.nan
    clean = hj.fit(hj.Cruise(), log, PLANTED)
    saved = {"Time (s)": log.time, "range_ft": log.range / 0.3048, "MASS_KG": log.mass}
    saved = pd.DataFrame(saved | {"alpha_deg": np.degrees(log.alpha)})[::-1]
    saved.to_csv(tmp_path / "log.csv", sep=";", decimal=",", index=False)
    found = hj.fit(hj.Cruise(), tmp_path / "log.csv", PLANTED)
    assert found.values == pytest.approx(clean.values, rel=1e-9)
    assert found.summary()["measurements"] == 3 * 501 - 167 and len(found.plot().axes) == 3
    found.save(tmp_path / "fit.nc")
    assert hj.read_scenario(tmp_path / "fit.nc").lift_scale == found.values["lift_scale"]


def test_what_the_data_cannot_tell_is_refused(truth):
    log = measured(truth, 0)
    with pytest.raises(hj.InputError, match="cannot tell lift_scale, drag_scale, area apart"):
        hj.fit(hj.Cruise(), log, [*PLANTED, "area"])
    with pytest.raises(hj.FlightError, match="measurements go on to"):
        hj.fit(hj.Cruise().replace(fuel_mass=700), log, PLANTED)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"mass": [1, 2]}, "time_s"),
        ({"time": [0, 1]}, "measures none"),
        ({"time": [-1, 1], "mass": [1, 2]}, "not negative"),
        ({"time": [0, 1], "mass": [1]}, "one length"),
        ({"time": [0, 1], "weight": [1, 2]}, "Unknown quantity"),
        ({"time": [1], "mass": [1]}, "1 measurements cannot fix 2"),
    ],
)
def test_a_bad_trajectory_is_named(log, message):
    with pytest.raises(hj.InputError, match=message):
        hj.fit(hj.Cruise(), log, PLANTED)


@pytest.mark.thorough
def test_a_glide_from_the_command_line(command, tmp_path):
    truth, random = hj.simulate(hj.Glide(**PLANTED)).history(200), np.random.default_rng(0)
    log = {"time_s": truth["time"], "altitude_m": truth["altitude"] + random.normal(0, 100, 200)}
    log["speed_m_s"] = truth["speed"] + random.normal(0, 5, 200)
    pd.DataFrame(log).to_csv(tmp_path / "log.csv", index=False)
    done = command("fit", "glide", tmp_path / "log.csv", "--fit", "lift_scale,drag_scale", "--json")
    found = json.loads(done.stdout)
    for name, planted in PLANTED.items():
        assert abs(found["fitted"][name] - planted) < 3 * found["standard_errors"][name] < 0.01
