"""Flights by SciPy's `solve_ivp`, restarted at each knot and ended by an event."""

import numpy as np
from scipy.integrate import solve_ivp

from benchmarks import equations


def _solve(rates, case, span, state, scale, stop, method, tolerance, **options):
    def derivative(time, state):
        out = [0.0] * len(state)
        rates(time, state.tolist(), case, out)
        return out

    def event(time, state):
        return state[stop[0]] - stop[1]

    event.terminal = True
    atol = tolerance * np.array(scale)
    return solve_ivp(
        derivative, span, state, method, events=event, rtol=3e-14, atol=atol, **options
    )


def cruise_range(numbers, times, altitudes, deflections, method="DOP853", tolerance=1e-12):
    case = equations.cruise_case(*map(float, numbers), tolerance)
    knots = [np.asarray(values).tolist() for values in (times, altitudes, deflections)]
    state = [3450.0, 0.0]
    for segment, start in enumerate(knots[0]):
        end = equations.enter_segment(case, *knots, segment)
        flown = _solve(
            equations.cruise_rates,
            case,
            (start, end),
            state,
            (1e3, 1e6),
            (0, equations.DRY_MASS),
            method,
            tolerance,
            first_step=min(400.0, end - start),
        )
        state = flown.y[:, -1]
        if flown.status == 1:
            return state[1]
    raise RuntimeError("The cruise did not end.")


def glide(numbers, method="DOP853", tolerance=1e-12, **options):
    return _solve(
        equations.glide_rates,
        equations.glide_case(*map(float, numbers)),
        (0.0, 1e5),
        [80e3, 7492.909, 0.0, 0.0, 0.0, 0.0],
        (1e4, 1e3, 0.1, 1.0, 1e6, 1e6),
        (1, equations.TERMINAL_SPEED),
        method,
        tolerance,
        **options,
    )
