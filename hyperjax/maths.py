"""Arithmetic in the forms that XLA runs fastest on a batch.

On a CPU, XLA calls the C library once per element for a float64 sine or power, and it repeats
cheap arithmetic inside every kernel that uses the result. Either would take most of the time.
"""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

_SINE_SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(11)]
_COSINE_SERIES = [(-1) ** n / math.factorial(2 * n) for n in range(11)]
_PI_ROUNDING_ERROR = math.sin(math.pi)


def stored(tree: Any) -> Any:
    """The same numbers, computed once however many kernels use them."""
    return jax.tree.map(lambda x: _stored(jnp.asarray(x, float)), tree)


@jax.custom_jvp
def _stored(x: Array) -> Array:
    return x / _hidden_one(x)


@_stored.defjvp
def _stored_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    x = _stored(*primals)
    return x, tangents[0] / _hidden_one(x)


def _hidden_one(x: Array) -> Array:
    # XLA does not repeat a division, and cannot see that this divisor changes nothing.
    return jax.lax.select(x == math.inf, 2.0, 1.0)


def polynomial(coefficients: Sequence[Any], x: Any) -> Any:
    """The sum of `coefficients[n] * x**n`, paired up so that the terms run side by side."""
    if len(coefficients) == 1:
        return coefficients[0]
    pairs = [
        low + high * x for low, high in zip(coefficients[::2], coefficients[1::2], strict=False)
    ]
    return polynomial([*pairs, *coefficients[2 * len(pairs) :]], x * x)


@jax.custom_jvp
@jax.jit
def sincos(angle: Array) -> tuple[Array, Array]:
    """Sine and cosine, with an absolute error of about 4e-16 times (1 + |angle|)."""
    half_turns = jnp.floor(angle * (1 / math.pi) + 0.5)
    rest = angle - half_turns * math.pi - half_turns * _PI_ROUNDING_ERROR
    sign = 1 - 2 * half_turns + 4 * jnp.floor(half_turns * 0.5)
    # Dividing by the sign, where multiplying would do, also stores the results.
    return (
        rest * polynomial(_SINE_SERIES, rest * rest) / sign,
        polynomial(_COSINE_SERIES, rest * rest) / sign,
    )


@sincos.defjvp
def _sincos_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Any, Any]:
    sine, cosine = sincos(*primals)
    return (sine, cosine), (cosine * tangents[0], -sine * tangents[0])


def power(base: Array, exponent: float) -> Array:
    """`base ** exponent` for a positive base."""
    return jnp.exp(exponent * jnp.log(base))


def clip(x: Any, low: Any, high: Any) -> Array:
    """Unlike `jnp.clip`, this passes the whole derivative of a value that lies on a bound."""
    return jnp.where(x < low, low, jnp.where(x > high, high, jnp.asarray(x, float)))
