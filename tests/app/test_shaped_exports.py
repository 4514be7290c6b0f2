"""Through the stages that change the shape, a value's place in an export is its place in the source.

Each source holds its own pixel numbers, so the result says where every pixel came from.
"""

import netCDF4
import numpy as np
import OpenEXR
import pytest
import rasterio
import tifffile
from astropy.io import fits
from astropy.wcs import WCS
from maps import save_map
from numpy.testing import assert_allclose, assert_array_equal

import floatscope
from floatscope.data.coordinates import world

pytestmark = [
    pytest.mark.filterwarnings("ignore:reslice.*no even step"),
    pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning"),
    pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning"),
]

LAYER, ROW, COLUMN = np.mgrid[:7, :24, :36].astype(np.float32)
IN_PLANE = [
    ["bin:factor=3"],
    ["resize:scale=1.5,interpolation=linear"],
    ["rotate:angle=30"],
    ["flip", "crop:column=3,row=2", "rotate:angle=90", "bin", "flip:direction=horizontal"],
]
SELECT = "select:first=1,last=5,step=2"
CUBE = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150.0, "CRVAL2": 60.0}
CUBE |= {"CD1_1": -1e-3, "CD1_2": 2e-4, "CD2_1": 2e-4, "CD2_2": 1e-3}
CUBE |= {"CRPIX1": 9.0, "CRPIX2": 4.5, "CTYPE3": "VRAD", "CRVAL3": 3e3, "CD3_3": 500.0, "CRPIX3": 2.0}


def came_from(stages, pixel):
    return [float(floatscope.process(numbers, *stages)[pixel]) for numbers in (COLUMN, ROW, LAYER)]


@pytest.mark.parametrize("stages", IN_PLANE, ids=" ".join)
def test_a_map(tmp_path, stages):
    row, column = np.array(floatscope.process(ROW[0], *stages).shape) // 3
    with rasterio.open(path := save_map(tmp_path / "in.tif", ROW, names=list("abcdefg"))) as file:
        expected = file.transform @ tuple(np.add(came_from(stages, (0, row, column))[:2], 0.5))
    for name in ("out.tif", "out.h5"):
        floatscope.export(path, tmp_path / name, *stages, SELECT)
        header = floatscope.load(tmp_path / name).header
        found = rasterio.Affine(*header.grid.transform) @ (column + 0.5, row + 0.5)
        assert_allclose(found, expected, rtol=0, atol=1e-3)
        assert (header.grid.crs, header.stack[0].labels) == ("EPSG:32633", ("b", "d", "f"))
    floatscope.export(path, tmp_path / "picture.tif", *stages, picture=True, layer=0)
    with rasterio.open(tmp_path / "picture.tif") as picture, rasterio.open(tmp_path / "out.tif") as file:
        seen, held = (
            (picture.xy(*np.nonzero(picture.read(4)))),
            file.xy(*np.nonzero(np.isfinite(file.read(1)))),
        )
    assert_allclose(np.sort(seen), np.sort(held), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "stages",
    [
        *([*stages, SELECT] for stages in IN_PLANE),
        ["reslice"],
        [SELECT, "bin", "reslice:plane=yz", "select:first=2,step=3", "flip"],
        ["reslice:plane=yz", "crop:column=2", "reslice"],
    ],
    ids=" ".join,
)
def test_a_cube(tmp_path, stages):
    fits.writeto(path := tmp_path / "in.fits", ROW, fits.Header(CUBE))
    floatscope.export(path, out := tmp_path / "out.fits", *stages)
    pixel = np.array(fits.getdata(out).shape) // 2
    expected = WCS(fits.getheader(path)).pixel_to_world(*came_from(stages, tuple(pixel)))
    found = sorted(WCS(fits.getheader(out)).pixel_to_world(*pixel[::-1]), key=lambda one: type(one).__name__)
    assert found[0].separation(expected[0]).arcsec < 1e-4
    assert found[1].value == pytest.approx(expected[1].value)


def test_a_position_velocity_diagram_has_offsets(tmp_path):
    fits.writeto(path := tmp_path / "in.fits", ROW, fits.Header(CUBE))
    floatscope.export(path, tmp_path / "out.fits", "reslice", "project")
    wcs = WCS(fits.getheader(tmp_path / "out.fits"))
    assert list(wcs.wcs.ctype) == ["OFFSET", "VRAD"]
    assert_allclose(wcs.all_pix2world([(10, 3)], 0), [(2 * np.hypot(1e-3, 2e-4), 4e3)])


def test_a_reslice_says_that_it_loses_sip(tmp_path):
    cards = CUBE | {
        "CTYPE1": "RA---TAN-SIP",
        "CTYPE2": "DEC--TAN-SIP",
        "A_ORDER": 2,
        "B_ORDER": 2,
        "A_2_0": 1e-5,
    }
    fits.writeto(path := tmp_path / "in.fits", ROW, fits.Header(cards))
    with pytest.warns(RuntimeWarning, match="lacks its source's SIP"):
        floatscope.export(path, tmp_path / "out.fits", "reslice")
    assert list(WCS(fits.getheader(tmp_path / "out.fits")).wcs.ctype) == ["RA---TAN", "VRAD", "DEC--TAN"]


@pytest.mark.parametrize("name", ["out.tif", "out.ome.tif", "out.h5", "out.fits"])
@pytest.mark.parametrize(
    ("stages", "size", "axes"),
    [
        (["bin", SELECT], (0.5, 0.5), [[0, 10], [2, 6, 10]]),
        (["rotate:angle=30", "project:axis=time"], (0.25, 0.25), [np.arange(7) * 2]),
        (["select:axis=time,first=1", "project:first=2,last=4"], (0.25, 0.25), []),
        (["bin", "reslice"], (0.5, 2), [[0, 10], np.arange(12) / 2]),
        (["reslice:plane=yz", "rotate:angle=90", "project:axis=time"], (2, 0.25), [np.arange(36) / 4]),
    ],
)
def test_a_hyperstack(tmp_path, name, stages, size, axes):
    said = {"axes": "TZYX", "unit": "um", "spacing": 2, "finterval": 10}
    tifffile.imwrite(
        path := tmp_path / "in.tif", np.stack([ROW, COLUMN]), imagej=True, resolution=(4, 4), metadata=said
    )
    floatscope.export(path, tmp_path / name, *stages)
    found = floatscope.load(tmp_path / name)
    assert_array_equal(np.squeeze(found), np.squeeze(floatscope.process(path, *stages)))
    assert_allclose(found.header.grid.pixel_size, size, rtol=1e-6)
    assert found.header.grid.unit == "µm"
    for axis, positions in zip(found.header.stack, axes, strict=True):
        assert_allclose(axis.positions, positions)
    if stages[0] == "bin" and "reslice" not in stages:
        assert world(found.header).texts(0, 0) == ("0.12", "0.12")


def test_a_resliced_map_keeps_its_pixel_size(tmp_path):
    with netCDF4.Dataset(path := tmp_path / "in.nc", "w") as file:
        for name, size, step in zip("zyx", ROW.shape, (5, 2, 3), strict=True):
            file.createDimension(name, size)
            coordinate = file.createVariable(name, "f8", name)
            coordinate[:], coordinate.units = 100 + step * np.arange(size), "m"
        values = file.createVariable("v", "f4", tuple("zyx"))
        values[:], values.crs_wkt = ROW, rasterio.CRS.from_epsg(32633).to_wkt()
    floatscope.export(path, tmp_path / "map.tif")
    floatscope.export(tmp_path / "map.tif", tmp_path / "out.tif", "reslice")
    grid = floatscope.load(tmp_path / "out.tif").header.grid
    assert (grid.transform, grid.unit) == (None, "m")
    assert_allclose(grid.pixel_size, (3, 5))


def test_exr_frames_pair_in_their_display_window(tmp_path):
    for name, left, top in (("a", 10, 6), ("b", 14, 3)):
        windows = {"dataWindow": ((left, top), (left + 35, top + 23)), "displayWindow": ((0, 0), (59, 39))}
        said = {key: tuple(np.array(one, "i4") for one in box) for key, box in windows.items()}
        OpenEXR.File(said, {"Y": (ROW[0] + top) * 100 + COLUMN[0] + left}).write(
            str(tmp_path / f"{name}.exr")
        )
    floatscope.export(tmp_path / "a.exr", tmp_path / "cut.exr", "crop:column=2,row=1")
    for first, (left, top) in (("a.exr", (0, 0)), ("cut.exr", (2, 1))):
        found = floatscope.process(
            tmp_path / first, "expression:formula=v-b", inputs={"b": tmp_path / "b.exr"}
        )
        assert_array_equal(found, np.where((COLUMN[0] >= 4) & (ROW[0] < 21), 0, np.nan)[top:, left:])
