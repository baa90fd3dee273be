"""Splitting wall time into getting ready and working."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any, Self


class Clock:
    def __init__(self) -> None:
        self._start = time.time()
        self._preparing: list[tuple[float, float]] = []

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        start = time.time()
        yield
        self._preparing.append((start, time.time()))

    @contextlib.contextmanager
    def listening(self) -> Iterator[Self]:
        """To what JAX traces and compiles."""
        import jax

        jax.monitoring.register_event_time_span_listener(self._on_jax_event)
        try:
            yield self
        finally:
            jax.monitoring.unregister_event_time_span_listener(self._on_jax_event)

    def _on_jax_event(self, event: str, start_time: float, end_time: float, **_: Any) -> None:
        if "/compile/" in event:
            self._preparing.append((start_time, end_time))

    def read(self) -> dict[str, float]:
        """Seconds of imports, tracing and compilation, whose spans nest, and of all the rest."""
        preparing = covered_until = 0.0
        for start, end in sorted(self._preparing):
            preparing += max(0.0, end - max(start, covered_until))
            covered_until = max(covered_until, end)
        return {"compile_s": preparing, "run_s": time.time() - self._start - preparing}
