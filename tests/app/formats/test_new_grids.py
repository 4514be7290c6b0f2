"""After a change of grid, an export and the readout put every pixel where its source had it."""

from dataclasses import replace

import h5py
import numpy as np
import OpenEXR
import pytest
import rasterio
import tifffile
from astropy.io import fits
from astropy.wcs import WCS
from maps import ROW, save_map
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.transform import RPCTransformer

from floatscope.data import coordinates
from floatscope.formats import load, write_all
from floatscope.gl import Affine, Axis, Descriptor, Grid

pytestmark = [
    pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning"),
    pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning"),
]

COS, SIN = np.cos(0.5), np.sin(0.5)
MAPS = {  # from a 9 × 6 raster's pixels to its 30 × 20 source's
    "crop": Affine.shift(4, 7),
    "bin": Affine(3, 0, 2, 0, 3, 1),
    "stretch": Affine(0.7, 0, 0, 0, 1.5, 0),
    "mirror": Affine(-1, 0, 30, 0, 1, 0),
    "quarter turn": Affine(0, -2, 30, 2, 0, 0),
    "turn": Affine(COS, -SIN, 9.3, SIN, COS, 2.1),
}
PIXELS = np.array([(0, 0), (8, 0), (3, 5), (8, 5)], float)
on_each_grid = pytest.mark.parametrize("to_source", MAPS.values(), ids=MAPS)


def in_source(to_source):
    return np.transpose(to_source(*(PIXELS + 0.5).T)) - 0.5


def regridded(path, to_source):
    return load(path).header.regridded(9, 6, to_source)


@pytest.fixture
def rewritten(export):
    def run(path, to_source, name=None):
        header = regridded(path, to_source)
        return export(name or f"out{path.suffix}", header, np.zeros(header.shape))

    return run


SKY = {
    "CTYPE1": "RA---TAN",
    "CTYPE2": "DEC--TAN",
    "CRVAL1": 150.0,
    "CRVAL2": 60.0,
    "CRPIX1": 9.5,
    "CRPIX2": 4,
}
STEPS = {"CDELT1": -1e-3, "CDELT2": 2e-3}
CD = {"CD1_1": -1e-3, "CD1_2": 2e-4, "CD2_1": 3e-4, "CD2_2": 1e-3}
SIP = {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "A_ORDER": 3, "B_ORDER": 2, "A_2_0": 1e-3}
SIP |= {"A_1_2": 2e-4, "B_1_1": -2e-3, "B_0_2": 1e-3}
HEADERS = {
    "CDELT": SKY | STEPS,
    "CROTA": SKY | STEPS | {"CROTA2": 25.0},
    "latitude first": SKY
    | STEPS
    | {"CTYPE1": "DEC--TAN", "CTYPE2": "RA---TAN", "CRVAL1": 50.0, "CROTA1": 9.0},
    "PC": SKY | STEPS | {"PC1_2": 0.3, "PC2_1": -0.2},
    "old PC": SKY | STEPS | {"PC001002": 0.3, "PC002001": -0.2},
    "CD": SKY | CD,
    "CD and CDELT": SKY | CD | STEPS | {"CROTA2": 3.0},
    "SIP": SKY | CD | SIP,
    "linear": {"CTYPE1": "X", "CTYPE2": "Y", "CUNIT1": "mm", "CUNIT2": "mm", "CDELT1": 2.0, "CDELT2": 2.0},
}


@on_each_grid
@pytest.mark.parametrize("cards", HEADERS.values(), ids=HEADERS)
def test_a_wcs(tmp_path, rewritten, cards, to_source):
    fits.writeto(path := tmp_path / "in.fits", ROW, fits.Header(cards))
    out = rewritten(path, to_source)
    expected = WCS(fits.getheader(path)).all_pix2world(in_source(to_source), 0)
    assert_allclose(WCS(fits.getheader(out)).all_pix2world(PIXELS, 0), expected, rtol=0, atol=1e-10)
    shown, reopened = coordinates.world(regridded(path, to_source)), coordinates.world(load(out).header)
    assert shown.texts(3, 5) == reopened.texts(3, 5)
    assert_allclose(shown.locate(*shown.texts(3, 5)), (3, 5), atol=0.1)


@on_each_grid
def test_alternate_systems_inverse_sip_and_iraf(tmp_path, rewritten, to_source):
    cards = SKY | CD | SIP | {"AP_ORDER": 2, "BP_ORDER": 2, "AP_2_0": -1e-3, "BP_1_1": 2e-3}
    cards |= {"LTV1": -5.0, "LTM1_1": 0.5, "LTM2_2": 1.0, "DATASEC": "[1:28,1:20]", "XPIXSZ": 4.0}
    fits.writeto(path := tmp_path / "in.fits", ROW, fits.Header(cards))
    old, new = fits.getheader(path), fits.getheader(rewritten(path, to_source))
    offsets = PIXELS + 1 - (new["CRPIX1"], new["CRPIX2"]), in_source(to_source) + 1 - (9.5, 4)
    there, here = WCS(old).sip_foc2pix(offsets[1], 1), WCS(new).sip_foc2pix(offsets[0], 1)
    assert_allclose(np.transpose(to_source(*(here - 0.5).T)) + 0.5, there, atol=1e-9)
    physical = (in_source(to_source) + 1 - (-5, 0)) / (0.5, 1)
    scales = [[new.get(f"LTM{i}_{j}", 0) for j in (1, 2)] for i in (1, 2)]
    assert_allclose(
        physical @ np.transpose(scales) + (new["LTV1"], new.get("LTV2", 0)), PIXELS + 1, atol=1e-9
    )
    assert "DATASEC" not in new
    assert new["XPIXSZ"] == pytest.approx(4 * np.hypot(to_source.a, to_source.d))

    cards = SKY | CD | {"CTYPE1B": "X", "CTYPE2B": "Y", "CDELT1B": 3.0, "CRPIX2B": 7.0}
    fits.writeto(path, ROW, fits.Header(cards), overwrite=True)
    old, new = (WCS(fits.getheader(one), key="B") for one in (path, rewritten(path, to_source)))
    assert_allclose(new.all_pix2world(PIXELS, 0), old.all_pix2world(in_source(to_source), 0), atol=1e-9)


@on_each_grid
@pytest.mark.filterwarnings("ignore::astropy.io.fits.verify.VerifyWarning")
def test_a_plate_solution(shared_data, rewritten, to_source):
    path = shared_data / "fits_dss.fits.gz"
    new = WCS(fits.getheader(rewritten(path, to_source, "out.fits"))).pixel_to_world(*PIXELS.T)
    old = WCS(fits.getheader(path)).pixel_to_world(*in_source(to_source).T)
    assert new.separation(old).arcsec.max() < 1e-5


@pytest.mark.parametrize("picked", [range(2, 9, 3), range(4, 5), range(3, 10)])
@pytest.mark.parametrize(
    "cards",
    [
        STEPS | {"CTYPE3": "VRAD", "CUNIT3": "km/s", "CDELT3": 0.5},
        CD | {"CTYPE3": "WAVE-LOG", "CUNIT3": "nm", "CD3_3": 40.0},
    ],
)
def test_a_spectral_axis_after_a_selection(tmp_path, export, cards, picked):
    cards = SKY | cards | {"CRVAL3": 500.0, "CRPIX3": 3.0, "CTYPE4": "STOKES", "CRVAL4": 2.0, "CRPIX4": 1.0}
    fits.writeto(path := tmp_path / "in.fits", np.zeros((1, 10, 20, 30)), fits.Header(cards))
    header = regridded(path, MAPS["turn"])
    header = replace(header, stack=(header.stack[0].selected(picked),))
    out = export("out.fits", header, np.zeros(header.shape))
    assert fits.getdata(out).shape == (1, len(picked), 6, 9)
    x, y = in_source(MAPS["turn"])[2]
    assert_allclose(
        WCS(fits.getheader(out)).all_pix2world(3, 5, np.arange(len(picked)), 0, 0),
        WCS(fits.getheader(path)).all_pix2world(x, y, np.array(picked), 0, 0),
        rtol=1e-12,
    )


@pytest.mark.parametrize("name", ["a.fits", "a.tif", "a.ome.tif", "a.h5"])
def test_uneven_coordinates_after_a_selection(export, name):
    axis = Axis("z", 6, unit="µm").at([0, 1, 3, 7, 15, 31])
    header = load(
        export(name, Descriptor(6, 9, (axis,), grid=Grid((1, 1), "µm")), np.zeros((6, 6, 9)))
    ).header
    header = replace(header, stack=(header.stack[0].selected(range(1, 6, 2)),))
    (found,) = load(export(f"out.{name}", header, np.zeros(header.shape))).header.stack
    assert_allclose(found.positions, [1, 7, 31])


@on_each_grid
@pytest.mark.parametrize("name", ["out.tif", "out.h5"])
def test_a_map(tmp_path, rewritten, to_source, name):
    with rasterio.open(path := save_map(tmp_path / "in.tif", ROW), "r+") as file:
        file.update_tags(AREA_OR_POINT="Point")
    with rasterio.open(path) as file:
        expected = file.transform @ rasterio.Affine(*to_source)
    grid = load(rewritten(path, to_source, name)).header.grid
    assert_allclose(grid.transform, expected[:6], rtol=1e-14)
    assert_allclose(grid.pixel_size, (np.hypot(expected.a, expected.d), np.hypot(expected.b, expected.e)))
    assert grid.crs == "EPSG:32633"


@on_each_grid
@pytest.mark.parametrize("kind", ["Area", "Point"])
def test_control_points(tmp_path, rewritten, to_source, kind):
    points = [GroundControlPoint(row, column, column, -row) for row, column in ((0, 0), (20, 3), (5, 30))]
    with rasterio.open(
        path := tmp_path / "in.tif", "w", "GTiff", 30, 20, 1, "EPSG:4326", dtype="uint8", gcps=points
    ) as file:
        file.update_tags(AREA_OR_POINT=kind)
    with rasterio.open(path) as old, rasterio.open(rewritten(path, to_source)) as new:
        found = [(*to_source(point.col, point.row), point.x) for point in new.gcps[0]]
        assert_allclose(found, [(point.col, point.row, point.x) for point in old.gcps[0]], atol=1e-9)


def with_rpcs(path, line_denominator):
    one, line, sample = ([*start, *[0] * 17] for start in ([1, 0, 0], [0, 0.1, -1], [0, 1, 0.2]))
    rpcs = RPC(0, 100, 50, 1, [1, line_denominator, *one[2:]], line, 10, 10, 10, 1, one, sample, 15, 15)
    return save_map(path, ROW, None, None, rpcs=rpcs)


@on_each_grid
def test_rpcs(tmp_path, rewritten, to_source):
    def pixel(path):
        with rasterio.open(path) as file, RPCTransformer(file.rpcs) as transformer:
            return transformer.rowcol(10.2, 50.1, op=float)[::-1]

    path = with_rpcs(tmp_path / "in.tif", 0 if to_source is MAPS["turn"] else 0.1)
    assert_allclose(to_source(*pixel(rewritten(path, to_source))), pixel(path))


def test_rpcs_that_cannot_turn_are_dropped_with_a_note(tmp_path):
    header = regridded(with_rpcs(tmp_path / "in.tif", 0.1), MAPS["turn"])
    (note,) = write_all([(tmp_path / "out.tif", header, [np.zeros((6, 9, 1))])], recipe="")
    assert note.startswith("out.tif: It has no RPCs")
    with rasterio.open(tmp_path / "out.tif") as file:
        assert file.rpcs is None


@on_each_grid
@pytest.mark.parametrize("name", ["out.tif", "out.ome.tif", "out.h5", "out.fits"])
def test_a_specimen_keeps_its_scale_and_origin(tmp_path, rewritten, to_source, name):
    said = {"unit": "um", "xorigin": 4, "yorigin": 2}
    tifffile.imwrite(
        path := tmp_path / "in.tif", ROW.astype("f4"), imagej=True, resolution=(4, 4), metadata=said
    )
    shown = coordinates.world(regridded(path, to_source))
    texts = [list(map(float, shown.texts(*pixel))) for pixel in PIXELS]
    assert_allclose(texts, (in_source(to_source) - (4, 2)) / 4, atol=0.006)
    header = load(rewritten(path, to_source, name)).header
    a, b, _, d, e, _ = to_source
    assert_allclose(header.grid.pixel_size, np.hypot((a, b), (d, e)) / 4, rtol=1e-6)
    reopened = coordinates.world(header)
    assert_allclose(to_source(*np.add(reopened.locate("1", "-2"), 0.5)), (8.5, -5.5), rtol=1e-6)
    assert_allclose(to_source(*np.add(coordinates.zero_pixel(header), 0.5)), (4.5, 2.5))


def save_exr(path, values, corner, display=((0, 0), (59, 39)), **said):
    windows = {"dataWindow": (corner, np.add(corner, values.shape[::-1]) - 1), "displayWindow": display}
    said |= {name: tuple(np.array(one, "i4") for one in box) for name, box in windows.items()}
    OpenEXR.File(said, {"Y": values.astype("f4")}).write(str(path))
    return path


@pytest.mark.parametrize(
    ("to_source", "corner", "size", "ratio"),
    [
        (Affine(2, 0, 0, 0, 2, 0), (5, 3), (30, 20), 2),
        (Affine(-1, 0, 30, 0, 1, 0), (20, 6), (60, 40), 2),
        (Affine(0, -1, 30, 1, 0, 0), (6, 20), (40, 60), 0.5),
    ],
)
def test_exr_windows(tmp_path, rewritten, to_source, corner, size, ratio):
    path = save_exr(tmp_path / "in.exr", ROW, (10, 6), pixelAspectRatio=2.0)
    with OpenEXR.File(str(rewritten(path, to_source))) as file:
        assert_array_equal(file.header()["dataWindow"], (corner, np.add(corner, (8, 5))))
        assert_array_equal(file.header()["displayWindow"], ((0, 0), np.subtract(size, 1)))
        assert file.header()["pixelAspectRatio"] == ratio


def test_an_exr_sequence_lies_in_its_display_window(tmp_path, export):
    (folder := tmp_path / "shot").mkdir()
    expected = np.full((3, 40, 62), np.nan)
    for frame, (left, top, values) in enumerate([(10, 6, ROW), (-2, 20, ROW + 1), (50, 0, ROW[:7, :4])]):
        save_exr(folder / f"{frame}.exr", values, (left, top))
        expected[frame, top:, left + 2 :][: len(values), : values.shape[1]] = values
    dataset = load(folder)
    assert_array_equal(dataset, expected)
    assert_array_equal(dataset.read(1, slice(1, 40, 4), slice(3, 62, 4))[..., 0], expected[1, 1::4, 3::4])
    with OpenEXR.File(str(export("out.exr", dataset))) as file:
        assert_array_equal(file.header()["dataWindow"], ((-2, 0), (59, 39)))
    assert_array_equal(load(folder / "0.exr"), ROW)


@pytest.mark.parametrize("names", [("dx", "dy"), ("a", "b", "c"), ("xx", "xy", "yx", "yy")])
@pytest.mark.parametrize("stack", [(), (Axis("time", 2),), (Axis("channel", 2),)])
@pytest.mark.parametrize("name", ["a.tif", "map.tif", "a.ome.tif", "a.fits", "a.h5"])
def test_named_channels_come_back_as_named_layers(export, name, stack, names):
    grid = Grid.from_transform((2, 0, 0, 0, -2, 0), "EPSG:32633") if name == "map.tif" else Grid()
    header = Descriptor(11, 9, stack, len(names), grid=grid, channel_names=names)
    values = np.random.default_rng(0).random(header.shape, np.float32)
    found = load(export(name, header, values))
    assert_array_equal(found, np.moveaxis(values, -1, -3))
    assert found.header.stack[-1].labels == names


def test_other_programs_see_the_channels_names(export):
    header = Descriptor(300, 9, channels=4, channel_names=(names := ("xx", "xy", "yx", "yy")))
    values = np.random.default_rng(0).random(header.shape, np.float32)
    on_map = replace(header, grid=Grid.from_transform((2, 0, 0, 0, -2, 0), "EPSG:32633"))
    with rasterio.open(export("map.tif", on_map, values)) as file:
        assert file.descriptions == names
        assert rasterio.enums.ColorInterp.alpha not in file.colorinterp
    with tifffile.TiffFile(export("a.tif", header, values)) as file:
        assert file.imagej_metadata["Labels"] == list(names)
    with h5py.File(export("a.h5", header, values)) as file:
        assert tuple(file["data"].dims[0][0].asstr()) == names
    assert fits.getheader(export("a.fits", header, values))["LABEL2"] == "xy"
    assert_array_equal(
        OpenEXR.File(str(export("a.exr", header, values))).channels()["yx"].pixels, values[..., 2]
    )
    assert_array_equal(np.load(export("a.npy", header, values)), values)
    assert_array_equal(
        np.loadtxt(export("a.csv", header, values), "f4", delimiter=",").ravel(), values.ravel()
    )
