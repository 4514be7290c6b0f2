"""`floatscope render`"""

import argparse
import glob
from contextlib import suppress
from functools import partial
from pathlib import Path

from tqdm import tqdm

from floatscope import exporting, formats, headless
from floatscope.cli import arguments
from floatscope.cli.terminal import complain
from floatscope.gl.errors import FloatscopeError, UsageError
from floatscope.processing import Processor, Progress
from floatscope.recipe import Recipe


def run(options: argparse.Namespace) -> int:
    recipe, settings, jobs = arguments.recipe(options), arguments.settings(options), _jobs(options)
    failures: list[str] = []
    notices: list[str] = []
    with (
        headless.processor(settings) as processor,
        tqdm(
            total=len(jobs),
            disable=None,
            delay=0.5,
            leave=False,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        ) as bar,
    ):
        for done, (path, output) in enumerate(jobs):
            bar.set_description_str(f"{done + 1}/{len(jobs)}", refresh=False)
            try:
                told = _render(processor, path, output, recipe, options, partial(_advance, bar, done))
                notices += [f"{path}: {notice}" for notice in told]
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


def _render(
    processor: Processor,
    path: Path,
    output: Path,
    recipe: Recipe,
    options: argparse.Namespace,
    progress: Progress,
) -> tuple[str, ...]:
    dataset = arguments.opener(path, options)()
    if (options.mesh or options.size) and not dataset.shot:
        raise FloatscopeError("--size and --mesh are for meshes, and this is a raster.")
    choices = exporting.ExportOptions(
        layer=options.layer,
        picture=options.picture,
        bits=options.bits,
        colour_bar=options.colour_bar,
        scale_bar=options.scale_bar,
        overwrite=options.overwrite,
        stack_range=False,
    )
    with suppress(OSError):  # writing says what is wrong with the folder
        output.parent.mkdir(parents=True, exist_ok=True)
    return (*dataset.notes, *exporting.export(processor, dataset, recipe, output, choices, progress))


def _jobs(options: argparse.Namespace) -> list[tuple[Path, Path]]:
    """Each input with its output. What would go wrong for the batch as a whole is refused before any work."""
    # Windows' shells leave patterns to the program.
    paths = [
        Path(name)
        for file in options.files
        for name in (not file.exists() and sorted(glob.glob(str(file)))) or [file]
    ]  # noqa: PTH207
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


def _stem(path: Path) -> str:
    """The name less its extension, which may be double, as in .ome.tif and .fits.gz."""
    stem = Path(path.resolve().name if path.name in ("", "..") else path.name)
    stem = Path(stem.stem) if stem.suffix.lower() == ".gz" else stem
    return stem.stem.removesuffix(".ome")
