"""How much is read and computed, counted and not timed."""

import gc
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from rasters import assert_close

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl.codegen.dispatch import Dispatch
from floatscope.gl.graph.source import Upload

STACK = np.random.default_rng(0).random((240, 64, 64), np.float32)
MEAN = ("project:mode=mean,name=m", "difference:input=source,other=m")
EVERY_LAYER = "float process(ivec2 p) { return at(p) - at(p, layer_count - 1); }"


def counted(values):
    """A dataset, and a list whose sum is the pixels that have been read."""
    dataset, pixels = from_array(values), []

    def read(layer, rows, columns):
        found = dataset.read(layer, rows, columns)
        pixels.append(found.size)
        return found

    return replace(dataset, read=read), pixels


@pytest.mark.parametrize(
    ("stages", "expected"),
    [
        (MEAN, STACK - STACK.mean(axis=0, dtype=float)),
        (["layer_difference:reference=0"], STACK - STACK[0]),
        (["layer_difference:reference=100"], STACK - STACK[100]),
        (["expression:formula=v-b3"], STACK - STACK[2]),
        ([EVERY_LAYER], STACK - STACK[-1]),
    ],
)
def test_a_stack_is_read_a_few_times_however_many_tiles_it_takes(stages, expected, tmp_path, monkeypatch):
    monkeypatch.setattr("floatscope.run.processor._BAND_BYTES", STACK[:10].nbytes)
    dataset, pixels = counted(STACK)
    floatscope.export(dataset, tmp_path / "out.npy", *stages)
    assert_close(np.load(tmp_path / "out.npy"), expected)
    assert sum(pixels) <= 2.1 * STACK.size


@pytest.mark.parametrize("stages", [MEAN, ["layer_difference:reference=0"]])
def test_also_where_the_stack_does_not_fit_the_device(stages):
    gc.collect()  # other tests' mocks keep the images of their calls, which would fill the budget
    dataset, pixels = counted(STACK)
    np.testing.assert_array_equal(
        floatscope.process(dataset, *stages, gpu_memory="1M"), floatscope.process(STACK, *stages)
    )
    assert sum(pixels) <= 2.1 * STACK.size


@pytest.mark.parametrize(
    ("stage", "layers"), [("layer_difference:reference=0", 2), ("expression:formula=b3/b2", 2)]
)
def test_one_layer_reads_only_the_layers_that_it_names(stage, layers):
    dataset, pixels = counted(STACK)
    floatscope.process(dataset, stage, layer=200 if "layer" in stage else None)
    assert sum(pixels) <= (layers + 1) * STACK[0].size  # and a sample, for the encoding


def test_a_chain_with_defaults_from_the_data_computes_each_step_twice():
    """Once for the defaults, and once for the result."""
    stages = ["laplacian", "clamp"] * 12
    with mock.patch.object(Dispatch, "run", autospec=True, side_effect=Dispatch.run) as kernels:
        result = floatscope.process(STACK[0], *stages)
    assert sum(len(call.args[0].steps) for call in kernels.call_args_list) <= 2 * len(stages)
    expected = STACK[0]
    for stage in stages:
        expected = floatscope.process(expected, stage)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("stages", [MEAN, ["layer_difference:reference=0"]])
def test_also_in_a_dask_array_of_many_chunks(stages):
    import dask.array

    pixels, read = [], Upload.run

    def counting(node, context, target, inputs):
        pixels.append(target.part.pixels)
        return read(node, context, target, inputs)

    lazy = floatscope.process(dask.array.from_array(STACK, (8, 64, 64)), *stages)
    assert lazy.chunks[0] == (8,) * 30
    with mock.patch.object(Upload, "run", counting):
        result = lazy.compute(scheduler="synchronous")
    np.testing.assert_array_equal(result, floatscope.process(STACK, *stages))
    assert sum(pixels) <= 2.1 * STACK.size
