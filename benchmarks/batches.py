"""Batches of flights against numba and SciPy, each at the loosest tolerance that meets an error."""

import functools
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np

from benchmarks.timing import TOLERANCES, best_times, timed
from benchmarks.with_numba import METHODS
from benchmarks.workloads import workloads

WORST_ERRORS = (1.0, 0.01)
SCIPY_SAMPLE = 32


def run(size, seed, cores):
    pool = ThreadPoolExecutor(cores)
    for workload in workloads(size, seed):
        yield from _compare(workload, pool, cores)


def _compare(workload, pool, cores):
    shares = list(zip(*(np.array_split(x, cores) for x in workload.cases), strict=True))

    def on_every_core(fly):
        return lambda tolerance: np.concatenate(
            list(pool.map(lambda share: np.asarray(fly(share, tolerance)), shares))
        )

    def scipy(method, count, tolerance):
        flights = zip(*(x[:count] for x in workload.cases), strict=True)
        return np.array([workload.scipy(*flight, method, tolerance) for flight in flights])

    def numba(method):
        return on_every_core(lambda share, tolerance: workload.numba(method)(*share, tolerance))

    jitted = jax.jit(jax.vmap(workload.hyperjax, (None, *[0] * len(workload.cases))))
    ours = on_every_core(lambda share, tolerance: jitted(tolerance, *share))
    compile_s, _ = timed(lambda: jitted(1e-6, *shares[0]))
    workload.numba.cache_clear()
    numba_compile_s, reference = timed(lambda: numba("DOP853")(1e-14))

    def error(result):
        return float(abs(result - reference[: len(result)]).max())

    def fastest(solvers, worst_error):
        """The name and tolerance of the quickest way to meet `worst_error`."""
        settings, quickest = {}, np.inf
        for name, solver in solvers.items():
            solver(1e-8)
            for tolerance in TOLERANCES[8:]:
                try:
                    seconds, result = timed(functools.partial(solver, tolerance))
                except ValueError:  # A wild step at a loose tolerance leaves Python's sqrt no root.
                    continue
                if error(result) <= worst_error:
                    settings[name, tolerance] = functools.partial(solver, tolerance)
                    quickest = min(quickest, seconds)
                    break
                if seconds > 3 * quickest:
                    break
        return min(zip(best_times(settings.values(), 3), settings, strict=True))[1]

    for worst_error in WORST_ERRORS:
        _, our_tolerance = fastest({"hyperjax": ours}, worst_error)
        numba_method, numba_tolerance = fastest({m: numba(m) for m in METHODS}, worst_error)
        samples = {
            m: functools.partial(scipy, m, SCIPY_SAMPLE) for m in ("DOP853", "RK45", "LSODA")
        }
        scipy_method, scipy_tolerance = fastest(samples, worst_error)

        rivals = [
            functools.partial(ours, our_tolerance),
            functools.partial(numba(numba_method), numba_tolerance),
        ]
        our_s, numba_s = best_times(rivals, 15)
        scipy_s, scipy_result = timed(functools.partial(scipy, scipy_method, None, scipy_tolerance))
        while error(scipy_result) > worst_error:  # The sample may miss the batch's hardest flight.
            scipy_tolerance /= 10**0.25
            scipy_s, scipy_result = timed(
                functools.partial(scipy, scipy_method, None, scipy_tolerance)
            )
        scipy_s /= cores  # It holds the interpreter's lock, so it is credited with ideal scaling.
        yield {
            "workload": workload.name,
            "worst_error_m": worst_error,
            "hyperjax": {
                "run_s": our_s,
                "compile_s": compile_s,
                "tolerance": our_tolerance,
                "error_m": error(rivals[0]()),
            },
            "numba": {
                "run_s": numba_s,
                "compile_s": numba_compile_s,
                "method": numba_method,
                "tolerance": numba_tolerance,
                "error_m": error(rivals[1]()),
            },
            "scipy": {
                "run_s": scipy_s,
                "method": scipy_method,
                "tolerance": scipy_tolerance,
                "error_m": error(scipy_result),
            },
            "times_numba": numba_s / our_s,
            "times_scipy": scipy_s / our_s,
        }
