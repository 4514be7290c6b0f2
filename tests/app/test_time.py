"""Stages that run in time, against NumPy."""

import cv2
import numpy as np
import pytest
from astropy.io import fits
from PIL import Image
from rasters import assert_close, terrain, with_holes
from scipy import ndimage

import floatscope
from floatscope import FloatscopeError, shaders
from floatscope.cli import main
from floatscope.gl import parser
from floatscope.gl.graph.loop import Loop
from floatscope.recipe import compose, dumps, load_recipe

EXAMPLES = shaders.ROOT / "examples"
VALUES = terrain((30, 44)) - 300
DIFFUSION = """// repeat: steps each frame
// halo: 1
uniform int steps = 3;
#include <gradients.glsl>
float process(ivec2 p) { return at(p) + 0.2 * laplace(p) + 0.01 * original(p) * time + float(frame); }
"""
PLAIN = """// repeat: each frame
uniform sampler2D image;
out float result;
void main() { result = 0.5 * texelFetch(image, ivec2(gl_FragCoord.xy), 0).r + time + float(frame); }
"""


@pytest.mark.parametrize(
    "stages",
    [
        ["float process(ivec2 p) { return at(p) * time + float(frame); }"],
        ["scale:factor=1", "expression:formula=v * time + frame"],
        [
            "uniform sampler2D a;\nout float o;\nvoid main() "
            "{ o = texelFetch(a, ivec2(gl_FragCoord.xy), 0).r * time + frame; }"
        ],
    ],
    ids=["process", "formula", "plain"],
)
def test_time_and_frame(stages, backend):
    assert not floatscope.process(VALUES, *stages, backend=backend).any()
    assert_close(floatscope.process(VALUES, *stages, frame=40, backend=backend), VALUES * 1.6 + 40)


@pytest.mark.parametrize("frame", [0, 1, 7])
def test_rounds_carry_on_from_frame_to_frame(frame, backend):
    state = halved = VALUES.astype(float)
    for now in range(frame + 1):
        halved = 0.5 * halved + now / 25 + now
        for _ in range(3):
            state = state + 0.2 * ndimage.laplace(state) + 0.01 * VALUES * now / 25 + now
    result = floatscope.process(VALUES, DIFFUSION, frame=frame, backend=backend)
    assert_close(result, state)
    assert np.array_equal(
        floatscope.process(VALUES, DIFFUSION, frame=frame, backend=backend, tile=16), result
    )
    assert_close(floatscope.process(VALUES, PLAIN, frame=frame, backend=backend), halved)


@pytest.mark.parametrize(
    "code",
    [
        "uniform float time = 2.0;\nfloat process(ivec2 p) { return time; }",
        "const float time = 2.0;\nfloat process(ivec2 p) { return time; }",
        "#define time 2.0\nfloat process(ivec2 p) { return time; }",
        "#define TWICE(time) (2.0 * time)\nfloat process(ivec2 p) { return TWICE(1.0); }",
        "#define NOW time\nfloat process(ivec2 p) { float a = 1.0, time = 2.0; return NOW; }",
        "float frame(float time) { return time; }\nfloat process(ivec2 p) { return frame(2.0); }",
        "struct S { float time; };\nfloat process(ivec2 p) { S frame = S(2.0); return frame.time; }",
        "uniform float time = 2.0;\nout float o;\nvoid main() { float frame = time; o = frame; }",
    ],
)
def test_a_stages_own_names_stay_its_own(code):
    assert not parser.parse(code, "own").runs_in_time
    assert (floatscope.process(VALUES, code) == 2).all()


def test_an_input_or_a_label_keeps_its_name_in_a_formula():
    result = floatscope.process(
        VALUES, "scale:factor=3,name=frame", "expression:formula=frame + time", inputs={"time": VALUES}
    )
    assert_close(result, 4 * VALUES)


def neighbours(values):
    padded = np.pad(values, 1, "edge")
    return np.array([padded[1:-1, 2:], padded[1:-1, :-2], padded[2:, 1:-1], padded[:-2, 1:-1]])


def test_the_erosion_example():
    values = np.where(np.isfinite(holed := with_holes(VALUES)), holed, np.nan)
    state = values.astype(float)
    for _ in range(4 * 10):
        rises = neighbours(state) - state
        state = state + 0.2 * np.nansum(
            np.sign(rises) * np.maximum(abs(rises) - 2 * np.tan(np.radians(10)), 0), axis=0
        )
    result = floatscope.process(values, EXAMPLES / "thermal_erosion.glsl", frame=9, pixel_size=2)
    assert_close(result, state)
    assert np.nanstd(result) < 0.9 * np.nanstd(values)
    assert np.nanmean(result) == pytest.approx(np.nanmean(values), abs=1e-4)


def test_the_reaction_diffusion_example():
    stage = f"{EXAMPLES / 'reaction_diffusion.glsl'}:steps=1"
    v = floatscope.process(VALUES, stage).astype(float)
    u, kill = 1 - 2 * v, 0.06 + 0.005 * (VALUES.max() - VALUES) / np.ptp(VALUES)
    assert set(np.unique(v)) == {0, 0.25}
    for _ in range(200):
        u, v = (
            u + 0.2 * ndimage.laplace(u) - u * v * v + 0.037 * (1 - u),
            v + 0.1 * ndimage.laplace(v) + u * v * v - (0.037 + kill) * v,
        )
    assert_close(floatscope.process(VALUES, stage, frame=200), v, 1e-4)


def test_the_frame_is_in_the_command_line_and_the_recipe(tmp_path):
    np.save(source := tmp_path / "in.npy", VALUES)
    (stage := tmp_path / "flow.glsl").write_text(DIFFUSION)
    assert main(["render", str(source), "-s", str(stage), "--frame", "5", "-o", str(tmp_path / "a.tif")]) == 0
    assert load_recipe(tmp_path / "a.tif").frame == 5
    expected = floatscope.process(VALUES, stage, frame=5)
    assert np.array_equal(floatscope.process(tmp_path / "a.tif"), expected)
    assert np.array_equal(floatscope.process(VALUES, recipe=tmp_path / "a.tif"), expected)
    assert "\nframe =" not in dumps(compose(None, [stage]))


def test_a_movie_has_each_frame_and_computes_it_once(tmp_path, monkeypatch):
    rounds, run = [], Loop.run
    monkeypatch.setattr(
        Loop, "run", lambda own, *rest: rounds.append(own.key.rounds - own.first) or run(own, *rest)
    )
    chain, look = ("gaussian", DIFFUSION), {"range": (-20, 60), "fps": 2}
    floatscope.export(VALUES, tmp_path / "flow.png", *chain, frames=6, **look)
    assert sum(rounds) == 3 * 6 - 1  # the last round stands outside the loop
    for frame in (0, 3, 5):
        floatscope.export(VALUES, tmp_path / "one.png", *chain, frame=frame, **look)
        pair = (np.asarray(Image.open(tmp_path / name)) for name in ("one.png", f"flow_00{frame}.png"))
        assert np.array_equal(*pair)
    assert floatscope.process(VALUES, "expression:formula=time", frame=5, fps=2).max() == 2.5

    floatscope.export(VALUES, tmp_path / "toy.mp4", TOY, frames=7, fps=10, stamp=True, output_size=200)
    np.save(tmp_path / "in.npy", VALUES)
    assert (
        main(
            [
                "render",
                str(tmp_path / "in.npy"),
                "-r",
                str(tmp_path / "toy.mp4"),
                "-o",
                str(tmp_path / "b.mp4"),
            ]
        )
        == 0
    )
    movie = cv2.VideoCapture(str(tmp_path / "b.mp4"))
    assert (movie.get(cv2.CAP_PROP_FRAME_COUNT), movie.get(cv2.CAP_PROP_FPS)) == (7, 10)


@pytest.mark.parametrize(
    ("stages", "options", "message"),
    [
        (["gaussian"], {"frame": 3}, "stages that run in time"),
        ([DIFFUSION], {"frame": -1}, "from 0 to 100000"),
        (["expression:formula=v + time", DIFFUSION], {}, "must stand still"),
        ([DIFFUSION], {"frame": 3, "gpu_memory": "1M"}, "carries on takes the whole image"),
    ],
)
def test_refusals(stages, options, message):
    with pytest.raises(FloatscopeError, match=message):
        floatscope.process(np.zeros((400, 400)), *stages, **options)


TOY = """// edge: a soft one, by the way
// repeat: of an older shader
uniform vec3      iResolution;           // viewport resolution (in pixels)
uniform float     iChannelTime[4];       // channel playback time (in seconds)
precision highp float;
#define time iTime
const float PI = 3.0;
float phase = iTime * 2.0;
vec3 noise3(vec2 buffer) { return vec3(buffer, 0.); }

void mainImage( out vec4 fragColor, in vec2 fragCoord )
{
    vec2 uv = fragCoord/iResolution.xy;
    float up = noise3(uv).y, frame = float(iFrame);
    float above = texture(iChannel0, uv + vec2(0, .5) / iChannelResolution[0].xy).r;
    fragColor = vec4(above, up + iMouse.x, time + phase + PI + frame * iTimeDelta, 0.0);
}
"""


def test_a_shadertoy_runs_as_pasted_with_y_up_the_picture(backend):
    result = floatscope.process(VALUES, TOY, frame=50, backend=backend)
    assert result.shape == (30, 44, 3)
    assert_close(result[..., 0], (VALUES + np.roll(VALUES, 1, axis=0)) / 2, 1e-2)  # samplers have 8 bits
    assert_close(result[..., 1], np.tile((29.5 - np.arange(30))[:, None] / 30, 44))
    assert result[..., 2] == pytest.approx(2 + 4 + 3 + 2)


def test_a_shadertoy_takes_colour_a_second_input_and_rows_that_rise(tmp_path):
    toy = """// filter: nearest
    void mainImage(out vec4 c, vec2 at) {
        c = texture(iChannel0, at / iResolution.xy).bgra + texelFetch(iChannel1, ivec2(at), 0).r * at.y;
    }"""
    rgb, rows = np.dstack([VALUES, 2 * VALUES, -VALUES]), np.arange(30)[:, None, None] + 0.5
    (tmp_path / "toy.glsl").write_text(toy)
    result = floatscope.process(rgb, f"{tmp_path / 'toy.glsl'}:other=second", second=VALUES, colour=True)
    assert_close(result, rgb[..., ::-1] + VALUES[..., None] * rows[::-1])
    fits.writeto(tmp_path / "sky.fits", VALUES)
    assert_close(floatscope.process(tmp_path / "sky.fits", toy), np.dstack([VALUES] * 3) * (1 + rows))
    assert not parser.parse(toy, "toy").runs_in_time


def test_an_error_in_a_shadertoy_names_its_line():
    with pytest.raises(FloatscopeError, match=r"glsl:3: .*nothing"):
        floatscope.process(VALUES, "void mainImage(out vec4 c, in vec2 p)\n{\n    c = nothing;\n}")
