"""Inputs that a stage declares by name."""

import numpy as np
import pytest
from rasters import terrain

import floatscope
from floatscope.recipe import compose, dumps, format_spec, loads, parse_spec, rewiring

VALUES = terrain((20, 30))
TEXT = """// Flat-field correction.
// input: dark
// input: flat
// halo: 1
float process(ivec2 p) { return (at(p) - dark_at(p)) * flat_at(p + ivec2(1, 0)) + other(p); }
"""
BEFORE = ("scale:factor=0.5,name=half", "scale:input=source,factor=0,offset=2,name=flat")


@pytest.fixture
def stage(tmp_path):
    (tmp_path / "correct.glsl").write_text(TEXT)
    return f"{tmp_path}/correct.glsl"


@pytest.mark.parametrize("tile", [None, 7])
def test_a_port_takes_its_link_or_else_the_step_of_its_name(stage, backend, tile):
    result = floatscope.process(
        VALUES, *BEFORE, f"{stage}:input=source,dark=half", backend=backend, tile=tile
    )
    np.testing.assert_array_equal(result, 2 * VALUES)


def test_a_port_takes_the_second_dataset(stage):
    result = floatscope.process(VALUES, f"{stage}:dark=source,flat=second,other=second", second=VALUES + 1)
    np.testing.assert_array_equal(result, VALUES + 1)


def test_links_are_stored_and_follow_a_new_name(stage):
    recipe = compose(None, [*BEFORE, f"{stage}:dark=half"])
    assert loads(dumps(recipe)).steps[2] == recipe.steps[2]
    assert parse_spec(format_spec(recipe.steps[2])) == recipe.steps[2]
    steps = rewiring.renamed(rewiring.renamed(recipe.steps, 0, "a"), 1, "b")
    assert steps[2].links == {"dark": "a", "flat": "b"}
    assert not rewiring.unused(steps)


def test_faults_name_the_port(stage):
    with pytest.raises(
        floatscope.FloatscopeError, match=r"Nothing feeds 'dark'\. Give dark=LABEL, with one of: .*half"
    ):
        floatscope.process(VALUES, *BEFORE, stage)
    with pytest.raises(floatscope.FloatscopeError, match="The input 'dark' is 5×20, but the first is 30×20"):
        floatscope.process(VALUES, f"{stage}:dark=second,flat=source", second=VALUES[:, :5])
    with pytest.raises(floatscope.FloatscopeError, match="An input cannot be called 'gain'"):
        parse_spec("// input: gain\nuniform float gain = 1.0;\nfloat process(ivec2 p) { return gain_at(p); }")
