"""Batches of flights in compiled scalar loops: adaptive Runge–Kutta pairs with no allocation.

Steps end on knots. The last one is retaken, sized by Newton's method to land on the event.
"""

import functools

import numba
import numpy as np
from numba.extending import register_jitable
from scipy.integrate import DOP853, RK23, RK45

from benchmarks import equations

METHODS = {"DOP853": DOP853, "RK45": RK45, "RK23": RK23}
OPTIONS = {"fastmath": True, "error_model": "numpy"}
compiled = numba.njit(nogil=True, **OPTIONS)

for helper in ("log_pressure_ratio", "air", "enter_segment", "cruise_case", "glide_case"):
    register_jitable(**OPTIONS)(getattr(equations, helper))


def _tableau(method):
    """Rows of stage weights, the last being the solution's; their times; two error estimates."""
    stages = method.n_stages
    weights = np.zeros((stages + 1, stages))
    weights[:stages, : method.A.shape[1]], weights[stages] = method.A, method.B
    errors = (method.E5, method.E3) if method is DOP853 else (method.E, 0 * method.E)
    return weights, np.append(method.C, 1.0), *errors, -1 / (method.error_estimator_order + 1)


def _integrator(rates, method, scale, stop_index, stop_value):
    """The sizes and the tableau are constants of the compiled code."""
    weights, fractions, fine_error, coarse_error, exponent = _tableau(METHODS[method])
    size, last = len(scale), len(fractions) - 1
    per_scale = 1 / np.array(scale)
    rates = numba.njit(inline="always", **OPTIONS)(rates)

    @compiled
    def advance(time, end, step, state, case, tolerance, slopes, trial):
        """Fly `state` in place to `end` or the event. Returns the next step, or 0 at the event."""
        rates(time, state, case, slopes[0])
        while time < end:
            taken = min(step, end - time)
            for stage in range(1, last + 1):
                for i in range(size):
                    trial[i] = state[i]
                for earlier in range(stage):
                    weight = taken * weights[stage, earlier]
                    for i in range(size):
                        trial[i] += weight * slopes[earlier, i]
                rates(time + fractions[stage] * taken, trial, case, slopes[stage])
            fine = coarse = 1e-100
            for i in range(size):
                fine_sum = coarse_sum = 0.0
                for stage in range(last + 1):
                    fine_sum += fine_error[stage] * slopes[stage, i]
                    coarse_sum += coarse_error[stage] * slopes[stage, i]
                fine += (fine_sum * per_scale[i]) ** 2
                coarse += (coarse_sum * per_scale[i]) ** 2
            error = taken * fine / np.sqrt((fine + 0.01 * coarse) * size) / tolerance
            if error < 1:
                wait = (stop_value - trial[stop_index]) / slopes[last, stop_index]
                if abs(wait) < 0.02:
                    for i in range(size):
                        state[i] = trial[i] + wait * slopes[last, i]
                    return 0.0
                if trial[stop_index] < stop_value:
                    step = max(taken + wait, 0.1 * taken)
                    continue
                time = end if taken == end - time else time + taken
                for i in range(size):
                    state[i], slopes[0, i] = trial[i], slopes[last, i]
                if taken == step:
                    step = min(
                        taken * min(10.0, 0.9 * error**exponent),
                        max(wait, 1.0) if wait > 0 else 1e9,
                    )
            else:
                step = taken * max(0.2, 0.9 * error**exponent)
        return step

    return advance, last + 1


@functools.cache
def cruise_ranges(method):
    advance, stages = _integrator(equations.cruise_rates, method, (1e3, 1e6), 0, equations.DRY_MASS)

    @compiled
    def fly(numbers, times, altitudes, deflections, tolerance):
        ranges = np.empty(len(numbers))
        state, trial, slopes = np.empty(2), np.empty(2), np.empty((stages, 2))
        for n in range(len(numbers)):
            lift_scale, drag_scale, mach = numbers[n]
            case = np.array(equations.cruise_case(lift_scale, drag_scale, mach, tolerance))
            state[0], state[1], step = 3450.0, 0.0, 400.0
            for segment in range(times.shape[1]):
                end = equations.enter_segment(case, times[n], altitudes[n], deflections[n], segment)
                step = advance(times[n, segment], end, step, state, case, tolerance, slopes, trial)
                if step == 0:
                    break
            ranges[n] = state[1]
        return ranges

    return fly


@functools.cache
def glide_tracks(method):
    scale = (1e4, 1e3, 0.1, 1.0, 1e6, 1e6)
    advance, stages = _integrator(equations.glide_rates, method, scale, 1, equations.TERMINAL_SPEED)

    @compiled
    def fly(numbers, tolerance):
        tracks = np.empty((len(numbers), 2))
        state, trial, slopes = np.empty(6), np.empty(6), np.empty((stages, 6))
        for n in range(len(numbers)):
            lift_scale, drag_scale, alpha, wing_sweep = numbers[n]
            case = np.array(equations.glide_case(lift_scale, drag_scale, alpha, wing_sweep))
            state[0], state[1], state[2:] = 80e3, 7492.909, 0.0
            advance(0.0, 1e5, 5.0, state, case, tolerance, slopes, trial)
            tracks[n] = state[4:]
        return tracks

    return fly
