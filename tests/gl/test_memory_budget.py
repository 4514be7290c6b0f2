"""Everything on the device counts towards --gpu-memory."""

from unittest import mock

import numpy as np
import pytest

import floatscope
from floatscope.gl.device.pool import Pool
from floatscope.gl.settings import Settings
from floatscope.run import headless

COLOUR = "uniform sampler2D s; in vec2 uv; out vec4 o; void main() { o = texture(s, uv) * 2.0; }"
COUNTS = "layout(local_size_x = 8) in;\nbuffer B { float big[]; }; // length: 1500000\n"
COUNTS += "void main() { big[0] = 1.0; }"


@pytest.fixture
def peak():
    """The most bytes that the pool has held, starting from none."""
    sizes, allocate = [0], Pool._allocate

    def noting(pool, shape):
        sizes.append(pool.allocated + shape.bytes)
        return allocate(pool, shape)

    with headless.processor(Settings()) as processor:
        processor.thread.call(lambda engine: engine.trim())
    with mock.patch.object(Pool, "_allocate", noting):
        yield lambda: max(sizes)


def test_a_plain_shaders_textures_count(peak, backend):
    values = np.ones((256, 256, 3), "f4")  # 0.75 MiB as planes, and 1 MiB as the shader's RGBA
    np.testing.assert_array_equal(
        floatscope.process(values, COLOUR, colour=True, gpu_memory="8M", backend=backend), 2
    )
    assert 3.5 * 2**20 <= peak() <= 8 * 2**20
    with pytest.raises(floatscope.FloatscopeError, match="whole image at once, which needs more GPU memory"):
        floatscope.process(values, COLOUR, colour=True, gpu_memory="5M", backend=backend)


def test_a_plain_shaders_buffers_count(peak):
    floatscope.process(np.ones((4, 4), "f4"), COUNTS, gpu_memory="16M")
    assert peak() >= 6e6
    with pytest.raises(floatscope.FloatscopeError, match="more GPU memory"):
        floatscope.process(np.ones((4, 4), "f4"), COUNTS, gpu_memory="8M")


def test_a_mesh_beyond_the_budget_is_drawn_batch_by_batch(peak, backend):
    side = 300
    y, x = np.mgrid[:side, :side]
    vertices = np.stack([x, y, np.sin(x / 9) * np.cos(y / 7)], axis=-1).reshape(-1, 3)
    corner = (y * side + x)[:-1, :-1].ravel()
    faces = np.concatenate(
        [np.stack([corner, corner + step, corner + side + 1], axis=1) for step in (1, side)]
    )
    small = floatscope.rasterize(vertices, faces, (200, 200), gpu_memory="3M", backend=backend)
    assert 2**20 < peak() <= 3 * 2**20
    np.testing.assert_array_equal(small, floatscope.rasterize(vertices, faces, (200, 200), backend=backend))
    assert peak() > 4 * 2**20
