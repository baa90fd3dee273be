"""Time hyperjax and its peers in one run; print tables and write JSON."""

import argparse
import importlib
import json
import os
import platform
from importlib.metadata import distributions
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

USUAL = (
    *("batches", "smooth", "tabulated", "gradients", "sweeps", "optima", "tools"),
    *("waits", "features"),
)
ON_REQUEST = ("ddpg", "published", "agents", "policies", "studies", "gpu")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--cores", type=int, default=1, help="for every solver (default 1)")
    parser.add_argument("--flights", type=int, default=1024)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", nargs="+", choices=[*USUAL, *ON_REQUEST], default=USUAL)
    parser.add_argument("--out", type=Path, default=Path("benchmarks/results.json"))
    options = parser.parse_args()

    # Before JAX loads, since it sizes its thread pool from the cores that it may use.
    pinned = hasattr(os, "sched_setaffinity")
    if pinned:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    import jax

    results = {
        "device": jax.devices()[0].device_kind,
        "processor": platform.processor() or platform.machine(),
        "cores": options.cores,
        "pinned": pinned,
        "flights": options.flights,
        "seed": options.seed,
        "xla_flags": os.environ.get("XLA_FLAGS", ""),
        "versions": {x.name: x.version for x in distributions()},
    }
    for name in options.only:
        results[name] = rows = list(_run(name, options))
        Console(width=180).print(_TABLES.get(name, _plain_table)(rows))
        options.out.write_text(json.dumps(results, indent=2) + "\n")


def _run(name, options):
    from benchmarks import learning

    if name == "tools":
        return importlib.import_module("benchmarks.optima").whole_tools()
    run = getattr(learning, name, None) or importlib.import_module(f"benchmarks.{name}").run
    if name == "batches":
        return run(options.flights, options.seed, options.cores)
    return run(options.seed)


def _plain_table(rows):
    table = Table(*rows[0], box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row.values()))
    return table


def _batch_table(rows):
    headings = (
        "batch",
        "worst error",
        "hyperjax",
        "numba",
        "SciPy",
        "× numba",
        "× SciPy",
        "compile: hyperjax, numba",
    )
    table = Table(*headings, box=box.MARKDOWN)
    for row in rows:
        table.add_row(
            row["workload"],
            f"{row['worst_error_m']:g} m",
            f"{row['hyperjax']['run_s'] * 1e3:.1f} ms",
            *(
                f"{row[peer]['run_s'] * 1e3:.1f} ms ({row[peer]['method']})"
                for peer in ("numba", "scipy")
            ),
            f"{row['times_numba']:.1f}",
            f"{row['times_scipy']:.0f}",
            f"{row['hyperjax']['compile_s']:.1f} s, {row['numba']['compile_s']:.1f} s",
        )
    return table


def _optimum_table(rows):
    headings = ("hyperjax", "CasADi + IPOPT", "× CasADi", "iterations", "failed", "gap", "compile")
    table = Table("solves", *headings, box=box.MARKDOWN)
    for row in rows:
        both = (row["hyperjax"], row["casadi"])
        table.add_row(
            row["workload"],
            *(f"{x['solve_s'] * 1e3:.1f} ms" for x in both),
            f"{row['times_casadi']:.1f}",
            ", ".join(f"{x['iterations']:.1f}" for x in both),
            ", ".join(str(x["failed"]) for x in both),
            f"{row['median_gap']:.0e}, {row['worst_gap']:.0e}",
            ", ".join(f"{x['compile_s']:.1f} s" for x in both),
        )
    return table


def _tool_table(rows):
    table = Table("tool", "first", "later", "latitude", box=box.MARKDOWN)
    for row in rows:
        times = (f"{row['first_s']:.1f} s", f"{row['later_s'] * 1e3:.0f} ms")
        table.add_row(row["tool"], *times, f"{row['latitude_deg']:.5f}°")
    return table


_TABLES = {"batches": _batch_table, "optima": _optimum_table, "tools": _tool_table}

if __name__ == "__main__":
    main()
