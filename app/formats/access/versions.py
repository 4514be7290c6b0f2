"""Notices that a file has changed since it was opened. Libraries would read zeros, or a mix of versions."""

import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from floatscope.gl import FloatscopeError

# The clock that dates files advances only every 10 ms at worst, and on Windows every 15.6.
_TICK_NS = 18_000_000 if os.name == "nt" else 12_000_000
_READ_ONCE = (".xml", ".prj", ".hdr")  # QGIS rewrites an .aux.xml when it merely shows the raster


class ChangedError(FloatscopeError):
    """Opening the file again may well succeed."""


class Version(NamedTuple):
    inode: int
    size: int
    modified: int


def changed(what: str = "it") -> ChangedError:
    return ChangedError(f"{what} has been cut short or rewritten since it was opened")


def version(path: Path) -> Version | None:
    """None where it is missing. A folder stays the same when files are added to it."""
    try:
        found = path.stat()
    except OSError:
        return None
    if stat.S_ISDIR(found.st_mode):
        return Version(found.st_ino, 0, 0)
    return Version(found.st_ino, found.st_size, found.st_mtime_ns)


def outlast(moment: int) -> None:
    """Waits until a write would be dated after `moment`."""
    if 0 <= (age := time.time_ns() - moment) < _TICK_NS:
        time.sleep((_TICK_NS - age) / 1e9)


class Versions:
    """Files as they were when they were added."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._known: dict[Path, Version | None] = {}
        self.add(paths)

    def add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path not in self._known and path.suffix.lower() not in _READ_ONCE:
                self._known[path] = found = version(path)
                outlast(found.modified if found else 0)

    def portable(self) -> tuple[tuple[int, int] | None, ...]:
        """What another machine sees of the same files."""
        return tuple(found and (found.size, found.modified) for found in self._known.values())

    def check(self, main: Path, only: Iterable[Path] | None = None, *, held: bool = False) -> None:
        """Raises ChangedError. A `main` file that is `held` open may be renamed, removed or replaced."""
        for path in self._known if only is None else filter(self._known.__contains__, only):
            then, now = self._known[path], version(path)
            if now != then and not (held and path == main and (now and now.inode) != (then and then.inode)):
                raise changed("it" if path == main else path.name)


def check_untouched(path: Path, root: Path, since: int) -> None:
    """For a tree too large to list beforehand. If `path` is missing, its folder's date tells."""
    nearest = next((one for one in (path, *path.parents) if os.path.lexists(one)), root)
    found = nearest.stat()
    touched = max(found.st_mtime_ns, found.st_ctime_ns)
    if not nearest.is_relative_to(root) or since < touched <= time.time_ns():  # later is another clock's
        raise changed()
