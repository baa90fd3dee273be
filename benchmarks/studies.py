"""Each study as a whole command."""

from benchmarks.waits import wait_for


def run(seed):
    for kind in ("cruise", "glide"):
        yield wait_for(f"study {kind} --seed {seed} --out study", 1)
