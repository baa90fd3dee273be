"""Running a compiled function over many cases."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_chunks(batched: Callable[[Any], Any], cases: Any, size: int) -> Any:
    """`batched(cases)`, from chunks of one size, so that it compiles once and uses every core."""
    count = len(jax.tree.leaves(cases)[0])

    def chunk(first: int) -> Any:
        rows = np.minimum(first + np.arange(size), count - 1)
        return jax.device_get(batched(jax.tree.map(lambda x: x[rows], cases)))

    results = [chunk(0)]
    pool = ThreadPoolExecutor(cores())
    try:
        results += pool.map(chunk, range(size, count, size))
    finally:
        pool.shutdown(cancel_futures=True)
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)
