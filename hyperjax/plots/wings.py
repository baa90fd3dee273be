"""The moving wings' inertial force beside the aerodynamic force."""

import xarray as xr
from matplotlib.figure import Figure

from hyperjax.plots.style import BLUE, ORANGE, in_shown_units, legend, panels, shown, tidy

_DECADES = 12


def plot_wing_inertia(history: xr.Dataset) -> Figure:
    figure, (sweep, forces) = panels(2)
    across = shown(history.time)[1]
    sweep.plot(history.time, in_shown_units(history.wing_sweep), color=BLUE)
    tidy(sweep, across, shown(history.wing_sweep)[1])
    for force, colour in ((history.aerodynamic_force, ORANGE), (history.inertial_force, BLUE)):
        forces.plot(history.time, force, color=colour, linewidth=1, label=force.long_name)
    tidy(forces, across, "force (N)")
    top = 3 * max(float(history.aerodynamic_force.max()), float(history.inertial_force.max()), 1)
    forces.set(ylim=(top / 10**_DECADES, top), yscale="log")
    for axes in figure.axes:
        axes.margins(x=0.02)
    legend(figure)
    return figure
