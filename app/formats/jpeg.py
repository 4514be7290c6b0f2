"""JPEG, through Pillow."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from floatscope.gl import Descriptor, FloatscopeError

from ..data.notes import noting_warnings
from .access.arrays import array_source
from .access.bands import Bands, require_one_layer
from .access.limits import check_decodable
from .contract import ReadRequest, StoredRaster
from .geo.sidecars import with_world_file, world_file

_MAX_SIDE = 65500
_MARK = b"floatscope:recipe\n"
_SEGMENT_BYTES = 65000


def read(request: ReadRequest) -> StoredRaster:
    with noting_warnings(request.notes):  # about damaged Exif
        image = request.resources.enter_context(JpegImageFile(request.path))
        exif = image.getexif()
    check_decodable((image.height, image.width, len(image.getbands())), 1)
    # A block of 8 × 8 takes a bit at the least. The decoder would fill what is missing with grey.
    if image.height * image.width > 512 * request.path.stat().st_size:
        raise FloatscopeError(
            f"it is truncated: it is too small to hold {image.height} × {image.width} pixels"
        )
    metadata = {ExifTags.TAGS.get(code, str(code)): value for code, value in exif.items()}
    # A world file places the pixels as they are stored.
    if exif.get(ExifTags.Base.Orientation, 1) != 1 and not world_file(request.path):
        ImageOps.exif_transpose(image, in_place=True)
        request.notes.append("It is turned as its Exif orientation says.")
    values = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    image.close()
    return replace(with_world_file(array_source(values, colour=values.ndim == 3), request), metadata=metadata)


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    require_one_layer(header, "JPEG")
    if max(header.height, header.width) > _MAX_SIDE:
        raise FloatscopeError(f"JPEG holds at most {_MAX_SIDE:,} pixels a side. Write a .png or a .tif")
    image, top = Image.new("RGB", (header.width, header.height)), 0
    for band in bands:
        colour = band[..., :3] if band.dtype == np.uint8 else np.rint(band[..., :3] / np.float32(257))
        image.paste(Image.fromarray(colour.astype(np.uint8)), (0, top))
        top += len(band)
    text = recipe.encode()
    pieces = [_MARK + text[start : start + _SEGMENT_BYTES] for start in range(0, len(text), _SEGMENT_BYTES)]
    comments = b"".join(b"\xff\xfe" + (len(piece) + 2).to_bytes(2) + piece for piece in pieces)
    encoded = io.BytesIO()  # given a file, Pillow does not notice a short last write
    image.save(encoded, "JPEG", quality=95, subsampling=0, extra=comments)
    path.write_bytes(encoded.getbuffer())


def recipe(path: Path) -> str | None:
    with noting_warnings(), JpegImageFile(path) as image:
        return b"".join(data[len(_MARK) :] for _, data in image.applist if data.startswith(_MARK)).decode()
