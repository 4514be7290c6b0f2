import numpy as np
import pytest
from scipy import ndimage

from floatscope.data import samples


@pytest.mark.parametrize("make", [samples.terrain, samples.cell_stack, samples.star_field])
def test_a_sample_is_finite_calibrated_and_the_same_every_time(make):
    dataset = make(256)
    values = np.asarray(dataset)
    assert values.dtype == np.float32
    assert values.shape[-2:] == (256, 256)
    assert np.isfinite(values).all()
    assert dataset.header.grid.pixel_size
    np.testing.assert_array_equal(values, make(256))


def test_the_terrain_is_one_landscape_at_every_size():
    coarse, fine = samples.terrain(1024), samples.terrain(2048)
    halved = np.asarray(fine).reshape(1024, 2, 1024, 2).mean(axis=(1, 3))
    assert np.abs(halved - coarse).max() < 0.01 * np.ptp(halved)
    assert coarse.header.grid.pixel_size == (2, 2)
    assert fine.header.grid.pixel_size == (1, 1)


def test_the_cells_are_separate_and_fade_at_the_ends_of_the_stack():
    dataset = samples.cell_stack()
    smooth = ndimage.gaussian_filter(np.asarray(dataset), (0, 2, 2))
    assert dataset.header.stack[0].name == "z"
    assert ndimage.label(smooth[12] > 170)[1] > 30
    assert (smooth[0] > 170).sum() < 0.1 * (smooth[12] > 170).sum()


def test_the_stars_need_a_stretch():
    values = np.asarray(samples.star_field())
    sky, noise = np.median(values), np.median(np.abs(np.diff(values)))
    assert values.max() - sky > 1000 * noise
