"""CuPy, PyTorch and JAX arrays give what NumPy arrays give, on the card or through the host."""

import gc
import sys
import warnings
import weakref

import numpy as np
import pytest
from gpu_arrays import REAL, SIMULATED
from numpy.testing import assert_allclose, assert_array_equal
from rasters import terrain
from scipy import ndimage

import floatscope
from floatscope.gl import Part, Region, Settings, cuda, gpus, read_stored
from floatscope.gl.device import exchange, native, transfer
from floatscope.interop import kind_of
from floatscope.run import headless

HILLS = terrain((70, 90)).astype(np.float32)
on_a_card = pytest.mark.parametrize("library", [SIMULATED, *REAL], indirect=True)


@pytest.fixture
def traffic(monkeypatch):
    """The sizes of the arrays that pass between the host and the device."""
    sizes = []

    def counted(method, place):
        def call(*arguments):
            result = method(*arguments)
            sizes.append((result if place is None else arguments[place]).size)
            return result

        return call

    for name in ("read", "write"):
        monkeypatch.setattr(transfer.Transfer, name, counted(getattr(transfer.Transfer, name), 3))
    monkeypatch.setattr(cuda.CudaArray, "__call__", counted(cuda.CudaArray.__call__, None))
    return sizes


def same_as_numpy(library, values, *stages, **options):
    result = floatscope.process(library.put(values), *stages, **options)
    assert isinstance(result, library.type)
    assert_array_equal(library.get(result), floatscope.process(values, *stages, **options), strict=True)


def test_a_blur_is_scipys(library):
    result = floatscope.process(library.put(HILLS), "gaussian:sigma=2")
    assert isinstance(result, library.type)
    assert_allclose(library.get(result), ndimage.gaussian_filter(HILLS, 2), atol=1e-5 * np.abs(HILLS).max())


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u1", "i2", "i4", "i8", "?"])
def test_types(library, dtype):
    far = {"f8": 1e9, "i4": 2**29, "i8": 2**40}.get(dtype, 0)
    values = (np.arange(HILLS.size).reshape(HILLS.shape) % 97 + far).astype(dtype)
    same_as_numpy(library, values, "dilate:size=3")
    same_as_numpy(library, values)


@on_a_card
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("factor", [1, 0, 1e-33, np.nan])
def test_holes_and_sizes_that_need_scaling(library, dtype, factor):
    values = (HILLS * factor).astype(dtype)
    values[0], values[9, 9] = np.nan, np.inf
    same_as_numpy(library, values, "box")


@on_a_card
def test_a_loss_of_digits_is_told(library):
    values = np.random.default_rng(0).random((70, 90)) + np.repeat([1e9, 5e9, 9e9], 30)
    with pytest.warns(RuntimeWarning, match="float32 cannot hold"):
        floatscope.process(library.put(values), "box")


@on_a_card
@pytest.mark.parametrize(
    ("shape", "stage", "options"),
    [
        ((70, 90), "gaussian", {"tile": 32}),
        ((70, 90), "gaussian", {"backend": "fragment"}),
        ((70, 90), "crop:column=5,row=7,width=30,height=20", {}),
        ((70, 90), "hillshade", {"pixel_size": 30}),
        ((3, 2, 20, 30), "box", {}),
        ((5, 40, 50), "project", {"tile": 16}),
        ((5, 40, 50), "box", {"layer": 3}),
        ((2, 40, 50, 3), "box", {"colour": True, "tile": 32}),
        ((2100, 3, 4), "scale:factor=2", {}),  # more layers than a texture has
        ((2, 300, 400), "scale:factor=2", {"gpu_memory": "1M"}),
    ],
)
def test_the_values_stay_on_the_card(library, as_on_a_gpu, traffic, shape, stage, options):
    values = np.random.default_rng(0).random(shape, np.float32)
    result = floatscope.process(library.put(values), stage, **options)
    assert max(traffic) <= 1024
    assert len(traffic) < 10
    assert_array_equal(library.get(result), floatscope.process(values, stage, **options), strict=True)


@on_a_card
def test_inputs_stay_on_the_card(library, traffic):
    result = floatscope.process(
        library.put(HILLS), "expression:formula=v-dark", inputs={"dark": library.put(HILLS / 2)}
    )
    assert max(traffic) <= 1024
    assert_array_equal(library.get(result), HILLS / 2)


def test_the_first_array_decides_the_kind(library):
    on_host = floatscope.process(HILLS, "difference:other=second", second=library.put(HILLS / 2))
    assert_array_equal(on_host, HILLS / 2, strict=True)
    same_as_numpy(library, HILLS, "difference:other=second", second=HILLS / 2)


@on_a_card
@pytest.mark.parametrize("level", [1, 3])
def test_a_preview_takes_every_nth_pixel(library, level):
    values = np.random.default_rng(0).random((2, 67, 93, 3), np.float32)
    node = kind_of(library.put(values)).dataset("array", colour=True, copy=False).source().node(level)
    part = Part(range(2), Region(1, 2, *node.whole.region[2:]))
    with headless.processor(Settings()) as processor:
        found = processor.run(lambda engine, _: read_stored(engine, node, part))
    assert_array_equal(found, values[:, :: 2**level, :: 2**level][:, 2:, 1:])


def test_strides(library):
    views = [np.s_[5:, ::2], np.s_[:, 3:40], *[np.s_[::-1, ::-3]] * ("torch" not in library.name)]
    for view in views:
        result = floatscope.process(library.put(HILLS)[view], "box")
        assert_array_equal(library.get(result), floatscope.process(HILLS[view], "box"))
    if library.name in REAL:
        assert_array_equal(library.get(floatscope.process(library.put(HILLS).T)), HILLS.T)


def test_submit_takes_a_copy(library):
    array = library.put(HILLS)
    with headless.processor(Settings()):  # which keeps the work waiting
        pending = floatscope.submit(array, "difference:other=second", second=library.put(HILLS / 2))
        if "jax" not in library.name:
            array[:] = 0
    assert isinstance(pending.result().values, library.type)
    assert_array_equal(library.get(pending.result().values), HILLS / 2)


@on_a_card
@pytest.mark.parametrize("stage", ["gaussian", "expression:formula=v-input_mean", "clahe", "threshold"])
def test_calls_that_are_alike_get_their_own_results(library, stage):
    frames = [HILLS, HILLS[::-1] * 2, HILLS * np.float32(1e-33), HILLS + 5, HILLS[1:], HILLS]
    with warnings.catch_warnings(action="ignore"):  # of the tiny values
        results = [floatscope.process(library.put(one), stage) for one in frames]
        for frame, result in zip(frames, results, strict=True):
            assert_array_equal(library.get(result), floatscope.process(frame, stage))


def test_export(library, tmp_path):
    floatscope.export(library.put(HILLS), tmp_path / "out.npy", "scale:factor=2")
    assert_array_equal(np.load(tmp_path / "out.npy"), HILLS * 2)


@pytest.mark.parametrize(
    ("values", "cause"), [(HILLS[0], "rows and columns"), (HILLS[:0], "empty"), (HILLS * 1j, "complex")]
)
def test_what_is_no_image(library, values, cause):
    with pytest.raises(floatscope.FloatscopeError, match=cause):
        floatscope.process(library.put(values))


@on_a_card
def test_no_array_is_kept(library):
    array = library.put(HILLS)
    gc.disable()
    try:
        result = floatscope.process(array, "box")
        gone = [weakref.ref(one) for one in (array, result)]
        del array, result
        assert [one() for one in gone] == [None, None]
    finally:
        gc.enable()


@on_a_card
def test_an_array_on_another_gpu_goes_through_the_host(library, traffic, monkeypatch):
    monkeypatch.setattr(exchange.Exchange, "gpus", property(lambda _: [5]))
    result = floatscope.process(library.put(HILLS), "scale:factor=2")
    assert HILLS.size in traffic
    assert isinstance(result, library.type)
    assert_array_equal(library.get(result), HILLS * 2)


@pytest.mark.parametrize("library", [SIMULATED], indirect=True)
def test_the_engine_starts_on_the_gpu_that_holds_the_array(library, monkeypatch):
    asked, connect = [], headless.context.headless
    monkeypatch.setattr(native, "egl_cuda_gpus", lambda: [1, None, 0])
    monkeypatch.setattr(gpus, "egl_device_of", gpus.egl_device_of.__wrapped__)
    monkeypatch.setattr(headless.context, "headless", lambda *device: asked.append(device) or connect())
    with monkeypatch.context() as patch:
        patch.setattr(headless, "_threads", {})
        for cuda.library().gpu in (0, 1, 0, 7):
            assert_array_equal(library.get(floatscope.process(library.put(HILLS), "scale")), HILLS)
        headless._close()
    assert asked == [(2,), ()]


@pytest.mark.parametrize("library", ["cupy"], indirect=True)
def test_egl_knows_the_card(library):
    assert 0 in native.egl_cuda_gpus()


@pytest.mark.parametrize("library", ["cupy", "torch"], indirect=True)
@pytest.mark.parametrize("later", [False, True])
def test_work_in_the_producers_stream_is_waited_for(library, later):
    module = sys.modules[library.name]
    slow, array = (library.put(np.ones(shape, np.float32)) for shape in ((8192, 8192), (512, 512)))
    floatscope.process(array, "scale:factor=2")
    stream = module.cuda.Stream(non_blocking=True) if library.name == "cupy" else module.cuda.Stream()
    with stream:
        array *= slow[:512, :512]  # compiling this would outlast the products
        for _ in range(8):
            product = slow @ slow
        array *= product[:512, :512]
        assert not (stream.done if library.name == "cupy" else stream.query())
        if later:
            result = floatscope.submit(array, "scale:factor=2").result().values
        else:
            result = floatscope.process(array, "scale:factor=2")
    assert (library.get(result) == 16384).all()


@pytest.mark.parametrize("library", ["torch"], indirect=True)
def test_tensors_of_other_sorts(library):
    torch = sys.modules["torch"]
    tensor = library.put(HILLS)
    for one in (tensor.bfloat16(), tensor.cpu().bfloat16(), tensor.clone().requires_grad_(), tensor.cpu()):
        result = floatscope.process(one, "scale:factor=2")
        assert result.device == one.device
        assert torch.equal(result, 2 * one.float())
    with pytest.raises(floatscope.FloatscopeError, match="dense"):
        floatscope.process(tensor.to_sparse())


@pytest.mark.parametrize("library", ["jax"], indirect=True)
def test_jax_arrays_of_other_sorts(library):
    jax = sys.modules["jax"]
    array = library.put(HILLS)
    for one in (array.astype("bfloat16"), jax.device_put(array, jax.devices("cpu")[0])):
        results = [floatscope.process(one, f"scale:factor={factor}") for factor in (2, 4)]
        assert results[0].devices() == one.devices()
        assert_array_equal(results[0], 2 * one.astype("float32"))
    with pytest.raises(floatscope.FloatscopeError, match="traced"):
        jax.jit(floatscope.process)(array)
