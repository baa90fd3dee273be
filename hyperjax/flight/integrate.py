"""Flying a system of smooth pieces with diffrax, differentiably in both modes.

None of diffrax's adjoints is fast in forward and reverse mode alike. So diffrax flies and
records the steps, and derivatives come from a second pass over that record. That pass is linear
in the tangents, so JAX can run it forwards or transpose it.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.schedule import NEVER
from hyperjax.flight.step import UNSEEN, Node, Piece, Point, Watch, take_step
from hyperjax.maths import stored

_SMALLEST_STEP = 1e-6
_SAFETY = 0.8
_PAST_THE_END = 1.12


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
    """Whether to compile each stage apart: faster for cheap equations, slower to compile."""


class Extreme(NamedTuple):
    value: Array
    step: Array


class _Advice(NamedTuple):
    """What a step tells of the next one's size."""

    size: Array
    oversize: Array
    """How many times longer `size` was than the tolerance allows."""
    time_left: Array


class Progress(NamedTuple):
    node: Node
    proposed: Array
    """The size proposed for the step that led here."""
    time_left: Array
    steps: Array
    lowest: dict[str, Extreme]
    highest: dict[str, Extreme]


class Path(NamedTuple):
    """The result of an integration."""

    end: Node
    lowest: dict[str, Extreme]
    highest: dict[str, Extreme]
    steps: Array
    stalled: Array
    """The steps shrank to nothing: the equations gave NaN or are singular."""
    nodes: Node | None
    """If recorded: the start and the end of each step, padded with the start."""
    proposed: Array | None

    def first_node_from(self, time: Array) -> Array:
        assert self.nodes is not None
        flown = jnp.arange(self.nodes.time.size) <= self.steps
        return jnp.searchsorted(jnp.where(flown, self.nodes.time, jnp.inf), time)

    def node_at(self, index: Array) -> Node:
        return jax.tree.map(lambda nodes: nodes[index], self.nodes)


def integrate(system: System, tolerance: Array, *, record: bool = False) -> Path:
    """Fly until the system has ended, stalls or runs out of steps."""

    def advance(node: Node, proposed: Array) -> Any:
        step = take_step(system.piece(node), node, proposed, system.watch, unroll=system.unroll)
        scale = system.error_scale(step.at_start)
        errors = jax.tree.leaves(jax.tree.map(lambda e, s: abs(e) * (1 / s), step.error, scale))
        # The error to the power 3/16, which is near enough the method's 1/5 and vectorises.
        fourth_root = jnp.sqrt(jnp.sqrt(functools.reduce(jnp.maximum, errors) / tolerance))
        oversize = jnp.sqrt(fourth_root) * jnp.sqrt(jnp.sqrt(fourth_root))
        before, after = system.remaining(node.state), system.remaining(step.end.state)
        time_left = (step.end.time - node.time) * after / (before - after)
        advice = _Advice(step.size, oversize, jnp.where(time_left > 0, time_left, NEVER))
        return (step.end, step.lowest, step.highest), stored(jax.lax.stop_gradient(advice))

    start = jax.tree.map(lambda x: jnp.asarray(x, float), system.start)
    # Closure conversion exposes every number that the equations use, even one that a
    # user's function merely closes over, to the derivative rule.
    dynamics = eqx.filter_closure_convert(jax.jit(advance), start, start.time)
    ended = eqx.filter_closure_convert(system.ended, start)
    (_, watched, _), _ = jax.eval_shape(dynamics, start, start.time)
    settings = _Settings(tuple(watched), system.first_step, system.max_steps, record)
    return _fly((dynamics, ended, start), settings=settings)


def sample(system: System, path: Path, times: Array) -> Point:
    """The equations at `times` along a recorded path. At a knot, the earlier piece counts."""

    def at(time: Array) -> Point:
        node = path.node_at(jnp.maximum(path.first_node_from(time) - 1, 0))
        piece = system.piece(node)._replace(until=jnp.asarray(2 * NEVER), guards=lambda *_: [])
        step = take_step(piece, node, time - node.time, lambda _: {}, unroll=False)
        return piece.evaluate(*step.end)

    return jax.vmap(at)(times)


class _Settings(NamedTuple):
    watched: tuple[str, ...]
    first_step: float
    max_steps: int
    record: bool


class _Solver(diffrax.AbstractAdaptiveSolver):
    """Takes diffrax's proposals for the step size. The flight's own time is in the node."""

    term_structure: ClassVar = diffrax.ODETerm
    interpolation_cls: ClassVar = staticmethod(lambda **_: None)

    def error_order(self, terms: Any) -> int:
        return 1

    def init(self, *_: Any) -> None:
        return None

    def func(self, *_: Any) -> Any:
        raise NotImplementedError("The first step size is always given.")

    def step(self, terms: Any, t0: Any, t1: Any, y0: Progress, dynamics: Any, *_: Any) -> Any:
        # The last step aims just past the end, where the dense output is at its most accurate.
        proposed = jnp.minimum(t1 - t0, _PAST_THE_END * y0.time_left + _SMALLEST_STEP)
        (node, low, high), advice = dynamics(y0.node, proposed)
        # A good step that was cut short says nothing of the size that diffrax asked for.
        cut_short = (advice.size < t1 - t0) & (advice.oversize < 1)
        error = stored(jnp.where(cut_short, _SAFETY, advice.oversize * ((t1 - t0) / advice.size)))

        def keep(old: Extreme, value: Array, beats: Any) -> Extreme:
            return _choose(beats(value, old.value), Extreme(value, y0.steps), old)

        lowest = {name: keep(old, low[name], jnp.less) for name, old in y0.lowest.items()}
        highest = {name: keep(old, high[name], jnp.greater) for name, old in y0.highest.items()}
        y1 = Progress(node, proposed, advice.time_left, y0.steps + 1, lowest, highest)
        return y1, error, {}, None, diffrax.RESULTS.successful


class _Controller(diffrax.PIDController):
    """Works on the one error, already scaled, that `_Solver` returns."""

    def adapt_step_size(self, t0: Any, t1: Any, y0: Any, y1: Any, *rest: Any) -> Any:
        return super().adapt_step_size(t0, t1, 0.0, 0.0, *rest)


@eqx.filter_custom_jvp
def _fly(inputs: Any, *, settings: _Settings) -> Path:
    dynamics, ended, start = inputs
    zero = jnp.zeros(())
    lowest = dict.fromkeys(settings.watched, Extreme(zero + UNSEEN, zero))
    highest = dict.fromkeys(settings.watched, Extreme(zero - UNSEEN, zero))
    saved = {"end": diffrax.SubSaveAt(t1=True)}
    if settings.record:
        saved["steps"] = diffrax.SubSaveAt(t0=True, steps=True, fn=lambda t, y, _: y[:2])
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(lambda t, y, _: y),
        _Solver(),
        t0=0.0,
        t1=1e3 * NEVER,
        dt0=settings.first_step,
        y0=Progress(start, zero, zero + NEVER, zero, lowest, highest),
        args=dynamics,
        saveat=diffrax.SaveAt(subs=saved),
        stepsize_controller=_Controller(
            rtol=0.0, atol=1.0, dtmin=_SMALLEST_STEP, force_dtmin=False, safety=_SAFETY, norm=abs
        ),
        event=diffrax.Event(lambda t, y, *_, **__: ended(y.node)),
        adjoint=diffrax.ForwardMode(),
        max_steps=settings.max_steps,
        throw=False,
    )
    assert solution.ys is not None
    end = jax.tree.map(lambda x: x[0], solution.ys["end"])
    nodes = proposed = None
    if settings.record:
        flown = jnp.arange(settings.max_steps + 1) <= end.steps
        nodes, proposed = _choose(flown, solution.ys["steps"], (start, zero))
    stalled = solution.result == diffrax.RESULTS.dt_min_reached
    return Path(end.node, end.lowest, end.highest, end.steps.astype(int), stalled, nodes, proposed)


@_fly.def_jvp
def _fly_jvp(primals: Any, tangents: Any, *, settings: _Settings) -> tuple[Path, Path]:
    (dynamics, _, start), (d_dynamics, _, d_start) = *primals, *tangents
    path = _fly(*primals, settings=settings._replace(record=True))
    zero = jnp.zeros(())
    d_start = jax.tree.map(lambda x, dx: zero if dx is None else dx, start, d_start)

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def push_step(carry: Any, step: Any) -> Any:
        d_node, d_lowest, d_highest = carry
        index, node, proposed = step
        _, (d_next, d_low, d_high) = eqx.filter_jvp(
            lambda dynamics, node: dynamics(node, proposed)[0],
            (dynamics, node),
            (d_dynamics, d_node),
        )

        def where_set(extremes: Any, new: Any, old: Any) -> dict[str, Array]:
            return {
                name: d
                if new[name] is None
                else jnp.where(index == extremes[name].step, new[name], d)
                for name, d in old.items()
            }

        d_node = jax.tree.map(
            lambda old, new: old if new is None else jnp.where(index < path.steps, new, old),
            d_node,
            d_next,
        )
        carry = (
            d_node,
            where_set(path.lowest, d_low, d_lowest),
            where_set(path.highest, d_high, d_highest),
        )
        return carry, d_node if settings.record else None

    nodes = jax.tree.map(lambda x: x[:-1], path.nodes)
    steps = (jnp.arange(settings.max_steps), nodes, path.proposed[1:])
    unmoved = dict.fromkeys(settings.watched, zero)
    (d_end, d_lowest, d_highest), d_nodes = _scan_first(
        path.steps, push_step, (d_start, unmoved, unmoved), steps
    )
    if settings.record:
        d_nodes = jax.tree.map(jnp.append, d_start, d_nodes)
    else:
        path = path._replace(nodes=None, proposed=None)
    d_lowest, d_highest = (
        {name: Extreme(d, None) for name, d in side.items()} for side in (d_lowest, d_highest)
    )
    return path, Path(d_end, d_lowest, d_highest, None, None, d_nodes, None)


def _scan_first(count: Array, body: Any, carry: Any, xs: Any) -> Any:
    """`jax.lax.scan`, but skipping whole chunks of `xs` past the first `count`."""
    length = len(jax.tree.leaves(xs)[0])
    chunk_size = math.gcd(length, 8 if length <= 1024 else 32)
    longest = _batch_max(count)

    def run(carry: Any, chunk: Any) -> Any:
        return jax.lax.scan(body, carry, chunk)

    def skip(carry: Any, chunk: Any) -> Any:
        return carry, jax.tree.map(jnp.zeros_like, jax.eval_shape(run, carry, chunk)[1])

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def run_or_skip(carry: Any, numbered: Any) -> Any:
        first, chunk = numbered
        return jax.lax.cond(first < longest, run, skip, carry, chunk)

    chunks = jax.tree.map(lambda x: x.reshape(-1, chunk_size), xs)
    carry, ys = jax.lax.scan(run_or_skip, carry, (jnp.arange(0, length, chunk_size), chunks))
    return carry, jax.tree.map(jnp.ravel, ys)


@jax.custom_batching.custom_vmap
def _batch_max(count: Array) -> Array:
    """The greatest `count` under any `jax.vmap`, which keeps a `cond` on it a real branch."""
    return count


@_batch_max.def_vmap
def _batch_max_vmap(_: int, batched: list[bool], counts: Array) -> tuple[Array, bool]:
    return _batch_max(counts.max(axis=0) if batched[0] else counts), False


def _choose(condition: Array, if_true: Any, if_false: Any) -> Any:
    return jax.tree.map(functools.partial(jnp.where, condition), if_true, if_false)
