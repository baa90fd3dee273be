"""Particle swarm optimisation with the textbook update, on evosax."""

from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from evosax.algorithms import PSO as StockSwarm
from jax import Array

from hyperjax.errors import InputError, whole_number
from hyperjax.model import as_float64, is_traced
from hyperjax.search.problem import MAX_COUNT, Found, Method, Problem, costs, feasible_value


def _ramp(value: Any) -> Array:
    ends = as_float64(value, "A swarm's coefficient")
    if ends.shape not in ((), (2,)) or not (is_traced(ends) or ((ends >= 0) & (ends < 100)).all()):
        raise InputError(f"A swarm's coefficient is one number or two, from 0 to 100: not {value}.")
    return ends * np.ones(2)


class PSO(Method):
    """A swarm whose coefficients are each a number, or a (first, last) pair joined linearly.

    The defaults are those of the cruise paper's section 4.1.1. `step_scale` multiplies the
    problem's step caps. By default there are 35 generations, or 15 per number if that is more.
    """

    name: ClassVar[str] = "pso"

    population: int = eqx.field(static=True, default=30)
    generations: int | None = eqx.field(static=True, default=None)
    inertia: Any = eqx.field(converter=_ramp, default=0.9)
    own_best: Any = eqx.field(converter=_ramp, default=(3.0, 0.5))
    swarm_best: Any = eqx.field(converter=_ramp, default=(0.5, 2.0))
    step_scale: Any = eqx.field(converter=_ramp, default=1.0)

    def __check_init__(self) -> None:
        whole_number("population", self.population, 2, MAX_COUNT)
        if self.generations is not None:
            whole_number("generations", self.generations, 1, MAX_COUNT)

    @classmethod
    def falling_inertia(cls, **settings: Any) -> "PSO":
        """The coefficients of the paper's section 3.3."""
        return cls(inertia=(0.9, 0.4), swarm_best=(0.5, 3.0), **settings)

    def maximize(self, problem: Problem, key: Array) -> Found:
        generations = self.generations or max(35, 15 * problem.start.size)
        step_cap = problem.width / 5 if problem.step_cap is None else problem.step_cap
        spread = problem.width if problem.spread is None else problem.spread
        place_key, speed_key, key = jax.random.split(key, 3)
        shape = (self.population, problem.start.size)
        low = jnp.maximum(problem.low, problem.start - spread)
        high = jnp.minimum(problem.high, problem.start + spread)
        first = (
            jax.random.uniform(place_key, shape, minval=low, maxval=high).at[0].set(problem.start)
        )
        velocity = jax.random.uniform(speed_key, shape, minval=-step_cap, maxval=step_cap)

        swarm = _Swarm(self.population, problem.start)
        state = swarm.init(key, first, jnp.full(self.population, jnp.inf), swarm.default_params)

        def generation(carry: Any, inputs: Any) -> Any:
            positions, state = carry
            key, elapsed = inputs
            inertia, own_best, swarm_best, step_scale = (
                ends[0] + elapsed * (ends[1] - ends[0])
                for ends in (self.inertia, self.own_best, self.swarm_best, self.step_scale)
            )
            params = (
                inertia,
                own_best,
                swarm_best,
                step_scale * step_cap,
                problem.low,
                problem.high,
            )
            state, _ = swarm.tell(key, positions, costs(problem, positions), state, params)
            return swarm.ask(key, state, params), feasible_value(state.best_fitness)

        (_, state), progress = jax.lax.scan(
            generation,
            (first, state.replace(velocity=velocity)),
            (jax.random.split(key, generations), jnp.linspace(0, 1, generations)),
        )
        evaluations = jnp.asarray(self.population * generations)
        return Found(state.best_solution, progress, evaluations, jnp.asarray(True))


class _Swarm(StockSwarm):
    """evosax draws one random factor per particle and has no bounds; the textbook differs."""

    def _ask(self, key: Array, state: Any, params: Any) -> tuple[Array, Any]:
        inertia, own_best, swarm_best, step_cap, low, high = params
        own_pull, swarm_pull = jax.random.uniform(key, (2, *state.population.shape))
        velocity = (
            inertia * state.velocity
            + own_best * own_pull * (state.population_best - state.population)
            + swarm_best * swarm_pull * (state.best_solution - state.population)
        )
        positions = jnp.clip(state.population + velocity.clip(-step_cap, step_cap), low, high)
        return positions, state.replace(velocity=positions - state.population)
