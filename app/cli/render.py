"""`floatscope render`"""

import argparse
import glob
import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from tqdm import tqdm

from floatscope.gl import FloatscopeError, Progress, UsageError

from .. import formats
from ..data.dataset import Content
from ..data.meshes import MeshContent
from ..exports.files import ExportOptions, export
from ..recipe import Recipe, dumps, loads
from ..run import headless
from ..run.processor import Processor, no_progress
from . import arguments
from .terminal import complain

Outcome = Callable[[Progress], tuple[str, ...]]  # finishes one file, and gives what the user must be told


def run(options: argparse.Namespace) -> int:
    recipe, jobs = arguments.recipe(options), _jobs(options)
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
                notices += [f"{path}: {notice}" for notice in outcome(partial(_advance, bar, done))]
            except FloatscopeError as error:
                named = path.name in str(error) or (len(jobs) == 1 and output.name in str(error))
                failures.append(str(error) if named else f"{path}: {error}")
    for message in (*notices, *failures):
        complain(message)
    if failures and len(jobs) > 1:
        complain(f"{len(failures)} of {len(jobs)} files failed.")
    return 1 if failures else 0


def _advance(bar: tqdm, done: int, share: float) -> None:
    bar.update(done + share - bar.n)


def _outcomes(
    stack: ExitStack, jobs: list[tuple[Path, Path]], recipe: Recipe, options: argparse.Namespace
) -> list[Outcome]:
    """A cluster gets whole files where there are several, and otherwise the tiles of the one."""
    settings = arguments.settings(options)
    if not options.scheduler:
        processor = stack.enter_context(headless.processor(settings))
        return [partial(_render, processor, *job, recipe, options) for job in jobs]
    from ..run.cluster import files

    client = stack.enter_context(files.connected(options.scheduler))
    options.second = options.second and options.second.absolute()
    if len(jobs) == 1:
        opener, second = arguments.opener(jobs[0][0].absolute(), options), _second(options)
        spread = files.Spread(
            stack.enter_context(headless.processor(settings)), client, opener, second, settings
        )
        return [partial(_render, spread, *jobs[0], recipe, options)]

    def submit(path: Path, output: Path) -> Outcome:
        # A task may run twice, so whether the output is new is settled here.
        may_replace = options.overwrite or not any(
            output.parent.glob(f"{glob.escape(output.stem)}*{output.suffix}")
        )
        own = argparse.Namespace(**{**vars(options), "overwrite": may_replace})
        task = partial(_render_on_worker, path.absolute(), output.absolute(), dumps(recipe), own)
        future = client.submit(task, pure=False)
        return lambda _: tuple(files.result_of(future))

    return [submit(*job) for job in jobs]


def _render_on_worker(path: Path, output: Path, recipe: str, options: argparse.Namespace) -> tuple[str, ...]:
    with headless.processor(arguments.settings(options)) as processor:
        return _render(processor, path, output, loads(recipe), options, no_progress)


def _second(options: argparse.Namespace) -> Callable[[], Content] | None:
    return partial(formats.load, options.second) if options.second else None


def _render(
    processor: Processor,
    path: Path,
    output: Path,
    recipe: Recipe,
    options: argparse.Namespace,
    progress: Progress,
) -> tuple[str, ...]:
    dataset, second = arguments.opener(path, options)(), _second(options)
    if (options.mesh or options.size) and not isinstance(dataset, MeshContent):
        raise FloatscopeError("--size and --mesh are for meshes, and this is a raster.")
    choices = ExportOptions(
        layer=options.layer,
        picture=options.picture,
        bits=options.bits,
        colour_bar=options.colour_bar,
        scale_bar=options.scale_bar,
        overwrite=options.overwrite,
        stack_range=options.stack_range,
        second=second() if second else None,
    )
    with suppress(OSError):  # writing says what is wrong with the folder
        output.parent.mkdir(parents=True, exist_ok=True)
    return (*dataset.notes, *export(processor, dataset, recipe, output, choices, progress))


def _jobs(options: argparse.Namespace) -> list[tuple[Path, Path]]:
    """Each input with its output. What would go wrong for the batch as a whole is refused before any work."""
    if options.output.endswith(("/", os.sep)) or (
        Path(options.output).is_dir() and not Path(options.output).suffix
    ):
        example = Path(options.output, "{stem}.tif")
        raise UsageError(f"{options.output} is a folder. Name the files in it, as in -o '{example}'.")
    paths = [path for file in options.files for path in _matches(file)]
    jobs = [(path, Path(options.output.replace("{stem}", _stem(path)))) for path in dict.fromkeys(paths)]
    if formats.output_kind(jobs[0][1], options.picture) == "data" and (
        options.colour_bar or options.scale_bar
    ):
        raise UsageError(
            "--colour-bar and --scale-bar need a picture: a .png, a .jpg, or a .tif with --picture."
        )
    inputs, written = {path.resolve(): path for path in paths}, dict[Path, Path]()
    for path, output in jobs:
        target = output.resolve()
        if target in written:
            advice = (
                ""
                if "{stem}" in options.output
                else " Put {stem} into the output, as in -o 'out/{stem}.tif'."
            )
            raise UsageError(f"{written[target]} and {path} would both be written to {output}.{advice}")
        if inputs.get(target, path) != path:
            raise UsageError(f"The result of {path} would replace the input {output}.")
        written[target] = path
    return jobs


def _matches(file: Path) -> list[Path]:
    """Windows' shells leave patterns to the program."""
    found = [] if file.exists() else sorted(glob.glob(str(file)))  # noqa: PTH207
    return [Path(name) for name in found] or [file]


def _stem(path: Path) -> str:
    """The name less its extension, which may be double, as in .ome.tif and .fits.gz."""
    stem = Path(path.resolve().name if path.name in ("", "..") else path.name)
    stem = Path(stem.stem) if stem.suffix.lower() == ".gz" else stem
    return stem.stem.removesuffix(".ome")
