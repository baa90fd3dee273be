"""jit, vmap, grad and jacfwd in any order, with bad members among the good."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj

ALTITUDES = jnp.array([22e3, jnp.nan, 26e3, 29e3, 24e3])
GOOD, BAD = np.array([0, 2, 4]), np.array([1, 3])


def cruise(altitude, drag_scale=1.0):
    return hj.simulate(hj.Cruise(altitude=altitude, drag_scale=drag_scale))


def distance(altitude, drag_scale=1.0):
    return cruise(altitude, drag_scale).range


@pytest.fixture(scope="module")
def alone():
    each = jax.jit(jax.value_and_grad(distance, (0, 1)))
    return np.array([jax.tree.leaves(each(altitude, 1.0)) for altitude in ALTITUDES]).T


def test_a_batch_equals_a_loop_and_marks_its_failures(alone):
    flights = jax.vmap(cruise)(ALTITUDES)
    np.testing.assert_allclose(flights.range, alone[0], 1e-12)
    assert np.isnan(alone[:, BAD]).all() and np.isfinite(alone[:, GOOD]).all()
    assert flights.status[BAD].tolist() == [hj.Status.INVALID_INPUT, hj.Status.INFEASIBLE]
    assert np.isnan(flights.excess["altitude"][1]) and flights.excess["equivalence_ratio"][3] > 0
    assert flights.ok.tolist() == [True, False, True, False, True]
    np.testing.assert_allclose(flights.history(3)["range"][:, -1], alone[0], 1e-9)


@pytest.mark.parametrize(
    "slopes",
    [
        jax.jit(jax.vmap(jax.grad(distance))),
        jax.vmap(jax.jit(jax.jacfwd(distance))),
        jax.grad(lambda altitudes: jax.jit(jax.vmap(distance))(altitudes).sum()),
        lambda altitudes: jnp.diag(jax.jacfwd(jax.vmap(distance))(altitudes)),
        lambda altitudes: jax.vmap(jax.vmap(jax.grad(distance)))(altitudes[:, None])[:, 0],
    ],
    ids=["jit-vmap-grad", "vmap-jit-jacfwd", "grad-jit-vmap", "jacfwd-vmap", "vmap-vmap-grad"],
)
def test_gradients_of_a_batch_equal_a_loop(alone, slopes):
    np.testing.assert_allclose(slopes(ALTITUDES), alone[1], 1e-10)


def test_masked_failures_leave_a_shared_gradient_whole(alone):
    def total(drag_scale):
        return jnp.nansum(jax.vmap(distance, (0, None))(ALTITUDES, drag_scale))

    assert jax.jit(jax.grad(total))(1.0) == pytest.approx(alone[2, GOOD].sum(), rel=1e-10)


def test_failed_members_take_no_more_steps_than_good_ones():
    random = np.random.default_rng(0)
    altitudes = random.uniform(20e3, 30e3, 500)
    deflections = random.uniform(-0.55, 0.55, 500)
    flights = jax.vmap(lambda h, d: hj.simulate(hj.Cruise(altitude=h, deflection=d)))(
        np.append(altitudes, np.nan), np.append(deflections, 0)
    )
    failed = ~np.asarray(flights.ok)
    assert 50 < failed.sum() < 400 and flights.steps[-1] == 0
    assert flights.steps[failed].max() <= flights.steps[~failed].max()
    assert (flights.status[:-1][failed[:-1]] == hj.Status.INFEASIBLE).all()
    np.testing.assert_array_equal(flights.infeasibility[:-1] > 0, failed[:-1])


def test_infeasibility_is_graded_even_where_no_trim_exists():
    def infeasibility(drag_scale):
        return cruise(28e3, drag_scale).infeasibility

    values, slopes = jax.vmap(jax.value_and_grad(infeasibility))(jnp.array([1, 1.5, 2, 4, 8]))
    assert values[0] == 0 and (np.diff(values) > 0).all() and (slopes[1:] > 0).all()


@pytest.mark.thorough
def test_a_batch_of_glides_equals_a_loop():
    def flown(speed):
        flight = hj.simulate(hj.Glide(speed=speed, throttle=0.3))
        return flight.x, flight.status

    speeds = jnp.array([7000, jnp.nan, 1000, 7400])
    each = jax.jit(jax.value_and_grad(flown, has_aux=True))
    batch = jax.tree.leaves(jax.vmap(each)(speeds))
    np.testing.assert_allclose(
        batch, np.transpose([jax.tree.leaves(each(v)) for v in speeds]), 1e-8
    )
    assert batch[1].tolist() == [0, hj.Status.INVALID_INPUT, hj.Status.ALREADY_ENDED, 0]


def test_a_changed_number_compiles_nothing():
    hj.simulate(hj.Cruise())
    events, mass = [], jnp.asarray(3400)

    def listener(event, *_, **__):
        events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listener)
    try:
        hj.simulate(hj.Cruise().replace(altitude=24000, mach=np.float32(6.5), mass=mass))
    finally:
        jax.monitoring.unregister_event_duration_listener(listener)
    assert not [event for event in events if "compile" in event]
