"""Pixel sizes and heights are brought to one unit, or a note says that they could not be."""

import sqlite3
import warnings
from pathlib import Path

import numpy as np
import pytest
import rasterio
from maps import COLUMN, NORTH_UP, ROW, save_map
from numpy.testing import assert_allclose
from rasterio import CRS
from rasterio.warp import transform as reproject
from rasters import assert_close, terrain

import floatscope
from floatscope.cli import main
from floatscope.data.coordinates import distances
from floatscope.formats import load
from floatscope.formats.geo import epsg
from floatscope.formats.geo.crs import from_wkt
from floatscope.gl import Plan, Settings, metres_in
from floatscope.recipe.compose import compose
from floatscope.run import headless

US_FOOT = 1200 / 3937
NEAR_THE_ORIGIN = (10, 0, 5e5, 0, -10, 2e5)  # where state planes are true to scale, and UTM zones too
MARS = "+R=3396190"
WIDTH = "float process(ivec2 p) { return pixel_size.x; }"
HEIGHT = WIDTH.replace(".x", ".y")


def noted(path, *stages, **options):
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        return floatscope.process(path, *stages, **options), " ".join(str(one.message) for one in told)


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(
    ("crs", "unit", "size", "label"),
    [
        ("EPSG:26918+6360", None, 10 / US_FOOT, "m"),
        ("EPSG:2263+5703", None, 10 * US_FOOT, "ft"),
        ("EPSG:2222+6360", None, 3.048 / US_FOOT, "ft"),
        ("EPSG:2263", "metre", 10 * US_FOOT, "ft"),
        ("EPSG:2263", None, 10, "ft"),
        ("EPSG:32633", "feet", 10 / 0.3048, "m"),
        ("EPSG:32633", "cm", 1000, "m"),
        ("EPSG:32633", "K", 10, "m"),
        ("EPSG:32633", "fathoms", 10 / 1.8288, "m"),
        ("+proj=utm +zone=33 +datum=WGS84 +units=km", "m a.s.l.", 1e4, "km"),
    ],
)
def test_stated_lengths(tmp_path, crs, unit, size, label):
    path = save_map(tmp_path / "a.tif", COLUMN * size, NEAR_THE_ORIGIN, crs, unit)
    assert load(path).header.grid.unit == label
    assert_allclose(floatscope.process(path, WIDTH), size, rtol=2e-7)
    assert_allclose(floatscope.process(path, "gaussian:sigma=0.1", "slope"), 45, rtol=1e-5)


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("version", ["WKT1_GDAL", "WKT1_ESRI", "WKT2_2019"])
@pytest.mark.parametrize(
    ("crs", "north", "size"),
    [("EPSG:2263+5703", 0, 10 * US_FOOT), ("EPSG:26918+6360", 0, 10 / US_FOOT), ("EPSG:3857", 8399738, 5)],
)
def test_a_crs_beside_the_file(tmp_path, version, crs, north, size):
    (tmp_path / "a.asc").write_text(
        f"ncols 2\nnrows 1\nxllcorner 0\nyllcorner {north - 5}\ncellsize 10\n1 2\n"
    )
    (tmp_path / "a.prj").write_text(CRS.from_user_input(crs).to_wkt(version=version))
    assert_allclose(floatscope.process(tmp_path / "a.asc", HEIGHT), size, rtol=1e-6)


def true_sizes(crs, transform, body):
    """Each pixel's width and height in metres, from where PROJ puts it on the body."""

    def place(across, down):
        x, y = np.reshape(transform, (2, 3)) @ (
            COLUMN.ravel() + 0.5 + across,
            ROW.ravel() + 0.5 + down,
            np.ones(ROW.size),
        )
        angles = reproject(crs, f"+proj=longlat {body}", x, y)
        return np.array(reproject(f"+proj=longlat {body}", f"+proj=geocent {body}", *angles, 0 * x))

    steps = ((1e-3, 0), (0, 1e-3))
    return [500 * np.linalg.norm(place(x, y) - place(-x, -y), axis=0).reshape(ROW.shape) for x, y in steps]


TALL, TURNED = (3e4, 0, 0, 0, -2e5, 9e6), (3e4, 4e4, 0, 4e4, -3e4, 2e6)
VARYING = [
    ("EPSG:3857", TALL, "+R=6378137"),
    ("EPSG:3857", TURNED, "+R=6378137"),
    ("EPSG:3395", TALL, "+ellps=WGS84"),
    ("EPSG:3994", TALL, "+ellps=WGS84"),
    ("+proj=merc +lat_ts=40 +y_0=1e6 +units=us-ft +ellps=clrk66", TALL, "+ellps=clrk66"),
    (f"+proj=merc +k=0.9 {MARS}", TURNED, MARS),
    (f"+proj=eqc +lat_ts=30 {MARS}", (3e4, 0, 0, 0, -2e5, 4e6), MARS),
    (f"+proj=longlat {MARS}", (2, 0, 0, 0, -3, 70), MARS),
    (f"+proj=longlat {MARS}", (0, 2, 0, 2, 0, 10), MARS),
    (f"+proj=longlat {MARS}", (1, 1, 0, 1, -1, 40), MARS),
]


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(("crs", "transform", "body"), VARYING)
def test_a_scale_that_varies_over_the_map(tmp_path, crs, transform, body):
    path = save_map(tmp_path / "a.tif", COLUMN, transform, crs, unit="km")
    for stage, metres in zip((WIDTH, HEIGHT), true_sizes(crs, transform, body), strict=True):
        assert_allclose(floatscope.process(path, stage, tile=16), metres / 1000, rtol=2e-5)


def test_it_holds_for_plain_shaders_crops_and_exports_to_hdf5(tmp_path, backend):
    path = save_map(tmp_path / "a.tif", COLUMN, TURNED, "EPSG:3857", unit="ft")
    expected = true_sizes("EPSG:3857", TURNED, "+R=6378137")[0] / 0.3048
    plain = "out float o; void main() { o = pixel_size.x; }"
    assert_allclose(floatscope.process(path, plain, backend=backend), expected, rtol=2e-5)
    cropped = floatscope.process(path, "crop:column=7,row=9,width=8,height=5", WIDTH, backend=backend)
    assert_allclose(cropped, expected[9:14, 7:15], rtol=2e-5)
    floatscope.export(path, tmp_path / "a.h5")
    assert_allclose(floatscope.process(tmp_path / "a.h5", WIDTH), expected, rtol=2e-5)


def test_distances_are_on_the_same_body(tmp_path):
    grid = load(save_map(tmp_path / "a.tif", ROW, (1, 0, 0, 0, -1, 10), f"+proj=longlat {MARS}")).header.grid
    lengths, unit = distances(grid, np.zeros(2), np.array([0.0, 3]))
    assert (lengths[1], unit) == (pytest.approx(np.radians(3) * 3396190), "m")


def test_a_preview_has_the_scale_of_its_own_rows(tmp_path):
    header = load(save_map(tmp_path / "a.tif", COLUMN, TURNED, "EPSG:3857", unit="km"))
    root = Plan({"source": header.source()}, compose(None, [WIDTH]).steps).root(1)
    with headless.processor(Settings()) as processor:
        preview = processor.values(root, root.whole)
    expected = true_sizes("EPSG:3857", TURNED, "+R=6378137")[0][::2, ::2] / 500
    assert_allclose(preview[0, ..., 0], expected, rtol=2e-5)


def test_workers_use_the_same_ground(tmp_path, client):
    path = save_map(tmp_path / "a.tif", terrain((40, 50)) * 1e4, TALL, "EPSG:3857", unit="ft")
    words = ["render", path, "-s", "slope", "--tile", 16, "-o", tmp_path / "out.npy"]
    assert main([*map(str, words), "--scheduler", client.scheduler.address]) == 0
    assert_close(np.load(tmp_path / "out.npy"), floatscope.process(path, "slope"))


@pytest.mark.parametrize("stage", ["hillshade", "sky_view", "openness", "curvature"])
def test_every_stage_measures_in_the_unit_of_the_heights(tmp_path, stage):
    heights = terrain((20, 30))
    path = save_map(tmp_path / "a.tif", heights, NEAR_THE_ORIGIN, "EPSG:2263", "m")
    assert_close(floatscope.process(path, stage), floatscope.process(heights, stage, pixel_size=10 * US_FOOT))


def test_curvature_names_the_one_unit(tmp_path):
    floatscope.export(
        save_map(tmp_path / "a.tif", ROW, NEAR_THE_ORIGIN, "EPSG:2263", "m"), tmp_path / "b.tif", "curvature"
    )
    assert load(tmp_path / "b.tif").header.unit == "m/m^2"


def test_a_later_stage_measures_in_the_unit_of_its_own_input(tmp_path):
    path = save_map(tmp_path / "a.tif", ROW, unit="km")
    assert_allclose(floatscope.process(path, "slope", WIDTH), 10)


def test_a_recipe_that_converts_by_hand_stays_right(tmp_path):
    path = save_map(tmp_path / "a.tif", COLUMN * 10 / 0.3048, unit="ft")
    slope, note = noted(path, "slope:z_factor=0.3048")
    assert_allclose(slope, 45, rtol=1e-5)
    assert "made once" in note
    slope, note = noted(path, "slope", pixel_size=10 / 0.3048)
    assert_allclose(slope, 45, rtol=1e-5)
    assert "taken to be in ft" in note
    slope, note = noted(path, "scale:factor=0.3048", "slope")
    assert_allclose(slope, 45, rtol=1e-5)
    assert "earlier step" in note
    assert_allclose(floatscope.process(path, "slope:z_factor=2"), np.degrees(np.arctan(2)), rtol=1e-5)


def test_a_pixel_size_replaces_the_scale_of_the_map(tmp_path):
    path = save_map(tmp_path / "a.tif", ROW, TALL, "EPSG:3857", unit="m")
    assert_allclose(floatscope.process(path, WIDTH, pixel_size=5), 5)


@pytest.mark.parametrize(
    ("transform", "crs", "unit", "stage", "words"),
    [
        (NORTH_UP, "+proj=utm +zone=33 +datum=WGS84 +units=km", None, "slope", "taken to be in km"),
        ((1e-3, 0, 8, 0, -1e-3, 47), None, None, "sky_view", "seems to be in degrees"),
        (None, None, "m", "hillshade", "no pixel size"),
        ((10, 0, 0, 0, -10, 8.4e6), "EPSG:3857", None, "slope:z_factor=2", "exaggerates"),
    ],
)
@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_what_is_left_open_gets_a_note(tmp_path, transform, crs, unit, stage, words):
    path = save_map(tmp_path / "a.tif", ROW, transform, crs, unit)
    assert words in noted(path, stage)[1]
    assert not noted(path, "laplacian")[1]


def test_a_code_whose_unit_is_not_known_is_not_called_metres(tmp_path, without):
    path = save_map(tmp_path / "a.tif", ROW, crs="EPSG:26729+5703")  # in feet, which its name does not say
    without("rasterio")
    assert load(path).header.grid.unit == ""
    assert "not known" in noted(path, "slope")[1]


def test_an_export_without_rasterio_states_its_unit(tmp_path, without):
    path = save_map(tmp_path / "a.asc", ROW, crs=None, driver="AAIGrid")
    (tmp_path / "a.prj").write_text(CRS.from_epsg(2263).to_wkt())
    without("rasterio")
    floatscope.export(path, tmp_path / "b.tif")
    assert load(tmp_path / "b.tif").header.grid.unit == "ft"


def test_the_codes_that_are_known_without_gdal_agree_with_it():
    with sqlite3.connect(Path(rasterio.env.PROJDataFinder().search(), "proj.db")) as registry:
        query = "select c.code, uom_code from {} c join axis using (coordinate_system_code)"
        query += " where c.auth_name = 'EPSG'"
        projected, vertical = (
            dict(registry.execute(query.format(kind))) for kind in ("projected_crs", "vertical_crs")
        )
    registry.close()
    assert {unit for code, unit in projected.items() if epsg.projected(int(code)).unit} == {9001}
    assert all(epsg.height_unit(int(code)) == unit for code, unit in vertical.items())
    for code in (3000, 3388, 3395, 3832, 3857, 3994, 4087, 5331, 5641):
        known, read = epsg.projected(code).projection, from_wkt(CRS.from_epsg(code).to_wkt()).projection
        assert tuple(known) == pytest.approx(tuple(read))


@pytest.mark.parametrize(
    ("unit", "metres"),
    [
        ("Meters", 1),
        ("masl", 1),
        ("m above sea level", 1),
        ("US_survey_feet", US_FOOT),
        ("Foot_US", US_FOOT),
        ("us-ft", US_FOOT),
        ("ft (US)", US_FOOT),
        ("um", 1e-6),
        ("uM", 0),
        ("mM", 0),
        ("m/s", 0),
        ("m s-1", 0),
    ],
)
def test_spellings(unit, metres):
    assert metres_in(unit) == metres


@pytest.mark.parametrize(
    ("crs", "x", "y", "said"),
    [
        ("EPSG:6933", 0, 6351419, "73%"),  # equal-area at 60°, true at 30°: cos 30° / cos 60°
        ("EPSG:3413", 0, 0, "3%"),  # its scale at the pole is 0.970
        (f"+proj=stere +lat_0=90 {MARS}", 2 * 3396190, 0, "50%"),  # twice too large at the equator
        ("EPSG:2263", 1e6, 2e5, None),
        ("EPSG:27700", 4e5, 3e5, None),
        ("+proj=ortho +datum=WGS84", 1e7, 1e7, None),  # off the Earth
        ('LOCAL_CS["site",UNIT["metre",1]]', 0, 0, None),
    ],
)
def test_a_projection_that_is_far_from_true_to_scale_gets_a_note(tmp_path, crs, x, y, said):
    path = save_map(tmp_path / "a.tif", COLUMN, (10, 0, x, 0, -10, y), crs)
    note = noted(path, "gaussian", "slope")[1]
    assert f"differ from the map's by up to {said}," in note if said else not note
    assert not noted(path, "gaussian")[1]
    assert not noted(path, "slope", pixel_size=10)[1]
