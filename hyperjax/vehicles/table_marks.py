"""Finding the tables that a function calls without holding them, by marks in its trace."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
from jax.ad_checkpoint import checkpoint_name
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from hyperjax.functions import called
from hyperjax.vehicles.vehicle import ANY_CONDITION

_GRID, _READ = "hyperjax grid", "hyperjax read "
_CALLS = ("jit", "custom_jvp_call", "custom_vjp_call", "checkpoint", "remat2")
_FLOWN = object()


def mark_read(axis: str, grid: Any, value: Any, label: str) -> None:
    checkpoint_name(grid, _GRID)
    checkpoint_name(value, f"{_READ}{axis} {label}")


def reads_in(model: Any) -> Iterator[tuple[str, Any, str]]:
    """The axis, grid and label of each table that is read at the flight's own condition."""
    closed = jax.jit(called).trace(model, ANY_CONDITION).jaxpr
    return _reads(closed, [*jax.tree.leaves(model), *[_FLOWN] * len(ANY_CONDITION)])


def _reads(closed: Any, arguments: Sequence[Any]) -> Iterator[tuple[str, Any, str]]:
    jaxpr, constants = getattr(closed, "jaxpr", closed), getattr(closed, "consts", ())
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*constants, *arguments], strict=True))
    grid = None
    for equation in jaxpr.eqns:
        values = [x.val if isinstance(x, Literal) else known.get(x) for x in equation.invars]
        mark = str(equation.params["name"]) if equation.primitive.name == "name" else ""
        if mark == _GRID:
            grid = values[0]
        elif mark.startswith(_READ) and values[0] is _FLOWN and grid is not None:
            axis, _, label = mark.removeprefix(_READ).partition(" ")
            yield axis, grid, label
        elif equation.primitive.name in _CALLS:
            for inner in equation.params.values():
                if isinstance(inner, Jaxpr | ClosedJaxpr):
                    yield from _reads(inner, values)
