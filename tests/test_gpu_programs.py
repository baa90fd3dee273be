"""The programs that a GPU would be given, which any machine can lower."""

import re

import jax
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.native import on_cpu
from hyperjax.scenarios.shuttle_problem import pose


def glide(scale):
    return hj.simulate(hj.Glide(drag_scale=scale)).x


def cruise_slope(scale):
    return jax.grad(lambda x: hj.simulate(hj.Cruise(drag_scale=x)).range)(scale)


def shuttle_optimum(scale):
    return hj.solve(pose(hj.Shuttle(drag_scale=scale)).problem, hj.Collocation("20x4")).objective


@pytest.fixture(autouse=True)
def as_beside_a_gpu(monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")


@pytest.mark.parametrize("work", [glide, cruise_slope, shuttle_optimum])
def test_no_loop_calls_back_to_the_host(work):
    lowered = jax.jit(jax.vmap(work)).trace(np.ones(16)).lower(lowering_platforms=("cuda",))
    text = lowered.as_text()
    assert "stablehlo.while" in text
    assert not re.findall(r"custom_call|stablehlo\.(?:send|recv|infeed|outfeed)", text)


def test_a_chosen_cpu_gets_its_own_programs():
    assert not on_cpu()
    for cpu in ("cpu", jax.devices("cpu")[0]):
        with jax.default_device(cpu):
            assert on_cpu()
