"""`floatscope.process` for Dask arrays."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import dask.array
import numpy as np

from floatscope.gl import (
    SOURCE,
    ArraySource,
    Descriptor,
    Floats,
    Part,
    PixelSize,
    Plan,
    Region,
    Settings,
    Step,
    StepError,
    Upload,
    merged,
    needs,
    sample_of,
    with_formulas,
)

from ...data.dataset import from_array
from ...recipe import Recipe, dumps, loads
from .. import headless
from ..processor import selected


@dataclass(frozen=True)
class _ChunkJob:
    """All that a worker needs, as plain data."""

    recipe: str
    settings: Settings
    header: Descriptor


def process_lazily(
    array: Any,
    steps: Sequence[Step],
    settings: Settings,
    pixel_size: PixelSize | None,
    colour: bool,
    layer: int | None,
) -> Any:
    """Each chunk is computed at its place in the whole image, from its own pixels and the chain's halo."""
    stand_in = from_array(
        np.broadcast_to(np.zeros((), array.dtype), array.shape), colour=colour, pixel_size=pixel_size
    )
    plan = Plan({SOURCE: replace(stand_in.source(), sample=np.empty(0))}, steps)
    _refuse_global(plan)
    root, extent, dtype = plan.root(), stand_in.header.extent, stand_in.header.dtype
    job = _ChunkJob(dumps(Recipe(tuple(steps))), settings, stand_in.header)
    flat = array.reshape(extent.layers, extent.height, extent.width, extent.channels)
    wanted = selected(root.extent, layer).layers
    together = flat.chunks[0] if len(wanted) == extent.layers else (1,) * len(wanted)

    def uploads(part: Part) -> list[Part]:
        found = [task.part for task in needs(root, part) if isinstance(task.node, Upload)]
        return found or [Part(range(1), Region(0, 0, 1, 1))]

    def block(part: Part) -> Any:
        given = uploads(part)
        values = [
            flat[run.start : run.stop, top:bottom, left:right] for run, (left, top, right, bottom) in given
        ]
        shape = (len(part.layers), part.region.height, part.region.width, root.extent.channels)
        task = dask.delayed(_compute, pure=True)(values, _Places(job, given, part))
        return dask.array.from_delayed(task, shape, dtype, meta=np.empty((0,) * 4, dtype))

    # Where each layer needs all the others, one task computes them all, or the work would grow with their
    # square.
    at_once = len(uploads(Part(wanted[:1], root.whole.region))[0].layers) == extent.layers
    kept = root.descriptor.region_in(stand_in.header)
    blocks = [
        [
            [
                [block(Part(layers, Region(columns.start, rows.start, columns.stop, rows.stop)))]
                for columns in _spans(flat.chunks[2], -kept.left, kept.width)
            ]
            for rows in _spans(flat.chunks[1], -kept.top, kept.height)
        ]
        for layers in ([wanted] if at_once else _spans(together, wanted.start, wanted.stop))
    ]
    return dask.array.block(blocks).rechunk({0: together}).reshape(root.descriptor.of_layer(layer).shape)


class _Places:
    """Opaque to Dask, which would otherwise look for tasks inside tuples and dataclasses."""

    def __init__(self, job: _ChunkJob, given: list[Part], wanted: Part) -> None:
        self.job, self.given, self.wanted = job, given, wanted


def _spans(sizes: Sequence[int], start: int, stop: int) -> list[range]:
    """Chunks of these sizes from `start` on, as far as they lie between 0 and `stop`."""
    ends = np.cumsum([start, *sizes]).clip(0, stop).tolist()
    return [range(begin, end) for begin, end in pairwise(ends) if end > begin]


def _refuse_global(plan: Plan) -> None:
    for index, step in enumerate(plan.steps):
        if step.bypass:
            continue
        if with_formulas(step).stage.kind == "global":
            raise StepError(
                f"{step.stage.name}: It needs the whole image, so it cannot run on a Dask array's chunks.",
                index,
            )
        if step.needs_figures:
            names = " and ".join(step.unsettled)
            raise StepError(
                f"{step.stage.name}: Give {names}. A default would need the whole Dask array.", index
            )


def _compute(pieces: list[Any], places: _Places) -> Floats:
    job, held = places.job, dict[int, tuple[Floats, Region]]()
    for values, (layers, region) in zip(pieces, places.given, strict=True):
        piece = from_array(values if values.shape[-1] > 1 else values[..., 0], colour=values.shape[-1] > 1)
        whole = (slice(0, region.height, 1), slice(0, region.width, 1))
        held |= {layer: (piece.read(layer - layers.start, *whole), region) for layer in layers}

    def read(layer: int, rows: slice, columns: slice) -> Floats:
        values, (left, top, _, _) = held[layer]
        return values[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]

    sample = merged(sample_of(values) for values, _ in held.values())
    source = ArraySource(job.header, read, sample=sample, stored_dtype=pieces[0].dtype.name)
    plan = Plan({SOURCE: source}, loads(job.recipe).steps)
    with headless.processor(job.settings) as processor:
        result = processor.values(plan.root(), places.wanted)
    for _, notice in plan.notices:
        _warn(notice)
    return result


def _warn(notice: str) -> None:
    """On a cluster's worker, `distributed` passes it on to the client."""
    warn = getattr(sys.modules.get("distributed"), "warn", warnings.warn)
    warn(notice, RuntimeWarning, stacklevel=2)
