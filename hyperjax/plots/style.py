"""What all figures share."""

import io
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyperjax.files.results import quantity_of
from hyperjax.units import KILOMETRE, KILONEWTON, METRE, NEWTON

BLUE, VERMILION, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#BBBBBB"
SERIES = (
    (BLUE, "-"),
    (GREEN, "--"),
    ("#CC79A7", "-."),
    ("black", (0, (1, 1))),
    (ORANGE, "-"),
    ("#56B4E9", "--"),
)
"""Okabe and Ito's colours, each with its own dashes for print. Vermilion is kept for limits."""
_LARGER_UNITS = {METRE: KILOMETRE, NEWTON: KILONEWTON}


def shown(values: xr.DataArray) -> tuple[float, str]:
    """The size of the unit in which to draw values, and their label."""
    quantity = quantity_of(values)
    if quantity is None:
        return 1.0, str(values.name)
    unit = _LARGER_UNITS.get(quantity.unit, quantity.unit)
    return unit.in_si, replace(quantity, unit=unit).heading


def in_shown_units(values: xr.DataArray) -> np.ndarray:
    return values.values / shown(values)[0]


class _ShownOnce(Figure):
    def _repr_html_(self) -> str | None:
        # A notebook shows a cell's last value, and then every figure that is still open.
        if "inline" in plt.get_backend():
            plt.close(self)
        return super()._repr_html_()  # type: ignore[misc]


def new_figure(width: float, height: float) -> Figure:
    return plt.figure(figsize=(width, height), layout="constrained", FigureClass=_ShownOnce)


def panels(count: int, columns: int = 3) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = new_figure(11 if columns > 1 else 6, 0.9 + (2.6 if rows > 1 else 3.2) * rows)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def legend(figure: Figure, handles: Iterable[Any] = ()) -> None:
    """One for all the panels, below them. By default, of everything that has a label."""
    handles = handles or [x for axes in figure.axes for x in axes.get_legend_handles_labels()[0]]
    if labelled := {handle.get_label(): handle for handle in handles}:
        figure.legend(
            labelled.values(), labelled, loc="outside lower center", ncols=6, frameon=False
        )


def picture(figure: Figure, suffix: str) -> bytes:
    """A PDF embeds TrueType fonts, since journals refuse the default Type 3."""
    content = io.BytesIO()
    with plt.rc_context({"pdf.fonttype": 42}):
        figure.savefig(content, format=suffix, dpi=150)
    return content.getvalue()


def draw_near_limits(axes: Axes, values: xr.DataArray, limits: Iterable[float]) -> None:
    """A limit far beyond the values would flatten their curve."""
    reach = 3 * float(abs(values).max()) or math.inf
    for limit in (x for x in limits if abs(x) < reach):
        draw_limit(axes, limit / shown(values)[0])


def draw_limit(axes: Axes, limit: float) -> None:
    axes.axhline(limit, color=VERMILION, linestyle="--", linewidth=1, label="limit")


def tidy(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.ticklabel_format(useOffset=False)
    axes.margins(x=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
