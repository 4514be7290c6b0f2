import numpy as np
import pytest

from floatscope.exports import ticks

PLACES = np.linspace(0, 1, 1025)


@pytest.mark.parametrize(
    ("low", "high", "inner"),
    [
        (0.2678, 0.6878, [0.3, 0.4, 0.5, 0.6]),
        (254.97, 325.05, [260, 280, 300, 320]),
        (-3e-9, 1e-9, [-2e-9, -1e-9, 0]),
        (1e9 + 0.25, 1e9 + 0.55, [1e9 + step for step in (0.3, 0.35, 0.4, 0.45, 0.5)]),
        (5, 5, []),
    ],
)
def test_a_linear_scale_has_one_round_step(low, high, inner):
    places, values = zip(*ticks.along(np.linspace(low, high, 1025)), strict=True)
    assert list(values) == [low, *inner, high]
    np.testing.assert_allclose(np.subtract(values, low), np.multiply(places, high - low), rtol=1e-6)


def test_a_stretched_scale_has_round_values_in_their_true_places():
    places, values = zip(*ticks.along(3 * 1000**PLACES), strict=True)
    assert values == (3, 20, 100, 1000, 3000)
    np.testing.assert_allclose(3 * 1000 ** np.array(places), values, rtol=1e-4)
