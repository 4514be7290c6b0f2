"""`paint` over other steps, and what its range and its legend follow."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw
from rasters import terrain, with_holes
from stages.painting import MODES
from stages.references import REFERENCES
from stages.trials import settled, spec

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import FloatscopeError
from floatscope.recipe import Recipe, dumps, loads, parse_spec

HILLS = with_holes(terrain((40, 50)))
SHADE = np.random.default_rng(0).random((40, 50)).astype(np.float32)
COLOUR = np.random.default_rng(1).random((40, 50, 3)).astype(np.float32)


def check(values, under, atol=1e-5, options=None, **given):
    expected = REFERENCES["paint"](values, under=under, **settled("paint", values, given))
    values, under = (from_array(one, colour=one.ndim == 3) for one in (values, under))
    chain = spec("paint", {"under": "ground", **given})
    actual = floatscope.process(values, chain, inputs={"ground": under}, **options or {})
    assert_allclose(actual, expected, rtol=0, atol=atol)


@pytest.mark.parametrize("mode", MODES)
def test_blend_modes(mode):
    check(COLOUR[::-1], COLOUR, mode=mode, opacity=0.7, range="-0.1,1.1")


@pytest.mark.parametrize("transparent", ["holes", "low", "fade"])
def test_holes_in_either_let_the_other_through(transparent, backend):
    under = with_holes(SHADE, seed=5)
    options = {"backend": backend, "tile": 16}
    check(HILLS, under, options=options, mode="multiply", transparent=transparent, range="295,310")


@pytest.mark.parametrize("gain", [4095, 1e-9, -1])
def test_what_is_no_shade_gets_percentiles_under_the_paint(gain):
    check(HILLS, SHADE * np.float32(gain), opacity=0.5, range="290,310")


def test_a_mask_colours_only_its_objects():
    painted = floatscope.process(
        SHADE, "threshold:level=0.999", "paint:under=source,colormap=red,transparent=low"
    )
    assert 0 < (SHADE > 0.999).sum() < 10  # so few that the percentiles meet
    assert_allclose(painted, np.where(SHADE[..., None] > 0.999, (1, 0, 0), SHADE[..., None]), atol=1e-6)


@pytest.mark.parametrize("given", [{}, {"range": "1000000000.25,1000000000.5"}])
def test_each_input_keeps_its_own_digits(given):
    check(1e9 + SHADE.astype(float), 5e8 + 7 * SHADE.astype(float)[::-1], mode="multiply", **given)
    check(1e9 + SHADE.astype(float), SHADE[::-1], mode="multiply", **given)


def test_one_range_serves_a_stack():
    stack = np.stack([SHADE, SHADE + 1])
    painted = floatscope.process(stack, "paint:range=minmax,colormap=gray", layer=0)
    assert_allclose(painted[..., 0], (SHADE - stack.min()) / np.ptp(stack), atol=1e-6)


def test_painted_colours_are_taken_as_they_are(tmp_path):
    once = floatscope.process(HILLS, "paint:range=250,350")
    assert_allclose(floatscope.process(HILLS, "paint:range=250,350", "paint"), once, atol=1e-6)
    with pytest.warns(RuntimeWarning, match="changes nothing"):
        floatscope.export(HILLS, tmp_path / "a.png", "paint:range=250,350", stretch="log")
    picture = np.asarray(Image.open(tmp_path / "a.png"))
    assert_array_equal(picture[..., 3] == 0, np.isnan(HILLS))
    assert_allclose(picture[~np.isnan(HILLS)][:, :3], 255 * once[~np.isnan(HILLS)], atol=0.501)


def test_each_paint_has_its_own_colormap_whatever_the_displays():
    chain = "paint:colormap=magma,name=a", "expression:formula=v * colormap(0.0).r"
    plain = floatscope.process(HILLS, "paint:colormap=magma")
    assert_allclose(floatscope.process(HILLS, *chain, colormap="gray_r"), plain, atol=1e-6)


@pytest.mark.parametrize("text", ["range=2%,98%", "range=(2%,98%)", "range=[2%, 98%]", 'range="2%,98%"'])
def test_a_range_is_written_as_for_the_display(text):
    step = parse_spec(f"paint:{text},opacity=0.5")
    assert step.values == {"range": "2%,98%", "opacity": 0.5}
    assert loads(dumps(Recipe((step,)))).steps[0].value("range") == "2%,98%"


@pytest.mark.parametrize(
    ("text", "message"),
    [("range=5,1", "falls"), ("range=wide", "none of minmax"), ("colormap=virdis", "viridis")],
)
def test_bad_values_are_named(text, message):
    with pytest.raises(FloatscopeError, match=message):
        floatscope.process(HILLS, f"paint:{text}")


def test_on_dask_it_needs_numbers():
    chunks = pytest.importorskip("dask.array").from_array(SHADE, 16)
    with pytest.raises(FloatscopeError, match="Give range in numbers"):
        floatscope.process(chunks, "paint")
    assert_array_equal(
        floatscope.process(chunks, "paint:range=0,1"), floatscope.process(SHADE, "paint:range=0,1")
    )


def test_an_export_has_a_bar_in_true_units_for_each_paint(monkeypatch, tmp_path):
    texts, draw = [], ImageDraw.ImageDraw.text
    monkeypatch.setattr(
        ImageDraw.ImageDraw,
        "text",
        lambda self, at, text, *rest: (texts.append(text), draw(self, at, text, *rest)),
    )
    heights = 1e9 + np.linspace(0, 40, 600) * np.ones((50, 1))
    chain = "paint:range=minmax,colormap=red,name=tint", "slope:input=source", "paint:under=tint,range=0,60"
    floatscope.export(heights, tmp_path / "a.png", *chain, "flip", colour_bar=True)
    assert texts[:6] == ["value", *(str(10**9 + step) for step in range(0, 50, 10))]
    assert texts[6:] == ["slope (deg)", *map(str, range(0, 70, 10))]
    strip = np.asarray(Image.open(tmp_path / "a.png"))[50:, :, :3]
    assert (strip == (255, 0, 0)).all(axis=2).any()
