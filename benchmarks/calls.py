"""Single calls as users make them: in Python, and as whole commands."""

import functools
import os
import subprocess
import sys
import tempfile

import jax
import numpy as np

import hyperjax as hj
from benchmarks.timing import best_times, timed

COMMANDS = ("--help", "simulate cruise", "simulate glide", "optimize cruise")


def in_python():
    cruise = hj.Cruise()
    times = np.linspace(0, 1900, 21)
    scheduled = cruise.replace(
        altitude=hj.Schedule(times, 24e3 + times), deflection=hj.Schedule(times, 0.4 - times / 3e4)
    )
    gradient = jax.jit(jax.grad(lambda cruise: hj.simulate(cruise).range))
    ranges = jax.jit(jax.vmap(lambda altitude: hj.simulate(hj.Cruise(altitude=altitude)).range))
    altitudes = np.linspace(20e3, 28e3, 1024)
    spoilt = np.append(altitudes[2:], [np.nan, 30e3])
    search = functools.partial(functools.partial, hj.optimize, cruise)
    calls = {
        "simulate, cruise": functools.partial(hj.simulate, cruise),
        "simulate, glide": functools.partial(hj.simulate, hj.Glide()),
        "simulate, rotating cruise": functools.partial(hj.simulate, hj.RotatingCruise(heading=1)),
        "simulate, rotating flight": functools.partial(hj.simulate, hj.RotatingFlight()),
        "every derivative, 20 segments": functools.partial(gradient, scheduled),
        "1,024 level cruises": functools.partial(ranges, altitudes),
        "the same, one NaN and one infeasible": functools.partial(ranges, spoilt),
        "PSO 30 × 35, fixed": search(mode="fixed", method="pso"),
        "gradient, hybrid (42 numbers)": search(),
        "PSO, hybrid": search(method="pso"),
        "CMA-ES, hybrid": search(method="cmaes"),
    }
    for name, call in calls.items():
        first_s, result = timed(call)
        found = {"range_km": float(result.range) / 1e3} if isinstance(result, hj.Optimum) else {}
        yield {"call": name, "first_s": first_s, "later_s": best_times([call], 7)[0], **found}


def as_commands():
    for command in COMMANDS:
        first_s, later_s = time_command(command.split(), 2)
        yield {"call": f"hyperjax {command}", "first_s": first_s, "later_s": later_s}


def time_command(arguments, rounds):
    """With an empty cache, and the best of `rounds` with a warm one."""
    with tempfile.TemporaryDirectory() as cache:
        call = functools.partial(
            subprocess.run,
            [sys.executable, "-m", "hyperjax", *arguments],
            env=os.environ | {"HYPERJAX_CACHE_DIR": cache},
            capture_output=True,
            check=True,
        )
        return timed(call)[0], best_times([call], rounds)[0]
