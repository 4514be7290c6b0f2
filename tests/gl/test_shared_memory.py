"""Kernels that read shared memory give the bits of those that read textures."""

import numpy as np
import pytest
import released
from rasters import terrain

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl.graph.plan import Plan
from floatscope.gl.language import parser
from floatscope.gl.settings import Settings
from floatscope.gl.work import finish
from floatscope.recipe import compose
from floatscope.run import headless

COPIES = released.FOLDER / "copies"  # users' copies of the first separable stages
# Tall enough for strips of several blocks. Lone holes lie all over a block, and leave most bands clear.
VALUES = terrain((330, 70)).astype(np.float32)
VALUES[np.arange(3, 330, 41), np.arange(3, 330, 41) % 70] = np.nan


@pytest.fixture
def trusted(monkeypatch):
    """Software GL joins no passes with a user's loops, for fear of its limit. These stay far below it."""
    monkeypatch.setattr("floatscope.gl.codegen.kernel.Kernel.loops_freely", False)


def dispatches(*stages):
    """How many different ones run. The rounds of a stage that repeats count once."""
    root = Plan({"source": from_array(VALUES).source()}, compose(None, stages).steps).root()

    def run(engine):
        engine.slicer.wait()
        engine.meter.measure(0)
        finish(engine.scan(root, root.whole, lambda _: None))
        engine.slicer.wait()
        return len(engine.meter.measure(0).passes)

    with headless.processor(Settings("compute")) as processor:
        return processor.thread.call(run)


def assert_same_bits(*stages):
    expected = floatscope.process(VALUES, *stages, backend="fragment")
    assert np.isfinite(expected).mean() > 0.5
    for tile in (None, 101):
        np.testing.assert_array_equal(
            floatscope.process(VALUES, *stages, backend="compute", tile=tile), expected
        )


@pytest.mark.parametrize(
    ("edge", "down", "row"),
    [("reflect", 2, "p.y"), ("mirror", 5, "0"), ("nearest", 16, "0"), ("missing", 13, "p.y")],
)
def test_two_passes_joined_in_one_dispatch(edge, down, row, specialised):
    stage = f"""// edge: {edge}
    float filled(float v) {{ return present(v) ? v : -1.0; }}
    // pass rows: 15, 0
    vec2 rows(ivec2 p) {{
        return vec2(filled(at(p + ivec2(15, 0))), filled(at(p - ivec2(2, 0))) + float({row}));
    }}
    // halo: 0, {down}
    float process(ivec2 p) {{
        vec2 below = rows_at(p + ivec2(0, {down})), above = rows_at(p - ivec2(0, {down}));
        precise float v = below.x - above.y + filled(at(p));
        return valid(v) ? v : NO_DATA;
    }}"""
    assert dispatches(stage, "blend:mode=max") == 1
    assert_same_bits(stage, "blend:mode=max")


def test_joined_passes_that_are_too_long_for_runs(specialised, trusted, monkeypatch):
    monkeypatch.setattr("floatscope.gl.codegen.shared_memory._MAX_LOOPS", -1)
    assert dispatches(f"{COPIES}/my_gaussian.glsl:sigma=1.5") == 1
    assert_same_bits(f"{COPIES}/my_gaussian.glsl:sigma=1.5")


@pytest.mark.parametrize("reach", [1, 2, 9])
def test_a_hole_is_noticed_from_the_far_end_of_the_halo(reach, specialised):
    assert_same_bits(f"""// halo: {reach}
    float process(ivec2 p) {{
        return float(present(at(p + ivec2({reach})))) + 2.0 * float(present(at(p - ivec2({reach}))));
    }}""")


@pytest.mark.parametrize("stage", ["my_gaussian.glsl:sigma=1", "my_opening.glsl:size=5"])
def test_separable_stages_are_one_dispatch_a_round(stage, specialised, trusted):
    assert dispatches(f"{COPIES}/{stage}") == 1
    assert_same_bits(f"{COPIES}/{stage}")


def is_relative(body, before=""):
    return parser.parse(f"// halo: 3\n{before}\nfloat process(ivec2 p) {{ {body} }}", "s").passes[-1].relative


NEAR = "float near(float gain, ivec2 q) { return gain * at(q - ivec2(1)); }"


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("return at(p) + at(p + ivec2(1, 0)) - other(p - 2 * ivec2(1 > 0 ? 1 : 0));", ""),
        ("return near(2.0, p + ivec2(int(at(p)), 0));", NEAR),
        ("return at(p + ivec2(REACH, 0));", "#define REACH 2"),
    ],
)
def test_passes_that_only_look_around_are_compiled_with_offsets(body, before):
    assert is_relative(body, before)


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("return at(p) + float(p.x);", ""),
        ("return at(ivec2(3));", ""),
        ("return at(p + p);", ""),
        ("return at(p * 2);", ""),
        ("return at(p.yx);", ""),
        ("return at(image_size - p);", ""),
        ("return at(p + 1 >> 1);", ""),
        ("return at(p + 1 & ivec2(6));", ""),
        ("return at(p + 1 == image_size ? ivec2(0) : ivec2(1));", ""),
        ("return at(p += 1);", ""),
        ("return at(p++);", ""),
        ("p = p / 2; return at(p);", ""),
        ("{ ivec2 p = ivec2(2); return at(p); }", ""),
        ("return at(p, p.x);", ""),
        ("return near(1.0, ivec2(2)) + at(p);", NEAR),
        ("return near(float(p.y), p);", NEAR),
        ("return corner() + at(p);", "float corner() { return at(ivec2(0)); }"),
        ("return column(p);", "float column(ivec2 q) { return float(q.x); }"),
        ("return half_way(p);", "float half_way(ivec2 q) { return at(q / 2); }"),
        ("return f(p);", "float f(ivec2 q) { return at(q / 2); }\nfloat f(vec2 q) { return 0.0; }"),
        ("return f(p);", "float f(ivec2 q) { return at(q) + f(q); }"),
        ("return f(p) + at(p);", "float f(inout ivec2 q) { return at(q); }"),
        ("return at(p) + X;", "#define X float(p.x)"),
        ("return GET(p);", "#define GET(q) at(q / 2)"),
        ("return at(p) + CALL(at);", "#define CALL(f) f(ivec2(0))"),
        ("return at(p + HALVED);", "#define HALVED 1 >> 1"),
    ],
)
def test_passes_that_depend_on_where_they_are_keep_their_position(body, before):
    assert not is_relative(body, before)
