"""`floatscope render`"""

import argparse
import glob
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from floatscope.gl import FloatscopeError, Progress, UsageError

from ..data.meshes import MeshContent
from ..exports import object_tables
from ..exports.files import export
from ..exports.object_tables import Tables
from ..exports.targets import Job, files_of, named_after
from ..recipe import Recipe, dumps, loads
from ..run import headless, inputs, notes
from ..run.frame_log import FrameLog, as_one_frame, beside
from ..run.processor import Processor, no_progress
from . import arguments, batch, export_flags
from .table_files import TableFiles
from .terminal import complain


class Told(NamedTuple):
    own: list[str]  # what the user must know of one file
    common: list[str]  # and of the batch as a whole
    objects: Tables | None


Outcome = Callable[[Progress], Told]  # finishes one file


def run(options: argparse.Namespace) -> int:
    recipe, jobs = arguments.recipe(options), batch.listed(options)
    inputs.require(recipe, arguments.inputs(options), inputs.as_flags)
    if options.output is not None:
        batch.check(jobs, recipe, options)
    tables = None if options.table is None else TableFiles(options, recipe, jobs)
    failures: list[str] = []
    notices: list[str] = []
    style = "{l_bar}{bar}| {elapsed}<{remaining}"
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # A job that is told to end unwinds as for Ctrl+C, which removes its unfinished file.
            stack.callback(
                signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
            )
        outcomes = _outcomes(stack, jobs, recipe, options)
        bar = stack.enter_context(
            tqdm(total=len(jobs), disable=None, delay=0.5, leave=False, bar_format=style)
        )
        for done, ((path, output), outcome) in enumerate(zip(jobs, outcomes, strict=True)):
            bar.set_description_str(f"{done + 1}/{len(jobs)}", refresh=False)
            try:
                own, common, objects = outcome(partial(_advance, bar, done))
                if tables and objects:
                    tables.take(path, objects)
                notices += [*(f"{path}: {notice}" for notice in own), *common]
            except FloatscopeError as error:
                named = path.name in str(error) or (len(jobs) == 1 and output.name in str(error))
                failures.append(str(error) if named else f"{path}: {error}")
        if tables:
            tables.finish()
    for message in (*dict.fromkeys(notices), *failures):
        complain(message)
    if failures and len(jobs) > 1:
        complain(f"{len(failures)} of {len(jobs)} files failed.")
    return 1 if failures else 0


def _advance(bar: tqdm, done: int, share: float) -> None:
    bar.update(done + share - bar.n)


def _outcomes(
    stack: ExitStack, jobs: list[Job], recipe: Recipe, options: argparse.Namespace
) -> list[Outcome]:
    """A cluster gets whole files where there are several, and otherwise the tiles of the one."""
    settings = arguments.settings(options)
    if not options.scheduler:
        log = stack.enter_context(beside(options.log_frames, [file for job in jobs for file in job]))
        processor = stack.enter_context(headless.processor(settings))
        return [partial(_render, processor, *job, recipe, options, log=log) for job in jobs]
    if options.log_frames:
        raise UsageError("--log-frames times this machine's device, so it cannot go with --scheduler.")
    from ..run.cluster import files

    client = stack.enter_context(files.connected(options.scheduler))
    options.inputs = [(name, _absolute(opener)) for name, opener in arguments.inputs(options).items()]
    options.second = None
    if len(jobs) == 1:
        opener, further = arguments.opener(jobs[0][0].absolute(), options), arguments.inputs(options)
        spread = files.Spread(
            stack.enter_context(headless.processor(settings)), client, opener, further, settings
        )
        return [partial(_render, spread, *jobs[0], recipe, options)]

    def submit(path: Path, output: Path) -> Outcome:
        # A task may run twice, so whether the output is new is settled here.
        may_replace = options.overwrite or not any(
            output.parent.glob(f"{glob.escape(output.stem)}*{output.suffix}")
        )
        own = argparse.Namespace(**{**vars(options), "overwrite": may_replace})
        unstored = recipe.unchosen, recipe.asked
        task = partial(_render_on_worker, path.absolute(), output.absolute(), dumps(recipe), *unstored, own)
        future = client.submit(task, pure=False)
        return lambda _: files.result_of(future)

    return [submit(*job) for job in jobs]


def _absolute(opener: inputs.Opener) -> str:
    """As -i takes it, for a worker in another folder."""
    selection = opener.keywords.get("select")
    return f"{opener.args[0].absolute()}#{selection}" if selection else str(opener.args[0].absolute())


def _render_on_worker(
    path: Path,
    output: Path,
    text: str,
    unchosen: frozenset[str],
    asked: tuple[str, ...],
    options: argparse.Namespace,
) -> Told:
    recipe = replace(loads(text), unchosen=unchosen, asked=asked)
    with headless.processor(arguments.settings(options)) as processor:
        return _render(processor, path, output, recipe, options, no_progress)


def _render(
    processor: Processor,
    path: Path,
    output: Path,
    recipe: Recipe,
    options: argparse.Namespace,
    progress: Progress,
    log: FrameLog | None = None,
) -> Told:
    dataset = arguments.opener(path, options)()
    if (options.mesh or options.size) and not isinstance(dataset, MeshContent):
        raise FloatscopeError("--size and --mesh are for meshes, and this is a raster.")
    further = {name: opener() for name, opener in arguments.inputs(options).items()}
    choices = replace(export_flags.export_options(options), inputs=further)
    notices, objects = [*dataset.notes], None
    if options.table:  # a folder's files are known only now
        read = files_of(dataset, *further.values())
        object_tables.check([named_after(path, options.table)], recipe, read, overwrite=True)
    with as_one_frame(log, processor, recipe.steps):
        if options.output is not None:
            notices += export(processor, dataset, recipe, output, choices, progress)
        if options.table:
            objects = object_tables.measure(processor, dataset, recipe, further, options.layer, progress)
            notices += objects.notes
    return Told(notices, notes.of_inputs(choices.inputs, recipe), objects)
