from math import radians

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from tests.helpers import assert_jacobians_match, write_table

AERO = {"cl": 0.03, "cd": 0.01}
SIZE = {"mass": 3450, "fuel_mass": 1500, "area": 14}


def condition(**values):
    defaults = dict.fromkeys(hj.Condition._fields, 0.0) | {"density": 0.03, "speed": 1800.0}
    return hj.Condition(**defaults | values)


@pytest.fixture(scope="module")
def tabulated_waverider(tmp_path_factory):
    """The waverider's own formulas, sampled."""
    folder, model = tmp_path_factory.mktemp("tables"), hj.waverider()
    mach, alpha, km = np.linspace(5, 7, 5), np.linspace(-4, 12, 9), np.linspace(20, 30, 6)

    def at(mach, alpha, km, ratio=1.0):
        density = hj.atmosphere(km * 1e3).density
        return condition(
            mach=mach, alpha=np.radians(alpha), altitude=km * 1e3, density=density, throttle=ratio
        )

    tables = [
        write_table(
            folder / "aero.csv",
            {"mach": mach, "alpha_deg": alpha, "altitude_km": km},
            {
                "cl": lambda *x: model.aerodynamics(at(*x))[0],
                "cd": lambda *x: model.aerodynamics(at(*x))[1],
            },
        ),
        write_table(
            folder / "isp.csv",
            {"mach": mach, "altitude_km": km, "equivalence_ratio": np.linspace(0.05, 1.65, 9)},
            {"isp_n_s_kg": lambda m, h, r: np.divide(*model.engine(at(m, 0, h, r)))},
        ),
        write_table(
            folder / "inlet.csv",
            {"alpha_deg": alpha},
            {"capture_area_ratio": lambda a: 1 + np.radians(a)},
        ),
    ]
    return hj.table_vehicle(tables, **SIZE, inlet_area=0.3453, fuel_air_ratio=0.068)


def test_tables_of_the_waverider_fly_as_it_does(tabulated_waverider):
    cruise = hj.Cruise(vehicle=tabulated_waverider, altitude=24.5e3, deflection=0.3, mach=6.2)
    exact = hj.simulate(cruise.replace(vehicle="waverider")).range
    assert hj.simulate(cruise).range == pytest.approx(float(exact), rel=2e-5)


def test_leaving_a_table_fails_and_names_it(tabulated_waverider):
    with pytest.raises(
        hj.FlightError, match=r"Mach number reaches 7.5, but aero.csv covers 5 to 7"
    ) as error:
        hj.simulate(hj.Cruise(vehicle=tabulated_waverider, mach=7.5))
    assert error.value.status == "left_table"


def test_a_plain_function_keeps_to_its_tables_unless_it_passes_its_own_values():
    table = hj.Table({"mach": [4, 5.5]}, [1.0, 1.0], "the factors")

    def status(held):
        def aerodynamics(at):
            cl, cd = hj.waverider().aerodynamics(at)
            return cl * table(at._replace(mach=jnp.minimum(at.mach, 5.5)) if held else at), cd

        inner = hj.waverider().replace(aerodynamics=aerodynamics)
        vehicle = inner.replace(aerodynamics=lambda at: inner.aerodynamics(at))
        return hj.simulate(hj.Cruise(vehicle=vehicle), throw=False).explain()

    assert "the factors covers 4 to 5.5" in status(held=False)
    assert status(held=True) == hj.Status.OK.message


FACTORS = hj.Table({"mach": [4, 5.5]}, [1.0, 1.0], "the factors")


def scaled_by_a_table(at):
    return FACTORS(at) * 0.04, 0.01


class ReadsATable(eqx.Module):
    def __call__(self, at):
        return scaled_by_a_table(at)


@pytest.mark.parametrize(
    "aerodynamics",
    [
        jax.jit(scaled_by_a_table),
        lambda at: jax.checkpoint(jax.jit(scaled_by_a_table))(at),
        jax.tree_util.Partial(scaled_by_a_table),
        ReadsATable(),
        lambda at: (jax.jit(lambda table, at: table(at))(FACTORS, at), 0.01),
        lambda at: (eqx.filter_jit(FACTORS)(at), 0.01),
        lambda at: (jax.tree.map(np.float32, FACTORS)(at), 0.01),
    ],
)
def test_a_table_s_edges_are_seen_however_a_function_is_wrapped(aerodynamics):
    vehicle = hj.waverider().replace(aerodynamics=aerodynamics)
    assert hj.Cruise(vehicle=vehicle).table_limits() == [("mach", 4, 5.5, "the factors", False)]


def test_the_edges_of_a_traced_table_are_seen():
    def highest(table):
        vehicle = hj.waverider().replace(aerodynamics=lambda at: (table(at), 0.01))
        return [limit.high for limit in hj.Cruise(vehicle=vehicle).table_limits()]

    assert jax.jit(highest)(FACTORS) == [5.5]


@pytest.mark.parametrize(
    "impulses", [[1500, 1450, 1400, 300, 100], [1500, 1500, 950, 1000, 900]], ids=["peak", "dip"]
)
def test_trim_takes_the_lean_root_however_wide_the_limits(impulses):
    aero = {"alpha_deg": [0, 6, 12], "cl": [0.013, 0.046, 0.08], "cd": [0.007, 0.017, 0.041]}
    engine = {"equivalence_ratio": [0.1, 0.4, 0.6, 1, 2], "isp_s": impulses}
    numbers = {"mass": 4000, "fuel_mass": 1600, "area": 16}
    vehicle = hj.table_vehicle([aero, engine], inlet_area=0.33, fuel_air_ratio=0.068, **numbers)
    for cruise, most in ((hj.Cruise(vehicle, mach=5, altitude=22e3), 0.45), (hj.Cruise(), 1)):
        flights = [hj.simulate(cruise.replace(max_equivalence_ratio=x)) for x in (most, 2, 6, 100)]
        np.testing.assert_allclose([x.range for x in flights], flights[0].range, 1e-8)


def test_fuel_flow_outside_an_engine_table_fails_even_without_thrust():
    engine = {"throttle": [0.5, 1], "thrust_n": [750, 1500], "fuel_flow_kg_s": [0.25, 0.53]}
    aero = {"cl": 0.1, "cd": 0.03}
    glide = hj.Glide(hj.table_vehicle([aero, engine], mass=1500, fuel_mass=30, area=20))
    assert hj.simulate(glide, throw=False).status == hj.Status.LEFT_TABLE


def test_gradients_by_table_entries():
    alphas = np.radians([-2, 2, 5, 8, 12])

    def flown(drags):
        cl, cd = (
            hj.Table({"alpha": alphas}, 0.01 + 0.23 * alphas),
            hj.Table({"alpha": alphas}, drags),
        )
        cruise = hj.Cruise().replace(
            vehicle=hj.waverider().replace(aerodynamics=lambda at: (cl(at), cd(at)))
        )
        return hj.simulate(cruise).range

    drags = 0.007 + 0.04 * alphas + 0.6 * alphas**2
    assert abs(assert_jacobians_match(flown, drags, 1e-6, [jax.grad])).min() > 0


def test_an_idle_engine_may_be_outside_its_table():
    engine = {"mach": [5, 7], "thrust_n": [1500, 1500], "isp_s": [290, 290]}
    vehicle = hj.morphing_glider().replace(engine=hj.table_vehicle([AERO, engine], **SIZE).engine)
    glide = hj.Glide(vehicle=vehicle, wing_sweep=radians(70))
    assert hj.simulate(glide).x == pytest.approx(16280.87e3, rel=1e-4)
    assert hj.simulate(glide.replace(throttle=0.5), throw=False).status == hj.Status.LEFT_TABLE


@pytest.mark.parametrize(
    ("engine", "numbers"),
    [
        ({"thrust_kn": 4, "isp_n_s_kg": 2000}, {}),
        ({"thrust_n": 4000, "fuel_flow_kg_s": 2}, {}),
        ({"fuel_flow_kg_s": 2, "isp_s": 2000 / 9.80665}, {}),
        ({"throttle": [0, 1], "thrust_n": [0, 4000], "fuel_flow_kg_s": [0, 2]}, {}),
        ({"isp_n_s_kg": 2000}, {"inlet_area": 1 / 54, "fuel_air_ratio": 2}),
    ],
)
def test_every_way_to_state_an_engine(engine, numbers):
    vehicle = hj.table_vehicle([AERO, engine], **SIZE, **numbers)
    np.testing.assert_allclose(vehicle.engine(condition(throttle=0.5)), (2000, 1))


def test_an_engine_stated_at_full_throttle_goes_no_higher():
    assert hj.table_vehicle([AERO, {"thrust_n": 1, "isp_s": 1}], **SIZE).max_equivalence_ratio == 1


@pytest.mark.parametrize(
    ("tables", "numbers", "message"),
    [
        ([{"cl": 1}], SIZE, "lack cd"),
        ([AERO], {"mass": 1}, "lack area_m2"),
        ([AERO, AERO], SIZE, "Both .* give cl"),
        ([AERO, {"isp_s": 1}], SIZE, "lack inlet_area_m2 and fuel_air_ratio"),
        ([AERO, {"thrust_n": 1}], SIZE, "exactly two"),
        ([AERO, {"thrust_n": 1, "isp_s": 0}], SIZE, "Isp above zero"),
        ([AERO], SIZE | {"inlet_area": -1}, "inlet_area is -1"),
        ([AERO], SIZE | {"aera": 1}, "Did you mean 'area'"),
    ],
)
def test_refuses_an_incomplete_vehicle(tables, numbers, message):
    with pytest.raises(hj.InputError, match=message):
        hj.table_vehicle(tables, **numbers)


def test_replace_reaches_a_tabulated_engine(tabulated_waverider):
    cruise = hj.Cruise(tabulated_waverider).replace(inlet_area=0.5, fuel_air_ratio=0.03)
    assert (cruise.vehicle.engine.inlet_area, cruise.vehicle.engine.fuel_air_ratio) == (0.5, 0.03)


def test_a_table_may_end_exactly_at_the_dry_and_full_masses():
    axes = {"mass_kg": [1950, 1950, 3450, 3450], "alpha_deg": [0, 12, 0, 12]}
    aero = axes | {"cl": [0.01, 0.06, 0.012, 0.062], "cd": [0.007, 0.035, 0.008, 0.036]}
    vehicle = hj.table_vehicle([aero, {"thrust_kn": 40, "isp_s": 1100}], **SIZE)
    flights = jax.vmap(lambda h: hj.simulate(hj.Cruise(vehicle, altitude=h)))(
        np.linspace(21e3, 27e3, 50)
    )
    assert flights.ok.all()
