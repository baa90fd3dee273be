"""A GPU against every core of its host. Give `--cores` their number."""

import functools
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np

import hyperjax as hj
from benchmarks import optima
from benchmarks.timing import best_times, loosest, shown, timed
from benchmarks.with_numba import METHODS
from benchmarks.workloads import workloads
from hyperjax.batches import cores

_FLIGHTS, _SAMPLE, _WORST_ERROR, _SOLVES = 2**20, 1024, 1.0, 4096


def run(seed):
    if jax.default_backend() == "cpu":
        sys.exit("JAX finds no GPU.")
    return [*_flights(seed), *_solves(seed), *_calls()]


def _row(work, gpu_s, rival, rival_s, compile_s, note=""):
    times = {"GPU": shown(gpu_s), "rival": rival, "its time": shown(rival_s)}
    ratio = float(f"{rival_s / gpu_s:.2g}")
    row = {"work": work, **times, "× rival": ratio, "compile": shown(compile_s), "note": note}
    print(*row.values(), sep=" | ", file=sys.stderr, flush=True)
    return row


def _flights(seed):
    """From NumPy arrays to NumPy arrays. Tolerances are chosen on a sample of the batch."""
    return map(_against_numba, workloads(_FLIGHTS, seed))


def _against_numba(workload):
    sample = [x[:_SAMPLE] for x in workload.cases]
    exact = workload.numba("DOP853")(*sample, 1e-14)
    jitted = jax.jit(jax.vmap(workload.hyperjax, (None, *[0] * len(sample))))
    compile_s, _ = timed(lambda: jitted.lower(1e-6, *workload.cases).compile())
    tolerance = loosest(lambda x: jitted(x, *workload.cases)[:_SAMPLE], exact, _WORST_ERROR).args[0]
    peers = [
        loosest(functools.partial(workload.numba(method), *sample), exact, _WORST_ERROR)
        for method in METHODS
    ]
    peer = peers[np.argmin(best_times(peers, 3))]
    shares = [*zip(*(np.array_split(x, 8 * cores()) for x in workload.cases), strict=True)]

    def ours():
        return np.asarray(jitted(tolerance, *workload.cases))

    def theirs():
        with ThreadPoolExecutor(cores()) as pool:
            return [*pool.map(lambda share: peer.func(*share, peer.args[-1]), shares)]

    our_s, peer_s = best_times([ours, theirs], 2)
    gap = abs(ours() - np.concatenate(theirs())).max()
    name = f"{_FLIGHTS:,} flights: {workload.name}"
    return _row(name, our_s, "numba", peer_s, compile_s, f"at most {gap:.1f} m apart")


def _solves(seed):
    """IPOPT runs on one core, and is credited with ideal scaling to all."""
    for start in optima.CASES:
        raced = optima.race("shuttle", start, _SOLVES, seed)
        ours, peer = raced["hyperjax"], raced["casadi"]
        our_s, peer_s = _SOLVES * ours["solve_s"], _SOLVES * peer["solve_s"] / cores()
        note = f"{ours['failed']} failed; objectives {raced['worst_gap']:.0e} apart"
        name = f"{_SOLVES:,} solves: {raced['workload']}"
        yield _row(name, our_s, "IPOPT", peer_s, ours["compile_s"], note)


def _calls():
    calls = {"simulate, glide": functools.partial(hj.simulate, hj.Glide())}
    for count in (10**4, 10**6):
        axis = np.linspace(0.9, 1.1, count)
        calls[f"sweep, {count:,} glides"] = functools.partial(hj.sweep, hj.Glide(), drag_scale=axis)
    calls["optimize, shuttle on 20×4"] = functools.partial(
        hj.optimize, hj.Shuttle(), method=optima.METHOD
    )
    for name, call in calls.items():
        works = [jax.default_device(jax.devices(x)[0])(call) for x in ("gpu", "cpu")]
        first_s, _ = (timed(work)[0] for work in works)
        gpu_s, cpu_s = best_times(works, 2)
        yield _row(name, gpu_s, "hyperjax on the CPU", cpu_s, first_s - gpu_s)
