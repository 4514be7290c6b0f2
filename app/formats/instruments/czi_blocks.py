"""A CZI's sub-blocks, which hold its pixels, alike from both generations of czifile.

czifile was rewritten in 2026, for Python 3.12 and later. The earlier one, which Python 3.11 gets, parses the
same structures but does not decode all of today's compressions.
"""

from typing import Any, NamedTuple

import czifile
import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError

from ..access.limits import check_decodable
from ..failures import not_installed
from ..registry import installed

_REWRITTEN = hasattr(czifile, "CziImage")
_NONE, _JPEG, _LZW, _JPEG_XR, _ZSTD, _ZSTD_WITH_HEADER = 0, 1, 2, 4, 5, 6


class Span(NamedTuple):
    start: int
    size: int  # in pixels of the full resolution
    stored: int  # less than `size` in a pyramid


class Block(NamedTuple):
    entry: Any
    scene: int  # -1 where it belongs to none
    tile: int  # a mosaic's tiles are laid down in this order
    spans: dict[str, Span]  # by the dimension's letter, outermost first
    dtype: np.dtype[Any]
    samples: int  # 3 or 4 for colour

    @property
    def reduction(self) -> float:
        return max(self.spans[letter].size / self.spans[letter].stored for letter in "XY")


def blocks_of(file: Any) -> list[Block]:
    if file.header.file_part or any(entry.file_part for entry in file.subblock_directory):
        raise FloatscopeError("it is one of a set of CZI files: save the set as one file in ZEN")
    return [_block(entry) for entry in file.subblock_directory]


def _block(entry: Any) -> Block:
    if _REWRITTEN:
        *sides, _ = zip(entry.dims, entry.start, entry.shape, entry.stored_shape, strict=True)
        spans = {letter: Span(*numbers) for letter, *numbers in sides}
        kind = entry.pixel_type
        return Block(entry, entry.scene_index, entry.mosaic_index, spans, kind.dtype, kind.samples)
    spans = {one.dimension: Span(one.start, one.size, one.stored_size) for one in entry.dimension_entries}
    scene, tile = (spans.pop(letter, Span(-1, 1, 1)).start for letter in "SM")
    dtype = np.dtype(entry.dtype.replace("F8", "c8"))
    return Block(entry, scene, tile, spans, dtype.base, dtype.shape[0] if dtype.shape else 1)


def segment(file: Any, entry: Any) -> Any:
    """Of a sub-block or an attachment."""
    return entry.read_segment_data(file) if _REWRITTEN else entry.data_segment()


def pixels(file: Any, block: Block) -> NDArray[Any]:
    """With an axis for each span, then one for the samples, as red, green and blue."""
    shape = (*(span.stored for span in block.spans.values()), block.samples)
    check_decodable(shape, block.dtype.itemsize)
    found = segment(file, block.entry)
    values = found.data() if _REWRITTEN else _decoded(found.data(raw=True), block, shape)
    if block.reduction > 1 and values.size != np.prod(shape):  # ZEN may round a pyramid's edge the other way
        return np.reshape(values, (*shape[:-3], *values.shape[-2 - (values.ndim > 2) :][:2], block.samples))
    return np.reshape(values, shape)


def _decoded(data: bytes, block: Block, shape: tuple[int, ...]) -> NDArray[Any]:
    compression, size = block.entry.compression, int(np.prod(shape)) * block.dtype.itemsize
    if compression != _NONE and len(data) != size:  # some writers name a compression, and use none
        if compression not in (_JPEG, _LZW, _JPEG_XR, _ZSTD, _ZSTD_WITH_HEADER):
            raise FloatscopeError(f"its compression, number {compression}, is unknown to this czifile")
        if not installed("imagecodecs"):
            raise not_installed("its compression", "imagecodecs")
        import imagecodecs

        if compression in (_JPEG, _JPEG_XR):  # these decode to red, green and blue
            return np.asarray(
                (imagecodecs.jpeg8_decode if compression == _JPEG else imagecodecs.jpegxr_decode)(data)
            )
        header = data[: data[0]] if compression == _ZSTD_WITH_HEADER else b""
        decode = imagecodecs.lzw_decode if compression == _LZW else imagecodecs.zstd_decode
        data = bytes(decode(data[len(header) :], out=size))
        if len(header) == 3 and header[2] & 1:  # all the low bytes come first, then all the high ones
            data = np.frombuffer(data, np.uint8).reshape(2, -1).T.tobytes()
    values = np.frombuffer(data[:size], block.dtype).reshape(shape)
    if block.samples == 4:  # the fourth sample means nothing
        return np.concatenate([values[..., 2::-1], np.full_like(values[..., :1], 255)], axis=-1)
    return values[..., ::-1]
