"""A user's functions as immutable pytrees, fit to pass through `jax.jit`."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from hyperjax.errors import InputError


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


def called(function: Any, *arguments: Any) -> Any:
    """One function for every pytree, so that JAX traces the same equations only once."""
    return function(*arguments)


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
        constants = eqx.combine(self.traced, self.trace.constants)
        numbers = (jnp.asarray(x, jnp.float64) for x in jax.tree.leaves(arguments))
        results = jaxpr_as_fun(ClosedJaxpr(self.trace.jaxpr, constants))(*numbers)
        return jax.tree.unflatten(self.trace.structure, results)


def _snapshot(function: Callable[..., Any], signature: Signature) -> _Snapshot:
    def afresh(*arguments: Any) -> Any:
        return jax.tree.map(lambda x: jnp.asarray(x, jnp.float64), function(*arguments))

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
    identity = (id(function), digest.hexdigest())
    return _Snapshot(traced, _Trace(function, closed.jaxpr, known, structure, *identity, signature))
