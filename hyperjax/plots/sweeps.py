"""A sweep as lines, a heat map, contours or points, with its infeasible cases marked."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hyperjax.errors import InputError, unknown
from hyperjax.plots.style import (
    BLUE,
    GREY,
    VERMILION,
    in_shown_units,
    legend,
    new_figure,
    panels,
    shown,
    tidy,
)

_AXES_OF_A_KIND = {"line": (1, 2), "heat": (2,), "contour": (2,), "scatter": ()}
_MOST_LINES, _MOST_POINTS = 6, 20_000
_FAILED, _BROKEN = "failed", "breaks a limit"


def draw_sweep(swept: xr.Dataset, output: str, kind: str | None) -> Figure:
    swept = swept.squeeze()
    axes = sorted(swept.indexes, key=lambda name: -swept.sizes[name])
    is_grid = len(axes) == swept[output].ndim and all(np.isfinite(swept[x]).all() for x in axes)
    if kind is None:
        few = len(axes) == 1 or (len(axes) == 2 and swept.sizes[axes[1]] <= _MOST_LINES)
        kind = "scatter" if not is_grid or len(axes) not in (1, 2) else "line" if few else "heat"
    if kind not in _AXES_OF_A_KIND:
        raise unknown("kind of plot", kind, _AXES_OF_A_KIND)
    if kind != "scatter" and not (is_grid and len(axes) in _AXES_OF_A_KIND[kind]):
        wanted = " or ".join(map(str, _AXES_OF_A_KIND[kind]))
        raise InputError(
            f"A {kind} plot needs a grid of {wanted} finite axes. Cut one with .sel()."
        )

    swept = swept.sortby(axes) if axes else swept
    failed = swept[output].isnull()
    broken = xr.zeros_like(failed)
    # An optimum rides its limits, and has failed if it strays beyond them.
    for name in [] if "method" in swept.attrs else swept.data_vars:
        if str(name).startswith("excess_"):
            broken |= ~failed & (swept[name] > 0)
    if kind == "scatter":
        return _points(swept[output], failed, broken)
    figure = new_figure(7.5, 4.8)
    plot = figure.subplots()
    if kind == "line":
        handles = draw_lines(
            plot, *(x.transpose(..., axes[0]) for x in (swept[output], failed, broken))
        )
    else:
        handles = draw_map(plot, swept[output].T, failed.T, broken.T, kind)
    legend(figure, handles)
    return figure


def draw_lines(plot: Axes, values: xr.DataArray, failed: Any, broken: Any) -> list[Any]:
    across = values[values.dims[-1]]
    x, rows = in_shown_units(across), np.atleast_2d(in_shown_units(values))
    failed, broken = np.atleast_2d(failed, broken)
    colours: Any = plt.get_cmap("viridis")(np.linspace(0, 0.85, len(rows)))
    handles: list[Any] = []
    for index, (row, colour) in enumerate(
        zip(rows, colours if len(rows) > 1 else [BLUE], strict=True)
    ):
        (line,) = plot.plot(x, row, color=colour, marker="." if x.size <= 30 else "")
        plot.plot(x[broken[index]], row[broken[index]], "x", color=VERMILION, markersize=4)
        # Each line's failures take their own strip of the plot's height.
        strip = (index / len(rows), (index + 1) / len(rows))
        edges = np.hstack([x[0], (x[1:] + x[:-1]) / 2, x[-1]])
        for first, last in np.flatnonzero(np.diff(failed[index], prepend=0, append=0)).reshape(
            -1, 2
        ):
            shade = colour if len(rows) > 1 else GREY
            plot.axvspan(edges[first], edges[last], *strip, color=shade, alpha=0.25, linewidth=0)
        if values.ndim > 1:
            level = values[values.dims[0]][index]
            line.set_label(f"{shown(level)[1]}: {in_shown_units(level):.4g}")
            handles.append(line)
    tidy(plot, shown(across)[1], shown(values)[1])
    plot.set_xlim(x[0], x[-1])
    handles += [Patch(color=GREY, alpha=0.5, label=_FAILED)] * bool(failed.any())
    return handles + [_marker(VERMILION, _BROKEN)] * bool(broken.any())


def draw_map(plot: Axes, values: xr.DataArray, failed: Any, broken: Any, kind: str) -> list[Any]:
    up, across = (values[name] for name in values.dims)
    x, y, z = map(in_shown_units, (across, up, values))
    grey = ListedColormap([GREY])
    plot.pcolormesh(x, y, np.where(failed, 1, np.nan), cmap=grey, rasterized=True)
    if kind == "heat" or np.isnan(z).all():
        colours: Any = plot.pcolormesh(x, y, z, rasterized=True)
    else:
        colours = plot.contourf(x, y, z, 12)
        plot.contour(colours, colors="white", linewidths=0.5)
        plot.set(facecolor=GREY, xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    if broken.any():
        plot.contourf(x, y, broken, [0.5, 1.5], colors="none", hatches=["//"])
    plot.figure.colorbar(colours, label=shown(values)[1]).formatter.set_useOffset(False)  # type: ignore[attr-defined]
    tidy(plot, shown(across)[1], shown(up)[1])
    plot.grid(False)
    handles = [Patch(color=GREY, label=_FAILED)] * bool(failed.any())
    return handles + [Patch(fill=False, hatch="//", label=_BROKEN)] * bool(broken.any())


def _points(values: xr.DataArray, failed: Any, broken: Any) -> Figure:
    inputs = [x for x in values.coords.values() if x.ndim] or [*values.coords.values()]
    if not inputs:
        raise InputError("The sweep has no input left to plot against.")
    some = np.random.default_rng(0).permutation(values.size)[:_MOST_POINTS]
    y, lost, over = (np.ravel(x)[some] for x in (in_shown_units(values), failed, broken))
    figure, plots = panels(len(inputs))
    for plot, across in zip(plots, inputs, strict=True):
        x = np.ravel(in_shown_units(across.broadcast_like(values)))[some]
        plot.plot(x[~over], y[~over], ".", color=BLUE, markersize=3, rasterized=True)
        plot.plot(x[over], y[over], "x", color=VERMILION, markersize=3, rasterized=True)
        foot = plot.get_xaxis_transform()
        plot.plot(x[lost], np.full(lost.sum(), 0.02), "|", color="black", transform=foot)
        tidy(plot, shown(across)[1], shown(values)[1])
        plot.margins(x=0.03, y=0.08)
    if some.size < values.size:
        figure.suptitle(f"{some.size:,} of {values.size:,} cases")
    handles = [_marker("black", _FAILED, "|")] * bool(lost.any())
    legend(figure, handles + [_marker(VERMILION, _BROKEN)] * bool(over.any()))
    return figure


def _marker(colour: str, label: str, shape: str = "x") -> Line2D:
    return Line2D([], [], color=colour, marker=shape, linestyle="", label=label)
