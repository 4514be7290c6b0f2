"""Exports, read back with other libraries."""

import numpy as np
import pytest
from PIL import Image
from rasters import terrain, with_holes
from systems import needs_links

import floatscope
from floatscope.data.dataset import from_array
from floatscope.exports import files
from floatscope.gl.errors import CancelledError
from floatscope.gl.geometry import Region
from floatscope.gl.settings import Settings
from floatscope.recipe import compose, load_recipe
from floatscope.run import headless

VALUES = with_holes(terrain((120, 150)))
FINITE = np.isfinite(VALUES)


def picture(tmp_path, data, *stages, **options):
    floatscope.export(data, tmp_path / "out.png", *stages, **options)
    with Image.open(tmp_path / "out.png") as image:
        return np.asarray(image.convert("RGBA")).astype(int)


@pytest.mark.parametrize("stretch", ["linear", "log", "sqrt", "asinh", "gamma", "equalize"])
def test_stretches_are_astropys(stretch, tmp_path, backend):
    from astropy import visualization

    low, high = np.percentile(VALUES[FINITE].astype(float), [2, 98])
    scaled = np.clip((VALUES[FINITE] - low) / (high - low), 0, 1)
    reference = {
        "linear": visualization.LinearStretch(),
        "log": visualization.LogStretch(),
        "sqrt": visualization.SqrtStretch(),
        "asinh": visualization.AsinhStretch(),
        "gamma": visualization.PowerStretch(1 / 2.2),
        "equalize": visualization.HistEqStretch(scaled[(scaled > 0) & (scaled < 1)]),
    }[stretch]
    seen = picture(tmp_path, VALUES, colormap="gray", stretch=stretch, range="2%,98%", backend=backend)
    assert np.abs(seen[FINITE][:, 0] - 255 * reference(scaled)).max() <= (1 if stretch == "equalize" else 0.6)
    np.testing.assert_array_equal(seen[..., 3] == 0, np.isnan(VALUES))
    assert (seen[np.isposinf(VALUES)][:, 0] == 255).all()
    assert (seen[np.isneginf(VALUES)][:, 0] == 0).all()


def test_the_colormap_is_interpolated_in_16_bits(tmp_path, backend):
    import cv2
    from cmap import Colormap

    ramp = np.linspace(0, 1, 2041, dtype=np.float32)[None]
    floatscope.export(ramp, tmp_path / "out.png", range=(0, 1), bits=16, backend=backend)
    seen = cv2.imread(str(tmp_path / "out.png"), cv2.IMREAD_UNCHANGED)[0, :, 2::-1] / 65535
    table = Colormap("viridis").lut(256)
    expected = np.stack(
        [np.interp(ramp[0], np.linspace(0, 1, 256), table[:, channel]) for channel in range(3)], 1
    )
    np.testing.assert_allclose(seen, expected, atol=2e-5)


@pytest.mark.parametrize("display", [{}, {"range": "zscale", "stretch": "equalize"}])
@pytest.mark.parametrize("settings", [{"tile": 50}, {"gpu_memory": "1M"}])
def test_tiles_and_spilling_leave_the_picture_alone(settings, display, tmp_path, backend, monkeypatch):
    values = with_holes(terrain((300, 280)))
    whole = picture(tmp_path, values, recipe="relief", backend=backend, **display)
    monkeypatch.setattr("floatscope.run.processor._BAND_BYTES", 100_000)
    assert (
        np.abs(
            picture(tmp_path, values, recipe="relief", backend=backend, **settings, **display) - whole
        ).max()
        <= 1
    )


@pytest.mark.parametrize(
    ("values", "expected"), [([[5.0]], [128, 255]), ([[0.0, 0.0]], [128, 255]), ([[np.nan]], [0x6E, 0])]
)
def test_constant_and_empty_images(values, expected, tmp_path, backend):
    seen = picture(tmp_path, np.array(values, "f4"), colormap="gray", backend=backend)
    np.testing.assert_allclose(seen[0, 0, [0, 3]], expected, atol=1)


def test_values_at_the_ends_of_float32(tmp_path, backend):
    seen = picture(
        tmp_path,
        np.array([[-3e38, -1e38, 1e38, 3e38]], "f4"),
        colormap="gray",
        range="minmax",
        backend=backend,
    )
    assert seen[0, :, 0].tolist() == [0, 85, 170, 255]


def test_colour_stays_colour(tmp_path, backend):
    rgb = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    np.testing.assert_array_equal(
        picture(tmp_path, rgb, colour=True, range=(0, 255), backend=backend)[..., :3], rgb
    )


def test_a_stack_becomes_a_sequence_with_one_contrast(tmp_path):
    stack = np.arange(3, dtype="f4")[:, None, None] * np.ones((4, 5), "f4")
    floatscope.export(stack, tmp_path / "z.png", colormap="gray", range="minmax")
    levels = [np.asarray(Image.open(tmp_path / f"z_00{layer}.png").convert("L"))[0, 0] for layer in range(3)]
    np.testing.assert_allclose(levels, [0, 127.5, 255], atol=0.5)


def test_a_south_up_grid_is_lit_and_shown_north_up(tmp_path, monkeypatch):
    import rasterio

    def write(name, values, step):
        transform = rasterio.Affine(2, 0, 500, 0, step, 900 - step * 60)
        with rasterio.open(
            tmp_path / name, "w", "GTiff", 150, 120, 1, "EPSG:32633", transform, "float32"
        ) as file:
            file.write(values, 1)
        return floatscope.load(tmp_path / name)

    monkeypatch.setattr("floatscope.run.processor._BAND_BYTES", 20_000)
    north, south = write("north.tif", VALUES, -3), write("south.tif", VALUES[::-1], 3)
    assert (
        np.abs(picture(tmp_path, south, recipe="relief") - picture(tmp_path, north, recipe="relief")).max()
        <= 1
    )
    floatscope.export(south, tmp_path / "shade.tif", "hillshade")
    with rasterio.open(tmp_path / "shade.tif") as file:
        assert (file.crs, file.transform) == ("EPSG:32633", rasterio.Affine(2, 0, 500, 0, 3, 720))
        np.testing.assert_allclose(
            file.read(1)[::-1], floatscope.process(VALUES, "hillshade", pixel_size=(2, 3)), atol=1e-6
        )


def test_an_export_repeats_itself_with_its_defaults_as_numbers(tmp_path):
    first = picture(tmp_path, VALUES, "gaussian", "clamp", colormap="magma", stretch="sqrt")
    (tmp_path / "out.png").rename(tmp_path / "old.png")
    blurred = floatscope.process(VALUES, "gaussian")
    assert load_recipe(tmp_path / "old.png").steps[1].values["max"] == pytest.approx(
        np.percentile(blurred[FINITE], 98)
    )
    np.testing.assert_array_equal(picture(tmp_path, VALUES, recipe=tmp_path / "old.png"), first)


def test_a_region_has_the_whole_images_range(tmp_path):
    whole = picture(tmp_path, VALUES, recipe="relief")
    with headless.processor(Settings()) as processor:
        options = files.ExportOptions(region=Region(10, 20, 70, 50))
        part = files.picture(processor, from_array(VALUES), compose("relief", []), options)
    np.testing.assert_array_equal(part, whole[20:50, 10:70])


def test_bars_go_below_the_picture(tmp_path):
    plain, with_bars = (
        picture(tmp_path, VALUES),
        picture(tmp_path, VALUES, colour_bar=True, scale_bar=True, pixel_size=2),
    )
    assert len(with_bars) > len(plain)
    np.testing.assert_array_equal(with_bars[:120, :150], plain)


@pytest.mark.parametrize("name", ["out.npy", "out.png"])
def test_a_cancelled_export_leaves_the_old_file(name, tmp_path, monkeypatch):
    def cancel(share):
        if share > 0.7:
            raise CancelledError

    monkeypatch.setattr("floatscope.run.processor._BAND_BYTES", 1000)
    (tmp_path / name).write_bytes(b"old")
    with headless.processor(Settings()) as processor, pytest.raises(CancelledError):
        files.export(
            processor,
            from_array(VALUES),
            compose("relief", []),
            tmp_path / name,
            files.ExportOptions(),
            cancel,
        )
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [(name, b"old")]


@needs_links
def test_an_export_never_replaces_its_input(tmp_path):
    np.save(tmp_path / "in.npy", VALUES)
    (tmp_path / "link.npy").symlink_to(tmp_path / "in.npy")
    with pytest.raises(floatscope.FloatscopeError, match="This is the input"):
        floatscope.export(tmp_path / "in.npy", tmp_path / "link.npy", "scale:factor=2")
    np.testing.assert_array_equal(np.load(tmp_path / "in.npy"), VALUES)
