"""Every feature, small and then large, through Python and the command line, each in a process."""

import contextlib
import functools
import io
import json
import resource
import sys
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

import hyperjax as hj
from benchmarks.tabulated import write_scenarios
from benchmarks.timing import best_times, empty_cache, in_a_process, shown, timed


class Feature(NamedTuple):
    kind: str
    unit: str
    sizes: tuple[int, int]
    prepare: Callable
    """From a scenario and a size to the call that is timed."""
    command: str
    """With `{size}`, and `{knots}` for a schedule of that many."""


def _knots(size):
    times = np.linspace(0, 1800, size).round(1)
    return {"time_s": times.tolist(), "values": (11 + np.sin(times / 300)).round(3).tolist()}


def _scheduled(scenario, size):
    times, degrees = _knots(size).values()
    control = "alpha" if scenario.kind == "glide" else "deflection"
    return scenario.replace(**{control: hj.Schedule(times, np.radians(degrees))})


def _of_schedule(function):
    return lambda scenario, size: functools.partial(function, _scheduled(scenario, size))


def _calling(name, options):
    return lambda scenario, size: functools.partial(getattr(hj, name), scenario, **options(size))


def _axis(size):
    return {"drag_scale": np.linspace(0.9, 1.1, size)}


def _of_sweep(function):
    return lambda scenario, size: functools.partial(function, hj.sweep(scenario, **_axis(size)))


def _draw(swept):
    hj.plot_sweep(swept).savefig(io.BytesIO())


def _search(method):
    call = _calling("optimize", lambda size: {"method": method, "segments": size})
    command = f"optimize --method {method} --segments {{size}}"
    return Feature("cruise", "segments", (4, 30), call, command)


_FLY_NOTHING = ("save", "plot")
_SWEEP = "sweep --vary drag_scale=0.9:1.1:{size} --out swept"
FEATURES = {
    "simulate cruise": Feature(
        "cruise",
        "knots",
        (2, 2000),
        _of_schedule(hj.simulate),
        "simulate --set deflection_deg={knots}",
    ),
    "simulate glide": Feature(
        "glide", "knots", (2, 2000), _of_schedule(hj.simulate), "simulate --set alpha_deg={knots}"
    ),
    "gradient": Feature(
        "cruise",
        "knots",
        (2, 500),
        _of_schedule(jax.jit(jax.grad(lambda cruise: hj.simulate(cruise).range))),
        "sensitivity --to deflection --set deflection_deg={knots}",
    ),
    "gradient search": _search("gradient"),
    "PSO": _search("pso"),
    "CMA-ES": _search("cmaes"),
    "collocation": Feature(
        "glide",
        "intervals",
        (20, 200),
        _calling("optimize", lambda size: {"method": hj.Collocation(f"{size}x4")}),
        "optimize --mesh {size}x4",
    ),
    "sweep": Feature("glide", "cases", (100, 10_000), _calling("sweep", _axis), f"{_SWEEP}.nc"),
    "sensitivity": Feature(
        "glide",
        "knots",
        (2, 200),
        _of_schedule(hj.sensitivity),
        "sensitivity --set alpha_deg={knots}",
    ),
    "DDPG": Feature(
        "cruise",
        "episodes",
        (320, 10_000),
        _calling("optimize", lambda size: {"method": hj.DDPG(episodes=size)}),
        "optimize --method ddpg --episodes {size}",
    ),
    "policy": Feature(
        "glide",
        "trial flights",
        (10, 200),
        _calling("train_policies", lambda size: {"flights": size, "improvements": 0}),
        "policy --improvements 0 --flights {size}",
    ),
    "save": Feature(
        "cruise", "cases", (100, 200_000), _of_sweep(lambda x: hj.save(x, "s.csv")), f"{_SWEEP}.csv"
    ),
    "plot": Feature(
        "cruise", "cases", (100, 200_000), _of_sweep(_draw), f"{_SWEEP}.nc --plot s.png"
    ),
}


def run(seed):
    for name, feature in FEATURES.items():
        sources = {"formulas": feature.kind}
        if name not in _FLY_NOTHING:
            sources["tables"] = f"{feature.kind}.toml"
        for vehicle, source in sources.items():
            with empty_cache() as folder:
                write_scenarios(folder)
                calls = json.loads(in_a_process(__name__, name, source, folder).output)
                for size, call in zip(feature.sizes, calls, strict=True):
                    row = {"feature": name, "vehicle": vehicle, "size": f"{size:,} {feature.unit}"}
                    row |= call | _as_command(feature, source, size, folder)
                    print(*row.values(), sep=" | ", file=sys.stderr, flush=True)
                    yield row


def _as_command(feature, source, size, folder):
    knots = "{{time_s={time_s},values={values}}}".format(**_knots(min(size, 2000)))
    words = (word.format(size=size, knots=knots) for word in feature.command.split())
    command = functools.partial(
        in_a_process, "hyperjax", next(words), source, *words, folder=folder
    )
    first, later = command(), command()
    times = {"command, first": shown(first.seconds), "warm": shown(later.seconds)}
    return times | {"peak MB": first.peak_mb}


def _as_calls(feature, scenario):
    for size in feature.sizes:
        call = feature.prepare(scenario, size)
        first, second = timed(call)[0], timed(call)[0]
        steady = min(second, *best_times([call], 5)) if second < 0.3 else second
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        yield {"call, first": shown(first), "steady": shown(steady), "MB": peak}


if __name__ == "__main__":
    name, source, folder = sys.argv[1:]
    with contextlib.chdir(folder):
        print(json.dumps([*_as_calls(FEATURES[name], hj.read_scenario(source))]))
