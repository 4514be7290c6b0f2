import json
from pathlib import Path

import numpy as np
import pytest

from floatscope.data import summary
from floatscope.data.dataset import from_array
from floatscope.data.summary import summarise
from floatscope.formats import load

FIGURES = ("shape", "invalid", "inf", "min", "max", "mean")
MANIFEST = Path(__file__).parents[3] / "shared" / "data" / "manifest.json"
RASTERS = (
    [entry for entry in json.loads(MANIFEST.read_text()) if entry["kind"] == "raster"]
    if MANIFEST.exists()
    else []
)


def assert_figures(found, expected):
    for key in FIGURES:
        exact = not isinstance(expected[key], float)
        assert found[key] == (expected[key] if exact else pytest.approx(expected[key], rel=1e-12)), key


def test_blocks_add_up(monkeypatch):
    monkeypatch.setattr(summary, "_BLOCK_VALUES", 20)
    monkeypatch.setattr(summary, "_BLOCK_ROWS", 4)
    values = np.random.default_rng(0).normal(size=(2, 11, 13, 3))
    values[0, :5], values[1, 1, 1] = np.nan, (np.inf, -np.inf, 9)
    finite = values[np.isfinite(values)]
    expected = dict(zip(FIGURES, ([2, 11, 13, 3], 195, 2, finite.min(), 9, finite.mean()), strict=True))
    assert_figures(summarise(from_array(values, colour=True)), expected)


@pytest.mark.parametrize(
    ("value", "mean"), [(np.nan, None), (np.inf, None), (1.7e308, 1.7e308), (5e-324, 5e-324)]
)
def test_extremes_are_valid_json(value, mean):
    found = summarise(from_array(np.full((3, 3), value), nodata=np.nan))
    assert json.loads(json.dumps(found, allow_nan=False))["mean"] == mean


@pytest.mark.parametrize(
    "entry",
    RASTERS
    or [pytest.param({"name": ""}, marks=pytest.mark.skip(reason="the public test files are absent"))],
    ids=lambda entry: entry["name"],
)
def test_public_files(entry):
    path = MANIFEST.with_name(entry["name"])
    dataset = load(path)
    found = summarise(dataset)
    assert_figures(found, entry)
    assert found["dtype"] == entry["dtype"]
    if "pixel_size" in entry:
        assert found["pixel_size"] == pytest.approx(np.abs(entry["pixel_size"]), rel=1e-12)
    if "transform" in entry:
        assert found["transform"] == pytest.approx(entry["transform"], rel=1e-12)
        assert (found["crs"], found["bottom_up"]) == (entry["crs"], entry["transform"][4] > 0)
    if "first_max_index" in entry:
        values = np.asarray(dataset).reshape(entry["shape"])
        values = values[::-1] if path.suffix == ".pfm" else values  # its reference puts the top row first
        assert values[tuple(entry["first_max_index"])] == pytest.approx(entry["max"], rel=1e-7)
    for part in entry.get("all", ()):
        assert_figures(summarise(load(path, select=part["select"])), part)
    assert set(entry.get("other_rasters", ())) <= set(found["choices"])
