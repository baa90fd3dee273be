"""What a sweep costs: against its bare kernel, on more cores, with more cases, and in memory."""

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

_CHUNKS = (1024, 4096, 16384)


def run(seed):
    """Each number of cores takes a process of its own, since JAX counts them once."""
    cores = sorted(os.sched_getaffinity(os.getppid()))
    one, two = (json.loads(_pinned(cores[:n], "benchmarks.sweeps", str(seed))[0]) for n in (1, 2))
    for name, seconds in one.items():
        bare = seconds.get("bare")
        yield {
            "sweep": name,
            "one core, s": round(seconds["sweep"], 3),
            "over the kernel": f"{seconds['sweep'] / bare - 1:+.0%}" if bare else "",
            "two cores, s": round(two[name]["sweep"], 3),
            "gain": round(seconds["sweep"] / two[name]["sweep"], 2),
            "peak memory, MB": "",
        }
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HYPERJAX_CACHE_DIR"] = folder
        for label, count, suffix in (
            ("cold", 1000, "nc"),
            ("warm", 1000, "nc"),
            ("warm", 1000, "csv"),
        ):
            axes = ("--vary", "altitude_m=20000:30000:1000", "--vary", f"mach=5:7:{count}")
            start = time.perf_counter()
            _, memory = _pinned(
                cores[:2], "hyperjax", "sweep", "cruise", *axes, "--out", f"{folder}/s.{suffix}"
            )
            yield dict.fromkeys(
                ("sweep", "one core, s", "over the kernel", "two cores, s", "gain"), ""
            ) | {
                "sweep": f"command, 1,000,000 cruises to .{suffix}, {label} cache",
                "two cores, s": round(time.perf_counter() - start, 1),
                "peak memory, MB": memory,
            }


def _pinned(cores, *arguments):
    """A module's output, and its peak memory in MB."""
    with subprocess.Popen(
        [sys.executable, "-m", *arguments],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return output, usage.ru_maxrss // 1024


def _times(seed):
    random = np.random.default_rng(seed)

    def cases(count):
        return {name: random.uniform(0.95, 1.05, count) for name in ("lift_scale", "drag_scale")}

    times = {}
    for scenario, counts in ((hj.Cruise(), (10**4, 10**5, 10**6)), (hj.Glide(), (10**4,))):

        @jax.jit
        @jax.vmap
        def kernel(numbers, scenario=scenario):
            flight = hj.simulate(scenario.replace(**numbers))
            return flight.status, flight.results, flight.excess

        for count in counts:
            listed = cases(count)
            works = [lambda: hj.sweep(scenario, listed)]  # noqa: B023
            for size in _CHUNKS:
                chunks = [cases(size) for _ in range(max(count // size, 1))]
                works.append(
                    lambda chunks=chunks: [jax.block_until_ready(kernel(x)) for x in chunks]
                )
            whole, *bare = best_times(works, 6 if count * len(counts) < 10**6 else 3)
            per_flight = min(
                x / (max(count // size, 1) * size) for x, size in zip(bare, _CHUNKS, strict=True)
            )
            times[f"{count:,} {scenario.kind}s"] = {"sweep": whole, "bare": per_flight * count}

    listed = cases(256)

    def optima():
        return hj.sweep(hj.Shuttle(), listed, optimize=True, method=hj.Collocation("20x4"))

    timed(optima)
    return times | {"256 shuttle optima on 20×4": {"sweep": best_times([optima], 2)[0]}}


if __name__ == "__main__":
    print(json.dumps(_times(int(sys.argv[1]))))
