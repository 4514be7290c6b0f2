"""Formulas that name inputs and labelled steps."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import Axis, Settings
from floatscope.recipe import Recipe, parse_spec, rewiring
from floatscope.run import arrays

A, B, C = np.random.default_rng(0).integers(1, 9, (3, 5, 7)).astype("f4")
BANDS = from_array(np.stack([A, B]))
BANDS = replace(BANDS, header=replace(BANDS.header, stack=(Axis("band", 2, labels=("red", "nir")),)))


def formula(text, more=""):
    return f"expression:formula='{text}'{more}"


def chain(*specs):
    return tuple(map(parse_spec, specs))


def run(steps, data=None, settings=None, **inputs):
    inputs = {name: from_array(values) for name, values in inputs.items()}
    return arrays.compute(data or from_array(A), Recipe(steps), settings or Settings(), None, inputs).values


def test_inputs_and_labels(backend):
    steps = chain("scale:factor=2,name=smooth", formula("(v - dark) * flat + smooth - source"))
    result = run(steps, settings=Settings(backend, tile=4), dark=B, flat=C)
    np.testing.assert_array_equal(result, (2 * A - B) * C + A)


@pytest.mark.parametrize(
    "words",
    [
        "flat sample step length in precise",
        "input other original at colour name",
        "result float e _a__b x2 b1",
    ],
)
def test_whatever_they_mean_in_glsl(words):
    words = words.split()
    text = " + ".join(f"{2**i} * {word}" for i, word in enumerate(words)) + " + step(4.5, v)"
    expected = sum(2**i * (A + i) for i in range(len(words))) + (A > 4)
    inputs = {word: A + i for i, word in enumerate(words)}
    np.testing.assert_array_equal(run(chain(formula(text)), **inputs), expected)
    labelled = [f"scale:input=source,offset={i},name={word}" for i, word in enumerate(words)]
    np.testing.assert_array_equal(run(chain(*labelled, formula(text, ",input=source"))), expected)


def test_a_hole_in_an_input_is_one_in_the_result():
    mask = np.where(B > 4, B, np.nan)
    np.testing.assert_array_equal(np.isnan(run(chain(formula("where(mask > 0, v, 0)")), mask=mask)), B <= 4)
    filling = chain(formula("where(mask > 0, v, 0)", ",keep_holes=false"))
    np.testing.assert_array_equal(run(filling, mask=mask), A * (B > 4))


def test_a_label_changes_no_formula_that_ran_without_it():
    with pytest.warns(RuntimeWarning, match="'v' is the stage's own here"):
        result = run(chain("scale:factor=3,name=v", formula("v + 1", ",input=source")))
    np.testing.assert_array_equal(result, A + 1)
    with pytest.warns(RuntimeWarning, match="'red' is the band here"):
        result = run(chain("scale:factor=3,name=red", formula("nir - red", ",input=source")), BANDS)
    np.testing.assert_array_equal(result, B - A)


def test_an_input_is_what_its_name_means():
    with pytest.warns(RuntimeWarning, match="is the input of that name") as caught:
        result = run(chain(formula("u * v + p + up")), u=B, v=C, p=B, up=C)
    np.testing.assert_array_equal(result, B * C + B + C)
    assert len(caught) == 3


def test_bands_with_a_single_layer_give_a_single_layer():
    np.testing.assert_array_equal(run(chain(formula("(nir - red) * gain")), BANDS, gain=C), (B - A) * C)
    np.testing.assert_array_equal(run(chain(formula("v * gain")), BANDS, gain=C), [A * C, B * C])


def test_messages_list_what_exists():
    with pytest.raises(floatscope.FloatscopeError, match=r"'bias'.* are: dark, source, calm\..*-i bias=FILE"):
        run(chain("scale:name=calm", formula("v - bias")), dark=B)
    with pytest.raises(floatscope.FloatscopeError, match="'calm' must come before this step"):
        run(chain(formula("v - calm", ",name=early"), "scale:name=calm"))


def test_formulas_follow_a_new_name():
    steps = chain("scale:factor=2,name=step", formula("step(4.5, v) + step * 2", ",input=source"))
    assert rewiring.renamed(steps, 0, "twice")[1].value("formula") == "step(4.5, v) + twice * 2"
    assert not rewiring.unused(steps)
    for name in ("", "v", "a-b", "pi", "2", "größe"):
        with pytest.raises(floatscope.FloatscopeError):
            rewiring.renamed(steps, 0, name)
    banded = chain("scale:name=red", formula("nir - red"))
    assert rewiring.renamed(banded, 0, "calm", first=BANDS.header)[1] == banded[1]


@pytest.mark.parametrize(
    "before", [[], ["scale:offset=1"], ["scale:offset=1,name=a-b"], ["scale:offset=1,name=v"]]
)
@pytest.mark.parametrize("link", ["", ",input=source", ",input=dark"])
def test_removing_a_step_that_a_formula_reads_is_like_bypassing_it(before, link):
    steps, index = chain(*before, f"scale:factor=5,name=gone{link}", formula("v * gone")), len(before)
    bypassed = rewiring.replaced(steps, index, replace(steps[index], bypass=True))
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_array_equal(run(rewiring.removed(steps, index), dark=B), run(bypassed, dark=B))
