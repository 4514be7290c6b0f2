"""The recipes, presets, stage files and exports of release af00510 still open whole, and give the same."""

import numpy as np
import pytest
import released
from astropy.io import fits
from rasters import assert_close
from released import FOLDER, INPUTS, assert_holds, assert_whole, results, rewritten, stored
from scipy import ndimage
from systems import WINDOWS

import floatscope

CASES = stored("cases.json")
STEPS = {step["name"]: step for step in stored("every_stage.toml")["stage"]}

# As shares of the result's range: what the release's docs/stages.md allows each stage on any driver.
USUAL = 1e-5
BOUNDS = {"deconvolve": 1e-3, "frangi": 1e-3, "sky_view": 1e-4, "openness": 1e-4, "relief": 1e-4}
EXACT = {
    "median",
    "erode",
    "dilate",
    "opening",
    "closing",
    "tophat",
    "clamp",
    "threshold",
    "mask",
    "contours",
}
# These only choose among the input's values, or add a few of them. The inputs are eighths, so nothing rounds.
EXACT |= {"project", "difference", "layer_difference", "laplacian", "set_channel"}
EXACT |= {"uses_nodata", "uses_gradients", "count_above", "tile_extremes", "compute_shader"}
EXACT |= {"contrast", "swap", "rows"}
ROUNDED = {"project_mean", "project_std"}
# What these give along the edge and beside holes is not part of the promise.
INNER = {"slope", "aspect", "hillshade", "curvature", "relief"}


def assert_as_stored(actual, key, stage):
    expected = results()[key]
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if stage in INNER:
        valid = np.isfinite(floatscope.load(INPUTS / "dem.tif"))
        inner = ndimage.binary_erosion(valid, np.ones((3, 3)))
        actual, expected = actual[inner], expected[inner]
    exact = stage in EXACT and key.partition("/")[2] not in ROUNDED
    assert_close(actual, expected, 0 if exact else BOUNDS.get(stage, USUAL))


def test_the_recipe_with_every_stage_comes_back_whole():
    assert_whole(rewritten("dem.tif", recipe=FOLDER / "every_stage.toml"), stored("every_stage.toml"))


@pytest.mark.parametrize("label", STEPS)
def test_each_step_of_it(label):
    actual = released.step_result(label, CASES["steps"][label])
    assert_as_stored(actual, f"step/{label}", STEPS[label]["use"])


@pytest.mark.parametrize("label", STEPS)
def test_a_users_copy_of_each_stage(label):
    step = STEPS[label]
    words = [f"{name}={value}" for name, value in step.get("parameters", {}).items()]
    words += ["name=copy", "input=source"] + ["other=dilate"] * ("other" in step)
    specs = [f"{FOLDER}/copies/my_{step['use']}.glsl:{','.join(words)}"]
    if "other" in step:
        specs.insert(0, f"dilate:name=dilate,size={STEPS['dilate']['parameters']['size']}")
    assert_as_stored(floatscope.process(INPUTS / CASES["steps"][label], *specs), f"step/{label}", step["use"])


def test_defaults_that_come_from_the_data():
    recipe = stored("automatic.toml")
    specs = [f"{step['use']}:input=source" for step in recipe["stage"]]
    assert_whole(rewritten("dem.tif", *specs), recipe, rel=USUAL)


@pytest.mark.parametrize(("name", "source"), CASES["presets"].items())
def test_each_preset(name, source):
    assert_whole(rewritten(source, recipe=name), stored(f"presets/{name}.toml"), rel=USUAL)
    assert_as_stored(floatscope.process(INPUTS / source, recipe=name), f"preset/{name}", name)


@pytest.mark.parametrize("spec", CASES["own"])
def test_examples_templates_and_users_of_the_library(spec):
    case = CASES["own"][spec]
    done = floatscope.submit(INPUTS / case["input"], f"{FOLDER}/{spec}", buffers=case["buffers"]).result()
    assert_as_stored(done.values, f"own/{spec}", spec.partition("/")[2].partition(".")[0])
    for name in case["filled"]:
        np.testing.assert_array_equal(done.buffers[name], results()[f"buffer/{spec}/{name}"], strict=True)


@pytest.mark.skipif(WINDOWS, reason="the stored home folder is laid out as on Linux")
def test_a_users_preset_and_stage_go_by_name(tmp_path, monkeypatch):
    released.install_home(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    assert_whole(
        rewritten("dem.tif", recipe="My look"), stored("home/config/floatscope/presets/My look.toml")
    )
    for options in (["-r", "My look"], ["-r", FOLDER / "exports/geo.tif", "-s", "lift:gain=0.25"]):
        released.output("render", INPUTS / "dem.tif", *options, "-o", tmp_path / "out.npy", "--overwrite")
        assert_as_stored(np.load(tmp_path / "out.npy"), "export/own.tif", "lift")


@pytest.mark.parametrize("name", CASES["exports"])
def test_an_export_opens_with_its_values_and_its_place(name):
    path, expected = FOLDER / "exports" / name, results()[f"export/{name}"]
    actual = np.asarray(floatscope.load(path))
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    # JPEG decoders may round differently, once in the transform and once in the colours.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2 if name.endswith(".jpg") else 0)
    assert_holds(released.place(path), CASES["exports"][name]["place"])


@pytest.mark.parametrize("name", CASES["exports"])
def test_an_exports_recipe_comes_back_whole(name):
    text = rewritten(CASES["exports"][name]["input"], recipe=FOLDER / "exports" / name)
    assert_whole(text, stored(f"exports/{name}.toml"))


@pytest.mark.parametrize("name", CASES["exports"])
def test_an_export_replays(name, tmp_path):
    recipe = FOLDER / "exports" / name
    name = name.replace(".jpg", ".png")  # the same picture, with no loss
    case, expected = CASES["exports"][name], results()[f"export/{name}"]
    floatscope.export(INPUTS / case["input"], tmp_path / name, recipe=recipe, **case["options"])
    actual = np.asarray(floatscope.load(tmp_path / name))
    assert_holds(released.place(tmp_path / name), case["place"])
    if name.endswith(".png") or case["options"].get("picture"):
        # A value on the border between two levels may take either. Few are, unless there are 16 bits.
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1)
        assert "bits" in case["options"] or np.mean(np.nan_to_num(actual - expected) != 0) <= 0.01
    elif case["input"] == "mesh.npz":
        # A hardware rasteriser may be off by what the surface changes in 1/256 pixel, along each axis.
        change = sum(np.nanmax(np.abs(np.diff(expected, axis=axis))) for axis in (0, 1))
        np.testing.assert_allclose(actual, expected, rtol=0, atol=change / 256)
    else:
        assert_close(actual, expected, USUAL)


def test_a_fits_export_passes_on_its_place_in_the_sky(tmp_path):
    floatscope.export(FOLDER / "exports/own.fits", tmp_path / "again.fits")
    first, again = fits.getheader(INPUTS / "sky.fits"), fits.getheader(tmp_path / "again.fits")
    assert_holds(again, {key: first[key] for key in first if key.startswith(("CTYPE", "CR", "CDELT"))})


def test_an_exr_export_has_a_part_for_each_layer():
    path = FOLDER / "exports/stack.exr"
    parts = [floatscope.load(path, select=name) for name in released.json_of("info", path)["choices"]]
    np.testing.assert_array_equal([np.asarray(part) for part in parts], results()["export/imagej.tif"])
