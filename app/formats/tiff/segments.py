"""Decodes the strips or tiles of a TIFF page. It never touches the file, so any thread may call it."""

import functools
import io
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError

from ..failures import not_installed, silencing_stderr

Page = tifffile.TiffPage | tifffile.TiffFrame

_NONE, _LZW, _PACKBITS, _LZMA, _ZSTD, _DEFLATE = 1, 5, 32773, 34925, 50000, (8, 32946)
_ZSTD_OF_A_ZERO = bytes.fromhex("28b52ffd200109000000")
_HORIZONTAL, _FLOATING_POINT = 2, 3  # predictors
OLD_JPEG, LOG_LUV, _JPEGS, _YCBCR = 6, (34676, 34677), (7, 33007, 34892), 6
_SELF_CONTAINED = (33003, 33004, 33005, 34712)  # JPEG 2000, whose decoder gives RGB
_FOREIGN_COMPRESSIONS = {
    OLD_JPEG: "old-style JPEG compression",
    32766: "NeXT compression",
    32809: "ThunderScan compression",
    **dict.fromkeys(LOG_LUV, "LogLuv encoding"),
}


class Segment(NamedTuple):
    number: int
    shape: tuple[int, int, int, int]  # depth, rows, columns, samples
    data: bytes


def foreign_encoding(page: tifffile.TiffPage) -> str:
    """The name of its encoding, if that is one which tifffile cannot be relied on to decode."""
    plain = page.compression not in (*_JPEGS, *_SELF_CONTAINED)
    ycbcr = page.photometric == _YCBCR and page.samplesperpixel == 3 and plain
    return _FOREIGN_COMPRESSIONS.get(page.compression, "YCbCr encoding" if ycbcr else "")


def decode(page: Page, segments: Sequence[Segment], *, imagecodecs: bool) -> list[NDArray[Any]]:
    """All segments have one shape, but that the last may have fewer rows."""
    key = page.keyframe
    assert key is not None
    assert key.dtype is not None
    if not imagecodecs:
        plain = key.bitspersample == 8 * key.dtype.itemsize and key.predictor <= 3 and key.fillorder == 1
        if key.compression in (_LZW, _ZSTD) or key.predictor == _FLOATING_POINT:
            if not plain:
                raise not_installed("its encoding", "imagecodecs")
            if not _can_decompress(key.compression):
                raise not_installed("its compression", "imagecodecs")
            return _decode_together(key, segments)
        if (
            key.compression in _DEFLATE
            and key.predictor == _HORIZONTAL
            and plain
            and key.dtype.kind in "iu"
            and not foreign_encoding(key)
        ):
            # tifffile holds the GIL while it undoes the predictor. It is left what is odd or damaged.
            with suppress(ValueError, zlib.error):
                return _decode_together(key, segments)
    try:
        return [
            np.asarray(key.decode(data, number, jpegtables=page.jpegtables, jpegheader=key.jpegheader)[0])
            for number, _, data in segments
        ]
    except (ValueError, ImportError, NotImplementedError, AttributeError) as error:
        if encoding := foreign_encoding(key):
            raise FloatscopeError(f"its {encoding} is read only in a file's first image") from error
        # tifffile's stand-in for imagecodecs lacks some functions, and imports modules that Python may lack.
        if imagecodecs or not (isinstance(error, ImportError) or "imagecodecs" in str(error)):
            raise
        raise not_installed("its compression", "imagecodecs") from error


def _decode_together(key: tifffile.TiffPage, segments: Sequence[Segment]) -> list[NDArray[Any]]:
    """As one run of rows. Strips are often single rows, for which Python's share would outweigh the rest."""
    assert key.dtype is not None
    dtype, (_, _, width, samples) = key.dtype, segments[0].shape
    rows = [segment.shape[0] * segment.shape[1] for segment in segments]
    data = _decompress(
        [one.data for one in segments], key.compression, rows, width * samples * dtype.itemsize
    )
    octets = np.frombuffer(data, np.uint8).reshape(sum(rows), width * dtype.itemsize, samples)
    if key.predictor == _FLOATING_POINT:  # a row's bytes are sorted by significance, then differenced
        planes = _running_sums(octets).reshape(len(octets), dtype.itemsize, -1)
        values = np.stack(list(planes.swapaxes(0, 1)[::-1]), axis=-1).view(dtype.newbyteorder("<"))
    else:
        stored = octets.reshape(len(octets), -1).view(f"{key.parent.byteorder}u{dtype.itemsize}")
        words = stored.astype(f"u{dtype.itemsize}", copy=False).reshape(-1, width, samples)
        values = (_running_sums(words) if key.predictor == _HORIZONTAL else words).view(dtype)
    parts = zip(segments, accumulate(rows), rows, strict=True)
    return [values[end - count : end].reshape(segment.shape) for segment, end, count in parts]


def _running_sums(steps: NDArray[Any]) -> NDArray[Any]:
    """Along each row of unsigned (row, column, sample).

    NumPy holds the GIL for a sum along one axis of a few rows. So the sum runs through all rows, and each
    then loses the total of those before it, which is exact because it wraps around.
    """
    sums = np.empty(steps.shape, steps.dtype)
    for sample in range(steps.shape[2]):
        np.cumsum(
            steps[..., sample].reshape(-1), dtype=sums.dtype, out=sums.reshape(-1)[sample :: sums.shape[2]]
        )
        sums[1:, :, sample] -= sums[:-1, -1:, sample].copy()
    return sums


def _decompress(parts: list[bytes], compression: int, rows: list[int], row_bytes: int) -> bytes:
    if compression not in (_NONE, *_DEFLATE):
        return _decompress_with_pillow(parts, compression, rows, row_bytes)
    plain = []
    for part, count in zip(parts, rows, strict=True):
        size = count * row_bytes
        plain.append(part[:size] if compression == _NONE else _inflate(part, size))
        if len(plain[-1]) < size:
            raise ValueError("a strip or tile is incomplete")
    return b"".join(plain)


def _inflate(data: bytes, size: int) -> bytes:
    """At most `size` bytes. Any more are inflated and dropped, to reach the checksum."""
    stream = zlib.decompressobj()
    plain = stream.decompress(data, size)
    while not stream.eof and stream.decompress(stream.unconsumed_tail, 1 << 20):
        pass
    return plain if stream.eof else b""


@functools.cache
def _can_decompress(compression: int) -> bool:
    """Pillow's builds for Windows lack Zstandard, and it reports a missing codec as it does damage."""
    if compression != _ZSTD:
        return compression in (_NONE, _LZW, _PACKBITS, _LZMA, *_DEFLATE)
    try:
        return _decompress_with_pillow([_ZSTD_OF_A_ZERO], _ZSTD, [1], 1) == bytes(1)
    except OSError:
        return False


def _decompress_with_pillow(parts: list[bytes], compression: int, rows: list[int], row_bytes: int) -> bytes:
    """Pillow knows few sample types, so it is shown the segments as the strips of a TIFF of plain bytes."""
    from PIL import Image, TiffImagePlugin

    count, sizes = len(parts), [len(part) for part in parts]
    lists = 110  # where the header and its eight tags end
    offsets = list(accumulate(sizes[:-1], initial=lists + 8 * count))
    starts, lengths = (lists, lists + 4 * count) if count > 1 else (offsets[0], sizes[0])
    tags = {
        256: row_bytes,
        257: sum(rows),
        258: 8,
        259: compression,
        262: 1,
        273: starts,
        278: rows[0],
        279: lengths,
    }
    entries = (
        struct.pack("<HHII", code, 4, count if code in (273, 279) else 1, value)
        for code, value in tags.items()
    )
    header = b"II*\0" + struct.pack("<IH", 8, len(tags)) + b"".join(entries) + bytes(4)
    wrapped = b"".join([header, struct.pack(f"<{2 * count}I", *offsets, *sizes), *parts])
    with silencing_stderr(), TiffImagePlugin.TiffImageFile(io.BytesIO(wrapped)) as image:
        image.im = Image.new("L", image.size).im  # the size has passed our limit; Pillow's own is lower
        return image.tobytes()
