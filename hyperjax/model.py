"""The base of vehicles and scenarios: immutable pytrees of declared float64 numbers."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from rich.table import Table

from hyperjax.display.html import tables_as_html
from hyperjax.display.table import new_table
from hyperjax.errors import InputError, unknown, whole_number
from hyperjax.parameters import Parameter, Parameters

Number = Any
"""A float, or a NumPy or JAX scalar."""

type Rule = tuple[Any, Callable[[], InputError]]
"""Whether a condition on the inputs holds, concrete or traced, and the error if it does not."""


def is_traced(tree: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def refuse_tracing(name: str, *inputs: Any) -> None:
    if is_traced(inputs):
        raise InputError(f"{name} cannot run under jit, vmap or grad. Loop over the cases.")


def fetched(tree: Any) -> Any:
    """As NumPy arrays where it can be, on which arithmetic compiles nothing."""
    return tree if is_traced(tree) else jax.device_get(tree)


def array_module(*trees: Any) -> Any:
    return jnp if is_traced(trees) else np


def as_float64(value: Any, name: str) -> Any:
    """Concrete numbers become NumPy arrays, so they can be checked even inside `jax.jit`."""
    if is_traced(value):
        return jnp.asarray(value, dtype=jnp.float64)
    try:
        array = np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numeric, not {value!r}.") from None
    array.flags.writeable = False
    return array


class Varying(eqx.Module):
    """A value that changes along a flight and never leaves the range of its `values`."""

    values: eqx.AbstractVar[Any]


def values_of(value: Any) -> Any:
    return value.values if isinstance(value, Varying) else value


def _one_number(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, Varying):
        if parameter.schedulable:
            return value
        raise InputError(f"{parameter.name} takes one number, not a schedule.")
    number = as_float64(value, parameter.name)
    if number.shape != ():
        varying = ", or a Schedule to vary it along one" if parameter.schedulable else ""
        raise InputError(
            f"{parameter.name} takes one number, not an array of shape {number.shape}. "
            f"Use jax.vmap for a batch of flights{varying}."
        )
    return number


def declared(parameter: Parameter) -> Any:
    """The dataclass field of a parameter."""
    if parameter.whole:
        count = functools.partial(
            whole_number, parameter.name, low=parameter.low, high=parameter.high
        )
        return eqx.field(converter=count, default=parameter.default, static=True, kw_only=True)

    convert = functools.partial(_one_number, parameter)
    if parameter.default is None:
        return eqx.field(converter=convert, kw_only=True)
    return eqx.field(converter=convert, default=parameter.to_si(parameter.default), kw_only=True)


class Model(eqx.Module):
    """Checks its concrete numbers when built, but not when JAX rebuilds it from leaves."""

    parameters: ClassVar[Parameters]

    def __check_init__(self) -> None:
        for holds, error in self.rules():
            if not is_traced(holds) and not holds:
                raise error()

    def rules(self) -> Iterator[Rule]:
        for parameter in self.parameters.values():
            values = values_of(getattr(self, parameter.name))
            yield np.all(parameter.allows(values)), functools.partial(_refusal, parameter, values)

    def tables(self) -> list[Table]:
        table = new_table(type(self).__name__, "value")
        for name, parameter in self.parameters.items():
            values = values_of(getattr(self, name))
            ends = dict.fromkeys(parameter.show(x) for x in (np.min(values), np.max(values)))
            table.add_row(name, " to ".join(ends))
        return [table]

    def _repr_html_(self) -> str | None:
        return None if is_traced(self) else tables_as_html(self.tables())

    def names(self) -> list[str]:
        """What `replace` takes."""
        return [field.name for field in dataclasses.fields(self)]

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        for name in changes.keys() - self.names():
            raise unknown("name", name, self.names())
        return dataclasses.replace(self, **changes)


def checked(parameter: Parameter, value: Any) -> Any:
    """One float64 number, refused if it is concrete and out of range."""
    number = _one_number(parameter, value)
    if not is_traced(number) and not parameter.allows(number):
        raise parameter.refusal(number)
    return number


def without_nan(role: str, tree: Any) -> Rule:
    numbers = [x for x in jax.tree.leaves(tree) if eqx.is_inexact_array(x)]
    holds = functools.reduce(operator.and_, ((x == x).all() for x in numbers), True)
    return holds, lambda: InputError(f"A number of the {role} is NaN.")


def _refusal(parameter: Parameter, values: Any) -> InputError:
    return parameter.refusal(next(x for x in np.ravel(values) if not parameter.allows(x)))
