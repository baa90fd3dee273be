"""An optimal-control problem, as a user states it."""

import dataclasses
import functools
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import numpy as np

from hyperjax.errors import InputError, unknown
from hyperjax.functions import Signature, called
from hyperjax.model import Number, as_float64, is_traced


class _UnknownName(InputError, AttributeError):
    pass


@jax.tree_util.register_pytree_node_class
class Values:
    """Numbers by name, read as `at.speed` or `at["speed"]`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.__dict__.update(values)

    def __getattr__(self, name: str) -> Any:
        raise _UnknownName(str(unknown("name", name, vars(self))))

    def __getitem__(self, name: str) -> Any:
        if name not in vars(self):
            raise unknown("name", name, vars(self))
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __repr__(self) -> str:
        return f"Values({', '.join(f'{name}={x}' for name, x in vars(self).items())})"

    def tree_flatten(self) -> tuple[tuple[Any, ...], tuple[str, ...]]:
        # A recorded function takes its numbers by position, so the order must not vary.
        return tuple(self[name] for name in sorted(self)), tuple(self)

    @classmethod
    def tree_unflatten(cls, names: tuple[str, ...], values: Sequence[Any]) -> Self:
        return cls(dict.fromkeys(names) | dict(zip(sorted(names), values, strict=True)))


class Range(NamedTuple):
    low: Number
    high: Number


def _number(value: Any, name: str) -> Number:
    number = as_float64(value, name)
    if number.shape:
        raise InputError(f"{name} takes one number, not an array of shape {number.shape}.")
    if not is_traced(number) and np.isnan(number):
        raise InputError(f"{name} is NaN.")
    return number


def _range(low: Any, high: Any, name: str) -> Range:
    low, high = _number(low, name), _number(high, name)
    if not is_traced((low, high)) and (low > high or low == inf or high == -inf):
        raise InputError(f"{name} runs from {low} to {high}, which leaves no room.")
    return Range(low, high)


def _number_or_range(value: Any, name: str) -> Range | None:
    if value is None:
        return None
    if isinstance(value, tuple | list) and len(value) == 2:
        return _range(value[0], value[1], name)
    return _range(value, value, name)


class Variable(eqx.Module):
    """A state, a control, a static parameter or a time, kept between `low` and `high`.

    A state's `start` and `end` are each a number, a `(low, high)` pair, or None to leave it free.
    `guess` is a number, or several at equal steps in time. By default a state is guessed on a
    straight line between its ends, and anything else in the middle of its bounds.
    """

    bounds: Range
    start: Range | None
    end: Range | None
    guess: Any

    def __init__(
        self,
        low: Number = -inf,
        high: Number = inf,
        *,
        start: Any = None,
        end: Any = None,
        guess: Any = None,
    ) -> None:
        self.bounds = _range(low, high, "A variable's range")
        self.start = _number_or_range(start, "A variable's start")
        self.end = _number_or_range(end, "A variable's end")
        self.guess = None if guess is None else as_float64(guess, "A guess").reshape(-1)
        known = guess is not None and not is_traced(self.guess)
        if known and (
            np.ndim(guess) > 1 or not self.guess.size or not np.isfinite(self.guess).all()
        ):
            raise InputError(f"A guess is one finite number or a list of them, not {guess!r}.")


class Constraint(eqx.Module):
    """Keeps `function` between `low` and `high`, or at the value that it `equals`."""

    function: Callable[..., Number]
    bounds: Range

    def __init__(
        self,
        function: Callable[..., Number],
        low: Number = -inf,
        high: Number = inf,
        *,
        equals: Number | None = None,
    ) -> None:
        self.function = function
        if equals is not None and (is_traced((low, high)) or (low, high) != (-inf, inf)):
            raise InputError("A constraint takes low and high, or equals, but not both.")
        low, high = (low, high) if equals is None else (equals, equals)
        self.bounds = _range(low, high, "A constraint's range")


def _named(kind: type, items: Any) -> OrderedDict[str, Any]:
    """JAX would sort a plain dict by name."""
    if not isinstance(items, Mapping) or not all(isinstance(x, kind) for x in items.values()):
        raise InputError(f"Expected a dict of hyperjax.{kind.__name__} by name, not {items!r}.")
    for name in items:
        if not isinstance(name, str) or not name.isidentifier():
            raise InputError(f"A name is made of letters, digits and underscores, unlike {name!r}.")
    return OrderedDict(items)


def _dict_of(kind: type) -> Any:
    return eqx.field(converter=functools.partial(_named, kind), default_factory=dict, kw_only=True)


def _time(value: Any) -> Variable | None:
    if value is None or isinstance(value, Variable):
        return value
    return Variable(*_number_or_range(value, "A time") or ())


def _optional() -> Any:
    return eqx.field(default=None, kw_only=True)


def _refuse_ends(variables: Mapping[str, Variable | None]) -> None:
    for name, variable in variables.items():
        if variable is not None and (variable.start or variable.end):
            raise InputError(f"Only a state has a start or an end, and {name} is not one.")


def _refuse_repeats(names: Sequence[str]) -> None:
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"The name '{name}' stands for two things. Rename one.")


def _refuse_reversed_times(phases: Sequence["Phase"]) -> None:
    earliest = phases[0].start_time.bounds.low if phases[0].start_time else 0.0
    for low, high in (phase.end_time.bounds for phase in phases):
        if is_traced((earliest, low, high)):
            return
        if high <= earliest:
            raise InputError(f"A phase must end by time {high:g}, before it can start.")
        earliest = max(earliest, low)


class Phase(eqx.Module):
    """A stretch of time under one set of equations.

    `dynamics(at)` returns each state's rate, in a dict by name. `at` holds the time, the states,
    the controls, and the problem's parameters and constants, and so it does for `running_cost`,
    `path` and `integrals`. `boundary` functions take the phase's `(start, end)`.

    A later phase starts when the one before ends. So does each state that they share, unless it
    has its own `start`, or `link(end)` of the phase before returns another value for it.
    """

    dynamics: Callable[[Values], Mapping[str, Number]]
    states: dict[str, Variable] = _dict_of(Variable)
    controls: dict[str, Variable] = _dict_of(Variable)
    start_time: Variable | None = eqx.field(converter=_time, default=None, kw_only=True)
    end_time: Variable = eqx.field(converter=_time, kw_only=True)
    running_cost: Callable[[Values], Number] | None = _optional()
    path: dict[str, Constraint] = _dict_of(Constraint)
    integrals: dict[str, Constraint] = _dict_of(Constraint)
    boundary: dict[str, Constraint] = _dict_of(Constraint)
    link: Callable[[Values], Mapping[str, Number]] | None = _optional()

    def __check_init__(self) -> None:
        if not self.states:
            raise InputError("A phase needs at least one state.")
        if self.end_time is None:
            raise InputError("A phase needs an end_time: a number, a (low, high) or a Variable.")
        _refuse_ends({"start_time": self.start_time, "end_time": self.end_time, **self.controls})
        for name, state in self.states.items():
            for side, given in (("start", state.start), ("end", state.end)):
                low, high = state.bounds
                known = given and not is_traced((given, low, high))
                if given and known and (given.low > high or given.high < low):
                    raise InputError(f"The {side} of {name} lies outside {low:g} to {high:g}.")

    @property
    def all_states(self) -> dict[str, Variable]:
        """An integral is a state that starts at zero."""
        as_states = {
            name: Variable(start=0, end=tuple(integral.bounds))
            for name, integral in self.integrals.items()
        }
        return {**self.states, **as_states}


class Problem(eqx.Module):
    """One `Phase`, or several in a row, and what to `minimize` or `maximize`.

    That function, like those in `boundary`, takes the `(start, end)` of the whole trajectory.
    Running costs count against it. `parameters` are constant in time and chosen by the solver.
    `constants` are given, and changing one compiles nothing again.
    """

    phases: tuple[Phase, ...]
    goal: Callable[[Values, Values], Number] | None
    sign: float = eqx.field(static=True)
    """The objective times this is the cost."""
    parameters: dict[str, Variable]
    constants: dict[str, Any]
    boundary: dict[str, Constraint]

    def __init__(
        self,
        *phases: Phase,
        minimize: Callable[[Values, Values], Number] | None = None,
        maximize: Callable[[Values, Values], Number] | None = None,
        parameters: Mapping[str, Variable] | None = None,
        constants: Mapping[str, Any] | None = None,
        boundary: Mapping[str, Constraint] | None = None,
    ) -> None:
        if not phases or not all(isinstance(phase, Phase) for phase in phases):
            raise InputError("A problem takes one or more hyperjax.Phase, as separate arguments.")
        if minimize is not None and maximize is not None:
            raise InputError("Give minimize or maximize, not both.")
        goal = minimize if maximize is None else maximize
        if goal is None and all(phase.running_cost is None for phase in phases):
            raise InputError("Nothing to optimise: give minimize, maximize or a running_cost.")
        if phases[0].link is not None or any(phase.start_time for phase in phases[1:]):
            raise InputError("Only the first phase has a start_time, and only later ones a link.")
        self.sign = 1.0 if maximize is None else -1.0
        self.parameters = _named(Variable, parameters or {})
        self.constants = OrderedDict(
            (name, _constant(name, x)) for name, x in _named(object, constants or {}).items()
        )

        shared = dict.fromkeys(self.parameters, 1.0) | jax.tree.map(_example, dict(self.constants))
        for phase in phases:
            names = ["time", *phase.states, *phase.controls, *phase.integrals]
            _refuse_repeats([*names, *self.parameters, *self.constants, *phase.path])
        _refuse_repeats([name for phase in phases for name in phase.integrals])
        _refuse_repeats([*(boundary or {}), *(name for phase in phases for name in phase.boundary)])
        _refuse_ends(self.parameters)
        _refuse_reversed_times(phases)
        ends = [Values(dict.fromkeys(["time", *p.all_states], 1.0) | shared) for p in phases]
        self.phases = tuple(
            _adopt_phase(phase, shared, ends[index - 1], ends[index])
            for index, phase in enumerate(phases)
        )
        self.goal = _scalar("The objective", ends[0], ends[-1]).adopt(goal)
        self.boundary = _adopt_all(_named(Constraint, boundary or {}), ends[0], ends[-1])

    def replace(self, **constants: Any) -> Self:
        """A copy with some constants changed."""
        for name in constants.keys() - self.constants.keys():
            raise unknown("constant", name, self.constants)
        changed = OrderedDict(self.constants)
        for name, value in constants.items():
            changed[name] = _constant(name, value)
            if jax.tree.map(np.shape, changed[name]) != jax.tree.map(
                np.shape, self.constants[name]
            ):
                raise InputError(f"{name} must keep its shape. Use jax.vmap for a batch of cases.")
        return eqx.tree_at(lambda problem: problem.constants, self, changed)


def _constant(name: str, value: Any) -> Any:
    value = np.asarray(value) if isinstance(value, list) and not is_traced(value) else value
    return jax.tree.map(lambda x: as_float64(x, name), value)


def _example(number: Any) -> Any:
    return np.ones(np.shape(number))


def _scalar(role: str, *arguments: Values) -> Signature:
    return Signature(role, arguments, (1,), "one value")


def _adopt_all(constraints: Mapping[str, Constraint], *arguments: Values) -> Any:
    return OrderedDict(
        (name, Constraint(_scalar(name, *arguments).adopt(c.function), *c.bounds))
        for name, c in constraints.items()
    )


def _adopt_by_name(role: str, function: Any, at: Values, names: Sequence[str]) -> tuple[Any, Any]:
    """A function that returns a dict, and the names in that dict."""
    function = Signature(role, (at,), None, "a dict by state name").adopt(function)
    given = jax.eval_shape(called, function, at)
    if not isinstance(given, Mapping):
        raise InputError(f"{role} must return a dict by state name.")
    for name in given.keys() - set(names):
        raise InputError(f"In {role}: {unknown('state', name, names)}")
    return function, given.keys()


def _adopt_phase(phase: Phase, shared: dict[str, Any], before: Values, end: Values) -> Phase:
    at = Values(dict.fromkeys(["time", *phase.all_states, *phase.controls], 1.0) | shared)
    dynamics, given = _adopt_by_name("dynamics", phase.dynamics, at, [*phase.states])
    for name in phase.states.keys() - given:
        raise InputError(f"dynamics gives no rate for {name}.")
    return dataclasses.replace(
        phase,
        dynamics=dynamics,
        running_cost=_scalar("running_cost", at).adopt(phase.running_cost),
        path=_adopt_all(phase.path, at),
        integrals=_adopt_all(phase.integrals, at),
        boundary=_adopt_all(phase.boundary, end, end),
        link=phase.link and _adopt_by_name("link", phase.link, before, [*phase.states])[0],
    )
