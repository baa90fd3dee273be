"""A paper's figures, and ours beside them."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from hyperjax.display.table import figure
from hyperjax.scenarios.document import describe
from hyperjax.scenarios.scenario import Scenario

FITTED, PREDICTED, NOT_REPRODUCED = "fitted", "predicted", "not reproduced"
EVERY_SETTING = "every setting"


class Ours(NamedTuple):
    value: float
    mark: str
    reason: str


class Claim(NamedTuple):
    """One figure of a paper, in the unit that `what` ends with."""

    what: str
    paper: float
    why: str
    """Why ours may differ."""
    within: float = 0.1
    """The share of the paper's figure within which ours reproduces it; zero if none can."""
    fitted: Mapping[str, str] = {}
    """By setting, what was chosen to match it."""

    def judged(self, value: float, setting: str, is_papers: bool) -> Ours:
        if not math.isfinite(value):
            return Ours(math.nan, NOT_REPRODUCED, "This run has no such figure.")
        if not is_papers:
            return Ours(value, PREDICTED, "For another scenario than the paper's.")
        if not abs(value - self.paper) < self.within * abs(self.paper):
            return Ours(value, NOT_REPRODUCED, self.why)
        if fitted := self.fitted.get(setting) or self.fitted.get(EVERY_SETTING):
            return Ours(value, FITTED, fitted)
        return Ours(value, PREDICTED, f"Within {self.within:.0%}, with nothing fitted to it.")

    def shown(self, value: float) -> str:
        if abs(value) >= 1e4:
            return f"{value:,.0f}"
        return figure(value, 6 if abs(value) >= 1e3 else 4 if abs(value) >= 20 else 3)


class Paper(NamedTuple):
    kind: str
    subject: str
    title: str
    claims: dict[str, Claim]


class Row(NamedTuple):
    claim: Claim
    ours: dict[str, Ours]
    """By setting."""


def same_but_for(scenario: Scenario, other: Scenario, keys: Collection[str]) -> bool:
    def rest(described: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in described.items() if key not in keys}

    return rest(describe(scenario)) == rest(describe(other))
