"""HDF5, NetCDF and Zarr."""

import json
from dataclasses import replace

import h5py
import netCDF4
import numpy as np
import pytest
import rasterio
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from systems import as_share

from floatscope.data.dataset import from_array
from floatscope.formats import load
from floatscope.gl import Axis, Grid
from floatscope.gl.errors import FloatscopeError

VOLUME = np.random.default_rng(4).normal(size=(5, 12, 14)).astype(np.float32)


def test_hdf5_opens_the_most_plausible_dataset(tmp_path):
    with h5py.File(path := tmp_path / "in.h5", "w", userblock_size=512) as file:
        file["a/mask"], file["a/frames"], file["b/real"] = np.ones((9, 99, 99), bool), VOLUME, VOLUME[0] * 1j
        file["table"], file["name"], file["loop"] = np.ones((5000, 3)), "text", h5py.SoftLink("/")
    assert (load(path).selection, load(path).choices) == (
        "/a/frames",
        ("/a/frames", "/a/mask", "/b/real", "/table"),
    )
    assert_array_equal(load(path, select="real"), np.abs(VOLUME[0]))
    assert_array_equal(load(path, select="b/real:imaginary"), VOLUME[0])
    with pytest.raises(FloatscopeError, match="Did you mean '/a/frames'"):
        load(path, select="a/frame")


def test_nexus_signal_through_links_to_other_files(tmp_path):
    with h5py.File(tmp_path / "frames.h5", "w") as file:
        file["data"] = VOLUME
    with h5py.File(path := tmp_path / "in.nxs", "w") as file:
        file["bigger"] = np.ones((99, 99))
        group = file.create_group("entry/data")
        group.attrs.update(signal="counts", axes=[".", "y", "x"])
        group["counts"] = h5py.ExternalLink("frames.h5", "/data")
        group["y"], group["x"] = np.arange(12) * 2.0, np.arange(14) * 0.5
        group["y"].attrs["units"] = group["x"].attrs["units"] = "micron"
        group["shared"] = h5py.ExternalLink(as_share(tmp_path / "frames.h5"), "/data")
        layout = h5py.VirtualLayout((12, 14), "f4")
        layout[:] = h5py.VirtualSource("frames.h5", "data", VOLUME.shape)[2]
        file.create_virtual_dataset("virtual", layout)
    dataset = load(path)
    assert_array_equal(dataset, VOLUME)
    assert dataset.header.grid == Grid((0.5, 2), "µm")
    assert tmp_path / "frames.h5" in dataset.files
    assert "only local files" in dataset.notes[0]
    assert_array_equal(load(path, select="virtual"), VOLUME[2])
    del dataset
    (tmp_path / "frames.h5").unlink()
    for select in ("virtual", None):
        with pytest.raises(FloatscopeError, match=r"'frames\.h5', which is missing"):
            load(path, select=select)


def test_hdf5_export_keeps_the_calibration(export):
    grid = Grid.from_transform((2, 0, 5, 0, 3, 7), "EPSG:32633", "m")
    header = replace(from_array(VOLUME).header, grid=grid, unit="K", stack=(Axis("z", 5, 0.5, "m"),))
    with h5py.File(path := export("out.h5", header, VOLUME)) as file:
        assert_array_equal(file["data"], VOLUME)
        assert list(file["data"].attrs["pixel_size"]) == [2, 3]
    assert load(path).header == header
    colour = from_array(VOLUME[..., :3], colour=True)
    assert load(export("colour.h5", colour)).header == colour.header


def climate(path, kind="NETCDF4", lat=None, order=("lat", "lon"), **attributes):
    stored = np.arange(2 * 3 * 4, dtype="i2").reshape(2, 3, 4) - 2
    with netCDF4.Dataset(path, "w", format=kind) as file:
        for name, values, units in (
            ("time", [0, 6], "hours since 2000-01-01"),
            ("lat", lat or [10, 10.5, 11], "degrees_north"),
            ("lon", [20, 22, 24, 26], "degrees_east"),
        ):
            file.createDimension(name, None if name == "time" else len(values))
            file.createVariable(name, "f4", name)[:] = values
            file[name].units = units
        file.createVariable("lat_bnds", "f4", ("time", "lat", "lon"))
        variable = file.createVariable("t", "i2", ("time", *order), fill_value=attributes.pop("fill", None))
        variable[:] = stored if order[0] == "lat" else stored.transpose(0, 2, 1)
        variable.setncatts(attributes)
    return path


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
@pytest.mark.parametrize(
    "attributes",
    [
        {"fill": -1, "missing_value": np.array([3, 4], "i2"), "scale_factor": 0.25, "add_offset": 273.0},
        {"valid_range": np.array([0, 9], "i2")},
        {"fill": -1, "_Unsigned": "true"},
    ],
)
def test_netcdf_agrees_with_its_library(tmp_path, kind, attributes):
    path = climate(tmp_path / "in.nc", kind, **attributes)
    with netCDF4.Dataset(path) as file:
        expected = file["t"][:].astype(float).filled(np.nan)
    assert_array_equal(load(path), expected)
    assert np.isnan(load(path, select="lat_bnds")).all()  # never written
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(FloatscopeError, match="truncated"):
        load(path)


def test_netcdf_coordinates(tmp_path, export):
    dataset = load(climate(tmp_path / "up.nc"))
    grid, (time,) = dataset.header.grid, dataset.header.stack
    assert (grid.pixel_size, grid.bottom_up, grid.geographic) == ((2, 0.5), True, True)
    assert (time.name, time.step, time.unit, time.labels[1]) == (
        "time",
        6,
        "hours",
        "2000-01-01 06:00",
    )
    with rasterio.open(export("up.tif", dataset)) as file:
        assert (file.crs, file.xy(2, 1)) == ("EPSG:4326", (22, 11))
    with rasterio.open(
        export("turned.tif", load(climate(tmp_path / "turned.nc", order=("lon", "lat"))))
    ) as file:
        assert file.xy(2, 1) == (22, 11)
    assert not load(climate(tmp_path / "down.nc", lat=[11, 10.5, 10])).header.grid.bottom_up
    uneven = load(climate(tmp_path / "uneven.nc", lat=[0, 1, 9]))
    assert (uneven.header.grid, "unevenly" in uneven.notes[0]) == (Grid(bottom_up=True), True)


def test_netcdf_grid_mapping_and_content_over_name(tmp_path, export):
    with netCDF4.Dataset(path := tmp_path / "in.dat", "w") as file:
        for name, size in (("y", 12), ("x", 14)):
            file.createDimension(name, size)
            file.createVariable(name, "f8", name)[:] = np.arange(size) * 2
            file[name].units = "km"
        file.createVariable("crs", "i4").crs_wkt = rasterio.CRS.from_epsg(3035).to_wkt()
        variable = file.createGroup("run").createVariable("v", "f4", ("y", "x"), zlib=True)
        variable[:], variable.grid_mapping = VOLUME[0], "crs"
    with rasterio.open(export("out.tif", load(path, select="run/v"))) as file:
        assert (file.crs.to_epsg(), file.xy(1, 2)) == (3035, (4000, 2000))
        assert_array_equal(file.read(1), VOLUME[0])


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr(tmp_path, version):
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    levels = [
        {
            "path": str(i),
            "coordinateTransformations": [{"type": "scale", "scale": [3, 0.5 * 2**i, 0.25 * 2**i]}],
        }
        for i in range(2)
    ]
    said = {"multiscales": [{"axes": axes, "datasets": levels}]}
    group = zarr.create_group(
        path := tmp_path / "in.zarr", zarr_format=version, attributes=said if version == 2 else {"ome": said}
    )
    group.create_array("0", data=VOLUME, chunks=(2, 5, 5))
    group.create_array("1", data=np.ones((5, 6, 7), "f4"))
    dataset = load(path)
    assert_array_equal(dataset, VOLUME)
    assert (dataset.choices, dataset.header.grid) == (("0",), Grid((0.25, 0.5), "µm"))
    assert dataset.header.stack == (Axis("z", 5, 3, "µm"),)
    assert_array_equal(dataset.read(1, slice(0, 12, 2), slice(0, 14, 2)), np.ones((6, 7, 1)))
    assert_array_equal(load(path / "0"), VOLUME)


def test_zarr_as_xarray_writes_it(tmp_path):
    group = zarr.create_group(tmp_path / "in.zarr", zarr_format=2)
    said = {"_ARRAY_DIMENSIONS": ["lat", "lon"], "scale_factor": 0.5}
    group.create_array("t", data=np.array([[1, -9], [3, 4]], "i2"), fill_value=-9, attributes=said)
    for name in ("lat", "lon"):
        group.create_array(
            name, data=np.array([0.0, 2]), fill_value=np.nan, attributes={"_ARRAY_DIMENSIONS": [name]}
        )
    dataset = load(tmp_path / "in.zarr")
    assert_array_equal(dataset, [[0.5, np.nan], [1.5, 2]])
    assert_allclose(dataset.header.grid.transform, (2, 0, -1, 0, 2, -1))


def test_zarr_never_unpickles(tmp_path):
    zarr.create_array(path := tmp_path / "in.zarr", data=VOLUME, zarr_format=2)
    layout = json.loads((path / ".zarray").read_text())
    for codecs in ({"compressor": {"id": "pickle"}}, {"filters": [{"id": "zlib"}, {"id": "pickle"}]}):
        (path / ".zarray").write_text(json.dumps(layout | codecs))
        with pytest.raises(FloatscopeError, match="pickle"):
            load(path)


@pytest.mark.parametrize("chunks", [(1, 12, 14), (1, 1, 14), (2, 12, 14)])
def test_regions_side_by_side_decode_a_chunk_once(tmp_path, monkeypatch, chunks):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("v", data=VOLUME, chunks=chunks, compression="gzip")
    dataset = load(tmp_path / "a.h5")
    dataset.read(3, slice(2, 7, 1), slice(0, 5, 1))
    monkeypatch.setattr(h5py.Dataset, "__getitem__", None)
    assert_array_equal(dataset.read(3, slice(2, 7, 1), slice(4, 9, 1))[..., 0], VOLUME[3, 2:7, 4:9])


def test_netcdf_links_are_checked_before_its_library_follows_them(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["v"] = VOLUME
    with h5py.File(tmp_path / "a.nc", "w") as file:
        file["v"] = h5py.ExternalLink("b.h5", "v")
    assert_array_equal(load(tmp_path / "a.nc"), VOLUME)
    with h5py.File(tmp_path / "c.nc", "w") as file:
        file["group/v"] = h5py.ExternalLink(as_share(tmp_path / "b.h5"), "v")
    monkeypatch.setattr(netCDF4, "Dataset", None)
    with pytest.raises(FloatscopeError, match="only local files"):
        load(tmp_path / "c.nc")


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("names", ["a", "ab"])
def test_netcdf3_is_checked_against_its_header(tmp_path, monkeypatch, kind, names):
    with netCDF4.Dataset(path := tmp_path / "a.nc", "w", format=kind) as file:
        file.title = "odd"
        for name, size in (("t", None), ("y", 5), ("x", 7)):
            file.createDimension(name, size)
        for name in names:
            file.createVariable(name, "i2", ("t", "y", "x"))[:] = np.ones((3, 5, 7))
    assert_array_equal(load(path), np.ones((3, 5, 7)))
    content = path.read_bytes()
    monkeypatch.setattr(netCDF4, "Dataset", None)
    for damaged in (content[:-3], content.replace(b"\0\0\0\3odd", b"\x7f\0\0\3odd")):
        path.write_bytes(damaged)
        with pytest.raises(FloatscopeError, match="it is truncated"):
            load(path)


def test_an_hdf5_fill_value_is_a_number_but_is_pointed_out(tmp_path):
    with h5py.File(path := tmp_path / "in.h5", "w") as file:
        for name, fill in (("set", -9999.9), ("marked", -9999.9), ("default", None)):
            file.create_dataset(name, (2, 2), "f4", fillvalue=fill)[0] = 5
        file["marked"].attrs["_FillValue"] = np.float32(-9999.9)
    dataset = load(path, select="set")
    assert_array_equal(dataset, np.float32([[5, 5], [-9999.9, -9999.9]]))
    advised = float(dataset.notes[0].rpartition("--nodata ")[2].rstrip("."))
    for holed in (load(path, select="set", nodata=advised), load(path, select="marked")):
        assert_array_equal(holed, [[5, 5], [np.nan, np.nan]])
    assert load(path, select="marked").notes == load(path, select="default").notes == ()
