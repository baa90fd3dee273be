import jax
import matplotlib.pyplot as plt
import numpy as np

import hyperjax as hj
from hyperjax.plots.style import panels
from tests.studies.report import Page


def test_a_scenario_shows_its_numbers_and_its_vehicles():
    text = Page(hj.Cruise(deflection=hj.Schedule([0, 1], np.radians([5, 9])))._repr_html_()).text
    assert "5 deg to 9 deg" in text and "3450 kg" in text


def test_a_flight_shows_its_results_but_a_batch_stays_plain():
    flight = hj.simulate(hj.Cruise())
    assert "2785.459" in Page(flight._repr_html_()).text
    assert jax.tree.map(lambda x: np.stack([x, x]), flight)._repr_html_() is None


def test_a_notebook_shows_a_returned_figure_once(monkeypatch):
    figure, _ = panels(1)
    figure._repr_html_()
    assert plt.fignum_exists(figure.number)
    monkeypatch.setattr(plt, "get_backend", lambda: "module://matplotlib_inline.backend_inline")
    figure._repr_html_()
    assert not plt.fignum_exists(figure.number)
