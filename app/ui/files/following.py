"""Reloads the file on view, and the inputs, when another program has rewritten them."""

import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from floatscope.gl import FloatscopeError

from ...data.dataset import Content, Dataset
from ...data.packing import Unpacker, read_only
from ..bridge.jobs import Jobs, Progress
from .shelf import OpenFile, Shelf, path_of

_QUIET = 0.1  # seconds for which a file must stay unchanged
_COPIED_BYTES = 2**30
_MOST_WATCHED = 256

Reloaded = tuple[object, Content | FloatscopeError] | None  # with the stamp of that version


class Following(QObject):
    told = Signal(str)  # a sentence for the status bar

    def __init__(self, shelf: Shelf, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._shelf, self._jobs = shelf, jobs
        self.active = False
        self._followed: list[OpenFile] = []
        self._catching_up: set[OpenFile] = set()
        self._loading = self._again = False
        self._refused: dict[OpenFile, object] = {}  # the stamp of a version that could not be read
        self._watcher = QFileSystemWatcher(self)
        self._soon = QTimer(self, singleShot=True, interval=50)
        self._soon.timeout.connect(self._load)
        self._watcher.fileChanged.connect(self._notice)
        self._watcher.directoryChanged.connect(self._notice)
        shelf.changed.connect(self._choose)

    def possible(self) -> bool:
        return bool(self._on_disk())

    def set_active(self, active: bool) -> None:
        self.active = active
        self._choose()

    def catch_up(self) -> None:
        """Reloads, once, the files in use that have changed under the window and so cannot be read."""
        for file in set(self._on_disk()) - {*self._followed, *self._catching_up}:
            self._catching_up.add(file)
            work = partial(_reloaded_if_changed, file)
            job = self._jobs.start(f"Reloading {file.dataset.name}", work, partial(self._renew, file))
            job.destroyed.connect(partial(self._caught_up, file))

    def _on_disk(self) -> list[OpenFile]:
        return [file for file in self._shelf.in_use if path_of(file.opener)]

    def _renew(self, file: OpenFile, content: Content | None) -> None:
        if content and file in (*self._shelf.files, *self._shelf.in_use):
            self._shelf.renew(file, content)
            self.told.emit(f"{content.name} has changed, and was reloaded")

    def _caught_up(self, file: OpenFile) -> None:
        self._catching_up.discard(file)

    def _choose(self) -> None:
        if (files := self._on_disk() if self.active else []) != self._followed:
            self._followed, self._refused = files, {}
            self._watch()
            self._notice()

    def _watch(self) -> None:
        """The folders too, since a file that is replaced by another takes its watch with it."""
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        members = (file.as_read.files[:_MOST_WATCHED] for file in self._followed)
        if paths := {str(path) for files in members if files for path in (*files, files[0].parent)}:
            self._watcher.addPaths(list(paths))

    def _notice(self) -> None:
        self._again = self._loading
        if self._followed and not self._loading and not self._soon.isActive():
            self._soon.start()

    def _load(self) -> None:
        if files := self._followed:
            self._loading, refused = True, dict(self._refused)
            self._watch()

            def work(progress: Progress) -> dict[OpenFile, Reloaded]:
                return {file: _reloaded(file, refused.get(file), progress) for file in files[::-1]}

            job = self._jobs.start(f"Reloading {files[0].dataset.name}", work, self._take)
            job.destroyed.connect(self._rest)  # also where it is cancelled

    def _take(self, found: dict[OpenFile, Reloaded]) -> None:
        for file, (stamp, outcome) in ((file, one) for file, one in found.items() if one):
            if file not in self._followed:
                continue
            if isinstance(outcome, Content):
                reloaded, file.stamp = file.stamp is not None, stamp
                self._shelf.renew(file, outcome)
                self.told.emit(time.strftime("Reloaded at %X") if reloaded else f"Following {outcome.name}")
            else:
                self._refused[file] = stamp
                self.told.emit(f"The last good picture stays. {outcome}")

    def _rest(self) -> None:
        self._loading = False
        if self._again:
            self._notice()


def _reloaded(file: OpenFile, refused: object, progress: Progress) -> Reloaded:
    """None where there is nothing new, or where it is still being written, which brings another notice."""
    files = file.as_read.files
    stamp = _stamp(files)
    if stamp in (file.stamp, refused):
        return None
    time.sleep(_QUIET)
    outcome: Content | FloatscopeError
    try:
        outcome = _in_memory(file.opener(), progress)
    except FloatscopeError as error:
        outcome = error
    return (stamp, outcome) if _stamp(files) == stamp else None


def _reloaded_if_changed(file: OpenFile, progress: Progress) -> Content | None:
    """A folder or a Zarr store is reloaded in any case, since only reading all of it would tell."""
    content = file.opener()
    same = content.version == file.as_read.version and not any(map(Path.is_dir, content.files))
    return None if same else _in_memory(content, progress)


def _stamp(files: tuple[Path, ...]) -> object:
    try:
        return [(one.st_ino, one.st_size, one.st_mtime_ns) for one in map(Path.stat, files)]
    except OSError:
        return "missing"


def _in_memory(dataset: Content, progress: Progress) -> Content:
    """Values are read as they are needed, so the next rewrite would otherwise take this picture away."""
    if not (isinstance(dataset, Dataset) and isinstance(read := dataset.read, Unpacker)):
        return dataset
    header = dataset.header
    if math.prod(header.shape) * header.dtype.itemsize > _COPIED_BYTES:
        read(header.layers - 1, slice(header.height - 1, header.height, 1), slice(0, header.width, 1))
        return dataset
    layers, whole = [], (slice(0, header.height, 1), slice(0, header.width, 1))
    for layer in range(header.layers):
        progress(layer / header.layers)
        layers.append(read_only(read.fetch(layer, *whole)))

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        return layers[layer][rows, columns]

    return replace(dataset, read=replace(read, fetch=fetch, fetch_all=None))
