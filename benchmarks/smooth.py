"""Glides through the shuttle's exponential atmosphere, against heyoka's Taylor integrator."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

import hyperjax as hj
from benchmarks.timing import best_times, loosest, shown, timed

_FLIGHTS, _BATCH_SIZES = 1024, (8, 16, 32)
_FOOT, _SLUG = 0.3048, 0.45359237 * 9.80665 / 0.3048
_RADIUS, _MU = 20_902_900 * _FOOT, 1.4076539e16 * _FOOT**3
_DENSITY, _SCALE_HEIGHT = 0.002378 * _SLUG / _FOOT**3, 23_800 * _FOOT
_AREA_PER_MASS = 2690 * _FOOT**2 / (203_000 / 32.174 * _SLUG)
_START = np.array([79_248, 7802.88, np.radians(-1), np.pi / 2, 0, 0])
_TERMINAL_SPEED, _LONG_ENOUGH = 762.0, 1e4


def run(seed):
    try:
        import heyoka
    except ImportError as error:
        yield {"left out": str(error)}
        return
    spread = np.random.default_rng(seed).uniform(0.95, 1.05, (4, _FLIGHTS))
    cases = spread * np.array([[1], [1], [np.radians(30)], [np.radians(-45)]])
    peer = functools.partial(_with_heyoka, heyoka, cases)
    exact, ours = peer(8, 1e-15), functools.partial(_with_hyperjax, cases)
    compile_s, _ = timed(lambda: ours(1e-6))
    for worst_error in (1.0, 0.01):
        rivals = [ours, *(functools.partial(peer, size) for size in _BATCH_SIZES)]
        our_s, *peer_s = best_times([loosest(x, exact, worst_error) for x in rivals], 15)
        yield {
            "worst error (m)": worst_error,
            "hyperjax": shown(our_s),
            "heyoka": shown(min(peer_s)),
            "hyperjax over heyoka": f"{our_s / min(peer_s):.2f}",
            "compile": shown(compile_s),
        }


@jax.jit
@functools.partial(jax.vmap, in_axes=(1, None))
def _with_hyperjax(case, tolerance):
    shuttle = hj.Shuttle(lift_scale=case[0], drag_scale=case[1], alpha=case[2], bank=case[3])
    flight = hj.simulate(shuttle, tolerance=tolerance)
    return _RADIUS * jnp.stack([flight.longitude, flight.latitude])


def _with_heyoka(heyoka, cases, size, tolerance):
    integrator, degrees = _integrator(heyoka, size, tolerance), np.degrees(cases[2])
    cl = cases[0] * (-0.20704 + 0.029244 * degrees)
    cd = cases[1] * (0.07854 + degrees * (-6.1592e-3 + 6.21408e-4 * degrees))
    constants = np.array([cd, cl * np.cos(cases[3]), cl * np.sin(cases[3])])
    state, ends = integrator.state, []
    for first in range(0, _FLIGHTS, size):
        integrator.set_time(0.0)
        integrator.reset_cooldowns()
        state[:], integrator.pars[:] = _START[:, None], constants[:, first : first + size]
        # One flight's end stops the whole batch, which then goes on without it.
        while (flying := state[1] > _TERMINAL_SPEED + 1e-6).any():
            integrator.propagate_for(_LONG_ENOUGH * flying)
        ends.append(_RADIUS * state[4:].T)
    return np.concatenate(ends)


@functools.cache
def _integrator(heyoka, size, tolerance):
    """Lift and drag coefficients are worked out once a flight, and come as parameters."""
    variables = altitude, speed, path, heading, _, latitude = heyoka.make_vars(*"hvgpxy")
    sin, cos, (drag, upwards, sideways) = heyoka.sin, heyoka.cos, (heyoka.par[i] for i in range(3))
    curvature = 1 / (_RADIUS + altitude)
    gravity = _MU * curvature**2
    per_speed = _DENSITY * _AREA_PER_MASS / 2 * heyoka.exp(altitude * (-1 / _SCALE_HEIGHT)) * speed
    around = speed * cos(path) * curvature
    eastwards = around * sin(heading) / cos(latitude)
    rates = [
        speed * sin(path),
        -per_speed * speed * drag - gravity * sin(path),
        per_speed * upwards + around - gravity * cos(path) / speed,
        per_speed * sideways / cos(path) + eastwards * sin(latitude),
        eastwards,
        around * cos(heading),
    ]
    return heyoka.taylor_adaptive_batch(
        [*zip(variables, rates, strict=True)],
        np.tile(_START[:, None], size),
        tol=tolerance,
        t_events=[heyoka.t_event_batch(speed - _TERMINAL_SPEED)],
        fast_math=True,
    )
