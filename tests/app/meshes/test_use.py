"""Meshes through the API, the command line and recipes."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from systems import OPENGL_41, needs_mesa_settings

import floatscope
from floatscope import FloatscopeError
from floatscope.cli import main
from floatscope.gl.mesh.view import MeshView
from floatscope.gl.settings import Settings
from floatscope.recipe import Recipe, dumps, load_recipe, loads
from floatscope.run import headless

RAMP = np.array([(0, 0, 0), (8, 0, 8), (8, 4, 48), (0, 4, 40)], float)  # z = x + 10 y
FACES = [(0, 1, 2), (0, 3, 2)]


@pytest.fixture
def survey(tmp_path):
    np.savez(tmp_path / "tin.npz", vertices=RAMP + np.array([500_000, 5_000_000, 0]), faces=FACES)
    return tmp_path / "tin.npz"


def render(source, output, *words):
    assert main(["render", str(source), "-o", str(output), "--overwrite", *map(str, words)]) == 0
    return floatscope.load(output)


def test_rasterize_gives_the_highest_z_with_row_0_at_ymax(backend):
    vertices = np.vstack([RAMP - [0, 0, 100], RAMP - [0, 0, 50]])
    faces = np.vstack([np.add(FACES, 4), FACES])
    z = floatscope.rasterize(vertices, faces, shape=(2, 5), bounds=(0, 0, 10, 4), backend=backend)
    assert z.dtype == np.float32
    assert_allclose(z + 50, [[31, 33, 35, 37, np.nan], [11, 13, 15, 17, np.nan]], atol=1e-5)


def test_rasterize_keeps_the_detail_of_large_heights():
    z = floatscope.rasterize(RAMP * [1, 1, 1e-3] + [0, 0, 6e6], FACES, (1, 2))
    assert_allclose(z - 6e6, [[0.022, 0.026]], atol=1e-8)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"faces": [(0, 1, -1)]}, "out of range"),
        ({"faces": []}, "no faces"),
        ({"vertices": RAMP[:, :2]}, r"\(n, 3\)"),
        ({"vertices": "abc"}, "real numbers"),
        ({"shape": (0, 3)}, "shape"),
        ({"shape": 7}, "shape"),
        ({"bounds": (0, 0, 0, 1)}, "bounds"),
        ({"bounds": (0, 0, np.nan, 1)}, "bounds"),
    ],
)
def test_rasterize_refuses_bad_arguments(changes, cause):
    with pytest.raises(FloatscopeError, match=cause):
        floatscope.rasterize(**{"vertices": RAMP, "faces": FACES, "shape": (2, 2), **changes})


@pytest.mark.parametrize("words", [("--size", 4), ("--pixel-size", 2)])
def test_a_top_down_export_carries_the_coordinates(survey, tmp_path, words):
    result = render(survey, tmp_path / "out.tif", *words)
    assert result.header.grid.transform == (2, 0, 500_000, 0, -2, 5_000_004)
    assert_allclose(np.asarray(result), [[31, 33, 35, 37], [11, 13, 15, 17]], atol=1e-5)


def test_stages_take_the_pixel_size(survey):
    heights = np.asarray(floatscope.load(survey, pixel_size=0.25))
    assert heights.shape == (16, 32)
    expected = floatscope.process(heights, "slope", pixel_size=0.25)
    assert_array_equal(floatscope.process(survey, "slope", mesh="size=32", tile=11), expected)


def test_an_export_repeats_its_view(survey, tmp_path):
    first = render(survey, tmp_path / "a.tif", "--pixel-size", 0.5, "--mesh", "tilt=50,perspective=30")
    assert first.header.grid.transform is None
    assert load_recipe(tmp_path / "a.tif").mesh == MeshView(pixel_size=(0.5, 0.5), tilt=50, perspective=30)
    again = render(survey, tmp_path / "b.tif", "-r", tmp_path / "a.tif")
    assert_array_equal(np.asarray(again), np.asarray(first))
    assert max(render(survey, tmp_path / "c.tif", "-r", tmp_path / "a.tif", "--size", 9).shape) == 9
    coarser = render(survey, tmp_path / "d.tif", "-r", tmp_path / "a.tif", "--pixel-size", 1)
    assert load_recipe(coarser.path).mesh.pixel_size == (1, 1)


def test_a_recipe_has_a_mesh_table_only_when_it_is_set():
    recipe = Recipe(mesh=MeshView(size=9, spin=3, output="depth", value="heat", animation="Run", time=0.5))
    assert loads(dumps(recipe)) == recipe
    assert "mesh" not in dumps(Recipe())
    with pytest.raises(FloatscopeError, match="Did you mean 'tilt'"):
        loads("version = 1\n[mesh]\ntilts = 3")


@pytest.mark.parametrize(
    ("view", "normal"),
    [("tilt=0", (0, 0, 1)), ("tilt=30", (0, 0.5, 0.75**0.5)), ("turn=30,spin=77", (0.5, 0, 0.75**0.5))],
)
def test_angles_turn_the_way_they_say(tmp_path, view, normal):
    np.savez(tmp_path / "flat.npz", vertices=RAMP * [1, 1, 0], faces=FACES)
    normals = floatscope.process(tmp_path / "flat.npz", mesh=f"size=21,output=normals,{view}")
    assert_allclose(normals[len(normals) // 2, normals.shape[1] // 2], normal, atol=1e-6)


def test_a_quarter_spin_is_anticlockwise(survey):
    assert_allclose(
        floatscope.process(survey, mesh="size=8,spin=90"),
        np.rot90(floatscope.process(survey, mesh="size=8")),
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["--size", "0"], 2, "out of range"),
        (["--size", "9", "--pixel-size", "1"], 2, "not both"),
        (["--mesh", "tilt"], 2, "NAME=VALUE"),
        (["--mesh", "output=hight"], 2, "Did you mean 'height'"),
        (["--mesh", "animation=Run"], 1, "no animations"),
        (["--mesh", "time=1"], 1, "needs an animation"),
        (["--mesh", "output=value"], 1, "no vertex values"),
        (["--pixel-size", "1e-9"], 1, "the limit is"),
    ],
)
def test_a_view_that_cannot_be_drawn_is_refused(survey, tmp_path, capsys, words, status, cause):
    assert main(["render", str(survey), "-o", str(tmp_path / "out.npy"), *words]) == status
    assert cause in capsys.readouterr().err


def test_mesh_options_are_refused_for_a_raster(tmp_path, capsys):
    np.save(tmp_path / "a.npy", RAMP)
    assert main(["render", str(tmp_path / "a.npy"), "-o", str(tmp_path / "b.npy"), "--size", "9"]) == 1
    assert "for meshes" in capsys.readouterr().err


@needs_mesa_settings
def test_opengl_4_1_draws_a_posed_mesh(shared_data, tmp_path):
    fox, view = shared_data / "mesh_fox_skinned.glb", "size=120,turn=70,perspective=30,animation=Run,time=0.4"
    with headless.processor(Settings()) as processor:
        if "Mesa" not in processor.thread.info.version:
            pytest.skip("Only Mesa can pose as OpenGL 4.1.")
    script = "import sys, floatscope.cli; sys.exit(floatscope.cli.main())"
    words = ["render", fox, "--mesh", view, "-o", tmp_path / "fox.npy"]
    subprocess.run([sys.executable, "-c", script, *words], env=os.environ | OPENGL_41, check=True)
    assert_array_equal(np.load(tmp_path / "fox.npy"), floatscope.process(fox, mesh=view, backend="fragment"))
