"""What is recomputed, what is fused, and what is given back."""

import math
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
import released
from rasters import assert_close, terrain

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl.codegen.dispatch import Dispatch
from floatscope.gl.codegen.separable import Separable
from floatscope.gl.codegen.variants import Variants
from floatscope.gl.device import programs
from floatscope.gl.device.texels import R32F
from floatscope.gl.errors import OutOfMemoryError
from floatscope.gl.geometry import Part, Region
from floatscope.gl.graph.loop import Loop
from floatscope.gl.graph.plan import BATCH, INTERACTIVE, Plan
from floatscope.gl.language.chain import Step
from floatscope.gl.language.library import built_ins
from floatscope.gl.runtime.readback import read_values
from floatscope.gl.runtime.schedule import schedule
from floatscope.gl.settings import Settings
from floatscope.gl.work import finish
from floatscope.recipe import compose
from floatscope.run import headless

VALUES = terrain((64, 80))
SOURCES = {"source": from_array(VALUES).source()}


@pytest.fixture
def call(backend):
    with headless.processor(Settings(backend)) as processor:
        yield processor.thread.call


def passes_run(engine, steps, part=None, use=INTERACTIVE):
    root = Plan(SOURCES, steps, use).root()
    engine.slicer.wait()
    engine.meter.measure(0)
    finish(engine.scan(root, part or root.whole, lambda _: None))
    engine.slicer.wait()
    measurement = engine.meter.measure(0)
    return [label for label, _ in measurement.passes], measurement.pixels


def test_only_stages_downstream_of_a_change_rerun(call):
    relief = compose("relief", [])
    relit = relief.with_step(2, relief.steps[2].with_values({"azimuth": 10}))
    everything = ["gaussian", "hillshade", "sky_view", "blend"]
    assert call(lambda engine: passes_run(engine, relief.steps)) == (everything, VALUES.size)
    assert call(lambda engine: passes_run(engine, relit.steps)) == (["hillshade", "blend"], VALUES.size)
    assert call(lambda engine: passes_run(engine, relit.steps, Part(range(1), Region(3, 4, 9, 9)))) == ([], 0)


def test_per_pixel_stages_fuse_into_one_dispatch(call):
    steps = compose(
        None, ["scale:factor=2", "log", "power", "blend", "gaussian", "scale", "threshold:level=1"]
    ).steps
    labels, _ = call(lambda engine: passes_run(engine, steps))
    assert labels == ["scale + log + power + blend", "gaussian (rows)", "gaussian", "scale + threshold"]


def test_without_a_window_per_pixel_stages_also_fuse_into_the_pass_before(call, backend, specialised):
    hole = "float process(ivec2 p) { return present(at(p)) ? at(p) : -1.0; }"
    stages = [
        f"{released.FOLDER}/copies/my_gaussian.glsl:sigma=1",
        "scale:offset=-300",
        "log",
        hole,
        "hillshade",
        "blend",
    ]
    labels, _ = call(lambda engine: passes_run(engine, compose(None, stages).steps, use=BATCH))
    assert labels[-1] == "hillshade + blend"
    assert labels[-2].startswith("my_gaussian + scale + log + ")
    expected = VALUES
    for stage in stages[:-1]:
        expected = floatscope.process(expected, stage, backend=backend)
    assert_close(floatscope.process(VALUES, *stages, backend=backend), expected * VALUES)


def test_fused_stages_keep_their_names_apart(backend):
    def stage(number):
        return f"""
        #define SHIFT {number}.0
        struct Pair {{ float r; float x; }};
        uniform float r = {number}.0;
        const float x[2] = float[2](1.0, {number}.0), unused = 0.0;
        float times(Pair pair) {{ return pair.r * pair.x; }}
        float process(ivec2 p) {{ return times(Pair(at(p), r)) + SHIFT + vec2(x[1], 0).r + float(p.x); }}"""

    columns = np.arange(80)
    expected = ((VALUES.astype(float) * 2 + 4 + columns) * 3 + 6 + columns) * 5
    assert_close(floatscope.process(VALUES, stage(2), stage(3), "scale:factor=5", backend=backend), expected)


def test_a_long_run_of_per_pixel_stages():
    result = floatscope.process(np.ones((3, 3), "f4"), *["scale:offset=1", "blend:mode=add"] * 20)
    np.testing.assert_array_equal(result, 41)


def test_a_stage_that_another_reads_is_not_fused_away():
    result = floatscope.process(
        VALUES, "scale:factor=2,name=twice", "scale:offset=5", "blend:mode=subtract,other=twice"
    )
    np.testing.assert_allclose(result, 5, atol=1e-4)


def test_colour_stages_fuse_with_scalar_ones(backend):
    rgba = np.random.default_rng(0).random((9, 11, 4), np.float32)
    turn = "vec3 process(ivec2 p) { return colour_at(p).gbr; }"
    result = floatscope.process(rgba, "scale:factor=2", turn, "scale:offset=1", colour=True, backend=backend)
    np.testing.assert_allclose(result, 2 * rgba[..., [1, 2, 0, 3]] + 1, rtol=1e-6)
    tinted = floatscope.process(
        rgba[..., 0], "vec3 process(ivec2 p) { return at(p) * vec3(1, 2, 4); }", backend=backend
    )
    np.testing.assert_array_equal(tinted, rgba[..., :1] * [1, 2, 4])


def test_a_stage_repeats_on_its_own_result(backend):
    stage = """// repeat: steps
    // halo: 1
    uniform int steps = 30;
    float process(ivec2 p) {
        return iteration == iterations - 1 ? at(p) - original(p) : at(p + ivec2(1, 0));
    }"""
    expected = VALUES[:, np.minimum(np.arange(80) + 29, 79)] - VALUES
    np.testing.assert_array_equal(floatscope.process(VALUES, stage, tile=32, backend=backend), expected)


@pytest.mark.parametrize("reach", [2, 11])
@pytest.mark.parametrize(
    ("edge", "mode"),
    [("reflect", "symmetric"), ("mirror", "reflect"), ("nearest", "edge"), ("missing", "constant")],
)
def test_edges_are_numpys(edge, mode, reach, backend, specialised):
    stage = f"""// halo: {reach}
    // edge: {edge}
    float process(ivec2 p) {{ return at(p + ivec2({reach}, -{reach})); }}"""
    values = VALUES[:4, :5]
    padded = np.pad(values, reach, mode, **({"constant_values": np.nan} if edge == "missing" else {}))
    np.testing.assert_array_equal(floatscope.process(values, stage, backend=backend, tile=3), padded[:4, -5:])


def test_a_read_beyond_the_halo_is_right_or_a_hole(backend, specialised):
    stage = "// halo: 1\nfloat process(ivec2 p) { return at(p + ivec2(0, 20)); }"
    result = floatscope.process(VALUES, stage, backend=backend)[:44]
    np.testing.assert_array_equal(result, VALUES[20:] if backend == "fragment" else np.nan)


def test_stages_work_along_one_axis_of_several(backend):
    values = np.random.default_rng(0).random((2, 6, 3, 5, 4), np.float32)
    before = "// layers: 1\n// edge: nearest\nfloat process(ivec2 p) { return at(p, layer - 1); }"
    last = "// layers: reduce\nfloat process(ivec2 p) { return at(p, layer_count - 1); }"
    np.testing.assert_array_equal(
        floatscope.process(values, before, backend=backend), values[:, [0, 0, 1, 2, 3, 4]]
    )
    np.testing.assert_array_equal(
        floatscope.process(values, before, layer=25, backend=backend), values[1, 1, 1]
    )
    np.testing.assert_array_equal(floatscope.process(values, last, backend=backend), values[:, 5])
    np.testing.assert_array_equal(floatscope.process(values, last, layer=4, backend=backend), values[1, 5, 1])


def test_a_preview_scales_lengths_and_the_pixel_size(call):
    source = {"source": from_array(VALUES, pixel_size=3).source()}
    root = Plan(source, compose(None, ["gaussian:sigma=6", "hillshade"]).steps).root(1)
    preview = call(lambda engine: finish(read_values(engine, root, root.whole)))
    assert_close(
        preview[0, ..., 0],
        floatscope.process(VALUES[::2, ::2], "gaussian:sigma=3", "hillshade", pixel_size=6),
    )


def test_textures_are_pooled_and_released(call):
    def drag(engine, values):
        for value in values:
            root = Plan(SOURCES, compose(None, [f"gaussian:sigma={value}", "hillshade"]).steps).root()
            finish(engine.scan(root, root.whole, lambda _: None))
        return len(engine.pool)

    settled = call(lambda engine: drag(engine, np.linspace(1, 2, 20)))
    assert call(lambda engine: drag(engine, np.linspace(2, 3, 60))) <= settled
    assert call(lambda engine: (engine.trim(), len(engine.pool))[1]) <= 16  # the tables stay


def test_long_loops_are_right_or_refused(call, backend, tmp_path):
    (tmp_path / "count.glsl").write_text("""uniform int n = 1;
    float process(ivec2 p) { float sum = 0.0; for (int k = 0; k < n; ++k) sum += at(p); return sum; }""")

    def count(rounds):
        return floatscope.process(np.ones((5, 3), "f4"), f"{tmp_path}/count.glsl:n={rounds}", backend=backend)

    np.testing.assert_array_equal(count(60_000), 60_000)
    try:
        outcome = set(count(70_000).flat)
    except floatscope.FloatscopeError as error:
        outcome = str(error)
    if isinstance(outcome, str) and call(lambda engine: engine.info.software):  # Mesa 22 cuts loops short
        assert "count: Its loops make more than 65,535 rounds" in outcome
    else:
        assert outcome == {70_000}


def test_a_driver_gets_no_continued_line_and_the_same_line_numbers():
    code = programs.generated("#define SUM a \\", " + b \\", " + c", "float x;")
    assert programs.source_text(code).split("\n") == ["#define SUM a  + b  + c", "", "", "float x;"]


def test_brief_runs_do_not_inflate_a_learnt_cost(call):
    def learn(engine):
        engine.meter.learn("some pass", 10**9, 0.01)
        engine.meter.learn("some pass", 10**5, 5e-5)
        return engine.meter.cost("some pass", 10**9)

    assert call(learn) == pytest.approx(0.01)


def test_opengl_errors_become_exceptions(call):
    with pytest.raises(floatscope.FloatscopeError, match="0x0500"):
        call(lambda engine: (engine.device.gl.Disable(12345), engine.device.check()))
    with pytest.raises(OutOfMemoryError):
        call(lambda engine: engine.pool.take(1 << 20, 4, 1, R32F))


def test_a_second_input_of_another_shape_is_refused():
    last = "// layers: reduce\nfloat process(ivec2 p) { return at(p, 0); }"
    with pytest.raises(floatscope.FloatscopeError, match="blend: The second input is 80×64 in 3 layers"):
        floatscope.process(np.stack([VALUES] * 3), last, "blend")
    with pytest.raises(floatscope.FloatscopeError, match="single image"):
        floatscope.process(VALUES, last)


def test_where_egl_cannot_become_current_glx_serves(display):
    """As on NVIDIA's driver while a window is open."""
    script = """
import ctypes, glcontext
from floatscope.gl.device import context
egl = glcontext.get_backend_by_name("egl")
def dead(**options):
    context = egl(**options)
    context.__exit__(None, None, None)
    return context
glcontext.get_backend_by_name = lambda name: dead
assert context.headless().info.version
assert ctypes.CDLL("libGL.so.1").glXGetCurrentContext()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", built_ins())
def test_no_slider_changes_the_general_kernel(name):
    """All that it needs is compiled at the first call, so no drag waits for the compiler."""
    stage = built_ins()[name]
    side = 4096 if stage.regrids else 1024  # so that the most shrinking leaves some pixels
    stack = {"source": from_array(np.broadcast_to(np.float32(0), (2000, side, side))).source()}
    step = Step(stage, links=dict.fromkeys(stage.declared_ports, "source"))

    def general(root, spares):
        for node in schedule(root).order():
            if isinstance(node, Loop):
                yield from general(node.body, spares)
            for one in (node.rows, node.columns) if isinstance(node, Separable) else (node,):
                if isinstance(one, Dispatch):
                    yield one.kernels.general
                    yield from (spare.general for spare in (one.spares() if spares and one.spares else ()))

    def kernels(step, spares=False):
        return set(general(Plan(stack, [step], INTERACTIVE).root(), spares))

    first = kernels(step, spares=True)
    assert first or name == "convolve"  # which is all the engine's
    for one in step.stage.parameters.values():
        if one.kind in ("int", "float") and not one.auto:
            for end in (*(one.slider or ()), one.minimum, one.maximum):
                if end is not None and math.isfinite(end):
                    least = {"radius": "min_radius", "max_rad": "min_rad"}
                    bound = {**least, **{low: high for high, low in least.items()}}.get(one.name)
                    values = dict.fromkeys({one.name, bound} & stage.parameters.keys(), end)
                    assert kernels(step.with_values(values)) <= first, (one.name, end)


def test_a_drag_is_costed_at_the_general_kernels_pace(call, specialised):
    """Its values have no special kernel yet, however fast that of other values was."""
    root = Plan(
        SOURCES,
        compose(None, [f"{released.FOLDER}/copies/my_bilateral.glsl:sigma_spatial=1.23,sigma_color=1"]).steps,
        use=INTERACTIVE,
    ).root()

    kernels = schedule(root).kernels

    def estimate(engine):
        rates = {(kernels.cost_key, False): 1e-3, (kernels.cost_key, True): 1e-9}
        with mock.patch.dict(engine.meter._rates, rates):
            return engine.estimate(root, root.whole)

    assert call(estimate) == pytest.approx(1e-3 * kernels.taps * VALUES.size, rel=1e-3)


@pytest.mark.parametrize(
    ("slider", "values", "compiles"),
    [
        ("sky_view:directions=24,radius", {0: 10, 0.7: 10, 1.4: 10}, True),
        ("sky_view:directions=24,radius", {0: 10, 60: 10}, False),
        ("sky_view:directions=24,radius", {0: 10, 0.7: 90, 1.4: 10}, False),
        ("contours:interval=1,width", {0: 4, 0.01: 5, 0.02: 4}, False),
        ("contours:interval=1,width", {0: 4, 0.3: 5, 0.6: 4}, True),
    ],
)
def test_a_kernel_waits_for_values_that_rest_not_for_those_that_return(slider, values, compiles, specialised):
    backend = mock.Mock(**{"find.return_value": None})
    variants = Variants(
        mock.Mock(
            passes=backend,
            settings=Settings(),
            info=mock.Mock(software=False),
            **{"meter.knows.return_value": False},
        )
    )
    for now, value in values.items():
        root = Plan(SOURCES, compose(None, [f"{slider}={value}"]).steps, INTERACTIVE).root()
        with mock.patch("floatscope.gl.codegen.variants.time", mock.Mock(**{"monotonic.return_value": now})):
            variants.choose(schedule(root).kernels, 0, 0)
    assert backend.prepare.call_count == compiles
