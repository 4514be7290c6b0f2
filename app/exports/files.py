"""Writes a recipe's result to a file, streaming, so that its size is not bounded by memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from floatscope.gl import Array, Descriptor, Node, Plan, Progress, Region, UsageError, shown

from .. import formats
from ..data.dataset import Content
from ..formats.captions import VARIABLE
from ..recipe import Recipe, animation, dumps
from ..run.inputs import require
from ..run.processor import Processor, between, no_progress, selected
from . import targets, tiles, values
from .exported import Exported, whole
from .movies import Movie, with_channels_together
from .options import ExportOptions, Kind, settled
from .targets import files_of, numbered, stage_files

__all__ = ["ExportOptions", "export", "picture", "sequence", "values_of"]

Contents = Iterator[tuple[Descriptor, Iterator[Array]]]  # a header and bands for each file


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
    kind, options = settled(path, recipe, options)
    inputs = targets.Inputs([*files_of(dataset, *options.inputs.values()), *stage_files(recipe)])
    tiled = tiles.tile_outputs(dataset, path)
    if tiled and kind != "data" and (kind != "picture" or recipe.surface):
        raise UsageError("This export shows the whole mosaic at once. Leave {stem} out of the name.")
    inputs.check(tiled or [path], overwrite=options.overwrite)
    exported = Exported.of(processor, dataset, recipe, options, progress)
    exported = with_channels_together(exported) if kind == "movie" else exported
    root = values_of(exported) if kind == "data" else exported.root
    layers, region = selected(root.extent, options.layer, options.region)
    outputs, notes = (
        tiles.in_result(tiled, dataset.header, root.descriptor, region) if tiled else ({path: region}, [])
    )
    by_output = (sequence(one, kind, exported.plan, recipe, options.layer) or [one] for one in outputs)
    paths = [one for of_layer in zip(*by_output, strict=True) for one in of_layer]
    inputs.check(paths, overwrite=options.overwrite)
    if kind == "figure":
        from .figures import Figure

        content = Figure(exported, progress).encoded(path.suffix)
        _make_folders(paths)
        notes += formats.write_encoded(path, content)
    else:
        regions = list(outputs.values())
        if kind == "data":
            contents = _data(exported, root, regions, path, progress)
        elif kind == "picture":
            contents = (exported.dressed(*still) for still in exported.stills(layers, regions, progress))
        else:
            contents = _OF_SERIES[kind](exported, progress)
        text = dumps(exported.recipe)

        def files() -> Iterator[tuple[Path, Descriptor, Iterator[Array]]]:
            for one, content in zip(paths, contents, strict=True):
                _make_folders([one])
                yield one, *content

        # As in any batch, a tile's file stays once it is written.
        for together in ([file] for file in files()) if tiled else [files()]:
            notes += formats.write_all(together, recipe=text, picture=kind != "data")
    return *(text for _, text in exported.plan.notices), *exported.notes, *notes


def sequence(path: Path, kind: Kind, plan: Plan, recipe: Recipe, layer: int | None) -> list[Path]:
    """The numbered names that pictures take in place of `path`. None, if there is only one file."""
    count = animation.frame_count(recipe) if kind == "frames" else 1
    if kind == "picture" and layer is None:
        count = shown(plan.result, recipe.display).extent.layers
    return [numbered(path, one, count) for one in range(count)] if count > 1 else []


def picture(
    processor: Processor,
    dataset: Content,
    recipe: Recipe,
    options: ExportOptions,
    progress: Progress = no_progress,
) -> Array:
    """One layer as (row, column, RGBA), the way it is seen."""
    exported = Exported.of(processor, dataset, recipe, options, progress)
    layers, region = selected(exported.root.extent, options.layer or 0, options.region)
    return whole(exported.dressed(*next(exported.stills(layers, [region], progress)))[1])


def values_of(exported: Exported) -> Node:
    result = exported.plan.result
    return result if result.verbatim() else exported.processor.result(exported.plan)


def _data(
    exported: Exported, root: Node, regions: Sequence[Region], path: Path, progress: Progress
) -> Contents:
    processor, options, integers = exported.processor, exported.options, None
    if options.integers:
        scope = selected(root.extent, options.layer, options.region)
        marks_holes = formats.output_format(path, picture=False).key not in ("npy", "text")
        looking, progress = between(progress, 0, 0.7), between(progress, 0.7, 0.3)
        integers = values.WholeNumbers(
            processor, root, scope, options.integers, looking, marks_holes=marks_holes
        )
        root = integers.root
        exported.notes.update(dict.fromkeys(integers.notes))
    for index, region in enumerate(regions):
        own = between(progress, index / len(regions), 1 / len(regions))
        bands = values.bands(processor, root, selected(root.extent, options.layer, region), own)
        header = root.descriptor.of_layer(options.layer).cropped(region)
        header = replace(header, native={**header.native, VARIABLE: exported.variable})
        yield (integers.header(header), map(integers.converted, bands)) if integers else (header, bands)


def _sheet(exported: Exported, progress: Progress) -> Contents:
    from . import sheets

    sheet = sheets.draw(exported, progress)
    yield sheet.header, iter([sheet.rgba])


_OF_SERIES: dict[Kind, Callable[[Exported, Progress], Contents]] = {
    "frames": lambda exported, progress: Movie(exported).pictures(progress),
    "movie": lambda exported, progress: iter([Movie(exported).frames(progress)]),
    "sheet": _sheet,
}


def _make_folders(paths: Sequence[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # writing says what is wrong with the folder
            path.parent.mkdir(parents=True, exist_ok=True)
