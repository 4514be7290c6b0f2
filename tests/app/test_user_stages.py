"""The per-user stage folder, and recipes that take a user's stages to another machine."""

import json

import numpy as np
import pytest

import floatscope
from floatscope import FloatscopeError, shaders
from floatscope.cli import main
from floatscope.recipe import compose, dumps, loads, user_stages

TWICE = "// Doubles.\nuniform float by = 2.0;\nfloat process(ivec2 p) { return by * at(p); }\n"
VALUES = np.arange(6, dtype="f4").reshape(2, 3)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(user_stages, "folder", lambda: tmp_path)
    (tmp_path / "twice.glsl").write_text(TWICE)
    return tmp_path


def test_a_stage_goes_by_name_and_its_recipe_needs_no_folder(folder):
    np.testing.assert_array_equal(floatscope.process(VALUES, "twice:by=3"), 3 * VALUES)
    with pytest.raises(FloatscopeError, match="Did you mean 'twice'"):
        floatscope.process(VALUES, "twise")
    floatscope.export(VALUES, folder / "out.png", "twice:by=5")
    (folder / "twice.glsl").unlink()
    np.testing.assert_array_equal(floatscope.process(VALUES, recipe=folder / "out.png"), 5 * VALUES)


def test_the_list_survives_a_broken_file_and_a_taken_name(folder, capsys):
    (folder / "broken.glsl").write_text("uniform mat2 m;")
    (folder / "scale.glsl").write_text(TWICE)
    assert main(["stages", "--json"]) == 0
    out, err = capsys.readouterr()
    assert [one["name"] for one in json.loads(out) if one["group"] == "user"] == ["twice"]
    assert "broken.glsl:1: " in err
    assert "scale.glsl: A built-in stage has this name" in err
    np.testing.assert_array_equal(floatscope.process(VALUES, "scale"), VALUES)


@pytest.mark.parametrize(
    "path", sorted((shaders.ROOT / "examples").glob("*.glsl")), ids=lambda path: path.stem
)
def test_a_recipe_carries_every_kind_of_stage(path):
    recipe = compose(None, [path])
    (step,) = loads(dumps(recipe)).steps
    assert (step.stage, step.stage.path) == (recipe.steps[0].stage, None)


@pytest.mark.parametrize("name", ["../twice", "{folder}/twice", "C:\\\\twice", "..", ""])
def test_a_foreign_name_is_no_path(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    recipe = f"version = 1\n[[stage]]\nuse = \"{name.format(folder=folder.as_posix())}\"\nglsl = '''%s'''"
    stage = loads(recipe % TWICE).steps[0].stage
    assert stage.path is None
    assert stage.name.strip(".")
    assert not set(stage.name) & set("/\\:")
    with pytest.raises(FloatscopeError, match="is not in the library"):
        loads(recipe % '#include "twice.glsl"')
