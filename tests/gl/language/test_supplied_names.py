"""`PI`, `hypot`, `colormap` and `debug` are there without an include, and yield to a stage's own."""

from pathlib import Path

import cmap
import dask.array
import numpy as np
import pytest
from PIL import Image
from rasters import assert_close

import floatscope
from floatscope import shaders
from floatscope.cli import main
from floatscope.gl import Tokens, library, reserved, symbols, text
from floatscope.recipe import compose, dumps

TONES = np.linspace(0, 1, 256, dtype="f4").reshape(8, 32)
NAMES = ("PI", "hypot", "colormap", "debug")
COLOURED = "vec3 process(ivec2 p) { return colormap(at(p)); }"
OURS = "float process(ivec2 p) { return debug(at(p)) + PI + hypot(3, 4) + colormap(0.0).g; }"
PLAIN = """uniform sampler2D image; in vec2 uv; out float result;
%s
void main() { %s result = texture(image, uv).r + %s; }"""
# Declarations at the top, and in the function, and an expression that is then 7.
OWN = {
    "function": ("float N(float a) { return a + 1.0; }", "", "N(6.0)"),
    "same signature": ("float N(float a, float b) { return a + b; }", "", "N(3.0, 4.0)"),
    "const": ("const float first = 1.0, N = 7.0;", "", "N"),
    "macro": ("#ifndef N\n#define N 7.0\n#endif", "", "N"),
    "macro with arguments": ("#define N(a) (a + 1.0)", "", "N(6.0)"),
    "macro's parameter": ("#define APPLY(N, a) N(a)", "", "APPLY(abs, -7.0)"),
    "uniform": ("uniform float N = 7.0;", "", "N"),
    "parameter": ("float own(float N) { return N; }", "", "own(7.0)"),
    "local": ("", "float N = 7.0;", "N"),
    "struct": ("struct N { float a; };", "", "N(7.0).a"),
    "member": ("struct Own { float N; };", "", "Own(7.0).N"),
}


def colours(name):
    return cmap.Colormap(name).lut(256)[:, :3].reshape(8, 32, 3)


def test_pi_and_hypot():
    values = np.float32([[3e30, 3e-30, 3, np.nan]])
    found = floatscope.process(values, "float process(ivec2 p) { return hypot(at(p), at(p) / 0.75); }")
    np.testing.assert_allclose(found, values / 0.6, rtol=1e-6)
    for stage in ("float process(ivec2 p) { return PI; }", "expression:formula=PI", PLAIN % ("", "", "PI")):
        assert floatscope.process(0 * TONES, stage)[0, 0] == np.float32(np.pi)


@pytest.mark.parametrize("kind", OWN)
def test_a_stages_own_names_keep_their_meaning(kind):
    parts = [[part.replace("N", name) for part in OWN[kind]] for name in NAMES]
    parts = [
        [one.replace("APPLY", f"A{i}").replace("wn", f"wn{i}").replace("first", f"f{i}") for one in part]
        for i, part in enumerate(parts)
    ]
    head, body, total = (
        joint.join(some) for joint, some in zip(("\n", " ", " + "), zip(*parts, strict=True), strict=True)
    )
    own = f"{head}\nfloat process(ivec2 p) {{ {body} return at(p) + {total}; }}"
    ours = np.pi + 5 + colours("viridis")[0, 0, 1]
    assert_close(floatscope.process(TONES, OURS, own, OURS), TONES + 28 + 2 * ours)  # in one kernel
    assert_close(floatscope.process(TONES, PLAIN % (head, body, total)), TONES + 28)


def test_an_includes_own_names_and_ours_beside_the_library(tmp_path):
    (tmp_path / "mine.glsl").write_text("#define PI 3.0\nfloat hypot(float a, float b) { return a + b; }\n")
    (tmp_path / "stage.glsl").write_text(
        '#include "mine.glsl"\n#include <maths.glsl>\n#include <colour_spaces.glsl>\n'
        "float process(ivec2 p) { return hypot(PI, 1.0) + luminance(colormap(1.0)); }"
    )
    assert_close(floatscope.process(TONES, tmp_path / "stage.glsl", colormap="gray"), 5 + 0 * TONES)


def test_no_include_or_stage_of_the_first_release_depends_on_them():
    """A user's own would take their place there."""
    for path in (shaders.ROOT / "lib").glob("*.glsl"):
        assert Tokens.of(text.blank_comments(text.read(path))).names.isdisjoint(NAMES), path.name
    assert not any(library.built_in(name).supplied for name in reserved.STAGES)


def test_a_label_called_pi_and_a_parameter_called_debug_keep_their_meaning(tmp_path):
    assert_close(floatscope.process(TONES, "scale:factor=2,name=PI", "expression:formula=PI"), 2 * TONES)
    (tmp_path / "own.glsl").write_text("uniform int debug = 0;\nfloat process(ivec2 p) { return debug; }")
    assert floatscope.process(TONES, f"{tmp_path}/own.glsl:debug=4")[0, 0] == 4


def test_colormap_is_the_displays(backend):
    plain = "uniform sampler2D s; in vec2 uv; out vec3 c;\nvoid main() { c = colormap(texture(s, uv).r); }"
    for stage in (COLOURED, plain):
        assert_close(floatscope.process(TONES, stage, backend=backend), colours("viridis"))
        assert_close(floatscope.process(TONES, stage, colormap="magma", backend=backend), colours("magma"))
    found = floatscope.process(TONES, "expression:formula=colormap(v).b", colormap="turbo", backend=backend)
    assert_close(found, colours("turbo")[..., 2])
    ends = floatscope.process(np.float32([[-5, np.inf, np.nan, 0.3]]), COLOURED, colormap="gray")
    assert_close(ends[0, :, 0], np.array([0, 1, np.nan, 0.3]))


def test_recipes_render_and_dask_agree_on_the_colormap(tmp_path):
    recipe = dumps(compose(None, [COLOURED], colormap="magma").with_display(reverse=True))
    wanted = colours("magma")[::-1, ::-1]
    assert_close(floatscope.process(TONES, recipe=recipe), wanted)
    assert_close(floatscope.process(dask.array.from_array(TONES, 16), recipe=recipe).compute(), wanted)
    np.save(tmp_path / "tones.npy", TONES)
    words = ["render", f"{tmp_path}/tones.npy", "-s", COLOURED, "--colormap", "turbo", "--range", "0,1"]
    assert main([*words, "-o", f"{tmp_path}/out.png"]) == 0
    with Image.open(tmp_path / "out.png") as picture:
        assert np.abs(np.asarray(picture)[..., :3] - 255 * colours("turbo")).max() <= 0.501


def test_each_name_that_the_editor_offers_compiles_and_is_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "writing-a-stage.md").read_text(encoding="utf-8")
    arguments = {"ivec2": "p", "int": "0", "float": "0.5", "T": "0.5", "out": "rest"}
    uses = []
    for one in symbols.of_engine():
        assert f"`{one.name}`" in manual or f"`{one.name}(" in manual
        given = (
            ""
            if one.parameters is None
            else f"({', '.join(arguments[p.split()[0]] for p in one.parameters)})"
        )
        uses.append(f"{{ {one.type.replace('T', 'float')} value = {one.name}{given}; }}")
    source = "// result grid: 2, 2, 1, 0, 0, 0, 1, 0\nfloat process(ivec2 p) { vec2 rest; %s return 1.0; }"
    with pytest.warns(RuntimeWarning, match="no known step"):
        assert floatscope.process(np.ones((2, 4, 4), "f4"), source % "\n".join(uses)).min() == 1
