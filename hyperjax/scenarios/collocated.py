"""A scenario's optimum by collocation, flown again through the simulator and judged."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.collocation.method import MESH_TOLERANCE, Collocation
from hyperjax.collocation.problem import Values
from hyperjax.collocation.solution import Solution
from hyperjax.collocation.solve import Restart, restated, solve
from hyperjax.errors import FlightError
from hyperjax.model import Number, array_module, is_traced
from hyperjax.programs import program
from hyperjax.progress import Report, silent
from hyperjax.scenarios import cruise_control, glide_problem, shuttle_problem
from hyperjax.scenarios.cruise import Cruise
from hyperjax.scenarios.glide import Glide
from hyperjax.scenarios.posing import Posed
from hyperjax.scenarios.record import Flight, simulate
from hyperjax.scenarios.scenario import Scenario
from hyperjax.scenarios.shuttle import Shuttle
from hyperjax.status import Status, first_that_applies, nan_unless

KNOTS = 2001
ALLOWED_EXCESS = 0.002
ALLOWED_DRIFT = 0.0005


def collocate(
    scenario: Any,
    method: Collocation,
    mode: str | None,
    equal_ends: bool,
    start: Solution | Restart | None,
    throw: bool,
    report: Report,
) -> tuple[Flight, Array, dict[str, Array], Solution, float | None]:
    """The flight, the optimum's status and results, and the solution and margin behind them."""
    for margin in cruise_control.MARGINS if isinstance(scenario, Cruise) else [None]:
        posed = _pose(scenario, method, mode, equal_ends, margin, throw, report)
        report("Solving by collocation")
        method = method.or_mesh_tolerance(posed.mesh_tolerance)
        start = solution = solve(posed.problem, method, start=start, throw=throw)
        report("Flying the optimum again")
        flight, on_mesh = _outcomes(posed, solution)
        status, results = _judge(flight, solution.status, on_mesh, refined=method.refine)
        if is_traced(status) or int(status) == Status.OK or int(solution.status) != Status.OK:
            break
    if throw and not is_traced(status) and int(status) != Status.OK:
        raise FlightError(_complaint(flight), Status(int(status)).label)
    return flight, status, results, solution, margin


def followed(
    scenario: Scenario, solution: Solution, mode: str | None, equal_ends: bool, margin: Number
) -> tuple[Scenario, dict[str, Array]]:
    """The controls and results of the scenario's own `solution`, for JAX to differentiate."""
    posed = _pose(scenario, solution.method, mode, equal_ends, margin, False, silent)
    flight, on_mesh = _outcomes(posed, restated(solution, posed.problem))
    return flight.scenario, flight.results | on_mesh


def _pose(
    scenario: Any,
    method: Collocation,
    mode: str | None,
    equal_ends: bool,
    margin: Number,
    throw: bool,
    report: Report,
) -> Posed:
    if not isinstance(scenario, Cruise):
        return (glide_problem if isinstance(scenario, Glide) else shuttle_problem).pose(scenario)
    held = None
    if mode == "varying":
        report("Solving for the best fixed altitude")
        problem = cruise_control.pose(scenario, "fixed", False, None, margin).problem
        fixed = solve(problem, method.or_mesh_tolerance(MESH_TOLERANCE), throw=throw)
        held = fixed.start.altitude if is_traced(fixed) or fixed.ok else None
    return cruise_control.pose(scenario, str(mode), equal_ends, held, margin)


def _outcomes(posed: Posed, solution: Solution) -> tuple[Flight, dict[str, Array]]:
    flight = simulate(_flown(posed, solution), throw=False)
    return flight, posed.results(solution.end) | {"time": solution.end.time}


def _flown(posed: Posed, solution: Solution) -> Scenario:
    (phase,) = solution.phases
    samples = vars(phase.at(phase.sample_times(KNOTS))) | vars(solution.parameters)
    # After a failure the values stay NaN, but a schedule needs times.
    times = samples["time"]
    samples["time"] = array_module(times).where(times == times, times, np.arange(KNOTS))
    return posed.flown(Values(samples))


def _misses(flight: Flight) -> dict[str, Array]:
    """How far the flight is from each limit and from its terminal altitude, as shares."""
    scenario = flight.scenario
    misses = {x.quantity: flight.excess[x.quantity] / x.size for x in scenario.limits()}
    if isinstance(scenario, Glide | Shuttle):
        target = scenario.terminal_altitude
        misses["final_altitude"] = abs(flight.final_altitude - target) / jnp.maximum(target, 1e4)
    return misses


@program
def _judge(flight: Flight, solved: Array, on_mesh: Any, *, refined: bool) -> Any:
    status, results = solved, flight.results | on_mesh
    if refined:
        strays = jnp.array(list(_misses(flight).values())).max() > ALLOWED_EXCESS
        names = sorted(on_mesh.keys() - {"time", "final_altitude"})
        found, flown = (jnp.array([x[name] for name in names]) for x in (on_mesh, flight.results))
        status = first_that_applies(
            {
                Status.INFEASIBLE: strays,
                Status.INACCURATE: abs(flown - found).max() > ALLOWED_DRIFT * abs(found).max(),
            }
        )
        status = jnp.where(flight.ok, status, flight.status)
        status, results = jnp.where(solved == Status.OK, status, solved), flight.results
    return status, nan_unless(status == Status.OK, results, on_mesh)


def _complaint(flight: Flight) -> str:
    if not flight.ok:
        return f"The optimum fails when it is flown again. {flight.explain()}"
    name, miss = max(_misses(flight).items(), key=lambda item: item[1])
    if miss <= ALLOWED_EXCESS:
        return "Flown again, the optimum ends somewhere else. Lower the mesh tolerance."
    return (
        f"Flown again, the optimum misses its limit on {name.replace('_', ' ')} by {miss:.2%}. "
        "Lower the mesh tolerance."
    )
