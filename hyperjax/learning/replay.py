"""A ring of the latest transitions."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.programs import returned_by_programs


@returned_by_programs
class Replay(NamedTuple):
    rows: Any
    added: Array

    @classmethod
    def empty(cls, row: Any, capacity: int) -> "Replay":
        rows = jax.tree.map(lambda x: jnp.zeros((capacity, *x.shape), x.dtype), row)
        return cls(rows, jnp.zeros((), int))

    @property
    def capacity(self) -> int:
        return len(jax.tree.leaves(self.rows)[0])

    def add(self, rows: Any, wanted: Array) -> "Replay":
        places, added = self.added + wanted.cumsum() - 1, self.added + wanted.sum()
        kept = wanted & (places >= added - self.capacity)
        places = jnp.where(kept, places % self.capacity, self.capacity)
        stored = jax.tree.map(
            lambda old, new: old.at[places].set(new, mode="drop"), self.rows, rows
        )
        return Replay(stored, added)

    def sample(self, key: Array, count: int) -> Any:
        places = jax.random.randint(key, (count,), 0, jnp.minimum(self.added, self.capacity))
        return jax.tree.map(lambda x: x[places], self.rows)
