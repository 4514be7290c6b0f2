"""The jobs of `render`. What would go wrong for a batch as a whole is refused before any work."""

import argparse
import os
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from floatscope.gl import FloatscopeError, Plan, UsageError

from .. import formats
from ..data.inputs import named_sources
from ..exports import targets
from ..exports.files import sequence
from ..exports.options import Kind, settled
from ..exports.targets import Job
from ..recipe import Recipe, rewiring
from ..run import headless
from . import arguments, export_flags


def listed(options: argparse.Namespace) -> list[Job]:
    """Each input with its output, which is its table where there is no other."""
    if options.output is None and options.table is None:
        raise UsageError("Say what to write, with -o/--output OUT or --table FILE.csv.")
    if options.output is None:
        return [
            (path, targets.named_after(path, options.table))
            for path in options.files[: options.mosaic or None]
        ]
    if options.output.endswith(("/", os.sep)) or (
        Path(options.output).is_dir() and not Path(options.output).suffix
    ):
        example = Path(options.output, "{stem}.tif").as_posix()
        raise UsageError(f'{options.output} is a folder. Name the files in it, as in -o "{example}".')
    jobs = [(path, targets.named_after(path, options.output)) for path in options.files]
    if options.mosaic:  # its export puts each tile's name in
        jobs = [(options.files[0], Path(options.output))]
    if formats.output_kind(jobs[0][1], options.picture or bool(options.sweep)) == "data" and (
        options.colour_bar or options.scale_bar
    ):
        raise UsageError(
            "--colour-bar and --scale-bar need a picture: a .png, a .jpg, or a .tif with --picture."
        )
    if targets.STEM not in options.output:
        advice = ' Put {stem} into the output, as in -o "out/{stem}.tif". For one raster, give --mosaic.'
        targets.check_distinct(jobs, advice)
    return jobs


def check(jobs: list[Job], recipe: Recipe, options: argparse.Namespace) -> None:
    """A single export checks its own names. An input that cannot be read fails when its turn comes."""
    kind, _ = settled(jobs[0][1], recipe, export_flags.export_options(options))
    if len(jobs) == 1:
        return
    inputs, further = {path for path, _ in jobs}, arguments.inputs(options).values()

    def files(path: Path) -> tuple[Path, ...]:
        with suppress(FloatscopeError):
            if path in inputs:
                return arguments.opener(path, options)().files
            return tuple(file for opener in further if opener.args[0] == path for file in opener().files)
        return ()

    common = [*(opener.args[0] for opener in further), *targets.stage_files(recipe)]
    drawn = partial(_pictures, kind, recipe, options) if kind in ("picture", "frames") else None
    targets.check_batch(jobs, common, files, drawn)


def _pictures(kind: Kind, recipe: Recipe, options: argparse.Namespace, job: Job) -> list[Path]:
    """It needs OpenGL only for defaults from the data, since with --scheduler this machine may have none."""
    processor = None
    with ExitStack() as stack:
        if any(step.unsettled for step in recipe.steps):
            processor = stack.enter_context(headless.processor(arguments.settings(options)))
        with suppress(FloatscopeError):
            dataset = arguments.opener(job[0], options)().viewed(recipe.mesh)
            inputs = {name: opener() for name, opener in arguments.inputs(options).items()}
            if processor:
                plan = processor.plan(dataset, recipe.steps, inputs=inputs, align=recipe.align)
            else:
                expected = rewiring.dataset_labels(recipe.steps)
                sources = named_sources(dataset, inputs, recipe.align, shared=False, expected=expected)
                plan = Plan(sources, recipe.steps)
            return sequence(job[1], kind, plan, recipe, options.layer)
    return []
