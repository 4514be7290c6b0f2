"""`floatscope.process` for Dask arrays."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import dask.array
import numpy as np

from floatscope.gl import (
    SOURCE,
    ArraySource,
    Call,
    Descriptor,
    Floats,
    Node,
    Part,
    Plan,
    Region,
    Settings,
    Source,
    StepError,
    Upload,
    inside_of,
    merged,
    needs,
    sample_of,
    sampled_regions,
)

from ...data.alignment import aligned
from ...data.dataset import Content, Dataset, from_array
from ...data.inputs import Inputs, named_sources
from ...recipe import Recipe, dumps, loads
from ...recipe.rewiring import dataset_labels
from .. import drawn, headless
from ..processor import selected


@dataclass(frozen=True, eq=False, repr=False)
class Chunked(Dataset):
    """Stands in for a Dask array while a chain is planned. Those of a bare array read as zeros."""

    array: Any = None

    @classmethod
    def of(cls, like: Dataset, array: Any) -> "Chunked":
        return cls(like.name, like.header, like.read, array=array, notes=like.notes)


@dataclass(frozen=True)
class _ChunkJob:
    """All that a worker needs, as plain data."""

    recipe: str
    settings: Settings
    headers: Mapping[str, Descriptor]  # of the sources


class _Places:
    """Opaque to Dask, which would otherwise look for tasks inside tuples and dataclasses."""

    def __init__(self, job: _ChunkJob, given: list[tuple[str, Part]], wanted: Part) -> None:
        self.job, self.given, self.wanted = job, given, wanted


def process_lazily(
    first: Chunked, inputs: Inputs, recipe: Recipe, settings: Settings, layer: int | None, *, any_stage: bool
) -> tuple[Any, Descriptor]:
    """Each chunk is computed at its place in the whole result, from the pixels that its footprints need.

    With `any_stage`, a chain that needs the whole image becomes a single task, and is not refused.
    """
    inputs = {name: drawn.as_dataset(one) for name, one in inputs.items()}
    planned = named_sources(first, inputs, recipe.align, shared=False, expected=dataset_labels(recipe.steps))
    kernels = _kernels(planned, recipe)
    sources = {name: _unread(kernels.get(name, source)) for name, source in planned.items()}
    plan = Plan(sources, recipe.steps)
    if (refusal := _refusal(plan)) and not any_stage:
        raise refusal
    root, needed = plan.root(), plan.wiring.needed()
    flats = {
        name: _flat(one, first, "pixels" if name in kernels else recipe.align)
        for name, one in {SOURCE: first, **inputs}.items()
        if name in needed
    }
    job = _ChunkJob(
        dumps(Recipe.of_steps(recipe.steps)), settings, {name: one.header for name, one in sources.items()}
    )
    samples = {name: _sample(flat, job.headers[name]) for name, flat in flats.items()}
    names, dtype = {source.digest: name for name, source in sources.items()}, root.descriptor.dtype

    def uploads(part: Part) -> list[tuple[str, Part]]:
        if refusal:
            return [(name, job.headers[name].extent.whole()) for name in flats]
        tasks = (task for task in needs(root, part) if isinstance(task.node, Upload))
        return [(names[task.node.key.digest], task.part) for task in tasks]

    def block(part: Part) -> Any:
        given = uploads(part)
        pieces = [_cut(flats[name], own) for name, own in given]
        shape = (len(part.layers), part.region.height, part.region.width, root.extent.channels)
        task = dask.delayed(_compute, pure=True)(pieces, samples, _Places(job, given, part))
        return dask.array.from_delayed(task, shape, dtype, meta=np.empty((0,) * 4, dtype))

    wanted, chunks = selected(root.extent, layer).layers, _flat(first, first, "").chunks
    shape = root.descriptor.of_layer(layer).shape
    if refusal:
        return block(Part(wanted, root.whole.region)).reshape(shape), root.descriptor
    rows, columns = _chunks_across(root, first.header, chunks)
    corner = Region(0, 0, len(columns[0]), len(rows[0]))
    for_one, for_all = (
        sum(own.pixels for _, own in uploads(Part(run, corner))) for run in (wanted[:1], wanted)
    )
    if len(wanted) == first.header.layers and root.descriptor.pixels_in(first.header):
        runs = _spans(np.cumsum(chunks[0]), len(wanted))
    else:  # as many as read about one chunk
        step = max(1, int(np.prod([max(sizes) for sizes in chunks[:3]])) // max(1, for_one))
        runs = [wanted[start : start + step] for start in range(0, len(wanted), step)]
    # Where each layer needs all the others, one task computes them all, or the work would grow with their
    # square.
    blocks = [
        [[[block(Part(run, Region(x.start, y.start, x.stop, y.stop)))] for x in columns] for y in rows]
        for run in ([wanted] if for_one == for_all else runs)
    ]
    whole = dask.array.block(blocks).rechunk({0: tuple(map(len, runs))})
    return whole.reshape(shape), root.descriptor


def _unread(source: Source) -> Source:
    """Planning then looks at no value."""
    if not isinstance(source, ArraySource):
        return source
    return replace(source, sample=np.empty(0), inspect=tuple, unaligned=None)


def _kernels(sources: Mapping[str, Source], recipe: Recipe) -> dict[str, Source]:
    """The inputs that serve as kernels, as their files have them. A task gets each input in one form only."""
    uses = [(index, step, port) for index, step in enumerate(recipe.steps) for port in step.ports]
    images = {step.label(port) for _, step, port in uses if port not in step.stage.kernel_ports}
    found = {}
    for index, step, port in uses:
        source = sources.get(name := step.label(port))
        if port in step.stage.kernel_ports and source and source.unaligned:
            if name in images and source.unaligned.header != source.header:
                raise StepError(
                    f"{step.stage.name}: On Dask, '{name}' cannot be a kernel and an image.", index
                )
            found[name] = source.unaligned
    return found


def _flat(content: Content, first: Chunked, align: str) -> Any:
    """As (layer, row, column, channel), on the first's grid. What is no Dask array is read here and now."""
    found = aligned(first, content, align)
    for note in found.notes:
        warnings.warn(f"{content.name}: {note}", RuntimeWarning, stacklevel=5)
    header = found.content.header
    shape = header.layers, header.height, header.width, header.channels
    if isinstance(content, Chunked) and getattr(found.content, "read", None) is content.read:
        return content.array.reshape(shape)
    values = np.asarray(found.content).reshape(shape)
    return dask.array.from_array(values, (1, *map(max, _flat(first, first, "").chunks[1:3]), -1))


def _cut(flat: Any, part: Part) -> Any:
    layers, (left, top, right, bottom) = part
    return flat[layers.start : layers.stop, top:bottom, left:right]


def _sample(flat: Any, header: Descriptor) -> Any:
    """What one process would choose the offset of float64 values from, so that all chunks get the same."""
    if header.dtype.itemsize <= 4:
        return None
    parts = (Part(range(layer, layer + 1), region) for layer, region in sampled_regions(header))
    return dask.delayed(merged, pure=True)(
        [dask.delayed(_sample_of, pure=True)(_cut(flat, one)) for one in parts]
    )


def _sample_of(piece: Any) -> Any:
    return sample_of(_values(piece))


def _chunks_across(
    root: Node, first: Descriptor, chunks: Sequence[Sequence[int]]
) -> tuple[list[range], list[range]]:
    """The result's rows and columns, cut where the source's chunks end, or else into as large ones."""
    height, width = root.extent.height, root.extent.width
    to_result = first.pixels_in(root.descriptor)
    if to_result and not (to_result.b or to_result.d):
        rows = to_result(0, np.cumsum(chunks[1][:-1]))[1]
        return _spans(rows, height), _spans(to_result(np.cumsum(chunks[2][:-1]), 0)[0], width)
    tall, wide = max(chunks[1]), max(chunks[2])
    return _spans(np.arange(0, height, tall), height), _spans(np.arange(0, width, wide), width)


def _spans(cuts: Any, size: int) -> list[range]:
    ends = np.unique(np.rint([0, *cuts, size]).clip(0, size).astype(int)).tolist()
    return [range(start, stop) for start, stop in pairwise(ends)]


def _refusal(plan: Plan) -> StepError | None:
    for index, (step, filled) in enumerate(zip(plan.steps, plan.wiring.steps, strict=True)):
        if step.bypass:
            continue
        # To find where it makes NaN, holes are filled with the layer's mean.
        marks = step.debug and inside_of(step.stage, step.debug).kind == "faults"
        if filled.stage.kind == "global" or marks:
            return StepError(
                f"{step.stage.name}: It needs the whole image, so it cannot run on a Dask array's chunks.",
                index,
            )
        if step.needs_figures:
            names = " and ".join(step.unsettled)
            return StepError(
                f"{step.stage.name}: Give {names}. A default would need the whole Dask array.", index
            )
    for call in plan.result.order():
        if isinstance(call, Call) and call.found:
            names = " and ".join(one.name for one in call.found)
            return StepError(
                f"{call.stage.name}: Give {names} in numbers. Anything else needs the whole Dask array.",
                call.blame.step,
            )
    return None


def _compute(pieces: list[Any], samples: Mapping[str, Any], places: _Places) -> Floats:
    job, sources = places.job, {}
    for name, header in job.headers.items():
        own = [
            (part, piece)
            for (source, part), piece in zip(places.given, pieces, strict=True)
            if source == name
        ]
        held = [(part, _values(piece)) for part, piece in own]
        sample = samples.get(name)
        if sample is None or not sample.size or sample[0] == sample[-1]:  # it may have met only a fill
            sample = merged([*(sample_of(values) for _, values in held)])
        stored = own[0][1].dtype.name if own else ""
        sources[name] = ArraySource(header, _Held(held), sample=sample, stored_dtype=stored)
    steps = loads(job.recipe).steps
    with headless.processor(job.settings) as processor:
        plan = processor.planned(sources, steps)
        result = processor.values(plan.root(), places.wanted)
    for _, notice in plan.notices:
        _warn(notice)
    return result


def _values(piece: Any) -> Floats:
    colour = piece.shape[-1] > 1
    return np.asarray(from_array(piece if colour else piece[..., 0], colour=colour)).reshape(piece.shape)


@dataclass(frozen=True)
class _Held:
    """The Reader over the parts of a source that a task was sent."""

    parts: list[tuple[Part, Floats]]

    def __call__(self, layer: int, rows: slice, columns: slice) -> Floats:
        wanted = Region(columns.start, rows.start, columns.stop, rows.stop)
        for (layers, region), values in self.parts:
            if layer in layers and region.contains(wanted):
                left, top, right, bottom = wanted.moved(-region.left, -region.top)
                return values[layer - layers.start, top:bottom, left:right]
        raise LookupError(f"A chunk reads {wanted} of layer {layer}, which its footprints left out.")


def _warn(notice: str) -> None:
    """On a cluster's worker, `distributed` passes it on to the client."""
    warn = getattr(sys.modules.get("distributed"), "warn", warnings.warn)
    warn(notice, RuntimeWarning, stacklevel=2)
