"""The public files of instruments and GDAL against their manifest, compressed files, and missing codecs."""

import bz2
import json
import subprocess
import sys

import mrcfile
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_array_equal

import floatscope
from floatscope.data.summary import summarise
from floatscope.formats import load
from floatscope.formats.tiff import segments
from floatscope.gl import FloatscopeError

NAMES = [
    "czi_time_channels_z.czi",
    "nd2_cluster.nd2",
    "lif_wavelength_sweep.lif",
    "dicom_ct.dcm",
    "afm_bruker.di",
    "grib2_gfs.grib2",
    "jp2_sun_aia.jp2",
    *(f"fits_sdss_{band}.fits.bz2" for band in "gri"),
]


@pytest.mark.parametrize("name", NAMES)
def test_public_files(shared_data, name):
    entries = json.loads((shared_data / "more" / "manifest.json").read_text())
    entry = next(one for one in entries if one["name"] == name)
    found = summarise(load(shared_data / "more" / name))
    for key in {"shape", "invalid", "inf", "select", "unit"}.intersection(entry):
        assert found[key] == entry[key], key
    for key in ("min", "max", "mean"):
        assert found[key] == pytest.approx(entry[key], rel=1e-12), key
    for key, unit in (("pixel_size_um", "µm"), ("pixel_size_mm", "mm"), ("pixel_size", "nm")):
        if key in entry:
            assert (found["pixel_size"], found["pixel_unit"]) == (pytest.approx(entry[key], rel=1e-12), unit)


@pytest.mark.parametrize("name", NAMES[:8])
def test_public_files_as_inputs_and_through_an_export(shared_data, tmp_path, name):
    dataset = load(path := shared_data / "more" / name)
    floatscope.export(path, tmp_path / "out.tif", "expression:formula=v + twin", inputs={"twin": path})
    again = load(tmp_path / "out.tif")
    np.testing.assert_allclose(again, 2 * np.asarray(dataset), rtol=1e-5, atol=1e-3)
    if "fits" not in name:
        assert again.header.grid.pixel_size == pytest.approx(dataset.header.grid.pixel_size)
    assert [axis.captions for axis in again.header.stack] == [axis.captions for axis in dataset.header.stack]


@pytest.mark.parametrize(("name", "write"), [("a.fits", fits.writeto), ("a.mrc", mrcfile.write)])
def test_bzip2(tmp_path, field, name, write):
    write(tmp_path / name, field)
    packed = bz2.compress((tmp_path / name).read_bytes())
    for path in (tmp_path / f"{name}.bz2", tmp_path / "nameless"):
        path.write_bytes(packed)
        assert_array_equal(load(path), field)
    path.write_bytes(packed[:-50])
    with pytest.raises(FloatscopeError, match="truncated"):
        load(path)
    path.write_bytes(bz2.compress(field.tobytes()))
    with pytest.raises(FloatscopeError, match="unpack it first"):
        load(path)


def test_zstd_where_pillow_lacks_it(tmp_path, field, without, monkeypatch):
    def fail(*_):
        raise OSError("decoder error -2")

    tifffile.imwrite(path := tmp_path / "a.tif", field, compression="zstd")
    without("imagecodecs")
    monkeypatch.setattr(segments, "_decompress_with_pillow", fail)
    monkeypatch.setattr(segments, "_can_decompress", segments._can_decompress.__wrapped__)
    with pytest.raises(FloatscopeError, match="pip install imagecodecs"):
        np.asarray(load(path))


def test_no_sound_tiff_is_called_damaged_for_want_of_imagecodecs(tmp_path, field):
    for compression in ("zstd", "zstd_deprecated", "lzma", "jpeg", "png", "jpeg2000", "jpegxl", "lerc"):
        tifffile.imwrite(tmp_path / f"{compression}.tif", field[:, :52].astype("u1"), compression=compression)
    for compression in ("zstd", "lzma", "zlib", "packbits"):
        for predictor in (3, 34894):
            path = tmp_path / f"{compression} {predictor}.tif"
            tifffile.imwrite(path, field[:, :52], compression=compression, predictor=predictor)
    script = """
import sys
sys.modules["imagecodecs"] = None
import numpy, floatscope
for name in sys.argv[1:]:
    try:
        print(numpy.asarray(floatscope.load(name)).shape)
    except floatscope.FloatscopeError as error:
        print(str(error).rpartition(": ")[2])"""
    done = subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], capture_output=True, text=True)
    assert set(done.stdout.splitlines()) == {"(37, 52)", "run `pip install imagecodecs`."}
