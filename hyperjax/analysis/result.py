"""What the result of every analysis can do."""

import abc
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hyperjax.analysis.outputs import OUTPUTS
from hyperjax.display.shown import Shown
from hyperjax.files.results import save, stamp
from hyperjax.scenarios.document import describe
from hyperjax.scenarios.scenario import Scenario
from hyperjax.units import Quantity

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


class Result(Shown):
    @abc.abstractmethod
    def to_xarray(self) -> "xr.Dataset": ...

    @abc.abstractmethod
    def plot(self) -> "Figure": ...

    def save(self, path: str | Path) -> None:
        """Write NetCDF (`.nc`) or CSV (`.csv`)."""
        save(self.to_xarray(), path)


def provenance(scenario: Scenario) -> dict[str, Any]:
    return stamp(describe(scenario))


def written(values: dict[str, Any], quantities: dict[str, Quantity] = OUTPUTS) -> dict[str, Any]:
    """SI numbers or arrays by name, as plain values by key."""
    return {
        quantities[n].key: np.asarray(quantities[n].from_si(x)).tolist() for n, x in values.items()
    }
