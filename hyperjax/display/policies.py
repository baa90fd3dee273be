"""The tables of trained policies."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.table import Table

from hyperjax.display.table import figure, new_table
from hyperjax.units import QUANTITIES_BY_KEY


def policy_tables(summary: dict[str, Any]) -> Iterator[Table]:
    def headings(keys: Iterable[str]) -> list[str]:
        return [QUANTITIES_BY_KEY[key].heading for key in keys]

    table = new_table("", "disturbed flights", "solved", "start too hot", "failed")
    for name, counts in summary["libraries"].items():
        table.add_row(name.replace("_", " "), *map(str, counts.values()))
    yield table

    commands = headings(summary["networks"]["published"]["test_rmse"])
    table = new_table("test RMSE of the fit", *commands, "weights", "epochs")
    for name, fit in summary["networks"].items():
        errors = (figure(x, 3) for x in fit["test_rmse"].values())
        table.add_row(name.replace("_", " "), *errors, str(fit["weights"]), str(fit["epochs"]))
    yield table

    keys = ("distance_km", "displacement_km", "peak_heat_mw_m2", "final_altitude_m")
    table = new_table("", "", *headings(keys))
    table.columns[3].min_width = len("displacement")
    for case, controllers in summary["cases"].items():
        for row, (name, results) in enumerate(controllers.items()):
            figures = (figure(results[key], 5) if key in results else "" for key in keys)
            table.add_row("" if row else case, name.replace("_", " "), *figures)
    yield table

    trial = summary["trial"]
    worst = ("worst heat (MW/m²)", "worst miss (m)")
    table = new_table(
        f"{trial['flights']} unseen flights", "X + Y of optimum", "within limits", *worst, "failed"
    )
    table.caption = (
        "Within limits: heat at most 1% over, and the end within 1 km.\n"
        f"Infeasible, and left out: {trial['infeasible']}. Without an optimum: {trial['unsolved']}."
    )
    for name, marks in trial["controllers"].items():
        table.add_row(
            name.replace("_", " "),
            f"{marks['share_of_optimum']:.2%}",
            f"{marks['share_within_limits']:.1%}",
            figure(marks["worst_heat_mw_m2"], 4),
            f"{marks['worst_miss_m']:.0f}",
            str(marks["failed"]),
        )
    yield table
