"""Vectors whose three parts are separate numbers, so that a batch runs along each."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

_TINY = 1e-60


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Vector:
    """A factor goes on the right, as in `velocity * time`."""

    x: Any
    y: Any
    z: Any

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: Any) -> "Vector":
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other: "Vector") -> Any:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: "Vector") -> "Vector":
        return Vector(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )

    def length(self) -> Any:
        """With a finite derivative even at zero."""
        return jnp.sqrt(self.dot(self) + _TINY)

    def unit(self) -> "Vector":
        return self * (1 / self.length())
