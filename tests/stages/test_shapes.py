"""Stages that change the shape: their references' own calls, tiles, previews and places."""

from dataclasses import replace

import numpy as np
import pytest
from rasters import assert_close, terrain, with_holes
from scipy import ndimage
from skimage import transform

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import Affine, Axis, Descriptor, Grid, Plan, Settings, read_values
from floatscope.gl.graph.source import ArraySource
from floatscope.recipe import compose
from floatscope.run import headless

NOISE = np.random.default_rng(0).normal(size=(70, 93)).astype(np.float32)
ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
SHAPES = [
    "bin:factor=3",
    "bin:factor=7,mode=sum",
    "resize:scale=0.23",
    "resize:scale=1.4",
    "resize:scale=0.6,interpolation=cubic",
    "rotate:angle=33",
    "rotate:angle=-100,interpolation=cubic,reshape=false",
    "flip",
    "select:first=1,step=2",
    "reslice",
    "reslice:plane=yz",
    "project:first=1,last=3",
]


def described(header, *stages):
    source = ArraySource(header, lambda *_: np.ones((1, 1, header.channels), np.float32))
    return Plan({"source": source}, compose(None, stages).steps).root().descriptor


@pytest.mark.parametrize("how", ORDERS)
@pytest.mark.parametrize("scale", [0.19, 0.5, 0.83, 2.1])
def test_resize_is_scikit_images(scale, how):
    options = {"order": ORDERS[how], "clip": False, "anti_aliasing": how != "nearest" and scale < 1}
    expected = transform.rescale(NOISE[:69].astype(float), scale, **options)
    assert_close(floatscope.process(NOISE[:69], f"resize:scale={scale},interpolation={how}"), expected)


@pytest.mark.parametrize("how", ORDERS)
def test_rotate_is_scipys(how):
    expected = ndimage.rotate(NOISE.astype(float), 23, order=ORDERS[how], cval=np.nan)
    assert_close(floatscope.process(NOISE, f"rotate:angle=23,interpolation={how}"), expected)


def test_far_pixels_are_placed_as_well_as_near_ones():
    line = np.random.default_rng(1).normal(size=(2, 40_000)).astype(np.float32)
    expected = transform.rescale(line.astype(float), 0.9137, clip=False)
    assert_close(floatscope.process(line, "resize:scale=0.9137"), expected)


def test_binned_counts_are_exact():
    counts = np.random.default_rng(2).poisson(3000, (60, 90)).astype(np.uint16)
    for factor in (3, 30):
        expected = counts.reshape(60 // factor, factor, -1, factor).sum((1, 3))
        np.testing.assert_array_equal(floatscope.process(counts, f"bin:factor={factor},mode=sum"), expected)


@pytest.mark.parametrize("stage", SHAPES)
def test_tiles_and_back_ends_change_nothing(stage):
    values = with_holes(terrain((2, 5, 45, 58)))
    whole = floatscope.process(values, "scale", stage, "scale", backend="fragment")
    tiled = floatscope.process(values, "scale", stage, "scale", backend="fragment", tile=17)
    np.testing.assert_array_equal(tiled, whole)
    assert_close(floatscope.process(values, "scale", stage, "scale", backend="compute"), whole, 1e-6)
    np.testing.assert_array_equal(floatscope.process(values[1], stage, backend="fragment"), whole[1])
    np.testing.assert_array_equal(
        floatscope.process(values, "scale", stage, "scale", backend="fragment", layer=1),
        whole.reshape(-1, *whole.shape[-2:])[1],
    )


@pytest.mark.parametrize("stage", SHAPES)
def test_a_preview_looks_like_the_result(stage):
    layers, rows, columns = np.indices((9, 131, 157), np.float32)
    plan = Plan(
        {"source": from_array(rows + 2 * columns + 9 * layers).source()}, compose(None, [stage]).steps
    )
    with headless.processor(Settings()) as processor:
        exact, preview = (
            processor.run(lambda engine, _, root=root: read_values(engine, root, root.whole))
            for root in (plan.root(), plan.root(2))
        )
    apart = abs(preview - exact[:, ::4, ::4])
    assert np.isfinite(apart).mean() > 0.85 * np.isfinite(exact).mean()
    assert np.nanmedian(apart) <= 0.08 * (np.nanmax(exact) - np.nanmin(exact))


@pytest.mark.parametrize("stage", [*SHAPES[:1], *SHAPES[2:8]])
def test_each_pixel_keeps_its_place(stage):
    """The values are the pixels' own eastings."""
    place = Affine(2, 0.5, 100, 0.25, -3, 900)
    rows, columns = np.indices((60, 75)) + 0.5
    result = floatscope.process(place(columns, rows)[0], "crop:column=3", stage)
    grid = described(Descriptor(60, 75, grid=Grid.from_transform(place)), "crop:column=3", stage).grid
    rows, columns = np.indices(result.shape) + 0.5
    apart = result - Affine(*grid.transform)(columns, rows)[0]
    assert np.nanmedian(abs(apart[3:-3, 3:-3])) < 0.02


def test_a_slope_is_the_same_on_any_grid():
    rows, columns = np.indices((60, 75), np.float32)
    for stage in ("bin:factor=3", "resize:scale=1.3", "rotate:angle=90", "rotate:angle=30"):
        slope = floatscope.process(2 * columns + 3 * rows, stage, "slope", pixel_size=(2, 3))
        assert np.nanmedian(slope) == pytest.approx(np.degrees(np.arctan(2**0.5)), abs=1e-3), stage


def test_a_reslice_has_the_z_step_as_its_pixel_size():
    stack = (Axis("z", 8, 500, "nm"), Axis("channel", 2, labels=("DAPI", "GFP")))
    header = Descriptor(30, 40, stack, grid=Grid((0.1, 0.2), "µm"))
    side = described(header, "select:step=2", "reslice:plane=yz")
    assert side.shape == (40, 2, 4, 30)
    assert side.stack == (Axis("x", 40, 0.1, "µm"), stack[1])
    assert (side.grid.pixel_size, side.grid.unit) == (pytest.approx((0.2, 1)), "µm")
    assert side.pixels_in(header) is None


def test_a_selection_keeps_coordinates_and_names():
    axis = Axis("band", 5, 10, "nm", labels=(*"abcde",))
    (kept,) = described(Descriptor(3, 4, (axis,)), "select:first=1", "select:first=1,step=2").stack
    assert (kept.labels, kept.coordinates, kept.step, kept.picked) == (
        ("c", "e"),
        (20, 40),
        20,
        range(2, 5, 2),
    )


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ("select:first=1,step=2", lambda x: x[:, 1::2]),
        ("reslice", lambda x: x.transpose(0, 2, 1, 3, 4)),
        ("reslice:plane=yz", lambda x: x.transpose(0, 3, 1, 2, 4)),
    ],
)
def test_moved_float64_keeps_every_digit(stage, expected):
    values = np.random.default_rng(3).normal(size=(2, 5, 6, 7, 3))
    np.testing.assert_array_equal(floatscope.process(values, stage, colour=True), expected(values))
    narrow = values.astype(np.float32)
    np.testing.assert_array_equal(floatscope.process(narrow, "scale", stage, colour=True), expected(narrow))


@pytest.mark.parametrize(
    ("stage", "shape", "message"),
    [
        ("select:first=5", (5, 8, 8), "axis 'layer' has positions 0 to 4"),
        ("project:first=3,last=2", (5, 8, 8), "from position 3 to 2.*0 to 4"),
        ("select", (8, 8), "single image"),
        ("reslice", (8, 8), "single image"),
        ("bin:factor=9", (8, 80), "nothing is left"),
        ("resize:scale=64", (1, 20_000), "1,280,000×64 pixels"),
        ("combine", (8, 8), "Nothing feeds 'red'"),
    ],
)
def test_refusals(stage, shape, message):
    with pytest.raises(floatscope.FloatscopeError, match=message):
        floatscope.process(np.zeros(shape, np.float32), stage)


@pytest.mark.parametrize("tile", [None, 16])
def test_the_source_still_pairs_after_a_change_of_shape(tile):
    def run(*stages):
        return floatscope.process(NOISE, *stages, "difference:other=source", tile=tile)

    assert not run("crop:column=7,row=9,width=40").any()
    assert not run("crop:column=7", "rotate:angle=90", "flip").any()
    with pytest.warns(RuntimeWarning, match="interpolated"):
        assert abs(run("bin:factor=5")).max() < 1e-6
    with pytest.warns(RuntimeWarning, match="interpolated"):
        assert np.nanmax(abs(run("rotate:angle=20"))) < 1e-5
    # Without coordinates, images of one size go pixel by pixel.
    with pytest.warns(RuntimeWarning, match="paired pixel by pixel"):
        np.testing.assert_array_equal(run("flip"), NOISE[::-1] - NOISE)


def test_outside_a_cropped_input_there_is_no_data():
    result = floatscope.process(NOISE, "crop:column=7,row=9,name=part", "difference:input=source,other=part")
    assert not result[9:, 7:].any()
    assert np.isnan(result).sum() == NOISE.size - NOISE[9:, 7:].size


def test_a_turned_map_pairs_by_its_coordinates_unless_told_otherwise():
    dataset = from_array(NOISE)
    dataset = replace(dataset, header=replace(dataset.header, grid=Grid.from_transform((1, 0, 0, 0, -1, 0))))
    chain = ("rotate:angle=180", "difference:other=source")
    assert not floatscope.process(dataset, *chain).any()
    np.testing.assert_array_equal(
        floatscope.process(dataset, *chain, align="pixels"), NOISE[::-1, ::-1] - NOISE
    )
