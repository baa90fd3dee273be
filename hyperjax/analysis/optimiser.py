"""The options of `optimize`, checked once for an analysis that calls it many times."""

from typing import Any

import equinox as eqx

from hyperjax.collocation.method import Collocation
from hyperjax.errors import InputError, whole_number
from hyperjax.model import Number
from hyperjax.parameters import MAX_SEED
from hyperjax.scenarios.cruise_search import checked_layout
from hyperjax.scenarios.optimum import Optimum, chosen_way, optimize
from hyperjax.scenarios.scenario import Scenario
from hyperjax.search.gradient import Gradient

OPTIONS = ("mode", "method", "segments", "horizon", "equal_ends")


class Optimiser(eqx.Module):
    method: Any
    horizon: Number | None
    seed: Number
    mode: str | None = eqx.field(static=True)
    segments: int = eqx.field(static=True)
    equal_ends: bool = eqx.field(static=True)

    @property
    def converges(self) -> bool:
        """Whether it ends on the conditions of optimality, wherever it starts."""
        return isinstance(self.method, Collocation | Gradient)

    def __call__(self, scenario: Scenario, start: Optimum | None = None, **more: Any) -> Optimum:
        if start is not None and start.solution is None:
            chosen = start.scenario
            scenario = scenario.unchecked(altitude=chosen.altitude, deflection=chosen.deflection)
            start = None
        options = {name: getattr(self, name) for name in (*OPTIONS, "seed")}
        return optimize(scenario, start=start, **options, **more)

    def attempt(self, case: Scenario, start: Optimum | None = None) -> Optimum | None:
        """The optimum of an unchecked scenario, found or not. None if it cannot even be posed."""
        if not case.is_valid():
            return None
        try:
            return self(case, start, throw=False)
        except InputError:
            return None

    def summary(self) -> dict[str, Any]:
        return ({"mode": self.mode} if self.mode else {}) | {"method": self.method.name}


def split_options(
    scenario: Scenario,
    optimize: bool,
    seed: int,
    named: dict[str, Any],
    tolerance: Number | None = None,
) -> tuple[Optimiser | None, dict[str, Any]]:
    """The optimiser that the options among `named` describe, and the rest of `named`."""
    seed = whole_number("seed", seed, 0, MAX_SEED)
    options = {name: value for name, value in named.items() if name in OPTIONS}
    rest = {name: value for name, value in named.items() if name not in OPTIONS}
    if not optimize:
        for name in options:
            raise InputError(f"{name} applies only with optimize=True.")
        return None, rest
    if tolerance is not None:
        raise InputError("tolerance applies to flights. Give an optimiser's to its method.")
    equal_ends, horizon = bool(options.get("equal_ends")), options.get("horizon")
    mode, method = chosen_way(scenario, options.get("mode"), options.get("method"), equal_ends)
    segments = checked_layout(options.get("segments", 20), horizon)
    return Optimiser(method, horizon, seed, mode, segments, equal_ends), rest
