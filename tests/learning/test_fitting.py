import numpy as np

from hyperjax.learning.fitting import EPOCHS, Examples, fit
from hyperjax.learning.networks import Perceptron

NETWORK = Perceptron((16,), 1, False)


def examples(seed, noise):
    generator = np.random.default_rng(seed)
    inputs = generator.uniform(-1, 1, (2000, 2))
    return Examples(inputs, np.sin(inputs @ [[1.0], [2.0]]) + generator.normal(0, noise, (2000, 1)))


def test_a_smooth_function_is_fitted_to_the_goal():
    found, unseen = fit(examples(0, 0), examples(1, 0), 0, network=NETWORK), examples(2, 0)
    assert found.errors[found.epochs - 1, 0] <= 4e-4 < found.errors[found.epochs - 2, 0]
    assert np.mean((NETWORK.apply(found.weights, unseen.inputs) - unseen.targets) ** 2) < 6e-4


def test_noise_stops_it_after_twelve_failures_with_the_best_weights():
    validation = examples(1, 0.1)
    weights, errors, epochs = fit(examples(0, 0.1), validation, 0, network=NETWORK)
    assert np.nanargmin(errors[:, 1]) == epochs - 13 and epochs < EPOCHS
    error = np.mean((NETWORK.apply(weights, validation.inputs) - validation.targets) ** 2)
    np.testing.assert_allclose(error, np.nanmin(errors[:, 1]), 1e-4)
    assert 0.009 < error < 0.013
