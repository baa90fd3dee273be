import pytest

import hyperjax as hj
from tests import textbook

ALWAYS = (textbook.soft_landing,)
BUILDS = [
    pytest.param(x, marks=() if x in ALWAYS else pytest.mark.thorough) for x in textbook.OPTIMA
]


@pytest.mark.parametrize("build", BUILDS, ids=lambda build: build.__name__)
def test_default_settings_reach_the_known_optimum(build):
    assert float(hj.solve(build()).objective) == pytest.approx(textbook.OPTIMA[build], rel=1e-5)
