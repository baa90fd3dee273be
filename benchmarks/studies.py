"""Each study as a whole command, with an empty cache and then a warm one."""

import tempfile

from benchmarks.calls import time_command


def run(seed):
    for kind in ("cruise", "glide"):
        with tempfile.TemporaryDirectory() as folder:
            first_s, later_s = time_command(
                ["study", kind, "--seed", str(seed), "--out", folder], 1
            )
        yield {"study": kind, "first (s)": round(first_s), "later (s)": round(later_s)}
