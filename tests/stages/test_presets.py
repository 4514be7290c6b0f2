"""Each preset makes a usable picture of the real data that it is meant for."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import floatscope


def tones(data, recipe, folder):
    floatscope.export(data, folder / "picture.png", recipe=recipe)
    with Image.open(folder / "picture.png") as picture:
        return np.asarray(picture.convert("L"))


def test_deep_sky_has_a_dark_sky_and_bright_stars(shared_data, tmp_path):
    sky, stars = np.percentile(tones(shared_data / "fits_m13_rice.fits", "deep_sky", tmp_path), (30, 98))
    assert 5 < sky < 60
    assert stars == 255


def test_hdr_keeps_both_shadows_and_highlights(shared_data, tmp_path):
    shadows, highlights = np.percentile(
        tones(shared_data / "exr_garden_luminance.exr", "hdr", tmp_path), (1, 99.9)
    )
    assert 10 < shadows < 40
    assert 220 < highlights < 255


@pytest.mark.parametrize("magnitude", [1e-9, 60_000])
def test_micrograph_removes_noise_and_an_uneven_background(magnitude):
    rows, columns = np.indices((96, 160))
    cell = np.hypot(rows - 48, columns - 60) < 12
    seen = cell + columns / 200 + np.random.default_rng(0).normal(0, 0.1, cell.shape)
    result = floatscope.process((seen * magnitude).astype(np.float32), recipe="micrograph") / magnitude
    background = result[~ndimage.binary_dilation(cell, iterations=3) & (columns < 130)]
    assert background.mean() < 0.1
    assert background.std() < 0.03
    assert np.median(result[cell]) == pytest.approx(1, abs=0.1)
