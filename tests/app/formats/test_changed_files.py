"""A file that changes after it was opened gives an error or its old values, and never a mix."""

import os
import shutil

import mrcfile
import numpy as np
import pytest
import tifffile
import zarr
from astropy.io import fits
from writers import gdal, hdf5, netcdf

import floatscope
from floatscope.gl import FloatscopeError

VALUES = 1 + np.random.default_rng(0).random((200, 300), "f4")


WRITERS = {
    "a.npy": np.save,
    "a.npz": np.savez,
    "a.tif": tifffile.imwrite,
    "geo.tif": gdal,
    "a.img": gdal,
    "a.fits": fits.writeto,
    "a.mrc": mrcfile.write,
    "a.h5": hdf5,
    "3.nc": netcdf,
    "4.nc": netcdf,
}


def written(folder, name, values):
    folder.mkdir(exist_ok=True)
    WRITERS[name](folder / name, values)
    return folder / name


def assert_refused(dataset, folder):
    with pytest.raises(FloatscopeError, match="since it was opened"):
        floatscope.export(dataset, folder / "out" / "result.npy", "scale")
    assert not list(folder.glob("out/*"))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("shrinks", [True, False])
def test_a_file_that_changes_in_place(tmp_path, name, shrinks):
    other, path = written(tmp_path / "new", name, -VALUES), written(tmp_path, name, VALUES)
    dataset = floatscope.load(path)
    os.truncate(path, path.stat().st_size // 2) if shrinks else shutil.copyfile(other, path)
    assert_refused(dataset, tmp_path)
    shutil.copyfile(other, path)
    np.testing.assert_array_equal(floatscope.load(path), -VALUES)


@pytest.mark.skipif(
    os.name == "nt", reason="a file that stayed open would be locked; see test_locked_files.py"
)
@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_replaced_or_removed_keeps_its_values(tmp_path, name):
    other, path = written(tmp_path / "new", name, -VALUES), written(tmp_path, name, VALUES)
    first, second = floatscope.load(path), floatscope.load(path)
    other.replace(path)
    np.testing.assert_array_equal(first, VALUES)
    path.unlink()
    np.testing.assert_array_equal(second, VALUES)


def test_a_file_that_was_read_whole_may_change(tmp_path):
    np.savetxt(path := tmp_path / "a.txt", [[1, 2], [3, 4]])
    dataset = floatscope.load(path)
    path.write_text("")
    np.testing.assert_array_equal(dataset, [[1, 2], [3, 4]])


def test_a_member_of_a_mosaic(tmp_path):
    member = written(tmp_path, "a.tif", VALUES)
    (tmp_path / "m.vrt").write_text(
        '<VRTDataset rasterXSize="300" rasterYSize="200"><VRTRasterBand dataType="Float32" band="1">'
        f"<SimpleSource><SourceFilename>{member}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    dataset = floatscope.load(tmp_path / "m.vrt")
    written(tmp_path / "new", "a.tif", -VALUES).replace(member)
    assert_refused(dataset, tmp_path)


@pytest.mark.parametrize("number", [1, 39])  # one that is open, and one that is not
def test_a_member_of_a_folder(tmp_path, number):
    for one in range(40):
        np.save(tmp_path / f"{one}.npy", VALUES[:4, :4])
    dataset = floatscope.load(tmp_path)
    (tmp_path / "notes.md").touch()
    assert np.asarray(floatscope.load(tmp_path)).shape == (40, 4, 4)
    np.save(tmp_path / f"{number}.npy", -VALUES[:4, :4])
    assert_refused(dataset, tmp_path)


@pytest.mark.parametrize("change", ["chunk rewritten", "chunk removed", "store removed"])
def test_a_zarr_store(tmp_path, change):
    array = zarr.create_array(path := tmp_path / "a.zarr", shape=(200, 300), chunks=(100, 100), dtype="f4")
    array[:, :200] = VALUES[:, :200]
    dataset = floatscope.load(path)
    assert not np.asarray(floatscope.load(path))[:, 200:].any()  # never written, which is no change
    if change == "store removed":
        shutil.rmtree(path)
    else:
        array[:100, :100] = 0 if change == "chunk removed" else 5
    assert_refused(dataset, tmp_path)
