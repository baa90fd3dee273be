"""The force of the moving wings that a point mass leaves out: eq. 3 of the glide paper."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hyperjax.analysis.result import Result
from hyperjax.environment.earth import EARTH
from hyperjax.errors import FlightError, InputError
from hyperjax.files.results import history_dataset
from hyperjax.model import checked, fetched, refuse_tracing
from hyperjax.parameters import WINGS
from hyperjax.scenarios.document import describe
from hyperjax.scenarios.glide import Glide
from hyperjax.scenarios.record import Flight, in_units
from hyperjax.status import Status

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

_SAMPLES_PER_RESPONSE = 16
_MOST_SAMPLES = 2**20
_AXES = ("inertial_force_x", "inertial_force_y", "inertial_force_z")

type Rate = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, repr=False)
class WingInertia(Result):
    scenario: Glide
    wings: dict[str, Any]
    history: dict[str, np.ndarray]
    """The force on the body is in its axes: x forwards, y to the right and z down."""
    results: dict[str, float]

    def __repr__(self) -> str:
        return (
            f"WingInertia({', '.join(f'{k}={x:.4g}' for k, x in in_units(self.results).items())})"
        )

    def summary(self) -> dict[str, Any]:
        return in_units(self.wings | self.results)

    def to_xarray(self) -> "xr.Dataset":
        return history_dataset(self.history, describe(self.scenario), self.summary())

    def plot(self) -> "Figure":
        from hyperjax.plots.wings import plot_wing_inertia

        return plot_wing_inertia(self.to_xarray())


def wing_inertia(
    flight: Any, *, wing_mass: float, wing_arm: float, response: float = 1.0
) -> WingInertia:
    """The wings' inertial force along a glide's flight or optimum, beside the aerodynamic force.

    `wing_mass` is that of both wings, and `wing_arm` runs from a wing's pivot to its centre of
    mass. A corner in a schedule is an impulse, so each rate is a mean over `response` seconds.
    """
    flight = getattr(flight, "reported", flight)
    if not isinstance(flight, Flight) or not isinstance(flight.scenario, Glide):
        raise InputError("wing_inertia takes the flight or the optimum of a Glide.")
    refuse_tracing("wing_inertia", flight, wing_mass, wing_arm, response)
    glide, message = flight.scenario, flight.explain()
    if not flight.ok:
        raise FlightError(message, Status(int(flight.status)).label)
    wings = checked_wings(glide, wing_mass=wing_mass, wing_arm=wing_arm, response=response)
    at = fetched(flight.history(_samples(float(flight.time), response)))
    rate = _mean_rate(at["time"], response)

    # The origin is the centre of mass at the least sweep, and sweeping moves the wings aft.
    moment = np.zeros((3, at["time"].size))
    aft = wing_arm * (np.sin(at["wing_sweep"]) - np.sin(glide.vehicle.min_wing_sweep))
    moment[0] = -wing_mass * aft
    spin = _body_rates(at, glide.bank, rate)
    momentum = _in_still_axes(moment, spin, rate)
    force = -_in_still_axes(momentum, spin, rate)

    inertial, aerodynamic = np.linalg.norm(force, axis=0), np.hypot(at["lift"], at["drag"])
    history = {name: at[name] for name in ("time", "wing_sweep")}
    history |= dict(zip(_AXES, force, strict=True))
    history |= {"inertial_force": inertial, "aerodynamic_force": aerodynamic}
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = {"peak_force_ratio": np.fmax.reduce(inertial / aerodynamic)}
        ratios["impulse_ratio"] = inertial.sum() / aerodynamic.sum()
    results = {"peak_inertial_force": inertial.max(), **ratios}
    results["recoil"] = (np.linalg.norm(momentum, axis=0) / at["mass"]).max()
    return WingInertia(glide, wings, history, results)


def checked_wings(glide: Glide, **given: Any) -> dict[str, Any]:
    wings = {name: checked(WINGS[name], value) for name, value in given.items()}
    dry_mass = glide.vehicle.mass - glide.vehicle.fuel_mass
    if wings["wing_mass"] >= dry_mass:
        raise InputError(f"wing_mass must be below the vehicle's dry mass of {dry_mass:g} kg.")
    return wings


def _samples(duration: float, response: float) -> int:
    """One more than a power of two, so that few counts are ever compiled."""
    shortest = _SAMPLES_PER_RESPONSE * duration / _MOST_SAMPLES
    if response < shortest:
        raise InputError(f"For this flight, response must be at least {1.01 * shortest:.3g} s.")
    return 1 + 2 ** max(math.ceil(math.log2(_SAMPLES_PER_RESPONSE * duration / response)), 10)


def _mean_rate(times: np.ndarray, window: float) -> Rate:
    before, after = ((times + x * window).clip(0, times[-1]) for x in (-0.5, 0.5))

    def rate(values: np.ndarray) -> np.ndarray:
        change = np.interp(after, times, values) - np.interp(before, times, values)
        return change / (after - before)

    return rate


def _in_still_axes(vector: np.ndarray, spin: np.ndarray, rate: Rate) -> np.ndarray:
    """The rate of a vector in turning axes. Taken twice, it gives the four terms of eq. 3."""
    return np.array([*map(rate, vector)]) + np.cross(spin, vector, axis=0)


def _body_rates(at: dict[str, np.ndarray], bank: Any, rate: Rate) -> np.ndarray:
    path, alpha, turning = at["path_angle"], at["alpha"], rate(at["heading"])
    pitching = rate(path) - at["speed"] * np.cos(path) * EARTH.curvature(at["altitude"])
    rolling, swinging = -turning * np.sin(path), turning * np.cos(path)
    yawing = swinging * np.cos(bank) - pitching * np.sin(bank)
    return np.array(
        [
            rolling * np.cos(alpha) - yawing * np.sin(alpha),
            pitching * np.cos(bank) + swinging * np.sin(bank) + rate(alpha),
            rolling * np.sin(alpha) + yawing * np.cos(alpha),
        ]
    )
