"""Stages that repeat: one node for any number of rounds, which resumes and stops early."""

from unittest import mock

import numpy as np
import pytest
from rasters import assert_close, terrain
from scipy import ndimage

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl.codegen.dispatch import Dispatch
from floatscope.gl.graph.plan import INTERACTIVE, Plan
from floatscope.gl.runtime.readback import read_values
from floatscope.gl.settings import Settings
from floatscope.gl.standalone.shader import PlainShader
from floatscope.gl.work import finish
from floatscope.recipe import parse_spec
from floatscope.run import headless

VALUES = terrain((40, 50))
HEAD = "// repeat: steps\nuniform int steps = 1;\n"
SHIFT = (
    HEAD + "// halo: 1, 0\nfloat process(ivec2 p) { return at(p + ivec2(1, 0)) + original(p) * 0.0 + 1.0; }"
)
SHIFT_AND_FINISH = (
    HEAD + "// halo: 1, 0\nfloat process(ivec2 p) {"
    " return at(p + ivec2(1, 0)) + (iteration == iterations - 1 ? 9.0 : 1.0); }"
)
SHARE = HEAD + "float process(ivec2 p) { return at(p) + 1.0 / float(iterations); }"
PLAIN = HEAD + "uniform sampler2D s; in vec2 uv; out float o; void main() { o = texture(s, uv).x + 1.0; }"
GROW = (
    HEAD + "// halo: 1\n// edge: nearest\nfloat process(ivec2 p) { return max(at(p), at(p + ivec2(1, 0))); }"
)


@pytest.fixture
def evaluate(backend):
    """Gives a window's result for a number of steps, and how many passes that took."""

    def run(text, counts, values=VALUES, **settings):
        sources, found = {"source": from_array(values).source()}, []
        with headless.processor(Settings(backend, **settings)) as processor:
            for steps in counts:
                root = Plan(sources, [parse_spec(text).with_values({"steps": steps})], INTERACTIVE).root()
                with (
                    mock.patch.object(Dispatch, "run", autospec=True, side_effect=Dispatch.run) as kernels,
                    mock.patch.object(
                        PlainShader, "run", autospec=True, side_effect=PlainShader.run
                    ) as shaders,
                ):
                    result = processor.run(lambda engine, _, root=root: read_values(engine, root, root.whole))
                found.append((result[0, ..., 0], kernels.call_count + shaders.call_count))
        return found

    return run


@pytest.mark.parametrize("text", [SHIFT, SHIFT_AND_FINISH, PLAIN])
def test_one_more_round_resumes(text, evaluate, backend):
    (_, first), (longer, more), (shorter, fewer) = evaluate(text, (200, 201, 200))
    assert (first, more, fewer) == (200, 2, 0)
    for steps, result in ((201, longer), (200, shorter)):
        alone = text.replace("steps = 1", f"steps = {steps}")
        np.testing.assert_array_equal(result, floatscope.process(VALUES, alone, backend=backend))


def test_tiles_resume_from_their_neighbours(evaluate):
    (_, first), (result, more) = evaluate(SHIFT, (9, 12), tile=16)
    assert (first, more) == (9 * 12, 4 * 12)
    assert_close(result, np.pad(VALUES, [(0, 0), (0, 12)], "edge")[:, 12:] + 12)


def test_a_stage_that_reads_the_number_of_rounds_starts_again(evaluate):
    _, (result, passes) = evaluate(SHARE, (4, 8), np.zeros((3, 3), "f4"))
    assert passes == 8
    np.testing.assert_array_equal(result, 1)


def test_deconvolve_resumes_though_its_last_round_differs(backend):
    sources = {"source": from_array(VALUES - 300).source()}
    with headless.processor(Settings(backend)) as processor:
        for rounds in (30, 31):
            root = Plan(sources, [parse_spec(f"deconvolve:num_iter={rounds}")], INTERACTIVE).root()
            with mock.patch.object(Dispatch, "run", autospec=True, side_effect=Dispatch.run) as kernels:
                result = processor.values(root, root.whole)[0, ..., 0]
    assert kernels.call_count == 2 * 4
    np.testing.assert_array_equal(
        result, floatscope.process(VALUES - 300, "deconvolve:num_iter=31", backend=backend)
    )


@pytest.mark.parametrize("tile", [None, 32])
def test_it_stops_once_a_round_changes_nothing(tile, evaluate):
    ((result, passes),) = evaluate(GROW, (5000,), tile=tile)
    assert passes < (100 if tile is None else 400)
    np.testing.assert_array_equal(result, np.maximum.accumulate(VALUES[:, ::-1], axis=1)[:, ::-1])


def test_a_pause_is_no_end_for_a_stage_that_counts_its_rounds(evaluate):
    late = HEAD + "float process(ivec2 p) { return at(p) + float(iteration == 90); }"
    np.testing.assert_array_equal(evaluate(late, (100,))[0][0], VALUES + 1)


def test_planning_takes_the_same_nodes_for_any_number_of_rounds():
    sources = {"source": from_array(VALUES).source()}
    plans = (Plan(sources, [parse_spec(SHIFT).with_values({"steps": steps})]) for steps in (3, 10_000))
    assert [len(plan.root().order()) for plan in plans] == [3, 3]


def test_rounds_take_turns_on_two_textures():
    root = Plan(
        {"source": from_array(VALUES).source()}, [parse_spec(SHIFT).with_values({"steps": 15})]
    ).root()

    def allocations(engine):
        with mock.patch.object(engine.pool, "take", wraps=engine.pool.take) as take:
            finish(
                engine.scan(
                    root, root.whole._replace(region=root.whole.region._replace(right=9)), lambda _: None
                )
            )
        return take.call_count

    with headless.processor(Settings()) as processor:
        assert processor.thread.call(allocations) == 5  # with the source, the loop's result and the stage's


def test_rounds_reach_along_a_stack_and_see_rebased_values(backend):
    values = 1e3 + np.random.default_rng(0).integers(0, 9, (12, 5, 6)).astype(float)
    text = "// repeat: 4\n// layers: 1\n// edge: nearest\n"
    text += "float process(ivec2 p) { return max(at(p, layer - 1), at(p, layer + 1)); }"
    expected = values
    for _ in range(4):
        expected = ndimage.maximum_filter(
            expected, footprint=np.reshape([1, 0, 1], (3, 1, 1)), mode="nearest"
        )
    np.testing.assert_array_equal(floatscope.process(values, text, backend=backend), expected)
    np.testing.assert_array_equal(
        floatscope.process(values, text, layer=7, tile=4, backend=backend), expected[7]
    )
