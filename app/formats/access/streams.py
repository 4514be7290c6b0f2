"""Files that are open only while they are being read, for systems that lock an open file."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class ResumableFile(io.RawIOBase):
    """A file for reading that can give up its handle, and goes on from the same place when it is next used.

    It has no `fileno`, so no library can map it. Its user must check that the file has not changed.
    """

    mode = "rb"

    def __init__(self, path: Path) -> None:
        self.name, self._place = str(path), 0
        self._file: io.FileIO | None = None
        self._resumed()

    def suspend(self) -> None:
        if file := self._file:
            self._file, self._place = None, file.tell()
            file.close()

    def close(self) -> None:
        self.suspend()
        super().close()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer", /) -> int | None:
        return self._resumed().readinto(buffer)

    def readall(self) -> bytes:
        return self._resumed().readall()

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._resumed().seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell() if self._file else self._place

    def _resumed(self) -> io.FileIO:
        if self._file is None:
            if self.closed:
                raise ValueError("I/O operation on closed file")
            self._file = io.FileIO(self.name)
            self._file.seek(self._place)
        return self._file
