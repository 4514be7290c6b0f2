"""What a user named before Floatscope did keeps its meaning."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import floatscope
from floatscope import resources, shaders
from floatscope.cli import main
from floatscope.gl.language import reserved
from floatscope.recipe import dumps, files, load_recipe, user_stages

VALUES = np.arange(6, dtype="f4").reshape(2, 3)
TWICE = "float process(ivec2 p) { return 2.0 * at(p); }\n"
SCALE = 'version = 1\n[[stage]]\nuse = "scale"\nparameters = {{ factor = {} }}\n'
RELEASED = Path(__file__).parent / "stored" / "af00510"


def test_the_reserved_names_are_the_first_releases():
    assert {path.stem.removeprefix("my_") for path in RELEASED.glob("copies/*")} == reserved.STAGES
    assert {path.stem for path in RELEASED.glob("presets/*")} == reserved.PRESETS
    assert {path.name for path in (shaders.ROOT / "lib").iterdir()} >= reserved.INCLUDES


def test_a_users_stage_keeps_the_name_of_a_later_built_in_one(tmp_path, monkeypatch, capsys):
    stored = 'version = 1\n[[stage]]\nuse = "crop"\nparameters = { column = 1 }\n'
    monkeypatch.setattr(user_stages, "folder", lambda: tmp_path)
    (tmp_path / "crop.glsl").write_text(TWICE)
    np.testing.assert_array_equal(floatscope.process(VALUES, "crop"), 2 * VALUES)
    np.testing.assert_array_equal(floatscope.process(VALUES, recipe=stored), VALUES[:, 1:])
    floatscope.export(VALUES, tmp_path / "own.png", "crop")
    assert main(["stages", "--json"]) == 0
    out, err = capsys.readouterr()
    assert ([one["group"] for one in json.loads(out) if one["name"] == "crop"], err) == (
        ["shape", "user"],
        "",
    )
    (tmp_path / "crop.glsl").unlink()
    np.testing.assert_array_equal(floatscope.process(VALUES, recipe=tmp_path / "own.png"), 2 * VALUES)


@pytest.mark.parametrize("own", ["presets/later.toml", "later"])
def test_a_users_preset_or_file_keeps_the_name_of_a_later_built_in_one(own, tmp_path, monkeypatch):
    relief = dumps(load_recipe("relief"))
    shutil.copytree(resources.ROOT / "presets", tmp_path / "release" / "presets")
    (tmp_path / "release" / "presets" / "later.toml").write_text(SCALE.format(5))
    (tmp_path / "presets").mkdir()
    monkeypatch.setattr(resources, "ROOT", tmp_path / "release")
    monkeypatch.setattr(files, "user_presets_folder", lambda: tmp_path / "presets")
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(floatscope.process(VALUES, recipe="later"), 5 * VALUES)
    for name in (own, own.replace("later", "relief")):
        Path(name).write_text(SCALE.format(3))
    np.testing.assert_array_equal(floatscope.process(VALUES, recipe="later"), 3 * VALUES)
    assert dumps(load_recipe("relief")) == relief


def test_a_users_include_keeps_the_name_of_a_later_one_in_the_library(tmp_path, monkeypatch):
    shutil.copytree(shaders.ROOT / "lib", tmp_path / "lib")
    monkeypatch.setattr("floatscope.gl.language.text.LIBRARY", tmp_path / "lib")
    (tmp_path / "lib" / "later.glsl").write_text("const float GAIN = 5.0;")
    (tmp_path / "later.glsl").write_text("const float GAIN = 3.0;")
    (tmp_path / "either.glsl").write_text("not the library's")
    (tmp_path / "mine.glsl").write_text(
        "#include <later.glsl>\n#include <either.glsl>\n"
        "float process(ivec2 p) { return either(true, GAIN, 0.0) * at(p); }"
    )
    np.testing.assert_array_equal(floatscope.process(VALUES, tmp_path / "mine.glsl"), 3 * VALUES)


@pytest.mark.parametrize(
    "text",
    [
        "// input: dem\n" + TWICE,
        "// result kind: shade of grey\n// result kind: heights\n" + TWICE,
        "// input: heights in metres\n// input: dem\n// result unit: metres\n" + TWICE,
        "// input: dem\nfloat dem_at(ivec2 p) { return at(p); }\n"
        "float process(ivec2 p) { return 2.0 * dem_at(p); }",
        "// input: k\nuniform float k[]; // = [2]\nfloat process(ivec2 p) { return k_at(0) * at(p); }",
        "// input: one\n// pass one: 0\nfloat one(ivec2 p) { return at(p); }\n"
        "float process(ivec2 p) { return 2.0 * one_at(p); }",
    ],
)
def test_a_remark_that_looks_like_a_later_directive_stays_a_remark(text):
    np.testing.assert_array_equal(floatscope.process(VALUES, text), 2 * VALUES)
