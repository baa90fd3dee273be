"""A Monte Carlo run: the spread of one result, and percentile bands along the flight."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from hyperjax.plots.style import (
    BLUE,
    ORANGE,
    draw_near_limits,
    in_shown_units,
    legend,
    panels,
    shown,
    tidy,
)


def plot_dispersion(
    result: xr.DataArray,
    linear: tuple[float, float] | None,
    bands: xr.Dataset | None,
    names: Sequence[str],
    limits: Mapping[str, tuple[float, float]],
    title: str,
) -> Figure:
    """`linear` is the mean and deviation of the result to first order."""
    drawn = {name: bands[f"{name}_band"] for name in names[:8]} if bands else {}
    drawn = {name: band for name, band in drawn.items() if band.notnull().any()}
    figure, (first, *others) = panels(1 + len(drawn))
    unit, label = shown(result)
    values = in_shown_units(result.dropna("case"))
    counts, edges = np.histogram(values, 40 if np.ptp(values) > 1e-9 * abs(values).max() else 1)
    first.stairs(counts, edges, fill=True, color=BLUE, alpha=0.5)
    if linear and linear[1]:
        x = np.linspace(edges[0], edges[-1], 200)
        bell = np.exp(-0.5 * ((x * unit - linear[0]) / linear[1]) ** 2) / np.sqrt(2 * np.pi)
        per_bin = result.size * (edges[1] - edges[0]) * unit / linear[1]
        first.plot(x, per_bin * bell, color=ORANGE, label="linear estimate")
    tidy(first, label, "cases")
    for plot, (name, band) in zip(others, drawn.items(), strict=True):
        levels, percentiles = in_shown_units(band), band.percentile.values
        for inner, alpha in ((0, 0.18), (1, 0.4)):
            span = f"{percentiles[inner]} to {percentiles[-1 - inner]}%"
            low, high = levels[inner], levels[-1 - inner]
            plot.fill_between(band.fraction, low, high, color=BLUE, alpha=alpha, lw=0, label=span)
        plot.plot(band.fraction, levels[2], color=BLUE, linewidth=1, label="median")
        draw_near_limits(plot, band, limits.get(name, ()))
        tidy(plot, shown(band.fraction)[1], shown(band)[1])
    legend(figure)
    figure.suptitle(title)
    return figure
