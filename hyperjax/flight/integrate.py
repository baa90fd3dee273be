"""Flying a system of smooth pieces, and sampling the flight afterwards."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.march import Advice, Flow, Path, Settings, Stride
from hyperjax.flight.schedule import NEVER
from hyperjax.flight.step import Node, Piece, Point, Watch, take_step
from hyperjax.flight.tangents import differentiable_march, whole_chunks
from hyperjax.maths import stored


class System(NamedTuple):
    """A flight as the integrator sees it."""

    start: Node
    piece: Callable[[Node], Piece]
    remaining: Callable[[Any], Array]
    """Falls to zero where the flight should end."""
    ended: Callable[[Node], Array]
    watch: Watch
    error_scale: Callable[[dict[str, Array]], Any]
    """The size of each state, given the watched values at the start of a step."""
    first_step: float
    max_steps: int
    unroll: bool
    """Whether to compile each stage apart, which pays in a batch whose equations are cheap."""


def integrate(system: System, tolerance: Array, *, record: bool = False) -> Path:
    """Fly until the system has ended, stalls or runs out of steps."""

    def advance(unroll: bool, node: Node, proposed: Array) -> Any:
        step = take_step(system.piece(node), node, proposed, system.watch, unroll=unroll)
        scale = system.error_scale(step.at_start)
        errors = jax.tree.leaves(jax.tree.map(lambda e, s: abs(e) * (1 / s), step.error, scale))
        # The error to the power 3/16, which is near enough the method's 1/5 and vectorises.
        fourth_root = jnp.sqrt(jnp.sqrt(functools.reduce(jnp.maximum, errors) / tolerance))
        oversize = jnp.sqrt(fourth_root) * jnp.sqrt(jnp.sqrt(fourth_root))
        before, after = system.remaining(node.state), system.remaining(step.end.state)
        time_left = (step.end.time - node.time) * after / (before - after)
        advice = Advice(step.size, oversize, jnp.where(time_left > 0, time_left, NEVER))
        return Stride(step.end, step.lowest, step.highest), stored(jax.lax.stop_gradient(advice))

    start = jax.tree.map(lambda x: jnp.asarray(x, float), system.start)

    def closed(unroll: bool) -> Any:
        # Closure conversion exposes every number that the equations use, even one that a
        # user's function merely closes over, to the derivative rule.
        step = jax.jit(functools.partial(advance, unroll))
        return eqx.filter_closure_convert(step, start, start.time)

    rolled = closed(unroll=False)
    quick = closed(unroll=True) if system.unroll and not record else rolled
    flow = Flow(start, rolled, quick, eqx.filter_closure_convert(system.ended, start))
    return differentiable_march(
        flow, settings=Settings(system.first_step, whole_chunks(system.max_steps), record)
    )


def sample(system: System, path: Path, times: Array) -> Point:
    """The equations at `times` along a recorded path. At a knot, the earlier piece counts."""

    def at(time: Array) -> Point:
        node = path.node_at(jnp.maximum(path.first_node_from(time) - 1, 0))
        piece = system.piece(node)._replace(until=jnp.asarray(2 * NEVER), guards=lambda *_: [])
        step = take_step(piece, node, time - node.time, lambda _: {}, unroll=False)
        return piece.evaluate(*step.end)

    return jax.vmap(at)(times)
