import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

import hyperjax as hj
from hyperjax.files.policy_folder import prepare_folder
from hyperjax.files.results import FORMAT_VERSION

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(scope="module")
def flight():
    aero = {"alpha_deg": [-4, 4, 12], "cl": [-0.005, 0.027, 0.059], "cd": [0.007, 0.012, 0.04]}
    vehicle = hj.table_vehicle(
        [aero, {"thrust_kn": 30, "isp_s": 1100}], mass=3450, fuel_mass=1500, area=14
    )
    return hj.simulate(hj.Cruise(vehicle, deflection=hj.Schedule([0, 900], [0.3, 0.1])))


def test_netcdf_holds_the_history_and_the_whole_scenario(flight, tmp_path):
    flight.save(tmp_path / "flight.nc")
    loaded = hj.load(tmp_path / "flight.nc")
    xr.testing.assert_allclose(loaded, flight.to_xarray(), rtol=1e-14)
    assert loaded.attrs == flight.to_xarray().attrs and loaded.alpha.units == "rad"
    assert xr.load_dataset(tmp_path / "flight.nc").alpha_deg.units == "deg"
    again = hj.simulate(hj.read_scenario(tmp_path / "flight.nc"))
    np.testing.assert_allclose(again.range, flight.range, 1e-13)


def test_csv_holds_the_history_in_named_units(flight, tmp_path):
    flight.save(tmp_path / "flight.csv")
    table = np.genfromtxt(tmp_path / "flight.csv", delimiter=",", names=True)
    np.testing.assert_allclose(
        [table["time_s"][-1], table["range_km"][-1]], [flight.time, flight.range / 1e3]
    )


def test_a_failed_write_leaves_the_old_file_and_nothing_else(flight, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "flight.nc").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(hj.InputError, match="No space left"):
        flight.save(tmp_path / "flight.nc")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_python_function_is_named_and_never_replaced(tmp_path):
    def my_engine(at):
        return hj.waverider().engine(at)

    hj.simulate(hj.Cruise(hj.waverider().replace(engine=my_engine))).save(tmp_path / "own.nc")
    assert "my_engine" in hj.load(tmp_path / "own.nc").scenario
    with pytest.raises(hj.InputError, match="Python functions"):
        hj.read_scenario(tmp_path / "own.nc")


def test_format_1_still_opens_and_flies():
    saved = hj.load(DATA / "optimum-format-1.nc")
    assert (saved.format_version, saved.mode, saved.method, saved.seed) == (
        1,
        "hybrid",
        "gradient",
        0,
    )
    assert saved.best_range[-1] == pytest.approx(3074.39e3, abs=10)
    assert np.degrees(saved.deflection[0]) == pytest.approx(23.8, abs=0.1)
    flown = hj.simulate(hj.read_scenario(DATA / "optimum-format-1.nc"))
    assert flown.range / 1e3 == pytest.approx(saved.range_km, abs=1e-3)


def test_foreign_damaged_and_newer_files_are_refused(tmp_path):
    path, whole = tmp_path / "result.nc", (DATA / "optimum-format-1.nc").read_bytes()
    newer = {"format_version": FORMAT_VERSION + 1, "scenario": ""}
    for content, message in [
        (whole[: len(whole) // 2], "damaged"),
        (xr.Dataset().to_netcdf(engine="h5netcdf"), "not saved by hyperjax"),
        (xr.Dataset(attrs=newer).to_netcdf(engine="h5netcdf"), "newer hyperjax"),
    ]:
        path.write_bytes(content)
        with pytest.raises(hj.InputError, match=message):
            hj.load(path)


def test_damage_anywhere_in_a_file_is_noticed(tmp_path):
    path = tmp_path / "result.nc"
    hj.save(hj.load(DATA / "optimum-format-1.nc"), path)
    whole = path.read_bytes()
    zeroed = [whole[:i] + bytes(512) + whole[i + 512 :] for i in range(0, len(whole), 512)]
    zeroed.append(whole[:-5000] + bytes(5000))
    for content in {content[: len(whole)] for content in zeroed} - {whole}:
        path.write_bytes(content)
        with pytest.raises(hj.InputError, match="damaged"):
            hj.load(path)


def test_a_file_that_another_program_edited_still_opens(tmp_path):
    path = tmp_path / "result.nc"
    hj.save(hj.load(DATA / "optimum-format-1.nc"), path)
    with h5py.File(path, "r+") as file:
        file["mass_kg"][0] = 1
    assert hj.load(path).mass[0] == 1
    with h5py.File(path, "r+") as file:
        file.attrs["scenario"] = '{"scenario": "cru'
    with pytest.raises(hj.InputError, match="its scenario cannot be read"):
        hj.read_scenario(path)


def test_a_training_replaces_no_summary_but_its_own(tmp_path):
    (tmp_path / "summary.json").write_text('{"study": "glide"}')
    with pytest.raises(hj.InputError, match="is not from a training"):
        prepare_folder(tmp_path, recommended=True)
    (tmp_path / "summary.json").write_text('{"libraries": {}, "networks": {}, "trial": {}}')
    assert prepare_folder(tmp_path, recommended=True)["summary"] == tmp_path / "summary.json"


def test_the_plot_shows_the_history_in_labelled_units(flight):
    panels = {axes.get_ylabel(): axes for axes in flight.plot().axes}
    history, *limits = panels["nozzle deflection (deg)"].lines
    assert history.get_ydata()[0] == pytest.approx(np.degrees(0.3))
    assert [limit.get_ydata()[0] for limit in limits] == pytest.approx([-32, 32])
