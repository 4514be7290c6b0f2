"""What a picture is compared with: the source at the same place, or the reference after the same stages."""

from dataclasses import dataclass, replace

import numpy as np

from floatscope.gl import Display, Frame, Range, Step, channel_axis, library, result_layers

from ...data.dataset import Content
from ...data.inputs import Inputs
from ...measure.provenance import Provenance
from ...recipe import Recipe, comparing
from ..bridge.values import shares_scale
from ..document import Document, subject_of


@dataclass(frozen=True)
class Counterpart:
    raster: Content
    recipe: Recipe
    inputs: Inputs
    layer: int
    reference: str  # empty for the source
    caption: str
    shares_range: bool  # it is the same quantity as the picture


def source_of(frame: Frame) -> Counterpart | None:
    """Cut to the pixels and layers that the result has. None where the source has no such place."""
    raster, result = subject_of(frame).raster, frame.plan.result.descriptor
    source, display = raster.header, _unfixed(frame.request.display)
    if (pairs := Provenance.of(result, source)) is None:
        return None
    box, steps, partners = pairs.covered, [], pairs.partners
    if box != source.extent.region():
        place = {"column": box.left, "row": box.top, "width": box.width, "height": box.height}
        steps.append(Step(library.built_in("crop"), place))
    layer = pairs.layer(result_layers(frame.plan.root(), frame.layer)[0])
    indices, sizes = [*map(int, np.unravel_index(layer, source.extent.stack or (1,)))], [*source.extent.stack]
    caption = "Source" + f", layer {layer}" * (None in partners)
    gathered, axis = frame.plan.root() is not frame.plan.result, channel_axis(source)
    if axis is not None and gathered and (partner := partners[axis]) and len(partner.positions) > 1:
        if len(kept := partner.positions) < sizes[axis]:
            values = {"first": kept[0], "last": kept[-1], "step": kept.step}
            steps.append(Step(library.built_in("select"), values, axis=str(axis)))
        del indices[axis], sizes[axis]
        layer = int(np.ravel_multi_index(indices, sizes)) if sizes else 0
    elif source.channels == 1:
        display = replace(display, composite=(), channel=None)
    return Counterpart(raster, Recipe(tuple(steps), display), {}, layer, "", caption, shares_scale(frame))


def reference_of(frame: Frame, document: Document) -> Counterpart:
    subject, name, recipe = subject_of(frame), document.reference, document.processing
    steps = comparing.for_reference(recipe.steps, name, document.inputs, subject.raster.header)
    recipe = replace(recipe, steps=steps, display=_unfixed(recipe.display), mesh=None, surface=None)
    caption = name + ", same stages" * bool(document.processing.steps)
    return Counterpart(
        subject.raster, recipe, document.inputs, frame.layer, name, caption, not document.subtracting
    )


def _unfixed(display: Display) -> Display:
    """Numbers that were chosen for the result say nothing about another quantity."""
    tints = tuple(tint.unfixed() for tint in display.composite)
    return replace(
        display, range=Range() if display.range.mode == "fixed" else display.range, composite=tints
    )
