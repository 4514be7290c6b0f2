"""Test rasters, and the comparison that every stage is held to."""

import numpy as np
from scipy import ndimage

ODD_SHAPES = [(1, 1), (1, 37), (37, 1), (257, 131)]


def terrain(shape=(257, 131), seed=0):
    """Hills with some noise, around 300."""
    rng = np.random.default_rng(seed)
    hills = ndimage.gaussian_filter(rng.normal(size=shape), (0,) * (len(shape) - 2) + (4, 4), mode="wrap")
    return (300 + 120 * hills + 0.3 * rng.normal(size=shape)).astype(np.float32)


def with_holes(values, seed=1):
    """Scattered NaN, a block of it, and both infinities."""
    rng, values = np.random.default_rng(seed), values.copy()
    luck = rng.random(values.shape)
    values[luck < 0.03] = np.nan
    values[luck > 0.997] = np.inf
    values[(luck > 0.994) & (luck <= 0.997)] = -np.inf
    rows, columns = values.shape[-2:]
    values[..., rows // 3 : rows // 3 + rows // 8, : columns // 5] = np.nan
    return values


def error(actual, expected):
    """The largest difference as a share of the expected range. Holes and infinities must be the same."""
    assert actual.shape == expected.shape
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(actual), finite)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    if not finite.any():
        return 0.0
    expected = expected[finite].astype(np.float64)
    span = np.ptp(expected) or abs(expected[0]) or 1.0
    return float(np.abs(actual[finite] - expected).max() / span)


def assert_close(actual, expected, tolerance=1e-5):
    assert error(actual, expected) <= tolerance
