"""The longest cruise in continuous time, as an optimal-control problem."""

from math import inf
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import Partial

from hyperjax.collocation.problem import Constraint, Phase, Problem, Values, Variable
from hyperjax.environment.atmosphere import rounded_atmosphere
from hyperjax.flight.equations import Airframe, Forces
from hyperjax.flight.schedule import Schedule, values_at
from hyperjax.flight.trim import Trim, first_guess, imbalance
from hyperjax.model import Number, array_module, fetched
from hyperjax.programs import program
from hyperjax.scenarios import posing
from hyperjax.scenarios.cruise import Course, Cruise
from hyperjax.vehicles.vehicle import Condition

# A cruise fails on the least excess, and the straight pieces that it flies need a slightly
# different trim from the polynomials. The first of these shares of each limit's span that
# proves enough is left for that.
MARGINS = (2e-4, 2e-3, 1e-2)

# The climb rate enters almost linearly, and would chatter. At 1 m/s it costs 1 cm a second.
_CLIMB_PENALTY = 0.01


def pose(
    cruise: Cruise, mode: str, equal_ends: bool, altitude: Number, margin: float
) -> posing.Posed:
    """All modes share one shape, and so one compilation. `altitude` is the one to hold, if any."""
    if equal_ends:
        low, high = cruise.vehicle.limits("climb_rate")
        cruise = cruise.replace(min_climb_rate=low - (low == 0) * high)
    limits, guess = fetched(_numbers(cruise, margin))
    model = (cruise.unchecked(altitude=0.0, deflection=0.0), cruise.airframe())
    held, varied = limits["deflection"], (0, 0)
    held_guess, varied_guess = guess["deflection"][0], 0 * guess["deflection"]
    if mode != "fixed":
        held, varied, held_guess, varied_guess = varied, held, 0, guess["deflection"]
    start = (-inf, inf) if altitude is None else altitude
    phase = Phase(
        Partial(_rates, *model),
        states={
            "mass": Variable(start=cruise.vehicle.mass, end=guess["dry_mass"]),
            "range": Variable(start=0, guess=guess["range"]),
            "altitude": Variable(*limits["altitude"], start=start, guess=guess["altitude"]),
        },
        controls={
            "climb_rate": Variable(
                *(limits["climb_rate"] if mode == "hybrid" else (0, 0)), guess=0
            ),
            "varied_deflection": Variable(*varied, guess=varied_guess),
            **{name: Variable(*limits[name], guess=guess[name]) for name in Trim._fields},
        },
        end_time=Variable(0, guess=guess["time"]),
        running_cost=Partial(_climb_penalty),
        path={
            "lift_balance": Constraint(Partial(_lift_balance, *model), equals=0),
            "thrust_balance": Constraint(Partial(_thrust_balance, *model), equals=0),
        },
    )
    problem = Problem(
        phase,
        maximize=Partial(_range),
        parameters={"held_deflection": Variable(*held, guess=held_guess)},
        boundary={
            "equal_ends": Constraint(Partial(_rise), *((0, 0) if equal_ends else (-inf, inf)))
        },
    )

    def flown(at: Values) -> Cruise:
        xp = array_module(at)
        steps = xp.diff(at.time)
        rates = xp.clip(xp.diff(at.altitude) / steps, *limits["climb_rate"])
        heights = at.altitude[0] + xp.append(0, xp.cumsum(rates * steps))
        climb = Schedule(at.time, xp.clip(heights, *limits["altitude"]))
        return cruise.unchecked(
            altitude=climb if mode == "hybrid" else at.altitude[0],
            deflection=at.held_deflection
            if mode == "fixed"
            else Schedule(at.time, at.varied_deflection),
        )

    return posing.Posed(problem, flown, lambda end: {"range": end.range})


@program
def _numbers(cruise: Cruise, margin: Array) -> Any:
    vehicle, limits = cruise.vehicle, posing.ranges_of(cruise.fatal_limits())
    for name in Trim._fields:
        low, high = limits[name]
        limits[name] = (low + margin * (high - low), high - margin * (high - low))
    leanest, richest = limits["equivalence_ratio"]
    guess = first_guess(vehicle)._asdict()
    # Trim starts lean, but an interior-point method does better well inside its bounds.
    guess["equivalence_ratio"] = leanest + 0.4 * jnp.minimum(richest - leanest, 1.5)
    level = dict.fromkeys(("climb_rate", "held_deflection", "varied_deflection"), jnp.zeros(()))
    level |= {"altitude": values_at(cruise.altitude, 0.0), "mass": vehicle.mass}
    at, _, forces = _state(cruise, cruise.airframe(), Values(guess | level))
    time = jnp.nan_to_num(vehicle.fuel_mass / forces.fuel_flow).clip(1, 1e6)
    guess |= {"time": time, "range": time * at.speed * np.array([0.0, 1.0])}
    guess |= {
        name: posing.guess_of(getattr(cruise, name), time) for name in ("altitude", "deflection")
    }
    return limits, guess | {"dry_mass": vehicle.mass - vehicle.fuel_mass}


def _state(cruise: Cruise, airframe: Airframe, at: Values) -> tuple[Condition, Course, Forces]:
    trim = Trim(at.alpha, at.equivalence_ratio)
    condition, motion = cruise.on_path(
        rounded_atmosphere, at.altitude, at.climb_rate, at.mass, trim
    )
    return condition, cruise.course(condition, motion, at), airframe.forces(condition)


def _rates(cruise: Cruise, airframe: Airframe, at: Values) -> dict[str, Array]:
    _, course, forces = _state(cruise, airframe, at)
    return {"mass": -forces.fuel_flow, "range": course.rates.range, "altitude": at.climb_rate}


def _imbalance(cruise: Cruise, airframe: Airframe, at: Values) -> Trim:
    condition, course, forces = _state(cruise, airframe, at)
    demand = cruise.demand(course, at.held_deflection + at.varied_deflection)
    return imbalance(condition, demand, forces, at.alpha)


def _lift_balance(cruise: Cruise, airframe: Airframe, at: Values) -> Array:
    return _imbalance(cruise, airframe, at)[0]


def _thrust_balance(cruise: Cruise, airframe: Airframe, at: Values) -> Array:
    return _imbalance(cruise, airframe, at)[1]


def _climb_penalty(at: Values) -> Array:
    return _CLIMB_PENALTY * at.climb_rate**2


def _range(start: Values, end: Values) -> Array:
    return end.range


def _rise(start: Values, end: Values) -> Array:
    return end.altitude - start.altitude
