"""Named axes in any order, their coordinates, and what exports keep of them."""

import itertools
import json
from dataclasses import replace

import h5py
import mrcfile
import netCDF4
import numpy as np
import OpenEXR
import pytest
import rasterio
import tifffile
import zarr
from astropy.io import fits
from astropy.wcs import WCS
from numpy.testing import assert_allclose, assert_array_equal

import floatscope
from floatscope.cli import main
from floatscope.data import coordinates
from floatscope.data.dataset import from_array
from floatscope.formats import load
from floatscope.gl import Axis, Grid, Region

SIZES = {"T": 2, "Z": 5, "Y": 11, "X": 13, "C": 6}
NAMES = {"T": "time", "Z": "z", "C": "channel"}


def counting(*shape):
    return np.arange(np.prod(shape), dtype="f4").reshape(shape)


def assert_reads(dataset, expected):
    """Whole, by region and as a preview."""
    assert_array_equal(np.asarray(dataset), expected, strict=True)
    for layer, plane in enumerate(expected.reshape(-1, *expected.shape[-2:])):
        for region in ((slice(2, 9, 1), slice(1, 7, 1)), (slice(0, 11, 4), slice(0, 13, 4))):
            assert_array_equal(dataset.read(layer, *region)[..., 0], plane[region])


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("axes", ["ZYXC", "YXC", "XY", "XYZ", "ZXY", "YZX", "TXCY", "yxzt"])
def test_tiff_axes_in_any_order(tmp_path, axes, compression):
    letters = axes.upper()
    values = counting(*(SIZES[letter] for letter in letters))
    tifffile.imwrite(tmp_path / "a.tif", values, metadata={"axes": axes}, compression=compression)
    dataset = load(tmp_path / "a.tif")
    assert_reads(dataset, np.moveaxis(values, (letters.index("Y"), letters.index("X")), (-2, -1)))
    assert [axis.name for axis in dataset.header.stack] == [NAMES[one] for one in letters if one in NAMES]
    assert dataset.stored_shape == values.shape


@pytest.mark.parametrize(("axes", "short"), [("ZYXC", 4), ("TYXZ", 3), ("ZCYX", 3), ("ZCXY", 3)])
def test_a_short_named_axis_is_no_colour(tmp_path, axes, short):
    last = axes.replace("Y", "").replace("X", "")[-1]
    values = counting(*((SIZES | {last: short})[letter] for letter in axes))
    layout = {"planarconfig": "contig" if axes[-1] == last else "separate", "photometric": "rgb"}
    tifffile.imwrite(tmp_path / "a.tif", values, metadata={"axes": axes}, compression="zlib", **layout)
    dataset = load(tmp_path / "a.tif")
    assert_reads(dataset, np.moveaxis(values, (axes.index("Y"), axes.index("X")), (-2, -1)))
    assert [axis.name for axis in dataset.header.stack] == [NAMES[axes[0]], NAMES[last]]


PLACES = {
    "time": ([0, 31, 60], {"units": "days since 2000-01-01"}),
    "j": (np.arange(11) + 40.0, {"units": "degrees_north"}),
    "i": (np.arange(13) * 2.0, {"standard_name": "longitude"}),
}


def write_variable(path, order, values, chunks):
    if path.suffix == ".nc":
        with netCDF4.Dataset(path, "w") as file:
            for name, (places, said) in PLACES.items():
                file.createDimension(name, len(places))
                file.createVariable(name, "f8", name)[:] = places
                file[name].setncatts(said)
            file.createVariable("v", "f4", order, chunksizes=chunks)[:] = values
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            data = file.create_dataset("v", data=values, chunks=chunks)
            for dimension, name in zip(data.dims, order, strict=True):
                file[name] = PLACES[name][0]
                file[name].attrs.update(PLACES[name][1])
                file[name].make_scale()
                dimension.attach_scale(file[name])
    else:
        group = zarr.create_group(path)
        for name, (places, said) in PLACES.items():
            group.create_array(name, data=np.array(places), attributes=said)
        group.create_array("v", data=values, chunks=chunks or values.shape, dimension_names=order)


@pytest.mark.parametrize("suffix", [".nc", ".h5", ".zarr"])
@pytest.mark.parametrize("order", list(itertools.permutations(PLACES)), ids="-".join)
@pytest.mark.parametrize("chunks", [None, (2, 3, 2)])
def test_variables_in_any_order(tmp_path, suffix, order, chunks):
    values, path = counting(3, 11, 13), tmp_path / f"a{suffix}"
    write_variable(path, order, values.transpose([list(PLACES).index(name) for name in order]), chunks)
    dataset = load(path)
    assert_reads(dataset, values)
    assert dataset.header.grid.transform == (2, 0, -1, 0, 1, 39.5)
    (time,) = dataset.header.stack
    assert (time.labels, time.step) == (("2000-01-01", "2000-02-01", "2000-03-01"), None)
    if order[-1] == "time":
        assert_array_equal(load(path, select="colour"), np.moveaxis(values, 0, -1))


def with_time(path, times, units, calendar="standard"):
    with netCDF4.Dataset(path, "w") as file:
        for name, size in (("time", len(times)), ("a", 5), ("b", 6)):
            file.createDimension(name, size)
        file.createVariable("time", np.asarray(times).dtype, "time")[:] = times
        file["time"].setncatts({"units": units, "calendar": calendar})
        file.createVariable("v", "f4", ("time", "a", "b"))[:] = 1
    return load(path)


@pytest.mark.parametrize(
    ("times", "units", "calendar", "last"),
    [
        ([0, 59], "days since 2000-01-01", "standard", "2000-02-29"),
        ([0, 59], "days since 2000-01-01", "noleap", "2000-03-01"),
        ([0, 59], "days since 2000-01-01", "360_day", "2000-02-30"),
        (np.float32([0, 1 / 24]), "days since 1850-1-1", "julian", "1850-01-01 01:00"),
        ([0, 5], "hours since 2019-03-01 00:00:00 -06:00", "gregorian", "2019-03-01 11:00"),
        ([0, 250], "milliseconds since 2020-01-01", "standard", "2020-01-01 00:00:00.250000"),
        ([0, 9 * 10**10], "nanoseconds since 1970-01-01", "proleptic_gregorian", "1970-01-01 00:01:30"),
    ],
)
def test_times_are_dates_in_their_calendar(tmp_path, times, units, calendar, last):
    assert with_time(tmp_path / "a.nc", times, units, calendar).header.stack[0].labels[-1] == last


def test_times_that_are_no_dates_keep_their_numbers(tmp_path):
    dataset = with_time(tmp_path / "a.nc", [1, 2], "months since 2000-01-01")
    assert dataset.header.stack[0].captions[1] == "2 months since 2000-01-01"
    assert "not shown as dates" in dataset.notes[0]


def test_without_cftime_an_exports_times_keep_their_numbers(tmp_path, without):
    floatscope.export(with_time(tmp_path / "a.nc", [1, 2], "days since 2000-01-01"), tmp_path / "a.tif")
    without("cftime")
    with pytest.warns(RuntimeWarning, match="pip install cftime"):
        dataset = floatscope.load(tmp_path / "a.tif")
    assert dataset.header.stack[0].captions[1] == "2 days since 2000-01-01"


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_a_coordinate_of_names(tmp_path, kind):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=kind) as file:
        for name, size in (("band", 2), ("y", 5), ("x", 6), ("letters", 3)):
            file.createDimension(name, size)
        if kind == "NETCDF4":
            file.createVariable("band", str, "band")[:] = np.array(["VV", "nir"], object)
        else:
            letters = np.array(["VV", "nir"], "S3").view("S1").reshape(2, 3)
            file.createVariable("band", "S1", ("band", "letters"))[:] = letters
        file.createVariable("v", "f4", ("y", "x", "band"))[:] = 1
    assert load(tmp_path / "a.nc").header.stack == (Axis("band", 2, labels=("VV", "nir")),)


SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CDELT1": -0.01, "CDELT2": 0.01}


@pytest.mark.parametrize(
    "cards",
    [
        {"CTYPE3": "VOPT", "CUNIT3": "km/s", "CRVAL3": -9.9, "CDELT3": 0.066, "CRPIX3": -187},
        {"CTYPE3": "WAVE-LOG", "CUNIT3": "Angstrom", "CRVAL3": 4000, "CDELT3": 300, "CRPIX3": 2},
        {"CTYPE3": "VOPT-F2W", "CRVAL3": 9e6, "CDELT3": -2e6, "RESTFRQ": 1.42e9, "CRPIX3": 1},
        {"CTYPE3": "FREQ", "CUNIT3": "GHz", "CRVAL3": 110, "CD3_3": 1e-4, "CD1_1": -0.01, "CD2_2": 0.01},
    ],
)
def test_a_spectral_axis_is_astropys(tmp_path, export, cards):
    fits.writeto(path := tmp_path / "a.fits", counting(7, 5, 6), fits.Header(SKY | cards))
    wcs = WCS(fits.getheader(path), fix=False).spectral
    expected = wcs.pixel_to_world_values(np.arange(7))
    for one in (path, *(export(name, load(path)) for name in ("b.fits", "b.h5", "b.tif", "b.ome.tif"))):
        (axis,) = load(one).header.stack
        assert_allclose(axis.positions, expected, rtol=1e-13)
        assert (axis.unit, load(one).notes) == (wcs.wcs.cunit[0].to_string(), ())


def test_info_gives_the_axes(shared_data, capsys):
    faults = shared_data.parent / "faults"
    main(["info", str(faults / "cube_velocity.fits"), "--json"])
    (axis,) = json.loads(capsys.readouterr().out)["axes"]
    assert axis["coordinates"][::52] == pytest.approx([2528.19489695, 5982.22261695])
    main(["info", str(faults / "wind_small.nc")])
    with netCDF4.Dataset(faults / "wind_small.nc") as file:
        last = netCDF4.num2date(file["time"][-1], file["time"].units).strftime("%Y-%m-%d %H:%M")
    assert f"time (48): 2019-03-01 00:00 to {last}" in capsys.readouterr().out


CHANNELS = Axis("channel", 2, labels=("DAPI", "µ 'GFP' <&>"), colours=("#0000ff", "#ff8000"))
DEPTHS = Axis("z", 3, unit="µm").at([1, 2, 4.5])
DAYS = Axis("time", 2, 59, "days", ("2000-01-02", "2000-03-01"), (1, 60), (), "2000-01-01", "360_day")


def hyperstack(*axes, flavour=""):
    values = counting(*(axis.size for axis in axes), 5, 6)
    return replace(from_array(values).header, stack=axes, flavour=flavour, grid=Grid((2, 2), "µm")), values


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif", "a.h5", "a.fits"])
def test_exports_keep_the_axes(export, name):
    header, values = hyperstack(DAYS, DEPTHS, CHANNELS)
    again = load(export(name, header, values))
    assert (again.header.stack, again.notes) == (header.stack, ())
    assert_array_equal(again, values)
    projected = replace(again.header, stack=again.header.stack[:2])
    assert load(export(f"b{name}", projected, values[:, :, 0])).header.stack == (DAYS, DEPTHS)


def test_other_programs_find_the_axes(export):
    header, values = hyperstack(DAYS, DEPTHS, CHANNELS)
    with tifffile.TiffFile(export("a.tif", header, values)) as file:
        said = file.imagej_metadata
    assert said["Labels"] == list(CHANNELS.labels) * 6
    assert [table[:, -1].tolist() for table in said["LUTs"]] == [[0, 0, 255], [255, 128, 0]]
    with tifffile.TiffFile(export("a.ome.tif", header, values)) as file:
        said = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert [(one["Name"], one["Color"]) for one in said["Channel"]] == [
        ("DAPI", 0x0000FFFF),
        (CHANNELS.labels[1], 0xFF8000FF - 2**32),
    ]
    places = {(one["TheT"], one["TheZ"]): (one["DeltaT"], one["PositionZ"]) for one in said["Plane"]}
    assert (places[1, 2], places[0, 1]) == ((60, 4.5), (1, 2))
    with h5py.File(export("a.h5", header, values)) as file:
        time, z, channel = (file["data"].dims[number][0] for number in range(3))
        assert (time.attrs["units"], time.attrs["calendar"]) == ("days since 2000-01-01", "360_day")
        assert (z[:].tolist(), channel.asstr()[0]) == ([1, 2, 4.5], "DAPI")
    with fits.open(export("a.fits", header, values)) as hdus:
        wcs = WCS(hdus[0].header, hdus, fix=False)
        assert_allclose(wcs.wcs_pix2world([[0, 0, 0, 2, 1]], 0)[0, 3:], [4.5, 60])
        assert hdus[0].header["LABEL1"] == "DAPI"
    parts = OpenEXR.File(str(export("a.exr", *hyperstack(CHANNELS)))).parts
    assert [part.name() for part in parts] == list(CHANNELS.labels)
    placed = replace(header, grid=Grid.from_transform((1, 0, 0, 0, -1, 9), "EPSG:4326", geographic=True))
    with rasterio.open(export("geo.tif", replace(placed, stack=(DAYS, DEPTHS)), values[:, :, 0])) as file:
        assert file.descriptions[-1] == "2000-03-01, 4.5 µm"


def test_channels_and_times_as_other_programs_write_them(tmp_path):
    values, ramp = counting(3, 2, 5, 6), np.arange(256, dtype="u1")
    said = {
        "axes": "TCYX",
        "Labels": ["a", "b"] * 3,
        "LUTs": [np.outer(c, ramp) for c in np.eye(3, dtype="u1")[1:]],
    }
    tifffile.imwrite(tmp_path / "a.tif", values, imagej=True, metadata=said)
    channels = Axis("channel", 2, labels=("a", "b"), colours=("#00ff00", "#0000ff"))
    assert load(tmp_path / "a.tif").header.stack == (Axis("time", 3), channels)
    said = {
        "axes": "TCYX",
        "Channel": {"Name": ["a", "b"], "Color": [16711935, 65535]},
        "Plane": {"DeltaT": [0, 0.1, 2, 2.1, 7, 7.1]},
    }
    tifffile.imwrite(tmp_path / "a.ome.tif", values, metadata=said)
    times = Axis("time", 3, unit="s", coordinates=(0, 2, 7))
    assert load(tmp_path / "a.ome.tif").header.stack == (times, channels)


def test_a_damaged_record_costs_only_itself(export):
    path = export("a.h5", *hyperstack(DEPTHS))
    for text in ("{", "[]", '{"axes": [{"size": 3, "coordinates": [1]}]}'):
        with h5py.File(path, "r+") as file:
            file["data"].attrs["floatscope_axes"] = text
        assert (load(path).header.stack, "damaged" in load(path).notes[0]) == ((DEPTHS,), True)


def test_imagejs_origin_shows_and_moves_with_a_crop(tmp_path, export):
    values = counting(3, 20, 30)
    said = {"axes": "ZYX", "unit": "um", "spacing": 2, "xorigin": 12.0, "yorigin": 7.0, "zorigin": 1}
    tifffile.imwrite(tmp_path / "a.tif", values, imagej=True, resolution=(2, 2), metadata=said)
    header = load(tmp_path / "a.tif").header
    assert coordinates.world(header).texts(14, 4) == ("1.00", "-1.50")
    assert header.stack[0].coordinates == (-2, 0, 2)
    cropped = header.cropped(Region(5, 3, 25, 13))
    for name in ("b.tif", "b.ome.tif", "b.h5"):
        again = load(export(name, cropped, values[:, 3:13, 5:25])).header
        assert (
            coordinates.world(again).texts(9, 1)
            == coordinates.world(cropped).texts(9, 1)
            == ("1.00", "-1.50")
        )
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert [file.imagej_metadata[f"{letter}origin"] for letter in "xyz"] == [7, 4, 1]


@pytest.mark.parametrize(("west", "typed", "column"), [(0, "-70", 290), (-180, "290", 110), (0, "360", 0)])
def test_longitudes_a_turn_apart_are_one_place(west, typed, column):
    grid = Grid.from_transform((1, 0, west - 0.5, 0, -1, 90.5), "EPSG:4326", geographic=True)
    header = replace(from_array(np.zeros((181, 360))).header, grid=grid)
    assert coordinates.world(header).locate(typed, "40") == pytest.approx((column, 50))


@pytest.mark.parametrize(
    ("options", "grid", "step"),
    [
        ({"resolution": (2, 4), "metadata": {"unit": "um", "spacing": 3}}, Grid((0.5, 0.25), "µm"), 3),
        (
            {"metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 2, "PhysicalSizeZ": 3}},
            Grid((0.5, 2), "µm"),
            3,
        ),
        ({"resolution": (72, 72), "metadata": {"unit": "K"}}, Grid(), None),
        ({"metadata": {"unit": "m"}}, Grid(), None),
    ],
)
def test_calibration_in_tifffiles_description(tmp_path, export, options, grid, step):
    options = options | {"metadata": {"axes": "ZYX", **options["metadata"]}}
    tifffile.imwrite(path := tmp_path / "a.tif", counting(5, 6, 7), **options)
    for header in (load(path).header, load(export("b.tif", load(path))).header):
        assert (header.grid, header.stack[0].step) == (grid, step)


@pytest.mark.parametrize(
    "keys", [("Channel", "Width", "Height", "Value units"), ("Kanal", "Breite", "Höhe", "Werteinheiten")]
)
def test_gwyddions_header(tmp_path, keys):
    text = "# {}: Z\n# {}: 1,5 µm\n# {}: 500.0 nm\n# {}: m\n1\t2\t3\n4\t5\t6\n".format(*keys)
    (path := tmp_path / "a.txt").write_text(text, "utf-8")
    header = load(path).header
    assert (*header.grid.pixel_size, header.grid.unit, header.unit) == (0.5, pytest.approx(0.25), "µm", "m")
    path.write_text(text * 2, "utf-8")
    assert (load(path).header.grid, "several images" in load(path).notes[-1]) == (Grid(), True)


@pytest.mark.parametrize("listed", [["energy", "y", "x"], ["x", "y", "energy", "monitor"]])
def test_nexus_bin_edges(tmp_path, listed):
    with h5py.File(tmp_path / "a.nxs", "w") as file:
        file["counts"] = counting(3, 5, 6)
        file.attrs.update(signal="counts", axes=listed, energy_indices=0, y_indices=1, x_indices=2)
        edges = {
            "energy": ([1, 3, 4, 8], "keV"),
            "y": (np.arange(6) * 250, "um"),
            "x": (np.arange(7) / 2, "mm"),
        }
        for name, (values, unit) in edges.items():
            file[name] = values
            file[name].attrs["units"] = unit
    header = load(tmp_path / "a.nxs").header
    assert (*header.grid.pixel_size, header.grid.unit) == (0.5, pytest.approx(0.25), "mm")
    assert header.stack == (Axis("energy", 3, unit="keV", coordinates=(2, 3.5, 6)),)


def test_an_mrc_stack_keeps_its_step(tmp_path, export):
    with mrcfile.new(path := tmp_path / "a.mrc", counting(5, 6, 7)) as file:
        file.set_image_stack()
        file.voxel_size = (1.5, 2, 4)
    assert load(path).header.stack == (Axis("layer", 5, 4, "Å"),)
    with tifffile.TiffFile(export("a.tif", load(path))) as file:
        assert file.imagej_metadata["spacing"] == 4


def test_ome_zarr_time_and_channels(tmp_path, export):
    axes = [{"name": "t", "type": "time", "unit": "millisecond"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "xy"]
    level = [{"type": "scale", "scale": [1, 1, 2, 3]}, {"type": "translation", "translation": [2, 0, 0, 0]}]
    pyramid = {"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": level}]}
    pyramid["coordinateTransformations"] = [{"type": "scale", "scale": [50, 1, 1, 1]}]
    omero = {"channels": [{"label": "a", "color": "00FF00"}, {"label": "b", "color": "0000FF"}]}
    group = zarr.create_group(tmp_path / "a.zarr", attributes={"multiscales": [pyramid], "omero": omero})
    group.create_array("0", data=(values := counting(3, 2, 13, 11)))
    dataset = load(tmp_path / "a.zarr")
    assert_reads(dataset, values.swapaxes(2, 3))
    assert dataset.header.grid == Grid((2, 3), "µm")
    assert dataset.header.stack == (
        Axis("time", 3, 50, "ms", coordinates=(100, 150, 200)),
        Axis("channel", 2, labels=("a", "b"), colours=("#00ff00", "#0000ff")),
    )
    with tifffile.TiffFile(export("a.tif", dataset)) as file:
        assert 'TimeIncrement="50.0" TimeIncrementUnit="ms"' in file.ome_metadata


def test_a_single_channel_keeps_its_name(tmp_path, export):
    header, values = hyperstack(CHANNELS)
    for name in ("a.tif", "a.ome.tif", "a.h5", "a.fits"):
        assert load(export(name, header.of_layer(0), values[0])).header.band_names == ("DAPI",)
    assert fits.getheader(tmp_path / "a.fits")["LABEL1"] == "DAPI"
    assert OpenEXR.File(str(export("a.exr", header.of_layer(0), values[0]))).parts[0].name() == "DAPI"
    tifffile.imwrite(tmp_path / "b.ome.tif", values[0], metadata={"Channel": {"Name": ["GFP"]}})
    tifffile.imwrite(tmp_path / "b.tif", values[0], imagej=True, metadata={"Labels": ["GFP"]})
    assert 'Name="GFP"' in tifffile.tiffcomment(export("c.tif", load(tmp_path / "b.ome.tif")))
    with tifffile.TiffFile(export("d.tif", load(tmp_path / "b.tif"))) as file:
        assert np.ravel(file.imagej_metadata["Labels"]).tolist() == ["GFP"]


def test_distortions_and_old_spellings_do_not_cost_a_cube_its_axis(tmp_path):
    sip = {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "A_ORDER": 2, "B_ORDER": 2, "A_2_0": 1e-5}
    velocity = {"CTYPE3": "VELO-LSR", "CUNIT3": "KM/S", "CRVAL3": 2, "CDELT3": 0.5, "CRPIX3": 1}
    fits.writeto(tmp_path / "a.fits", counting(3, 5, 6), fits.Header(sip | velocity))
    dataset = load(tmp_path / "a.fits")
    assert (dataset.header.stack[0].coordinates, dataset.notes) == ((2000, 2500, 3000), ())
