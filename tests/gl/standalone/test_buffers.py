"""Storage buffers, filled and read through floatscope.submit."""

import threading

import numpy as np
import pytest
from rasters import terrain

import floatscope
from floatscope import FloatscopeError, shaders
from floatscope.gl.settings import Settings
from floatscope.run import headless

COUNT = shaders.ROOT / "examples" / "count_above.glsl"
PIXEL = np.zeros((1, 1), "f4")
PARTICLES = """
#define HISTORY (1 + 1)
const int CORNERS = HISTORY * 3 / 2;
layout(local_size_x = 4) in;
// invocations: 5
struct Mark { bool seen; vec2 where; };
struct Particle { float mass; vec3 place; Mark marks[HISTORY]; mat3 turn; double age; int kind, grid[2][3]; };
layout(PACKING, binding = 6) buffer Swarm { uint count; vec3 corners[CORNERS]; Particle particles[]; };
layout(PACKING) readonly buffer Push { float by[]; } push;
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= particles.length()) return;
    atomicAdd(count, uint(push.by.length()));
    if (i < CORNERS) corners[i] = vec3(i, 1, 2);
    particles[i].place += push.by[i] * particles[i].turn[2];
    particles[i].marks[1] = Mark(true, particles[i].marks[0].where * particles[i].mass);
    particles[i].age += 1e-12LF;
    particles[i].kind = particles[i].grid[1][2];
}"""
MARK = [("seen", "u4"), ("where", "f4", 2)]
PARTICLE = np.dtype(
    [
        ("mass", "f4"),
        ("place", "f4", 3),
        ("marks", MARK, 2),
        ("turn", "f4", (3, 3)),
        ("age", "f8"),
        ("kind", "i4"),
        ("grid", "i4", (2, 3)),
    ]
)


@pytest.mark.parametrize("packing", ["std430", "std140"])
def test_structs_go_there_and_back(packing):
    rng, given = np.random.default_rng(0), np.zeros(5, PARTICLE)
    for field in (
        *(given[name] for name in ("mass", "place", "turn", "age", "grid")),
        given["marks"]["where"],
    ):
        field[...] = rng.integers(-99, 99, field.shape)
    filled = {"particles": given, "push.by": range(5), "count": 100}
    found = floatscope.submit(PIXEL, PARTICLES.replace("PACKING", packing), buffers=filled).result().buffers
    expected = given.copy()
    expected["place"] += np.arange(5)[:, None] * given["turn"][:, 2]
    expected["marks"]["seen"][:, 1] = 1
    expected["marks"]["where"][:, 1] = given["marks"]["where"][:, 0] * given["mass"][:, None]
    expected["age"] += 1e-12
    expected["kind"] = given["grid"][:, 1, 2]
    assert list(found) == ["count", "corners", "particles"]
    assert found["count"] == 125
    assert found["corners"].tolist() == [[0, 1, 2], [1, 1, 2], [2, 1, 2]]
    np.testing.assert_array_equal(found["particles"], expected)


def test_a_fragment_shader_reads_a_table(backend):
    shader = """readonly buffer Curve { float curve[]; }; uniform sampler2D s; in vec2 uv; out float o;
    void main() { o = curve[int(texture(s, uv).r)]; }"""
    for curve in ([5, 6, 7], [1, 2, 3]):
        done = floatscope.submit([[2, 0]], shader, buffers={"curve": curve}, backend=backend).result()
        assert (done.values.tolist(), done.buffers) == ([[curve[2], curve[0]]], {})


def test_each_layer_and_channel_counts_once_whatever_the_tiles(backend):
    values = np.moveaxis(terrain((3, 2, 40, 50)), 0, -1)
    above = (values > 300).sum((1, 2))
    options = {"colour": True, "tile": 16, "backend": backend}
    done = floatscope.submit(values, f"{COUNT}:threshold=300", **options).result()
    np.testing.assert_array_equal(done.values, values)
    np.testing.assert_array_equal(done.buffers["count"], above)
    one = floatscope.submit(values, f"{COUNT}:threshold=300", "gaussian", layer=1, **options).result()
    np.testing.assert_array_equal(one.buffers["count"], above[1])


def test_measuring_leaves_float64_alone():
    values = 1e9 + np.arange(12.0).reshape(3, 4) / 8
    done = floatscope.submit(values, f"{COUNT}:threshold=1000000000.5").result()
    assert done.buffers["count"] == 7
    np.testing.assert_array_equal(done.values, values)


def test_names_tell_stages_apart_also_when_a_default_came_from_the_data():
    values = np.arange(10, dtype="f4")[None]
    done = floatscope.submit(values, f"{COUNT}:name=a,threshold=7", f"{COUNT}:name=b").result()
    assert done.buffers == {"a.count": 2, "b.count": 5}
    with pytest.raises(FloatscopeError, match="Two stages have a buffer 'count'"):
        floatscope.submit(values, COUNT, COUNT)


@pytest.mark.parametrize(
    ("buffers", "message"),
    [
        ({"cuont": 1}, "Did you mean 'count'"),
        ({"count": -1}, "uint32 cannot hold -1"),
        ({"count": 0.5}, "uint32 cannot hold 0.5"),
        ({"push.by": [1e300]}, "float32 cannot hold"),
        ({"push.by": []}, "at least one element"),
        ({"push.by": ["a"]}, "not real numbers"),
        ({"corners": np.zeros((3, 4))}, r"must be \(3, 3\)"),
        ({"particles": np.zeros(3)}, "need the fields mass, place"),
    ],
)
def test_values_that_would_not_arrive_are_refused(buffers, message):
    with pytest.raises(FloatscopeError, match=message):
        floatscope.submit(PIXEL, PARTICLES.replace("PACKING", "std430"), buffers=buffers)


def test_the_caller_carries_on_and_may_reuse_its_array():
    frame, futures, delivered = np.zeros((4, 4), "f4"), [], threading.Event()
    with headless.processor(Settings()):  # the device is taken, so nothing can start
        for value in range(3):
            frame[...] = value
            futures.append(floatscope.submit(frame, "scale:factor=2"))
        broken = floatscope.submit(frame, "float process(ivec2 p) { return oops; }")
        broken.add_done_callback(lambda _: delivered.set())
        assert not any(future.done() for future in futures)
        assert futures[1].cancel()
    assert delivered.wait(60)
    assert [futures[index].result().values[0, 0] for index in (0, 2)] == [0, 4]
    with pytest.raises(FloatscopeError, match="oops"):
        broken.result()
