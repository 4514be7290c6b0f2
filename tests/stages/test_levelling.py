"""Fits and medians that level a scan, and the alignment of a stack."""

import numpy as np
import pytest
import xarray as xr
from rasters import assert_close, terrain, with_holes
from scipy import ndimage
from skimage import data, registration
from stages.test_hard_cases import awkward
from stages.trials import REFERENCES

import floatscope
from floatscope import FloatscopeError


@pytest.mark.parametrize("order", [1, 4])
def test_a_steep_tilt_costs_the_detail_no_digits(order, backend):
    rows, columns = np.indices((1100, 37))
    values = np.float32(terrain((1100, 37)) + 900 * rows - 7000 * columns)
    found = floatscope.process(values, f"flatten:order={order}", backend=backend)
    assert_close(found, REFERENCES["flatten"](values, order=order))


@pytest.mark.parametrize("kept", [np.s_[100:120, 5:30], np.s_[::140], np.s_[:, 7], np.s_[3:5, 8:10]], ids=str)
def test_a_fit_to_few_pixels(kept):
    values = np.full((150, 90), np.nan, np.float32)
    values[kept] = terrain((150, 90))[kept]
    found, expected = floatscope.process(values, "flatten:order=3"), REFERENCES["flatten"](values, order=3)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.ptp(values[kept]))


@pytest.mark.parametrize(("name", "given"), [("flatten", {"order": 2}), ("align_rows", {})], ids=str)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_mask_leaves_pixels_out(name, given, offset):
    values = with_holes(terrain((60, 70))).astype(float) + offset
    mask = np.zeros(values.shape, np.float32)
    mask[20:40, 10:50], mask[50], mask[3, 3] = 1, 255, np.nan
    values[mask > 0] += 50
    stage = ",".join([f"{name}:mask=grains", *(f"{key}={one}" for key, one in given.items())])
    found = floatscope.process(values, stage, inputs={"grains": mask})
    assert_close(found, REFERENCES[name](values, mask=mask, **given))


@pytest.mark.parametrize("kind", ["ties", "every magnitude", "next to each other", "mostly holes"])
def test_a_row_s_middle_values_are_exact(kind, backend):
    values = awkward(kind, (9, 700))
    values[4] = np.nan
    stage = "// pass middle: row_median(at)\nvec2 process(ivec2 p) { return middle_at(p); }"
    rows = (np.sort(row[np.isfinite(row)]) for row in values)
    expected = [row[[(len(row) - 1) // 2, len(row) // 2]] if len(row) else [np.nan] * 2 for row in rows]
    np.testing.assert_array_equal(floatscope.process(values, stage, backend=backend)[:, 5], expected)


SHIFTS = np.array([(0, 0), (0.37, -0.5), (-3.25, 7.8), (21.6, -30.1)])


def drifting(scene, noise=0.0):
    """Views of a larger scene, so that new content comes in at the edges."""
    spectrum = np.fft.fft2(scene)
    views = np.stack([np.fft.ifft2(ndimage.fourier_shift(spectrum, one)).real for one in SHIFTS])
    views = views[:, 100:227, 200:349]
    return np.float32(views + noise * views.std() * np.random.default_rng(0).normal(size=views.shape))


def shifts(values, settings="", **options):
    """As (layer, (rows, columns))."""
    with pytest.warns(RuntimeWarning, match="not the result"):
        return np.asarray(floatscope.process(values, f"align:debug=drift{settings}", **options))[
            ..., 0, 0, ::-1
        ]


def test_shifts_are_scikit_image_s_and_the_true_ones(backend):
    values = drifting(data.camera(), noise=0.05)
    found = shifts(values, backend=backend)
    theirs = [-registration.phase_cross_correlation(values[0], one, upsample_factor=50)[0] for one in values]
    np.testing.assert_allclose(found, theirs, rtol=0, atol=0.1)
    np.testing.assert_allclose(found, SHIFTS, rtol=0, atol=0.03)


def test_smooth_scenes_dead_pixels_and_a_change_of_brightness():
    values = drifting(terrain((400, 400))) * np.float32([1, 0.5, 3, 1e4])[:, None, None]
    values[:, np.isnan(with_holes(values[0]))] = np.nan
    np.testing.assert_allclose(shifts(values, ",reference=2"), SHIFTS - SHIFTS[2], rtol=0, atol=0.1)


def test_aligned_layers_match_and_project():
    values = drifting(ndimage.gaussian_filter(data.camera().astype(float), 2))
    aligned = floatscope.process(values, "align:interpolation=cubic", tile=64)
    np.testing.assert_array_equal(aligned[0], values[0])
    assert np.isnan(aligned[3, -22:]).all()
    assert np.isnan(aligned[3, :, :30]).all()
    assert abs(aligned - values[0])[:, 8:-26, 34:-12].max() < 0.5
    assert_close(
        floatscope.process(values, "align:interpolation=cubic", "project:mode=mean"), np.nanmean(aligned, 0)
    )


def test_channels_move_together():
    values = drifting(data.camera())
    channels = np.stack([np.zeros_like(values), values], axis=1)
    found = shifts(xr.DataArray(channels, dims=("time", "channel", "y", "x")))
    np.testing.assert_allclose(found, np.stack([SHIFTS] * 2, axis=1), rtol=0, atol=0.03)


def test_what_cannot_be_aligned_is_refused():
    with pytest.raises(FloatscopeError, match=r"align: .*single image"):
        floatscope.process(terrain((9, 9)), "align")
    with pytest.raises(FloatscopeError, match="align: There is no layer 3"):
        floatscope.process(terrain((3, 9, 9)), "align:reference=3")
