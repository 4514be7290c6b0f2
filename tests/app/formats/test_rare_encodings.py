"""Valid files of uncommon kinds. Their libraries cannot write most of them, so they are put together here."""

import struct

import h5py
import imagecodecs
import numpy as np
import OpenEXR
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from floatscope.formats import load
from floatscope.gl import FloatscopeError

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.mark.parametrize("name", ["a.h5", "a.nc", "a.dat", "a"])
@pytest.mark.parametrize(("size", "start"), [(512, b""), (32768, b"1 2\n3 4\n" * 600), (2**20, b"<html>")])
def test_hdf5_after_any_user_block(tmp_path, field, name, size, start):
    with h5py.File(path := tmp_path / name, "w", userblock_size=size) as file:
        file["image"] = field
    with path.open("r+b") as file:
        file.write(start)
    assert_array_equal(load(path), field)


def tiff(path, strip, tags):
    """Of 4 rows and 8 columns."""
    tags = {256: 8, 257: 4, 258: 8, 273: 8, 277: 3, 278: 4, 279: len(strip)} | tags
    entries = [(code, np.array(value, "<u2", ndmin=1)) for code, value in sorted(tags.items())]
    directory = b"".join(struct.pack("<HHI4s", code, 3, len(one), one.tobytes()) for code, one in entries)
    path.write_bytes(
        struct.pack("<4sI", b"II*\0", 8 + len(strip)) + strip + bytes([len(tags), 0]) + directory + bytes(4)
    )
    return path


def runs(*planes):
    return bytes(byte for plane in planes for byte in (134, plane)) * 4


JPEG = imagecodecs.jpeg_encode(np.full((4, 8, 3), (200, 50, 20), "u1"))
LOG = {258: 16, 259: 34676, 262: 32845, 339: 2}


@pytest.mark.parametrize(
    ("strip", "tags"),
    [
        (bytes(range(100, 148)), {259: 1, 262: 6, 530: (2, 2)}),
        (bytes(range(100, 196)), {259: 1, 262: 6, 530: (1, 1)}),
        (JPEG, {259: 6, 262: 6, 513: 8, 514: len(JPEG)}),
    ],
    ids=["subsampled", "YCbCr", "old JPEG"],
)
def test_tiffs_that_gdal_reads(tmp_path, without, strip, tags):
    with rasterio.open(path := tiff(tmp_path / "a.tif", strip, tags)) as file:
        assert_array_equal(load(path), file.read().transpose(1, 2, 0))
    if tags[259] == 1:
        without("rasterio")
        with pytest.raises(
            FloatscopeError, match="YCbCr encoding needs rasterio: run `pip install rasterio`"
        ):
            load(path)


@pytest.mark.parametrize(
    ("strip", "tags"),
    [
        (runs(0x41, 7, 90, 190), LOG),
        (runs(0x41, 7, 90, 190), LOG | {258: 32, 339: 3}),
        (bytes([200, 40, 7]) * 32, LOG | {259: 34677}),
    ],
    ids=["integers", "floats", "24 bits"],
)
def test_log_luv_is_linear_light(tmp_path, without, strip, tags):
    path = tiff(tmp_path / "a.tif", strip, tags)
    # libtiff's own integers for the 24-bit form are a little coarser than its floats.
    assert_allclose(
        load(path), imagecodecs.tiff_decode(path.read_bytes()), rtol=5e-3 if tags[259] == 34677 else 3e-4
    )
    without("rasterio")
    with pytest.raises(FloatscopeError, match="LogLuv encoding needs rasterio"):
        load(path)


def test_log_luminance(tmp_path):
    colour = tiff(tmp_path / "a.tif", runs(0x41, 7, 90, 190), LOG)
    grey = tiff(tmp_path / "b.tif", runs(0x41, 7), LOG | {262: 32844, 277: 1})
    assert_allclose(load(grey), imagecodecs.tiff_decode(colour.read_bytes())[..., 1], rtol=1e-6)


def subsampled_exr(path, y, ry, by):
    height, width = y.shape
    channels = b"".join(
        name + struct.pack("<xi4xii", 2, step, step) for name, step in ((b"BY", 2), (b"RY", 2), (b"Y", 1))
    )
    window, one = struct.pack("<4i", 0, 0, width - 1, height - 1), struct.pack("<f", 1)
    attributes = {
        b"channels\0chlist": channels + b"\0",
        b"compression\0compression": b"\0",
        b"dataWindow\0box2i": window,
        b"displayWindow\0box2i": window,
        b"lineOrder\0lineOrder": b"\0",
        b"pixelAspectRatio\0float": one,
        b"screenWindowCenter\0v2f": bytes(8),
        b"screenWindowWidth\0float": one,
    }
    head = b"".join(key + struct.pack("<xi", len(value)) + value for key, value in attributes.items())
    rows = [
        np.r_[y[n] if n % 2 else np.r_[by[n, ::2], ry[n, ::2], y[n]]].astype("<f4") for n in range(height)
    ]
    chunks = [struct.pack("<ii", n, row.nbytes) + row.tobytes() for n, row in enumerate(rows)]
    offsets = 9 + len(head) + 8 * height + np.cumsum([0, *map(len, chunks[:-1])])
    path.write_bytes(b"v/1\1\2\0\0\0" + head + b"\0" + offsets.astype("<u8").tobytes() + b"".join(chunks))


@pytest.mark.parametrize("kind", ["full", "XYZ", "subsampled"])
def test_luminance_and_chroma_give_the_colour_back(tmp_path, export, kind):
    row, column = np.mgrid[:48, :64]
    rgb = np.dstack([2 + np.sin(column / 5), 2 + np.cos(row / 6), 1 + (row + column) / 50]).astype("f4")
    y = rgb @ np.float32((0, 1, 0) if kind == "XYZ" else (0.212639, 0.715169, 0.072192))
    planes, path = {"Y": y, "RY": rgb[..., 0] / y - 1, "BY": rgb[..., 2] / y - 1}, tmp_path / "a.exr"
    if kind == "subsampled":
        subsampled_exr(path, *planes.values())
        # The filter's passband ripples by about 0.1%. Linear interpolation would be out by 2%.
        assert_allclose(np.asarray(load(path))[14:-14, 14:-14], rgb[14:-14, 14:-14], rtol=2e-3)
    else:
        said = {"chromaticities": (1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1 / 3, 1 / 3)} if kind == "XYZ" else {}
        OpenEXR.File({"type": OpenEXR.scanlineimage, **said}, planes).write(str(path))
        assert_allclose(load(path), rgb, rtol=1e-5)
    assert_array_equal(load(path, select="Y"), y)
    assert_array_equal(OpenEXR.File(str(export("b.exr", load(path)))).channels()["RGB"].pixels, load(path))
