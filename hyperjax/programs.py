"""Jitted functions that the command line can keep on disk, already traced.

JAX's own cache skips compiling but not tracing, which takes about as long. A kept program is
known by this package's source, so keeping is only for runs that hold no user's function.
"""

import contextlib
import functools
import hashlib
import os
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from hyperjax.errors import InputError
from hyperjax.files.atomic import write_atomically
from hyperjax.files.results import origin
from hyperjax.model import is_traced

LOADING_EVENT = "/hyperjax/compile/load_program"
_DIGEST_SIZE = hashlib.sha256().digest_size
_folder: Path | None = None
_one_thread_traces = threading.RLock()


def keep_programs_in(folder: Path | None) -> None:
    global _folder
    _folder = folder


def program(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jax.jit`, with positional arguments traced and keyword-only ones static."""
    code = function.__code__
    static = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    jitted = jax.jit(function, static_argnames=static)

    @functools.wraps(function)
    def call(*arguments: Any, **settings: Any) -> Any:
        if _folder is None or is_traced(arguments):
            return jitted(*arguments, **settings)
        leaves, structure = jax.tree.flatten(arguments)
        leaves = [np.asarray(leaf) for leaf in leaves]
        shapes = tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves)
        with _one_thread_traces:
            kept = _kept(_folder, function, structure, shapes, tuple(settings.items()))
        return kept(*leaves)

    return call


def returned_by_programs[Record: type](record: Record) -> Record:
    jax.export.register_namedtuple_serialization(record, serialized_name=record.__name__)
    return record


@functools.cache
def _kept(folder: Path, function: Any, structure: Any, shapes: Any, settings: Any) -> Any:
    start = time.time()
    signature = without_addresses(f"{function.__qualname__} {structure} {shapes} {settings}")
    path = folder / f"{hashlib.sha256((_fingerprint() + signature).encode()).hexdigest()}.program"
    serialised = _read(path)
    if serialised is None:

        def flat(*leaves: Any) -> Any:
            return function(*jax.tree.unflatten(structure, leaves), **dict(settings))

        serialised = bytes(jax.export.export(jax.jit(flat))(*shapes).serialize())
        with contextlib.suppress(InputError):
            write_atomically(path, hashlib.sha256(serialised).digest() + serialised)
    kept = jax.jit(jax.export.deserialize(bytearray(serialised)).call)
    jax.monitoring.record_event_time_span(LOADING_EVENT, start, time.time())
    return kept


def _read(path: Path) -> bytes | None:
    """The program at `path`, unless it is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    digest, serialised = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
    return serialised if hashlib.sha256(serialised).digest() == digest else None


@functools.cache
def _fingerprint() -> str:
    """Everything but its arguments on which a traced program depends."""
    switches = sorted(item for item in os.environ.items() if item[0].startswith(("JAX_", "EQX_")))
    return f"{source_digest()} {origin()} {switches} {jax.default_backend()}"


@functools.cache
def source_digest() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return hashlib.sha256(b"".join(sources)).hexdigest()


def without_addresses(text: str) -> str:
    """The text of an object, less what differs from one process to the next."""
    return re.sub(r" at 0x\w+", "", text)
