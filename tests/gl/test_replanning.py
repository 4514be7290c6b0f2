"""A plan that takes over from an earlier one is the plan that would be made afresh."""

import weakref
from dataclasses import replace

import numpy as np
import pytest
from rasters import terrain

from floatscope.data.dataset import from_array
from floatscope.gl import INTERACTIVE, Plan, StepError
from floatscope.gl.graph import plan as planning
from floatscope.gl.language import expression
from floatscope.recipe import compose

SOURCES = {"source": from_array(1e9 + terrain((40, 50)).astype(float)).source()}
STEPS = compose(
    None,
    [
        "gaussian:name=smooth",
        "deconvolve",
        "crop:width=30,height=30,name=cut",
        "sky_view:name=sky",
        "hillshade:input=cut",
        "blend:other=sky",
        "float process(ivec2 p) { return at(p) - input_mean; }",
        "scale",
    ],
).steps


def changed(index, **values):
    return (*STEPS[:index], STEPS[index].with_values(values), *STEPS[index + 1 :])


def facts(plan):
    nodes = [node for level in (0, 1) for node in plan.root(level).order()]
    numbers = [one.key for node in nodes for one in node.numbers]
    return [(node.key, node.descriptor, node.blame, node.keep) for node in nodes], numbers, plan.notices


@pytest.mark.parametrize(
    "steps",
    [
        changed(0, sigma=3),
        changed(2, width=20),
        changed(3, radius=4),
        changed(4, azimuth=10),
        (*STEPS[:3], replace(STEPS[3], bypass=True), *STEPS[4:]),
        (*STEPS[:3], replace(STEPS[3], name=""), replace(STEPS[4], name="sky"), *STEPS[5:]),
        STEPS[1:],
        STEPS[:5],
    ],
    ids=range(8),
)
def test_it_is_the_same_plan(steps):
    for first, second in ((STEPS, steps), (steps, STEPS)):
        earlier = Plan(SOURCES, first, INTERACTIVE)
        before = facts(earlier)
        assert facts(Plan(SOURCES, second, INTERACTIVE, earlier=earlier)) == facts(
            Plan(SOURCES, second, INTERACTIVE)
        )
        assert facts(earlier) == before


def test_nothing_is_taken_over_for_another_source():
    other = {"source": from_array(np.ones((40, 50))).source()}
    assert facts(Plan(other, STEPS, earlier=Plan(SOURCES, STEPS))) == facts(Plan(other, STEPS))


def test_only_the_changed_step_is_planned_and_those_with_statistics(monkeypatch):
    earlier, planned, make = Plan(SOURCES, STEPS), [], planning.StepNodes
    preview = earlier.root(2).order()[0].key.digest, earlier._known[2][2].result.key.digest
    monkeypatch.setattr(
        planning, "StepNodes", lambda blame, *rest: planned.append(blame.step) or make(blame, *rest)
    )
    plan = Plan(SOURCES, changed(3, radius=4), earlier=earlier)
    assert planned == [3, 6]
    assert plan.digests() >= set(preview)
    gone = weakref.ref(earlier.root())
    assert gone().key.digest not in plan.digests()
    del earlier
    assert gone() is None


def test_steps_that_are_taken_over_still_count_towards_the_budget(monkeypatch):
    monkeypatch.setattr(expression, "MAX_CHAIN_STEPS", 100_000)
    costly = "uniform float q; // = sum(range(30000))\nfloat process(ivec2 p) { return at(p); }"
    steps = compose(None, [costly] * 2).steps
    earlier = Plan(SOURCES, steps[:1])
    with pytest.raises(StepError, match="steps in all"):
        Plan(SOURCES, steps, earlier=earlier)
