import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from systems import as_share

from floatscope.data.dataset import from_array
from floatscope.formats import load
from floatscope.gl.errors import FloatscopeError

STACK = np.random.default_rng(2).normal(size=(3, 2, 37, 53)).astype(np.float32)
REGION = slice(5, 36, 3), slice(17, 50, 2)
LAYOUTS = [
    {},
    {"byteorder": ">", "bigtiff": True},
    {"compression": "lzw", "rowsperstrip": 8},
    {"compression": "lzw", "predictor": True, "tile": (16, 32), "byteorder": ">"},
    {"compression": "zlib", "predictor": True, "rowsperstrip": 5},
    {"compression": "zstd", "tile": (16, 16)},
    {"compression": "packbits"},
]


def pillow_reads_zstd(path):
    """Its builds for Windows, and older ones, do not."""
    tifffile.imwrite(path, np.zeros((2, 2), "u1"), compression="zstd")
    try:
        with Image.open(path) as image:
            image.load()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("codecs", [True, False], ids=["imagecodecs", "pillow"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "u4"])
def test_layouts(tmp_path, without, dtype, codecs):
    values = np.abs(STACK * 1000).astype(dtype)
    for i, layout in enumerate(LAYOUTS):
        tifffile.imwrite(tmp_path / f"{i}.tif", values, photometric="minisblack", **layout)
    has_zstd = codecs or pillow_reads_zstd(tmp_path / "probe.tif")
    if not codecs:
        without("imagecodecs")
    for i, layout in enumerate(LAYOUTS):
        if layout.get("compression") == "zstd" and not has_zstd:
            with pytest.raises(FloatscopeError, match="needs imagecodecs"):
                np.asarray(load(tmp_path / f"{i}.tif"))
            continue
        dataset = load(tmp_path / f"{i}.tif")
        assert_array_equal(dataset, values)
        assert_array_equal(dataset.read(3, *REGION)[..., 0], values[1, 1][REGION])


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("layout", LAYOUTS[::3])
def test_colour_and_bands(tmp_path, without, planar, layout):
    bands = STACK.reshape(6, 37, 53)
    for name, values, photometric in (("rgb", bands[:3], "rgb"), ("bands", bands, "minisblack")):
        stored = values if planar == "separate" else np.dstack(values)
        tifffile.imwrite(
            tmp_path / f"{name}.tif",
            stored,
            photometric=photometric,
            planarconfig=planar,
            metadata=None,
            **layout,
        )
    without("imagecodecs")
    assert_array_equal(load(tmp_path / "rgb.tif"), np.dstack(bands[:3]))
    assert_array_equal(load(tmp_path / "rgb.tif", select="G"), bands[1])
    assert_array_equal(load(tmp_path / "bands.tif"), bands)


def test_a_stack_that_tifffile_labelled_colour_keeps_its_shape(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK[:, 0], photometric="rgb", planarconfig="separate")
    assert_array_equal(load(tmp_path / "a.tif"), STACK[:, 0])
    assert_array_equal(load(tmp_path / "a.tif", select="colour"), np.dstack(STACK[:, 0]))


def test_volumetric_tiles(tmp_path):
    volume = STACK.reshape(6, 37, 53)
    tifffile.imwrite(tmp_path / "v.tif", volume, volumetric=True, tile=(4, 16, 16), compression="zlib")
    assert_array_equal(load(tmp_path / "v.tif"), volume)


def test_imagej_calibration_comes_back(tmp_path, export):
    said = {"axes": "ZCYX", "unit": "\\u00B5m", "spacing": 2.5}
    tifffile.imwrite(tmp_path / "in.tif", STACK, imagej=True, resolution=(4, 2), metadata=said)
    dataset = load(tmp_path / "in.tif")
    assert (dataset.header.grid.pixel_size, dataset.header.grid.unit) == ((0.25, 0.5), "µm")
    assert [(axis.name, axis.step) for axis in dataset.header.stack] == [("z", 2.5), ("channel", None)]
    with tifffile.TiffFile(export("out.tif", dataset)) as file:
        assert file.series[0].axes == "ZCYX"
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("\\u00B5m", 2.5)
        assert file.pages.first.resolution == (4, 2)
        assert_array_equal(file.asarray(), STACK)

    projected = replace(dataset.header, stack=dataset.header.stack[1:])
    with tifffile.TiffFile(export("flat.tif", projected, STACK[0])) as file:
        assert file.series[0].axes == "CYX"
    with tifffile.TiffFile(
        export("double.tif", dataset.in_float64())
    ) as file:  # which ImageJ's own cannot hold
        assert 'PhysicalSizeY="0.5"' in file.ome_metadata
        assert file.series[0].dtype == np.float64


def test_imagej_signed_integers_and_stacks_past_4_gib(tmp_path):
    stored = np.full((3, 4, 5), 32768 - 7, np.uint16)
    said = {"axes": "ZYX", "cf": 0, "c0": -32768.0, "c1": 1.0}
    tifffile.imwrite(tmp_path / "ct.tif", stored, imagej=True, truncate=True, metadata=said)
    assert_array_equal(load(tmp_path / "ct.tif"), np.full((3, 4, 5), -7))


def test_ome_series_and_calibration(tmp_path, export):
    said = {
        "axes": "ZCYX",
        "PhysicalSizeX": 0.5,
        "PhysicalSizeY": 250,
        "PhysicalSizeYUnit": "nm",
        "PhysicalSizeZ": 3,
    }
    with tifffile.TiffWriter(tmp_path / "in.ome.tif") as writer:
        writer.write(STACK[0, 0, :4, :4], metadata={"Name": "thumbnail"})
        writer.write(STACK, metadata={**said, "Name": "cells", "Channel": {"Name": ["<b>&", "GFP"]}})
    dataset = load(tmp_path / "in.ome.tif")
    assert dataset.choices == ("series 0 (thumbnail)", "series 1 (cells)")
    assert dataset.header.grid.pixel_size == pytest.approx((0.5, 0.25))
    for spelling in ("0", "series 0", "thumbnail", dataset.choices[0]):
        assert load(tmp_path / "in.ome.tif", select=spelling).shape == (4, 4)
    with tifffile.TiffFile(export("out.tif", dataset)) as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        assert_array_equal(file.asarray(), STACK)
    assert (pixels["PhysicalSizeX"], pixels["PhysicalSizeZ"], pixels["PhysicalSizeXUnit"]) == (0.5, 3, "µm")
    assert [channel["Name"] for channel in pixels["Channel"]] == ["<b>&", "GFP"]


def ome_set(folder, other_name):
    planes = "".join(
        f'<TiffData FirstZ="{z}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{name}">urn:uuid:{z}</UUID></TiffData>'
        for z, name in enumerate(("a.ome.tif", other_name))
    )
    for z, name in enumerate(("a.ome.tif", "b.ome.tif")):
        xml = (
            '<?xml version="1.0"?>'
            f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{z}">'
            '<Image ID="Image:0"><Pixels DimensionOrder="XYZCT" Type="float" SizeX="53" SizeY="37" SizeZ="2" '
            f'SizeC="1" SizeT="1">{planes}</Pixels></Image></OME>'
        )
        tifffile.imwrite(folder / name, STACK[z, 0], description=xml, metadata=None)
    return folder / "a.ome.tif"


@pytest.mark.parametrize("locked", [False, True], ids=["posix", "windows"])
def test_ome_companions_are_read_only_if_local(tmp_path, monkeypatch, locked):
    monkeypatch.setattr("floatscope.data.file_locks.OPEN_FILES_ARE_LOCKED", locked)
    dataset = load(ome_set(tmp_path, "b.ome.tif"))
    assert_array_equal(dataset, STACK[:2, 0])
    assert tmp_path / "b.ome.tif" in dataset.files
    with pytest.raises(FloatscopeError, match="only local files"):
        load(ome_set(tmp_path, as_share(tmp_path / "b.ome.tif")))
    with pytest.raises(FloatscopeError, match=r"'gone\.tif', which is missing"):
        load(ome_set(tmp_path, "gone.tif"))


def test_previews_come_from_the_pyramid(tmp_path):
    with tifffile.TiffWriter(tmp_path / "p.ome.tif") as writer:
        writer.write(np.ones((64, 96), "f4"), subifds=1, tile=(16, 16))
        writer.write(np.full((32, 48), 2, "f4"), subfiletype=1, tile=(16, 16))
    dataset = load(tmp_path / "p.ome.tif")
    assert_array_equal(dataset, np.ones((64, 96)))
    assert_array_equal(dataset.read(0, slice(1, 64, 4), slice(0, 95, 4)), np.full((16, 24, 1), 2))


def test_print_resolution_is_not_a_pixel_size(tmp_path, field):
    tifffile.imwrite(tmp_path / "dpi.tif", field, resolution=(300, 300), resolutionunit="inch")
    tifffile.imwrite(tmp_path / "cm.tif", field, resolution=(2000, 2000), resolutionunit="centimeter")
    assert load(tmp_path / "dpi.tif").header.grid.pixel_size is None
    assert load(tmp_path / "cm.tif").header.grid.pixel_size == (0.0005, 0.0005)


def test_a_plain_export_keeps_shape_and_pixel_size(export):
    path = export("out.tif", from_array(STACK, pixel_size=(2, 0.5)))
    assert_array_equal(tifffile.imread(path), STACK)
    assert load(path).header.grid.pixel_size == (2, 0.5)
    with tifffile.TiffFile(export("out.ome.tif", from_array(STACK))) as file:
        assert file.is_ome


@pytest.mark.parametrize("options", [{"metadata": None}, {"imagej": True}, {"compression": "zlib"}])
def test_a_stack_that_lost_its_last_pages_is_refused(tmp_path, options):
    path = tmp_path / "cut.tif"
    tifffile.imwrite(path, STACK, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(FloatscopeError, match="truncated"):
        load(path)


def test_with_only_the_required_libraries(tmp_path, field):
    import rasterio

    field[3, 4] = -9999
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 500, 0, 3, 900), "nodata": -9999}
    with rasterio.open(
        tmp_path / "in.tif", "w", "GTiff", 53, 37, 1, dtype="float32", compress="lzw", predictor=3, **place
    ) as file:
        file.write(field, 1)
    script = """
import sys
sys.modules.update(dict.fromkeys(["rasterio", "imagecodecs"]))
import numpy as np
from floatscope.formats import load, write
dem = load("in.tif")
assert (dem.header.grid.pixel_size, dem.header.grid.bottom_up, dem.nodata) == ((2, 3), True, -9999)
write("out.tif", dem.header, [np.asarray(dem)[..., None]], recipe="")
picture = __import__("dataclasses").replace(dem.header, channels=4, dtype=np.dtype("u1"))
write("picture.tif", picture, [np.full(picture.shape, 7, "u1")], recipe="", picture=True)
"""
    subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=tmp_path, check=True)
    with rasterio.open(tmp_path / "out.tif") as file:
        assert (file.crs, file.transform) == (place["crs"], place["transform"])
        assert_array_equal(file.read(1), np.where(field == -9999, np.nan, field))
    assert_array_equal(tifffile.imread(tmp_path / "picture.tif"), np.full((37, 53, 4), 7))


def test_frames_appended_one_at_a_time_are_a_stack(tmp_path, field):
    for i in range(3):
        tifffile.imwrite(tmp_path / "a.tif", field + i, append=True)
    assert_array_equal(load(tmp_path / "a.tif"), [field + i for i in range(3)])


def test_regions_side_by_side_decode_a_strip_once(tmp_path, monkeypatch, field):
    monkeypatch.setattr("floatscope.formats.tiff.pages._CACHE_BYTES", 1000)
    tifffile.imwrite(tmp_path / "a.tif", field, compression="zlib", rowsperstrip=2)
    dataset = load(tmp_path / "a.tif")
    dataset.read(0, slice(3, 30, 1), slice(0, 20, 1))
    monkeypatch.delattr("floatscope.formats.tiff.pages.PageReader._decode")
    assert_array_equal(dataset.read(0, slice(3, 30, 1), slice(20, 40, 1))[..., 0], field[3:30, 20:40])
