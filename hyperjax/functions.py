"""A user's functions as immutable pytrees, fit to pass through `jax.jit`."""

import hashlib
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from hyperjax.errors import InputError

_recording: ContextVar[list[tuple[Any, Hashable]] | None] = ContextVar("recording", default=None)


@dataclass(frozen=True)
class Signature:
    role: str
    arguments: tuple[Any, ...]
    """A pytree of floats in the shape of the arguments."""
    counts: tuple[int, ...] | None
    """How many numbers the function may return; None for any."""
    returns: str

    def adopt(self, function: Any) -> Any:
        if function is None:
            return None
        if not callable(function):
            raise InputError(f"{self.role} must be a function, not {function!r}.")
        if jax.tree_util.all_leaves([function]):
            return _snapshot(function, self)
        function = jax.tree.map(lambda x: np.asarray(x) if isinstance(x, float) else x, function)
        numbers, rest = eqx.partition(function, eqx.is_array)
        leaves, structure = jax.tree.flatten(rest)
        return _Partitioned(numbers, (tuple(leaves), structure)) if leaves else function


def name_of(function: Any) -> str:
    if isinstance(function, _Snapshot):
        function = function.trace.function
    elif isinstance(function, _Partitioned):
        function = function.whole
    elif isinstance(function, jax.tree_util.Partial):
        function = function.func
    return getattr(function, "__qualname__", type(function).__qualname__)


def note_about(number: Any, note: Hashable) -> None:
    """If `number` is an argument of a plain function that is being recorded, keep `note` on it."""
    if (noted := _recording.get()) is not None:
        noted.append((number, note))


def notes_in(tree: Any) -> list[Any]:
    leaves = jax.tree.leaves(tree, is_leaf=lambda x: isinstance(x, _Snapshot))
    return [note for x in leaves if isinstance(x, _Snapshot) for _, note in x.trace.notes]


class _Partitioned(eqx.Module):
    """A module that holds functions too, such as a network's activations."""

    numbers: Any
    rest: Any = eqx.field(static=True)

    @property
    def whole(self) -> Callable[..., Any]:
        leaves, structure = self.rest
        return eqx.combine(self.numbers, jax.tree.unflatten(structure, leaves))

    def __call__(self, *arguments: Any) -> Any:
        return self.whole(*arguments)


@dataclass(frozen=True)
class _Trace:
    function: Any = field(compare=False)
    jaxpr: Any = field(compare=False, repr=False)
    constants: list[Any] = field(compare=False, repr=False)
    """None in the place of each traced one."""
    structure: Any
    identity: int
    digest: str
    notes: tuple[tuple[int, Hashable], ...]
    """Each with the place of its number among the arguments."""
    signature: Signature = field(compare=False, repr=False)

    def __reduce__(self) -> Any:
        """A jaxpr cannot be pickled, so another process records the function again."""
        return _retraced, (self.function, self.signature, self.digest)


def _retraced(function: Callable[..., Any], signature: Signature, digest: str) -> _Trace:
    trace = _snapshot(function, signature).trace
    if trace.digest != digest:
        raise InputError(
            f"The {signature.role} function no longer computes what it did when it was given. "
            "Build the vehicle or scenario again."
        )
    return trace


class _Snapshot(eqx.Module):
    """What a plain function computed when it was given.

    JAX knows a function by its identity, so it would go on flying an old program after a
    number that the function reads had changed.
    """

    traced: list[Any]
    trace: _Trace = eqx.field(static=True)

    def __call__(self, *arguments: Any) -> Any:
        constants, given = (
            eqx.combine(self.traced, self.trace.constants),
            jax.tree.leaves(arguments),
        )
        for place, note in self.trace.notes:
            note_about(given[place], note)
        numbers = (jnp.asarray(x, jnp.float64) for x in given)
        results = jaxpr_as_fun(ClosedJaxpr(self.trace.jaxpr, constants))(*numbers)
        return jax.tree.unflatten(self.trace.structure, results)


def _snapshot(function: Callable[..., Any], signature: Signature) -> _Snapshot:
    notes: list[tuple[int, Hashable]] = []

    def afresh(*arguments: Any) -> Any:
        noted: list[tuple[Any, Hashable]] = []
        outer = _recording.set(noted)
        try:
            results = function(*arguments)
        finally:
            _recording.reset(outer)
        places = {id(number): place for place, number in enumerate(jax.tree.leaves(arguments))}
        notes.extend(dict.fromkeys((places[id(x)], note) for x, note in noted if id(x) in places))
        return jax.tree.map(lambda x: jnp.asarray(x, jnp.float64), results)

    examples = jax.tree.map(np.float64, signature.arguments)
    closed, shapes = jax.make_jaxpr(afresh, return_shape=True)(*examples)
    results, structure = jax.tree.flatten(shapes)
    miscounted = signature.counts is not None and len(results) not in signature.counts
    if miscounted or any(result.shape for result in results):
        raise InputError(f"{signature.role} must return {signature.returns}, each a single number.")
    traced, known = eqx.partition(list(closed.consts), lambda x: isinstance(x, jax.core.Tracer))
    known = jax.tree.map(np.array, known)
    digest = hashlib.sha256(str(closed.jaxpr).encode())
    for constant in jax.tree.leaves(known):
        digest.update(constant.tobytes())
    identity = (id(function), digest.hexdigest(), tuple(notes))
    return _Snapshot(traced, _Trace(function, closed.jaxpr, known, structure, *identity, signature))
