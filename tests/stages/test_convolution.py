"""Convolution and deconvolution with a kernel from another file or step."""

import numpy as np
import pytest
import xarray as xr
from rasters import assert_close, terrain, with_holes
from scipy import ndimage
from skimage import restoration
from stages.trials import REFERENCES

import floatscope
from floatscope import FloatscopeError
from floatscope.data.dataset import from_array

both_ways = pytest.mark.parametrize("method", ["direct", "fft"])


def random(*shape):
    return np.random.default_rng(2).random(shape).astype(np.float32)


def bell(*shape):
    """Off its centre, so that a kernel which is turned the wrong way shows."""
    places = np.meshgrid(*(np.linspace(-2.2, 1.8, side) for side in shape), indexing="ij")
    return np.exp(-sum(one**2 for one in places)).astype(np.float32)


def convolved(values, kernel, settings="", **options):
    return floatscope.process(
        values, f"convolve:kernel=k,{settings}".rstrip(","), inputs={"k": kernel}, **options
    )


@both_ways
def test_any_kernel_gives_scipy_s_result(method, backend):
    values = terrain((53, 71))
    for shape in [(1, 1), (1, 9), (6, 1), (2, 2), (31, 31), (60, 11)]:
        kernel = random(*shape) - 0.4
        expected = ndimage.convolve(values.astype(float), kernel.astype(float))
        assert_close(convolved(values, kernel, f"method={method}", backend=backend), expected)


def test_blocks_in_shared_memory(as_on_a_gpu, monkeypatch):
    monkeypatch.setattr("floatscope.gl.graph.operations.fft.LEAST_FOR_TEAMS", 0)
    values, kernel = with_holes(terrain((5, 70, 110))), random(3, 7, 7)
    found = convolved(values, kernel, "method=fft", backend="compute")
    assert_close(found, REFERENCES["convolve"](values, kernel=kernel))


@both_ways
@pytest.mark.parametrize("lowered", [0, 0.5])
def test_holes_and_tiles(method, lowered):
    values, kernel = with_holes(terrain((3, 45, 70))), random(6, 9) - lowered
    expected = REFERENCES["convolve"](values, kernel=kernel[None])
    for tile in (None, 20):
        assert_close(convolved(values, kernel, f"method={method}", tile=tile), expected)


@both_ways
def test_a_kernel_with_layers_works_along_the_axis(method):
    values, kernel = with_holes(terrain((7, 2, 20, 23, 3))), random(4, 3, 5)
    expected = REFERENCES["convolve"](values, kernel=kernel[:, None, :, :, None])
    for options in ({}, {"gpu_memory": "1M"}):
        assert_close(
            convolved(values, from_array(kernel), f"method={method}", colour=True, **options), expected
        )
    found = convolved(values[..., 0], kernel, f"method={method},axis=1")
    assert_close(found, REFERENCES["convolve"](values[..., 0], kernel=kernel[None]))


@both_ways
@pytest.mark.parametrize("edge", ["mirror", "nearest", "wrap"])
def test_a_stage_of_one_s_own_has_its_edge_mode(method, edge):
    stage = f"""
    // input: k
    // edge: {edge}
    // pass matched: correlate(at, k, 0, {1 + (method == "fft")})
    float process(ivec2 p) {{ return matched_at(p); }}
    """
    values, kernel = terrain((4, 20, 23)), random(2, 5, 4)
    expected = ndimage.correlate(values.astype(float), kernel.astype(float), mode=edge)
    assert_close(floatscope.process(values, stage, inputs={"k": kernel}, tile=16), expected)


@both_ways
def test_normalized_weights_keep_a_constant_and_an_offset(method):
    settings, kernel = f"method={method},weights=normalized", random(5, 5)
    constant = with_holes(np.full((30, 40), 1234.567, np.float32))
    np.testing.assert_array_equal(convolved(constant, kernel, settings), constant)
    detail = terrain((30, 40)).astype(float) / 2**10
    expected = ndimage.convolve(detail, kernel / kernel.sum(dtype=float))
    assert_close(convolved(1e9 + detail, kernel, settings) - 1e9, expected)


def test_a_hot_pixel_spoils_nothing_beyond_the_kernel():
    values, kernel = terrain((150, 160)), random(41, 41)
    values[10, 10] = 1e20
    expected = ndimage.convolve(values.astype(float), kernel.astype(float))
    assert_close(convolved(values, kernel)[40:], expected[40:])


def test_a_step_can_be_the_kernel():
    values = terrain((40, 50))
    chain = "crop:column=3,row=4,width=5,height=6,name=bead", "convolve:input=source,kernel=bead"
    assert_close(
        floatscope.process(values, *chain), ndimage.convolve(values.astype(float), values[4:10, 3:8])
    )


@pytest.mark.parametrize("start", [2, 500])
def test_a_kernel_s_coordinates_are_ignored(start):
    def placed(values, start):
        sides = zip("yx", values.shape, strict=True)
        return xr.DataArray(values, {name: start + np.arange(side) * 1.0 for name, side in sides}, ("y", "x"))

    values, kernel = terrain((40, 50)), random(5, 5)
    found = convolved(placed(values, 0), placed(kernel, start))
    assert_close(found.to_numpy(), ndimage.convolve(values.astype(float), kernel))


def test_chunks_of_a_dask_array():
    values, kernel = terrain((4, 40, 50)), random(3, 5, 8)
    chunked = pytest.importorskip("dask.array").from_array(values, (2, 25, 20))
    assert_close(convolved(chunked, kernel).compute(), ndimage.convolve(values.astype(float), kernel))


@pytest.mark.parametrize(
    ("kernel", "settings", "message"),
    [
        (np.ones((3, 3, 5)), "", "has 3 layers, and the input is a single image"),
        (np.ones((2, 2, 5, 5)), "", "one channel and one axis of layers"),
        (np.array([[1.0, -1.0]]), "weights=normalized", "add up to 0"),
        (np.ones((200, 200)), "method=direct", "too large for the direct method"),
    ],
)
def test_a_kernel_that_cannot_serve_is_refused(kernel, settings, message):
    with pytest.raises(FloatscopeError, match=f"convolve: .*{message}"):
        convolved(terrain((20, 20)), kernel, settings)


@both_ways
@pytest.mark.parametrize(("shape", "sides"), [((90, 100), (7, 9)), ((28, 40, 44), (3, 5, 5))], ids=str)
def test_deconvolve_is_scikit_image_s_in_the_interior(method, shape, sides):
    psf = bell(*sides)
    values = ndimage.convolve(random(*shape) ** 30 * 100 + 1, psf / psf.sum())
    expected = restoration.richardson_lucy(values.astype(float), psf / psf.sum(), 4, clip=False)
    found = floatscope.process(
        values, f"deconvolve:psf=psf,num_iter=4,method={method}", inputs={"psf": 50 * psf}
    )
    interior = tuple(slice(8 * (side // 2), -8 * (side // 2)) for side in sides)
    assert_close(found[interior], expected[interior], 1e-4)


@both_ways
def test_deconvolve_with_holes_signs_tiles_and_an_even_psf(method):
    values, psf = with_holes(terrain((6, 30, 41)) - 300), bell(2, 4, 6)
    stage = f"deconvolve:psf=psf,num_iter=5,method={method}"
    for tile in (None, 24):
        found = floatscope.process(values, stage, inputs={"psf": psf}, tile=tile)
        assert_close(found, REFERENCES["deconvolve"](values, psf=psf, num_iter=5), 1e-4)


@both_ways
def test_beads_on_black_stay_finite_and_keep_their_light(method):
    beads, psf = np.zeros((80, 90), np.float32), bell(11, 11)
    beads[[20, 50, 55], [30, 60, 25]] = 1e4, 300, 7
    values = ndimage.convolve(beads, psf / psf.sum())
    found = floatscope.process(values, f"deconvolve:psf=psf,num_iter=30,method={method}", inputs={"psf": psf})
    assert_close(found, REFERENCES["deconvolve"](values, psf=psf, num_iter=30), 1e-3)
    assert found.min() >= 0
    assert found.sum() == pytest.approx(beads.sum(), 1e-4)
