"""Where a job's tasks run: on this machine's cores or GPUs, or on a Dask cluster."""

import contextlib
import functools
import itertools
import pickle
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np

from hyperjax.analysis.job import Job
from hyperjax.batches import cores
from hyperjax.errors import InputError
from hyperjax.files.chunks import Arrays
from hyperjax.native import on_cpu
from hyperjax.programs import source_digest

_QUEUED_PER_WORKER = 3
_LEAST_QUEUED_ON_A_CLUSTER = 256
_PATIENCE_S = 0.25


class Workers(NamedTuple):
    submit: Callable[[np.ndarray], Future[list[Arrays]]]
    size: int
    queued: int

    def finished(
        self, tasks: Iterator[np.ndarray], rows: Callable[[np.ndarray], np.ndarray]
    ) -> Generator[tuple[np.ndarray, list[Arrays]] | None]:
        """Each task and its parts as it ends, and None whenever a moment passes without one."""
        running: dict[Future[list[Arrays]], np.ndarray] = {}
        ended: queue.SimpleQueue[Future[list[Arrays]]] = queue.SimpleQueue()
        try:
            while True:
                for task in itertools.islice(tasks, self.queued - len(running)):
                    running[future := self.submit(rows(task))] = task
                    future.add_done_callback(ended.put)
                if not running:
                    return
                try:
                    future = ended.get(timeout=_PATIENCE_S)
                except queue.Empty:
                    yield None
                else:
                    yield running.pop(future), future.result()
        finally:
            for future in running:
                future.cancel()


@contextlib.contextmanager
def on_this_machine(job: Job, threads: int | None) -> Iterator[Workers]:
    """A thread for each core or GPU. JAX releases the interpreter while it computes."""
    chosen = jax.default_device.value
    devices = [chosen] if chosen else jax.local_devices()
    threads = threads or max(len(devices), cores() if on_cpu() else 1)
    # Naming even the only device would compile a program apart from that of a plain call.
    turns = itertools.cycle(devices if len(devices) > 1 else [chosen])
    own, abandoned = threading.local(), threading.Event()

    def take_a_device() -> None:
        own.device = next(turns)

    def work(rows: np.ndarray) -> list[Arrays]:
        with jax.default_device(own.device):
            return [*itertools.takewhile(lambda _: not abandoned.is_set(), job.run(rows))]

    pool = ThreadPoolExecutor(threads, initializer=take_a_device)
    try:
        yield Workers(lambda rows: pool.submit(work, rows), threads, _QUEUED_PER_WORKER * threads)
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def on_a_cluster(job: Job, client: Any) -> Iterator[Workers]:
    """`client` is a Dask client, or the address of a scheduler."""
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise InputError("A cluster needs Dask: install hyperjax with its [dask] extra.") from None

    with contextlib.ExitStack() as stack:
        if isinstance(client, str):
            try:
                client = stack.enter_context(distributed.Client(client, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot reach a Dask scheduler at {client}: {error}") from None
        if not isinstance(client, distributed.Client):
            raise InputError(f"client must be a Dask client or an address, not {client!r}.")
        executor = client.get_executor(pure=False)
        work = functools.partial(_run_remotely, source_digest(), cloudpickle.dumps(job))
        threads = max(sum(client.nthreads().values()), 1)
        queued = max(_QUEUED_PER_WORKER * threads, _LEAST_QUEUED_ON_A_CLUSTER)
        yield Workers(functools.partial(executor.submit, work), threads, queued)


def _run_remotely(digest: str, job: bytes, rows: np.ndarray) -> list[Arrays]:
    if digest != source_digest():
        raise InputError("A worker has another version of hyperjax. Install the same on all.")
    return [*_unpacked(job).run(rows)]


# JAX knows a function by its identity, so a job unpacked anew for each task would compile anew.
_unpacked = functools.lru_cache(maxsize=4)(pickle.loads)
