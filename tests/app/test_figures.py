"""Figures, contact sheets and marks on pictures, read back with pypdf, an XML parser and Pillow."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
import rasterio
from astropy.io import fits
from astropy.wcs import WCS
from maps import NORTH_UP, save_map, turned
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw
from rasterio import warp
from rasters import terrain
from scipy import ndimage
from skies import save_sky

import floatscope
from floatscope.cli import main
from floatscope.recipe import load_recipe

HILLS = terrain((40, 60))
TITLE = r"$\frac{a$ <b>50%</b> & _x^2 µm"
SVG = "{http://www.w3.org/2000/svg}"


def plain(folder, data, *stages, **options):
    floatscope.export(data, folder / "plain.png", *stages, **options)
    with Image.open(folder / "plain.png") as image:
        return np.asarray(image)


class Svg:
    def __init__(self, folder, data, *stages, **options):
        floatscope.export(data, folder / "a.svg", *stages, **options)
        self.root = ElementTree.parse(folder / "a.svg").getroot()
        self.texts = [one.text for one in self.root.iter(f"{SVG}text")]
        self.image = self.part("picture")
        across, _, _, down, left, top = map(float, re.findall(r"[-\d.e]+", self.image.get("transform")))
        self.to_pixels = lambda x, y: ((x - left) / across, (y - top) / down)

    def part(self, name):
        return self.root.find(f".//*[@id='{name}']")

    def pixels(self):
        (link,) = (value for key, value in self.image.items() if key.endswith("href"))
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(link.partition(",")[2]))))

    def ticks(self, axis):
        """Each one's number, and the picture's (column, row) at which it stands."""
        groups = (
            one for one in self.part("axes_1").iter(f"{SVG}g") if one.get("id", "").startswith(f"{axis}tick")
        )
        marks = [(one.find(f".//{SVG}text").text, one.find(f".//{SVG}use")) for one in groups]
        assert len(marks) > 1
        return [
            (float(text.replace("−", "-")), self.to_pixels(float(mark.get("x")), float(mark.get("y"))))
            for text, mark in marks
        ]

    def outline(self, name):
        numbers = re.findall(r"[-\d.]+", self.part(name).find(f"{SVG}path").get("d"))
        return np.array(numbers, float).reshape(-1, 2)

    def bearing(self, name):
        """Of an arrow, in degrees clockwise from the top of the page."""
        tip, *_ = points = self.outline(f"arrow {name}")
        x, y = tip - points[3:5].mean(axis=0)
        return np.degrees(np.arctan2(x, -y))


def test_a_pdf_has_its_width_its_text_and_the_plain_export(tmp_path):
    source = save_map(tmp_path / "in.tif", HILLS, unit="m")
    assert (
        main(["render", str(source), "--title", TITLE, "--figure-width", "89", "-o", str(tmp_path / "a.pdf")])
        == 0
    )
    (page,) = pypdf.PdfReader(tmp_path / "a.pdf").pages
    assert page.mediabox.width / 72 * 25.4 == pytest.approx(89)
    for text in (TITLE, "Easting (m)", "Northing (m)", "500200", "value (m)"):
        assert text in page.extract_text()
    (picture,) = (one.image for one in page.images if one.image.size == (60, 40))
    assert_array_equal(picture.convert("RGBA"), plain(tmp_path, source))
    assert load_recipe(tmp_path / "a.pdf").export == {"title": TITLE, "figure": True, "figure_width": 89}


def test_a_png_has_its_dots_and_the_plain_export_at_that_size(tmp_path):
    look = {"colormap": "red", "range": (0, 400)}  # no text or bar is as large and as red
    floatscope.export(HILLS, tmp_path / "a.png", figure=True, figure_width=101.6, dpi=150, **look)
    with Image.open(tmp_path / "a.png") as image:
        assert (image.width, image.info["dpi"]) == (600, pytest.approx((150, 150), abs=0.02))
        page = np.asarray(image)
    labels, _ = ndimage.label(page[..., 0].astype(int) - page[..., 1] > 100)
    picture = max((page[place] for place in ndimage.find_objects(labels)), key=np.size)
    assert picture.shape[1] / picture.shape[0] == pytest.approx(1.5, abs=0.01)
    assert_array_equal(picture, plain(tmp_path, HILLS, output_size=picture.shape[1::-1], **look))


@pytest.mark.parametrize(
    "transform", [NORTH_UP, turned(0, mirrored=True), turned(30), (-10, 0, 5e5, 0, -10, 5e6)]
)
def test_ticks_stand_where_their_coordinates_are(transform, tmp_path):
    source = save_map(tmp_path / "in.tif", HILLS, transform)
    figure = Svg(tmp_path, source, title=TITLE)
    assert TITLE in figure.texts
    floatscope.export(source, tmp_path / "plain.tif", picture=True)
    with rasterio.open(tmp_path / "plain.tif") as file:
        assert_array_equal(figure.pixels(), np.moveaxis(file.read(), 0, -1))
        for index, axis in enumerate("xy"):
            for value, pixel in figure.ticks(axis):
                assert (file.transform @ pixel)[index] == pytest.approx(value, abs=0.05)


def test_a_specimen_is_in_microns_with_a_true_scale_bar_and_no_north(tmp_path):
    figure = Svg(tmp_path, HILLS, pixel_size="2e-7m", scale_bar=True)
    assert {"x (µm)", "y (µm)", "2 µm"} <= set(figure.texts)
    assert "N" not in figure.texts
    assert_allclose(
        *zip(*((value, 0.2 * (column - 0.5)) for value, (column, _) in figure.ticks("x")), strict=True),
        atol=1e-3,
    )
    assert np.ptp(figure.to_pixels(*figure.outline("scale bar").T)[0]) == pytest.approx(10, abs=1e-3)


def test_the_arrow_points_to_true_north(tmp_path):
    assert Svg(tmp_path, save_map(tmp_path / "a.tif", HILLS, turned(30))).bearing("N") == pytest.approx(
        30, abs=0.1
    )
    # In the Antarctic's projection, north lies away from the origin.
    (x,), (y,) = warp.transform("EPSG:4326", "EPSG:3031", [120], [-75])
    polar = save_map(tmp_path / "b.tif", HILLS, (10, 0, x, 0, -10, y), "EPSG:3031")
    assert Svg(tmp_path, polar).bearing("N") == pytest.approx(120, abs=0.1)
    around_the_pole = save_map(tmp_path / "c.tif", HILLS, (10, 0, -250, 0, -10, 150), "EPSG:3031")
    assert "N" not in Svg(tmp_path, around_the_pole).texts


def test_the_sky_has_ra_and_dec_and_a_compass(tmp_path):
    source = save_sky(tmp_path / "in.fits", HILLS, 20)
    figure = Svg(tmp_path, source, "crop:column=5")
    assert {"RA", "Dec"} <= set(figure.texts)
    assert any(text.startswith("16ʰ41ᵐ") for text in figure.texts)
    assert any(text.startswith("36°") for text in figure.texts)
    assert_array_equal(figure.pixels(), plain(tmp_path, source, "crop:column=5"))
    wcs = WCS(fits.getheader(source))
    for name, step in (("N", (0, 1e-3)), ("E", (1e-3, 0))):
        x, y = wcs.all_world2pix(wcs.all_pix2world([(32, 20)], 0) + step, 0)[0] - (32, 20)
        assert figure.bearing(name) == pytest.approx(np.degrees(np.arctan2(x, y)), abs=0.1)


def test_each_painted_step_has_a_labelled_bar(tmp_path):
    source = save_map(tmp_path / "in.tif", HILLS, unit="m")
    stages = (
        "paint:name=tint,range=(280,320)",
        "slope:input=source",
        "paint:under=tint,range=(0,45),opacity=0.5",
    )
    figure = Svg(tmp_path, source, *stages)
    assert {"280", "320", "40"} <= set(figure.texts)
    assert [text for text in figure.texts if text.startswith(("value", "slope"))] == [
        "value (m)",
        "slope (deg)",
    ]
    assert_array_equal(figure.pixels(), plain(tmp_path, source, *stages))


def test_each_channel_of_a_composite_has_one(tmp_path):
    tints = '{ colour = "#00ff00", range = "0,700" }, { colour = "#ff00ff", range = "0,9000" }'
    figure = Svg(tmp_path, np.stack([HILLS, HILLS]), recipe=f"version = 1\n[display]\ncomposite = [{tints}]")
    assert {"layer 0", "layer 1", "600", "8000"} <= set(figure.texts)


def test_a_surface_has_a_bar_and_no_axes(tmp_path):
    look = {"surface": "tilt=50", "output_size": "120x80"}
    figure = Svg(tmp_path, HILLS, **look)
    assert "value" in figure.texts
    assert "column (px)" not in figure.texts
    assert_array_equal(figure.pixels(), plain(tmp_path, HILLS, **look))


@pytest.fixture
def written(monkeypatch):
    """Every text that Pillow draws, with its place."""
    texts, draw = {}, ImageDraw.ImageDraw.text
    monkeypatch.setattr(
        ImageDraw.ImageDraw, "text", lambda *given: (texts.setdefault(given[2], given[1]), draw(*given))
    )
    return texts


@pytest.mark.parametrize(
    ("options", "label", "length"), [({"pixel_size": "0.5um"}, "5 µm", 100), ({}, "10 px", 100)]
)
def test_a_scale_bar_inside_is_as_long_as_it_says(options, label, length, written, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((40, 60)))
    words = [f"--pixel-size={size}" for size in options.values()] + ["--range=0,1", "--output-size=600"]
    assert (
        main(
            [
                "render",
                "--scale-bar",
                "inside",
                str(tmp_path / "in.npy"),
                *words,
                "-o",
                str(tmp_path / "a.png"),
            ]
        )
        == 0
    )
    with Image.open(tmp_path / "a.png") as image:
        white = (np.asarray(image) == 255).all(axis=2)
    assert (white.shape, list(written), white.sum(axis=1).max()) == ((400, 600), [label], length)


def test_a_sheet_of_the_camera_has_its_views(tmp_path):
    floatscope.export(HILLS, tmp_path / "a.png", sweep="surface.tilt=0:70:2", output_size="180x120")
    with Image.open(tmp_path / "a.png") as image:
        from_above, aslant = ndimage.find_objects(
            ndimage.label(np.ptp(np.asarray(image)[..., :3], axis=2) > 30)[0]
        )[:2]
    assert from_above[0].start < aslant[0].start < aslant[0].stop < from_above[0].stop


def test_a_contact_sheet_has_each_picture_over_its_values(written, tmp_path):
    sweep = ["gaussian.sigma=1:2:3", "hillshade.azimuth=90:270:2"]
    look = {"range": (0, 1), "output_size": 120}
    floatscope.export(HILLS, tmp_path / "a.png", "gaussian", "hillshade", sweep=sweep, title=TITLE, **look)
    with Image.open(tmp_path / "a.png") as image:
        sheet = np.asarray(image)
    labels, _ = ndimage.label(np.ptp(sheet[..., :3], axis=2) > 0)  # viridis has no grey
    cells = ndimage.find_objects(labels)
    values = [(sigma, azimuth) for azimuth in (90, 270) for sigma in (1, 1.5, 2)]
    for (rows, columns), (sigma, azimuth) in zip(cells, values, strict=True):
        stages = f"gaussian:sigma={sigma}", f"hillshade:azimuth={azimuth}"
        assert_array_equal(sheet[rows, columns], plain(tmp_path, HILLS, *stages, **look))
        assert columns.start < written[f"sigma = {sigma:.1f} px"][0] < columns.stop
        assert 0 < written[f"azimuth = {azimuth}°"][1] - rows.stop < 40
    assert TITLE in written
    floatscope.export(HILLS, tmp_path / "again.png", recipe=tmp_path / "a.png")
    assert (tmp_path / "again.png").read_bytes() == (tmp_path / "a.png").read_bytes()


def test_holes_do_not_look_like_zero_on_a_symmetric_range(tmp_path):
    change = np.zeros((20, 20), "f4")
    change[0, :2], change[5:15, 5:15] = (-1, 1), np.nan
    floatscope.export(change, tmp_path / "a.png", range="symmetric", figure=True, dpi=60)
    with Image.open(tmp_path / "a.png") as image:
        assert image.getpixel((image.width * 9 // 20, image.height * 9 // 20))[:3] == (180, 180, 180)


def test_labels_make_a_figure_with_no_bar(tmp_path):
    floatscope.export(np.eye(9), tmp_path / "a.pdf", "label")
    assert len(pypdf.PdfReader(tmp_path / "a.pdf").pages[0].images) == 1
