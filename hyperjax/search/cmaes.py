"""CMA-ES in a box, on evosax."""

from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
from evosax.algorithms import CMA_ES
from jax import Array

from hyperjax.errors import whole_number
from hyperjax.search.problem import MAX_COUNT, Found, Method, Problem, costs, feasible_value


class CMAES(Method):
    """Covariance matrix adaptation. By default there are 50 generations, or 10 per number."""

    name: ClassVar[str] = "cmaes"

    population: int = eqx.field(static=True, default=32)
    generations: int | None = eqx.field(static=True, default=None)

    def __check_init__(self) -> None:
        whole_number("population", self.population, 4, MAX_COUNT)
        if self.generations is not None:
            whole_number("generations", self.generations, 1, MAX_COUNT)

    def maximize(self, problem: Problem, key: Array) -> Found:
        generations = self.generations or max(50, 10 * problem.start.size)
        deviation = (problem.width if problem.spread is None else problem.spread) / 4

        def in_box(offsets: Array) -> Array:
            # Reflected at the walls: clipping would tie the costs, which breaks the weights.
            period = jnp.where(problem.width > 0, 2 * problem.width, 1)
            along = (problem.start + deviation * offsets - problem.low) % period
            return jnp.minimum(problem.low + jnp.minimum(along, period - along), problem.high)

        origin = jnp.zeros_like(problem.start)
        strategy = CMA_ES(self.population, origin)
        params = strategy.default_params

        def generation(state: Any, key: Array) -> Any:
            offsets, state = strategy.ask(key, state, params)
            # The start competes once, so that the answer is never worse than it.
            offsets = offsets.at[0].multiply(state.generation_counter > 0)
            state, _ = strategy.tell(key, offsets, costs(problem, in_box(offsets)), state, params)
            return state, feasible_value(state.best_fitness)

        state = strategy.init(key, origin, params).replace(best_solution=origin)
        state, progress = jax.lax.scan(generation, state, jax.random.split(key, generations))
        evaluations = jnp.asarray(self.population * generations)
        return Found(in_box(state.best_solution), progress, evaluations, jnp.asarray(True))
