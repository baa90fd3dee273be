"""Sweeps that are stopped and resumed, and sweeps on a cluster."""

import os
import signal
import subprocess
import sys
import time

import jax
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import hyperjax as hj
from hyperjax.analysis import flights, gather

GRID = {"altitude": np.linspace(20e3, 30e3, 30), "deflection": np.radians(np.linspace(0, 30, 30))}
# A process that was started in the background ignores Ctrl-C.
INTERRUPTIBLE = """
import signal
from hyperjax.cli.main import app
signal.signal(signal.SIGINT, signal.default_int_handler)
app()
"""


@pytest.fixture
def flown(monkeypatch):
    """How many chunks each sweep has flown, with each kept as soon as it is done."""
    chunks, fly = [], flights._fly
    monkeypatch.setattr(flights, "_fly", lambda *x, **y: (chunks.append(1), fly(*x, **y))[1])
    monkeypatch.setattr(gather, "_KEEP_EVERY_S", 0)
    return chunks


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.thorough
def test_a_command_resumes_after_a_kill_and_after_ctrl_c(command, cache_folder, tmp_path):
    axes = ["--vary", "altitude_m=20000:30000:1500", "--vary", "deflection_deg=0:30:1000"]
    arguments = ["sweep", "cruise", *axes, "--out", "s.nc"]

    def kept():
        return len([*tmp_path.glob("s.nc.chunks/*.chunk")])

    for stop in (signal.SIGKILL, signal.SIGINT):
        before = kept()
        with subprocess.Popen(
            [sys.executable, "-c", INTERRUPTIBLE, *arguments, "--workers", "1"],
            env=os.environ | {"HYPERJAX_CACHE_DIR": str(cache_folder)},
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            wait_until(lambda: kept() > before or process.poll() is not None)  # noqa: B023
            process.send_signal(stop)
            said = process.communicate()[1]
        assert process.returncode and not (tmp_path / "s.nc").exists()
    assert "Resuming" in said and "are kept in" in said and "Traceback" not in said

    done = command(*arguments, cwd=tmp_path)
    assert done.returncode == 0 and "Resuming" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["s.nc"]
    resumed = hj.load(tmp_path / "s.nc")
    assert (resumed.time.notnull() == (resumed.status == "ok")).all()
    some = resumed.isel(altitude=slice(0, None, 50), deflection=slice(0, None, 37))
    unbroken = hj.sweep(hj.Cruise(), altitude=some.altitude, deflection=some.deflection)
    xr.testing.assert_allclose(some, unbroken, rtol=1e-12)


def test_a_full_disk_and_a_damaged_chunk_cost_only_their_own_cases(flown, tmp_path, monkeypatch):
    def fsync(_):
        if len([*tmp_path.glob("*.chunk")]) == 3:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as disk, pytest.raises(hj.InputError, match="No space left"):
        disk.setattr(os, "fsync", fsync)
        hj.sweep(hj.Cruise(), **GRID, checkpoint=tmp_path, workers=1)
    damaged = min(tmp_path.iterdir())
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    flown.clear()
    resumed = hj.sweep(hj.Cruise(), **GRID, checkpoint=tmp_path)
    assert len(flown) == 2
    xr.testing.assert_identical(resumed, hj.sweep(hj.Cruise(), **GRID))


def test_changed_inputs_never_meet_old_chunks(tmp_path, monkeypatch):
    def instantly(scenario, tolerance, columns, **_):
        calls.append(1)
        return {"status": np.zeros(len(columns[0]), int), "time": columns[0]}

    def cruise(cd=0.012, isp=1100, axis="alpha_deg", **numbers):
        aero = {axis: [-4, 4, 12], "cl": [-0.005, 0.027, 0.059], "cd": [0.007, cd, 0.04]}
        vehicle = hj.table_vehicle([aero], mass=3450, fuel_mass=1500, area=14)
        engine = jax.tree_util.Partial(lambda at: (3e4 * at.throttle, 3e3 * at.throttle / isp))
        return hj.Cruise(vehicle.replace(engine=engine), **numbers)

    calls = []
    monkeypatch.setattr(flights, "_fly", instantly)
    sweeps = [
        (cruise(), {"mach": [5, 6]}),
        (cruise(cd=0.0121), {"mach": [5, 6]}),
        (cruise(isp=1101), {"mach": [5, 6]}),
        (cruise(axis="alpha_rad"), {"mach": [5, 6]}),
        (cruise(max_steps=99), {"mach": [5, 6]}),
        (cruise(), {"mach": [6, 5]}),
        (cruise(), {"area": [5, 6]}),
        (cruise(), {"mach": [5, 6], "tolerance": 1e-6}),
    ]
    for scenario, options in [*sweeps, (cruise(), {"mach": [5, 6]})]:
        hj.sweep(scenario, **options, checkpoint=tmp_path)
    assert len(calls) == len(sweeps)


@pytest.mark.thorough
def test_a_cluster_that_loses_a_worker_gives_the_same_numbers(monkeypatch, cache_folder):
    def engine(at):
        thrust, fuel_flow = hj.waverider().engine(at)
        return thrust, 1.01 * fuel_flow

    def kill_a_worker_once(stage):
        if not killed:
            killed.append(stage)
            os.kill(min(worker.pid for worker in cluster.workers.values()), signal.SIGKILL)

    monkeypatch.setattr(gather, "_REPORT_EVERY_S", 0)
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(cache_folder))
    cruise, killed = hj.Cruise(hj.waverider().replace(engine=engine)), []
    grid = GRID | {"deflection": np.linspace(0, 0.5, 3000)}
    here = hj.sweep(cruise, **grid)
    sockets = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **sockets) as cluster,
        Client(cluster) as client,
    ):
        before = {*client.nthreads()}
        there = hj.sweep(
            cruise, **grid, client=cluster.scheduler_address, report=kill_a_worker_once
        )
        assert before - {*client.nthreads()}
    assert not killed[0].startswith("90,000")
    xr.testing.assert_identical(there, here)
