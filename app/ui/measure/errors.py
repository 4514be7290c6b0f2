"""How far the file on view is from the reference, before the stages and after them."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from floatscope.gl import SOURCE, Descriptor, Floats, FloatscopeError, Region

from ...measure.extremes import Discrepancy, discrepancy
from ...measure.shapes import Area
from ...recipe import comparing
from ...recipe.rewiring import Steps
from ..bridge.values import Values


def errors(values: Values, _: Region, steps: Steps, reference: str) -> dict[str, Discrepancy]:
    """By caption. `steps` are the user's own, without a difference that the window has added."""
    subject, found = values.subject, dict[str, Discrepancy]()
    first, other = subject.raster.header, subject.sources[reference].header
    if (other.width, other.height) != (first.width, first.height):
        raise FloatscopeError(
            f"It is {other.width} × {other.height}, and this file {first.width} × {first.height}."
        )
    unread = comparing.before_reading(steps, reference, subject.inputs)
    own = values.through(unread)
    result = own.frame.descriptor
    if own.has_source and _fits(own, first, other):
        found[f"Source − {reference}"] = _of_files(own, reference)
    if own.is_processed:
        # A filter is judged by a clean reference as it is, and so is what a stage compares with it.
        as_it_is = unread is not steps or result.same_quantity
        if (
            as_it_is
            and own.has_source
            and own.pairs
            and own.pairs.is_one_to_one
            and _fits(own, result, other)
        ):
            given = own.shown(partial(own.at_centres, reference))
            found[f"Result − {reference} as it is"] = discrepancy(
                own.shown(own.result), given, result.extent.region()
            )
        with suppress(*[FloatscopeError] * bool(found)):  # a stage may refuse the reference's layers
            twin = values.through(comparing.for_reference(unread, reference, subject.inputs, first))
            if unread is steps and _fits(own, result, twin.frame.descriptor, in_layers=True):
                found[f"Result − {reference} after the same stages"] = discrepancy(
                    own.shown(own.result), twin.shown(twin.result), result.extent.region()
                )
    if not found:
        raise FloatscopeError("Its layers or channels do not match this file's.")
    return found


def _fits(values: Values, own: Descriptor, other: Descriptor, *, in_layers: bool = False) -> bool:
    """One layer serves them all, and one channel. Alpha does not count unless it is shown."""
    layers = own.layers if in_layers else values.subject.raster.header.layers
    counted = [values.counted(one.channels) for one in (own, other)]
    return other.layers in (1, layers) and (other.channels == 1 or counted[0] == counted[1])


def _of_files(values: Values, reference: str) -> Discrepancy:
    """Over the source's own pixels, as far as the result covers them."""
    pairs = values.pairs
    assert pairs
    ground = pairs.ground(Area(values.frame.extent.region()))

    def read(name: str, tile: Region) -> Floats:
        return np.where(ground.inside(tile)[..., None], values.file(name, tile), np.nan)

    own, other = (values.shown(partial(read, name)) for name in (SOURCE, reference))
    found = discrepancy(own, other, pairs.covered)
    largest = found.largest and found.largest._replace(pixel=pairs.pixel_of_result(found.largest.pixel))
    return replace(found, largest=largest)
