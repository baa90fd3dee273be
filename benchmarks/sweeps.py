"""What a sweep costs: against its bare kernel, on more cores, with more cases, and in memory."""

import functools
import json
import sys

import jax
import numpy as np

import hyperjax as hj
from benchmarks.timing import best_times, empty_cache, in_a_process, timed

_CHUNKS = (1024, 4096)


def run(seed):
    """Each number of cores takes a process of its own, since JAX counts them once."""
    one, two = (json.loads(in_a_process("benchmarks.sweeps", seed, cores=n).output) for n in (1, 2))
    for name, seconds in one.items():
        whole, on_two = seconds["sweep"], two[name]["sweep"]
        over = (f"{whole / seconds[x] - 1:+.0%}" if x in seconds else "" for x in ("bare", "baked"))
        yield _row(name, round(whole, 3), *over, round(on_two, 3), round(whole / on_two, 2), "")
    with empty_cache() as folder:
        axes = ("--vary", "altitude_m=20000:30000:1000", "--vary", "mach=5:7:1000")
        for cache, file in (("cold", "s.nc"), ("warm", "s.nc"), ("warm", "s.csv")):
            done = in_a_process(
                "hyperjax", "sweep", "cruise", *axes, "--out", folder / file, cores=2
            )
            name = f"the command to {file}, {cache} cache"
            yield _row(name, "", "", "", round(done.seconds, 1), "", done.peak_mb)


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
