"""Data whose detail float32 would lose."""

import numpy as np
import pytest
from rasters import assert_close, terrain
from scipy import ndimage

import floatscope

DETAIL = (terrain((60, 70)) - 300).astype(np.float64) / 100


@pytest.mark.parametrize(
    ("offset", "scale"), [(1e9, 1), (-4e12, 1e3), (0, 1e300), (0, 1e-200), (1e300, 1e293)]
)
def test_a_stage_that_keeps_the_offset(offset, scale, backend):
    values = offset + scale * DETAIL
    result = floatscope.process(values, "gaussian:sigma=1.5", backend=backend, tile=40)
    assert result.dtype == np.float64
    assert_close(result - offset, ndimage.gaussian_filter(values - offset, 1.5))


def test_stages_that_ignore_the_offset():
    assert_close(
        floatscope.process(1e9 + DETAIL, recipe="relief"),
        floatscope.process((1e9 + DETAIL) - 1e9, recipe="relief"),
    )


def test_levels_in_data_units_are_true_values():
    values = 1e9 + DETAIL
    np.testing.assert_array_equal(
        floatscope.process(values, "threshold:level=1000000000.01"), values > 1e9 + 0.01
    )
    clamped = floatscope.process(values, "clamp:min=999999999.95,max=1000000000.05")
    assert_close(clamped, values.clip(1e9 - 0.05, 1e9 + 0.05))


def test_wide_integers_stay_exact():
    values = 2**40 + np.arange(600, dtype=np.int64).reshape(20, 30)
    np.testing.assert_array_equal(floatscope.process(values, "gaussian:sigma=0"), values)


@pytest.mark.parametrize(
    ("dtype", "result"), [("u1", "f4"), ("i2", "f4"), ("f2", "f4"), (">f4", "f4"), ("i4", "f8"), ("f8", "f8")]
)
def test_the_results_type(dtype, result):
    assert floatscope.process(np.ones((2, 2), dtype), "scale").dtype == result


def test_a_stage_that_loses_detail_says_so():
    with pytest.warns(RuntimeWarning, match="scale: .*detail finer than 64"):
        result = floatscope.process(1e9 + DETAIL, "scale:factor=2")
    np.testing.assert_allclose(result, 2e9, rtol=1e-7)


def test_a_stage_that_cannot_hold_the_values_refuses():
    with pytest.raises(floatscope.FloatscopeError, match=r"log: .*beyond the range of float32"):
        floatscope.process(1e300 * DETAIL, "log")


def test_an_unmarked_nodata_value_that_drowns_the_rest_is_pointed_out():
    values = DETAIL.copy()
    values[0, 0] = -1.79e308
    with pytest.warns(RuntimeWarning, match="no data"):
        floatscope.process(values, "gaussian")


def test_no_stage_loses_nothing():
    np.testing.assert_array_equal(floatscope.process(DETAIL), DETAIL)
