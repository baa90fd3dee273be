"""A differentiable flight simulator and trajectory optimiser on JAX.

Importing this package turns on JAX's 64-bit mode. Everything else loads on first use.
"""

import importlib
import os
import sys
from typing import Any

__version__ = "0.1.0"

if "jax" in sys.modules:
    sys.modules["jax"].config.update("jax_enable_x64", True)
else:
    os.environ["JAX_ENABLE_X64"] = "1"

_EXPORTS = {
    "analysis.fit": ["Fit", "fit"],
    "analysis.robust": ["RobustOptimum", "optimize_robust"],
    "analysis.sensitivity": ["Sensitivity", "sensitivity"],
    "analysis.sobol": ["SobolIndices", "sobol_indices"],
    "analysis.sweep": ["plot_sweep", "sweep"],
    "analysis.uncertainty": ["Uncertainty", "uncertainty"],
    "analysis.wing_inertia": ["WingInertia", "wing_inertia"],
    "collocation.mesh": ["Mesh"],
    "collocation.method": ["Collocation"],
    "collocation.problem": ["Constraint", "Phase", "Problem", "Variable"],
    "collocation.solution": ["Solution"],
    "collocation.solve": ["solve"],
    "environment.atmosphere": ["atmosphere"],
    "errors": ["FlightError", "InputError"],
    "files.results": ["load", "save"],
    "flight.equations": ["State"],
    "flight.schedule": ["Schedule"],
    "learning.environment": ["Environment"],
    "learning.training": ["Training", "train"],
    "policies.chain": ["train_policies"],
    "policies.outcome": ["Policies"],
    "policies.policy": ["Policy", "load_policy"],
    "status": ["Status"],
    "scenarios.cruise": ["Cruise"],
    "scenarios.cruise_learning": ["DDPG", "cruise_environment"],
    "scenarios.document": ["read_scenario", "read_vehicle"],
    "scenarios.glide": ["Controls", "Glide"],
    "scenarios.optimum": ["Optimum", "optimize"],
    "scenarios.record": ["Flight", "simulate"],
    "scenarios.rotating_cruise": ["RotatingCruise"],
    "scenarios.rotating_flight": ["RotatingFlight"],
    "scenarios.shuttle": ["Shuttle"],
    "scenarios.unsteady_cruise": ["UnsteadyCruise"],
    "search.cmaes": ["CMAES"],
    "search.gradient": ["Gradient"],
    "search.pso": ["PSO"],
    "studies.cruise": ["study_cruise"],
    "studies.glide": ["study_glide"],
    "studies.study": ["Study"],
    "vehicles.builtin": ["morphing_glider", "orbiter", "waverider"],
    "vehicles.table": ["Table"],
    "vehicles.tabulated": ["table_vehicle"],
    "vehicles.vehicle": ["Condition", "Vehicle"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hyperjax' has no attribute '{name}'")
    value = globals()[name] = getattr(importlib.import_module(f"hyperjax.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
