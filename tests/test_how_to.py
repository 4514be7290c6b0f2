"""Runs each job of docs/how-to.md on data whose truth is known."""

import re
import shlex
from pathlib import Path

import av
import numpy as np
import pypdf
import pytest
import rasterio
import tifffile
import xarray
from astropy.io import fits
from astropy.wcs import WCS
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasters import terrain
from scipy import ndimage

import floatscope
from floatscope.cli import main

PAGE = Path(__file__).parents[1] / "docs" / "how-to.md"
MAP = rasterio.Affine(1, 0, 500_000, 0, -1, 5_000_000)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(heading):
    (section,) = (one for one in PAGE.read_text(encoding="utf-8").split("\n## ") if one.startswith(heading))
    for line in re.findall(r"(?m)^floatscope (.*)", section.replace("\\\n", "")):
        assert main(shlex.split(line)) == 0, line


def write_map(name, heights, column=0, row=0):
    place, size = MAP @ rasterio.Affine.translation(column, row), heights.shape[::-1]
    with rasterio.open(name, "w", "GTiff", *size, 1, "EPSG:32633", place, "float32", -9999) as file:
        file.write(np.nan_to_num(heights, nan=-9999), 1)


def figure(name):
    """Its text, and its picture as (row, column, RGB)."""
    page = pypdf.PdfReader(name).pages[0]
    picture = max((one.image for one in page.images), key=lambda image: min(image.size))
    return page.extract_text(), np.asarray(picture.convert("RGB")).astype(int)


def table(name):
    return np.genfromtxt(name, delimiter=",", names=True, encoding="utf-8-sig")


def frames(name):
    with av.open(name) as movie:
        return np.array([frame.to_ndarray(format="rgb24") for frame in movie.decode(video=0)]).astype(int)


def test_lidar_tiles():
    heights, corners = terrain((80, 100)), [(0, 0), (0, 50), (40, 0), (40, 50)]
    heights[37:44, 46:53] = np.nan  # where all four meet
    Path("tiles").mkdir()
    for row, column in corners:
        write_map(f"tiles/{row}_{column}.tif", heights[row : row + 40, column : column + 50], column, row)
    run("Map lidar")

    write_map("whole.tif", heights)
    write_map("filled.tif", floatscope.process("whole.tif", "fill_holes"))
    expected = np.rint(255 * floatscope.process("filled.tif", recipe="vat_combined"))
    text, picture = figure("map.pdf")
    assert all(word in text for word in ("Combined VAT", "Easting (m)", "500040", "4999960"))
    assert_allclose(picture, expected, atol=1)
    for row, column in corners:
        with rasterio.open(f"vat/{row}_{column}.tif") as tile:
            assert (tile.crs, tile.transform) == (
                "EPSG:32633",
                MAP @ rasterio.Affine.translation(column, row),
            )
            rgba = tile.read().transpose(1, 2, 0)
        assert_array_equal(rgba[..., :3], picture[row : row + 40, column : column + 50])
        assert (rgba[..., 3] == 255).all()
    with Image.open("hills.png") as image:
        hills = np.asarray(image)
    ground = hills[..., 3] > 0
    assert 0.05 < ground.mean() < 0.9
    assert_array_equal(ndimage.binary_fill_holes(ground), ground)
    assert np.ptp(hills[ground][:, :3], axis=1).mean() > 20, "it is tinted"


def test_two_surveys():
    before, (y, x) = terrain((80, 100)), np.mgrid[:80, :100]
    change = 3 * np.exp(-((x - 40) ** 2 + (y - 40) ** 2) / 40) - np.exp(-((x - 65) ** 2 + (y - 40) ** 2) / 40)
    write_map("2019.tif", before[:60, :80])
    write_map("2024.tif", (before + change)[10:, 20:], 20, 10)
    run("Find the change")

    expected = np.where(x < 80, change, np.nan)[40, 20:]
    assert_allclose(np.loadtxt("profile.csv", delimiter=","), expected, atol=1e-4)
    text, picture = figure("change.pdf")
    (red, _, blue), (sunk_red, _, sunk_blue), level = picture[30, 20], picture[30, 45], picture[2, 2]
    assert ("change" in text, red > blue + 50, sunk_blue > sunk_red + 50) == (True, True, True)
    assert_allclose(level, 247, atol=2)


def test_nuclei(capsys):
    y, x = np.mgrid[:96, :128]
    nuclei = [(24, 24, 8), (90, 34, 10), (50, 66, 12)]  # column, row, radius
    flat = np.stack([1.3 - 0.6 * y / 96, 0.6 + 0.8 * x / 128]).astype("f4")
    glow, series = np.array([200, 400, 600, 800]), []
    for time, green in enumerate(glow):
        inside = sum(np.hypot(x - 3 * time - across, y + 2 * time - down) <= r for across, down, r in nuclei)
        series.append([50 + 1000 * inside, 50 + green * inside])
    counts = np.random.default_rng(0).poisson(np.array(series) * flat).astype("u2")
    said = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite("cells.ome.tif", counts, metadata={"axes": "TCYX", "TimeIncrement": 30, **said})
    tifffile.imwrite("flat.ome.tif", flat, metadata={"axes": "CYX", **said})
    run("Count and follow")
    assert not capsys.readouterr().err

    found, (columns, rows, radii) = table("nuclei.csv"), np.tile(nuclei, (4, 1)).T
    drawn = np.array([(np.hypot(x - 50, y - 50) <= radius).sum() for radius in radii])
    assert_allclose(found["area"], drawn / 4, atol=1)  # smoothing takes a disc's four tips
    assert_allclose([found["x"], found["y"]], [columns / 2, rows / 2], atol=0.1)
    assert Path("nuclei.csv").read_text(encoding="utf-8").splitlines()[1].endswith(",µm")
    region = table("region.csv")
    assert_array_equal(region["time_s"], [0, 30, 60, 90])
    assert_allclose([region["mean_DAPI"], region["mean_GFP"]], [[1050] * 4, 50 + glow], rtol=0.03)
    movie = frames("cells.mp4")
    red, green, blue = movie[:, 66 * 5, 50 * 5].T
    assert (len(movie), red.max() < 20, blue.min() > 200, (np.diff(green) > 30).all()) == (
        4,
        True,
        True,
        True,
    )
    lengths = (movie[0, -60:, 400:].min(axis=2) > 200).sum(axis=1)
    assert lengths.max() == pytest.approx(100, abs=2), "a bar of 10 µm"


def test_an_afm_scan():
    y, x = np.mgrid[:64, :64]
    grains = sum(5 * np.exp(-((x - a) ** 2 + (y - b) ** 2) / 6) for a, b in [(31.5, 12), (31.5, 50)])
    lines = np.random.default_rng(0).normal(0, 4, (64, 1))
    nanometres = grains + 0.8 * x - 0.5 * y + lines + 2 * np.sin(2 * np.pi * (13 / 64 * x + 0.125 * y))
    topography = pytest.importorskip("SurfaceTopography").Topography  # it has no wheel for some Macs
    topography(nanometres.T, (640, 640), unit="nm").to_gwy("scan.gwy")
    run("Clean an AFM")

    assert (tifffile.imread("level.tif") * 1e9 - grains).std() < 0.2
    assert all(label in figure("scan.pdf")[0] for label in ("height (nm)", "x (nm)"))
    spectrum = figure("spectrum.pdf")[1].sum(axis=2)
    assert spectrum[32 + 8, 32 + 13] == spectrum.max()


def test_the_sky():
    (y, x), noise = np.mgrid[:70, :90], np.random.default_rng(0)
    for band, flux, shift in [("r", 200, 0), ("i", 400, 3), ("g", 20, -5)]:
        sky = WCS({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150, "CRVAL2": 20})
        sky.wcs.crpix, sky.wcs.cdelt = (41 + shift, 31), (-3e-4, 3e-4)
        star = flux / (8 * np.pi) * np.exp(-((x - 40 - shift) ** 2 + (y - 30) ** 2) / 8)
        fits.writeto(f"{band}.fits", (star + noise.normal(0.5, 0.01, x.shape)).astype("f4"), sky.to_header())
    run("Make a colour picture")

    ring, star = table("star.csv")
    assert star["sum"] - star["pixels"] * ring["mean"] == pytest.approx(200, abs=0.5)
    assert (star["RA"], star["Dec"]) == pytest.approx((150, 20), abs=1e-7)
    text, picture = figure("sky.pdf")
    assert all(word in text for word in ("RA", "Dec", "20°00"))
    red, green, blue = picture[69 - 30, 44]
    assert red > green > blue
    assert picture[69 - 30, 10:80].argmax(axis=0)[2] + 10 == 40, "the bands coincide"


def test_the_wind():
    speeds, turn = np.array([5.0, 10, 15]), np.radians([0, 90, 45])
    place = {"lat": np.arange(57.0, 39, -1), "lon": np.arange(24.0)}
    east, north = (np.tile((speeds * part(turn))[:, None, None], (1, 18, 24)) for part in (np.cos, np.sin))
    dates, axes = np.arange("2020-01-01", "2020-01-04", dtype="M8[D]").astype("M8[ns]"), ("time", *place)
    xarray.Dataset({"u": (axes, east), "v": (axes, north)}, {"time": dates, **place}).to_netcdf("wind.nc")
    run("Make a movie of the wind")

    with xarray.open_dataset("speed.nc") as file:
        assert_allclose(file["speed"], np.hypot(east, north), rtol=1e-6)
        assert_array_equal(file["time"], dates)
    movie = frames("wind.mp4")
    viridis = [(68, 1, 84), (33, 145, 140), (253, 231, 37)]
    assert_allclose(movie[:, 120, 120], viridis, atol=6)
    assert (movie[0, :40, :120] != movie[1, :40, :120]).any()
    # An arrow's cell, by how far it has turned from the colour under it to white.
    cells = movie[:, 96:120, 96:120] - movie[:, 120, 120][:, None, None]
    for cell, angle in zip(cells.sum(axis=3), turn, strict=True):
        rows, columns = np.nonzero(cell > cell.max() / 2)
        along = np.linalg.eigh(np.cov(columns, -rows))[1][:, 1]
        assert abs(along @ (np.cos(angle), np.sin(angle))) > 0.95
