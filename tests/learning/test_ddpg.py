from itertools import pairwise
from pathlib import Path

import equinox as eqx
import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import hyperjax as hj
from hyperjax.learning.checkpoint import Checkpoint
from hyperjax.learning.networks import count_weights
from hyperjax.learning.replay import Replay
from tests.probe import LEARNER, Probe

STARTS = np.array([[-1.0, 0], [1.0, 0]])


def values(training):
    return [training.value((0, sign, None)) for sign in (-1.0, 1.0)]


@pytest.mark.parametrize(
    ("rules", "value"),
    [({"length": 1}, 1), ({"length": 2, "clock": 1}, 1.5), ({"length": np.inf}, 2)],
    ids=["ends at once", "ends later", "times out"],
)
def test_an_end_stops_the_value_and_a_time_out_does_not(rules, value):
    np.testing.assert_allclose(values(hj.train(Probe(**rules), LEARNER)), value, atol=0.03)


def test_a_value_is_the_mean_of_a_random_reward():
    np.testing.assert_allclose(values(hj.train(Probe(chance=0.25), LEARNER)), 0.25, atol=0.1)


@pytest.mark.parametrize("rules", [{}, {"delay": 1, "length": 2, "clock": 1}], ids=["now", "later"])
def test_the_actor_finds_the_best_action(rules):
    actions = [hj.train(Probe(aim=0.5, **rules), LEARNER, seed=s).act(STARTS) for s in range(5)]
    np.testing.assert_allclose(np.median(actions, 0)[:, 0], [-0.5, 0.5], atol=0.08)


def test_each_stopping_rule():
    def stop(**settings):
        summary = hj.train(Probe(), LEARNER.replace(**settings)).summary()
        return summary["stopped_by"], summary["episodes"]

    assert stop() == ("episodes", 1600)
    assert stop(target=1) == ("target", 16)
    assert stop(settled=1e-4) == ("settled", 208)


def test_seeds_repeat_and_differ():
    first, again, other = (hj.train(Probe(aim=0.5), LEARNER, seed=s).rewards for s in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def interrupt(stage):
    raise KeyboardInterrupt


def test_a_broken_run_resumes_to_the_same_result(tmp_path):
    probe, path = Probe(aim=0.5), tmp_path / "run.safetensors"
    for _ in range(9):
        with pytest.raises(KeyboardInterrupt):
            hj.train(probe, LEARNER, checkpoint=path, report=interrupt)
    stages = []
    resumed = hj.train(probe, LEARNER, checkpoint=path, report=stages.append)
    assert stages[0].startswith("Episode 160 of")
    jax.tree.map(np.testing.assert_array_equal, resumed.run, hj.train(probe, LEARNER).run)

    saved = path.read_bytes()
    for arguments, seed, cause in [
        ((probe, LEARNER), 1, "seed is 0, not 1"),
        ((probe, LEARNER.replace(discount=0.6)), 0, "discount is 0.5, not 0.6"),
        ((Probe(aim=0.4), LEARNER), 0, "aim is 0.5, not 0.4"),
    ]:
        with pytest.raises(hj.InputError, match=cause):
            hj.train(*arguments, seed=seed, checkpoint=path)
    assert path.read_bytes() == saved
    path.write_bytes(saved[:-9])
    with pytest.raises(hj.InputError, match="damaged"):
        hj.train(probe, LEARNER, checkpoint=path)


def test_a_checkpoint_of_format_1_still_resumes(tmp_path):
    path, stages = tmp_path / "run.safetensors", []
    path.write_bytes(
        (Path(__file__).parents[1] / "data/checkpoint-format-1.safetensors").read_bytes()
    )
    training = hj.train(Probe(aim=0.5), LEARNER, checkpoint=path, report=stages.append)
    assert stages[0].startswith("Episode 64 of") and np.isfinite(training.rewards).all()
    assert training.rewards[-100:].mean() > training.rewards[:48].mean() + 0.2


def test_a_checkpoint_sees_static_fields(tmp_path):
    class Named(Probe):
        name: str = eqx.field(static=True)

        def __init__(self, name):
            self.rules, self.name = Probe().rules, name

    path = tmp_path / "run.safetensors"
    Checkpoint(path, LEARNER, Named("one"), 0).save({})
    with pytest.raises(hj.InputError, match="name is 'one', not 'other'"):
        Checkpoint(path, LEARNER, Named("other"), 0).resumed({})


def test_a_faulty_environment_is_named():
    class Flat(Probe):
        def observe(self, state):
            return state[1]

    with pytest.raises(hj.InputError, match="observe must return a vector"):
        hj.train(Flat(), LEARNER)
    with pytest.raises(hj.InputError, match="not finite in episode 1"):
        hj.train(Probe(aim=np.nan), LEARNER)


def test_the_published_networks():
    def weights_of(actions, **settings):
        actor, critic = hj.DDPG.published(**settings).networks(actions)
        key, seen = jax.random.key(0), np.zeros(4, np.float32)
        return jax.eval_shape(
            lambda: (actor.init(key, seen), critic.init(key, seen, np.zeros(actions)))
        )

    def stack(*widths):
        return sum((a + 1) * b for a, b in pairwise(widths))

    actor, critic = map(count_weights, weights_of(21))
    assert actor == stack(4, 512, 384, 256, 192, 128, 64, 21) + 256 * 128
    joined = stack(192 + 128, 384, 320, 256, 192, 128, 64, 1) + 256 * 128
    assert critic == stack(4, 384, 256, 192) + stack(21, 192, 128) + joined
    assert count_weights(weights_of(42, network="plain")) == pytest.approx(1e5, rel=0.05)


def test_the_actor_is_the_papers_equation_17():
    actor, _ = LEARNER.networks(3)
    seen = np.float32([0.3, -0.8])
    shapes, generator = (
        jax.eval_shape(actor.init, jax.random.key(0), seen),
        np.random.default_rng(0),
    )
    weights = jax.tree.map(lambda x: generator.normal(0, 0.25, x.shape), shapes)
    layers, h = weights["params"]["hidden"], [seen]
    for index in range(6):
        layer = layers[f"layer_{index}"]
        h.append(np.maximum(h[-1] @ layer["kernel"] + layer["bias"], 0))
        if index == 4:
            h[5] = h[5] + h[3] @ layers["skip"]["kernel"]
    output = weights["params"]["output"]
    expected = np.tanh(h[6] @ output["kernel"] + output["bias"])
    np.testing.assert_allclose(jax.jit(actor.apply)(weights, seen), expected, 1e-6)


def test_the_replay_keeps_the_latest_rows():
    generator, replay, added = np.random.default_rng(0), Replay.empty(np.zeros(()), 7), []
    add, sample = jax.jit(Replay.add), jax.jit(lambda x: x.sample(jax.random.key(0), 200))
    for share in np.linspace(0.3, 1, 8):
        rows, wanted = generator.normal(size=10), generator.random(10) < share
        replay, added = add(replay, rows, wanted), [*added, *rows[wanted]]
        assert set(sample(replay).tolist()) == set(added[-7:])


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_gymnasium_tells_an_end_from_a_time_out():
    for length, flags in [(3, (True, False)), (9, (False, True))]:
        environment = Probe(length=length).to_gymnasium()
        check_env(environment, skip_render_check=True)
        environment.reset(seed=0)
        steps = [environment.step([0.0]) for _ in range(3)]
        assert [step[2:4] for step in steps] == [(False, False), (False, False), flags]
        assert steps[-1][-1] == {"score": 3}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"network": "resnet"}, "Unknown network"),
        ({"episodes": 0}, "episodes is 0"),
        ({"discount": 1.5}, "discount is 1.5"),
        ({"width": float("nan")}, "width is nan"),
        ({"decisions": 1.5}, "decisions is 1.5"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(hj.InputError, match=cause):
        hj.DDPG(**settings)
