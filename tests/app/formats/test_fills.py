"""Values that are, or only seem to be, no data."""

import json

import numpy as np
import pytest
import tifffile
import zarr
from numpy.testing import assert_array_equal

import floatscope
from floatscope.cli import main
from floatscope.data.summary import summarise
from floatscope.formats import load
from floatscope.formats.access.flat import FlatArray
from floatscope.gl import SOURCE, Plan

LOWEST = np.finfo("f4").min
HEIGHTS = np.random.default_rng(0).uniform(100, 3000, (40, 50))


def saved(path, dtype, fill, where=np.s_[:8], values=HEIGHTS):
    values = values.astype(dtype)
    values[where] = fill
    np.save(path, values)
    return path


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        *(("f4", fill) for fill in (-9999, -9999.9, -999, -99999, LOWEST, 9.96921e36, 1e20, -3.4e38)),
        *(("i2", fill) for fill in (-32768, -32767, 32767)),
        ("u2", 65535),
        ("i4", -(2**31)),
        ("f8", np.finfo("f8").min),
    ],
)
def test_an_undeclared_fill_gets_a_hint_that_works(tmp_path, capsys, dtype, fill):
    path = saved(tmp_path / "a.npy", dtype, fill)
    found = summarise(load(path))
    assert found["invalid"] == 0
    (hint,) = found["notes"]
    assert Plan({SOURCE: load(path).source()}, ()).notices[0] == (-1, hint)
    main(["info", str(path), "--json", hint.split()[-1]])
    found = json.loads(capsys.readouterr().out)
    assert (found["invalid"], found["notes"]) == (400, [])


@pytest.mark.parametrize(
    "arguments",
    [
        ("u2", 65535, np.s_[3, 4:9]),  # hot pixels
        ("u2", 65535, np.s_[:8], HEIGHTS * 21),  # overexposed
        ("u2", 65535, np.s_[:8], HEIGHTS * 0),  # a mask
        ("i2", -9999, np.s_[0, 0], HEIGHTS * -3.3),  # the deepest sounding
        ("i2", 999, np.s_[0, 0], HEIGHTS / 100),
        ("f4", 1e30, np.s_[0, 0]),
        ("f4", 3.1e30, np.s_[:8], HEIGHTS * 1e26),
        ("f4", 0),
    ],
)
def test_ordinary_data_gets_none(tmp_path, arguments):
    assert summarise(load(saved(tmp_path / "a.npy", *arguments)))["notes"] == []


def test_a_negative_fill_among_large_positive_values(tmp_path):
    (hint,) = summarise(load(saved(tmp_path / "a.npy", "i2", -999, values=HEIGHTS * 10)))["notes"]
    assert hint.endswith("--nodata=-999")


def test_the_hint_reaches_every_result_but_opening_reads_nothing(tmp_path, capsys, monkeypatch):
    path = saved(tmp_path / "a.npy", "f4", -9999, np.s_[-9:, -9:], np.tile(HEIGHTS, (30, 20)))
    with monkeypatch.context() as patch:
        patch.setattr(FlatArray, "__getitem__", None)
        floatscope.load(path).source()
    with pytest.warns(RuntimeWarning, match="--nodata=-9999"):
        assert floatscope.process(path).min() == -9999
    assert main(["render", str(path), "-o", str(tmp_path / "b.npy")]) == 0
    assert capsys.readouterr().err.count("--nodata=-9999") == 1
    assert floatscope.process(floatscope.load(path, nodata=np.nan)).min() == -9999


@pytest.mark.parametrize("hidden", [(), ("rasterio",)])
@pytest.mark.parametrize("tag", ["-3.4e+38", "-3.40282e+038", "-3.403e38"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_tag_that_rounds_the_lowest_float(tmp_path, without, hidden, tag, dtype):
    without(*hidden)
    values = np.array([[LOWEST, 1], [-3e38, 2]], dtype)
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(42113, "s", 0, tag, True)])
    assert_array_equal(np.isnan(load(tmp_path / "a.tif")), values == LOWEST)


def test_zeros_in_ome_zarr_0_3_are_numbers(tmp_path):
    said = {"multiscales": [{"version": "0.3", "axes": ["y", "x"], "datasets": [{"path": "0"}]}]}
    group = zarr.create_group(path := tmp_path / "a.zarr", zarr_format=2, attributes=said)
    group.create_array("0", data=np.eye(5, dtype="u2"), attributes={"_ARRAY_DIMENSIONS": ["y", "x"]})
    assert_array_equal(load(path), np.eye(5))
    assert_array_equal(load(path / "0"), np.eye(5))
