"""What a format's module has opened."""

import io
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from ...data import file_locks
from .streams import ResumableFile


class Resources(ExitStack[bool | None]):
    """Prefer `open`, and give a library the stream.

    Where open files are locked, a stream is suspended between reads at almost no cost. Anything else is
    closed when the dataset is idle, and the module's `read` is called again when values are next wanted.
    """

    def __init__(self) -> None:
        super().__init__()
        self._streams: list[ResumableFile] = []
        self.only_streams = True

    def open(self, path: Path) -> BinaryIO:
        if not file_locks.OPEN_FILES_ARE_LOCKED:
            return super().enter_context(path.open("rb"))
        self._streams.append(ResumableFile(path))
        return super().enter_context(io.BufferedReader(self._streams[-1]))

    def enter_context(self, opened: Any) -> Any:
        self.only_streams = False
        return super().enter_context(opened)

    def callback(self, close: Any, /, *arguments: Any, **options: Any) -> Any:
        self.only_streams = False
        return super().callback(close, *arguments, **options)

    def suspend_streams(self) -> None:
        for stream in self._streams:
            stream.suspend()

    def close(self) -> None:
        self._streams.clear()
        super().close()
