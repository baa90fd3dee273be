"""What a study returns, and the report that it writes."""

import base64
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import matplotlib.pyplot as plt
import xarray as xr
from matplotlib.figure import Figure
from rich.table import Table

from hyperjax.batches import cores
from hyperjax.display.html import render
from hyperjax.display.shown import Shown
from hyperjax.display.table import new_table
from hyperjax.errors import unknown
from hyperjax.files.atomic import write_atomically
from hyperjax.files.results import origin, save, strict_json
from hyperjax.files.study_folder import COMPARISON, DATA, FIGURES, REPORT, SUMMARY, earlier_files
from hyperjax.plots.style import picture
from hyperjax.scenarios.document import describe
from hyperjax.scenarios.scenario import Scenario
from hyperjax.studies.comparison import Paper, Row
from hyperjax.studies.section import PICTURE_SUFFIXES, Section, Sheet

_NOTIONAL = (
    "The paper does not publish its vehicle. Ours is notional, with a few constants fitted to the "
    "paper's figures."
)
_ANOTHER = (
    "This is not the paper's scenario. The paper's figures stand here for reference, and ours "
    "need not agree with them."
)


def _marks_table(summary: dict[str, Any]) -> Iterator[Table]:
    table = new_table("against the paper", "figures of ours")
    table.caption = " ".join(summary["shortened"])
    table.caption_justify, table.min_width = "left", 70
    for mark, count in sorted(Counter(row["mark"] for row in summary["comparison"]).items()):
        table.add_row(mark, str(count))
    yield table


@dataclass(frozen=True, repr=False)
class Study(Shown):
    paper: Paper
    scenario: Scenario
    is_papers: bool
    seed: int
    shortened: list[str]
    """Where it did less than the paper, in words."""
    sections: list[Section]

    tables = staticmethod(_marks_table)

    def __repr__(self) -> str:
        return f"Study({self.paper.kind}, figures: {', '.join(self.figures)})"

    def _repr_html_(self) -> str:
        return render("framed.html", page=self._page(self._pictures("png"), linked=False))

    @property
    def figures(self) -> dict[str, Any]:
        return {name: draw for part in self.sections for name, draw in part.figures.items()}

    @property
    def notes(self) -> list[str]:
        return [_NOTIONAL if self.is_papers else _ANOTHER, *self.shortened]

    @property
    def conditions(self) -> str:
        versions = json.loads(origin()["versions"])
        software = f"hyperjax {versions['hyperjax']} and JAX {versions['jax']}"
        device = f"{jax.devices()[0].device_kind}, with {cores()} processor cores"
        return f"Seed {self.seed}; {software}; {device}."

    def plot(self, name: str) -> Figure:
        if name not in self.figures:
            raise unknown("figure", name, self.figures)
        return self.figures[name]()

    def compared(self, section: Section) -> list[Row]:
        def row(key: str) -> Row:
            claim = self.paper.claims[key]
            ours = {
                setting: claim.judged(float(values[key]), setting, self.is_papers)
                for setting, values in section.ours.items()
            }
            return Row(claim, ours)

        return [row(key) for key in next(iter(section.ours.values()), {})]

    def summary(self) -> dict[str, Any]:
        """The rows of every table, and of the comparison with the paper."""
        sheets = [self._comparison(), *(x for section in self.sections for x in section.sheets)]
        head = {"status": "ok", "study": self.paper.kind, "seed": self.seed}
        return head | {"shortened": self.shortened} | {x.name: x.records() for x in sheets}

    def save(self, folder: str | Path) -> None:
        """Write `report.html`, with its figures and data beside it, over any earlier study's."""
        folder = Path(folder)
        earlier = earlier_files(folder, self.paper.kind)
        pictures = self._pictures(*PICTURE_SUFFIXES)
        contents = {f"{FIGURES}/{name}": content for name, content in pictures.items()}
        contents[COMPARISON] = self._comparison().as_csv()
        for section in self.sections:
            contents |= {f"{DATA}/{sheet.name}.csv": sheet.as_csv() for sheet in section.sheets}
            contents |= {f"{DATA}/{name}": data for name, data in section.data.items()}
        contents[REPORT] = self._page(pictures, linked=True).encode()
        for path in set(earlier) - {folder / name for name in (SUMMARY, *contents)}:
            path.unlink()
        # The list of files goes first, so that a save that is cut short can be made again.
        listing = {"files": [SUMMARY, *contents], "scenario": describe(self.scenario)} | origin()
        summary = strict_json(self.summary() | listing, indent=2).encode()
        for name, content in ({SUMMARY: summary} | contents).items():
            if isinstance(content, bytes):
                write_atomically(folder / name, content)
            elif isinstance(content, xr.Dataset):
                save(content, folder / name)
            else:
                content.save(folder / name)

    def _comparison(self) -> Sheet:
        keys = ("section", "figure", "paper", "setting", "ours", "mark", "reason")
        rows = [
            (section.name, row.claim.what, row.claim.paper, setting, *ours)
            for section in self.sections
            for row in self.compared(section)
            for setting, ours in row.ours.items()
        ]
        return Sheet("comparison", {key: (key, "") for key in keys}, rows)

    def _pictures(self, *suffixes: str) -> dict[str, bytes]:
        pictures: dict[str, bytes] = {}
        for name, draw in self.figures.items():
            figure = draw()
            pictures |= {f"{name}.{suffix}": picture(figure, suffix) for suffix in suffixes}
            plt.close(figure)
        return pictures

    def _page(self, pictures: dict[str, bytes], *, linked: bool) -> str:
        inline = {name: base64.b64encode(pictures[f"{name}.png"]).decode() for name in self.figures}
        tables = self.scenario.tables()
        return render("report.html", study=self, pictures=inline, tables=tables, linked=linked)
