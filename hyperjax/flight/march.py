"""The adaptive loop over steps, run by diffrax."""

from typing import Any, ClassVar, NamedTuple

import diffrax
import jax
import jax.numpy as jnp
from jax import Array

from hyperjax.flight.schedule import NEVER
from hyperjax.flight.step import UNSEEN, Node
from hyperjax.maths import choose, stored

_SMALLEST_STEP = 1e-6
_SAFETY = 0.8
_PAST_THE_END = 1.12


class Stride(NamedTuple):
    """Where a step ended, and the extremes of the watched values within it."""

    node: Node
    lowest: dict[str, Array]
    highest: dict[str, Array]


class Advice(NamedTuple):
    """What a step tells of the next one's size."""

    size: Array
    oversize: Array
    """How many times longer `size` was than the tolerance allows."""
    time_left: Array


class Flow(NamedTuple):
    """A flight as functions that are pytrees of every number they use."""

    start: Node
    advance: Any
    """From a node and a proposed size to a `Stride` and its `Advice`."""
    advance_quickly: Any
    """The same, in a form that runs faster but is slow to differentiate."""
    ended: Any


class Settings(NamedTuple):
    first_step: float
    max_steps: int
    record: bool


class Path(NamedTuple):
    end: Stride
    """The last node, and the extremes along the whole flight."""
    steps: Array
    stalled: Array
    """The steps shrank to nothing: the equations gave NaN or are singular."""
    extreme_steps: tuple[dict[str, Array], dict[str, Array]]
    """The step in which each lowest and each highest value was met."""
    strides: Stride | None
    """If recorded: the start and then each step, padded with the start."""
    proposals: Array | None

    def first_node_from(self, time: Array) -> Array:
        assert self.strides is not None
        times = self.strides.node.time
        return jnp.searchsorted(
            jnp.where(jnp.arange(times.size) <= self.steps, times, jnp.inf), time
        )

    def node_at(self, index: Array) -> Node:
        assert self.strides is not None
        return jax.tree.map(lambda nodes: nodes[index], self.strides.node)


class _Progress(NamedTuple):
    latest: Stride
    proposed: Array
    time_left: Array
    steps: Array
    extremes: tuple[dict[str, Array], dict[str, Array]]
    extreme_steps: tuple[dict[str, Array], dict[str, Array]]


def march(flow: Flow, settings: Settings) -> Path:
    """Step until the flow has ended, stalls or runs out of steps."""
    zero = jnp.zeros(())
    watched = jax.eval_shape(flow.advance, flow.start, zero)[0].lowest
    lowest, highest, never = (dict.fromkeys(watched, zero + x) for x in (UNSEEN, -UNSEEN, -1))
    start = Stride(flow.start, lowest, highest)
    saved = {"end": diffrax.SubSaveAt(t1=True)}
    if settings.record:
        saved["steps"] = diffrax.SubSaveAt(
            t0=True, steps=True, fn=lambda t, y, _: (y.latest, y.proposed)
        )
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(lambda t, y, _: y),
        _Solver(),
        t0=0.0,
        t1=1e3 * NEVER,
        dt0=settings.first_step,
        y0=_Progress(start, zero, zero + NEVER, zero, (lowest, highest), (never, never)),
        args=flow.advance if settings.record else flow.advance_quickly,
        saveat=diffrax.SaveAt(subs=saved),
        stepsize_controller=_Controller(
            rtol=0.0, atol=1.0, dtmin=_SMALLEST_STEP, force_dtmin=False, safety=_SAFETY, norm=abs
        ),
        event=diffrax.Event(lambda t, y, *_, **__: flow.ended(y.latest.node)),
        adjoint=diffrax.ForwardMode(),
        max_steps=settings.max_steps,
        throw=False,
    )
    assert solution.ys is not None
    end = jax.tree.map(lambda x: x[0], solution.ys["end"])
    strides = proposals = None
    if settings.record:
        flown = jnp.arange(settings.max_steps + 1) <= end.steps
        strides, proposals = choose(flown, solution.ys["steps"], (start, zero))
    stalled = solution.result == diffrax.RESULTS.dt_min_reached
    whole = Stride(end.latest.node, *end.extremes)
    return Path(whole, end.steps.astype(int), stalled, end.extreme_steps, strides, proposals)


class _Solver(diffrax.AbstractAdaptiveSolver):
    """Takes diffrax's proposals for the step size. The flight's own time is in the node."""

    term_structure: ClassVar = diffrax.ODETerm
    interpolation_cls: ClassVar[Any] = staticmethod(lambda **_: None)

    def error_order(self, terms: Any) -> int:
        return 1

    def init(self, *_: Any) -> None:  # type: ignore[override]
        return None

    def func(self, *_: Any) -> Any:  # type: ignore[override]
        raise NotImplementedError("Only needed to guess a first step, which is always given.")

    def step(self, _: Any, t0: Any, t1: Any, y0: _Progress, advance: Any, *__: Any) -> Any:  # type: ignore[override]
        # The last step aims just past the end, where the dense output is at its most accurate.
        proposed = jnp.minimum(t1 - t0, _PAST_THE_END * y0.time_left + _SMALLEST_STEP)
        stride, advice = advance(y0.latest.node, proposed)
        # A good step that was cut short says nothing of the size that diffrax asked for.
        cut_short = (advice.size < t1 - t0) & (advice.oversize < 1)
        error = stored(jnp.where(cut_short, _SAFETY, advice.oversize * ((t1 - t0) / advice.size)))

        beaten = (
            jax.tree.map(jnp.less, stride.lowest, y0.extremes[0]),
            jax.tree.map(jnp.greater, stride.highest, y0.extremes[1]),
        )
        extremes = jax.tree.map(jnp.where, beaten, (stride.lowest, stride.highest), y0.extremes)
        steps = jax.tree.map(
            lambda now, old: jnp.where(now, y0.steps, old), beaten, y0.extreme_steps
        )
        y1 = _Progress(stride, proposed, advice.time_left, y0.steps + 1, extremes, steps)
        return y1, error, {}, None, diffrax.RESULTS.successful


class _Controller(diffrax.PIDController):
    """Works on the one error, already scaled, that `_Solver` returns."""

    def adapt_step_size(self, t0: Any, t1: Any, y0: Any, y1: Any, *rest: Any) -> Any:  # type: ignore[override]
        return super().adapt_step_size(t0, t1, 0.0, 0.0, *rest)
