"""Inputs on the first's grid, against GDAL's warper, astropy and SciPy."""

import gc
import weakref
from dataclasses import replace
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import rasterio
import rasterio.warp
from astropy.io import fits
from astropy.wcs import WCS
from astropy.wcs.utils import pixel_to_pixel
from rasterio import CRS, Affine
from scipy import ndimage

import floatscope
from floatscope.data.alignment import Unusable, aligned, attempt
from floatscope.data.dataset import from_array
from floatscope.gl import Axis, FloatscopeError

GROUND = np.random.default_rng(0).normal(1e6, 1, (40, 50))
NORTH_UP = Affine(2, 0, 5e5, 0, -2, 4e6)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def geotiff(name, values, transform=NORTH_UP, crs="EPSG:32633"):
    size = {"height": values.shape[0], "width": values.shape[1], "count": 1, "dtype": values.dtype}
    with rasterio.open(name, "w", driver="GTiff", crs=crs, transform=transform, **size) as file:
        file.write(values, 1)
    return replace(floatscope.load(name), read=from_array(values).read)  # GDAL previews by other pixels


def on_grid(first, other):
    """The values, which no tiling may change, and the notes."""
    content, notes, *_ = aligned(first, other)
    content.source().node(0)
    values, header = np.asarray(content), content.header
    part = content.read(0, slice(3, header.height, 1), slice(5, header.width - 2, 1))[..., 0]
    np.testing.assert_array_equal(part, values.reshape(-1, *values.shape[-2:])[0, 3:, 5:-2])
    return values, " ".join(notes)


@pytest.mark.parametrize(
    ("stored", "to_ground"),
    [
        (GROUND, Affine.identity()),
        (GROUND[::-1], Affine(1, 0, 0, 0, -1, 40)),
        (GROUND[::-1, ::-1], Affine(-1, 0, 50, 0, -1, 40)),
        (np.rot90(GROUND), Affine(0, -1, 50, 1, 0, 0)),
    ],
)
def test_one_lattice_keeps_every_digit(stored, to_ground):
    first = geotiff("a.tif", np.zeros((30, 33), "f4"), NORTH_UP @ Affine.translation(25, -4))
    other = geotiff("b.tif", stored, NORTH_UP @ to_ground)
    expected = np.pad(GROUND, 10, constant_values=np.nan)[6:36, 35:68]
    values, notes = on_grid(first, other)
    np.testing.assert_array_equal(values, expected)
    assert not notes
    preview = aligned(first, other).content.read(0, slice(0, 30, 4), slice(0, 33, 4))
    np.testing.assert_array_equal(preview[..., 0], expected[::4, ::4])
    np.testing.assert_array_equal(floatscope.process(first, "crop:input=second", second=other), expected)


@pytest.mark.parametrize(
    ("to_ground", "method"),
    [
        (Affine.translation(-3.3, 4.6), "bilinear"),
        (Affine.translation(20.1, 30.2) @ Affine.scale(0.4, -0.7), "bilinear"),
        (Affine.translation(9, -3) @ Affine.rotation(20) @ Affine.scale(0.6), "bilinear"),
        (Affine.translation(1.3, 0.4) @ Affine.scale(1.8, 2.1), "average"),
    ],
)
def test_other_lattices_agree_with_gdal(to_ground, method):
    holed = np.where(np.random.default_rng(1).random(GROUND.shape) < 0.1, np.nan, GROUND)
    expected = np.full((18, 26), np.nan)
    first = geotiff("a.tif", expected, NORTH_UP @ to_ground)
    places = {
        "src_transform": NORTH_UP,
        "dst_transform": NORTH_UP @ to_ground,
        "src_crs": 32633,
        "dst_crs": 32633,
    }
    how = {"resampling": rasterio.warp.Resampling[method], "XSCALE": 1, "YSCALE": 1}
    rasterio.warp.reproject(holed, expected, src_nodata=np.nan, dst_nodata=np.nan, **places, **how)
    values, notes = on_grid(first, geotiff("b.tif", holed))
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6)
    assert {"bilinear": "interpolated", "average": "averaged"}[method] in notes


def test_a_finer_turned_input_is_averaged_and_previewed():
    rows, columns = np.mgrid[:300, :300] + 0.5
    other = geotiff("b.tif", 0.1 * columns + (-1) ** (rows + columns))
    to_other = Affine.translation(100, 20) @ Affine.rotation(30) @ Affine.scale(8)
    first = geotiff("a.tif", np.zeros((16, 16)), NORTH_UP @ to_other)
    plane = 0.1 * (to_other @ (columns[:16, :16], rows[:16, :16]))[0]
    np.testing.assert_allclose(on_grid(first, other)[0], plane, atol=0.05)
    preview = aligned(first, other).content.read(0, slice(0, 16, 2), slice(0, 16, 2))[..., 0]
    np.testing.assert_allclose(preview, plane[::2, ::2] - 1, atol=1e-9)  # it meets only the dark squares


def test_two_systems_and_no_overlap_are_refused_only_where_they_are_read():
    first = geotiff("a.tif", GROUND)
    for other, cause in (
        (geotiff("b.tif", GROUND, crs="EPSG:32634"), "EPSG:32634.*EPSG:32633.*gdalwarp"),
        (geotiff("c.tif", GROUND, NORTH_UP @ Affine.translation(50, 0)), "do not overlap"),
    ):
        with pytest.raises(FloatscopeError, match=f"{cause}.*--align pixels"):
            floatscope.process(first, "difference:other=second", second=other)
        with pytest.warns(RuntimeWarning, match="not used"):
            floatscope.process(first, second=other)
        np.testing.assert_array_equal(aligned(first, other, "pixels").content, GROUND)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("EPSG:26918+5703", "EPSG:26918", True),
        ("EPSG:7415", "EPSG:28992", True),
        ("EPSG:32633", "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=500000 +ellps=WGS84", True),
        ("+proj=laea +lat_0=50 +lon_0=9 +datum=WGS84", "+proj=laea +lat_0=50 +lon_0=9 +ellps=WGS84", True),
        ("+proj=laea +lat_0=50 +lon_0=9 +datum=WGS84", "+proj=laea +lat_0=50 +lon_0=8 +datum=WGS84", False),
        ("EPSG:26918", "EPSG:6347", False),
    ],
)
def test_spellings_of_a_crs(one, other, same):
    found = attempt(geotiff("a.tif", GROUND, crs=one), geotiff("b.tif", GROUND, crs=other), "")
    assert same != isinstance(found.content, Unusable)


def test_an_esri_sidecar_is_the_crs_of_its_code():
    with Path("b.asc").open("w") as grid, Path("b.prj").open("w") as sidecar:
        np.savetxt(
            grid,
            GROUND,
            header="ncols 50\nnrows 40\nxllcorner 5e5\nyllcorner 3999920\ncellsize 2",
            comments="",
        )
        sidecar.write(CRS.from_epsg(32633).to_wkt(version="WKT1_ESRI"))
    assert not aligned(geotiff("a.tif", GROUND), floatscope.load("b.asc")).notes


def globe(name, longitudes, latitudes, **more):
    axes = {**more, "lat": (latitudes, "degrees_north"), "lon": (longitudes, "degrees_east")}
    with netCDF4.Dataset(name, "w") as file:
        for axis, (values, unit) in axes.items():
            file.createDimension(axis, len(values))
            file.createVariable(axis, "f8", (axis,))[:] = values
            file[axis].units = unit
        field = file.createVariable("t", "f8", tuple(axes))
        field[:] = np.broadcast_to(np.add.outer(latitudes, np.cos(np.radians(longitudes % 360))), field.shape)
    return floatscope.load(name)


@pytest.mark.parametrize(("start", "step", "error"), [(0, 2, 0), (1, 2, 2e-4), (0, 0.7, 1e-3)])
def test_longitudes_whole_turns_apart(start, step, error):
    first = globe("a.nc", np.arange(-180, 180, 2.0), np.arange(-10, 11, 2.0))
    other = globe("b.nc", np.arange(start, 360, step), np.arange(20, -21, -2.0))
    values, notes = on_grid(first, other)
    np.testing.assert_allclose(values, first, rtol=0, atol=error * 10 if step < 1 else error)
    assert bool(notes) == bool(error)


def sky(name, values, **cards):
    said = {
        "CTYPE1": "RA---TAN",
        "CTYPE2": "DEC--TAN",
        "CRVAL1": 83.6,
        "CRVAL2": 22.0,
        "CRPIX1": 20,
        "CRPIX2": 20,
    }
    header = fits.Header(said | {"CDELT1": -0.01, "CDELT2": 0.01} | cards)
    fits.writeto(name, values, header)
    return floatscope.load(name), WCS(header)


SIP = {
    "CTYPE1": "RA---TAN-SIP",
    "CTYPE2": "DEC--TAN-SIP",
    "A_ORDER": 2,
    "B_ORDER": 2,
    "A_2_0": 1e-3,
    "B_1_1": 2e-3,
}


def test_cutouts_of_a_distorted_image_are_exact():
    first, _ = sky("a.fits", GROUND[5:, 7:], **SIP, CRPIX1=13, CRPIX2=15)
    values, notes = on_grid(first, sky("b.fits", GROUND, **SIP)[0])
    np.testing.assert_array_equal(values, GROUND[5:, 7:])
    assert not notes


@pytest.mark.parametrize(
    "cards",
    [
        SIP,
        {"CRVAL1": 83.65, "CROTA2": 25.0},
        {"CTYPE1": "DEC--SIN", "CTYPE2": "RA---SIN", "CRVAL1": 22.0, "CRVAL2": 83.6},
        {"CTYPE1": "GLON-TAN", "CTYPE2": "GLAT-TAN", "CRVAL1": 184.55, "CRVAL2": -5.8},
        {"RADESYS": "FK4", "EQUINOX": 1950.0, "CRVAL1": 82.85, "CRVAL2": 21.97},
    ],
)
def test_skies_agree_with_astropy(cards):
    (first, own), (other, others) = sky("a.fits", GROUND), sky("b.fits", GROUND, **cards)
    columns, rows = pixel_to_pixel(own, others, *np.mgrid[:40, :50][::-1])
    expected = ndimage.map_coordinates(GROUND, (rows, columns), order=1, mode="nearest")
    expected[(np.abs(rows - 19.5) > 20) | (np.abs(columns - 24.5) > 25)] = np.nan
    values, notes = on_grid(first, other)
    assert np.isfinite(expected).mean() > 0.4
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-3)
    assert "interpolated" in notes


@pytest.mark.parametrize(
    ("cards", "cause"),
    [({"CRVAL1": 263.6, "CRVAL2": -22.0}, "overlap"), ({"CTYPE1": "ELON-TAN", "CTYPE2": "ELAT-TAN"}, "ELON")],
)
def test_another_sky_is_refused(cards, cause):
    with pytest.raises(FloatscopeError, match=cause):
        on_grid(sky("a.fits", GROUND)[0], sky("b.fits", GROUND, **cards)[0])


def test_exr_goes_by_its_display_window():
    import OpenEXR

    for name, (left, top, right, bottom) in {"a.exr": (0, 0, 50, 40), "b.exr": (7, 5, 30, 20)}.items():
        windows = {"displayWindow": ((0, 0), (49, 39)), "dataWindow": ((left, top), (right - 1, bottom - 1))}
        OpenEXR.File(windows, {"Y": GROUND[top:bottom, left:right].astype("f4")}).write(name)
    expected = np.full(GROUND.shape, np.nan, "f4")
    expected[5:20, 7:30] = GROUND[5:20, 7:30]
    for first in (floatscope.load("a.exr"), from_array(GROUND)):
        np.testing.assert_array_equal(on_grid(first, floatscope.load("b.exr"))[0], expected)


def test_without_coordinates_pixel_goes_with_pixel():
    first = geotiff("a.tif", GROUND)
    assert aligned(first, from_array(GROUND, pixel_size=7)).content.header.grid == first.header.grid
    assert aligned(first, from_array(GROUND[:5])).content.header == from_array(GROUND[:5]).header
    np.testing.assert_array_equal(
        on_grid(from_array(GROUND, pixel_size=1), from_array(GROUND, pixel_size=3))[0], GROUND
    )


def test_a_mesh_is_drawn_on_the_grid():
    with Path("slope.obj").open("w") as file:
        file.write("v 0 0 0\nv 10 0 10\nv 10 10 10\nv 0 10 0\nf 1 2 3 4\n")
    first = geotiff("a.tif", np.zeros((4, 7), "f4"), Affine(2, 0, -2, 0, -2, 9), crs=None)
    result = floatscope.process(first, "crop:input=second", second="slope.obj")
    np.testing.assert_allclose(result, np.tile([np.nan, 1, 3, 5, 7, 9, np.nan], (4, 1)), atol=1e-5)


def stack(*axes):
    sizes = [axis.size for axis in axes]
    dataset = from_array(np.broadcast_to(np.arange(np.prod(sizes)).reshape(*sizes, 1, 1), (*sizes, 6, 9)))
    return replace(dataset, header=replace(dataset.header, stack=axes))


def levels(*values):
    return Axis("level", len(values), unit="hPa").at(values)


def bands(*names):
    return Axis("band", len(names), labels=names)


@pytest.mark.parametrize(
    ("own", "others", "expected", "note"),
    [
        ([levels(1000, 850, 500)], [levels(200, 500, 850, 1000)], [3, 2, 1], ""),
        ([levels(1000, 850, 500)], [levels(850, 500, 200)], [np.nan, 0, 1], "lacks 1 of the first's 3"),
        ([levels(1000, 850)], [levels(500, 200)], [0, 1], "paired in order"),
        ([Axis("z", 2, 0.5, "µm")], [Axis("z", 2, 1.0, "µm")], [0, 1], "paired in order"),
        ([bands("red", "nir")], [bands("nir", "red")], [1, 0], "by their names"),
        ([bands("red", "nir")], [bands("a", "b")], [0, 1], ""),
        ([Axis("time", 2), Axis("z", 2)], [Axis("z", 2), Axis("time", 2)], [0, 2, 1, 3], ""),
        ([Axis("time", 2), levels(9, 8)], [Axis("time", 2), levels(7, 8)], [np.nan, 1, np.nan, 3], "lacks 1"),
        ([Axis("z", 3), bands("red", "nir")], [bands("nir", "red")], [1, 0], "by their names"),
        ([Axis("z", 3)], [Axis("z", 2)], [0, 1], ""),
    ],
)
def test_layers(own, others, expected, note):
    values, notes = on_grid(stack(*own), stack(*others))
    np.testing.assert_array_equal(values[..., 0, 0].ravel(), expected)
    assert note in notes
    assert bool(notes) == bool(note)


def test_dates_that_are_counted_from_different_epochs():
    place = np.arange(9.0), np.arange(6.0)
    first = globe("a.nc", *place, time=(range(3), "days since 2020-01-03"))
    other = globe("b.nc", *place, time=(range(0, 84, 12), "hours since 2020-01-01"))
    assert np.isnan(on_grid(first, other)[0][:, 0, 0]).tolist() == [False, False, True]


def test_an_alignment_is_kept_as_long_as_its_input():
    first, other = geotiff("a.tif", GROUND), geotiff("b.tif", GROUND[5:])
    content = weakref.ref(aligned(first, other).content)
    assert aligned(geotiff("c.tif", -GROUND), other).content is content()
    del other
    gc.collect()
    assert content() is None
