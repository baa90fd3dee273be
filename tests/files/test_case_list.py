import pandas as pd
import pytest

import hyperjax as hj
from hyperjax.analysis.measurements import read_measurements
from hyperjax.cli.variations import numbers_of
from hyperjax.files.case_list import read_cases


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
        return tmp_path / "cases.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        *(pd.DataFrame({"mach": [5, 6]}).to_csv(sep=separator) for separator in ",;\t"),
        "mach\n5,0\n6,0\n",
        "Mach sweep\ncase name,mach,note\nslow,5,as planned\nfast,6,\n",
        'mach,note\n5,"two\nlines"\n#7,left out\n6,2nd try',
        "name,mach\nslow,5\n# a comment, with a comma\nfast,6\n",
    ],
)
def test_one_column_as_people_save_it(saved, text):
    assert read_cases(saved(text), numbers_of("cruise"))["mach"].tolist() == [5, 6]


def test_a_unit_may_have_a_superscript(saved):
    assert read_cases(saved("Area (m²)\n14"), numbers_of("cruise")) == {"area_m2": [14]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mach,deflection\n6,10°\n6,20°", "Unknown column 'deflection'"),
        ("mach,altitude\n6,24 000", "Unknown column 'altitude'"),
        ("mach,drag\n6,110%", "Unknown column 'drag'"),
        ("name,mach\nbase,6\n#2 fast,7", "line 3: '#2 fast' could begin a comment or name a row"),
        ('mach,note\n5,"first\n6,second\n', "line 2: a quotation mark is never closed"),
    ],
)
def test_no_case_or_column_is_dropped_unseen(saved, text, message):
    with pytest.raises(hj.InputError, match=message):
        read_cases(saved(text), numbers_of("cruise"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_s mass_kg range_km\n0 3450 0\n100      180\n", "line 3 has 2 values"),
        ("time_s,mass_kg\n0,3450\n,3400\n", "line 3: time_s must be given"),
    ],
)
def test_a_gap_among_measurements_that_cannot_be_placed(saved, text, message):
    with pytest.raises(hj.InputError, match=message):
        read_measurements(hj.Cruise(), saved(text))
