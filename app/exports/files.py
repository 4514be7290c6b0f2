"""Writes a recipe's result to a file, streaming, so that its size is not bounded by memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from floatscope.gl import (
    Array,
    FloatscopeError,
    Part,
    Plan,
    Progress,
    Region,
    ShownPlan,
    UsageError,
    read_values,
)

from .. import formats
from ..data import sources
from ..data.dataset import Dataset, Header
from ..recipe import Recipe, dumps
from ..run.meshes import viewed
from ..run.processor import Processor, as_read, cut_into_bands, is_untouched, no_progress, selected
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
    second: Dataset | None = None  # what a step takes as `other=second`

    def __post_init__(self) -> None:
        if self.bits not in (8, 16):
            raise UsageError(f"A picture has 8 or 16 bits, not {self.bits}.")


def export(
    processor: Processor,
    dataset: Dataset,
    recipe: Recipe,
    path: Path,
    options: ExportOptions,
    progress: Progress = no_progress,
) -> tuple[str, ...]:
    """Returns what the user must know to trust the result."""
    kind = formats.output_kind(path, options.picture)
    _check_targets([path], dataset, options)
    dataset = viewed(dataset, recipe.mesh)
    plan = _plan(processor, dataset, recipe, options, progress, picture=kind != "data")
    recipe = replace(recipe, steps=plan.steps, mesh=dataset.shot.view if dataset.shot else None)
    extent = plan.root().extent
    part, header = selected(extent, options.layer, options.region), _header(dataset, plan, options)
    if kind == "data":
        formats.write(path, header, _values(processor, dataset, plan, part, progress), recipe=dumps(recipe))
    else:
        paths = (
            [numbered(path, one, extent.layers) for one in part.layers] if len(part.layers) > 1 else [path]
        )
        _check_targets(paths, dataset, options)
        drawn = pictures.draw(processor, plan, part, header, recipe.display, _look(options), progress)
        for one, (picture_header, bands) in zip(paths, drawn, strict=True):
            formats.write(one, picture_header, bands, recipe=dumps(recipe), picture=True)
    return tuple(text for _, text in plan.notices)


def picture(
    processor: Processor,
    dataset: Dataset,
    recipe: Recipe,
    options: ExportOptions,
    progress: Progress = no_progress,
) -> Array:
    """One layer as (row, column, RGBA), the way it is seen."""
    dataset = viewed(dataset, recipe.mesh)
    plan = _plan(processor, dataset, recipe, options, progress, picture=True)
    part = selected(plan.root().extent, options.layer or 0, options.region)
    drawn = pictures.draw(
        processor, plan, part, _header(dataset, plan, options), recipe.display, _look(options), progress
    )
    return np.concatenate(list(next(drawn)[1]))


def numbered(path: Path, layer: int, layers: int) -> Path:
    return path.with_name(f"{path.stem}_{layer:0{max(3, len(str(layers - 1)))}d}{path.suffix}")


def check_target(path: Path, dataset: Dataset, *, overwrite: bool) -> None:
    if not path.exists():
        return
    inputs = filter(None, (dataset.path, *dataset.files))
    if any(file.exists() and path.samefile(file) for file in inputs):
        raise FloatscopeError(
            f"{path}: This is the input, which an export never replaces. Choose another name."
        )
    if not overwrite:
        raise FloatscopeError(f"{path}: This file exists. Allow 'overwrite' to replace it (--overwrite).")


def _check_targets(paths: list[Path], dataset: Dataset, options: ExportOptions) -> None:
    for path in paths:
        for given in filter(None, (dataset, options.second)):
            check_target(path, given, overwrite=options.overwrite)


def _plan(
    processor: Processor,
    dataset: Dataset,
    recipe: Recipe,
    options: ExportOptions,
    progress: Progress,
    *,
    picture: bool,
) -> Plan:
    plan = processor.plan(dataset, recipe.steps, lambda _: progress(0), options.second)
    choose = pictures.composing(dataset.header, recipe.display) if picture else None
    return ShownPlan(plan.sources, plan.steps, choose, live=False) if choose else plan


def _look(options: ExportOptions) -> Look:
    return Look(options.bits, options.colour_bar, options.scale_bar, options.stack_range)


def _header(dataset: Dataset, plan: Plan, options: ExportOptions) -> Header:
    extent = plan.root().extent
    header = sources.result_header(dataset.header, extent, options.layer)
    region = selected(extent, None, options.region).region
    if region != extent.region():
        header = header.crop(slice(region.top, region.bottom), slice(region.left, region.right))
    return header if pictures.keeps_unit(plan) else replace(header, unit="")


def _values(
    processor: Processor, dataset: Dataset, plan: Plan, part: Part, progress: Progress
) -> Iterator[Array]:
    root, dtype = plan.root(), dataset.header.dtype
    parts = cut_into_bands(part, dtype.itemsize * root.extent.channels)
    if is_untouched(dataset, plan):
        for done, band in enumerate(parts):
            progress(done / len(parts))
            yield from as_read(dataset, band)
    else:
        yield from processor.bands(
            lambda engine, band: read_values(engine, root, band, dtype), parts, progress
        )
