"""Telling the user how far a long call has come."""

import contextlib
import sys
from collections.abc import Callable, Iterator

type Report = Callable[[str], None]
"""Is told of each stage as it begins."""


def silent(stage: str) -> None:
    pass


@contextlib.contextmanager
def progress_line(report: Report | None) -> Iterator[Report]:
    """`report`, or else a line that is rewritten and at last erased, in a terminal or notebook."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if report is not None or not watched:
        yield report or silent
        return
    width = 0

    def show(stage: str) -> None:
        nonlocal width
        width = max(width, len(stage))
        print(stage.ljust(width), end="\r", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            show("")
