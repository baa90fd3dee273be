"""The re-entry that reaches the highest latitude, as an optimal-control problem."""

from math import pi, radians
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from hyperjax.collocation.problem import Phase, Problem, Values, Variable
from hyperjax.flight.equations import Airframe, GlobeState
from hyperjax.flight.schedule import Schedule
from hyperjax.flight.step import Point
from hyperjax.model import fetched
from hyperjax.programs import program
from hyperjax.scenarios import posing
from hyperjax.scenarios.shuttle import Shuttle, entry_point

_GUESSED_TIME = 2000.0


def pose(shuttle: Shuttle) -> posing.Posed:
    limits, guess = fetched(_numbers(shuttle))
    point, steepest = Partial(_point, shuttle.airframe()), posing.STEEPEST
    phase = Phase(
        Partial(posing.rates_of, point),
        states={
            "altitude": Variable(
                *limits["altitude"], start=shuttle.altitude, end=shuttle.terminal_altitude
            ),
            "speed": Variable(1, start=shuttle.speed, end=shuttle.terminal_speed),
            "path_angle": Variable(
                -steepest, steepest, start=shuttle.path_angle, end=shuttle.terminal_path_angle
            ),
            "heading": Variable(start=pi / 2, guess=(pi / 2, radians(10))),
            "longitude": Variable(start=0, guess=(0, radians(75))),
            "latitude": Variable(-steepest, steepest, start=0, guess=(0, radians(25))),
        },
        controls={name: Variable(*limits[name], guess=guess[name]) for name in ("alpha", "bank")},
        end_time=Variable(0, shuttle.duration, guess=_GUESSED_TIME),
        path=posing.path_limits(point, limits, "heat", "mach"),
    )

    def flown(at: Values) -> Shuttle:
        return shuttle.unchecked(alpha=Schedule(at.time, at.alpha), bank=Schedule(at.time, at.bank))

    return posing.Posed(Problem(phase, maximize=Partial(_latitude)), flown, _results)


@program
def _numbers(shuttle: Shuttle) -> Any:
    limits = posing.one_sided(posing.ranges_of([*shuttle.limits(), *shuttle.table_limits()]))
    time = jnp.asarray(_GUESSED_TIME)
    return limits, {
        name: posing.guess_of(getattr(shuttle, name), time) for name in ("alpha", "bank")
    }


def _point(airframe: Airframe, at: Values) -> Point:
    state = GlobeState._make(at[name] for name in GlobeState._fields)
    return entry_point(airframe, state, at.alpha, at.bank)


def _latitude(start: Values, end: Values) -> Array:
    return end.latitude


def _results(end: Values) -> dict[str, Array]:
    return {"latitude": end.latitude, "longitude": end.longitude, "final_altitude": end.altitude}
