import numpy as np
import pytest

import hyperjax as hj
from hyperjax.files import csv_columns
from hyperjax.files.tables import inline_grids, inline_table, read_grids

CLEAN = "mach,alpha_deg,cl\n5,0,0.01\n5,4.5,0.02\n7,0,0.03\n7,4.5,0.04\n"
HEADER, *ROWS = CLEAN.splitlines()


def read(tmp_path, text):
    path = tmp_path / "aero.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_grids(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n,,\n\n"),
        CLEAN.upper(),
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        "\n".join([HEADER, *ROWS[:2], "# the second run", HEADER, *ROWS[2:]]),
        CLEAN.replace("cl", "cl,remarks").replace("0.02", "0.02,repeated twice"),
        "CL by Mach, alpha_deg and more\nMach\n\n# a comment\n" + CLEAN,
        CLEAN.replace(HEADER, '"Mach","Alpha (°)","CL"'),
        "\n".join([HEADER, *reversed(ROWS), ROWS[0]]),
        "\n".join(",".join(reversed(line.split(","))) for line in CLEAN.splitlines()),
        "\n".join([f",{HEADER}", *(f"{i},{row}" for i, row in enumerate(ROWS))]),
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (grid,) = read(tmp_path, text)
    np.testing.assert_array_equal(grid.values, [[0.01, 0.02], [0.03, 0.04]])
    np.testing.assert_allclose(
        [grid.axes["mach"], grid.axes["alpha"]], [[5, 7], np.radians([0, 4.5])]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("7,0,0.03\n", ""), "ragged: it has no row for mach = 7, alpha_deg = 0"),
        (CLEAN.replace("7,0,0.03", "7,0"), "ragged: line 4 has 2 values"),
        (CLEAN.replace("7,0,0.03", "7,,0.03"), "line 4: alpha_deg is empty"),
        (CLEAN.replace("0.03", "nan"), "line 4: cl is 'nan'"),
        (CLEAN + "5,0,0.5", "lines 2 and 6 give different values at mach = 5, alpha_deg = 0"),
        (CLEAN.replace("alpha_deg", "alpha"), "Unknown column 'alpha'. Did you mean 'alpha_"),
        (CLEAN.replace("cl", "mach"), "two columns named mach"),
        (CLEAN.replace("cl", "alpha_rad"), "two columns for alpha"),
        (CLEAN.replace("cl", "mass_kg"), "none of the columns"),
        ("altitude_m;cl\n20.000;1\n30.000;2", "could mark decimals or thousands"),
        ('altitude_m,cl\n"20,000",1\n"30,000",2', "could mark decimals or thousands"),
        ("altitude_m;cl\n20.000;0,1\n30.000;0,2", "could mark decimals or thousands"),
        ("mach,cl\n5,1\n#N/A,2\n7,3", "line 3: mach is '#N/A'"),
        (HEADER, "no rows"),
        ("", "no header"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(hj.InputError, match=message):
        read(tmp_path, text)


def test_units_are_converted_and_survive_being_written_inline(tmp_path):
    (grid,) = read(tmp_path, "altitude_ft,isp_s\n0,100\n1000,200")
    for table in (grid, *inline_grids(inline_table(grid))):
        np.testing.assert_allclose(
            [table.axes["altitude"], table.values], [[0, 304.8], [980.665, 1961.33]]
        )


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_columns, "MAX_ROWS", 3)
    with pytest.raises(hj.InputError, match="limit of 3 rows"):
        read(tmp_path, CLEAN)
