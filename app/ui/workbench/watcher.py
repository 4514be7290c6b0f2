"""Notices that files have changed, however an editor saves them."""

import os
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

_QUIET_MS = 30  # a save is several events, between which the file may be empty or gone


class Watcher(QObject):
    """Folders are watched too: saving by rename ends the watch on a file, and a missing one has none."""

    changed = Signal(object)  # a set of Paths

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._stamps: dict[Path, tuple[int, ...]] = {}
        self._system: QFileSystemWatcher | None = None
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self._compare)

    def watch(self, paths: Iterable[Path]) -> None:
        """These, and no others."""
        self._stamps = {path: self._stamps.get(path) or _stamp(path) for path in paths}
        if self._stamps and self._system is None:
            self._system = QFileSystemWatcher(self)
            self._system.fileChanged.connect(self._note_file)
            self._system.directoryChanged.connect(self._note_folder)
        self._renew()

    def _note_file(self) -> None:
        self._quiet.start()

    def _note_folder(self) -> None:
        if not self._quiet.isActive():  # a busy folder must not put the comparison off for ever
            self._quiet.start()

    def _renew(self) -> None:
        if self._system is None:
            return
        wanted = set()
        for path in {
            one for given in self._stamps for one in (given.absolute(), Path(os.path.realpath(given)))
        }:
            folder = next(filter(os.path.isdir, path.parents), path.parent)
            wanted |= {str(one) for one in (path, folder) if os.access(one, os.R_OK)}
        watched = {*self._system.files(), *self._system.directories()}
        if watched - wanted:
            self._system.removePaths(list(watched - wanted))
        if wanted - watched:
            self._system.addPaths(list(wanted - watched))

    def _compare(self) -> None:
        before, self._stamps = self._stamps, {path: _stamp(path) for path in self._stamps}
        changed = {path for path in before if before[path] != self._stamps[path]}
        if changed and self._system and self._system.files():
            self._system.removePaths(self._system.files())  # a name may now be another file's
        self._renew()
        if changed:
            self.changed.emit(changed)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return (-1,)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
