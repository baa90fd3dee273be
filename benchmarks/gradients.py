"""The gradient of range by 42 schedule numbers: hyperjax, central differences and CasADi."""

import functools
import time

import casadi as ca
import jax
import numpy as np

import hyperjax as hj
from benchmarks import equations
from benchmarks.timing import best_times, timed

TIMES = np.linspace(0, 1900, 21)
SIZES = np.repeat([1e3, np.radians(1)], 21)
WORST_ERROR = 1e-6
TOLERANCES = 10.0 ** -np.arange(3, 13)


def flown(numbers, tolerance):
    altitude, deflection = (hj.Schedule(TIMES, x) for x in (numbers[:21], numbers[21:]))
    return hj.simulate(hj.Cruise(altitude=altitude, deflection=deflection), tolerance=tolerance)


def run(seed):
    random = np.random.default_rng(seed)
    numbers = np.append(24e3 + np.cumsum(random.uniform(0, 250, 21)), random.uniform(0.3, 0.45, 21))
    gradient = jax.jit(jax.grad(lambda *x: flown(*x).range))
    ranges = jax.jit(jax.vmap(lambda *x: flown(*x).range, (0, None)))
    nudges = np.diag(1e-3 * SIZES)

    def differences(tolerance):
        above, below = np.split(np.asarray(ranges(nudged, tolerance)), 2)
        return (above - below) / (2 * nudges.diagonal())

    nudged = np.vstack([numbers + nudges, numbers - nudges])
    compile_s, exact = timed(lambda: gradient(numbers, 1e-13))
    firsts = {"hyperjax": compile_s, "central differences": timed(lambda: differences(1e-9))[0]}
    end = float(flown(numbers, 1e-13).time)
    candidates = {
        "hyperjax": (functools.partial(gradient, numbers, float(x)) for x in TOLERANCES),
        "central differences": (functools.partial(differences, float(x)) for x in TOLERANCES),
    }
    for plugin in ("cvodes", "idas", "rk"):
        settings = range(1, 20) if plugin == "rk" else TOLERANCES
        candidates[f"CasADi, {plugin}"] = map(
            functools.partial(_casadi, numbers, end, plugin), settings
        )

    def error(work):
        return float(abs((work() - exact) * SIZES).max() / abs(exact * SIZES).max())

    works = {}
    for name, loosest_first in candidates.items():
        start = time.perf_counter()
        works[name] = next(work for work in loosest_first if error(work) < WORST_ERROR)
        firsts.setdefault(name, time.perf_counter() - start)
    times = best_times([*works.values()], 100)
    for (name, work), seconds in zip(works.items(), times, strict=True):
        yield {
            "gradient by": name,
            "error": f"{error(work):.0e}",
            "ms": round(seconds * 1e3, 3),
            "× hyperjax": round(seconds / times[0], 1),
            "set-up, s": round(firsts[name], 1),
        }


def _casadi(numbers, end, plugin, setting):
    """Adjoint sensitivities through `casadi.integrator`, which is told the time of burn-out."""
    state, trim, line, now = (ca.SX.sym("x", size) for size in (2, 2, 5, 1))
    controls = (line[1] + line[2] * (now - line[0]), line[2], line[3] + line[4] * (now - line[0]))
    rates, imbalance = _equations(3450 - 1e3 * state[0], *controls, trim)
    system = {"x": state, "u": line, "t": now, "ode": rates, "z": trim, "alg": imbalance}
    guess = ca.DM([0.05, 0.65])
    step = ca.solve(ca.jacobian(imbalance, trim), imbalance)
    solved = guess
    for _ in range(3):
        solved -= ca.substitute(step, trim, solved)
    explicit = ca.substitute(rates, trim, solved)
    if plugin != "idas":
        system = {"x": state, "u": line, "t": now, "ode": ca.cse(explicit)}
    ends = np.append(TIMES[1:][TIMES[1:] < end], end)
    options = {"abstol": setting, "reltol": setting, "disable_internal_warnings": True}
    if plugin == "rk":
        options = {"number_of_finite_elements": setting * len(ends)}
    integrator = ca.integrator("flight", plugin, system, 0, ends, options)

    knots, count = ca.MX.sym("knots", 42), len(ends)
    lines = [TIMES[:count]]
    for values in (knots[:21], knots[21:]):
        lines += [values[:count], ca.diff(values)[:count] / TIMES[1]]
    lines = ca.horzcat(*lines).T
    last = integrator(x0=0, u=lines, **({"z0": guess} if plugin == "idas" else {}))["xf"][:, -1]
    # Fuel that is left at the given end would fly on at the last range per kilogram.
    final = ca.Function("final", [state, line, now], [explicit])(last, lines[:, -1], end)
    per_fuel = float(ca.Function("ratio", [knots], [final[1] / final[0]])(numbers))
    slopes = ca.Function(
        "slopes", [knots], [ca.gradient(1e6 * (last[1] - per_fuel * last[0]), knots)]
    )
    return lambda: slopes(numbers).full().ravel()


def _equations(mass, altitude, climb_rate, deflection, trim):
    """The waverider between 20 and 32 km. The rates are of tonnes burnt and of megametres."""
    alpha, ratio = trim[0], trim[1]
    shrink = equations.GEOPOTENTIAL_RADIUS / (equations.GEOPOTENTIAL_RADIUS + altitude)
    temperature = 216.65 + 0.001 * (altitude * shrink - 20e3)
    exponent = -equations.G0 / equations.GAS / 0.001
    pressure = ca.exp(equations.LOG_PRESSURES[2] + exponent * ca.log(temperature / 216.65))
    density, speed = (
        pressure / (equations.GAS * temperature),
        6 * ca.sqrt(1.4 * equations.GAS * temperature),
    )
    radius, sin_path = equations.RADIUS + altitude, climb_rate / speed
    gravity, cos_path = equations.MU / radius**2, ca.sqrt(1 - sin_path**2)
    force = 7 * density * speed**2
    lift = force * (0.01079 + 0.2293 * alpha)
    drag = force * (
        0.003532 + alpha * (0.03942 + 0.5945 * alpha) + 0.003 * (0.03426 / density) ** 0.2
    )
    fuel_flow = ratio * 0.068 * density * speed * 0.3453 * (1 + alpha)
    thrust = fuel_flow * 11500 * (1 + (altitude - 26000) / 1e5) * (1 - 0.1 * (ratio - 0.65) ** 2)
    acceleration = speed / (2 * temperature) * 0.001 * shrink**2 * climb_rate
    along = (thrust * ca.cos(alpha + deflection) - drag) / mass - acceleration - gravity * sin_path
    across = (thrust * ca.sin(alpha + deflection) + lift) / mass - (
        gravity - speed**2 / radius
    ) * cos_path
    rates = ca.vertcat(fuel_flow / 1e3, speed * cos_path * equations.RADIUS / radius / 1e6)
    return rates, ca.vertcat(along, across)
