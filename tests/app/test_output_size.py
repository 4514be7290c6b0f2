"""Pictures at another size, against Pillow's and OpenCV's resampling."""

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image
from rasters import terrain

import floatscope
from floatscope.cli import main

VALUES = terrain((50, 70))


def exported(folder, data, **options):
    floatscope.export(data, folder / "out.png", **options)
    return cv2.imread(str(folder / "out.png"), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize(
    ("size", "pixels"), [(700, (700, 500)), ("x125", (175, 125)), ((93, 211), (93, 211))]
)
def test_an_enlarged_picture_is_sharp(size, pixels, tmp_path, backend):
    values = np.where(np.median(VALUES) < VALUES, VALUES, np.nan)
    plain = exported(tmp_path, values, backend=backend)
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(pixels[::-1], values.shape, strict=True)
    )
    enlarged = exported(tmp_path, values, output_size=size, backend=backend, tile=64)
    np.testing.assert_array_equal(enlarged, plain[rows][:, columns])


@pytest.mark.parametrize("size", [(35, 25), (31, 17), (69, 3), (1, 1)])
def test_a_reduced_picture_is_the_mean_by_area(size, tmp_path, backend):
    noise = np.random.default_rng(0).random((50, 70), "f4")
    options = {"colormap": "gray", "range": (0, 1), "bits": 16, "backend": backend, "tile": 16}
    reduced = exported(tmp_path, noise, output_size=size, **options)[..., 0] / 65535
    np.testing.assert_allclose(reduced, cv2.resize(noise, size, interpolation=cv2.INTER_AREA), atol=3e-5)


def test_holes_have_no_weight_in_a_mean(tmp_path, backend):
    values = np.array([[1, np.nan, np.nan, np.nan], [0.2, 0.6, np.nan, np.nan]], "f4")
    seen = exported(tmp_path, values, output_size=2, colormap="gray", range=(0, 1), backend=backend)
    assert (seen[0, 0, 0], seen[0, :, 3].tolist()) == (153, [255, 0])


def test_a_raster_beyond_the_memory_budget_shrinks_to_a_few_pixels(tmp_path):
    values = np.repeat(np.repeat(np.arange(16, dtype="f4").reshape(4, 4), 200, 0), 200, 1)
    seen = exported(tmp_path, values, output_size=4, colormap="gray", range=(0, 15), gpu_memory="2M")
    np.testing.assert_array_equal(seen[..., 0].ravel(), 17 * np.arange(16))


def test_a_resized_map_covers_the_same_ground(tmp_path):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 500, 0, 2, 900)}  # stored bottom up
    with rasterio.open(tmp_path / "in.tif", "w", "GTiff", 70, 50, 1, dtype="float32", **place) as file:
        file.write(VALUES, 1)
    argv = ["render", str(tmp_path / "in.tif"), "--picture", "-o"]
    assert main([*argv, str(tmp_path / "plain.tif")]) == 0
    assert main([*argv, str(tmp_path / "out.tif"), "--output-size", "280"]) == 0
    with rasterio.open(tmp_path / "out.tif") as file:
        assert (file.shape, tuple(file.bounds)) == ((200, 280), (500, 900, 640, 1000))
    with Image.open(tmp_path / "plain.tif") as plain, Image.open(tmp_path / "out.tif") as out:
        np.testing.assert_array_equal(out, plain.resize(out.size, Image.Resampling.NEAREST))


@pytest.mark.parametrize(
    ("size", "name", "message"),
    [
        ("0", "out.png", "from 1 to 65,535"),
        ("1000000", "out.png", "from 1 to 65,535"),
        ("60000", "out.png", "60,000 × 42,857"),
        ("big", "out.png", "WIDTHxHEIGHT"),
        ("100", "out.npy", "add a .resize. stage"),
    ],
)
def test_a_size_that_cannot_be_is_refused(size, name, message, tmp_path):
    with pytest.raises(floatscope.FloatscopeError, match=message):
        floatscope.export(VALUES, tmp_path / name, output_size=size)
    assert not list(tmp_path.iterdir())
