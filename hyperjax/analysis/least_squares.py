"""The most likely numbers for a measured trajectory, whose noise may be unknown too."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.optimize import least_squares

from hyperjax.analysis.differences import size_of
from hyperjax.analysis.inputs import Input, with_values
from hyperjax.errors import FlightError, InputError
from hyperjax.flight.integrate import sample
from hyperjax.model import fetched
from hyperjax.programs import program
from hyperjax.scenarios.record import simulate
from hyperjax.scenarios.scenario import Scenario, fly
from hyperjax.status import Status
from hyperjax.units import QUANTITIES

_OVERRUN = 1.02
_LEAST_NOISE = 1e-8
_MOST_REWEIGHTINGS = 50
_DEGENERATE = 1e-7


class Track:
    """The measured quantities as a function of the fitted numbers."""

    def __init__(
        self,
        scenario: Scenario,
        inputs: Sequence[Input],
        times: np.ndarray,
        measured: Mapping[str, np.ndarray],
    ) -> None:
        self.scenario, self.inputs, self.times, self.names = scenario, inputs, times, (*measured,)
        self.measured = np.array([*measured.values()])
        self.seen = ~np.isnan(self.measured)
        self._latest: tuple[bytes, Any] = (b"", None)

    def at(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By quantity and time, and then its derivatives by each number."""
        if self._latest[0] != values.tobytes():
            places = tuple(x.place for x in self.inputs)
            found = _track(self.scenario, values, self.times, places=places, names=self.names)
            self._latest = (values.tobytes(), fetched(found))
        return self._latest[1]

    def refuse_if_outlasting(self, flight_time: float) -> None:
        if self.times.max() > _OVERRUN * flight_time:
            raise FlightError(
                f"The measurements go on to {self.times.max():.6g} s, but the best fit ends at "
                f"{flight_time:.6g} s. Check the fuel, the end condition and the times.",
                Status.NOT_CONVERGED.label,
            )


def most_likely(
    track: Track, stated: Mapping[str, Any]
) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """The numbers, their covariance, and the noise of each quantity."""
    values = np.array([x.value for x in track.inputs])
    sizes = np.array([size_of(x) for x in track.inputs])
    _check_start(track, values)
    given = np.array([stated.get(name, np.nan) for name in track.names])
    units = [QUANTITIES[name].unit.in_si for name in track.names]
    least = _LEAST_NOISE * np.maximum(np.nanmax(abs(track.measured), axis=1), units)

    def misses(values: np.ndarray) -> np.ndarray:
        return np.where(track.seen, track.at(values)[0] - track.measured, 0)

    def estimated(freedom: np.ndarray) -> np.ndarray:
        deviations = np.sqrt((misses(values) ** 2).sum(axis=1) / freedom)
        return np.where(np.isnan(given), np.maximum(deviations, least), given)

    def residuals(scaled: np.ndarray) -> np.ndarray:
        return (misses(scaled * sizes) / noise[:, None])[track.seen]

    def jacobian(scaled: np.ndarray) -> np.ndarray:
        return (track.at(scaled * sizes)[1] * sizes / noise[:, None, None])[track.seen]

    counts, bounds = track.seen.sum(axis=1), np.transpose([x.bounds for x in track.inputs]) / sizes
    quantities = track.seen.nonzero()[0]
    # A poor start misses by far more than the noise, and no one quantity should lead at first.
    noise = np.maximum(estimated(counts), 1e5 * least)
    for _ in range(_MOST_REWEIGHTINGS):
        found = least_squares(residuals, values / sizes, jacobian, bounds, xtol=1e-12, ftol=1e-10)
        values = found.x * sizes
        directions, strengths, axes = np.linalg.svd(found.jac, full_matrices=False)
        # Each quantity loses the degrees of freedom that the fit takes from it.
        taken = np.bincount(quantities, (directions**2).sum(axis=1))
        _refuse_degenerate(track, found.jac, np.isnan(given) & (counts - taken < 1))
        before, noise = noise, estimated(np.maximum(counts - taken, 1))
        if found.success and np.allclose(noise, before, rtol=1e-2, atol=0):
            spreads = [_inflation(found.fun[quantities == index]) for index in range(counts.size)]
            influence = (directions / strengths) @ axes * sizes
            covariance = influence.T * np.array(spreads)[quantities] @ influence
            return values, covariance, dict(zip(track.names, noise.tolist(), strict=True))
    raise FlightError("The fit did not converge. Start it nearer.", Status.NOT_CONVERGED.label)


def _inflation(residuals: np.ndarray) -> float:
    """Of the variance, where residuals are beyond doubt larger than stated, or alike in turn."""
    doubt, power = 3 / residuals.size**0.5, (residuals**2).mean()
    likeness = residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300)
    redundancy = (1 + likeness) / (1 - likeness) if likeness > doubt else 1.0
    return redundancy * (power if power > 1 + 2 * doubt else 1.0)


def _check_start(track: Track, values: np.ndarray) -> None:
    for x in track.inputs:
        if not np.isfinite(x.value):
            raise InputError(f"{x.name} is {x.value}. Set a first guess to fit it from.")
    if track.seen.sum() < values.size:
        raise InputError(f"{track.seen.sum()} measurements cannot fix {values.size} numbers.")
    unknown = ~np.isfinite(track.at(values)[0]).all(axis=1)
    if unknown.any():
        simulate(track.scenario)
        raise InputError(f"This flight has no {track.names[unknown.argmax()]} to compare with.")


def _refuse_degenerate(track: Track, jacobian: np.ndarray, too_few: np.ndarray) -> None:
    names, lengths = np.array([x.name for x in track.inputs]), np.linalg.norm(jacobian, axis=0)
    if (idle := lengths <= 1e-12 * lengths.max()).any():
        raise InputError(f"The measurements do not depend on {', '.join(names[idle])}.")
    _, strengths, axes = np.linalg.svd(jacobian / lengths, full_matrices=False)
    if strengths[-1] < _DEGENERATE:
        alike = ", ".join(names[abs(axes[-1]) > 0.01])
        raise InputError(f"The measurements cannot tell {alike} apart. Fit fewer of them.")
    if too_few.any():
        name = track.names[too_few.argmax()]
        raise InputError(f"Too few measurements of {name} to estimate its noise. State the noise.")


@program
def _track(scenario: Scenario, values: Array, times: Array, *, places: Any, names: Any) -> Any:
    def twice(values: Array) -> tuple[Array, Array]:
        # Otherwise the fit would bend the numbers to make the flight last as long as the data.
        changed = with_values(scenario, places, values).prolonged()
        if "duration" in changed.parameters:
            changed = changed.unchecked(duration=times.max() + 1)
        outcome, system, path = fly(changed, changed.default_tolerance, record=True)
        sampled = sample(system, path, jnp.minimum(times, outcome.stopped_at)).values
        rows = jnp.where(path.steps > 0, jnp.stack([sampled[name] for name in names]), jnp.nan)
        return rows, rows

    return jax.jacfwd(twice, has_aux=True)(values)[::-1]
