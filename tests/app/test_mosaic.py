"""Tiles open as the raster that they were cut from, and a batch of them has no seams."""

import gc
import json
from pathlib import Path

import netCDF4
import numpy as np
import OpenEXR
import pytest
import rasterio
import tifffile
from astropy.io import fits
from astropy.wcs import WCS
from maps import save_map
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio.merge import merge
from rasters import terrain

import floatscope
from floatscope import FloatscopeError, formats
from floatscope.cli import main
from floatscope.formats.mosaic.fitting import to_first
from floatscope.gl import Affine

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

OPEN_FILES = Path("/proc/self/fd")
WHOLE = terrain((50, 70))
# Uneven, and not in reading order.
CUTS = {
    "se": np.s_[23:50, 31:70],
    "nw": np.s_[0:23, 0:31],
    "ne": np.s_[0:23, 31:70],
    "sw": np.s_[23:50, 0:31],
}
SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150.0, "CRVAL2": 60.0}
SKY |= {"CD1_1": -1e-3, "CD1_2": 2e-4, "CD2_1": 2e-4, "CD2_2": 1e-3}


def place(left=0, top=0, size=10):
    return size, 0, 5e5 + 10 * left, 0, -size, 5e6 - 10 * top


def geotiff(path, values, left, top, **options):
    return save_map(path.with_suffix(".tif"), values, place(left, top), **options)


def ascii_grid(path, values, left, top):
    return save_map(
        path.with_suffix(".asc"), values, place(left, top), driver="AAIGrid", significant_digits=17
    )


def netcdf(path, values, left, top):
    with netCDF4.Dataset(path := path.with_suffix(".nc"), "w") as file:
        for name, size, start, step in zip(
            ("lat", "lon"), values.shape, (top, left), (-0.1, 0.1), strict=True
        ):
            file.createDimension(name, size)
            file.createVariable(name, "f4", name)[:] = 50 + step * (start + np.arange(size))
        file.createVariable("z", "f4", ("lat", "lon"))[:] = values
    return path


def sky(path, values, left, top, **cards):
    header = fits.Header(SKY | {"CRPIX1": 40.5 - left, "CRPIX2": 12 - top} | cards)
    fits.writeto(path := path.with_suffix(".fits"), values, header)
    return path


def imagej(path, values, left, top):
    said = {"unit": "um", "xorigin": -left, "yorigin": -top}
    tifffile.imwrite(path := path.with_suffix(".tif"), values, imagej=True, resolution=(4, 4), metadata=said)
    return path


def exr(path, values, left, top):
    corner = np.array((left, top), "i4")
    data = corner, corner + np.array(values.shape[::-1], "i4") - 1
    said = {"dataWindow": data, "displayWindow": (np.zeros(2, "i4"), np.array((69, 49), "i4"))}
    OpenEXR.File(said, {"Y": values.copy()}).write(str(path := path.with_suffix(".exr")))
    return path


def cut(folder, save=geotiff, names=CUTS):
    folder.mkdir(exist_ok=True)
    return [
        save(folder / name, WHOLE[CUTS[name]], *(one.start for one in CUTS[name][::-1])) for name in names
    ]


def mosaic(paths, **options):
    return formats.load(formats.common_folder(paths), mosaic=paths, **options)


def read(path):
    with rasterio.open(path) as file:
        return file.read()


@pytest.mark.parametrize("save", [geotiff, ascii_grid, netcdf, sky, imagej, exr])
def test_tiles_are_the_raster_that_they_were_cut_from(tmp_path, save):
    paths, whole = cut(tmp_path / "tiles", save), formats.load(save(tmp_path / "whole", WHOLE, 0, 0))
    for found in (mosaic(paths), mosaic([tmp_path / "tiles"])):
        assert_array_equal(found, whole)
        assert_allclose(found.header.grid.transform or 0, whole.header.grid.transform or 0, atol=1e-5)
        assert found.header.grid.crs == whole.header.grid.crs
        assert not found.notes
        assert to_first(whole.header, found.header).on_lattice(70, 1e-3) == Affine()


def test_formats_can_be_mixed(tmp_path):
    paths = cut(tmp_path, geotiff, ("nw", "se")) + cut(tmp_path, ascii_grid, ("ne", "sw"))
    assert_array_equal(mosaic(paths), WHOLE)


def test_fits_tiles_keep_their_place_on_the_sky(tmp_path):
    paths = cut(tmp_path / "tiles", sky)
    floatscope.export(mosaic(paths), tmp_path / "{stem}.fits", "median")
    for path in paths:
        new, old = (WCS(fits.getheader(one)).pixel_to_world(3, 4) for one in (tmp_path / path.name, path))
        assert new.separation(old).arcsec < 1e-8


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # rasterio's own
def test_gaps_are_no_data_and_the_last_tile_with_data_wins(tmp_path):
    holed = np.where(np.median(WHOLE) < WHOLE, -9999, WHOLE + 1)
    paths = [
        geotiff(tmp_path / "a", np.where(np.percentile(WHOLE, 9) > WHOLE, -9999, WHOLE), 0, 0, nodata=-9999),
        geotiff(tmp_path / "b", holed, 40, -9, nodata=-9999),
    ]
    assert_array_equal(mosaic(paths), merge(paths, method="last", masked=True)[0][0].filled(np.nan))


def test_a_typed_nodata_value_is_the_tiles(tmp_path):
    paths = [geotiff(tmp_path / "a", [[1, 2]], 0, 0), geotiff(tmp_path / "b", [[-1, 3, -1]], 1, 0)]
    assert_array_equal(mosaic(paths, nodata=-1), [[1, 2, 3, np.nan]])
    assert_array_equal(mosaic(paths).override(nodata=-1), [[1, 2, 3, np.nan]])


def test_south_up_and_packed_tiles(tmp_path):
    whole = np.round(WHOLE)
    south_up = save_map(tmp_path / "a.tif", whole[:23][::-1], (10, 0, 5e5, 0, 10, 5e6 - 230))
    with rasterio.open(packed := geotiff(tmp_path / "b", whole[23:] * 2 - 8, 0, 23, nodata=7), "r+") as file:
        file.scales, file.offsets = [0.5], [4]
    found = mosaic([south_up, packed])
    assert_array_equal(found, whole)
    assert (found.header.grid.transform, found.header.grid.bottom_up) == (place(), False)


def test_previews_take_every_nth_pixel(tmp_path):
    mirrored = sky(tmp_path / "m", WHOLE[9:40, 5:36][::-1], 5, 0, CRPIX2=29, CD1_2=-2e-4, CD2_2=-1e-3)
    found = mosaic([*cut(tmp_path, sky), mirrored])
    for start, step in ((0, 1), (0, 4), (3, 8), (40, 32)):
        rows, columns = slice(start, 50, step), slice(start, 69, step)
        assert_array_equal(found.read(0, rows, columns)[..., 0], WHOLE[rows, columns])


def test_srtm_tiles_share_their_edges_also_across_the_date_line(tmp_path):
    whole = (np.arange(2401)[:, None] * 7 + np.arange(2401)).astype(">i2")
    for name, top, left in (
        ("N11E179", 0, 0),
        ("N11W180", 0, 1200),
        ("N10E179", 1200, 0),
        ("N10W180", 1200, 1200),
    ):
        whole[top : top + 1201, left : left + 1201].tofile(tmp_path / f"{name}.hgt")
    found = mosaic([tmp_path])
    assert_array_equal(found, whole)
    assert_allclose(found.header.grid.transform[2::3], (179 - 1 / 2400, 12 + 1 / 2400), rtol=1e-14)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crs": "EPSG:32634"}, "Its CRS is EPSG:32634, and the first's is EPSG:32633.*gdalwarp.*good.tif"),
        ({"crs": None}, "Its CRS is not given"),
        ({"transform": place(70.5)}, "0.50 of a column and 0.00 of a row off"),
        ({"transform": place(70, size=20)}, "2 times as wide"),
        ({"transform": (0, 10, 5e5, 10, 0, 5e6)}, "turned"),
        ({"transform": None, "crs": None}, "does not say where it lies"),
        ({"unit": "ft"}, "Its values are in ft, and those of .*good.tif in metre"),
        ({"values": [WHOLE, WHOLE]}, "It has 2 bands, and the first has 1 band."),
    ],
)
def test_a_misfit_is_named(tmp_path, options, message):
    good = geotiff(tmp_path / "good", WHOLE, 0, 0, unit="metre")
    bad = save_map(tmp_path / "bad.tif", **{"values": WHOLE, "transform": place(70), "unit": "m"} | options)
    with pytest.raises(FloatscopeError, match=f"bad.tif cannot be a tile of the mosaic.*{message}"):
        mosaic([good, bad])


@pytest.mark.parametrize("cards", [{"CRVAL1": 170.0}, {"RADESYS": "FK4"}, {"CRPIX1": 0.2}])
def test_a_fits_tile_on_another_lattice_is_named(tmp_path, cards):
    with pytest.raises(FloatscopeError, match=r"b\.fits cannot be a tile"):
        mosaic([sky(tmp_path / "a", WHOLE, 0, 0), sky(tmp_path / "b", WHOLE, 70, 0, **cards)])


def test_files_in_one_place_get_a_note(tmp_path):
    (note,) = mosaic([geotiff(tmp_path / name, WHOLE, 0, 0) for name in "ab"]).notes
    assert note.startswith("b.tif lies exactly on a.tif")


def test_a_tile_that_has_changed_is_not_mixed_in(tmp_path):
    found = mosaic(cut(tmp_path))
    geotiff(tmp_path / "ne", WHOLE[:5], 0, 0)
    with pytest.raises(formats.ChangedError, match=r"ne\.tif"):
        np.asarray(found)


@pytest.mark.skipif(not OPEN_FILES.is_dir(), reason="it counts open files as Linux lists them")
def test_few_files_stay_open(tmp_path):
    paths = [geotiff(tmp_path / str(n), [[n]], n % 10, n // 10) for n in range(80)]
    gc.collect()
    before, found = len(list(OPEN_FILES.iterdir())), mosaic(paths)
    assert_array_equal(found, np.arange(80).reshape(8, 10))
    assert len(list(OPEN_FILES.iterdir())) - before <= 2 * 32  # tifffile's and GDAL's


CHAINS = {
    "neighbourhoods": ["gaussian:sigma=3", "hillshade"],
    "a default from the data": ["median", "threshold"],
    "the whole image": ["clahe"],
}


@pytest.mark.parametrize("stages", CHAINS.values(), ids=CHAINS)
def test_each_tiles_output_is_its_part_of_the_whole(tmp_path, stages):
    paths, whole = cut(tmp_path / "tiles"), geotiff(tmp_path / "whole", WHOLE, 0, 0)
    for suffix in ("tif", "png"):
        floatscope.export(whole, tmp_path / f"all.{suffix}", *stages)
        floatscope.export(mosaic(paths), tmp_path / f"out/{{stem}}.{suffix}", *stages)
    for path in paths:
        output, part = tmp_path / "out" / path.name, CUTS[path.stem]
        assert_array_equal(read(output)[0], read(tmp_path / "all.tif")[0][part])
        assert formats.load(output).header.grid == formats.load(path).header.grid
        assert formats.embedded_recipe(output) == formats.embedded_recipe(tmp_path / "all.tif")
        with Image.open(output.with_suffix(".png")) as own, Image.open(tmp_path / "all.png") as picture:
            assert_array_equal(own, np.asarray(picture)[part])


def test_a_stacks_tiles_give_numbered_pictures(tmp_path):
    stack = np.stack([WHOLE, WHOLE[::-1] * 2])
    paths = [geotiff(tmp_path / "a", stack[..., :9], 0, 0), geotiff(tmp_path / "b", stack[..., 9:], 9, 0)]
    floatscope.export(mosaic(paths), tmp_path / "{stem}.png")
    floatscope.export(stack, tmp_path / "all.png")
    for layer in ("000", "001"):
        a, b, whole = (read(tmp_path / f"{name}_{layer}.png") for name in ("a", "b", "all"))
        assert_array_equal(np.dstack([a, b]), whole)


def test_a_crop_leaves_tiles_out(tmp_path):
    with pytest.warns(RuntimeWarning, match="leaves out 2 of the 4 tiles"):
        floatscope.export(mosaic(cut(tmp_path / "tiles")), tmp_path / "{stem}.npy", "crop:column=40,row=20")
    assert sorted(path.stem for path in tmp_path.glob("*.npy")) == ["ne", "se"]
    assert_array_equal(np.load(tmp_path / "ne.npy"), WHOLE[20:23, 40:])


def test_nothing_is_written_if_an_output_would_replace_a_tile_or_another_output(tmp_path):
    paths = cut(tmp_path / "a", names=("nw", "ne")) + cut(tmp_path, names=("sw",))
    with pytest.raises(FloatscopeError, match=r"sw\.tif: This is the input"):
        floatscope.export(mosaic(paths), tmp_path / "{stem}.tif")
    with pytest.raises(FloatscopeError, match="would both be written"):
        floatscope.export(mosaic([*paths, geotiff(tmp_path / "a/sw", WHOLE, 99, 0)]), tmp_path / "{stem}.npy")
    assert [path.name for path in tmp_path.glob("*.*")] == ["sw.tif"]


def test_the_functions_take_a_list_or_a_folder(tmp_path):
    paths, expected = cut(tmp_path / "tiles"), floatscope.process(WHOLE, "median")
    assert_array_equal(floatscope.load(map(str, paths), mosaic=True), WHOLE)
    assert_array_equal(floatscope.process(paths, "median", mosaic=True), expected)
    assert_array_equal(floatscope.submit(tmp_path / "tiles", "median", mosaic=True).result().values, expected)
    floatscope.export(paths, tmp_path / "all.npy", "median", mosaic=True)
    assert_array_equal(np.load(tmp_path / "all.npy"), expected)
    for data, options, message in [
        (paths, {}, "pass mosaic=True"),
        (WHOLE, {"mosaic": True}, "list of files"),
    ]:
        with pytest.raises(FloatscopeError, match=message):
            floatscope.process(data, **options)


@pytest.mark.parametrize("spread", [False, True], ids=["here", "on a cluster"])
def test_the_command_line(tmp_path, monkeypatch, capsys, request, spread):
    options = ["--scheduler", request.getfixturevalue("client").scheduler.address] if spread else []
    monkeypatch.chdir(tmp_path)
    cut(Path("tiles"))
    (dark := Path("dark")).mkdir()
    geotiff(dark / "left", WHOLE[::-1, :9], 0, 0)
    geotiff(dark / "right", WHOLE[::-1, 9:], 9, 0)
    chain = [
        "-i",
        f"dark={dark}",
        "-s",
        "expression:formula=v-dark",
        "-s",
        "median",
        "--tile",
        "32",
        *options,
    ]
    assert main(["render", "--mosaic", "tiles/*.tif", "-o", "{stem}/out.npy", *chain]) == 0
    expected = floatscope.process(WHOLE - WHOLE[::-1], "median")
    for name, part in CUTS.items():
        assert_array_equal(np.load(f"{name}/out.npy"), expected[part])
    assert main(["info", "--mosaic", "tiles", "--json"]) == 0
    out, errors = capsys.readouterr()
    assert (json.loads(out)["shape"], errors) == ([50, 70], "")
    assert main(["render", "--mosaic", "tiles", "-o", "{stem}/out.npy"]) == 1
    assert "This file exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("stage", "joined"),
    [
        ("bin:factor=4", [["nw", "ne"], ["sw", "se"]]),
        ("resize:scale=1.5", [["nw", "ne"], ["sw", "se"]]),
        ("rotate:angle=90", [["ne", "se"], ["nw", "sw"]]),
    ],
)
def test_tiles_still_adjoin_on_a_new_grid(tmp_path, stage, joined):
    floatscope.export(cut(tmp_path / "tiles"), tmp_path / "{stem}.npy", stage, mosaic=True)
    parts = [[np.load(tmp_path / f"{name}.npy") for name in row] for row in joined]
    assert_array_equal(np.block(parts), floatscope.process(WHOLE, stage))


def test_a_reslice_cannot_be_cut_into_tiles(tmp_path):
    paths = [geotiff(tmp_path / name, [WHOLE] * 3, left, 0) for name, left in (("a", 0), ("b", 70))]
    with pytest.raises(FloatscopeError, match=r"Leave out \{stem\}"):
        floatscope.export(paths, tmp_path / "{stem}.npy", "reslice", mosaic=True)
