"""A list of cases from a CSV file: a column for each number, and a row for each case."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hyperjax.files.csv_columns import read_columns
from hyperjax.units import Quantity, by_key


def read_cases(path: Path, quantities: Iterable[Quantity]) -> dict[str, np.ndarray]:
    """The columns under their keys, and so in the file's units."""
    return read_columns(path, by_key(quantities), infinities=True).values
