import contextlib
import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jax

TOLERANCES = [10 ** (-n / 4) for n in range(12, 53)]
# A process's peak memory starts at its parent's, so a small one stands between.
_LAUNCHER = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))"""


def timed(work):
    start = time.perf_counter()
    result = jax.block_until_ready(work())
    return time.perf_counter() - start, result


def best_times(works, rounds):
    """Each one's best time. They take turns, so that a busy spell slows them all alike."""
    times = [[timed(work)[0] for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def loosest(solver, exact, worst_error):
    """`solver` at the loosest tolerance that keeps it within `worst_error` of the exact answer."""
    meets = (x for x in TOLERANCES if abs(solver(x) - exact).max() <= worst_error)
    return functools.partial(solver, next(meets))


class Process(NamedTuple):
    seconds: float
    peak_mb: int
    output: str


def in_a_process(*arguments, cores=None, folder=None, exit_status=0):
    """`python -m` with these arguments, on the first `cores` of those that the run began with."""
    own = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(os.getppid()))[:cores] if cores else own)
    command = [sys.executable, "-Sc", _LAUNCHER, sys.executable, "-m", *map(str, arguments)]
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, cwd=folder))
    os.sched_setaffinity(0, own)
    assert done.returncode == exit_status, done.stderr.decode()
    return Process(seconds, int(done.stderr.split()[-1]) // 1024, done.stdout.decode())


@contextlib.contextmanager
def empty_cache():
    """For the commands that start meanwhile. Gives a folder for their files."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, HYPERJAX_CACHE_DIR=f"{folder}/cache"),
    ):
        yield Path(folder)


def shown(seconds):
    if seconds >= 1:
        return f"{seconds:.{int(seconds < 20)}f} s"
    return f"{float(f'{seconds * 1e3:.2g}'):g} ms"
