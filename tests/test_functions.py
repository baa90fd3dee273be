import jax
import numpy as np
import pytest

import hyperjax as hj

AT = hj.Condition(6.0, 0.1, 26e3, 3000.0, 0.0, 1.0, 1800.0, 0.03)


@jax.jit
def drag_of(vehicle):
    return vehicle.aerodynamics(AT)[1]


def test_a_function_is_read_afresh_for_each_vehicle_and_then_stays():
    numbers = {"scalar": 0.0, "array": np.zeros(2)}

    def aerodynamics(at):
        return 0.1, numbers["scalar"] + (at.mach * numbers["array"]).sum()

    def build():
        return hj.Vehicle(aerodynamics, mass=1, area=1)

    first = build()
    assert drag_of(first) == 0
    assert jax.tree.structure(build()) == jax.tree.structure(first)
    numbers["scalar"] = 1e-17
    assert drag_of(build()) == 1e-17
    numbers["array"][1] = 1
    assert drag_of(build()) == 6
    assert first.replace(mass=2).aerodynamics(AT)[1] == 0


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: hj.waverider().replace(aerodynamics=lambda at: 0.1), "must return CL and CD"),
        (lambda: hj.waverider().replace(engine=lambda at: (np.ones(2), 1)), "single number"),
        (lambda: hj.waverider().replace(heating=3), "heating must be a function"),
        (lambda: hj.Glide(feedback=lambda time, state: 0.1), "must return alpha, wing sweep"),
    ],
)
def test_a_wrong_function_is_refused_at_once(build, message):
    with pytest.raises(hj.InputError, match=message):
        build()
