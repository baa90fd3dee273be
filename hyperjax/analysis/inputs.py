"""A scenario's numbers by name: its own, its vehicle's, and the entries of tables and schedules."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from hyperjax.errors import InputError, unknown
from hyperjax.flight.schedule import Schedule
from hyperjax.model import is_traced
from hyperjax.parameters import VEHICLE_NUMBERS, Parameter
from hyperjax.scenarios.scenario import Scenario
from hyperjax.units import ONE, QUANTITIES, Quantity, by_key
from hyperjax.vehicles.table import Table
from hyperjax.vehicles.tabulated import TABULATED

_ENTRY = re.compile(r"(.+?)((?:_\d+)+)(_\D.*)?")


class Place(NamedTuple):
    """Where in a scenario some numbers lie."""

    part: int
    entry: tuple[int, ...] = ()


class Input(NamedTuple):
    quantity: Quantity
    place: Place
    holder: Any
    """The number, array, table or schedule at `place.part`."""

    @property
    def name(self) -> str:
        return self.quantity.name

    @property
    def value(self) -> Any:
        return self.whole[self.place.entry]

    @property
    def whole(self) -> np.ndarray:
        return np.asarray(_numbers(self.holder))

    @property
    def bounds(self) -> tuple[float, float]:
        declared = self.quantity
        if not isinstance(declared, Parameter):
            return -np.inf, np.inf
        return declared.to_si(declared.low), declared.to_si(declared.high)

    @property
    def is_control(self) -> bool:
        """Whether an optimiser takes it as no more than a guess."""
        return isinstance(self.quantity, Parameter) and self.quantity.schedulable

    def at(self, entry: tuple[int, ...]) -> "Input":
        """One entry of an array, named as `cd_2_5`."""
        if not entry:
            return self
        name = "_".join([self.name, *map(str, entry)])
        description = f"{self.quantity.description} {list(entry)}"
        quantity = dataclasses.replace(self.quantity, name=name, description=description)
        return Input(quantity, Place(self.place.part, entry), self.holder)

    def entries(self) -> list["Input"]:
        return [self.at(entry) for entry in np.ndindex(self.value.shape)]


def inputs_of(scenario: Scenario) -> dict[str, Input]:
    """Every number, schedule and table that a flight of the scenario depends on."""
    if not isinstance(scenario, Scenario):
        raise InputError(f"Expected a scenario such as hyperjax.Cruise(), not {scenario!r}.")
    if is_traced(scenario) or np.ndim(scenario.lift_scale):
        raise InputError("Give one scenario, outside jit, vmap and grad.")
    inputs = {}
    for part, (path, holder) in enumerate(jax.tree.leaves_with_path(scenario, _is_whole)):
        words = re.findall(r"\w+", jax.tree_util.keystr(path, simple=True, separator=" "))
        if np.issubdtype(np.result_type(_numbers(holder)), np.floating):
            quantity = _quantity(scenario, words)
            inputs[quantity.name] = Input(quantity, Place(part), holder)
    own_first = [name for name in scenario.parameters if name in inputs]
    return {name: inputs[name] for name in (*own_first, *inputs)}


def _quantity(scenario: Scenario, words: list[str]) -> Quantity:
    if len(words) == 1:
        return scenario.parameters[words[0]]
    if words[0] == "vehicle":
        role, name = words[1], words[-1]
        if len(words) == 2 or isinstance(getattr(scenario.vehicle, role), TABULATED):
            return (QUANTITIES | VEHICLE_NUMBERS).get(name, Quantity(name, ONE, name))
    name = "_".join(word for word in words if word not in ("vehicle", "numbers"))
    return Quantity(name, ONE, name)


def find(inputs: dict[str, Input], name: str) -> tuple[Input, float]:
    """The input that a name or a key stands for, and the size in SI of the unit that it implies."""
    candidates = list(inputs.values())
    if (match := _ENTRY.fullmatch(str(name))) and match[1] in inputs:
        whole, entry = inputs[match[1]], tuple(map(int, match[2].split("_")[1:]))
        shape = whole.value.shape
        if len(entry) != len(shape) or any(np.greater_equal(entry, shape)):
            raise InputError(f"{name} is no entry of {whole.name}, whose shape is {shape}.")
        candidates.append(whole.at(entry))
    named = {candidate.name: candidate for candidate in candidates}
    if name in named:
        return named[name], 1.0
    keys = by_key(candidate.quantity for candidate in candidates)
    if name not in keys:
        raise unknown("name", name, inputs)
    return named[keys[name].name], keys[name].unit.in_si


def find_one(inputs: dict[str, Input], name: str) -> tuple[Input, float]:
    """As `find`, for an input that one number can replace."""
    chosen, unit = find(inputs, name)
    if chosen.value.ndim and not isinstance(chosen.holder, Schedule):
        example = chosen.at((0,) * chosen.value.ndim).name
        raise InputError(f"{name} has many entries. Name one of them, as in {example}.")
    return chosen, unit


def select(inputs: dict[str, Input], names: str | Iterable[str]) -> list[Input]:
    chosen = [find(inputs, name)[0] for name in ([names] if isinstance(names, str) else names)]
    refuse_overlap(chosen)
    return chosen


def refuse_overlap(inputs: Sequence[Input]) -> None:
    if not inputs:
        raise InputError("Name at least one number, as in lift_scale.")
    places = [x.place for x in inputs]
    for x in inputs:
        if places.count(x.place) > 1 or (x.place.entry and Place(x.place.part) in places):
            raise InputError(f"{x.name} is given twice.")


def with_values(scenario: Any, places: Sequence[Place], values: Iterable[Any]) -> Any:
    """Unchecked. One number in the place of a whole schedule is held all along the flight."""
    parts, structure = jax.tree.flatten(scenario, _is_whole)
    for (part, entry), value in zip(places, values, strict=True):
        holder = parts[part]
        if entry:
            numbers = _numbers(holder)
            changed = jnp.asarray(numbers).at[entry].set(value)
            value = changed if is_traced(changed) else np.asarray(changed)
        keeps_holder = isinstance(holder, Table) or (_is_whole(holder) and np.ndim(value))
        parts[part] = eqx.tree_at(_numbers, holder, value) if keeps_holder else value
    return jax.tree.unflatten(structure, parts)


def values_at(scenario: Any, places: Sequence[Place]) -> list[Any]:
    parts = jax.tree.leaves(scenario, _is_whole)
    return [_numbers(parts[part])[entry] for part, entry in places]


def _is_whole(node: Any) -> bool:
    return isinstance(node, Table | Schedule)


def _numbers(holder: Any) -> Any:
    return holder.values if _is_whole(holder) else holder
