from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasters import terrain

import floatscope
from floatscope import FloatscopeError
from floatscope.gl.display.settings import STRETCHES, Display, Range
from floatscope.gl.errors import UsageError
from floatscope.gl.language.chain import Step
from floatscope.gl.language.library import built_ins
from floatscope.gl.runtime.pyramid import REDUCTIONS
from floatscope.recipe import (
    Recipe,
    compose,
    dumps,
    format_spec,
    load_recipe,
    loads,
    parse_spec,
    presets,
    save_recipe,
)

STORED = Path(__file__).parent / "stored"


def values(parameter):
    low, high = (
        (-1e6 if parameter.minimum is None else parameter.minimum),
        (1e6 if parameter.maximum is None else parameter.maximum),
    )
    return {
        "float": st.floats(low, high),
        "int": st.integers(int(low), int(high)).filter(lambda number: number % 2 or not parameter.odd),
        "bool": st.booleans(),
        "choice": st.sampled_from(parameter.choices or [""]),
        "vec2": st.tuples(*[st.floats(low, high)] * 2),
        "colour": st.tuples(*[st.floats(0, 1)] * 3),
        "ivec3": st.tuples(*[st.integers(int(low), int(high))] * 3),
        "range": st.sampled_from(["symmetric", "2%,98%", "-1e-09,5"]),
        "colormap": st.sampled_from(["gray", "magma_r"]),
        "formula": st.sampled_from(["max(1.0, 2.0)", "float(p.x == 1)"]),
    }[parameter.kind]


@st.composite
def steps(draw):
    stage = draw(st.sampled_from(list(built_ins().values())))
    chosen = {name: draw(values(parameter)) for name, parameter in stage.parameters.items()}
    step = Step(stage, name=draw(st.sampled_from(["", "a", "é-1"])))
    for name, parameter in stage.parameters.items():
        if replace(step, values=chosen).method(parameter):  # it finds the value, and refuses one
            del chosen[name]
    return step.with_links({"input": draw(st.sampled_from(["", "source"]))}).with_values(chosen)


displays = st.builds(
    Display,
    colormap=st.sampled_from(["gray", "magma"]),
    reverse=st.booleans(),
    stretch=st.sampled_from(STRETCHES),
    gamma=st.floats(0.1, 9),
    range=st.sampled_from([Range(), Range("zscale"), Range("minmax"), Range("fixed", -1e-9, 1e9 + 0.125)]),
    channel=st.none() | st.integers(0, 3),
    reduction=st.sampled_from(REDUCTIONS),
)


@given(steps())
def test_a_spec_reads_back(step):
    assert parse_spec(format_spec(step)) == step


@given(st.lists(st.tuples(steps(), st.booleans()), max_size=3), displays)
def test_a_recipe_reads_back(chain, display):
    recipe = Recipe(tuple(replace(step, bypass=bypass) for step, bypass in chain), display)
    assert loads(dumps(recipe)) == recipe


@given(st.data())
def test_a_damaged_recipe_is_read_or_refused_cleanly(data):
    lines = dumps(load_recipe("relief")).splitlines()
    index = data.draw(st.integers(0, len(lines) - 1))
    value = data.draw(
        st.sampled_from(["[]", "{}", "1", "-1.5", "nan", "true", '"x"', '""', "[1, [2]]", "1979-05-27", ""])
    )
    lines[index] = f"{lines[index].partition('=')[0]}= {value}" if "=" in lines[index] else value
    try:
        recipe = loads("\n".join(lines))
    except FloatscopeError:
        return
    assert dumps(loads(dumps(recipe))) == dumps(recipe)


@given(st.text(alphabet="gaussin:=,()\"' 1.-em", max_size=14))
def test_any_spec_is_read_or_refused_cleanly(tail):
    try:
        step = parse_spec(f"gaussian:{tail}")
    except UsageError:
        return
    assert 0 <= step.value("sigma") <= 200


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gausian", "Did you mean 'gaussian'"),
        ("gaussian:sigam=2", "gaussian: Unknown parameter 'sigam'. Did you mean 'sigma'"),
        ("gaussian:sigma=201", "sigma=201 is out of range: it must be from 0 to 200"),
        ("gaussian:sigma=nan", "finite"),
        ("gaussian:sigma=1,5", "A decimal takes a point"),
        ("gaussian:sigma=1,sigma=2", "given twice"),
        ("sky_view:radius=2.5", "a whole number"),
        ("blend:mode=multipy", "Did you mean 'multiply'"),
        ("gaussian:other=source", "no second input"),
    ],
)
def test_a_wrong_spec_names_its_fault(spec, message):
    with pytest.raises(UsageError, match=message):
        parse_spec(spec)


def test_a_paths_colon_and_comma_do_not_split_a_spec(tmp_path):
    folder = tmp_path / "C:" / "a,b"
    folder.mkdir(parents=True)
    (folder / "s.glsl").write_text("uniform vec2 v;\nfloat process(ivec2 p) { return v.x; }")
    step = parse_spec(f"{folder}/s.glsl: v = [1, 2] , name='x'")
    assert (step.values, step.name) == ({"v": (1, 2)}, "x")


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (["scale:input=nowhere"], "Unknown input"),
        (["blend:other=b", "scale:name=b"], "must come before"),
        (["scale:name=a", "log:name=a"], "taken"),
    ],
)
def test_wrong_labels(stages, message):
    with pytest.raises(FloatscopeError, match=message):
        floatscope.process(np.ones((2, 2)), *stages)


@pytest.mark.parametrize("name", presets())
def test_every_preset_runs(name):
    inputs = dict.fromkeys(compose(name, ()).inputs, terrain((40, 50)))
    assert np.isfinite(floatscope.process(terrain((40, 50)), recipe=name, inputs=inputs)).all()


@pytest.mark.parametrize("name", presets())
def test_a_preset_after_stages_works_on_their_result(name):
    heights, inputs = terrain((20, 30)), dict.fromkeys(compose(name, ()).inputs, terrain((20, 30)))
    before = "scale:factor=-1,name=shade", "scale:offset=700"  # the presets use that label too
    expected = floatscope.process(floatscope.process(heights, *before), recipe=name, inputs=inputs)
    np.testing.assert_allclose(floatscope.process(heights, *before, name, inputs=inputs), expected, atol=1e-5)
    assert compose(None, [*before, name]).display == compose(name, ()).display


def test_a_preset_as_a_spec_takes_no_values():
    with pytest.raises(FloatscopeError, match="'relief' is a preset, and takes no values"):
        compose(None, ["relief:sigma=2"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_as_notepad_saves_it(tmp_path, encoding):
    (tmp_path / "r.toml").write_text(presets()["relief"].read_text(), encoding=encoding, newline="\r\n")
    assert load_recipe(tmp_path / "r.toml") == load_recipe("relief")


def test_a_newer_recipe_asks_for_an_update(tmp_path):
    (tmp_path / "new.toml").write_text("version = 2\nnovelty = true")
    with pytest.raises(FloatscopeError, match=r"new\.toml: .*version 2.*Update"):
        load_recipe(tmp_path / "new.toml")


def test_a_recipe_carries_its_users_stage_with_the_includes(tmp_path):
    (tmp_path / "part.glsl").write_text('const float SEVEN = 7.0; // """ \\ µ')
    (tmp_path / "mine.glsl").write_text(
        '#include "part.glsl"\nuniform float k;\nfloat process(ivec2 p) { return SEVEN * k; }'
    )
    save_recipe(Recipe((parse_spec(f"{tmp_path}/mine.glsl:k=2"),)), tmp_path / "r.toml")
    for file in tmp_path.glob("*.glsl"):
        file.unlink()
    assert floatscope.process(np.ones((1, 1)), recipe=tmp_path / "r.toml") == 14


@pytest.mark.parametrize("name", ["version1.toml", "version1.png"])
def test_what_version_1_stored_still_opens(name):
    """These two files must never be edited."""
    recipe = load_recipe(STORED / name)
    assert [step.stage.name for step in recipe.steps] == ["gaussian", "hillshade", "log", "offset", "blend"]
    assert recipe.display == Display("magma", True, "gamma", 1.5, Range("percentile", 1, 99), reduction="max")
    flat = floatscope.process(np.full((8, 8), 10, "f4"), recipe=STORED / name)
    np.testing.assert_allclose(flat, 10 * (np.sin(np.radians(30)) + 2), rtol=1e-6)
