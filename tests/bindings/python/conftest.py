import numpy as np
import pytest

import lamina


@pytest.fixture(scope="session")
def model():
    random = np.random.default_rng(1)
    weights, bias = random.normal(size=(3, 6)).astype(np.float32), random.normal(size=3)
    return lamina.Model(6).dense(weights, bias, "tanh")


@pytest.fixture(scope="session")
def net(model):
    return lamina.Network(model)


@pytest.fixture
def x():
    return np.random.default_rng(2).integers(0, 3, (5, 6)).astype(np.float32)
