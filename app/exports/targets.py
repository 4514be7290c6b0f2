"""Keeps exports off their own inputs, and off one another."""

import itertools
import os
import re
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from floatscope.gl import FloatscopeError, UsageError

from ..data.dataset import Content
from ..formats import output_suffix
from ..formats.access import stale
from ..recipe import Recipe

STEM = "{stem}"
Job = tuple[Path, Path]  # an input, and the name that its output was given


def stem_of(path: Path) -> str:
    """Its name less its extension, which may be double, as in .ome.tif and .fits.gz."""
    name = Path(path.resolve().name if path.name in ("", "..") else path.name)
    name = Path(name.stem) if name.suffix.lower() in (".gz", ".bz2") else name
    return name.stem.removesuffix(".ome")


def named_after(path: Path, pattern: str) -> Path:
    return Path(pattern.replace(STEM, stem_of(path)))


def numbered(path: Path, layer: int, layers: int) -> Path:
    suffix, digits = output_suffix(path), max(3, len(str(layers - 1)))
    return path.with_name(f"{path.name.removesuffix(suffix)}_{layer:0{digits}d}{suffix}")


def next_free(path: Path, given: Callable[[Path], Sequence[Path]], claimed: Iterable[Path]) -> Path:
    """The first of NAME-2, NAME-3… whose files, as `given`, are not there: neither plain nor numbered."""
    suffix = path.name[-len(".ome") - len(path.suffix) :]
    suffix = suffix if suffix.lower().startswith(".ome.") else output_suffix(path)
    stem, there = path.name.removesuffix(suffix), list(_in_the_way([path, *claimed]))
    taken = {*map(_folded, there), *map(_unnumbered, there)}
    names = (path.with_name(f"{stem}-{count}{suffix}") for count in itertools.count(2))
    return next(
        name for name in names if not ({_folded(_in_real_folder(one)) for one in given(name)} & taken)
    )


def files_of(*datasets: Content | None) -> list[Path]:
    return [file for one in datasets if one for file in (one.path, *one.files) if file]


def stage_files(recipe: Recipe) -> list[Path]:
    """Users' stages, and what they include."""
    stages = [step.stage for step in recipe.steps if step.stage.path and not step.stage.group]
    return [Path(name) for name in {line.file for stage in stages for line in stage.lines}]


class Inputs:
    """Files that must stay, under whatever name or link they are reached."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = {_identity(file): file for file in files}

    def lost_to(self, target: Path) -> Path | None:
        """The one that writing `target` would replace, or remove as a stale sidecar."""
        doomed = (target, *(stale.sidecars(target)[0] if _exists(target) else ()))
        return next(filter(None, (self._files.get(_identity(path)) for path in doomed)), None)

    def check(self, targets: Iterable[Path], *, overwrite: bool) -> None:
        for path in filter(_exists, targets):
            if lost := self.lost_to(path):
                what = "This" if _identity(lost) == _identity(path) else f"Its sidecar {lost.name}"
                raise FloatscopeError(
                    f"{path}: {what} is the input, which an export never replaces. Choose another name."
                )
            if not overwrite:
                raise FloatscopeError(
                    f"{path}: This file exists. Allow 'overwrite' to replace it (--overwrite)."
                )


def check_batch(
    jobs: Sequence[Job],
    common: Sequence[Path],
    files: Callable[[Path], Sequence[Path]],
    sequence: Callable[[Job], Sequence[Path]] | None,
) -> None:
    """Raises UsageError if a job would replace what any job reads or writes.

    Every job reads `common`. `files` gives all that an input consists of, and `sequence` a job's numbered
    pictures. Both open the input, so they are called only where the names alone leave a doubt.
    """
    targets = list(jobs)
    check_distinct(targets)
    if sequence:
        taken = {_unnumbered(path) for path in _in_the_way([output for _, output in jobs])}
        doubtful = [job for job in jobs if _folded(_in_real_folder(job[1])) in taken]
        targets += [(job[0], one) for job in doubtful for one in sequence(job)]
        check_distinct(targets)
    given = [*(path for path, _ in jobs), *common]
    replacing = any(_exists(output) for _, output in targets)
    parts = {path: files(path) if replacing or os.path.isdir(path) else () for path in given}  # noqa: PTH112
    inputs = Inputs([*(file for each in parts.values() for file in each), *given])
    members = {(_identity(path), file.suffix.lower()): path for path in given for file in parts[path][1:]}
    for path, output in targets:
        if lost := inputs.lost_to(output):
            raise UsageError(f"The result of {path} would replace the input {lost}.")
        folder = members.get((_identity(output.parent), output.suffix.lower()), path)
        if folder != path:
            raise UsageError(f"The result of {path} would become a layer of the input {folder}.")


def check_distinct(targets: Iterable[Job], advice: str = "") -> None:
    """Raises UsageError if two outputs are one file."""
    seen: dict[str, list[tuple[Path, Path]]] = defaultdict(list)
    for path, output in targets:
        real = Path(os.path.realpath(output))
        for earlier, place in seen[_folded(real)]:
            if str(place) == str(real) or _same_but_for_spelling(place, real):
                raise UsageError(f"{earlier} and {path} would both be written to {output}.{advice}")
        seen[_folded(real)].append((path, real))


def _in_the_way(outputs: Sequence[Path]) -> Iterator[Path]:
    """The outputs, and what lies in their folders already."""
    yield from (Path(os.path.realpath(output)) for output in outputs)
    for folder in {_in_real_folder(output).parent for output in outputs}:
        with suppress(OSError):
            yield from folder.iterdir()


def _unnumbered(path: Path) -> str | None:
    found = re.fullmatch(r"(.*)_\d{3,}((?:\.cog)?\.\w+)", _folded(path), re.DOTALL)
    return found[1] + found[2] if found else None


def _in_real_folder(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), path.name)


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


def _same_but_for_spelling(one: Path, other: Path) -> bool:
    """Whether the file system takes two names that differ in case or in Unicode form for one. It is tried."""
    folder = next(filter(_exists, one.parents))
    if _identity(folder) != _identity(Path(*other.parts[: len(folder.parts)])):
        return False
    try:
        with tempfile.TemporaryDirectory(prefix=".floatscope-", dir=folder) as trial:
            first, second = (Path(trial, *path.parts[len(folder.parts) :]) for path in (one, other))
            first.mkdir(parents=True)
            return _exists(second)
    except OSError:  # writing there will fail too, and say why
        return False


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (it never raises)


def _identity(path: Path) -> tuple[int, int] | str:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return os.path.realpath(path)
    return found.st_dev, found.st_ino
