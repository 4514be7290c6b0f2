"""Replaces a file all at once, or not at all."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...data import file_locks

_PATIENCE = 2.0  # seconds; virus scanners and indexers open a new file for a moment


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields an empty file beside `path`, which takes its place if the block succeeds and is removed if not.

    A link is written through. The temporary name ends in ".part", so what a kill leaves is no image.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
    temporary.touch(exist_ok=False)
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # there is no earlier file, or the file system has no modes
            shutil.copymode(target, temporary)
        _move(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _move(temporary: Path, target: Path) -> None:
    """Windows refuses while either file is open, whether in one of this program's datasets or elsewhere."""
    try:
        temporary.replace(target)
        return
    except PermissionError:
        if not file_locks.OPEN_FILES_ARE_LOCKED:
            raise
    end = time.monotonic() + _PATIENCE
    while time.monotonic() < end:
        with suppress(PermissionError), file_locks.paused():
            temporary.replace(target)
            return
        time.sleep(0.05)
    raise PermissionError(errno.EACCES, "It is open in another program, or read-only", str(target))
