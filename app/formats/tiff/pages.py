"""Reads a region of one TIFF page, decoding only the strips or tiles that it touches."""

import io
import logging
import math
import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import numpy as np
import tifffile
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError

from ..access.arrays import ChunkCache
from ..access.flat import FlatArray
from ..access.limits import check_decodable
from ..failures import not_installed, silencing_stderr, truncated
from ..registry import installed

Page = tifffile.TiffPage | tifffile.TiffFrame

_CACHE_BYTES = 64 << 20
_NONE, _LZW, _ZSTD, _DEFLATE = 1, 5, 50000, (8, 32946)
OLD_JPEG, LOG_LUV, _JPEGS, _YCBCR = 6, (34676, 34677), (7, 33007, 34892), 6
_SELF_CONTAINED = (33003, 33004, 33005, 34712)  # JPEG 2000, whose decoder gives RGB
_FOREIGN_COMPRESSIONS = {
    OLD_JPEG: "old-style JPEG compression",
    32766: "NeXT compression",
    32809: "ThunderScan compression",
    **dict.fromkeys(LOG_LUV, "LogLuv encoding"),
}
_SIGNS_OF_DAMAGE = (
    "invalid page offset",
    "invalid value offset",
    "invalid offset to first",
    "corrupted",
    "failed to reshape",
)


@contextmanager
def listening(notes: list[str]) -> Iterator[None]:
    """tifffile logs damage and carries on with fewer pages. This raises it, and notes the rest."""
    thread = threading.get_ident()
    heard: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            heard.append(record.getMessage().rpartition("> ")[2])
        return record.thread != thread

    logger = logging.getLogger("tifffile")
    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
        for message in heard:
            if any(sign in message for sign in _SIGNS_OF_DAMAGE):
                raise FloatscopeError(f"it is truncated or damaged ({message})")
    notes += [message for message in heard if "GDAL_NODATA" not in message]


def foreign_encoding(page: tifffile.TiffPage) -> str:
    """The name of its encoding, if that is one which tifffile cannot be relied on to decode."""
    plain = page.compression not in (*_JPEGS, *_SELF_CONTAINED)
    ycbcr = page.photometric == _YCBCR and page.samplesperpixel == 3 and plain
    return _FOREIGN_COMPRESSIONS.get(page.compression, "YCbCr encoding" if ycbcr else "")


def check_whole(page: Page) -> None:
    """Refuses a page whose data is not all there. Libraries would fill the gap with zeros."""
    key = page.keyframe
    assert key is not None
    if key.dtype is None:
        raise FloatscopeError(f"its {key.bitspersample}-bit samples are of an unsupported kind")
    size = page.parent.filehandle.size
    if len(page.dataoffsets) < math.prod(key.chunked) and not key.is_contiguous:
        raise FloatscopeError(
            f"it claims {key.imagelength} × {key.imagewidth} pixels, but has data for fewer"
        )
    end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)
    if key.is_final:
        end = page.dataoffsets[0] + key.nbytes
    else:
        check_decodable(key.chunks, key.dtype.itemsize)
    if end > size:
        raise truncated(end, size)


class PageReader:
    def __init__(self) -> None:
        self._segments = ChunkCache(_CACHE_BYTES)
        self._tifffile_decodes_all = installed("imagecodecs")

    def read(self, page: Page, plane: int, depth: int, rows: slice, columns: slice) -> NDArray[Any]:
        """(row, column, interleaved sample) from one plane of separate samples, at one depth."""
        key = page.keyframe
        assert key is not None
        assert key.dtype is not None
        _, depths, height, width, samples = key.shaped
        handle = page.parent.filehandle
        if handle.closed:  # another file of an OME set
            handle.open()
            try:
                return self.read(page, plane, depth, rows, columns)
            finally:
                handle.close()
        if key.is_final:
            dtype = key.dtype.newbyteorder(cast(Any, page.parent.byteorder))
            flat = FlatArray(cast(BinaryIO, handle), page.dataoffsets[0], key.shaped, dtype)
            return flat[plane, depth, rows, columns]

        deep, tall, wide = (
            (key.tiledepth, key.tilelength, key.tilewidth) if key.is_tiled else (1, key.rowsperstrip, width)
        )
        n_down, n_across = -(-height // tall), -(-width // wide)
        first = (plane * -(-depths // deep) + depth // deep) * n_down * n_across
        down, across = range(height)[rows], range(width)[columns]
        values = np.empty((len(down), len(across), samples), key.dtype)
        holes = None
        # A whole page is read once; keeping its segments would only cost memory and time.
        once = values.shape[:2] == (height, width) and samples == deep == 1
        column_runs = _runs(across, wide)
        if not key.is_tiled and across.step == 1 and len(across) < width:  # the next region needs them too
            self._segments.reserve((len(down) + 2 * tall) * width * key.samplesperpixel * key.dtype.itemsize)
        for row, into_rows, from_rows in _runs(down, tall):
            for column, into_columns, from_columns in column_runs:
                index = first + row * n_across + column
                if not page.databytecounts[index]:  # sparse
                    holes = np.zeros(values.shape, bool) if holes is None else holes
                    holes[into_rows, into_columns] = 42113 in key.tags
                    values[into_rows, into_columns] = 0
                    continue
                shape = (deep, tall if key.is_tiled else min(tall, height - row * tall), wide, samples)
                segment = self._decode(page, index, shape) if once else self._kept(page, index, shape)
                values[into_rows, into_columns] = segment[depth % deep, from_rows, from_columns]
        return values if holes is None else np.ma.masked_array(values, holes)

    def _kept(self, page: Page, index: int, shape: tuple[int, ...]) -> NDArray[Any]:
        name = (page.parent.filehandle.path, page.dataoffsets[index], shape)
        return self._segments.get(name, lambda: self._decode(page, index, shape))

    def _decode(self, page: Page, index: int, shape: tuple[int, ...]) -> NDArray[Any]:
        key, handle = page.keyframe, page.parent.filehandle
        assert key is not None
        handle.seek(page.dataoffsets[index])
        data = handle.read(page.databytecounts[index])
        if len(data) < page.databytecounts[index]:
            raise FloatscopeError("it is truncated")
        if not self._tifffile_decodes_all and (key.compression in (_LZW, _ZSTD) or key.predictor == 3):
            return _decode_without_imagecodecs(key, data, shape)
        try:
            segment = key.decode(data, index, jpegtables=page.jpegtables, jpegheader=key.jpegheader)[0]
        except (ValueError, ImportError, NotImplementedError) as error:
            if encoding := foreign_encoding(key):
                raise FloatscopeError(f"its {encoding} is read only in a file's first image") from error
            if self._tifffile_decodes_all or "imagecodecs" not in str(error):
                raise
            raise not_installed("its compression", "imagecodecs") from error
        return np.asarray(segment)


def _runs(picked: range, size: int) -> list[tuple[int, slice, slice]]:
    """For each block of `size` that `picked` touches: its number, its place in the result, its part."""
    runs, done = [], 0
    while done < len(picked):
        block, start = divmod(picked[done], size)
        count = min(len(picked) - done, -(-(size - start) // picked.step))
        runs.append(
            (
                block,
                slice(done, done + count),
                slice(start, start + (count - 1) * picked.step + 1, picked.step),
            )
        )
        done += count
    return runs


def _decode_without_imagecodecs(key: tifffile.TiffPage, data: bytes, shape: tuple[int, ...]) -> NDArray[Any]:
    assert key.dtype is not None
    dtype, samples = key.dtype, shape[-1]
    rows, row_bytes = shape[0] * shape[1], shape[2] * samples * dtype.itemsize
    if key.bitspersample != 8 * dtype.itemsize or key.predictor > 3 or key.fillorder != 1:
        raise not_installed("its encoding", "imagecodecs")
    if key.compression in _DEFLATE:
        data = zlib.decompressobj().decompress(data, rows * row_bytes)
    elif key.compression != _NONE:
        data = _decompress_with_pillow(data, key.compression, rows, row_bytes)
    octets = np.frombuffer(data, np.uint8, rows * row_bytes)
    if key.predictor == 3:  # a row's bytes are sorted by significance, then differenced
        planes = octets.reshape(rows, -1, samples).cumsum(1, np.uint8).reshape(rows, dtype.itemsize, -1)
        return planes.transpose(0, 2, 1).copy().view(dtype.newbyteorder(">")).reshape(shape)
    words = (
        octets.view(f"{key.parent.byteorder}u{dtype.itemsize}").astype(f"u{dtype.itemsize}").reshape(shape)
    )
    return (words.cumsum(2, words.dtype) if key.predictor == 2 else words).view(dtype)


def _decompress_with_pillow(data: bytes, compression: int, rows: int, row_bytes: int) -> bytes:
    """Pillow knows few sample types, so it is shown the segment as a TIFF of plain bytes."""
    from PIL import Image, TiffImagePlugin

    tags = {256: row_bytes, 257: rows, 258: 8, 259: compression, 262: 1, 273: 110, 278: rows, 279: len(data)}
    entries = b"".join(struct.pack("<HHII", code, 4, 1, value) for code, value in tags.items())
    wrapped = b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + data
    with silencing_stderr(), TiffImagePlugin.TiffImageFile(io.BytesIO(wrapped)) as image:
        image.im = Image.new("L", image.size).im  # the size has passed our limit; Pillow's own is lower
        return image.tobytes()
