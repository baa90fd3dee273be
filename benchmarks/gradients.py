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
TOLERANCES = 10.0 ** -np.arange(3, 14)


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
    for plugin in ("cvodes", "rk"):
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
    # Each runs three times in a row, since one peer's turn empties the caches of the next.
    times = (
        np.reshape(best_times(np.repeat([*works.values()], 3), 60), (-1, 3)).min(axis=1).tolist()
    )
    for (name, work), seconds in zip(works.items(), times, strict=True):
        yield {
            "gradient by": name,
            "error": f"{error(work):.0e}",
            "ms": round(seconds * 1e3, 3),
            "× hyperjax": round(seconds / times[0], 1),
            "set-up, s": round(firsts[name], 1),
        }


def _casadi(numbers, end, plugin, setting):
    """Adjoints through one `casadi.integrator` call a segment. It is told the time of burn-out."""
    state, trim, line, share = (ca.SX.sym("x", size) for size in (2, 2, 5, 1))
    now = share * line[0]
    controls = (line[1] + line[2] * now, line[2], line[3] + line[4] * now)
    rates, imbalance = _equations(3450 - 1e3 * state[0], *controls, trim)
    solved = ca.DM([0.05, 0.65])
    for _ in range(3):
        solved -= ca.substitute(ca.solve(ca.jacobian(imbalance, trim), imbalance), trim, solved)
    explicit = ca.cse(ca.substitute(rates, trim, solved))
    system = {"x": state, "p": line, "t": share, "ode": line[0] * explicit}
    options = {"abstol": setting, "reltol": setting}
    if plugin == "rk":
        options = {"number_of_finite_elements": setting, "simplify": True}
    segment = ca.integrator("segment", plugin, system, 0, 1, options)

    knots, last = ca.MX.sym("knots", 42), ca.DM.zeros(2)
    for index, duration in enumerate(np.diff(np.append(TIMES[end > TIMES], end))):
        ends = (knots[index : index + 2], knots[index + 21 : index + 23])
        given = ca.vertcat(duration, *(ca.vertcat(x[0], ca.diff(x) / TIMES[1]) for x in ends))
        last = segment(x0=last, p=given)["xf"]
    # Fuel that is left at the given end would fly on at the last range per kilogram.
    final = ca.Function("final", [state, line, share], [explicit])(last, given, 1)
    per_fuel = float(ca.Function("ratio", [knots], [final[1] / final[0]])(numbers))
    gradient = ca.gradient(1e6 * (last[1] - per_fuel * last[0]), knots)
    slopes = ca.Function("slopes", [knots], [gradient], {"post_expand": plugin == "rk"})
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
