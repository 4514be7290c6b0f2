"""A quick, small picture of what a recipe makes of a dataset."""

import math
from dataclasses import replace

from floatscope.gl import SOURCE, Affine, Array, Part, Progress

from ..data.dataset import Content, from_array
from ..data.inputs import NO_INPUTS, Inputs, named_sources
from ..recipe import Recipe
from ..run.processor import Processor
from .files import picture
from .options import ExportOptions

_MOST_LAYERS = 16  # of a longer stack only the layer on view is read


def thumbnail(
    processor: Processor,
    dataset: Content,
    recipe: Recipe,
    inputs: Inputs,
    layer: int,
    side: int,
    progress: Progress,
) -> Array:
    """RGBA, with no side above `side`. The recipe runs on every nth pixel, with its lengths as they are."""
    header = dataset.header
    level = max(0, math.ceil(math.log2(max(header.width, header.height) / side)))
    node, layer = (
        named_sources(dataset, NO_INPUTS, "", shared=False)[SOURCE].node(level),
        layer % header.layers,
    )
    layers, region = node.whole
    if len(layers) > _MOST_LAYERS:
        header, layers, layer = header.of_layer(layer), range(layer, layer + 1), 0
    header = header.regridded(region.width, region.height, Affine(2**level, 0, 0, 0, 2**level, 0))
    values = processor.values(node, Part(layers, region), progress).reshape(header.shape)
    small = replace(from_array(values, colour=header.channels > 1), header=header)
    return picture(
        processor, small, replace(recipe, mesh=None), ExportOptions(layer=layer, inputs=inputs), progress
    )
