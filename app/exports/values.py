"""A result's values band by band: as they are, or as whole numbers where they fit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from floatscope.gl import Array, Descriptor, FloatscopeError, Node, Part, Progress, hold, read_values

from ..formats.integers import INTEGERS, Integers
from ..run.processor import Processor, between, cut_into_bands

_TALLIED = 2**16  # values of a type, from the end at which a spare one is looked for


def bands(processor: Processor, root: Node, part: Part, progress: Progress) -> Iterator[Array]:
    parts = cut_into_bands(part, root.descriptor.dtype.itemsize * root.extent.channels)
    if read := root.verbatim():
        for done, (layers, region) in enumerate(parts):
            progress(done / len(parts))
            yield from (read(layer, region) for layer in layers)
    else:
        yield from processor.bands(lambda engine, band: read_values(engine, root, band), parts, progress)


class WholeNumbers:
    """Looks at all of a part first, so that nothing is written unless it fits. Raises FloatscopeError.

    `marks_holes` says whether the format can name a value that stands for no data.
    """

    def __init__(
        self,
        processor: Processor,
        root: Node,
        part: Part,
        dtype: np.dtype[Any],
        progress: Progress,
        *,
        marks_holes: bool,
    ) -> None:
        if not root.verbatim():
            root = processor.run(
                lambda engine, report: hold(engine, root, part, report), between(progress, 0, 0.7)
            )
        self.root, self._dtype, limits = root, dtype, np.iinfo(dtype)
        # NetCDF's readers expect no data next to the lowest of a signed type, and at the top of the others.
        first = int(limits.min) + 1 if limits.min else 0
        taken = np.zeros(min(_TALLIED, int(limits.max) + 1), bool)
        low, high, moved, holes = np.inf, -np.inf, 0.0, 0
        for band in bands(processor, root, part, between(progress, 0.7, 0.3)):
            values = band[~np.isnan(band)].astype(np.float64)
            holes += band.size - values.size
            low, high = values.min(initial=low), values.max(initial=high)
            if limits.min <= np.rint(low) and np.rint(high) <= limits.max:
                whole = np.rint(values)
                moved = np.abs(values - whole).max(initial=moved)
                taken[(whole[(whole >= first) & (whole < first + len(taken))] - first).astype(int)] = True
        if np.rint(low) < limits.min or np.rint(high) > limits.max:
            raise FloatscopeError(
                f"The values run from {low:.10g} to {high:.10g}, and {dtype} holds {limits.min} to "
                f"{limits.max}. Bring them into that range with a stage, or leave out --dtype."
            )
        # The ends come first: in the midst of the values, a spare one is easily taken for data.
        order = np.arange(len(taken)) if limits.min else np.r_[len(taken) - 1, 0, len(taken) - 2 : 0 : -1]
        spare = next((first + int(index) for index in order[~taken[order]][:1]), None)
        if holes and (spare is None or not marks_holes):
            lack = f"every value of {dtype} is in use" if marks_holes else "this format cannot mark them"
            remedy = "choose a wider type" if marks_holes else "write a .tif"
            raise FloatscopeError(f"{holes:,} values are no data, and {lack}. Fill them first, or {remedy}.")
        self._integers = Integers(spare, bool(holes))
        self.notes = [f"The values are rounded to whole numbers, by up to {moved:.2g}."] * bool(moved)
        self.notes += [f"No data is written as {spare}."] * bool(holes)

    def header(self, header: Descriptor) -> Descriptor:
        return replace(header, dtype=self._dtype, native={**header.native, INTEGERS: self._integers})

    def converted(self, band: Array) -> Array:
        holes = np.isnan(band)
        whole: Array = np.rint(np.where(holes, 0, band)).astype(self._dtype)
        whole[holes] = self._integers.spare or 0
        return whole
