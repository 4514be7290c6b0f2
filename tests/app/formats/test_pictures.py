"""PNG, JPEG, OpenEXR, PFM and Radiance."""

import imagecodecs
import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from floatscope.data.dataset import from_array
from floatscope.formats import load
from floatscope.gl import Descriptor
from floatscope.gl.errors import FloatscopeError
from floatscope.gl.geometry import Region

RGBA = np.random.default_rng(3).integers(1, 65536, (21, 34, 4), np.uint16)
LIGHT = (RGBA / np.float32(5000)).astype(np.float32)


@pytest.mark.parametrize("codecs", [True, False], ids=["imagecodecs", "pillow"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("samples", [1, 2, 3, 4])
def test_png_keeps_every_bit(tmp_path, without, samples, dtype, codecs):
    stored = RGBA[..., :samples].astype(dtype) | 1
    stored[0, 0] = 0
    (tmp_path / "in.png").write_bytes(imagecodecs.png_encode(stored.squeeze()))
    if not codecs:
        without("imagecodecs")
    expected = np.where(stored[..., 1], stored[..., 0], np.nan) if samples == 2 else stored.squeeze()
    assert_array_equal(load(tmp_path / "in.png"), expected)


def test_png_palettes_and_single_bits(tmp_path):
    image = Image.fromarray(RGBA[..., :3].astype("u1")).quantize(16)
    image.save(tmp_path / "palette.png")
    assert_array_equal(load(tmp_path / "palette.png"), np.asarray(image.convert("RGB")))
    Image.fromarray(RGBA[..., 0] > 30000).save(tmp_path / "bits.png")
    assert_array_equal(load(tmp_path / "bits.png"), RGBA[..., 0] > 30000)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("name", ["out.png", "out.tif"])
def test_lossless_picture_exports(export, name, dtype):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (530, 1100, 4), dtype)
    path = export(name, Descriptor(530, 1100, channels=4, dtype=np.dtype(dtype)), pixels)
    assert_array_equal(imagecodecs.imread(path), pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_jpeg_export_drops_alpha(export, dtype):
    pixels = np.full((21, 34, 4), (200, 100, 50, 0), dtype) * dtype(np.iinfo(dtype).max // 255)
    path = export("out.jpg", Descriptor(21, 34, channels=4, dtype=np.dtype(dtype)), pixels)
    with Image.open(path) as image:
        assert np.abs(np.asarray(image, int) - (200, 100, 50)).max() <= 1
        assert_array_equal(load(path), np.asarray(image))


def test_jpeg_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(RGBA[..., 0].astype("u1")).save(tmp_path / "in.jpg", exif=exif)
    with Image.open(tmp_path / "in.jpg") as image:
        assert_array_equal(load(tmp_path / "in.jpg"), np.rot90(np.asarray(image), -1))


def planes(values, *names):
    return {name: values[..., i].copy() for i, name in enumerate(names)}


def test_exr_parts_layers_and_channels(tmp_path):
    beauty = planes(LIGHT, "R", "G", "B", "Z") | planes(
        LIGHT.astype("f2") * 2, "diffuse.R", "diffuse.G", "diffuse.B"
    )
    parts = [
        OpenEXR.Part({}, beauty, "beauty"),
        OpenEXR.Part({}, {"id": RGBA[..., 0].astype("u4") << 15 | 1}, "ids"),
    ]
    OpenEXR.File(parts).write(str(path := tmp_path / "in.exr"))
    assert load(path).choices[:2] == ("beauty/RGB", "beauty/diffuse")
    assert_array_equal(load(path), LIGHT[..., :3])
    assert_array_equal(load(path, select="Z"), LIGHT[..., 3])
    assert_array_equal(load(path, select="diffuse:G"), LIGHT.astype("f2")[..., 1] * 2)
    assert_array_equal(load(path, select="ids"), RGBA[..., 0].astype("u4") << 15 | 1)


def test_exr_windows_come_back(tmp_path, export):
    windows = {"dataWindow": ((30, 40), (63, 60)), "displayWindow": ((0, 0), (99, 79))}
    said = {name: tuple(np.array(corner, "i4") for corner in box) for name, box in windows.items()}
    OpenEXR.File({**said, "owner": "me"}, planes(LIGHT, *"RGBA")).write(str(tmp_path / "in.exr"))
    header = load(tmp_path / "in.exr").header
    header = header.cropped(Region(2, 1, header.width, header.height))
    with OpenEXR.File(str(export("out.exr", header, LIGHT[1:, 2:]))) as file:
        assert_array_equal(file.channels()["RGBA"].pixels, LIGHT[1:, 2:])
        assert_array_equal(file.header()["dataWindow"], ((32, 41), (63, 60)))
        assert_array_equal(file.header()["displayWindow"], windows["displayWindow"])
        assert file.header()["owner"] == "me"


def test_exr_layers_become_parts(export):
    stack = LIGHT.transpose(2, 0, 1)
    with OpenEXR.File(str(export("out.exr", from_array(stack)))) as file:
        assert_array_equal([part.channels["Y"].pixels for part in file.parts], stack)
    with pytest.raises(FloatscopeError, match="beyond the range"):
        export("huge.exr", from_array(np.full((2, 2), 1e300)))


@pytest.mark.parametrize(
    ("kind", "order", "end"), [("PF", "<", "\n"), ("Pf", ">", "\n"), ("Pf", "<", "\r\n")]
)
def test_pfm(tmp_path, kind, order, end):
    values = LIGHT[..., :3] if kind == "PF" else LIGHT[..., 0]
    head = end.join([kind, "34 21", "-1.0" if order == "<" else "1.0", ""])
    (tmp_path / "in.pfm").write_bytes(head.encode() + values.astype(order + "f4").tobytes())
    assert_array_equal(load(tmp_path / "in.pfm"), values)
    assert load(tmp_path / "in.pfm").header.grid.bottom_up


@pytest.mark.parametrize("width", [5, 34], ids=["flat", "run-length"])
def test_radiance(tmp_path, width):
    cv2 = pytest.importorskip("cv2")
    cv2.imwrite(str(path := tmp_path / "in.hdr"), LIGHT[:, :width, :3])
    expected = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert_array_equal(load(path), expected)
    path.write_bytes(path.read_bytes().replace(b"-Y 21 +X", b"+Y 21 -X"))
    assert_array_equal(load(path), expected[:, ::-1])
    assert load(path).header.grid.bottom_up
