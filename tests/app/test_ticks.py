import numpy as np
import pytest

from floatscope.exports import ticks

PLACES = np.linspace(0, 1, 1025)


@pytest.mark.parametrize(
    ("low", "high", "inner"),
    [
        (0.2678, 0.6878, [0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65]),
        (254.97, 325.05, [260, 270, 280, 290, 300, 310, 320]),
        (-3e-9, 1e-9, [-3e-9, -2e-9, -1e-9, 0, 1e-9]),
        (1e9 + 0.25, 1e9 + 0.55, [1e9 + step for step in (0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55)]),
        (0, 656, [0, 100, 200, 300, 400, 500, 600]),
    ],
)
def test_a_linear_scale_has_one_round_step(low, high, inner):
    places, values = zip(*ticks.along(np.linspace(low, high, 1025)), strict=True)
    assert list(values) == inner
    np.testing.assert_allclose(
        np.subtract(values, low), np.multiply(places, high - low), rtol=1e-6, atol=1e-6 * (high - low)
    )


def test_a_stretched_scale_has_round_values_in_their_true_places():
    places, values = zip(*ticks.along(3 * 1000**PLACES), strict=True)
    assert values == (3, 20, 100, 1000, 3000)
    np.testing.assert_allclose(3 * 1000 ** np.array(places), values, rtol=1e-4)


def test_crowded_labels_are_thinned_evenly():
    assert list(ticks.with_room([(at, at + 15) for at in range(0, 70, 10)], 4)) == [0, 2, 4, 6]
