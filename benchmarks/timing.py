import time

import jax


def timed(work):
    start = time.perf_counter()
    result = jax.block_until_ready(work())
    return time.perf_counter() - start, result


def best_times(works, rounds):
    """Each one's best time. They take turns, so that a busy spell slows them all alike."""
    times = [[timed(work)[0] for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]
