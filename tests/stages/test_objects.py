"""Thresholds, labels, distances and splitting, against SciPy and scikit-image."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import feature, filters, segmentation
from stages import objects
from stages.objects import HARD, blobs, noise

import floatscope
from floatscope.gl import FloatscopeError, Step, UsageError, library

RANDOM = np.random.default_rng(1)
TWO_KINDS = (blobs((90, 110)) > 0.05) * 60 + RANDOM.gamma(4, 8, (90, 110))
IMAGES = {
    "two kinds": TWO_KINDS.astype(np.float32),
    "a tail to the left": -TWO_KINDS.astype(np.float32) * 1e-12,
    "whole numbers": TWO_KINDS.round().astype(np.float32),
    "two values": noise((20, 30), 0.2),
    "one value": np.full((4, 5), 7, np.float32),
}


@pytest.mark.parametrize("method", ["otsu", "triangle", "li"])
@pytest.mark.parametrize("name", IMAGES)
def test_a_method_finds_scikit_images_level(name, method, backend):
    image = IMAGES[name]
    expected = image > getattr(filters, f"threshold_{method}")(image)
    assert_array_equal(floatscope.process(image, f"threshold:method={method}", backend=backend), expected)


@pytest.mark.parametrize("method", ["otsu", "triangle", "li"])
def test_each_layer_has_its_own_level_whatever_the_tiles_holes_and_offset(method, backend):
    stack = np.stack([TWO_KINDS, 3 * TWO_KINDS[::-1] ** 1.2, np.full_like(TWO_KINDS, np.nan)]).round(2)
    stack[0, :9], stack[1, 5, 5] = np.nan, np.inf
    levels = [getattr(filters, f"threshold_{method}")(one[np.isfinite(one)]) for one in stack[:2]]
    expected = np.where(np.isnan(stack), np.nan, stack > np.reshape([*levels, 0], (3, 1, 1)))
    for given, tile in ((stack.astype(np.float32), 48), (stack + 1e9, None)):
        found = (
            floatscope.process(given, "scale", f"threshold:method={method}", tile=tile, backend=backend)
            if tile
            else floatscope.process(given, f"threshold:method={method}", backend=backend)
        )
        assert_array_equal(found, expected)


def test_a_level_is_found_after_a_blur_that_it_fuses_with(specialised):
    smooth = floatscope.process(TWO_KINDS.astype(np.float32), "gaussian:sigma=2", backend="compute")
    found = floatscope.process(
        TWO_KINDS.astype(np.float32), "gaussian:sigma=2", "threshold:method=otsu", backend="compute"
    )
    assert_array_equal(found, smooth > filters.threshold_otsu(smooth))


def test_a_level_and_a_method_take_each_others_place():
    step = Step(library.built_in("threshold")).with_values({"level": 3}).with_values({"method": "li"})
    assert (step.values, step.unsettled) == ({"method": "li"}, ())
    assert step.with_values({"level": 4}).values == {"method": "level", "level": 4}
    with pytest.raises(UsageError, match="li finds the level, so give none"):
        floatscope.process(TWO_KINDS, "threshold:method=li,level=3")


@pytest.mark.parametrize("name", HARD)
def test_labels_are_scipys(name, backend):
    for connectivity, min_area in ((1, 1), (2, 1), (1, 5), (2, 70)):
        spec = f"label:connectivity={connectivity},min_area={min_area}"
        found = floatscope.process(HARD[name], spec, backend=backend)
        assert_array_equal(found, objects.label(HARD[name], connectivity=connectivity, min_area=min_area))


def test_labels_are_the_same_in_tiles_layers_and_channels(backend):
    stack = blobs((3, 70, 90))
    expected = np.stack([objects.label(one) for one in stack])
    assert_array_equal(floatscope.process(stack, "label", tile=17, backend=backend), expected)
    colour = floatscope.process(np.moveaxis(stack, 0, 2), "scale", "label", colour=True, backend=backend)
    assert_array_equal(np.moveaxis(colour, 2, 0), expected)


def test_labels_go_by_true_values():
    given = noise((40, 50), 0.97) * RANDOM.normal(1000.123456789, 1e-4, (40, 50))
    assert_array_equal(floatscope.process(given, "label"), objects.label(given))


def test_more_objects_than_float32_can_number_are_refused(monkeypatch, backend):
    for module in ("graph.operations.labelling", "objects.compute"):
        monkeypatch.setattr(f"floatscope.gl.{module}.MAX_OBJECTS", 3000)
    with pytest.raises(FloatscopeError, match="There are 3,249 objects, and float32 can number only 3,000"):
        floatscope.process(HARD["a checkerboard"], "label", backend=backend)


@pytest.mark.parametrize("stage", ["label", "distance", "split"])
def test_it_says_how_much_memory_it_needs(stage):
    with pytest.raises(FloatscopeError, match=rf"{stage}: .* \d+ MiB"):
        floatscope.process(np.ones((2000, 2000), np.float32), stage, gpu_memory="16M")


@pytest.mark.parametrize("name", HARD)
def test_distances_are_scipys(name, backend):
    assert_allclose(
        floatscope.process(HARD[name], "distance", backend=backend), objects.distance(HARD[name]), 3e-7
    )


@pytest.mark.parametrize("size", [(0.3, 2.0), (7.0, 0.11)])
def test_distances_on_oblong_pixels_in_tiles(size):
    mask = 1 - noise((150, 700), 2e-4)
    assert_allclose(
        floatscope.process(mask, "distance", pixel_size=size, tile=100),
        objects.distance(mask, pixel_size=size),
        5e-7,
    )


def discs(seed, radii):
    """Clusters of one to three that touch, and their number."""
    random, (y, x), count = np.random.default_rng(seed), np.indices((8 * radii[1],) * 2), 0
    tiles = []
    for _ in range(12):
        placed, mask = [], np.zeros(y.shape, bool)
        angle, centre = random.uniform(0, 7), np.full(2, 4.0 * radii[1])
        for index in range(random.integers(1, 4)):
            radius = random.uniform(*radii)
            away = (placed[0] + radius) * random.uniform(0.75, 0.95) if placed else 0
            own = centre + away * np.array([np.cos(angle + 2.6 * index), np.sin(angle + 2.6 * index)])
            mask |= np.hypot(y - own[0], x - own[1]) < radius
            placed.append(radius)
        tiles.append(mask)
        count += len(placed)
    return np.block([tiles[:4], tiles[4:8], tiles[8:]]).astype(np.float32), count


@pytest.mark.parametrize("radii", [(6, 9), (10, 16), (25, 32)])
def test_split_parts_touching_discs_as_scikit_image_does(radii, backend):
    mask, count = discs(radii[0], radii)
    depth = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(depth, min_distance=radii[0], labels=ndimage.label(mask)[0])
    markers = np.zeros(mask.shape, int)
    markers[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    basins = segmentation.watershed(-depth, markers, mask=mask > 0)
    parted = floatscope.process(mask, "split", backend=backend)
    assert ndimage.label(mask)[1] == 12 < count == basins.max()
    assert [
        ndimage.label(parted, np.ones((3, 3)) * both + (not both) * ndimage.generate_binary_structure(2, 1))[
            1
        ]
        for both in (0, 1)
    ] == [count] * 2
    assert (parted <= mask).all()
    lost = mask > parted
    assert (
        ndimage.distance_transform_edt(~(objects.outlines(basins) & (depth > 1)))[lost] < radii[0] / 2
    ).all()


@pytest.mark.parametrize("angle", [0, 3, 17, 45, 70])
def test_split_leaves_ellipses_and_rods_whole(angle):
    y, x = np.indices((200, 200)) - 99.7
    along, across = (
        x * np.cos(np.radians(angle)) + y * np.sin(np.radians(angle)),
        y * np.cos(np.radians(angle)) - x * np.sin(np.radians(angle)),
    )
    shapes = [np.hypot(along / a, across / b) < 1 for a, b in ((90, 60), (90, 15), (12, 6))]
    shapes += [(abs(along) < 80) & (abs(across) < half) for half in (6, 20)]
    mask = np.stack(shapes).astype(np.float32)
    assert_array_equal(floatscope.process(mask, "split"), mask)


@pytest.mark.parametrize(
    "name", ["one object that fills the image", "none", "one pixel", "only holes", "a spiral"]
)
def test_split_has_nothing_to_part(name):
    assert_array_equal(floatscope.process(HARD[name], "split"), HARD[name])


def test_outlines_lie_over_the_image(backend):
    image = blobs((60, 70))
    steps = "label", "paint_labels:under=source,under_range=-1,1,opacity=0.5"
    expected = objects.paint_labels(objects.label(image), under=image, under_range="-1,1", opacity=0.5)
    assert_allclose(floatscope.process(image, *steps, backend=backend, tile=32), expected, atol=1e-5)


def test_a_users_stage_can_label_a_pass_and_have_a_level_found():
    stage = """
    uniform int how = 1; // choices=typed,otsu
    uniform float cut;   // unit=data by=how
    // pass dark: 0
    // pass spots: label(dark, 2, 4)
    float dark(ivec2 p) { return float(at(p) <= cut); }
    float process(ivec2 p) { return -spots_at(p); }
    """
    image = IMAGES["two kinds"]
    assert_array_equal(
        floatscope.process(image, stage),
        -objects.label(1.0 * (image <= filters.threshold_otsu(image)), connectivity=2, min_area=4),
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("// pass found: label(at, 3)", "a connectivity of 1 or 2"),
        ("// pass found: fill(at)\nuniform float cut; // unit=data by=how", "by= belongs on a float"),
    ],
)
def test_a_stage_that_asks_wrongly(line, message):
    with pytest.raises(FloatscopeError, match=message):
        floatscope.process(TWO_KINDS, f"{line}\nfloat process(ivec2 p) {{ return found_at(p); }}")
