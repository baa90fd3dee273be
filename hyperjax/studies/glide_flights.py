"""The sections of the glide study that are about the vehicle and its optima."""

import functools
from typing import Any

import jax
import numpy as np
import xarray as xr
from jax import Array

from hyperjax.analysis.wing_inertia import wing_inertia
from hyperjax.environment.atmosphere import atmosphere
from hyperjax.files.results import variable
from hyperjax.flight.equations import State, condition
from hyperjax.flight.limits import tightest
from hyperjax.model import fetched
from hyperjax.plots.compared import plot_compared
from hyperjax.programs import program
from hyperjax.scenarios.glide import Glide
from hyperjax.scenarios.optimum import Optimum, optimize
from hyperjax.studies.glide_paper import OURS
from hyperjax.studies.section import Section, Sheet, file_name, headed, status_of
from hyperjax.units import ONE, QUANTITIES, Quantity

_POLAR = (
    Quantity("cl", ONE, "lift coefficient"),
    Quantity("cd", ONE, "drag coefficient"),
    QUANTITIES["lift_to_drag"],
)
_RESULTS = ("x_km", "y_km", "distance_km", "displacement_km", "peak_heat_mw_m2", "time_s")


def aerodynamics(best: Optimum) -> Section:
    glide, flown = best.scenario, fetched(best.flight.history())
    alpha, altitude = np.median(flown["alpha"]), np.median(flown["altitude"])
    machs = np.linspace(flown["mach"].min(), flown["mach"].max(), 101)
    polars = {}
    for name, sweep in _sweeps(glide).items():
        columns = zip(_POLAR, _polar(glide, machs, altitude, alpha, sweep), strict=True)
        variables = {x.name: variable(x, "mach", values) for x, values in columns}
        polars[f"sweep {name}"] = xr.Dataset(variables, {"mach": variable("mach", "mach", machs)})
    title = f"At {altitude / 1e3:.0f} km and an angle of attack of {np.degrees(alpha):.1f}°"
    names = [quantity.name for quantity in _POLAR]
    return Section(
        "aerodynamics",
        "Lift and drag",
        "The paper's figure 1.",
        "The vehicle at both ends of its sweep, at the optimum's median altitude and alpha.",
        {"aerodynamics": functools.partial(plot_compared, polars, names, {}, title, "mach")},
        data={f"{file_name('polar', name)}.csv": polar for name, polar in polars.items()},
    )


@program
def _polar(glide: Glide, machs: Array, altitude: Array, alpha: Array, sweep: Array) -> Any:
    def at_mach(mach: Array) -> Any:
        air = atmosphere(altitude)
        speed = mach * air.sound_speed
        state = State(altitude, speed, 0.0, 0.0, 0.0, 0.0, glide.vehicle.mass, sweep)
        forces = glide.airframe().forces(condition(state, air, alpha, 0 * alpha), burning=False)
        pressure_force = air.density * speed**2 * glide.vehicle.area / 2
        return forces.lift / pressure_force, forces.drag / pressure_force, forces.lift / forces.drag

    return jax.vmap(at_mach)(machs)


def _sweeps(glide: Glide) -> dict[str, float]:
    """The ends of the sweep's travel, by their names."""
    ends = tightest([*glide.limits(), *glide.table_limits()], "wing_sweep")[1:3]
    return {QUANTITIES["wing_sweep"].show(end, 4): float(end) for end in ends}


def nominal(best: Optimum) -> Section:
    history = best.to_xarray()
    return Section(
        "nominal",
        "The nominal optimum",
        "The paper's figure 6 and table 2.",
        "The glide of greatest X + Y by Legendre–Gauss collocation, on a mesh refined to "
        f"{history.mesh}, and flown again through the simulator.",
        {"nominal": best.plot},
        [_results_sheet("nominal", {"nominal": best})],
        {"nominal-history.csv": history, "nominal.nc": history},
        {OURS: {"x": best.x / 1e3, "y": best.y / 1e3}},
    )


def morphing(glide: Glide, best: Optimum) -> Section:
    glides = {
        f"held at {name}": glide.replace(wing_sweep=x, min_wing_sweep=x, max_wing_sweep=x)
        for name, x in _sweeps(glide).items()
    }
    optima = {"morphing": best}
    optima |= {name: fetched(optimize(x, throw=False)) for name, x in glides.items()}
    histories = {name: optimum.to_xarray() for name, optimum in optima.items() if optimum.ok}
    names = ("wing_sweep", "heat", "altitude", "lift_to_drag")
    return Section(
        "morphing",
        "Fixed against morphing sweep",
        "The paper argues for morphing, but flies no fixed wing.",
        "The optimum with the wings held from the start at each end of their travel, under the "
        "same limits.",
        {"morphing": functools.partial(plot_compared, histories, names, glide.spans(), "")},
        [_results_sheet("morphing", optima)],
        {f"{file_name('optimum', name)}.csv": history for name, history in histories.items()},
    )


def _results_sheet(name: str, optima: dict[str, Optimum]) -> Sheet:
    def row(label: str, best: Optimum) -> list[Any]:
        results = best.reported.headline()
        results["distance_km"] = results["x_km"] + results["y_km"]
        return [label, status_of(best), *(results[key] for key in _RESULTS)]

    columns = {"flight": ("flight", ""), "status": ("status", "")} | headed(_RESULTS)
    return Sheet(name, columns, [row(*item) for item in optima.items()])


def wings(best: Optimum, wing_mass: float, wing_arm: float) -> Section:
    found = wing_inertia(best, wing_mass=wing_mass, wing_arm=wing_arm)
    summary = found.summary()
    return Section(
        "wings",
        "The inertia of the moving wings",
        "The paper derives its eq. 3, but flies a point mass.",
        "The force that the point mass leaves out, along the nominal optimum. The wings' mass and "
        "arm are assumed, and the force is in proportion to each. The recoil is the speed of the "
        "body against the centre of mass.",
        {"wings": found.plot},
        [Sheet("wings", headed(summary, ".3g"), [[*summary.values()]])],
        {"wings.nc": found},
    )
