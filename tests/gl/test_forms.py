"""Passes that are computed in runs, by teams, or by a stand-in."""

import re
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from rasters import terrain, with_holes
from scipy import ndimage

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import Settings
from floatscope.gl.codegen import variants
from floatscope.gl.graph.plan import Plan
from floatscope.gl.language import parser
from floatscope.gl.runtime.schedule import schedule
from floatscope.recipe import compose

VALUES = terrain((75, 83))
PADDING = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}


def shifted(values, x, y, edge="reflect"):
    options = {"mode": PADDING[edge]} if edge in PADDING else {"constant_values": np.nan}
    return np.pad(values, 200, **options)[200 + y :, 200 + x :][: len(values), : values.shape[1]]


@pytest.mark.parametrize(
    ("run", "edge", "x", "y"),
    [
        ((16, 1), "reflect", -170, 0),
        ((1, 5), "mirror", 3, 160),
        ((4, 4), "nearest", -5, 2),
        ((3, 2), "missing", 2, -1),
    ],
    ids=str,
)
def test_a_run_reads_what_single_pixels_would(run, edge, x, y, backend, as_on_a_gpu):
    area = run[0] * run[1]
    stage = f"""// edge: {edge}
    // halo: {abs(x)}, {abs(y)}
    // run process: {run[0]}, {run[1]}
    float[{area}] process_run(ivec2 p) {{ return at_run(p + ivec2({x}, {y})); }}"""
    for values, tile in ((VALUES, None), (VALUES, 29), (VALUES[:1, :2], None)):
        np.testing.assert_array_equal(
            floatscope.process(values, stage, backend=backend, tile=tile), shifted(values, x, y, edge)
        )


def test_runs_lie_where_they_do_in_any_tiling(backend):
    stage = """// pass first: 0
    // run first: 4, 2
    vec3[8] first_run(ivec2 p) {
        vec3 all[8];
        for (int k = 0; k < 8; ++k) all[k] = vec3(at(p), p);
        return all;
    }
    float process(ivec2 p) { return first_at(p).x + 1000.0 * first_at(p).y - first_at(p).z; }"""
    rows, columns = np.indices(VALUES.shape)
    rows, columns, values = rows // 2 * 2, columns // 4 * 4, np.round(np.stack([VALUES, -VALUES]))
    np.testing.assert_array_equal(
        floatscope.process(values, stage, backend=backend, tile=23),
        values[:, rows, columns] + 1000 * columns - rows,
    )


@pytest.mark.parametrize("run", [(1, 8), (4, 4), (3, 5)], ids=str)
def test_held_pixels_are_the_images_with_holes_filled(run, backend, as_on_a_gpu):
    area, values = run[0] * run[1], with_holes(terrain((170, 110)))
    stage = f"""// halo: 9
    // run process: {run[0]}, {run[1]}, 10
    float[{area}] process_run(ivec2 p) {{
        at_hold(ivec2(-9, -1), 10, -7.0);
        float first[{area}] = at_held(ivec2(-9, 9));
        at_hold(ivec2(2), 3, 5.0);
        float second[{area}] = at_held(ivec2(5, 2));
        for (int k = 0; k < {area}; ++k) first[k] -= second[k];
        return first;
    }}"""
    first, second = (np.where(np.isfinite(values), values, np.float32(filler)) for filler in (-7, 5))
    np.testing.assert_array_equal(
        floatscope.process(values, stage, backend=backend, tile=150),
        shifted(first, -9, 9) - shifted(second, 5, 2),
    )


TEAM = """uniform int side = 5; // min=1 max=8
shared float tile[81];
// halo: 1
// team process: 64, side
float process(ivec2 p) { return at(p + 1) - at(p); }
void process_team(ivec2 corner) {
    for (int i = member; i < 81; i += members) tile[i] = at(corner + ivec2(i % 9, i / 9));
    barrier();
    int i = member / 8 * 9 + member % 8;
    put(corner + ivec2(member % 8, member / 8), MARK * (tile[i + 10] - tile[i]));
}"""


def test_a_team_computes_where_there_is_shared_memory(backend):
    actual = floatscope.process(VALUES, "#define MARK 2.0\n" + TEAM, backend=backend, tile=32)
    np.testing.assert_array_equal(
        actual, (shifted(VALUES, 1, 1) - VALUES) * (2 if backend == "compute" else 1)
    )


CHOICE = """uniform int n = 0; // min=0 max=9
// pass doubled: 0
float doubled(ivec2 p) { return 2.0 * at(p); }
// pass low: 0
float low(ivec2 p) { return -at(p); }
// pass high: 1
float high(ivec2 p) { return at(p + 1); }
// replace process: low if n < 2
// replace process: high if n > 5
float process(ivec2 p) { return doubled_at(p); }"""


def test_a_stand_in_takes_a_passs_place_for_some_values(tmp_path):
    (tmp_path / "choice.glsl").write_text(CHOICE)
    for n, expected, calls in ((1, -VALUES, 1), (2, 2 * VALUES, 2), (6, shifted(VALUES, 1, 1), 1)):
        spec = f"{tmp_path / 'choice.glsl'}:n={n}"
        np.testing.assert_array_equal(floatscope.process(VALUES, spec, tile=40), expected)
        assert (
            len(Plan({"source": from_array(VALUES).source()}, compose(None, [spec]).steps).root().order())
            == 1 + calls
        )


def test_remarks_that_look_like_these_directives_stay_remarks():
    stage = """// run time: 5, 6
    // run process: twice
    // team process: 3, of us
    // replace process: never if possible
    float at_run(ivec2 p) { return 2.0; }
    float process(ivec2 p) { float visit = 1.0, member = 2.0; return at(p) * at_run(p) + visit - member; }"""
    np.testing.assert_array_equal(floatscope.process(VALUES, stage), 2 * VALUES + 1 - 2)


RUN = "float[4] process_run(ivec2 p) { return at_run(p); }"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"// run process: 8, 8\n{RUN}", "1 to 32 floats"),
        (f"// run process: 4\n{RUN}", "a width, a height"),
        (f"// run process: 2, 2, 33\n{RUN}", "margin is from 0 to 32"),
        (f"uniform int n = 2;\n// run process: n, 2\n{RUN}", "name 'n'"),
        (f"// channels: colour\n// run process: 2, 2\n{RUN}", "each channel and layer by itself"),
        (
            "// run process: 1, 1\nfloat[1] process_run(ivec2 p) { return float[1](at(p, 0)); }",
            "other layers",
        ),
        (
            "// run process: 2, 2\nfloat[4] process_run(ivec2 p) { at_hold(p, 1, 0.0); return at_held(p); }",
            "a margin",
        ),
        (TEAM.replace("64, side", "2000, side"), "1 to 1,024 members"),
        (CHOICE.replace("float low(", "vec2 low("), "must be an earlier pass that gives a float"),
        (CHOICE + "\n// replace low: high if n > 0", "must be an earlier pass"),
    ],
)
def test_refusals_name_the_line(text, message):
    with pytest.raises(floatscope.FloatscopeError, match=rf"s\.glsl:\d+: .*{message}"):
        parser.parse(text, "s")


@pytest.mark.parametrize("name", ["sky_view", "openness", "median:size=3", "median:size=5"])
def test_a_kernel_that_takes_over_gives_the_same_bits(name, monkeypatch):
    name += ":directions=7,radius=4" * (":" not in name)
    values = with_holes(terrain((150, 70)))
    values[:70] = terrain((70, 70))
    for options in ({"pixel_size": 0.3}, {"pixel_size": (0.3, 0.7)})[: 1 if "median" in name else 2]:
        monkeypatch.undo()
        general = floatscope.process(values, name, backend="compute", **options)
        monkeypatch.setattr(variants, "MIN_TAPS", 0)
        monkeypatch.setattr(variants, "RENT", 0)
        np.testing.assert_array_equal(floatscope.process(values, name, backend="compute", **options), general)


def kernels_of(spec):
    source = from_array(np.broadcast_to(np.float32(0), (4096, 4096))).source()
    return Plan({"source": source}, compose(None, [spec]).steps).root()


@pytest.mark.parametrize(
    ("spec", "waits"),
    [("hillshade", True), ("median:size=5", False), ("sky_view", False), ("table", False)],
)
def test_a_call_waits_only_for_a_kernel_that_serves_all_values(spec, waits):
    table = """// halo: n, 0
    uniform int n = 3; // min=1 max=9
    uniform int taps[]; // = range(n)
    float process(ivec2 p) {
    float sum = 0.0; for (int k : taps) { sum += at(p + ivec2(k, 0)); } return sum; }"""
    kernels = schedule(kernels_of(table if spec == "table" else spec)).kernels
    chooser = variants.Variants(mock.Mock(info=mock.Mock(software=False), settings=Settings()))
    assert kernels.worth_specialising
    assert (chooser.specialised(kernels, 0) is not None) == waits


def test_the_manuals_examples():
    page = (Path(__file__).parents[2] / "docs" / "writing-a-stage.md").read_text(encoding="utf-8")
    blur, column = re.findall(
        r"```glsl\n(.*?)```", page.partition("## Making a neighbourhood fast")[2], re.S
    )[:2]
    values = VALUES.astype(float)
    np.testing.assert_allclose(
        floatscope.process(VALUES, blur), values / ndimage.gaussian_filter(values, 20), 1e-6
    )
    np.testing.assert_allclose(
        floatscope.process(VALUES, column), ndimage.uniform_filter1d(values, 41, 0), 1e-6
    )
