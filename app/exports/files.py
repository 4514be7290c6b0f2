"""Writes a recipe's result to a file, streaming, so that its size is not bounded by memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from floatscope.gl import Array, FloatscopeError, Node, Part, Progress, Region, UsageError, read_values, shown

from .. import formats
from ..data.dataset import Content
from ..data.meshes import MeshContent
from ..recipe import Recipe, dumps
from ..run.processor import Processor, cut_into_bands, no_progress, selected
from . import pictures
from .pictures import Look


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
    second: Content | None = None  # what a step takes as `other=second`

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
    """Returns what the user must know to trust the result."""
    kind = formats.output_kind(path, options.picture)
    _check_targets([path], dataset, options)
    dataset = dataset.viewed(recipe.mesh)
    plan = processor.plan(dataset, recipe.steps, lambda _: progress(0), options.second)
    recipe = replace(
        recipe, steps=plan.steps, mesh=dataset.shot.view if isinstance(dataset, MeshContent) else None
    )
    if kind == "data":
        root = plan.result if plan.result.verbatim() else processor.result(plan)
        part = selected(root.extent, options.layer, options.region)
        header = root.descriptor.of_layer(options.layer).cropped(part.region)
        formats.write(path, header, _values(processor, root, part, progress), recipe=dumps(recipe))
    else:
        root = shown(processor.result(plan), recipe.display)
        extent, part = root.extent, selected(root.extent, options.layer, options.region)
        paths = (
            [numbered(path, one, extent.layers) for one in part.layers] if len(part.layers) > 1 else [path]
        )
        _check_targets(paths, dataset, options)
        drawn = pictures.draw(processor, root, part, recipe.display, _look(options), progress)
        for one, (picture_header, bands) in zip(paths, drawn, strict=True):
            formats.write(one, picture_header, bands, recipe=dumps(recipe), picture=True)
    return tuple(text for _, text in plan.notices)


def picture(
    processor: Processor,
    dataset: Content,
    recipe: Recipe,
    options: ExportOptions,
    progress: Progress = no_progress,
) -> Array:
    """One layer as (row, column, RGBA), the way it is seen."""
    plan = processor.plan(dataset.viewed(recipe.mesh), recipe.steps, lambda _: progress(0), options.second)
    root = shown(processor.result(plan), recipe.display)
    part = selected(root.extent, options.layer or 0, options.region)
    drawn = pictures.draw(processor, root, part, recipe.display, _look(options), progress)
    return np.concatenate(list(next(drawn)[1]))


def numbered(path: Path, layer: int, layers: int) -> Path:
    return path.with_name(f"{path.stem}_{layer:0{max(3, len(str(layers - 1)))}d}{path.suffix}")


def check_target(path: Path, dataset: Content, *, overwrite: bool) -> None:
    if not path.exists():
        return
    inputs = filter(None, (dataset.path, *dataset.files))
    if any(file.exists() and path.samefile(file) for file in inputs):
        raise FloatscopeError(
            f"{path}: This is the input, which an export never replaces. Choose another name."
        )
    if not overwrite:
        raise FloatscopeError(f"{path}: This file exists. Allow 'overwrite' to replace it (--overwrite).")


def _check_targets(paths: list[Path], dataset: Content, options: ExportOptions) -> None:
    for path in paths:
        for given in filter(None, (dataset, options.second)):
            check_target(path, given, overwrite=options.overwrite)


def _look(options: ExportOptions) -> Look:
    return Look(options.bits, options.colour_bar, options.scale_bar, options.stack_range)


def _values(processor: Processor, root: Node, part: Part, progress: Progress) -> Iterator[Array]:
    parts = cut_into_bands(part, root.descriptor.dtype.itemsize * root.extent.channels)
    if read := root.verbatim():
        for done, (layers, region) in enumerate(parts):
            progress(done / len(parts))
            yield from (read(layer, region) for layer in layers)
    else:
        yield from processor.bands(lambda engine, band: read_values(engine, root, band), parts, progress)
