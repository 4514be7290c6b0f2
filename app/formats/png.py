"""PNG. Pillow reads it; writing is done here, since Pillow neither streams nor writes 16-bit colour."""

import struct
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from floatscope.gl import Descriptor, FloatscopeError

from ..data.packing import Packing
from .access.arrays import array_source
from .access.bands import Bands, rebanded, require_one_layer
from .access.limits import check_decodable
from .contract import ReadRequest, StoredRaster
from .geo.sidecars import with_world_file
from .registry import installed

_RECIPE_KEY = "floatscope:recipe"
_SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
_DEFLATE_BEST_RATIO = 1032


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
    return np.stack([decoded(f"{mode};16B"), decoded(f"{mode};16L")], axis=-1).view(">u2")[..., 0]


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    require_one_layer(header, "PNG")
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        bits = 8 * header.dtype.itemsize
        _chunk(file, b"IHDR", struct.pack(">IIBB3x", header.width, header.height, bits, 6))
        if recipe:
            _chunk(file, b"iTXt", _RECIPE_KEY.encode() + bytes(5) + recipe.encode())
        deflate = zlib.compressobj(2)  # higher levels take several times as long to save a tenth
        above = np.zeros(header.width * 4 * header.dtype.itemsize, np.uint8)
        for band in rebanded(header, bands, max(1, (4 << 20) // above.size)):
            rows = (
                band.astype(header.dtype.newbyteorder(">"), copy=False).view(np.uint8).reshape(len(band), -1)
            )
            filtered = np.empty((len(rows), 1 + above.size), np.uint8)
            filtered[:, 0] = 2  # the Up filter
            np.subtract(rows[0], above, out=filtered[0, 1:])
            np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
            above = rows[-1].copy()
            if packed := deflate.compress(filtered.data):
                _chunk(file, b"IDAT", packed)
        _chunk(file, b"IDAT", deflate.flush())
        _chunk(file, b"IEND", b"")


def _chunk(file: BinaryIO, kind: bytes, data: bytes) -> None:
    file.writelines(
        (struct.pack(">I", len(data)), kind, data, struct.pack(">I", zlib.crc32(data, zlib.crc32(kind))))
    )


def recipe(path: Path) -> str | None:
    with PngImageFile(path) as image:
        return str(image.info.get(_RECIPE_KEY, ""))
