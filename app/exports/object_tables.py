"""Writes the objects of one file, or of a batch, as CSV."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from floatscope.gl import Progress, UsageError

from ..data.dataset import Content
from ..data.inputs import Inputs
from ..measure import objects
from ..measure.object_columns import Columns, constant
from ..measure.tables import write_table
from ..recipe import Recipe
from ..run.inputs import require
from ..run.processor import Processor, no_progress, selected
from . import targets


class Tables(NamedTuple):
    layers: list[Columns]
    notes: list[str]  # what the user must know to trust them

    def named(self, file: str) -> list[Columns]:
        return [{"file": constant(file, len(table["label"])), **table} for table in self.layers]


def check(paths: Sequence[Path], recipe: Recipe, read: Iterable[Path], *, overwrite: bool) -> None:
    """Refuses what can be refused before any work. `read` are the files that must stay."""
    for path in (one for one in paths if one.suffix.lower() != ".csv"):
        raise UsageError(f"{path}: A table is written as CSV, so its name must end in .csv.")
    objects.labelling_step(recipe.steps)
    targets.Inputs([*read, *targets.stage_files(recipe)]).check(paths, overwrite=overwrite)


def measure(
    processor: Processor,
    dataset: Content,
    recipe: Recipe,
    inputs: Inputs,
    layer: int | None,
    progress: Progress = no_progress,
) -> Tables:
    """`layer` is one of the labels', or None for all."""
    require(recipe, inputs)
    index = objects.labelling_step(recipe.steps)
    steps, viewed = recipe.steps[: index + 1], dataset.viewed(recipe.mesh)
    plan = processor.plan(viewed, steps, lambda _: progress(0), inputs, recipe.align)
    census = objects.Census(plan, index)
    channels, layers = plan.result.extent.channels, selected(plan.result.extent, layer).layers
    planes = range(layers.start * channels, layers.stop * channels)
    measured = plan.result.descriptor.measured_channels
    found = census.tables(processor, [plane for plane in planes if plane % channels in measured], progress)
    return Tables(found, [*(text for _, text in plan.notices), *filter(None, [census.note])])


def write(tables: Sequence[Columns], path: Path) -> None:
    """Makes missing folders."""
    with suppress(OSError):  # writing says what is wrong with the folder
        path.parent.mkdir(parents=True, exist_ok=True)
    write_table(objects.rows(tables), path)
