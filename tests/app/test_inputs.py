"""Named inputs on the command line, in Python, in recipes and on Dask."""

from pathlib import Path

import dask.array
import numpy as np
import pytest
import rasterio
from rasters import terrain, with_holes

import floatscope
from floatscope.cli import main
from floatscope.recipe import Recipe, dumps, load_recipe

RAW, DARK, FLAT = np.random.default_rng(0).integers(1, 9, (3, 20, 30)).astype("f4")
CORRECT = "expression:formula=(v-dark)*flat"
FLAGS = ["-i", "dark=cal#1.npz#dark", "--input", "flat=flat.npy"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("raw.npy", RAW)
    np.save("flat.npy", FLAT)
    np.savez("cal#1.npz", bias=RAW, dark=DARK)


def geotiff(name, values, left):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(1, 0, left, 0, -1, 100), "dtype": "float32"}
    with rasterio.open(name, "w", "GTiff", *values.shape[::-1], 1, **place) as file:
        file.write(values, 1)


def test_an_export_stores_the_names_and_a_replay_asks_for_them(capsys):
    assert main(["render", "raw.npy", *FLAGS, "-s", CORRECT, "-o", "out.tif"]) == 0
    assert not capsys.readouterr().err
    np.testing.assert_array_equal(floatscope.load("out.tif"), (RAW - DARK) * FLAT)
    assert main(["render", "raw.npy", "flat.npy", "-r", "out.tif", "-o", "{stem}.tif"]) == 2
    assert capsys.readouterr().err.splitlines() == [
        "floatscope: The recipe needs the inputs dark and flat. Pass -i dark=FILE -i flat=FILE."
    ]
    with pytest.raises(floatscope.FloatscopeError, match=r"Pass inputs=\{'flat': \.\.\.\}"):
        floatscope.process(RAW, recipe="out.tif", inputs={"dark": DARK})
    given = {"dark": "cal#1.npz#dark", "flat": floatscope.load("flat.npy")}
    result = floatscope.submit(RAW, recipe="out.tif", inputs=given).result().values
    np.testing.assert_array_equal(result, (RAW - DARK) * FLAT)


def test_a_replay_never_takes_a_shorthand_for_a_missing_input():
    with pytest.warns(RuntimeWarning, match="is the input"):
        floatscope.export(RAW, "out.tif", "expression:formula=u*v", inputs={"u": DARK, "v": FLAT})
    with pytest.raises(floatscope.FloatscopeError, match="needs the input v"):
        floatscope.process(RAW, recipe="out.tif", inputs={"u": DARK})


def test_a_step_that_is_switched_off_needs_no_input():
    recipe = 'version = 1\n[[stage]]\nuse = "difference"\nother = "dark"\nbypass = true\n'
    np.testing.assert_array_equal(floatscope.process(RAW, recipe=recipe), RAW)


def test_the_alignment_is_stored_only_when_it_is_set():
    geotiff("a.tif", RAW, 0)
    geotiff("b.tif", DARK, 10)
    words = ["render", "a.tif", "--second", "b.tif", "-s", "difference:other=second", "-o"]
    assert main([*words, "placed.tif"]) == main([*words, "plain.tif", "--align", "pixels"]) == 0
    np.testing.assert_array_equal(
        np.asarray(floatscope.load("placed.tif"))[:, 10:], RAW[:, 10:] - DARK[:, :20]
    )
    np.testing.assert_array_equal(floatscope.process("a.tif", recipe="plain.tif", second="b.tif"), RAW - DARK)
    assert "align" not in dumps(load_recipe("placed.tif"))
    assert "inputs" not in dumps(Recipe())


def test_notes_name_the_input(capsys):
    geotiff("a.tif", RAW, 0)
    geotiff("b.tif", DARK, 0.5)
    assert (
        main(["render", "a.tif", "-i", "old=b.tif", *FLAGS[2:], "-s", "difference:other=old", "-o", "o.npy"])
        == 0
    )
    interpolated, idle = capsys.readouterr().err.splitlines()
    assert "old: Its pixels do not coincide" in interpolated
    assert "The input 'flat' is not used" in idle


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-i flat.npy", "-i takes NAME=FILE"),
        ("-i source=flat.npy", "'source' is taken"),
        ("-i second=flat.npy --second flat.npy", "given twice"),
        ("-i a=flat.npy -s scale:name=a", "An input and a step are both called 'a'"),
        (
            "-i flat=flat.npy -s difference:other=falt",
            "Unknown input 'falt'. The inputs and labels here are: source, flat",
        ),
        ("-i a=cal#1.npz#none", "dark"),
        ("-i a=nowhere.npy", "nowhere.npy"),
        ("--align rows", "coordinates, pixels"),
        ("-i a=flat.npy --overwrite -o flat.npy", "flat.npy"),
        ("cal#1.npz -i a=raw_x.npy --overwrite -o {stem}_x.npy", "raw_x.npy"),
    ],
)
def test_bad_input_gets_one_message_and_loses_nothing(words, message, capsys):
    np.save("raw_x.npy", FLAT)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["render", "-o", "out.npy", "raw.npy", *words.split()])
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_one_layer_serves_a_stack_and_rgb_meets_rgba():
    stack = np.stack([RAW, FLAT])
    np.testing.assert_array_equal(
        floatscope.process(stack, "difference:other=a", inputs={"a": DARK}), stack - DARK
    )
    rgb, rgba = np.dstack([RAW, DARK, FLAT]), np.dstack([FLAT, RAW, DARK, RAW / 8])
    for one, other in ((rgb, rgba), (rgba, rgb)):
        result = floatscope.process(one, "difference:other=a", inputs={"a": other}, colour=True)
        np.testing.assert_array_equal(result[..., :3], one[..., :3] - other[..., :3])


STACK = with_holes(terrain((6, 40, 50)))


@pytest.mark.parametrize(
    "stages",
    [
        ["gaussian", CORRECT],
        ["crop:column=7,row=19,width=30", "difference:other=dark"],
        ["bin:factor=3", "flip", "gaussian:sigma=1"],
        ["resize:scale=1.7"],
        ["rotate:angle=33"],
        ["select:first=1,step=2"],
        ["reslice:plane=yz"],
        ["scale:factor=2,channels=[1,4]", "project:axis=0"],
        ["// halo: 3\n// edge: wrap\nvec2 process(ivec2 p) { return vec2(at(p + 3), at(p - 3)); }"],
        ["project:first=1,last=3", "combine:red=dark,green=dark,blue=dark"],
    ],
)
@pytest.mark.filterwarnings("ignore:.*is not used")
def test_dask_gives_the_same_bits(stages):
    inputs = {"dark": STACK[0] / 2, "flat": STACK[::-1]}
    expected = floatscope.process(STACK, *stages, inputs=inputs)
    inputs["flat"] = dask.array.from_array(inputs["flat"], (4, 33, 20))
    lazy = floatscope.process(dask.array.from_array(STACK, (3, 24, 32)), *stages, inputs=inputs)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert lazy.npartitions > 1
    np.testing.assert_array_equal(lazy.compute(), expected)


def test_dask_gives_float64_chunks_one_offset():
    values = 1e9 + terrain((40, 50)).astype(float) * np.arange(50)
    lazy = floatscope.process(dask.array.from_array(values, 24), "gaussian")
    np.testing.assert_array_equal(lazy.compute(), floatscope.process(values, "gaussian"))


@pytest.mark.parametrize("files", [["a.tif"], ["a.tif", "b.tif"]])
def test_workers_align_their_inputs(files, client):
    geotiff("a.tif", RAW, 0)
    geotiff("b.tif", FLAT, 3.25)
    words = [
        "render",
        *files,
        *FLAGS[:2],
        "-i",
        "flat=b.tif",
        "-s",
        CORRECT,
        "-s",
        "bin",
        "--tile",
        "8",
        "-o",
    ]
    assert main([*words, "{stem}_here.npy"]) == 0
    assert main([*words, "{stem}_there.npy", "--scheduler", client.scheduler.address]) == 0
    np.testing.assert_array_equal(np.load("a_there.npy"), np.load("a_here.npy"))
