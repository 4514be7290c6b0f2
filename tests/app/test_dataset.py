import numpy as np
import pytest
from numpy.testing import assert_array_equal

from floatscope.data.dataset import Dataset, from_array
from floatscope.data.packing import Packing
from floatscope.gl import Descriptor, Grid
from floatscope.gl.errors import FloatscopeError, UsageError
from floatscope.gl.geometry import Region

WHOLE = slice(0, 2, 1), slice(0, 3, 1)


def corner(header, row, column):
    a, b, c, d, e, f = header.grid.transform
    return a * column + b * row + c, d * column + e * row + f


def test_float32_is_neither_copied_nor_changed():
    values = np.arange(6, dtype="f4").reshape(2, 3)
    assert np.shares_memory(from_array(values).read(0, *WHOLE), values)
    assert_array_equal(from_array(values, nodata=1), [[0, np.nan, 2], [3, 4, 5]])
    np.asarray(from_array(values))[:] = -1
    assert_array_equal(values.ravel(), range(6))
    assert values.flags.writeable


@pytest.mark.parametrize(
    ("dtype", "physical"),
    [("?", "f4"), (">i2", "f4"), ("f2", "f4"), (">f4", "f4"), ("u4", "f8"), (">f8", "f8")],
)
def test_types_and_masks(dtype, physical):
    values = np.ma.masked_array([[1, 0, 1]], [[False, False, True]], dtype=dtype)
    assert_array_equal(np.asarray(from_array(values)), np.array([[1, 0, np.nan]], physical), strict=True)
    assert_array_equal(values.data, [[1, 0, 1]])


def test_shapes_are_kept():
    values = np.arange(24.0).reshape(1, 2, 4, 3).transpose(0, 2, 1, 3)
    for colour, layers, channels in ((False, 4, 1), (True, 1, 3)):
        dataset = from_array(values, colour=colour)
        assert (dataset.header.layers, dataset.header.channels) == (layers, channels)
        assert_array_equal(np.asarray(dataset), values, strict=True)


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (3.0, {}, "rows and columns"),
        ([1, 2], {}, "rows and columns"),
        (np.ones((0, 4)), {}, "empty"),
        ([["a"]], {}, "must hold numbers"),
        ([[1, 2], [3]], {}, "not an array of numbers"),
        ([[1j]], {}, "complex"),
        (np.ones((4, 4, 2)), {"colour": True}, "3 or 4"),
    ],
)
def test_bad_arrays(array, options, message):
    with pytest.raises(FloatscopeError, match=message):
        from_array(array, **options)


@pytest.mark.parametrize("size", [0, -1, (1, np.nan), (1, 2, 3), "wide"])
def test_bad_pixel_sizes(size):
    with pytest.raises(UsageError, match="pixel size"):
        from_array([[1]], pixel_size=size)


@pytest.mark.parametrize(
    ("stored", "nodata", "holes"),
    [
        (np.array([0, 241], "u1"), -9999, [False, False]),  # which would wrap to 241
        (np.array([0, 1], "i2"), 0.5, [False, False]),
        (np.array([2**62, 2**62 + 1], "i8"), 2**62 + 1, [False, True]),
        (np.array([0.1, 1], "f4"), 0.1, [True, False]),
        (np.array([np.finfo("f4").min, 3.4028235e38], "f4"), -3.40282e38, [True, False]),
        (np.array([np.inf, 1], "f4"), 1e300, [False, False]),  # which would round to infinity
    ],
)
def test_nodata_is_compared_in_the_stored_type(stored, nodata, holes):
    assert_array_equal(np.isnan(from_array(stored[None], nodata=nodata)), [holes])


@pytest.mark.parametrize(("scale", "offset"), [(0.1, 220), (1e-4, 1000), (1, 1e9), (1e-50, 0), (1e36, 0)])
def test_packed_values_stay_distinct(scale, offset):
    packing, stored = Packing(scale=scale, offset=offset), np.arange(2**16).astype("u2")
    values = packing.unpack(stored, packing.physical_dtype(stored.dtype))
    assert np.abs((values.astype(float) - offset) / scale - stored).max() < 0.01


def test_a_later_nodata_replaces_an_earlier_one():
    dataset = from_array([[1, 2]], nodata=1)
    assert_array_equal(dataset.override(nodata=2), [[1, np.nan]])
    assert_array_equal(dataset.override(nodata=np.nan), [[1, 2]])
    kept = np.ones((2, 3, 1), "f4")
    assert np.isnan(Dataset("own reader", Descriptor(2, 3), lambda *_: kept).override(nodata=1)).all()
    assert kept.min() == 1


def test_a_pixel_size_does_not_move_a_map():
    degrees = Grid.from_transform((0.1, 0, 5, 0, -0.1, 7), "EPSG:4326", geographic=True)
    assert degrees.resized(30) == Grid((30, 30), "m", False, degrees.transform, "EPSG:4326", False)
    assert Grid.from_transform((1, 0, 5, 0, -1, 7)).resized((2, 3)).transform == (2, 0, 5, 0, -3, 7)


def test_crop_and_flip_keep_pixels_in_place():
    header = Descriptor(10, 20, grid=Grid.from_transform((3, 8, 100, 4, 6, 200)))
    cropped = header.cropped(Region(5, 2, 20, 7))
    assert (cropped.shape, cropped.to_base(0, 0), corner(cropped, 1, 1)) == (
        (5, 15),
        (5, 2),
        corner(header, 3, 6),
    )
    flipped = header.flipped()
    assert (corner(flipped, 1, 4), flipped.grid.bottom_up) == (corner(header, 9, 4), False)
    with pytest.raises(UsageError):
        header.cropped(Region(0, 10, 20, 12))
