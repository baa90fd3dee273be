"""Measurements, and the flight that was fitted to them."""

from collections.abc import Sequence

import xarray as xr
from matplotlib.figure import Figure

from hyperjax.plots.style import BLUE, ORANGE, in_shown_units, legend, panels, shown, tidy


def plot_fit(fit: xr.Dataset, names: Sequence[str], title: str) -> Figure:
    figure, plots = panels(len(names))
    for plot, name in zip(plots, names, strict=True):
        measured = in_shown_units(fit[f"measured_{name}"])
        plot.plot(fit.time, measured, ".", color=ORANGE, ms=3, label="measured", rasterized=True)
        plot.plot(fit.time, in_shown_units(fit[name]), color=BLUE, linewidth=1, label="fitted")
        tidy(plot, shown(fit.time)[1], shown(fit[name])[1])
    legend(figure)
    figure.suptitle(title, wrap=True)
    return figure
