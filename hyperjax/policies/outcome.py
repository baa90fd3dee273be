"""What `train_policies` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hyperjax.display.policies import policy_tables
from hyperjax.display.shown import Shown
from hyperjax.errors import entry_of
from hyperjax.files.atomic import write_atomically
from hyperjax.files.policy_folder import prepare_folder
from hyperjax.files.results import history_dataset, save, strict_json
from hyperjax.policies.imitation import Imitation
from hyperjax.policies.library import Library
from hyperjax.policies.policy import Origin, Policy
from hyperjax.policies.trial import Trial
from hyperjax.scenarios.optimum import Optimum
from hyperjax.scenarios.record import in_units
from hyperjax.units import QUANTITIES

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Policies(Shown):
    """Each of `policies` is also an attribute: `published`, `one_layer` and `recommended`."""

    nominal: Optimum
    libraries: dict[str, Library]
    fits: dict[str, Imitation]
    policies: dict[str, Policy]
    trial: Trial
    origin: Origin

    tables = staticmethod(policy_tables)

    def __getattr__(self, name: str) -> Policy:
        return entry_of(self, "policies", name)

    def __repr__(self) -> str:
        return f"Policies({', '.join(self.policies)})"

    def summary(self) -> dict[str, Any]:
        """The nominal flight's results, and the figures of each library, fit and controller."""
        networks = {
            name: {
                "weights": fit.weights,
                "epochs": len(fit.errors),
                "test_rmse": in_units(fit.test_rmse._asdict()),
            }
            for name, fit in self.fits.items()
        }
        return self.nominal.flight.headline() | {
            "seed": self.origin.seed,
            "libraries": {name: library.counts() for name, library in self.libraries.items()},
            "networks": networks,
            "cases": self.trial.named(),
            "trial": self.trial.marks(self.nominal.scenario),
        }

    def to_xarray(self, name: str = "library") -> "xr.Dataset":
        """The solved flights of `library` or `wider_library`, the nominal one first."""
        library = self.libraries[name]
        samples = {
            x: library.samples[x][library.solved] for x in QUANTITIES if x in library.samples
        }
        attributes = library.counts() | {"seed": self.origin.seed}
        return history_dataset(samples, self.origin.scenario, attributes, ("flight", "sample"))

    def save(self, folder: str | Path) -> None:
        """Write each policy as safetensors, each library as NetCDF, and the summary as JSON."""
        files = prepare_folder(Path(folder), recommended="recommended" in self.policies)
        for name, policy in self.policies.items():
            policy.save(files[name])
        for name in self.libraries:
            save(self.to_xarray(name), files[name])
        write_atomically(files["summary"], strict_json(self.summary(), indent=2).encode())

    def plot(self) -> "Figure":
        from hyperjax.plots.policies import plot_policies

        return plot_policies(self.to_xarray(), self.errors, self.trial.unseen(), self.limits)

    @property
    def errors(self) -> dict[str, Any]:
        """Each fit's errors in training and in validation, by epoch."""
        return {name: fit.errors for name, fit in self.fits.items()}

    @property
    def limits(self) -> tuple[float, float]:
        """The heat limit and the terminal altitude, by which the trial judges."""
        glide = self.nominal.scenario
        return float(glide.heat_limit), float(glide.terminal_altitude)
