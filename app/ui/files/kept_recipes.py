"""The last recipe of each window, in a file that no other window writes while that one lives."""

import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QLockFile

from . import state

_MOST_CLOSED = 20


class Record(NamedTuple):
    time: float
    text: str
    open: bool  # its window has not closed, and no later one has offered it
    file: Path
    inputs: dict[str, Any]  # by name, each with its path and its options


class RecipeSlot:
    """One window's file. It is locked while in use, so that an open one without a lock tells of a crash."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file or _folder() / uuid.uuid4().hex / "recipe.json"
        self._lock = QLockFile(str(self._file.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process has gone

    def claim(self) -> bool:
        """False if a living window has it."""
        if self._lock.isLocked():
            return True
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
        return self._lock.tryLock(0) or self._lock.error() != QLockFile.LockError.LockFailedError

    def write(self, text: str, inputs: dict[str, Any] | None = None) -> None:
        state.write(self._file, {"recipe": text, "inputs": inputs, "open": True, "time": time.time()})

    def close(self) -> None:
        if record := _read(self._file):
            kept = {"recipe": record.text, "inputs": record.inputs, "open": False, "time": record.time}
            state.write(self._file, kept)
        self._lock.unlock()


def records() -> list[Record]:
    """The newest first. Release 0.1.0 had one file for all windows."""
    files = (state.location("recipe"), *_folder().glob("*/recipe.json"))
    return sorted(filter(None, map(_read, files)), key=lambda one: one[:4], reverse=True)


def claim_crashed() -> tuple[RecipeSlot, Record] | None:
    """The newest recipe that a crash left, and that no other window is offering."""
    for record in records():
        if record.open and (slot := RecipeSlot(record.file)).claim():
            return slot, record
    return None


def prune() -> None:
    closed = [one for one in records() if not one.open and one.file.parent.parent == _folder()]
    for record in closed[_MOST_CLOSED:]:
        shutil.rmtree(record.file.parent, ignore_errors=True)


def _folder() -> Path:
    return state.folder() / "windows"


def _read(file: Path) -> Record | None:
    match state.read(file):
        case {"recipe": str(text), **rest} if text:
            with suppress(OSError):
                when = said if isinstance(said := rest.get("time"), float) else file.stat().st_mtime
                inputs = given if isinstance(given := rest.get("inputs"), dict) else {}
                return Record(when, text, rest.get("open") is True, file, inputs)
    return None
