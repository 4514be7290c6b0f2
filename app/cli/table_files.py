"""Where `render --table` puts the objects: one file for each input with {stem}, and else one for all."""

import argparse
from pathlib import Path

from floatscope.gl import UsageError

from ..exports import object_tables, targets
from ..exports.object_tables import Tables
from ..exports.targets import Job
from ..measure.object_columns import Columns
from ..recipe import Recipe
from . import arguments


class TableFiles:
    def __init__(self, options: argparse.Namespace, recipe: Recipe, jobs: list[Job]) -> None:
        """Refuses what would go wrong for the batch as a whole."""
        self._pattern, self._several = options.table, len(jobs) > 1
        self._gathered: list[Columns] = []
        self._each = targets.STEM in self._pattern
        if self._each and options.mosaic:
            raise UsageError("A mosaic has one table. Leave {stem} out of its name.")
        own = [
            (path, targets.named_after(path, self._pattern)) for path, _ in jobs[: None if self._each else 1]
        ]
        targets.check_distinct([*own, *(jobs if options.output else ())])
        read = [*options.files, *(opener.args[0] for opener in arguments.inputs(options).values())]
        object_tables.check([table for _, table in own], recipe, read, overwrite=options.overwrite)

    def take(self, path: Path, found: Tables) -> None:
        if self._each:
            object_tables.write(found.layers, targets.named_after(path, self._pattern))
        else:
            self._gathered += found.named(str(path)) if self._several else found.layers

    def finish(self) -> None:
        if self._gathered:
            object_tables.write(self._gathered, Path(self._pattern))
