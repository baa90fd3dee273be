"""How far and how soon DDPG learns, and how the glide's policies fare."""

import time

import numpy as np

import hyperjax as hj
from benchmarks.timing import timed

BOUNDS = {"varying": 3053.77e3, "hybrid": 3074.39e3}
TARGET = BOUNDS["hybrid"] - 5e3
SEEDS = 5


def _spread(values, digits):
    low, middle, high = (
        f"{x:.{digits}f}" for x in np.percentile(values, [0, 50, 100], method="nearest")
    )
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle


def _runs(label, mode, method, seeds):
    environment = hj.cruise_environment(hj.Cruise(), mode)
    compiling, _ = timed(lambda: hj.train(environment, method.replace(target=-1e300)))
    times, optima = zip(
        *(
            timed(lambda s=s: hj.optimize(hj.Cruise(), mode=mode, method=method, seed=s))
            for s in seeds
        ),
        strict=True,
    )
    summaries = [best.training.summary() for best in optima]
    return {
        "settings": label,
        "mode": mode,
        "km short of the bound": _spread([(BOUNDS[mode] - x.range) / 1e3 for x in optima], 2),
        "last mean reward": _spread([x["mean_reward"] for x in summaries], 2),
        "episodes": _spread([x["episodes"] for x in summaries], 0),
        "run (s)": f"{np.median(times):.0f}",
        "compile (s)": f"{compiling:.0f}",
    }


def ddpg(seed):
    seeds = range(seed, seed + SEEDS)
    for mode in BOUNDS:
        yield _runs("default", mode, hj.DDPG(), seeds)
        yield _runs("plain network", mode, hj.DDPG(network="plain"), seeds)
    yield _runs("discount 0.99", "hybrid", hj.DDPG(discount=0.99), seeds)


def published(seed):
    """One seed each, to the 2,500 episodes in which the paper's 21 numbers converge."""
    for mode in BOUNDS:
        for network in ("residual", "plain"):
            method = hj.DDPG.published(network=network, episodes=2500)
            yield _runs(f"published, {network}", mode, method, [seed])


def agents(seed):
    from benchmarks.with_agents import Peer

    method, environment = hj.DDPG(target=TARGET), hj.cruise_environment(hj.Cruise())
    hj.train(environment, method.replace(target=-1e300))

    def own(seed):
        seconds, training = timed(lambda: hj.train(environment, method, seed=seed))
        return seconds, float(training.run.best.score)

    def peer(library, compact, rate):
        race = Peer(library, environment, method, compact, floor=-1.0).race
        return lambda seed: race(seed, TARGET, rate)

    racers = {
        "hyperjax": own,
        "SBX": peer("SBX", False, 1e-4),
        "Stable-Baselines3": peer("Stable-Baselines3", False, 1e-3),
        "SBX, 4 actions": peer("SBX", True, 3e-4),
    }
    results = np.array([[race(s) for race in racers.values()] for s in range(seed, seed + SEEDS)])
    seconds, ranges = results.transpose(2, 1, 0)
    for name, spent, best in zip(racers, seconds, ranges, strict=True):
        yield {
            "agent": name,
            "seeds that got there": f"{(best >= TARGET).sum()} of {SEEDS}",
            "seconds": _spread(spent, 1),
            "× hyperjax": f"{np.median(spent) / np.median(seconds[0]):.1f}",
        }


def policies(seed):
    from hyperjax.studies.glide_policies import decision_time

    glide = hj.Glide(heat_limit=2.8e6)
    start = time.perf_counter()

    def report(stage):
        if "closed loop" not in stage:
            print(f"{time.perf_counter() - start:5.0f} s  {stage}", flush=True)

    trained = hj.train_policies(glide, flights=1000, seed=seed, report=report)
    report("Done")
    summary = trained.summary()
    print(summary["libraries"], summary["networks"], sep="\n")
    decisions = {name: f"{1e6 * decision_time(trained, name):.0f}" for name in trained.policies}
    for name, marks in summary["trial"]["controllers"].items():
        yield {
            "controller": name,
            **{count: summary["trial"][count] for count in ("infeasible", "unsolved")},
            **{mark: f"{x:.4g}" for mark, x in marks.items()},
            "decision (µs)": decisions.get(name, ""),
        }
