"""Checks a NetCDF 3 file against its header before the library sees it.

The library allocates whatever a damaged count asks for, and reads zeros beyond the end of a truncated file.
"""

import io
import math
from typing import BinaryIO

from floatscope.gl import FloatscopeError

from ..failures import truncated

_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))


def check_whole(file: BinaryIO) -> None:
    header = _Header(file)
    records = header.count()
    lengths = []
    for _ in header.entries():
        header.skip(header.count())
        lengths.append(header.count())
    header.skip_attributes()
    fixed: list[tuple[int, int]] = []  # each variable's offset and bytes
    recorded: list[tuple[int, int]] = []  # the same of its first record
    for _ in header.entries():
        header.skip(header.count())
        axes = [header.count() for _ in header.repeats()]
        if any(axis >= len(lengths) for axis in axes):
            raise FloatscopeError("its header is damaged: a variable has a dimension that does not exist")
        header.skip_attributes()
        size = header.type_bytes() * math.prod(lengths[axis] or 1 for axis in axes)
        header.count()  # the size again, which overflows for large variables
        (recorded if axes and not lengths[axes[0]] else fixed).append((header.offset(), size))
    stride = sum(size + -size % 4 * (len(recorded) > 1) for _, size in recorded)
    ends = [offset + size for offset, size in fixed]
    ends += [offset + size + (records - 1) * stride for offset, size in recorded if records]
    if (end := max(ends, default=0)) > header.size:
        raise truncated(end, header.size)


class _Header:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, file.seek(0, io.SEEK_END)
        file.seek(3)
        version = self._number(1)
        self._count_bytes, self._offset_bytes = 8 if version == 5 else 4, 4 if version == 1 else 8

    def count(self) -> int:
        return self._number(self._count_bytes)

    def offset(self) -> int:
        return self._number(self._offset_bytes)

    def type_bytes(self) -> int:
        if (size := _TYPE_BYTES.get(self._number(4))) is None:
            raise FloatscopeError("its header is damaged: it names a type that does not exist")
        return size

    def repeats(self) -> range:
        count = self.count()
        self._require(4 * count)
        return range(count)

    def entries(self) -> range:
        self.skip(4)  # the list's tag
        return self.repeats()

    def skip(self, size: int) -> None:
        self._require(size)
        self._file.seek(size + -size % 4, io.SEEK_CUR)

    def skip_attributes(self) -> None:
        for _ in self.entries():
            self.skip(self.count())
            self.skip(self.type_bytes() * self.count())

    def _number(self, size: int) -> int:
        self._require(size)
        return int.from_bytes(self._file.read(size))

    def _require(self, size: int) -> None:
        if self._file.tell() + size > self.size:
            raise FloatscopeError("it is truncated or damaged: its header runs past its end")
