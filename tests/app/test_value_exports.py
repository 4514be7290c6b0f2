"""Whole numbers, NetCDF and cloud-optimised GeoTIFF, read back with each format's own library."""

import warnings

import h5py
import netCDF4
import numpy as np
import pytest
import rasterio
import tifffile
import xarray
from astropy.io import fits
from astropy.wcs import WCS
from maps import NORTH_UP, save_map, turned
from numpy.testing import assert_allclose, assert_array_equal
from rasters import terrain
from skies import save_sky

import floatscope
from floatscope.cli import main
from floatscope.recipe import load_recipe

COUNTS = np.arange(12 * 17, dtype="f4").reshape(12, 17)


def from_tiff(path):
    with tifffile.TiffFile(path) as file:
        values, nodata = file.asarray(), file.pages.first.tags.valueof(42113)
    return np.ma.masked_equal(values, int(nodata)) if nodata else values


def from_netcdf(path):
    with netCDF4.Dataset(path) as file:
        return file["data"][:]


def from_hdf5(path):
    with h5py.File(path) as file:
        return np.ma.masked_array(file["data"][:], file["data"][:] == file["data"].attrs.get("_FillValue"))


def from_fits(path):
    stored, cards = fits.getdata(path, header=True, do_not_scale_image_data=True)
    values = stored.astype(int) + cards.get("BZERO", 0)
    dtype = {8: "u1", 16: "u2", 32: "i4"}[cards["BITPIX"]]
    return np.ma.masked_array(values.astype(dtype), stored == cards.get("BLANK"))


READERS = {
    **dict.fromkeys(("a.tif", "a.ome.tif", "a.cog.tif"), from_tiff),
    **{"a.nc": from_netcdf, "a.h5": from_hdf5, "a.fits": from_fits},
}


def export(*arguments, **options):
    """Gives the notes."""
    with warnings.catch_warnings(record=True, action="always") as heard:
        floatscope.export(*arguments, **options)
    return " ".join(str(one.message) for one in heard)


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32"])
@pytest.mark.parametrize("holes", [False, True])
def test_whole_numbers_keep_their_values_and_holes(name, dtype, holes, tmp_path):
    values = COUNTS.astype("f8")
    values[0, :3] = np.iinfo(dtype).min, np.iinfo(dtype).max, np.nan if holes else 7
    notes = export(values, tmp_path / name, dtype=dtype, pixel_size="2um" if "cog" not in name else None)
    read = READERS[name](tmp_path / name)
    assert read.dtype == dtype
    assert_array_equal(np.ma.filled(read.astype(float), np.nan), values)
    assert ("No data is written as" in notes, "rounded" in notes) == (holes, False)
    again = floatscope.load(tmp_path / name)
    assert_array_equal(np.asarray(again), values)
    assert "cog" in name or again.header.grid.pixel_size == (2, 2)


def test_a_computed_map_is_rounded_with_a_note(tmp_path, capsys):
    source = save_map(tmp_path / "in.tif", COUNTS, unit="m")
    assert (
        main(
            [
                "render",
                str(source),
                "-s",
                "scale:factor=0.3",
                "--dtype",
                "uint8",
                "-o",
                str(tmp_path / "a.tif"),
            ]
        )
        == 0
    )
    assert "rounded to whole numbers" in capsys.readouterr().err
    with rasterio.open(tmp_path / "a.tif") as file:
        assert (file.dtypes, file.nodata, file.transform[:6], file.crs) == (
            ("uint8",),
            None,
            NORTH_UP,
            "EPSG:32633",
        )
        assert np.abs(file.read(1) - 0.3 * COUNTS).max() < 0.5001
    floatscope.export(COUNTS, tmp_path / "again.npy", "scale:factor=0", recipe=tmp_path / "a.tif")
    assert np.load(tmp_path / "again.npy").dtype == np.uint8


@pytest.mark.parametrize(
    ("values", "name", "dtype", "message"),
    [
        ([0, 255.6], "a.tif", "uint8", "from 0 to 255.6"),
        ([-1, 5], "a.nc", np.uint16, "uint16 holds 0 to 65535"),
        ([0, np.inf], "a.tif", "int32", "to inf"),
        ([0, np.nan], "a.npy", "uint8", "cannot mark them"),
        ([*range(256), np.nan], "a.tif", "uint8", "every value of uint8"),
        ([0, 1], "a.exr", "uint8", "holds floats"),
        ([0, 1], "a.png", "uint8", "does not apply"),
        ([0, 1], "a.tif", "int8", "Choose from"),
    ],
)
def test_what_would_not_fit_is_refused(values, name, dtype, message, tmp_path):
    with pytest.raises(floatscope.FloatscopeError, match=message):
        floatscope.export(np.array([values], "f8"), tmp_path / name, dtype=dtype)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("transform", "crs"), [(NORTH_UP, "EPSG:32633"), ((0.5, 0, 10, 0, -0.25, 50), "EPSG:4326")]
)
def test_gdal_finds_a_netcdf_on_the_map(transform, crs, tmp_path):
    source = save_map(tmp_path / "in.tif", COUNTS, transform, crs, unit="m")
    floatscope.export(source, tmp_path / "a.nc", "crop:column=2,row=3")
    moved = rasterio.Affine(*transform) @ rasterio.Affine.translation(2, 3)
    with rasterio.open(tmp_path / "a.nc") as file:
        assert (file.crs.to_string(), file.units) == (crs, ("m",))
        assert_allclose(file.transform[:6], moved[:6])
        assert_array_equal(file.read(1), COUNTS[3:, 2:])
    grid = floatscope.load(tmp_path / "a.nc").header.grid
    assert (grid.crs, grid.transform) == (crs, pytest.approx(moved[:6]))
    assert load_recipe(tmp_path / "a.nc").steps[0].stage.name == "crop"


def test_a_netcdf_keeps_its_dates_and_uneven_coordinates(tmp_path):
    latitudes, values = np.array([-60.0, -10, 0, 5, 45]), terrain((3, 5, 4))
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        for name, places, unit in (
            ("time", [0, 31, 60], "days since 2020-01-01"),
            ("lat", latitudes, "degrees_north"),
            ("lon", [0, 10, 20, 30], "degrees_east"),
        ):
            file.createDimension(name, len(places))
            file.createVariable(name, "f8", (name,))[:] = places
            file[name].units = unit
        file.createVariable("sst", "f4", ("time", "lat", "lon"))[:] = values
    export(tmp_path / "in.nc", tmp_path / "a.nc", "scale:factor=2", "crop:row=1")
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        (variable,) = (one for one in file.variables.values() if one.ndim == 3)
        time, y, x = (file[name] for name in variable.dimensions)
        assert_array_equal(variable[:], 2 * values[:, 1:])
        assert [str(day)[:10] for day in netCDF4.num2date(time[:], time.units)][1:] == [
            "2020-02-01",
            "2020-03-01",
        ]
        assert (y[:].tolist(), y.units, x[:].tolist()) == (
            latitudes[1:].tolist(),
            "degrees_north",
            [0, 10, 20, 30],
        )


def test_a_turned_map_and_the_sky_have_a_place_for_each_pixel(tmp_path):
    rows, columns = np.indices(COUNTS.shape)
    on_map = rasterio.Affine(*turned(30)) @ (columns + 0.5, rows + 0.5)
    on_sky = WCS(fits.getheader(save_sky(tmp_path / "in.fits", COUNTS))).all_pix2world(columns, rows, 0)
    save_map(tmp_path / "in.tif", COUNTS, turned(30))
    for name, expected in (("in.tif", on_map), ("in.fits", on_sky)):
        floatscope.export(tmp_path / name, tmp_path / "a.nc")
        with netCDF4.Dataset(tmp_path / "a.nc") as file:
            assert_allclose([file[one][:] for one in file["data"].coordinates.split()], expected, rtol=1e-12)


def test_colour_becomes_an_axis_of_a_netcdf(tmp_path):
    colour = terrain((2, 6, 7, 3))
    floatscope.export(colour, tmp_path / "a.nc", colour=True)
    assert_array_equal(from_netcdf(tmp_path / "a.nc"), np.moveaxis(colour, -1, 1))


def test_a_cloud_optimised_geotiff_has_its_overviews_first(tmp_path):
    values = terrain((600, 520))
    floatscope.export(save_map(tmp_path / "in.tif", values, unit="m"), tmp_path / "a.cog.tif", "crop")
    with rasterio.open(tmp_path / "a.cog.tif") as file:
        assert (file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"], file.overviews(1)) == ("COG", [2, 4])
        assert (file.transform[:6], file.crs, file.units) == (NORTH_UP, "EPSG:32633", ("m",))
        assert_array_equal(file.read(1), values)
    with tifffile.TiffFile(tmp_path / "a.cog.tif") as file:
        full, half, quarter = file.pages
        assert quarter.offset < quarter.dataoffsets[0] < half.dataoffsets[0] < full.dataoffsets[0]
        assert_allclose(half.asarray(), values.reshape(300, 2, 260, 2).mean(axis=(1, 3)), rtol=1e-6)
    assert load_recipe(tmp_path / "a.cog.tif").steps[0].stage.name == "crop"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.cog.tif", "in.tif"]


@pytest.mark.parametrize(
    ("steps", "name"),
    [([], "sst"), (["gaussian"], "sst"), (["gradient"], "data"), (["gradient:name=front"], "front")],
)
def test_a_netcdf_variable_is_named_for_what_it_holds(tmp_path, steps, name):
    xarray.Dataset({"sst": (("time", "y", "x"), np.ones((2, 5, 6), "f4"))}).to_netcdf(tmp_path / "in.nc")
    floatscope.export(tmp_path / "in.nc", tmp_path / "out.nc", *steps)
    with xarray.open_dataset(tmp_path / "out.nc") as file:
        assert list(file.data_vars) == [name]
