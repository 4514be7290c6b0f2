"""PNG. Pillow reads it; writing is done here, since Pillow neither streams nor writes 16-bit colour."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from floatscope.gl import Descriptor, FloatscopeError

from ..data.packing import Packing
from .access import parallel
from .access.arrays import array_source
from .access.bands import Bands, rebanded, require_one_layer
from .access.limits import check_decodable
from .contract import ReadRequest, StoredRaster
from .geo.sidecars import with_world_file
from .registry import installed

RECIPE_KEY = "floatscope:recipe"
_SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
_DEFLATE_BEST_RATIO = 1032
_LEVEL = 2  # higher levels take several times as long to save a tenth
_ZLIB_HEADER, _LAST_BLOCK = b"\x78\x5e", b"\x03\x00"  # the block is empty
_ADLER_MODULUS = 65521


def read(request: ReadRequest) -> StoredRaster:
    path = request.path
    with path.open("rb") as file:
        width, height, bits, colour_type = struct.unpack(">16xIIBB", file.read(26))
    samples = _SAMPLES[colour_type]
    check_decodable((height, width, samples), max(1, bits // 8))
    if height * width * samples * bits // 8 > _DEFLATE_BEST_RATIO * path.stat().st_size:
        raise FloatscopeError(f"it is truncated: it is too small to hold {height} × {width} pixels")
    with PngImageFile(path) as image:
        metadata = {str(key): value for key, value in image.info.items() if isinstance(value, str | float)}
        transparent = image.info.get("transparency") if colour_type == 0 else None
        if getattr(image, "n_frames", 1) > 1:
            request.notes.append("Only the first frame of the animation is read.")
        if bits == 16 and samples > 1:
            values = _deep_colour(path, samples)
        elif image.mode == "P":
            values = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        else:
            values = np.asarray(image)
            if bits < 8:  # Pillow stretches these to 0..255
                values = values.view(np.uint8) // np.uint8(255 // (2**bits - 1))
                transparent = transparent and min(transparent, 2**bits - 1)
    if samples == 2:
        request.notes.append("Transparent pixels count as no data.")
        values = np.ma.masked_array(values[..., 0], values[..., 1] == 0)
    packing = Packing(() if transparent is None else (transparent,))
    source = with_world_file(array_source(values, colour=values.ndim == 3), request)
    return replace(source, metadata=metadata, packings=(packing,))


def _deep_colour(path: Path, samples: int) -> NDArray[Any]:
    """16-bit samples, of which Pillow alone would keep the high byte."""
    if installed("imagecodecs"):
        import imagecodecs

        return np.asarray(imagecodecs.png_decode(path.read_bytes()))[..., :samples]

    def decoded(raw_mode: str) -> NDArray[Any]:
        with PngImageFile(path) as image:
            image.tile = [tile._replace(args=raw_mode) for tile in image.tile]
            return np.asarray(image)

    if samples == 2:
        return decoded("RGBA").view(">u2")
    mode = "RGBA"[:samples]
    with parallel.mapped(decoded, [f"{mode};16B", f"{mode};16L"]) as high_and_low:
        return np.stack(list(high_and_low), axis=-1).view(">u2")[..., 0]


class _Piece(NamedTuple):
    chunk: bytes
    adler: int  # the checksum of its filtered rows
    size: int  # their length


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    """As in pigz, runs of rows are deflated apart, on all cores, and join up to one zlib stream.

    The runs depend only on the image's width, so the file is the same on any number of cores.
    """
    require_one_layer(header, "PNG")
    row_bytes = header.width * 4 * header.dtype.itemsize
    rows = max(1, parallel.JOB_BYTES // row_bytes)
    runs = _with_row_above(rebanded(header, bands, rows))
    with path.open("wb") as file, parallel.mapped(_encode, runs, (rows + 1) * row_bytes) as pieces:
        file.write(b"\x89PNG\r\n\x1a\n")
        bits = 8 * header.dtype.itemsize
        file.write(_chunk(b"IHDR", struct.pack(">IIBB3x", header.width, header.height, bits, 6)))
        if recipe:
            file.write(_chunk(b"iTXt", RECIPE_KEY.encode() + bytes(5) + recipe.encode()))
        file.write(_chunk(b"IDAT", _ZLIB_HEADER))
        adler = zlib.adler32(b"")
        for piece in pieces:
            file.write(piece.chunk)
            adler = _adler_combined(adler, piece.adler, piece.size)
        file.write(_chunk(b"IDAT", _LAST_BLOCK + struct.pack(">I", adler)))
        file.write(_chunk(b"IEND", b""))


def _with_row_above(bands: Bands) -> Iterator[NDArray[Any]]:
    """Copies, since the producer may reuse its buffer. Above the first row are zeros."""
    run = None
    for band in bands:
        run = np.concatenate([np.zeros_like(band[:1]) if run is None else run[-1:], band])
        yield run


def _encode(run: NDArray[Any]) -> _Piece:
    rows = run.astype(run.dtype.newbyteorder(">"), copy=False).view(np.uint8).reshape(len(run), -1)
    filtered = np.empty((len(rows) - 1, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0] = 2  # the Up filter
    np.subtract(rows[1:], rows[:-1], out=filtered[:, 1:])
    deflate = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
    packed = deflate.compress(filtered.data) + deflate.flush(zlib.Z_SYNC_FLUSH)
    return _Piece(_chunk(b"IDAT", packed), zlib.adler32(filtered.data), filtered.size)


def _adler_combined(first: int, second: int, second_size: int) -> int:
    """zlib's adler32_combine, which Python's module lacks."""
    (first_high, first_low), (second_high, second_low) = divmod(first, 1 << 16), divmod(second, 1 << 16)
    high = first_high + second_high + second_size * (first_low - 1)
    return (high % _ADLER_MODULUS) << 16 | (first_low + second_low - 1) % _ADLER_MODULUS


def _chunk(kind: bytes, data: bytes) -> bytes:
    check = zlib.crc32(data, zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(data)), kind, data, struct.pack(">I", check)))


def recipe(path: Path) -> str | None:
    with PngImageFile(path) as image:
        return str(image.info.get(RECIPE_KEY, ""))
