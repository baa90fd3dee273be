import numpy as np
import pandas as pd
import pytest

import hyperjax as hj
from hyperjax.files import csv_cells
from hyperjax.files.tables import inline_grids, inline_table, read_grids

CLEAN = "mach,alpha_deg,cl\n5,0,0.01\n5,4.5,0.02\n7,0,0.03\n7,4.5,0.04\n"
HEADER, *ROWS = CLEAN.splitlines()
CORNER = "mach \\ alpha_deg"
MATRIX = f"cl\n{CORNER},0,4.5\n5,0.01,0.02\n7,0.03,0.04\n"


def read(tmp_path, text, name="aero.csv"):
    path = tmp_path / name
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
        MATRIX,
        "\ufeff" + MATRIX.upper().replace("\n", ",,\r\n,,\r\n"),
        MATRIX.replace(",", ";").replace(".", ","),
        MATRIX.replace(",", "\t"),
        MATRIX.replace(",", "  "),
        MATRIX.replace("cl\n", "CL of model 3, at Mach 5 to 7\nrun, 2024\n") + "# the end",
        MATRIX.replace(f"cl\n{CORNER}", "CL: Mach/Alpha (°)"),
        MATRIX.replace(f"{CORNER},0,4.5", "Mach,alpha = 0°,alpha = 4.5°"),
        MATRIX.replace(CORNER, ",Alpha (deg)\nMach"),
        "cl\nalpha_deg\\mach,7,5\n4.5,0.04,0.02\n0,0.03,0.01",
        "".join(f",{line}\n" for line in MATRIX.splitlines()),
        "cl\n" + "".join(f",,{line}\n" for line in MATRIX.splitlines()[1:]),
        "Model X100, max 1000 runs\n# grid 200x100\n# mass 30000 lb\n# CD from CFD\n" + MATRIX,
        MATRIX.replace("cl", "CL table 1"),
        CLEAN.replace(HEADER, "mach , alpha_deg , cl"),
        CLEAN.replace(",", " ") + '# ditto marks " are fine',
        CLEAN.replace("cl", "cl,cl_source").replace("0.02", "0.02,2019 tunnel"),
        "Waverider aero, Mach 5, 2024\n" + MATRIX,
        MATRIX.replace("cl", "Lift coefficient"),
        MATRIX.replace("cl", "Lift coefficient CL"),
        "cl\nalpha_deg,Mach 5,Mach 7\n0,0.01,0.03\n4.5,0.02,0.04",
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
        (MATRIX.replace("alpha_deg", "alpha"), "line 2: .* two axes, .* 'mach' and 'alpha'"),
        ("altitude_m,20000\n" + MATRIX.replace(CORNER, "mach"), "two axes"),
        (MATRIX.replace(CORNER, "alpha_deg and mach"), "two axes"),
        (MATRIX.replace("0,4.5", "0 rad,0.1 rad"), "two axes"),
        (MATRIX.replace("0,4.5", "1k,2k"), "two axes"),
        (MATRIX.replace("0,4.5", "50%,100%"), "write the heading '50%' as a plain number"),
        (MATRIX.replace("0,4.5", "–5,–2"), "as a plain number"),
        (MATRIX.replace("0,4.5", "alpha-5,alpha-2"), "as a plain number"),
        (MATRIX.replace("0,4.5", "n/a,4.5"), "line 2: write the heading 'n/a'"),
        (MATRIX.replace("0,4.5", "about 0,4.5"), "write 'about 0' and '4.5' as plain"),
        (MATRIX.replace("cl\n", ""), "must say what it holds, with its unit\\."),
        (MATRIX.replace("cl", "isp_s\nIsp (ft/s)"), "with its unit, and has 'Isp \\(ft/s\\)'"),
        (MATRIX.replace("cl", "Specific impulse in N s/kg\nisp_s"), "plain isp_s, but has 'Spec"),
        (MATRIX.replace("cl", "CD values x 1000"), "but has 'CD values x 1000'"),
        (MATRIX.replace("cl", "CD vs Mach and alpha (×10⁴)"), "plain cd, but has"),
        (MATRIX.replace("cl", "cd\nvalues in %"), "but has 'values in %'"),
        (MATRIX.replace("cl", "CD table (counts)"), "but has 'CD table"),
        (MATRIX.replace("cl", "thrust_n\nunits: kN"), "but has 'units: kN'"),
        (MATRIX.replace("cl", "CD\n# cl for this is in lift.csv"), "plain cl, but has 'CD'"),
        ("cd\naltitude_km,20,20\nalpha_deg,0,10\nmach,,\n5,1,2\n7,3,4", "two axes"),
        (MATRIX.replace("cl", "CD x 1e4"), "and has 'CD x 1e4'"),
        (MATRIX.replace(CORNER, f"Cm: {CORNER}"), "and has 'cm'"),
        (MATRIX + "cd\n8,1,2", "'cd' interrupts a matrix above line 6"),
        (MATRIX + "M9,0.01,n/a", "line 5: mach is 'M9'"),
        (MATRIX.replace("0.03", ""), "line 4: cl is empty"),
        (MATRIX.replace("0.03", "NaN"), "line 4: cl is 'NaN'"),
        (MATRIX.replace("7,", "#N/A,"), "line 4: mach is '#N/A'"),
        (MATRIX.replace("7,", ","), "line 4: mach is empty"),
        (MATRIX.replace(",0.04", ""), "ragged: line 4 has 1 values, but line 2 heads 2"),
        (MATRIX + "5,0.5,0.02", "lines 3 and 5 give different values at mach = 5, alpha_deg = 0"),
        ("cl\nmach/altitude_m;20.000;30.000\n5;0,1;0,2", "could mark decimals or thousands"),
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


def test_matrices_say_what_they_hold_in_titles_headings_or_the_file_name(tmp_path):
    random = np.random.default_rng(0)
    axes = {"mach": [0.5, 2, 6], "alpha_deg": [-4, 0, 2.5, 10]}
    index = pd.MultiIndex.from_product(axes.values(), names=axes)
    frame = pd.DataFrame(random.normal(size=(12, 2)), index, ["cl", "cd"])
    blocks = {name: frame[name].unstack().to_csv(index_label=CORNER) for name in frame}
    ways = [
        read(tmp_path, frame.to_csv()),
        read(tmp_path, frame.unstack().to_csv()),
        read(tmp_path, frame.unstack("mach").to_csv(sep=";", decimal=",")),
        read(tmp_path, "CL and CD\n" + "\n".join(f"{name}\n{x}" for name, x in blocks.items())),
        [grid for name, x in blocks.items() for grid in read(tmp_path, x, f"Model 2 {name}.csv")],
    ]
    for grids in ways:
        assert [grid.name for grid in grids] == ["cl", "cd"]
        for grid in grids:
            np.testing.assert_array_equal(grid.values.ravel(), frame[grid.name])
            np.testing.assert_allclose(grid.axes["alpha"], np.radians(axes["alpha_deg"]))


@pytest.mark.parametrize("text", [CLEAN, MATRIX])
def test_too_many_values_are_refused(tmp_path, monkeypatch, text):
    monkeypatch.setattr(csv_cells, "MAX_ROWS", 3)
    with pytest.raises(hj.InputError, match="limit of 3 "):
        read(tmp_path, text)
