import json
import os
import subprocess
import sys

import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import hyperjax as hj

BASELINE = 2785.459e3


@pytest.fixture(scope="module")
def environment():
    return hj.cruise_environment(hj.Cruise(), method=hj.DDPG(decisions=2), segments=10)


def test_random_episodes_fly_as_their_schedules_do_and_sum_to_the_papers_reward(environment):
    step = jax.jit(lambda state, action: environment.step(state, action))
    generator, feasible = np.random.default_rng(0), 0
    for spread in np.geomspace(0.1, 3, 12):
        state, states, total, ended = environment.reset(jax.random.key(0)), [], 0, False
        for _ in range(environment.steps):
            action = generator.normal(0, spread, environment.actions).clip(-1, 1)
            if not ended:
                unused = np.where(environment.used(state), action, -action)
                assert step(state, unused)[1] == step(state, action)[1]
                state, reward, ended = step(state, action)
                total += reward
            states.append(state)
        plan = environment.plan(jax.tree.map(lambda *x: np.array(x), *states))
        flight = hj.simulate(plan.applied_to(hj.Cruise(), "hybrid"), throw=False)
        assert ended and np.isfinite(total) and flight.ok == (state.excess == 0)
        assert not any(flight.excess[name] for name in ("altitude", "deflection", "climb_rate"))
        moves = 0.05 * abs(np.diff(plan.deflections)).sum() + 1e-6 * np.ptp(plan.altitudes)
        earned = 100 * (state.range - BASELINE) / BASELINE - moves
        if flight.ok:
            feasible += 1
            assert float(flight.range) == pytest.approx(float(state.range), abs=1)
            assert float(total) == pytest.approx(float(earned), abs=1e-4)
        else:
            assert total < earned
    assert 3 < feasible < 12


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker(environment):
    wrapped = environment.to_gymnasium()
    check_env(wrapped, skip_render_check=True)
    assert (wrapped.observation_space.shape, wrapped.action_space.shape) == ((5,), (22,))


@pytest.mark.thorough
def test_the_hybrid_schedule_nears_the_bound(tmp_path):
    best = hj.optimize(hj.Cruise(), method="ddpg")
    assert 3074.39e3 - 5e3 < best.range < 3074.39e3
    environment = best.training.environment
    assert environment.actions == 42
    expected = best.training.value(environment.reset(jax.random.key(0)))
    assert float(expected) == pytest.approx(100 * (float(best.range) / BASELINE - 1), abs=0.3)
    assert float(best.range) == pytest.approx(best.progress[-1], abs=1)

    best.save(tmp_path / "best.nc")
    np.testing.assert_array_equal(hj.load(tmp_path / "best.nc").reward, best.training.rewards)
    assert hj.simulate(hj.read_scenario(tmp_path / "best.nc")).range == pytest.approx(
        float(best.range)
    )
    best.save(tmp_path / "best.csv")
    assert len((tmp_path / "best.csv").read_text().splitlines()) == 502
    assert best.plot().axes[-2].get_ylabel() == "reward"


@pytest.mark.thorough
def test_a_killed_command_resumes_to_the_same_result(command, cache_folder, tmp_path):
    learn = ["optimize", "cruise", "--mode", "varying", "--method", "ddpg"]
    resume = [*learn, "--json", "--checkpoint", tmp_path / "run.safetensors"]
    with subprocess.Popen(
        [sys.executable, "-m", "hyperjax", *resume],
        env=os.environ | {"HYPERJAX_CACHE_DIR": str(cache_folder)},
        stderr=subprocess.PIPE,
        text=True,
    ) as doomed:
        assert any(
            line.startswith("Episode") and int(line.split()[1]) > 100 for line in doomed.stderr
        )
        doomed.kill()
    resumed, whole = command(*resume), command(*learn, "--json")
    assert "Episode 16 of" in whole.stderr and "Episode 16 of" not in resumed.stderr
    resumed, whole = (json.loads(x.stdout) | {"run_s": 0, "compile_s": 0} for x in (resumed, whole))
    assert resumed == whole and len(whole["deflection_deg"]["values"]) == 21
    assert 3053.77 - 1.5 < whole["range_km"] < 3053.8


def test_misuse_is_named(tmp_path):
    with pytest.raises(hj.InputError, match="Use collocation for a glide"):
        hj.optimize(hj.Glide(), method="ddpg")
    with pytest.raises(hj.FlightError, match="needs fuel"):
        hj.optimize(hj.Cruise().replace(fuel_mass=0), method="ddpg")
    with pytest.raises(hj.InputError, match="only to DDPG"):
        hj.optimize(hj.Cruise(), checkpoint=tmp_path / "run.safetensors")
    with pytest.raises(hj.InputError, match="cannot run under jit"):
        jax.jit(lambda mach: hj.optimize(hj.Cruise(mach=mach), method="ddpg").range)(6.0)
