"""A step that gives a pass, a debugged value or its own NaN in place of its result."""

import os
import subprocess
import sys
import warnings

import numpy as np
import pytest
from rasters import assert_close, terrain
from scipy import ndimage
from systems import OPENGL_41

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import FloatscopeError, Plan, UsageError, insides, library, parser, read_values
from floatscope.gl.codegen import glsl
from floatscope.gl.device.programs import source_text
from floatscope.gl.runtime.schedule import schedule
from floatscope.gl.settings import Settings
from floatscope.recipe import compose, format_spec, parse_spec
from floatscope.run import headless

VALUES = terrain((21, 34)) - 300
ROWS, COLUMNS = np.indices(VALUES.shape)
TWO_PASSES = """// pass sums: 1, 0
// pass unread: 0
// halo: 0, 1
vec2 sums(ivec2 p) {
    float left = at(p - ivec2(1, 0));
    debug(left);
    return vec2(left + at(p) + at(p + ivec2(1, 0)), at(p));
}
float unread(ivec2 p) { return 2.0 * sums_at(p).y; }
float process(ivec2 p) { return sums_at(p + ivec2(0, 1)).x; }"""


@pytest.fixture
def shown(tmp_path):
    def run(source, settings, values=VALUES, **options):
        (tmp_path / "mine.glsl").write_text(source)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            result = floatscope.process(values, f"{tmp_path}/mine.glsl:{settings}", **options)
        assert "and not the result" in str(said[0].message)
        return result

    return run


def per_pixel(body, head=""):
    return f"{head}\nfloat process(ivec2 p) {{ float v = at(p); {body} return v; }}"


def sums(values):
    return ndimage.correlate1d(values, [1, 1, 1], axis=-1)


@pytest.mark.parametrize("tile", [None, 16])
def test_any_pass_and_a_value_within_it(shown, backend, tile):
    options = {"backend": backend, "tile": tile}
    assert_close(shown(TWO_PASSES, "debug=sums", **options), np.dstack([sums(VALUES), VALUES]))
    np.testing.assert_array_equal(shown(TWO_PASSES, "debug=unread", **options), 2 * VALUES)
    np.testing.assert_array_equal(shown(TWO_PASSES, "debug=left", **options)[:, 1:], VALUES[:, :-1])


def test_the_specialised_kernels_show_the_same(shown, specialised, as_on_a_gpu):
    np.testing.assert_array_equal(shown(TWO_PASSES, "debug=left", backend="compute")[:, 1:], VALUES[:, :-1])
    source = "// halo: 1\nfloat process(ivec2 p) { debug(p); return at(p + 1) + at(p - 1); }"
    np.testing.assert_array_equal(shown(source, "debug=p", backend="compute"), np.dstack([COLUMNS, ROWS]))


def test_a_preview_shows_the_pass_of_every_nth_pixel(tmp_path):
    (tmp_path / "mine.glsl").write_text(TWO_PASSES)
    plan = Plan({"source": from_array(VALUES).source()}, [parse_spec(f"{tmp_path}/mine.glsl:debug=sums")])
    with headless.processor(Settings()) as processor:
        found = processor.run(lambda engine, _: read_values(engine, plan.root(1), plan.root(1).whole))
    assert_close(found[0, ..., 0], sums(VALUES[::2, ::2]))


def test_passes_of_colour_and_of_stacks(shown):
    stack = terrain((2, 3, 9, 11))
    rgb = np.moveaxis(stack, 1, -1)
    assert_close(shown(TWO_PASSES, "debug=sums", rgb, colour=True), np.stack([sums(stack), stack], axis=-1))
    np.testing.assert_array_equal(shown(TWO_PASSES, "debug=unread", rgb, colour=True), 2 * rgb)
    source = "vec3 process(ivec2 p) { vec3 c = colour_at(p); debug(c.g); debug(c.br); return c; }"
    np.testing.assert_array_equal(shown(source, "debug=c.g", rgb, colour=True), rgb[..., 1])
    np.testing.assert_array_equal(shown(source, "debug=c.br", rgb, colour=True), rgb[..., ::-2])


def test_a_pass_on_cells_covers_their_pixels(shown):
    source = """// pass corners: 0
    // cells corners: 4, 8, 2
    // halo: 0
    float corners(ivec2 e) { return at(ivec2(e.x / 2 * 4 + e.x % 2, 8 * e.y)); }
    float process(ivec2 p) { return corners_at(ivec2(p.x / 4 * 2, p.y / 8)); }"""
    wanted = [VALUES[ROWS // 8 * 8, COLUMNS // 4 * 4 + entry] for entry in (0, 1)]
    np.testing.assert_array_equal(shown(source, "debug=corners", tile=16), wanted)


@pytest.mark.parametrize("name", ["gaussian", "local_std", "clahe", "resize", "deconvolve"])
def test_every_pass_of_a_built_in_stage_is_the_same_in_tiles(name):
    stage = library.built_in(name)
    with_psf = ("seen", "measured_ratios", "factors", "measured")
    for inside in (one for one in insides(stage) if one not in with_psf):
        with pytest.warns(RuntimeWarning, match="not the result"):
            whole, tiled = (
                floatscope.process(VALUES + 300, f"{name}:debug={inside}", tile=n) for n in (None, 16)
            )
        assert np.isfinite(whole).any()
        np.testing.assert_array_equal(whole, tiled)


HEAD = """#define TWICE(a) (2.0 * (a))
#define PLACE vec2(p)
struct Pair { vec2 both; float one; };
uniform vec3 tint = vec3(1.0, 0.5, 0.25);
float wide(float a) { return a; }
vec2 wide(vec2 a) { return a; }
void elsewhere(vec4 v) { vec3 x = v.xyz; }"""


@pytest.mark.parametrize(
    ("argument", "wanted"),
    [
        ("v", [VALUES]),
        ("p.x", [COLUMNS]),
        ("uint(p.y)", [ROWS]),
        ("v > 0.0 && p != ivec2(-1)", [VALUES > 0]),
        ("lessThan(p, ivec2(3))", [COLUMNS < 3, ROWS < 3]),
        ("x", [ROWS, COLUMNS]),
        ("v * tint", [VALUES, VALUES / 2, VALUES / 4]),
        ("ivec4(p, 7, 8)", [COLUMNS, ROWS, 7 + 0 * ROWS, 8 + 0 * ROWS]),
        ("TWICE(PLACE)", [2 * COLUMNS, 2 * ROWS]),
        ("pair.both", [ROWS, COLUMNS]),
        ("wide(x)", [ROWS, COLUMNS]),
        ("list[1][0] + dot(x, vec2(0))", [ROWS]),
        ("mat2(0, 1, 1, 0) * max(list[1], 0.0)", [COLUMNS, ROWS]),
    ],
)
def test_any_type_of_value(argument, wanted, shown):
    body = "{ float x = 0.0; } vec2 y, x = vec2(p.yx), list[2] = vec2[](x, x); Pair pair = Pair(x, v);"
    found = shown(per_pixel(f"{body} debug({argument});", HEAD), f"debug={argument}")
    np.testing.assert_array_equal(found, np.dstack(wanted).squeeze())


def test_branches_loops_and_calls_of_one_name(shown):
    source = per_pixel("if (p.x < 5) debug(v); for (int i = 0; i < 3; ++i) { v *= 2.0; v = -debug(v); }")
    np.testing.assert_array_equal(shown(source, "debug=v"), np.where(COLUMNS < 5, VALUES, np.nan))
    np.testing.assert_array_equal(shown(source, "debug=v#2"), 8 * VALUES)
    np.testing.assert_array_equal(floatscope.process(VALUES, source), -8 * VALUES)


def test_the_last_round_a_reduction_and_a_formula(shown):
    rounds = "// repeat: 5\nfloat process(ivec2 p) { return 2.0 * debug(at(p)); }"
    np.testing.assert_array_equal(shown(rounds, "debug=at(p)"), 16 * VALUES)
    reduced = (
        "// layers: reduce\nfloat process(ivec2 p) { float a = at(p, 1); debug(a); return a + at(p, 0); }"
    )
    np.testing.assert_array_equal(shown(reduced, "debug=a", np.stack([-VALUES, VALUES])), VALUES)
    formula = per_pixel("float f = rule; debug(f);", "#define rule v // formula")
    np.testing.assert_array_equal(shown(formula, "debug=f,rule=4*v"), 4 * VALUES)


def test_a_value_may_read_what_the_result_does_not(shown):
    source = per_pixel("debug(other(p) + 0.0 * input_max);")
    assert (parser.parse(source, "mine").kind, parser.parse(source, "mine").ports) == (
        "per pixel",
        ("input",),
    )
    found = shown(source, "debug=other(p)+0.0*input_max,other=second", second=-VALUES)
    np.testing.assert_array_equal(found, -VALUES)


@pytest.mark.parametrize("sigma", [1, 3])
def test_a_value_within_a_run(sigma, shown):
    source = """uniform float sigma = 2.0;
    const bool NEEDS_CENTRE = true;
    float from_blur(float centre, float blurred) { debug(blurred); return centre - blurred; }
    #include <blurring.glsl>"""
    assert_close(shown(source, f"debug=blurred,sigma={sigma}"), ndimage.gaussian_filter(VALUES, sigma))


@pytest.mark.parametrize(
    "source",
    [
        "uniform sampler2D image; in vec2 uv; out vec4 c;\nvoid main() { c = texture(image, uv); %s }",
        "uniform sampler2D s; in vec2 uv;\nvoid main() { vec4 c = texture(s, uv); %s gl_FragColor = c; }",
        """layout(local_size_x = 8, local_size_y = 8) in;
        uniform sampler2D image;
        layout(r32f) writeonly uniform image2D result;
        void main() {
            ivec2 q = ivec2(gl_GlobalInvocationID.xy);
            vec4 c = texelFetch(image, q, 0);
            %s
            imageStore(result, image_size - 1 - q, c);
        }""",
    ],
    ids=["fragment", "legacy", "compute"],
)
def test_a_value_in_a_plain_shader(source, shown):
    found = shown(source % "vec2 both = vec2(c.r, -c.r); debug(both);", "debug=both")
    np.testing.assert_array_equal(found, np.dstack([VALUES, -VALUES]))
    with pytest.raises(FloatscopeError, match="no 'repeat'"):
        shown("// repeat: 2\n" + source % "debug(c);", "debug=c")


def test_a_forgotten_call_is_not_even_compiled():
    def code(source):
        plan = Plan({"source": from_array(VALUES).source()}, compose(None, [source]).steps)
        return source_text(glsl.code(schedule(plan.root()).kernels.general, None))

    forgotten = per_pixel("if (v > 0.0) debug(at(p + 9) + debug(input_mean)); else v = 1.0;")
    assert code(forgotten) == code(per_pixel("if (v > 0.0) ; else v = 1.0;"))
    np.testing.assert_array_equal(floatscope.process(VALUES, forgotten), np.where(VALUES > 0, VALUES, 1))


def test_errors_name_the_authors_line_and_the_choices(shown):
    with pytest.raises(FloatscopeError, match=r"mine.glsl:2: .*oops"):
        shown(per_pixel("debug(oops);"), "debug=oops")
    with pytest.raises(UsageError, match=r"mine: Unknown .*'sum'.*sums"):
        shown(TWO_PASSES, "debug=sum")
    with pytest.raises(FloatscopeError, match=r"no pass gets to debug\(a\)"):
        shown(per_pixel("", "void idle(float a) { debug(a); }"), "debug=a")
    assert format_spec(parse_spec("gaussian:debug=rows")) == "gaussian:debug=rows"


@pytest.mark.parametrize("tile", [None, 16])
def test_marks_tell_what_a_stage_makes_from_what_it_is_given(shown, backend, tile):
    values = np.ones((20, 40), "f4")
    values[3, 4], values[5, 20], values[8, 16], values[9, 30] = -1, 0, np.nan, np.inf
    source = """// halo: 1
    float process(ivec2 p) {
        float v = at(p);
        return missing(at(p + ivec2(1, 0))) || v < 0.0 ? NO_DATA : v == 0.0 ? -INFINITY : v;
    }"""
    result, *marks = np.moveaxis(shown(source, "debug=nan", values, backend=backend, tile=tile), -1, 0)
    np.testing.assert_array_equal(result, floatscope.process(values, source))
    assert [np.argwhere(one == 1).tolist() for one in marks] == [[[3, 4]], [[5, 20]], [[8, 15]]]
    assert np.argwhere(np.isnan(marks[0])).tolist() == [[8, 16]]


def test_marks_of_any_channel_and_after_a_crop(shown):
    rgb = np.ones((6, 7, 3), "f4")
    rgb[2, 3, 2], rgb[4, 4, 1] = -1, np.nan
    source = "// result region: 1, 2, 5, 4\nfloat process(ivec2 p) { return at(p) > 0.0 ? 1.0 : NO_DATA; }"
    assert np.argwhere(shown(source, "debug=nan", rgb, colour=True)[..., 1:] == 1).tolist() == [[0, 2, 0]]


def test_opengl_41_shows_them_too(tmp_path):
    (tmp_path / "mine.glsl").write_text(TWO_PASSES.replace("debug(left)", "debug(colormap(hypot(left, PI)))"))
    script = f"""import floatscope, numpy
for name in ("sums", "colormap(hypot(left,PI))", "nan"):
    spec = f"{tmp_path.as_posix()}/mine.glsl:debug={{name}}"
    print(floatscope.process(numpy.ones((3, 4), "f4"), spec)[0, 0, 0])"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | OPENGL_41, capture_output=True, text=True
    )
    assert [*map(float, done.stdout.split())] == pytest.approx([3, 0.993248, 3]), done.stderr
