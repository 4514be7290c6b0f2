import json

import numpy as np
import pytest

import floatscope
from floatscope.cli import main
from floatscope.recipe import format_spec, parse_spec, user_stages
from floatscope.recipe.search import guesses, jobs, search

VALUES = np.random.default_rng(0).uniform(1, 9, (6, 7)).astype("f4")


def found(text):
    return [format_spec(hit.step) for hit in search(text, user_stages.listed().stages)]


@pytest.mark.parametrize(
    ("texts", "first"),
    [
        (["denoise", "Denoising", "remove noise", "deno"], "nlm"),
        (["blur", "blurring", "smoothing", "gaussian blur", "gau", "low-pass"], "gaussian"),
        (["sharpen", "sharpening"], "unsharp"),
        (["background", "background subtraction", "rolling ball"], "rolling_ball"),
        (["flat field", "flatfield", "Flat-fielding"], "expression:formula=(v - dark) / flat"),
        (["MIP", "max projection"], "project:mode=max"),
        (["ndvi"], "expression:formula=(nir - red) / (nir + red)"),
        (["downsample", "down-sampling", "binning"], "bin"),
        (["kymograph", "hovmoller"], "reslice:plane=xz"),
        (["log"], "log"),
        (["median", "median filter"], "median"),
        (["raises each"], "power"),
    ],
)
def test_the_best_hit_comes_first(texts, first):
    assert [found(text)[0] for text in texts] == [first] * len(texts)


def test_every_word_leads_to_all_of_its_stages():
    for job in jobs():
        specs = {format_spec(parse_spec(spec)) for spec, _ in job.do}
        for word in job.words:
            assert specs <= set(found(word)), word


def test_hits_do_their_jobs():
    image = VALUES
    for word in ("normalize", "normalise", "normalisation"):
        assert found(word) == found("normalize")
    scaled, scores = (floatscope.process(image, spec) for spec in found("normalize")[:2])
    np.testing.assert_allclose(scaled, (image - image.min()) / np.ptp(image), atol=1e-6)
    np.testing.assert_allclose(scores, (image - image.mean()) / image.std(), atol=1e-5)
    frames = "scale:factor=0.5,name=dark", "scale:offset=2,input=source,name=flat"
    even = floatscope.process(image, *frames, found("flat field")[0] + ",input=source")
    np.testing.assert_allclose(even, 0.5 * image / (image + 2), atol=1e-5)


def test_a_typing_error_is_corrected():
    assert (found("denoize me zz")[:1], found("sharpn"), found("???")) == (["nlm"], [], [])
    for text, name in (("sharpn", "unsharp"), ("block_reduce nanmean", "bin")):
        assert guesses(text, user_stages.listed().stages)[0].step.stage.name == name


def test_the_command_prints_specs(capsys):
    assert main(["stages", "flat", "field"]) == 0
    assert capsys.readouterr().out.startswith('"expression:formula=(v - dark) / flat"  Flat-field')
    assert main(["stages", "MIP", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["spec"] == "project:mode=max"
    assert main(["stages", "gausian"]) == 2
    assert "Did you mean 'gaussian'" in capsys.readouterr().err
