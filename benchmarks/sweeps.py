"""What a sweep costs: against its bare kernel, on more cores, with more cases, and in memory."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time

import jax
import numpy as np

import hyperjax as hj
from benchmarks.timing import best_times, timed

_CHUNKS = (1024, 4096)


def run(seed):
    """Each number of cores takes a process of its own, since JAX counts them once."""
    cores = sorted(os.sched_getaffinity(os.getppid()))
    one, two = (json.loads(_pinned(cores[:n], "benchmarks.sweeps", str(seed))[0]) for n in (1, 2))
    for name, seconds in one.items():
        whole, on_two = seconds["sweep"], two[name]["sweep"]
        over = (f"{whole / seconds[x] - 1:+.0%}" if x in seconds else "" for x in ("bare", "baked"))
        yield _row(name, round(whole, 3), *over, round(on_two, 3), round(whole / on_two, 2), "")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HYPERJAX_CACHE_DIR"] = folder
        axes = ("--vary", "altitude_m=20000:30000:1000", "--vary", "mach=5:7:1000")
        for cache, file in (("cold", "s.nc"), ("warm", "s.nc"), ("warm", "s.csv")):
            start = time.perf_counter()
            _, memory = _pinned(
                cores[:2], "hyperjax", "sweep", "cruise", *axes, "--out", f"{folder}/{file}"
            )
            seconds = round(time.perf_counter() - start, 1)
            yield _row(f"the command to {file}, {cache} cache", "", "", "", seconds, "", memory)


def _row(*cells):
    headings = (
        "sweep",
        "one core, s",
        "over bare",
        "over baked",
        "two cores, s",
        "gain",
        "peak MB",
    )
    return dict(zip(headings, cells, strict=True))


def _pinned(cores, *arguments):
    """A module's output, and its peak memory in MB."""
    own = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    with subprocess.Popen(
        [sys.executable, "-m", *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        os.sched_setaffinity(0, own)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return output, usage.ru_maxrss // 1024


def _each(kernel, chunks):
    return [jax.block_until_ready(kernel(chunk)) for chunk in chunks]


def _times(seed):
    random = np.random.default_rng(seed)

    def cases(count):
        return {name: random.uniform(0.95, 1.05, count) for name in ("lift_scale", "drag_scale")}

    def flown(scenario, numbers):
        flight = hj.simulate(scenario.replace(**numbers))
        return flight.status, flight.results, flight.excess

    def flights(scenario, count):
        bare = functools.partial(jax.jit(jax.vmap(flown, (None, 0))), jax.device_put(scenario))
        baked = jax.jit(jax.vmap(functools.partial(flown, scenario)))
        chunks = {size: [cases(size) for _ in range(count // size)] for size in _CHUNKS}
        works = [functools.partial(hj.sweep, scenario, cases(count))]
        works += [functools.partial(_each, f, x) for f in (bare, baked) for x in chunks.values()]
        whole, *parts = best_times(works, 4 if count >= 10**6 else 8)
        scaled = np.reshape(parts, (2, -1)) * [
            count / (len(x) * size) for size, x in chunks.items()
        ]
        return dict(zip(("sweep", "bare", "baked"), (whole, *scaled.min(axis=1)), strict=True))

    times = {f"{n:,} cruises": flights(hj.Cruise(), n) for n in (10**4, 10**5, 10**6)}
    times["10,000 glides"] = flights(hj.Glide(), 10**4)
    listed = cases(256)

    def optima():
        return hj.sweep(hj.Shuttle(), listed, optimize=True, method=hj.Collocation("20x4"))

    timed(optima)
    return times | {"256 shuttle optima on 20×4": {"sweep": best_times([optima], 8)[0]}}


if __name__ == "__main__":
    print(json.dumps(_times(int(sys.argv[1]))))
