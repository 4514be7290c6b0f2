"""What must hold whatever the format."""

import gc
import os
import re
import shutil
import struct
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import h5py
import imagecodecs
import mrcfile
import netCDF4
import numpy as np
import OpenEXR
import pytest
import rasterio
import tifffile
from astropy.io import fits
from numpy.testing import assert_array_equal
from PIL import Image

from floatscope.formats import FORMATS, UnknownFormatError, embedded_recipe, load, output_kind, write
from floatscope.formats.access.atomic import replacing
from floatscope.gl import Axis, Descriptor, Grid
from floatscope.gl.errors import CancelledError, FloatscopeError, UsageError

VALUES = np.random.default_rng(5).integers(0, 255, (120, 150)).astype(np.float32)
ON_THE_MAP = Grid.from_transform((2, 0, 5, 0, -2, 7), "EPSG:4326", geographic=True)


def netcdf(path, kind):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.createDimension("y", 120)
        file.createDimension("x", 150)
        file.createVariable("v", "f4", ("y", "x"))[:] = VALUES


def hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=VALUES, chunks=(16, 16), compression="gzip")


def geotiff(path):
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine.scale(2, -2)}
    with rasterio.open(path, "w", "GTiff", 150, 120, 1, dtype="float32", compress="lzw", **place) as file:
        file.write(VALUES, 1)


MAKERS = {
    "a.npy": lambda path: np.save(path, VALUES),
    "a.npz": lambda path: np.savez_compressed(path, VALUES),
    "a.tif": lambda path: tifffile.imwrite(path, VALUES, compression="zlib", rowsperstrip=16),
    "geo.tif": geotiff,
    "a.fits": lambda path: fits.writeto(path, VALUES),
    "a.fits.gz": lambda path: fits.writeto(path, VALUES),
    "a.fz": lambda path: fits.CompImageHDU(VALUES.astype("i2")).writeto(path),
    "a.exr": lambda path: OpenEXR.File({}, {"Y": VALUES}).write(str(path)),
    "a.png": lambda path: Image.fromarray(VALUES.astype("u1")).save(path),
    "a.jpg": lambda path: Image.fromarray(VALUES.astype("u1")).save(path),
    "a.pfm": lambda path: Image.fromarray(VALUES).save(path),
    "a.hdr": lambda path: path.write_bytes(imagecodecs.rgbe_encode(np.dstack([VALUES] * 3))),
    "a.h5": hdf5,
    "3.nc": lambda path: netcdf(path, "NETCDF3_CLASSIC"),
    "4.nc": lambda path: netcdf(path, "NETCDF4"),
    "a.mrc": lambda path: mrcfile.write(path, VALUES),
    "a.csv": lambda path: np.savetxt(path, VALUES, "%d", ","),
}


@pytest.fixture(params=MAKERS)
def sample(request, tmp_path):
    MAKERS[request.param](tmp_path / request.param)
    return tmp_path / request.param


def test_content_counts_for_more_than_the_name(sample):
    wrong = sample.with_name("wrong.npy" if sample.suffix == ".tif" else "wrong.tif")
    assert_array_equal(load(shutil.copy(sample, wrong)), load(sample))


def test_truncation_is_reported(sample, capfd):
    content = sample.read_bytes()
    for size in (len(content) * 2 // 3, 9, 0):
        if sample.suffix != ".csv" or size != 9:  # that would be a matrix of one row
            sample.write_bytes(content[:size])
            with pytest.raises(FloatscopeError, match=re.escape(f"Cannot read {sample}: ")):
                load(sample)
    assert capfd.readouterr() == ("", "")


def test_threads_can_read_at_once_and_spoil_nothing(sample):
    dataset = load(sample)
    whole = np.asarray(dataset)
    expected = whole.copy().reshape(120, 150, -1)
    whole[:] = -1
    regions = [(slice(top, top + 50, 1), slice(top, 150, 1)) for top in range(0, 70, 2)]
    with ThreadPoolExecutor(4) as pool:
        for region, values in zip(
            regions, pool.map(lambda region: dataset.read(0, *region), regions), strict=True
        ):
            assert_array_equal(values, expected[region])
    assert dataset.read(0, slice(1, 120, 7), slice(0, 149, 4)).shape[:2] == (17, 38)


@pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")
def test_a_file_closes_with_its_last_dataset(sample):
    def is_open():
        with os.scandir("/proc/self/fd") as descriptors:
            return any(os.path.realpath(entry) == str(sample) for entry in descriptors)

    dataset = load(sample).override(nodata=3)
    assert np.isnan(dataset).any()
    del dataset
    if is_open():
        gc.collect()
    assert not is_open()


def test_missing_unknown_and_mislabelled_files(tmp_path):
    with pytest.raises(FloatscopeError, match=r"gone\.tif: no such file"):
        load(tmp_path / "gone.tif")
    with pytest.raises(FloatscopeError, match="folder with no images"):
        load(tmp_path)
    for name in ("a.raw", "a.dat", "a.fits"):
        (tmp_path / name).write_bytes(VALUES.tobytes())
    for name in ("a.raw", "a.dat"):
        with pytest.raises(UnknownFormatError, match="--raw"):
            load(tmp_path / name)
    with pytest.raises(FloatscopeError, match="its content is not FITS"):
        load(tmp_path / "a.fits")


def test_absurd_dimensions_are_refused_against_a_stated_limit(tmp_path):
    side = 2_000_000_000
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (side, side)}
        )
    (tmp_path / "a.pfm").write_text(f"Pf\n{side} {side}\n-1\n")
    (tmp_path / "a.hdr").write_text(f"#?RADIANCE\n\n-Y {side} +X {side}\n")
    (tmp_path / "a.asc").write_text(f"ncols {side}\nnrows {side}\nxllcorner 0\nyllcorner 0\ncellsize 1\n1\n")
    (tmp_path / "a.vrt").write_text(
        f'<VRTDataset rasterXSize="{side}" rasterYSize="9"><VRTRasterBand band="1"/></VRTDataset>'
    )
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">IIBB7x", side, side, 8, 0)
    )
    cards = {"SIMPLE": True, "BITPIX": 8, "NAXIS": 2, "NAXIS1": side, "NAXIS2": side}
    (tmp_path / "a.fits").write_text(fits.Header(cards).tostring())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("v", (side, side), "u1", chunks=(8, 8))
    tifffile.imwrite(tmp_path / "a.tif", VALUES)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages.first.tags["ImageWidth"].overwrite(side)
    for path in tmp_path.iterdir():
        with pytest.raises(FloatscopeError, match="the limit"):
            load(path)


def test_metadata_is_plain_bounded_text(tmp_path):
    hdf5(path := tmp_path / "a.h5")
    with h5py.File(path, "a") as file:
        file.attrs.update(title="<b>\x1b[2J</b>", long="x" * 9000, huge="x" * 2**20, numbers=np.arange(3))
    whole = {"title": "<b> [2J</b>", "long": "x" * 9000, "numbers": "0, 1, 2"}
    assert load(path).metadata == whole | {"huge": "x" * 10**6 + "…"}


def test_a_missing_library_gives_its_install_command(tmp_path, without):
    MAKERS["a.fits"](tmp_path / "a.fits")
    without("astropy")
    assert [entry.name for entry in FORMATS if entry.missing()] == ["FITS"]
    for attempt in (load, output_kind):
        with pytest.raises(FloatscopeError, match="pip install astropy"):
            attempt(tmp_path / "a.fits")


def test_importing_loads_no_format_library():
    libraries = {"PIL", "tifffile", *(name for entry in FORMATS for name in entry.libraries)}
    script = f"import sys, floatscope.formats; assert not {libraries} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_output_kinds():
    kinds = [
        output_kind(*given)
        for given in (("a.PNG", False), ("a.tif", False), ("a.tif", True), ("a.h5", False))
    ]
    assert kinds == ["picture", "data", "picture", "data"]
    for given in (("a.npy", True), ("a.mrc", False), ("a", False)):
        with pytest.raises(UsageError, match=r"must end in one of .*\.png"):
            output_kind(*given)


OUTPUTS = [
    "a.npy",
    "a.tif",
    "geo.tif",
    "a.ome.tif",
    "picture.tif",
    "a.fits",
    "a.exr",
    "a.h5",
    "a.nc",
    "a.cog.tif",
    "a.csv",
    "a.png",
    "a.jpg",
]


def header_for(name, height=300, width=400):
    if name in ("picture.tif", "a.png", "a.jpg"):
        return Descriptor(height, width, channels=4, dtype=np.dtype("u1"))
    return Descriptor(height, width, grid=ON_THE_MAP if name == "geo.tif" else Grid())


def noise(header, rows=100):
    band = (
        np.random.default_rng(0).uniform(0, 255, (rows, header.width, header.channels)).astype(header.dtype)
    )
    return (band for _ in range(header.height // rows))


def save(path, header, bands, recipe=""):
    write(path, header, bands, recipe=recipe, picture=header.dtype.kind == "u")


@pytest.mark.parametrize(
    "kind", ["npy", "tif", "geo.tif", "ij.tif", "ome.tif", "fits", "h5", "csv", "picture.tif"]
)
@pytest.mark.parametrize(
    "sizes", [(1, 1), (5, 1), (1, 3), (3, 5, 1), (4, 1, 4), (2, 3, 4, 3), (2, 2, 2, 2, 3, 2)]
)
def test_shapes_that_a_library_could_mistake(export, kind, sizes):
    stack = tuple(
        Axis(name, size, labels=tuple("abcd"[:size]))
        for name, size in zip(("channel", "z", "time", "q"), sizes[:-2], strict=False)
    )
    flavour = {"ij.tif": "imagej", "picture.tif": "ome"}.get(kind, "")
    header = replace(header_for(kind, *sizes[-2:]), stack=stack, flavour=flavour)
    for channels in {header.channels, 4 if kind == "picture.tif" else 3}:
        header = replace(header, channels=channels)
        values = np.arange(np.prod(header.shape)).astype(header.dtype).reshape(header.shape)
        again = load(export(f"a.{kind}", header, values))
        if kind == "fits" and channels > 1:
            values = np.moveaxis(values, -1, -3)
        assert_array_equal(np.asarray(again).ravel(), values.ravel())
        if "tif" in kind or kind == "h5":
            assert (again.header.height, again.header.width, again.header.channels) == (*sizes[-2:], channels)


@pytest.mark.parametrize("name", OUTPUTS)
def test_exports_carry_their_recipe(tmp_path, recipe, name):
    header = header_for(name, 100, 20)
    for text in (recipe, recipe * 200, ""):
        save(tmp_path / name, header, noise(header), text)
        assert embedded_recipe(tmp_path / name) == (text if text and name not in ("a.npy", "a.csv") else None)
        assert load(tmp_path / name).shape[:2] == (100, 20)


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize("error", [CancelledError("Cancelled."), OSError(5, "upstream"), KeyboardInterrupt()])
@pytest.mark.parametrize("after", [1, 3], ids=["midway", "at the end"])
def test_a_cancel_leaves_the_old_file(tmp_path, name, error, after):
    def bands():
        yield from list(noise(header))[:after]
        raise error

    header = header_for(name, 300, 260 if name == "geo.tif" else 9)
    (tmp_path / name).write_text("old")
    with pytest.raises(type(error)) as caught:
        save(tmp_path / name, header, bands())
    assert caught.value is error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    resource = pytest.importorskip("resource")
    header = header_for(name)
    save(path := tmp_path / name, header, noise(header))
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (100, len(old) - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(FloatscopeError, match=re.escape(f"Cannot write {path}: ")):
                save(path, header, noise(header))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "geo.tif", "a.ome.tif", "a.fits", "a.h5"])
def test_large_files_stream_both_ways(tmp_path, name):
    header = header_for(name, 8000, 1000)
    save(tmp_path / name, replace(header, height=100), noise(replace(header, height=100)))  # for the imports
    load(tmp_path / name)
    tracemalloc.start()
    try:
        save(tmp_path / name, header, noise(header))
        last = load(tmp_path / name).read(0, slice(7900, 8000, 1), slice(0, 1000, 1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_array_equal(last, next(noise(header)))
    assert peak < 8000 * 1000 * 4 / 4


def test_bad_destinations_and_bad_bands(tmp_path):
    header = header_for("a.png")
    with pytest.raises(FloatscopeError, match="there is no folder"):
        save(tmp_path / "gone" / "a.png", header, noise(header))
    with pytest.raises(FloatscopeError, match="--layer"):
        save(tmp_path / "a.png", replace(header, stack=(Axis("z", 2),)), noise(header))
    with pytest.raises(ValueError, match="after 300 of 301 rows"):
        save(tmp_path / "a.png", replace(header, height=301), noise(header))
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_replacing_keeps_a_link_and_a_mode(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to(real)
    with replacing(tmp_path / "link") as temporary:
        temporary.write_text("new")
        assert real.read_text() == ""
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


def test_libraries_print_nothing_about_damage(tmp_path):
    MAKERS["a.exr"](exr := tmp_path / "a.exr")
    exr.write_bytes(exr.read_bytes()[:900] + bytes(20) + exr.read_bytes()[920:])
    (vrt := tmp_path / "a.vrt").write_bytes(
        b'<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand dataType="\xfe"/></VRTDataset>'
    )
    script = """
import contextlib, sys, floatscope
for name in sys.argv[1:]:
    with contextlib.suppress(floatscope.FloatscopeError):
        print(floatscope.load(name))
print("still open", file=sys.stderr)"""
    done = subprocess.run(
        [sys.executable, "-c", script, exr, vrt], capture_output=True, text=True, check=True
    )
    assert (done.stdout, done.stderr) == ("", "still open\n")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.hdf", b"\x0e\x03\x13\x01\0", "HDF4.*convert it"),
        ("a.ntf", b"NITF02.10\0", "NITF"),
        ("a.jp2", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.hgt.zip", b"PK\x03\x04" + bytes(40), "unpack it first"),
        ("a.tif", b"<!DOCTYPE html><html>", "web page"),
    ],
)
def test_other_well_known_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FloatscopeError, match=message):
        load(tmp_path / name)
