"""Unsaved shader text, kept on disk so that it outlives a crash or a closed window."""

import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile

from ...formats.access.atomic import replacing
from ..files import state


def folder() -> Path:
    return state.folder() / "drafts"


class Draft:
    """Locked while its window lives, so that another window does not take it for abandoned."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file or folder() / f"{uuid.uuid4().hex}.json"
        self._lock = QLockFile(str(self._file.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def write(self, name: str, path: Path | None, text: str) -> None:
        """Raises OSError."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self.claim()
        with replacing(self._file) as temporary:
            record = {"name": name, "path": path and str(path.absolute()), "text": text}
            temporary.write_text(json.dumps(record), encoding="ascii")

    def discard(self) -> None:
        with suppress(OSError):
            self._file.unlink()
        self.release()

    def release(self) -> None:
        self._lock.unlock()


def abandoned() -> Iterator[tuple[Draft, str, Path | None, str]]:
    """Claims the drafts that no window holds, each with its name, path and text. A damaged one stays."""
    for file in sorted(folder().glob("*.json")):
        draft = Draft(file)
        if not draft.claim():
            continue
        match state.read(file):
            case {"name": str(name), "path": str() | None as path, "text": str(text)}:
                yield draft, name, Path(path) if path else None, text
            case _:
                draft.release()
