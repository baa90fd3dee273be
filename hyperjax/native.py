"""Small computations, compiled whole.

On a CPU, XLA runs each operation of a loop as its own kernel, and starting one takes longer than
the arithmetic of one flight's step. A call marked as small is compiled as one native function.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, Primitive, jaxpr_as_fun, jaxprs_in_params
from jax.interpreters import ad, batching, mlir

# A small call cannot hold library calls, sorts or scatters, so it takes only what is known to fit.
_PLAIN = """
    abs acos acosh add add_any and argmax argmin asin asinh atan atan2 atanh bitcast_convert_type
    broadcast_in_dim cbrt ceil checkpoint clamp closed_call concatenate cond convert_element_type
    copy cos cosh custom_jvp_call custom_linear_solve custom_vmap_call div dot_general
    dynamic_slice dynamic_update_slice empty empty2 eq erf eval_jaxpr exp exp2 expm1 floor gather
    ge gt integer_pow iota is_finite jit le le_to log log1p logistic lt lt_to max maybe_set min
    mul name ne neg nextafter nonbatchable nondifferentiable_backward not one_minus_square
    optimization_barrier or pad pow reduce_and reduce_max reduce_min reduce_or reduce_prod
    reduce_sum rem remat2 reshape rev round rsqrt scan select_if_vmap select_n shift_left
    shift_right_arithmetic shift_right_logical sign sin sinh slice split sqrt square squeeze
    stack stop_gradient sub tan tanh transpose unstack unvmap_all unvmap_any unvmap_max while xor
""".split()  # noqa: SIM905
_LIBRARY_SIZE = 2048
_FASTER_IN_TURN = 8


def on_cpu() -> bool:
    chosen = jax.default_device.value or jax.default_backend()
    return bool(getattr(chosen, "platform", chosen) == "cpu")


def natively(function: Callable[[], Any], *, in_turn: float = _FASTER_IN_TURN) -> Any:
    """`function()` as one kernel, where it can be, and likewise its transpose.

    Under `jax.vmap`, a batch of up to `in_turn` is a loop over that kernel. A larger one is
    vectorised as usual, and so is a derivative.
    """
    if not on_cpu():
        return function()
    closed, shapes = jax.make_jaxpr(function, return_shape=True)()
    inputs, call = _opened(closed)
    body = _Body(call, tuple(closed.out_avals), in_turn)
    results = call(*inputs) if closed.effects else _native.bind(*inputs, body=body)
    return jax.tree.unflatten(jax.tree.structure(shapes), results)


@dataclass(frozen=True)
class _Body:
    call: Callable[..., Any] = field(repr=False)
    results: tuple[Any, ...]
    in_turn: float


def _opened(closed: ClosedJaxpr) -> tuple[list[Any], Callable[..., Any]]:
    """The traced values that a jaxpr closes over, and it as a function of them."""

    def is_input(x: Any) -> bool:
        return isinstance(x, jax.core.Tracer) and x.size > 0

    inputs, constants = eqx.partition(list(closed.consts), is_input)
    constants = jax.tree.map(lambda x: x if np.size(x) else np.zeros(x.shape, x.dtype), constants)
    jaxpr, (leaves, structure) = closed.jaxpr, jax.tree.flatten(inputs)

    def call(*leaves: Any) -> Any:
        given = jax.tree.unflatten(structure, leaves)
        return jaxpr_as_fun(ClosedJaxpr(jaxpr, eqx.combine(given, constants)))()

    return leaves, call


def _marked(*inputs: Any, body: _Body) -> Any:
    # XLA aborts on a small call with an input that it does not read. So one result reads each,
    # and a barrier keeps constants among them from being moved inside.
    @jax.jit
    def kernel(*inputs: Any) -> Any:
        read = sum((x.ravel()[0].astype(float) for x in inputs), jnp.zeros(()))
        return body.call(*inputs), read

    if not inputs or not is_plain(kernel.trace(*inputs)):
        return kernel(*inputs)[0]
    results = kernel(*jax.lax.optimization_barrier(inputs))
    return set_xla_metadata(results, xla_cpu_small_call="true", inlineable="false")[0]


def _inline(*inputs: Any, body: _Body) -> Any:
    return body.call(*inputs)


def _batched(inputs: Sequence[Any], axes: Sequence[int | None], *, body: _Body) -> Any:
    rows = [None if i is None else jnp.moveaxis(x, i, 0) for x, i in zip(inputs, axes, strict=True)]
    if len(jax.tree.leaves(rows)[0]) > body.in_turn:
        results = jax.vmap(body.call, tuple(axes))(*inputs)
    else:
        results = jax.lax.map(lambda x: _native.bind(*eqx.combine(x, [*inputs]), body=body), rows)
    return results, [0] * len(results)


def _pushed(primals: Sequence[Any], tangents: Sequence[Any], *, body: _Body) -> Any:
    moving = [type(tangent) is not ad.Zero for tangent in tangents]
    varied, held = eqx.partition([*primals], moving)
    moved = [dx if moves else None for dx, moves in zip(tangents, moving, strict=True)]
    return jax.jvp(lambda x: body.call(*eqx.combine(x, held)), (varied,), (moved,))


def _transposed(cotangents: Sequence[Any], *inputs: Any, body: _Body) -> Any:
    linear = [x.aval if ad.is_undefined_primal(x) else None for x in inputs]
    held = [None if ad.is_undefined_primal(x) else x for x in inputs]
    wanted = {index: x for index, x in enumerate(cotangents) if type(x) is not ad.Zero}

    def forwards(varied: Any) -> dict[int, Any]:
        results = body.call(*eqx.combine(varied, held))
        return {index: results[index] for index in wanted}

    return natively(lambda: jax.linear_transpose(forwards, linear)(wanted), in_turn=body.in_turn)[0]


_native = Primitive("native_call")
_native.multiple_results = True
_native.def_impl(_inline)
_native.def_abstract_eval(lambda *_, body: body.results)
mlir.register_lowering(_native, mlir.lower_fun(_inline))
mlir.register_lowering(_native, mlir.lower_fun(_marked), "cpu")
batching.primitive_batchers[_native] = _batched
ad.primitive_jvps[_native] = _pushed
ad.primitive_transposes[_native] = _transposed


def is_plain(traced: Any) -> bool:
    """Whether a traced function fits in a small call, once JAX has spelt out its composites."""
    return _fits(traced.lojax.jaxpr.jaxpr)


def _fits(jaxpr: Any) -> bool:
    return all(
        equation.primitive.name in _PLAIN
        and not _goes_to_a_library(equation)
        and all(map(_fits, jaxprs_in_params(equation.params)))
        for equation in jaxpr.eqns
    )


def _goes_to_a_library(equation: Any) -> bool:
    name, operands = equation.primitive.name, [variable.aval for variable in equation.invars]
    if name != "dot_general" and not name.startswith("reduce_"):
        return False
    smallest = min(operands, key=lambda operand: operand.ndim)
    return smallest.size >= _LIBRARY_SIZE or (name == "dot_general" and smallest.ndim > 1)
