"""Collecting a job's numbers from its workers, and from the chunks that an earlier run kept."""

import time
from collections.abc import Callable

import numpy as np

from hyperjax.analysis.cases import Cases
from hyperjax.analysis.job import Job
from hyperjax.analysis.workers import Workers
from hyperjax.files.chunks import Arrays, Chunks
from hyperjax.progress import Report

_KEEP_EVERY_S, _REPORT_EVERY_S = 0.5, 2.0


class _Table:
    """Each output of each case, NaN until it is known."""

    def __init__(self, total: int) -> None:
        self.columns: Arrays = {"status": np.zeros(total, np.int8)}
        self.done = np.zeros(total, bool)

    @property
    def count(self) -> int:
        return int(self.done.sum())

    def put(self, indices: np.ndarray, part: Arrays) -> None:
        for name, values in part.items():
            if name not in self.columns:
                self.columns[name] = np.full((self.done.size, *values.shape[1:]), np.nan)
            self.columns[name][indices] = values
        self.done[indices] = True

    def take(self, indices: np.ndarray) -> Arrays:
        return {name: values[indices] for name, values in self.columns.items()}


def gather(
    job: Job, cases: Cases, workers: Workers, chunks: Chunks | None, report: Report
) -> Arrays:
    table, unkept = _Table(cases.total), list[np.ndarray]()
    for chunk in chunks.read() if chunks else ():
        table.put(chunk.pop("index"), chunk)
    if table.count:
        report(f"Resuming with {table.count:,} of {cases.total:,} cases done")

    def keep() -> None:
        if chunks and unkept:
            indices = np.concatenate(unkept)
            chunks.write(table.take(indices) | {"index": indices})
        unkept.clear()

    time_to_keep, time_to_report = _every(_KEEP_EVERY_S), _every(_REPORT_EVERY_S)
    ends = workers.finished(job.tasks(cases, table.done, workers.size), cases.rows)
    try:
        for end in ends:
            if end is not None:
                task, parts = end
                for part in parts:
                    indices, task = np.split(task, [len(part["status"])])
                    table.put(indices, part)
                unkept.append(end[0])
            if time_to_keep():
                keep()
            if end is not None and time_to_report():
                report(f"{table.count:,} of {cases.total:,} cases done")
    finally:
        ends.close()
        keep()
    return table.columns


def _every(seconds: float) -> Callable[[], bool]:
    last = time.monotonic()

    def due() -> bool:
        nonlocal last
        if time.monotonic() - last < seconds:
            return False
        last = time.monotonic()
        return True

    return due
