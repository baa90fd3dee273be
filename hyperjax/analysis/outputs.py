"""What an analysis takes from a flight or an optimum, and the name and unit of each."""

from typing import Any

from hyperjax.flight.schedule import Schedule
from hyperjax.parameters import OBJECTIVES
from hyperjax.scenarios.scenario import Scenario
from hyperjax.units import QUANTITIES, Quantity

_PATTERNS = {
    "excess_{}": "{} beyond its limits",
    "best_{}": "best {}",
    "measured_{}": "measured {}",
    "{}_history": "{}",
    "{}_band": "{}",
}
OUTPUTS = {
    pattern.format(name): Quantity(
        pattern.format(name), quantity.unit, description.format(quantity.description)
    )
    for pattern, description in ({"{}": "{}"} | _PATTERNS).items()
    for name, quantity in QUANTITIES.items()
}


def objective_of(scenario: Scenario) -> str:
    """The result that `optimize` maximises."""
    return OBJECTIVES[scenario.kind]


def with_distance(results: dict[str, Any]) -> dict[str, Any]:
    return results | ({"distance": results["x"] + results["y"]} if "x" in results else {})


def held_choices(optimised: Scenario) -> dict[str, Any]:
    """The controls for which an optimiser chose one number."""
    names = [name for name, parameter in optimised.parameters.items() if parameter.schedulable]
    controls = {name: getattr(optimised, name) for name in names}
    return {f"best_{name}": x for name, x in controls.items() if not isinstance(x, Schedule)}


def in_order(values: dict[str, Any]) -> dict[str, Any]:
    """JAX returns a dictionary in the order of the alphabet."""
    return {name: values[name] for name in OUTPUTS if name in values}
