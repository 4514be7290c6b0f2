"""Shaders with their own main(), under everything that the engine does to an image."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from rasters import ODD_SHAPES, assert_close, terrain, with_holes
from systems import OPENGL_41

import floatscope
from floatscope import FloatscopeError, shaders
from floatscope.data.dataset import from_array
from floatscope.gl.graph.grid import DEGREES, Grid
from floatscope.gl.graph.plan import Plan
from floatscope.gl.runtime.readback import read_values
from floatscope.gl.settings import Settings
from floatscope.recipe import parse_spec
from floatscope.run import headless

VALUES = with_holes(terrain((70, 53)))
RGBA = np.random.default_rng(0).random((20, 33, 4), np.float32)
STACK = terrain((2, 5, 9, 11))

FLIP = """#version 330 core
uniform sampler2D picture; in vec2 uv; out float result;
void main() { result = texture(picture, vec2(1.0 - uv.x, uv.y)).r; }"""
HEAD = "layout(local_size_x = 8, local_size_y = 4) in;\n"
IN_PLACE = (
    HEAD
    + """layout(r32f, binding = 5) uniform image2D image;
void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    imageStore(image, p, imageLoad(image, p) * 2.0 + float(p.y));
}"""
)


@pytest.mark.parametrize("shape", ODD_SHAPES)
def test_a_fragment_shader_sees_the_whole_image_whatever_the_tiles(shape, backend):
    values = with_holes(terrain(shape))
    np.testing.assert_array_equal(floatscope.process(values, FLIP, backend=backend, tile=32), values[:, ::-1])


def test_plain_shaders_chain_with_stages_that_look_around(backend):
    smooth = floatscope.process(VALUES, "gaussian")[:, ::-1]
    result = floatscope.process(VALUES, "gaussian", FLIP, "gaussian", backend=backend, tile=16)
    assert_close(result, floatscope.process(smooth, "gaussian"))


@pytest.mark.parametrize("colour", [False, True])
def test_in_place_on_each_layer_and_channel(colour, backend):
    values = np.stack([RGBA, RGBA + 1]) if colour else STACK
    rows = np.arange(20)[:, None, None] if colour else np.arange(9)[:, None]
    assert_close(
        floatscope.process(values, IN_PLACE, colour=colour, backend=backend, tile=8), 2 * values + rows
    )


def test_slices_of_a_dispatch_count_as_one(monkeypatch, backend):
    monkeypatch.setattr("floatscope.gl.device.slicing.SLICE", 0)
    monkeypatch.setattr("floatscope.gl.standalone.shader._MAX_GROUPS", 3)
    ids = (
        HEAD
        + """writeonly uniform image2D result;
    void main() {
        uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
        imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(group));
    }"""
    )
    rows, columns = np.indices(VALUES.shape)
    np.testing.assert_array_equal(
        floatscope.process(VALUES, ids, backend=backend), rows // 4 * 7 + columns // 8
    )
    few = VALUES[:7, :8]
    np.testing.assert_array_equal(floatscope.process(few, FLIP + "// anew", backend=backend), few[:, ::-1])


@pytest.mark.parametrize(
    ("output", "channels", "expected"),
    [
        ("vec4", 4, RGBA[..., ::-1]),
        ("vec3", 4, RGBA[..., [3, 2, 1, 3]]),
        ("vec4", 3, np.dstack([np.ones((20, 33)), RGBA[..., 2], RGBA[..., 1]])),
        ("float", 4, RGBA[..., 3]),
        ("vec4", 1, np.dstack([np.ones((20, 33)), RGBA[..., 0], RGBA[..., 0]])),
    ],
)
def test_channels(output, channels, expected, backend):
    shader = (
        f"uniform sampler2D s; in vec2 t; out {output} o; void main() {{ o = {output}(texture(s, t).abgr); }}"
    )
    values = RGBA[..., :channels] if channels > 1 else RGBA[..., 0]
    np.testing.assert_array_equal(
        floatscope.process(values, shader, colour=channels > 1, backend=backend), expected
    )


def test_a_shader_from_elsewhere(tmp_path, backend):
    (tmp_path / "twice.glsl").write_text("float twice(float v) { return 2.0 * v; }")
    (tmp_path / "found.glsl").write_text("""#version 450
        #extension GL_ARB_gpu_shader5 : enable
        precision highp float;
        #include "twice.glsl"
        #include <nodata.glsl>
        layout(binding = 3) uniform highp sampler2D tex;
        layout(location = 2) uniform float layer = 1.0;
        uniform vec2 u_resolution;
        layout(std140, binding = 0) uniform Settings
        {
            float gain;  // min=0 max=9
            int shift;
        } settings;
        layout(location = 0) in VertexData
        {
            vec3 normal;
            smooth vec2 tex_coord;
        } In;
        void main(void)
        {
            float gain = 100.0;
            float v = texture2D(tex, In.tex_coord + vec2(settings.shift, 0) / u_resolution).g;
            if (!valid(v)) discard;
            gl_FragColor = vec4(twice(v) * settings.gain + gain + layer);
        }
        // channels: 1""")
    moved = np.pad(VALUES, ((0, 0), (0, 2)), "symmetric")[:, 2:]
    result = floatscope.process(VALUES, f"{tmp_path}/found.glsl:gain=3,shift=2", backend=backend)
    assert_close(result, np.where(np.isfinite(moved), 6 * moved + 101, np.nan))


def test_filter_and_edge():
    shader = FLIP.replace("1.0 - uv.x", "uv.x + 0.375") + "\n// filter: linear\n// edge: nearest"
    assert floatscope.process(np.array([[0, 2, 4, 8]], "f4"), shader).tolist() == [[3, 6, 8, 8]]


def test_the_engines_facts(backend):
    shader = """out float o; void main() { o = float[](
        image_size.x, pixel_size.y, layer, layer_count, up, input_max, input_count
    )[int(gl_FragCoord.x) % 7]; }"""
    result = floatscope.process(STACK[0], shader, pixel_size=(2, 3), backend=backend, tile=4)
    assert result[3, 0, :7].tolist() == [11, 3, 3, 5, -1, STACK[0, 3].max(), 99]


def test_array_textures_hold_the_stack_along_its_axis(backend):
    running = (
        HEAD
        + """uniform sampler2DArray stack;
    layout(r32f) writeonly uniform image2DArray sums;
    void main() {
        ivec3 p = ivec3(gl_GlobalInvocationID);
        float sum = 0.0;
        for (int k = 0; k <= p.z; ++k) sum += texelFetch(stack, ivec3(p.xy, k), 0).r;
        imageStore(sums, p, vec4(sum));
    }"""
    )
    backwards = """uniform sampler2DArray stack; in vec2 uv; out float o;
    void main() { o = texture(stack, vec3(uv, layer_count - 1 - layer)).r; }"""
    for values, axis in ((STACK, 1), (STACK.swapaxes(0, 1), 0)):
        assert_close(floatscope.process(values, running, backend=backend, tile=8), values.cumsum(axis))
        assert_close(floatscope.process(values, backwards, backend=backend), np.flip(values, axis))
    assert_close(floatscope.process(STACK[0], running, layer=3, backend=backend), STACK[0, :4].sum(0))


def test_a_second_input(tmp_path, backend):
    (tmp_path / "less.glsl").write_text("""uniform sampler2D other; uniform sampler2D first;
        in vec2 uv; out float o;
        void main() { o = texture(first, uv).r - texture(other, uv).r; }""")
    specs = ("project:mode=max,name=top", f"{tmp_path}/less.glsl:input=source,other=top")
    assert_close(floatscope.process(STACK[0], *specs, backend=backend), STACK[0] - STACK[0].max(0))


@pytest.mark.parametrize("steps", [0, 1, 3])
def test_iteration(steps, backend):
    repeat = f"\n// repeat: {steps}"
    values = STACK[0, :2]
    flipped = floatscope.process(values, FLIP.replace(".r;", ".r + iteration;") + repeat, backend=backend)
    assert_close(flipped, values[..., :: (-1) ** steps] + sum(range(steps)))
    doubled = 2**steps * values + (2**steps - 1) * np.arange(9)[:, None]
    assert_close(floatscope.process(values, IN_PLACE + repeat, backend=backend), doubled)


def test_rebased_data_is_exact_or_warned_of(backend):
    values = 1e9 + np.arange(12.0).reshape(3, 4) / 8
    np.testing.assert_array_equal(
        floatscope.process(values, FLIP + "\n// offset: keeps", backend=backend), values[:, ::-1]
    )
    with pytest.warns(RuntimeWarning, match="detail finer than 64 is lost"):
        np.testing.assert_array_equal(floatscope.process(values, FLIP, backend=backend), np.full((3, 4), 1e9))


def test_a_preview_is_the_same_shader_on_a_smaller_image():
    with headless.processor(Settings()) as processor:
        root = processor.plan(from_array(VALUES), [parse_spec(FLIP)]).root(1)
        result = processor.run(lambda engine, _: read_values(engine, root, root.whole))
    np.testing.assert_array_equal(result[0, ..., 0], VALUES[::2, ::2][:, ::-1])


def test_an_image_that_does_not_fit_is_refused():
    with pytest.raises(FloatscopeError, match=r"stage_\w+: .*whole image at once"):
        floatscope.process(np.zeros((700, 700), "f4"), "gaussian", FLIP, gpu_memory="1M")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("out float o;\nvoid main() {\n o = oops; }", r"bad.glsl:3: .*oops"),
        ("in Block {\n vec2 uv;\n} v;\nout float o;\nvoid main() {\n o = oops; }", r"bad.glsl:6: .*oops"),
        ("in vec4 shade;\nout vec4 o; void main() { o = shade; }", r":1: Nothing feeds 'shade'"),
        ("out vec4 a;\nout vec4 b; void main() {}", r":2: A stage has one result"),
        ("uniform usampler2D s; void main() {}", r":1: Declare one sampler2D"),
        ("void main() {}", r"bad.glsl: This shader gives no result"),
        ("// layers: reduce\nout float o; void main() {}", r":1: 'layers' belongs to a stage with process"),
        (HEAD + "buffer B { float v[]; }; void main() {}", r"bad: The array 'v' has no length"),
        (HEAD + "buffer B {\nfloat v[]; // length: wdith\n}; void main() {}", r":3: Unknown name 'wdith'"),
        (HEAD + "buffer B { float v[]; int n; }; void main() {}", r":2: Only a buffer's last member"),
        (HEAD + "buffer B { float v[1 << 40]; }; void main() {}", r":2: "),
        ("// repeat: 2\nout vec3 o; void main() {}", r"must give a result of its input's shape"),
    ],
)
def test_faults_are_named(text, message, tmp_path):
    (tmp_path / "bad.glsl").write_text(text)
    with pytest.raises(FloatscopeError, match=message):
        floatscope.process(VALUES, tmp_path / "bad.glsl")


def test_on_opengl_41_a_compute_shader_says_what_it_needs():
    script = f"""
import floatscope, numpy
from floatscope.run import headless
from floatscope.gl.settings import Settings
with headless.processor(Settings()) as processor:
    print(processor.thread.info.compute)
print(floatscope.process(numpy.array([[1, 2]], "f4"), {FLIP!r}))
floatscope.process(numpy.ones((2, 2)), {str(shaders.ROOT / "templates" / "compute_shader.glsl")!r})"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | OPENGL_41, capture_output=True, text=True
    )
    if done.stdout.startswith("True"):
        pytest.skip("Only Mesa can pose as OpenGL 4.1.")
    assert "[[2. 1.]]" in done.stdout
    assert "compute_shader: Compute shaders need OpenGL 4.3" in done.stderr


def test_pixel_size_follows_the_latitude(backend):
    grid = Grid.from_transform((100 / DEGREES.metres, 0, 0, 0, -10, 65), geographic=True)
    source = from_array(np.zeros((4, 2), "f4")).source()
    source = replace(source, header=replace(source.header, grid=grid))
    compute = HEAD + "writeonly uniform image2D o;\n"
    compute += "void main() { imageStore(o, ivec2(gl_GlobalInvocationID.xy), pixel_size.xxxx); }"
    for shader in ("out float o; void main() { o = pixel_size.x; }", compute):
        root = Plan({"source": source}, [parse_spec(shader)]).root()
        with headless.processor(Settings(backend)) as processor:
            result = processor.values(root, root.whole)
        assert_close(result[0, :, 0, 0], 100 * np.cos(np.radians([60, 50, 40, 30])))


def test_more_layers_than_a_texture_has(backend):
    values = np.arange(2100 * 2, dtype="f4").reshape(2100, 1, 2)
    result = floatscope.process(values, FLIP, "project:mode=max", backend=backend)
    np.testing.assert_array_equal(result, values.max(0)[:, ::-1])


def test_a_fragment_shader_can_just_measure():
    shader = "buffer B { uint pixels; }; void main() { atomicAdd(pixels, 1u); }"
    done = floatscope.submit(VALUES, shader).result()
    assert done.buffers["pixels"] == VALUES.size
    np.testing.assert_array_equal(done.values, VALUES)
