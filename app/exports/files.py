"""Writes a recipe's result to a file, streaming, so that its size is not bounded by memory."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from floatscope.gl import (
    Array,
    Descriptor,
    Node,
    Part,
    Plan,
    Progress,
    Region,
    UsageError,
    read_values,
    shown,
)

from .. import formats
from ..data.dataset import Content
from ..data.inputs import Inputs
from ..data.meshes import MeshContent
from ..recipe import Recipe, dumps
from ..run.inputs import require
from ..run.processor import Processor, cut_into_bands, no_progress, selected
from . import pictures, targets, tiles
from .pictures import Look
from .sizes import OWN_SIZE, OutputSize
from .surfaces import SurfacePictures
from .targets import files_of, numbered, stage_files


@dataclass(frozen=True)
class ExportOptions:
    layer: int | None = None  # None is all of them; as pictures, they become a numbered sequence
    region: Region | None = None
    picture: bool = False  # for a format that can hold either
    bits: int = 8
    colour_bar: bool = False
    scale_bar: bool = False
    overwrite: bool = True
    stack_range: bool = True  # one layer of a stack gets the range of them all, as in the window
    inputs: Inputs = field(default_factory=dict)
    size: OutputSize = OWN_SIZE

    def __post_init__(self) -> None:
        if self.bits not in (8, 16):
            raise UsageError(f"A picture has 8 or 16 bits, not {self.bits}.")


def export(
    processor: Processor,
    dataset: Content,
    recipe: Recipe,
    path: Path,
    options: ExportOptions,
    progress: Progress = no_progress,
) -> tuple[str, ...]:
    """Makes missing folders. Returns what the user must know to trust the result.

    A mosaic gives a file for each tile if `path` has {stem}. They are parts of one result, with one range.
    """
    require(recipe, options.inputs)
    kind = formats.output_kind(path, options.picture)
    if kind == "data" and options.size != OWN_SIZE:
        raise UsageError("An output size is for pictures. To resize the values, add a 'resize' stage.")
    inputs = targets.Inputs([*files_of(dataset, *options.inputs.values()), *stage_files(recipe)])
    tiled = tiles.tile_outputs(dataset, path)
    inputs.check(tiled or [path], overwrite=options.overwrite)
    dataset = dataset.viewed(recipe.mesh)
    plan = processor.plan(dataset, recipe.steps, lambda _: progress(0), options.inputs, recipe.align)
    recipe = replace(
        recipe.taking(options.inputs),
        steps=plan.steps,
        mesh=dataset.shot.view if isinstance(dataset, MeshContent) else None,
    )
    if kind == "data":
        root = plan.result if plan.result.verbatim() else processor.result(plan)
    else:
        root = shown(processor.result(plan), recipe.display)
    layers, region = selected(root.extent, options.layer, options.region)
    outputs, notes = (
        tiles.in_result(tiled, dataset.header, root.descriptor, region) if tiled else ({path: region}, [])
    )
    paths, regions = list(outputs), list(outputs.values())
    if kind == "data":
        contents = _data(processor, root, options.layer, regions, progress)
    else:
        by_output = (sequence(one, plan, recipe, options.layer) or [one] for one in outputs)
        paths = [one for of_layer in zip(*by_output, strict=True) for one in of_layer]
        inputs.check(paths, overwrite=options.overwrite)
        look = _look(options, plan, recipe, opaque=path.suffix.lower() not in (".png", ".tif", ".tiff"))
        if look.surface and tiled:
            raise UsageError("A surface is one picture of the whole mosaic. Leave {stem} out of the name.")
        contents = pictures.draw(
            processor, root, layers, regions, recipe.display, look, progress, plan.paints()
        )
    for folder in {one.parent for one in outputs}:
        with suppress(OSError):  # writing says what is wrong with the folder
            folder.mkdir(parents=True, exist_ok=True)
    files, text = ((one, *content) for one, content in zip(paths, contents, strict=True)), dumps(recipe)
    # As in any batch, a tile's file stays once it is written.
    for together in ([file] for file in files) if tiled else [files]:
        notes += formats.write_all(together, recipe=text, picture=kind == "picture")
    notes += sorted(look.surface.notes) if kind == "picture" and look.surface else []
    return *(text for _, text in plan.notices), *notes


def sequence(path: Path, plan: Plan, recipe: Recipe, layer: int | None) -> list[Path]:
    """The numbered names that pictures take in place of `path`. None, if there is only one picture."""
    layers = shown(plan.result, recipe.display).extent.layers
    return [numbered(path, one, layers) for one in range(layers)] if layer is None and layers > 1 else []


def picture(
    processor: Processor,
    dataset: Content,
    recipe: Recipe,
    options: ExportOptions,
    progress: Progress = no_progress,
) -> Array:
    """One layer as (row, column, RGBA), the way it is seen."""
    require(recipe, options.inputs)
    plan = processor.plan(
        dataset.viewed(recipe.mesh), recipe.steps, lambda _: progress(0), options.inputs, recipe.align
    )
    root = shown(processor.result(plan), recipe.display)
    part = selected(root.extent, options.layer or 0, options.region)
    drawn = pictures.draw(
        processor,
        root,
        part.layers,
        [part.region],
        recipe.display,
        _look(options, plan, recipe),
        progress,
        plan.paints(),
    )
    return np.concatenate(list(next(drawn)[1]))


def _look(options: ExportOptions, plan: Plan, recipe: Recipe, *, opaque: bool = False) -> Look:
    surface = (
        SurfacePictures(plan, recipe, options.size, opaque=opaque, scale_bar=options.scale_bar)
        if recipe.surface
        else None
    )
    return Look(
        options.bits, options.colour_bar, options.scale_bar, options.stack_range, options.size, surface
    )


def _data(
    processor: Processor, root: Node, layer: int | None, regions: Sequence[Region], progress: Progress
) -> Iterator[tuple[Descriptor, Iterator[Array]]]:
    for index, region in enumerate(regions):
        own = pictures.between(progress, index / len(regions), 1 / len(regions))
        values = _values(processor, root, selected(root.extent, layer, region), own)
        yield root.descriptor.of_layer(layer).cropped(region), values


def _values(processor: Processor, root: Node, part: Part, progress: Progress) -> Iterator[Array]:
    parts = cut_into_bands(part, root.descriptor.dtype.itemsize * root.extent.channels)
    if read := root.verbatim():
        for done, (layers, region) in enumerate(parts):
            progress(done / len(parts))
            yield from (read(layer, region) for layer in layers)
    else:
        yield from processor.bands(lambda engine, band: read_values(engine, root, band), parts, progress)
