"""The same numbers, however the work is cut up and whichever back end does it."""

import numpy as np
import pytest
from PIL import Image
from rasters import assert_close, terrain, with_holes
from scipy import ndimage
from stages.trials import wired

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import Settings
from floatscope.gl.device.pool import Pool
from floatscope.gl.errors import OutOfMemoryError
from floatscope.gl.language.library import built_ins
from floatscope.recipe import compose
from floatscope.run import headless

STACK = with_holes(terrain((5, 83, 101)))
CELLS = """
// pass sums: 0
// cells sums: 16, 8, 2
float sums(ivec2 q) {
    float sum = 0.0;
    for (int k = 0; k < 128; ++k) sum += at(ivec2(q.x / 2 * 16 + k % 16, q.y * 8 + k / 16));
    return q.x % 2 == 0 ? sum : -sum;
}
// halo: 0
float process(ivec2 p) { return sums_at(ivec2(p.x / 16 * 2 + 1, p.y / 8)); }
"""


@pytest.mark.parametrize("name", built_ins())
def test_every_stage_agrees_across_tiles_and_back_ends(name):
    data = STACK if built_ins()[name].takes_stack else STACK[:2]
    chain, inputs = wired(name)
    whole = floatscope.process(data, chain, inputs=inputs, backend="compute")
    assert np.isfinite(whole).any()
    assert_close(floatscope.process(data, chain, inputs=inputs, backend="compute", tile=37), whole)
    assert_close(floatscope.process(data, chain, inputs=inputs, backend="fragment", tile=48), whole)


@pytest.mark.parametrize("tile", [7, 40])
def test_a_branching_chain_has_no_seams(tile, backend, specialised):
    options = {"recipe": "relief", "backend": backend, "pixel_size": (2, 3)}
    assert_close(floatscope.process(STACK[0], tile=tile, **options), floatscope.process(STACK[0], **options))


def test_a_small_memory_budget_gives_the_same_numbers(backend):
    data = with_holes(terrain((3, 400, 500)))
    stages = ("gaussian:sigma=3", "hillshade", "threshold")
    whole = floatscope.process(data, *stages, backend=backend)
    np.testing.assert_array_equal(floatscope.process(data, *stages, backend=backend, gpu_memory="1M"), whole)


def test_an_image_wider_than_any_texture():
    data = terrain((3, 40_000))
    assert_close(floatscope.process(data, "gaussian:sigma=2"), ndimage.gaussian_filter(data.astype(float), 2))


def test_more_layers_than_a_texture_has(backend):
    data = np.random.default_rng(0).random((2100, 3, 4), np.float32)
    total = """// layers: reduce
    float process(ivec2 p) {
        float sum = 0.0;
        for (int k = 0; k < layer_count; ++k) sum += at(p, k);
        return sum;
    }"""
    doubled = floatscope.process(data, "scale:factor=2", backend=backend)
    np.testing.assert_array_equal(doubled, 2 * data)
    np.testing.assert_allclose(
        floatscope.process(data, "scale:factor=2", total, backend=backend), doubled.sum(0), 1e-5
    )


def test_running_out_of_memory_retries_with_smaller_tiles(monkeypatch, tmp_path, backend):
    data = terrain((300, 300))
    floatscope.export(data, tmp_path / "ample.png", "gaussian", backend=backend)
    expected, take, refused = floatscope.process(data, "gaussian"), Pool.take, []

    def scarce(pool, width, height, layers, format):
        if width * height > 20_000:
            refused.append((width, height))
            raise OutOfMemoryError("out of memory")
        return take(pool, width, height, layers, format)

    monkeypatch.setattr(Pool, "take", scarce)
    np.testing.assert_array_equal(floatscope.process(data, "gaussian"), expected)
    assert refused
    floatscope.export(data, tmp_path / "scarce.png", "gaussian", backend=backend)
    np.testing.assert_array_equal(
        *(np.asarray(Image.open(tmp_path / name)) for name in ("scarce.png", "ample.png"))
    )


def test_a_halo_beyond_the_budget_names_its_stage():
    with pytest.raises(floatscope.FloatscopeError, match=r"gaussian: .*--gpu-memory"):
        floatscope.process(terrain((900, 900)), "scale", "gaussian:sigma=200", gpu_memory="1M")


def test_statistics_of_the_input_stay_global_in_tiles(backend):
    standardise = (
        "float process(ivec2 p) { return (at(p) - input_mean) / input_std + input_min + input_count; }"
    )
    data = terrain((2, 60, 70)) - 300
    wide = data.astype(float)
    mean, std, low = (figure(wide, axis=(1, 2), keepdims=True) for figure in (np.mean, np.std, np.min))
    result = floatscope.process(data, standardise, tile=16, backend=backend)
    np.testing.assert_allclose(result, (wide - mean) / std + low + 4200, rtol=3e-7)


def test_a_stage_that_declares_no_halo_is_given_the_whole_image():
    data = terrain((50, 60))
    mirrored = floatscope.process(
        data, "scale", "float process(ivec2 p) { return at(image_size - 1 - p); }", tile=16
    )
    np.testing.assert_array_equal(mirrored, data[::-1, ::-1])


@pytest.mark.parametrize("tile", [None, 13])
def test_a_pass_over_cells(tile, backend):
    data = np.random.default_rng(0).integers(0, 99, (40, 64)).astype(np.float32)
    expected = -np.kron(data.reshape(5, 8, 4, 16).sum((1, 3)), np.ones((8, 16)))
    np.testing.assert_array_equal(floatscope.process(data, CELLS, tile=tile, backend=backend), expected)


@pytest.mark.parametrize(("spec", "count"), [("gaussian", 4), ("opening:size=301", 1)])
def test_software_gl_takes_larger_tiles_rather_than_compute_a_wide_halo_again(spec, count):
    with headless.processor(Settings()) as processor:
        root = processor.plan(from_array(np.zeros((2048, 2048), "f4")), compose(None, [spec]).steps).root()
        tiles = processor.thread.call(lambda engine: engine.tiles(root, root.whole))
        assert len(tiles) == (count if processor.thread.info.software else 1)
