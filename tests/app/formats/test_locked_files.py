"""Where open files are locked, as on Windows, an idle dataset has none open.

On Linux the same code is switched on, and /proc says what is open.
"""

import os
import shutil
import sys
import threading
import time
from pathlib import Path

import h5py
import imagecodecs
import mrcfile
import numpy as np
import OpenEXR
import pytest
import tifffile
import zarr
from astropy.io import fits
from numpy.testing import assert_array_equal
from PIL import Image
from writers import gdal, hdf5, netcdf

import floatscope
from floatscope import formats
from floatscope.data import file_locks
from floatscope.formats.access import atomic

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has neither locks nor /proc")

OLD = np.random.default_rng(0).integers(1, 100, (60, 80)).astype("f4")
NEW = OLD + 100
TOP, BOTTOM = ((0, slice(top, top + 30, 1), slice(0, 80, 1)) for top in (0, 30))


STREAMED = {
    "a.npy": np.save,
    "a.npz": np.savez,
    "a.tif": tifffile.imwrite,
    "zip.tif": lambda path, values: tifffile.imwrite(path, values, compression="zlib", rowsperstrip=8),
    "a.fits": fits.writeto,
    "a.fits.gz": fits.writeto,
    "a.fz": lambda path, values: fits.CompImageHDU(values.astype("i2")).writeto(path),
    "a.mrc": mrcfile.write,
    "a.pfm": lambda path, values: Image.fromarray(values).save(path),
}
BY_LIBRARY = {"geo.tif": gdal, "a.img": gdal, "a.h5": hdf5, "3.nc": netcdf, "4.nc": netcdf}
READ_WHOLE = {
    "a.exr": lambda path, values: OpenEXR.File({}, {"Y": values}).write(str(path)),
    "a.png": lambda path, values: Image.fromarray(values.astype("u1")).save(path),
    "a.jpg": lambda path, values: Image.fromarray(values.astype("u1")).save(path),
    "a.hdr": lambda path, values: path.write_bytes(imagecodecs.rgbe_encode(np.ones((60, 80, 3), "f4"))),
    "a.csv": lambda path, values: np.savetxt(path, values, "%d", ","),
}
LAZY = STREAMED | BY_LIBRARY
WRITERS = LAZY | READ_WHOLE | {"a.zarr": lambda path, values: zarr.save_array(path, values)}


@pytest.fixture(autouse=True)
def locking(monkeypatch):
    monkeypatch.setattr(file_locks, "OPEN_FILES_ARE_LOCKED", True)


def open_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    if sys.platform == "linux":
        with os.scandir("/proc/self/fd") as descriptors:
            held = set(map(os.path.realpath, descriptors))
        return [path.name for path in files if str(path) in held]
    return [path.name for path in files if not can_be_renamed(path)]


def can_be_renamed(path):
    try:
        path.rename(path.with_name("renamed")).rename(path)
    except PermissionError:
        return False
    return True


def eventually(condition):
    end = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def written(folder, name, values=OLD):
    folder.mkdir(exist_ok=True)
    WRITERS[name](folder / name, values)
    return folder / name


def test_the_check_sees_an_open_file(tmp_path):
    with written(tmp_path, "a.npy").open("rb"):
        assert open_in(tmp_path) == ["a.npy"]


@pytest.mark.parametrize("name", WRITERS)
def test_no_call_leaves_a_file_open(tmp_path, name):
    folder = tmp_path / "in"
    dataset = floatscope.load(written(folder, name))
    assert open_in(folder) == []
    values = np.asarray(dataset)
    assert open_in(folder) == []
    if name not in ("a.jpg", "a.hdr"):
        assert_array_equal(values[::-1] if name == "a.pfm" and dataset.header.grid.bottom_up else values, OLD)
    assert_array_equal(floatscope.process(dataset), values)
    assert open_in(folder) == []
    floatscope.export(dataset, tmp_path / "out.npy")
    assert open_in(folder) == []


@pytest.mark.parametrize("name", STREAMED)
def test_a_stream_is_not_parsed_again(tmp_path, name, monkeypatch):
    dataset = formats.load(written(tmp_path, name))
    monkeypatch.setattr("floatscope.formats.reading._open_source", None)
    for region in (TOP, BOTTOM):
        assert dataset.read(*region).min() >= 1
        assert open_in(tmp_path) == []
        file_locks.let_go()


@pytest.mark.parametrize("name", BY_LIBRARY)
def test_a_librarys_handle_closes_by_itself_and_comes_back(tmp_path, name):
    dataset = formats.load(written(tmp_path, name))
    for region, rows in ((TOP, OLD[:30]), (BOTTOM, OLD[30:])):
        eventually(lambda: not open_in(tmp_path))
        assert_array_equal(dataset.read(*region).squeeze(), rows)


@pytest.mark.parametrize("name", LAZY)
@pytest.mark.parametrize("change", [os.replace, shutil.copyfile, lambda _, path: path.unlink()])
def test_halves_of_two_versions_are_never_given(tmp_path, name, change):
    other, path = written(tmp_path / "new", name, NEW), written(tmp_path, name)
    dataset = formats.load(path)
    assert dataset.read(*TOP).max() < 100
    file_locks.let_go()
    change(other, path)
    for region in (BOTTOM, TOP):
        with pytest.raises(formats.ChangedError, match="since it was opened"):
            dataset.read(*region)
    assert open_in(tmp_path) == []


def test_a_selection_and_a_view_survive_reopening(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["first"], file["second"] = OLD, OLD + 1j * NEW
    assert_array_equal(floatscope.load(path, select="second:imaginary"), NEW)


def test_folders_mosaics_and_linked_files(tmp_path):
    (tiles := tmp_path / "tiles").mkdir()
    gdal(tiles / "a.tif", OLD)
    gdal(tiles / "b.tif", NEW, west=5e5 + 80)
    written(tmp_path, "a.h5", NEW)
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["d"] = h5py.ExternalLink("a.h5", "d")
    datasets = [formats.load(tiles), formats.load(tiles, mosaic=[tiles]), formats.load(tmp_path / "link.h5")]
    for _ in range(2):
        for dataset, values in zip(datasets, ([OLD, NEW], np.hstack([OLD, NEW]), NEW), strict=True):
            assert_array_equal(dataset, values)
        assert open_in(tmp_path) == []


@pytest.fixture
def refusing(monkeypatch):
    """An open file cannot be replaced, on Linux too."""
    if sys.platform == "linux":
        replace = Path.replace

        def unless_open(path, target):
            if target.name in open_in(target.parent):
                raise PermissionError(13, "Access is denied")
            return replace(path, target)

        monkeypatch.setattr(Path, "replace", unless_open)


@pytest.mark.parametrize("name", ["geo.tif", "a.h5", "a.npy"])
def test_an_export_replaces_a_file_that_is_being_read(tmp_path, name, refusing):
    dataset, seen = formats.load(path := written(tmp_path, name)), []

    def read_until_it_changes():
        try:
            while not seen or seen[-1] is not None:
                seen.append(dataset.read(*TOP).max())
        except formats.ChangedError:
            pass

    (reader := threading.Thread(target=read_until_it_changes)).start()
    try:
        eventually(lambda: seen)
        floatscope.export(NEW, path)
    finally:
        reader.join(20)
        seen.append(None)
    assert set(seen) == {OLD[:30].max(), None}
    assert_array_equal(floatscope.load(path), NEW)


def test_another_programs_lock_is_named_and_nothing_is_lost(tmp_path, refusing, monkeypatch):
    monkeypatch.setattr(atomic, "_PATIENCE", 0.1)
    with (
        (path := written(tmp_path, "a.npy")).open("rb"),
        pytest.raises(floatscope.FloatscopeError, match=r"a\.npy: it is open in another program"),
    ):
        floatscope.export(NEW, path)
    assert_array_equal(np.load(path), OLD)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("a.jpg", "a.hdr", "a.pfm")])
def test_a_folder_whose_name_is_not_ascii(tmp_path, name, monkeypatch):
    monkeypatch.setattr("floatscope.formats.containers.netcdf._ANY_NAME", False)
    folder = written(tmp_path / "plain", name).parent.rename(tmp_path / "Müller 数据")
    assert_array_equal(floatscope.load(folder / name), OLD)
    assert open_in(folder) == []
