import os
import subprocess
import sys
from pathlib import Path

import equinox as eqx
import jax
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import hyperjax as hj

CRUISE = hj.Cruise()
RANGES_KM = [2261.93, 2460.84, 2627.38, 2748.87, 2816.80, 2828.14, 2785.46, 2695.23, 2564.63]
GRID = {"altitude": np.linspace(20e3, 31e3, 12), "deflection": np.radians([0, 20, 22, 40])}


@pytest.fixture(scope="module")
def grid():
    return hj.sweep(CRUISE, **GRID)


def test_a_grid_gives_the_reference_ranges_and_marks_the_rest(grid):
    assert grid.range.dims == ("altitude", "deflection")
    assert (grid.range.units, grid.deflection.units) == ("m", "rad")
    level = grid.sel(deflection=0)
    np.testing.assert_allclose(level.range[:9] / 1e3, RANGES_KM, atol=0.01)
    assert float(grid.range[4, 1]) == pytest.approx(2978.022e3, abs=1)
    assert [*level.status.values] == ["ok"] * 9 + ["infeasible"] * 3
    assert (grid.range.isnull() == (grid.status != "ok")).all()
    assert float(level.excess_equivalence_ratio[9]) == pytest.approx(0.08, abs=0.01)


def test_the_order_of_the_names_is_that_of_the_axes(grid):
    turned = hj.sweep(CRUISE, deflection=GRID["deflection"], altitude=GRID["altitude"])
    xr.testing.assert_identical(turned, grid.transpose())


def test_a_list_of_cases_in_any_form(tmp_path):
    rows = {"altitude": [24e3, 26e3, np.nan, -1], "deflection": np.radians([20, 0, 0, 0])}
    listed = hj.sweep(CRUISE, rows)
    np.testing.assert_allclose(listed.range / 1e3, [2978.022, 2785.459, np.nan, np.nan], atol=1e-3)
    assert [*listed.status.values] == ["ok", "ok", "invalid_input", "invalid_input"]
    frame = pd.DataFrame({"deflection_deg": [20, 0], "altitude_km": [24, 26]}, index=[7, 3])
    (tmp_path / "cases.csv").write_text(
        "Trial\n\nAltitude (m);Deflection (°);note\n24000;20,0;a\n26000;0;b\n"
    )
    for cases in (frame, tmp_path / "cases.csv"):
        xr.testing.assert_allclose(hj.sweep(CRUISE, cases), listed.isel(case=[0, 1]))
    crossed = hj.sweep(CRUISE, {"altitude": [24e3, 26e3]}, deflection_deg=[0, 20])
    assert crossed.range.dims == ("case", "deflection")
    assert float(crossed.range[0, 1]) == pytest.approx(float(listed.range[0]))


@pytest.mark.parametrize("sampling", ["sobol", "random"])
def test_samples_follow_their_distributions_and_their_seed(sampling):
    def drawn(seed):
        return hj.sweep(
            CRUISE,
            altitude=stats.norm(25e3, 500),
            deflection_deg=stats.Uniform(a=10, b=30),
            correlation={("altitude", "deflection"): -0.6},
            samples=1000,
            sampling=sampling,
            seed=seed,
        )

    swept = drawn(1)
    assert stats.kstest(swept.altitude, stats.norm(25e3, 500).cdf).pvalue > 0.01
    assert stats.kstest(np.degrees(swept.deflection), stats.uniform(10, 20).cdf).pvalue > 0.01
    assert np.corrcoef(swept.altitude, swept.deflection)[0, 1] == pytest.approx(-0.59, abs=0.06)
    assert swept.identical(drawn(1)) and not swept.altitude.equals(drawn(2).altitude)


def test_any_chunk_size_gives_the_same_numbers_from_one_compilation(grid, caplog):
    jax.config.update("jax_log_compiles", True)
    try:
        in_parts = hj.sweep(CRUISE, **GRID, chunk=13, workers=3)
    finally:
        jax.config.update("jax_log_compiles", False)
    xr.testing.assert_allclose(in_parts, grid, rtol=1e-12)
    assert caplog.text.count("Finished XLA compilation of jit(_fly)") == 1


@pytest.mark.thorough
def test_several_devices_give_the_same_numbers(grid, tmp_path):
    code = f"""
import jax, numpy as np, hyperjax as hj
from hyperjax.analysis import flights
used, fly = set(), flights._fly
flights._fly = lambda *x, **y: (used.add((found := fly(*x, **y))["time"].device), found)[1]
hj.save(hj.sweep(hj.Cruise(), chunk=13, **{ ({k: x.tolist() for k, x in GRID.items()}) }), "s.nc")
assert len(used) == 2, used
"""
    devices = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
    subprocess.run([sys.executable, "-c", code], env=os.environ | devices, cwd=tmp_path, check=True)
    xr.testing.assert_allclose(hj.load(tmp_path / "s.nc"), grid, rtol=1e-9)


class Heavier(eqx.Module):
    thirst: float

    def __call__(self, at):
        thrust, fuel_flow = hj.waverider().engine(at)
        return thrust, self.thirst * fuel_flow


def test_table_entries_and_a_modules_numbers_with_histories(tmp_path):
    def cruise(cd, thirst):
        aero = {"alpha_deg": [-4, 4, 12], "cl": [-0.005, 0.027, 0.059], "cd": [0.007, cd, 0.04]}
        vehicle = hj.table_vehicle([aero], mass=3450, fuel_mass=1500, area=14)
        return hj.Cruise(vehicle.replace(engine=Heavier(thirst)))

    swept = hj.sweep(cruise(0.012, 1.0), cd_1=[0.012, 0.013], engine_thirst=[1, 1.1], histories=5)
    alone = hj.simulate(cruise(0.013, 1.1))
    assert float(swept.range[1, 1]) == pytest.approx(float(alone.range), rel=1e-9)
    np.testing.assert_allclose(swept.range[:, 0] / swept.range[:, 1], 1.1, rtol=1e-7)
    np.testing.assert_allclose(swept.range_history.sel(fraction=1), swept.range)
    np.testing.assert_allclose(swept.mass_history[1, 1, [0, -1]], [3450, 1950])
    blank = hj.sweep(
        cruise(0.012, 1.0), cd_1=[np.nan, 0.012], engine_thirst=[1, np.nan], histories=5
    )
    assert (blank.status == [["invalid_input"] * 2, ["ok", "invalid_input"]]).all()
    hj.save(swept, tmp_path / "s.csv")
    assert len(pd.read_csv(tmp_path / "s.csv").mass_history_kg) == 2 * 2 * 5


def test_saved_files_name_their_units(grid, tmp_path):
    hj.save(grid, tmp_path / "s.nc")
    xr.testing.assert_allclose(hj.load(tmp_path / "s.nc"), grid, rtol=1e-14)
    stored = xr.load_dataset(tmp_path / "s.nc").sel(altitude_m=24000, deflection_deg=22)
    assert stored.status == "ok" and stored.range_km.units == "km"
    hj.save(grid, tmp_path / "s.csv")
    table = pd.read_csv(tmp_path / "s.csv")
    assert [*table][:5] == ["altitude_m", "deflection_deg", "status", "time_s", "range_km"]
    assert table.iloc[17, [0, 1, 2, 4]].tolist() == [24000, 20, "ok", pytest.approx(2978.022)]


def test_what_a_user_derives_is_saved_and_drawn_as_it_is(grid, tmp_path):
    derived = grid.assign(gain=grid.range / grid.range.max()).stack(case=[...])
    hj.save(derived, tmp_path / "d.csv")
    hj.save(derived, tmp_path / "d.nc")
    assert pd.read_csv(tmp_path / "d.csv").gain.max() == hj.load(tmp_path / "d.nc").gain.max() == 1
    assert hj.plot_sweep(derived, "gain").axes[0].get_ylabel() == "gain"
    assert len(hj.plot_sweep(grid[["range"]].max("deflection")).axes[0].lines[0].get_xdata()) == 12


def test_a_sweep_of_format_1_still_opens(grid):
    saved = hj.load(Path(__file__).parents[1] / "data" / "sweep-format-1.nc")
    xr.testing.assert_allclose(saved[["status", "range"]], grid[["status", "range"]], rtol=1e-7)


@pytest.mark.parametrize("kind", [None, "line", "heat", "contour", "scatter"])
def test_each_plot_marks_the_failed_cases(grid, kind):
    figure = hj.plot_sweep(grid, kind=kind)
    assert "failed" in [text.get_text() for text in figure.legends[0].texts]
    assert figure.axes[0].get_xlabel() == "altitude (km)"


def test_a_line_is_shaded_just_where_it_fails(grid):
    (shade,) = hj.plot_sweep(grid.sel(deflection=0)).axes[0].patches
    assert (shade.get_x(), shade.get_x() + shade.get_width()) == (28.5, 31)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "at least one"),
        ({"altitud": [1]}, "Did you mean 'altitude'"),
        ({"altitude": []}, "shape"),
        ({"altitude": [[1, 2]]}, "shape"),
        ({"altitude": ["high"]}, "numeric"),
        ({"altitude": [1], "altitude_km": [1]}, "twice"),
        ({"cases": {"mach": [5, 6], "mass": [1, 2, 3]}}, "differ in length"),
        ({"cases": [1, 2]}, "dictionary of arrays"),
        ({"mach": stats.norm(6, 1)}, "number of samples"),
        ({"mach": stats.norm(6, -1), "samples": 4}, "valid parameters"),
        ({"mach": [6], "mode": "fixed"}, "only with optimize"),
        ({"mach": [6], "optimize": True, "mode": "flat"}, "Unknown mode"),
        ({"mach": np.ones(10**4), "mass": np.ones(10**4)}, "at most 50,000,000"),
        ({"mach": np.ones(10**6), "histories": True}, "histories have at most"),
        ({"mach": stats.gamma, "samples": 4}, "valid parameters"),
        ({"mach": [6], "seed": None}, "seed"),
        ({"mach": [6], "client": 3}, "Dask client"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(hj.InputError, match=message):
        hj.sweep(CRUISE, **arguments)
