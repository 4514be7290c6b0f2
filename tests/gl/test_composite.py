"""Composites and marks in exported pictures, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest

import floatscope
from floatscope.data.dataset import from_array
from floatscope.exports import files
from floatscope.gl import Axis
from floatscope.gl.display.settings import MARKS, Display, Range, Tint, rgb
from floatscope.gl.settings import Settings
from floatscope.recipe import Recipe, dumps, loads, parse_spec
from floatscope.run import headless

TINTS = (
    Tint("#ff00ff", Range("minmax")),
    Tint("#00c040", Range("fixed", 20, 150)),
    Tint("#0000ff", shown=False),
)


def picture(dataset, recipe, settings, **options):
    with headless.processor(settings) as processor:
        return files.picture(processor, dataset, recipe, files.ExportOptions(**options))


@pytest.mark.parametrize("names", [("z", "channel"), ("channel", "z")])
@pytest.mark.parametrize("tile", [None, 16])
def test_each_channel_adds_its_colour_over_its_own_range(backend, names, tile):
    values = (
        np.random.default_rng(0).random((3, 4, 20, 30), np.float32)
        * np.float32([1, 200, 5])[:, None, None, None]
    )
    values[0, :, 3, 3] = values[:2, :, 5, 5] = np.nan
    dataset = from_array(np.moveaxis(values, 0, names.index("channel")))
    stack = tuple(Axis(name, size) for name, size in zip(names, dataset.shape, strict=False))
    dataset = replace(dataset, header=replace(dataset.header, stack=stack))
    recipe = Recipe((parse_spec("gaussian:sigma=0.6"),), Display(composite=TINTS))
    seen = picture(dataset, recipe, Settings(backend, tile), layer=2)
    result = floatscope.process(values, "gaussian:sigma=0.6")
    ends = ((np.nanmin(result[0]), np.nanmax(result[0])), (20, 150))
    tones = [
        np.nan_to_num((one[2] - low) / (high - low)).clip(0, 1)
        for one, (low, high) in zip(result, ends, strict=False)
    ]
    expected = sum(tone[..., None] * rgb(tint.colour) for tone, tint in zip(tones, TINTS, strict=False)).clip(
        0, 1
    )
    assert np.argwhere(seen[..., 3] == 0).tolist() == [[5, 5]]
    assert np.abs(seen[..., :3] - 255 * expected)[seen[..., 3] > 0].max() <= 0.51


def test_infinities_and_clipped_values_have_their_own_colours(backend):
    dataset = from_array(np.float32([[np.inf, -np.inf, 11, -1, 10, 0]]))
    display = Display("gray", range=Range("fixed", 0, 10), mark_clipped=True)
    seen = picture(dataset, Recipe((), display), Settings(backend))[0, :, :3]
    assert [f"#{bytes(one).hex()}" for one in seen] == [*MARKS.values(), "#ffffff", "#000000"]
    unmarked = replace(display, mark_clipped=False, mark_infinite=False)
    assert picture(dataset, Recipe((), unmarked), Settings(backend))[0, :, 1].tolist() == [255, 0] * 3


def test_a_recipe_stores_a_composite_and_marks_only_when_they_are_set():
    recipe = Recipe((), Display(composite=TINTS, channel=1, mark_clipped=True, mark_infinite=False))
    assert loads(dumps(recipe)) == recipe
    assert "mark" not in dumps(Recipe())
    assert "composite" not in dumps(Recipe())
    for bad in ("[1]", "[{}]", '[{colour = "red"}]', '[{colour = "#ffffff", range = "9,1"}]'):
        with pytest.raises(floatscope.FloatscopeError):
            loads(f"version = 1\n[display]\ncomposite = {bad}")
