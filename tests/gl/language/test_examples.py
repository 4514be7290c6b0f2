"""The templates, the examples and the include library, against NumPy."""

import colorsys
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rasters import assert_close, terrain, with_holes
from scipy import ndimage

import floatscope
from floatscope import shaders
from floatscope.gl.language import parser

EXAMPLES, TEMPLATES = shaders.ROOT / "examples", shaders.ROOT / "templates"
CLEAN = terrain((37, 50)) - 300
VALUES = with_holes(CLEAN)
RGB = np.random.default_rng(0).random((9, 14, 3), np.float32)
CROSS = [(0, 1), (0, -1), (1, 0), (-1, 0)]


def rises(values, offsets):
    """From each pixel to its neighbours, and 0 where either is not finite."""
    padded, (rows, columns) = np.pad(values.astype(float), 1, "symmetric"), values.shape
    with np.errstate(invalid="ignore"):
        found = np.array([padded[1 + y : 1 + y + rows, 1 + x : 1 + x + columns] - values for y, x in offsets])
    return np.where(np.isfinite(found), found, 0)


def scalar(include, expression, values=CLEAN, halo=1, **options):
    stage = f"#include <{include}.glsl>\n// halo: {halo}\nfloat process(ivec2 p) {{ return {expression}; }}"
    return floatscope.process(values, stage, tile=16, **options)


def colour(expression, values=RGB):
    stage = "#include <colour_spaces.glsl>\n"
    stage += f"vec3 process(ivec2 p) {{ vec3 c = colour_at(p); return {expression}; }}"
    return floatscope.process(values, stage, colour=True)


@pytest.mark.parametrize("path", sorted(TEMPLATES.glob("*.glsl")), ids=lambda path: path.stem)
def test_a_template_runs_and_keeps_the_holes(path, backend):
    result = floatscope.process(VALUES, path, backend=backend).reshape(*VALUES.shape, -1)
    np.testing.assert_array_equal(np.isfinite(result[..., 0]), np.isfinite(VALUES))
    assert np.ptp(result[np.isfinite(result)]) > 1


def test_ruggedness(backend):
    around = rises(VALUES, [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    expected = np.where(np.isfinite(VALUES), np.sqrt((around**2).sum(0)), VALUES)
    assert_close(floatscope.process(VALUES, EXAMPLES / "ruggedness.glsl", backend=backend, tile=16), expected)


def test_saturate_red(backend):
    expected = RGB.copy()
    expected[..., 0] = RGB.max()
    assert_close(
        floatscope.process(RGB, EXAMPLES / "saturate_red.glsl", colour=True, backend=backend), expected
    )


def test_tile_extremes(backend):
    values = VALUES.copy()
    values[16:32, 16:32] = np.nan
    padded = np.pad(np.where(np.isfinite(values), values, np.nan), ((0, 11), (0, 14)), constant_values=np.nan)
    tiles = padded.reshape(3, 16, 4, 16)
    low, high = np.fmin.reduce(tiles, (1, 3)), np.fmax.reduce(tiles, (1, 3))
    done = floatscope.submit(values, EXAMPLES / "tile_extremes.glsl", backend=backend, tile=24).result()
    np.testing.assert_array_equal(done.buffers["tiles"]["low"], low.ravel())
    np.testing.assert_array_equal(done.buffers["tiles"]["high"], high.ravel())
    spans = (high - low).repeat(16, 0).repeat(16, 1)[:37, :50]
    np.testing.assert_array_equal(done.values, np.where(np.isfinite(values), spans, values))


def test_count_above(backend):
    done = floatscope.submit(VALUES, f"{EXAMPLES}/count_above.glsl:threshold=2", backend=backend).result()
    assert done.buffers["count"] == (VALUES > 2).sum()


def test_anisotropic_diffusion(backend):
    expected = VALUES.astype(float)
    for _ in range(7):
        around = rises(expected, CROSS)
        expected += 0.2 * (around / (1 + (around / 1.5) ** 2)).sum(0)
    spec = f"{EXAMPLES}/anisotropic_diffusion.glsl:steps=7,edge=1.5"
    assert_close(floatscope.process(VALUES, spec, backend=backend, tile=32), expected)


def test_bilinear(backend):
    rows, columns = np.indices(CLEAN.shape)
    expected = ndimage.map_coordinates(CLEAN, [rows - 0.75, columns + 1.25], order=1, mode="reflect")
    assert_close(
        scalar("sampling", "bilinear(vec2(p) + vec2(1.25, -0.75))", halo=2, backend=backend), expected
    )


def test_bicubic_is_exact_for_a_quadratic(backend):
    def surface(y, x):
        return 0.5 * x * x - x * y + 0.25 * y * y

    rows, columns = np.indices((20, 30))
    values = surface(rows, columns).astype("f4")
    result = scalar("sampling", "bicubic(vec2(p) + vec2(0.25, -0.5))", values, 2, backend=backend)
    assert_close(result[2:-2, 2:-2], surface(rows - 0.5, columns + 0.25)[2:-2, 2:-2])


@pytest.mark.parametrize("sampler", ["bilinear", "bicubic"])
def test_sampling_at_a_pixel_does_not_grow_holes(sampler):
    expected = np.where(np.isfinite(VALUES), VALUES, np.nan)
    assert_close(scalar("sampling", f"{sampler}(vec2(p))", VALUES, 0), expected)


def test_gradients():
    for axis, name in enumerate("yx"):
        central = ndimage.correlate1d(CLEAN, [-0.5, 0, 0.5], axis)
        assert_close(scalar("gradients", f"central_gradient(p).{name}"), central)
        assert_close(scalar("gradients", f"sobel_gradient(p).{name}"), ndimage.sobel(CLEAN, axis) / 8)
    expected = np.where(np.isfinite(VALUES), rises(VALUES, CROSS).sum(0), np.nan)
    assert_close(scalar("gradients", "laplace(p)", VALUES), expected)


def test_colour_spaces():
    hsv = np.apply_along_axis(lambda rgb: colorsys.rgb_to_hsv(*rgb), -1, RGB)
    assert_close(colour("rgb_to_hsv(c)"), hsv)
    assert_close(
        colour("srgb_to_linear(c)"), np.where(RGB <= 0.04045, RGB / 12.92, ((RGB + 0.055) / 1.055) ** 2.4)
    )
    for there_and_back in (
        "hsv_to_rgb(rgb_to_hsv(c))",
        "linear_to_srgb(srgb_to_linear(c))",
        "lab_to_linear(linear_to_lab(c))",
    ):
        assert_close(colour(there_and_back), RGB)
    # White, black and sRGB's red, whose Lab values are known to a tenth.
    known = colour("linear_to_lab(c)", np.array([[[1, 1, 1], [0, 0, 0], [1, 0, 0]]], "f4"))
    np.testing.assert_allclose(known[0], [[100, 0, 0], [0, 0, 0], [53.2, 80.1, 67.2]], atol=0.05)


@settings(max_examples=400)
@given(st.sampled_from(sorted([*TEMPLATES.glob("*.glsl"), *EXAMPLES.glob("*.glsl")])), st.data())
def test_half_typed_text_parses_or_is_refused_by_name(path, data):
    text = path.read_text(encoding="utf-8")
    start = data.draw(st.integers(0, len(text)))
    typed = data.draw(st.sampled_from(["", "{", "}", "(", "[", "]", ";", "\n", "/*", "\\", "é", "buffer "]))
    text = text[:start] + typed + text[start + data.draw(st.integers(0, 40)) :]
    try:
        stage = parser.parse(text, "typed")
    except floatscope.FloatscopeError as error:
        refusal = str(error)
    else:
        assert len(stage.code.split("\n")) == len(stage.lines)
        return
    assert re.match(r"\w+\.glsl:", refusal)
