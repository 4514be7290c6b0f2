"""Animated GIF. Pillow's own writer would hold every frame, so it is asked for one at a time."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from floatscope.gl import Descriptor

from .access import parallel
from .access.bands import Bands, rebanded

_MARK = b"floatscope:recipe\n"
_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    """The header has one axis, of seconds. Each frame has the 256 colours that suit it best."""
    hundredths = 100 * (header.stack[0].step or 1)

    def encoded(numbered: tuple[int, NDArray[np.uint8]]) -> bytes:
        index, rgba = numbered
        delay = round((index + 1) * hundredths) - round(index * hundredths)  # roundings do not add up
        # Median cut goes by the count of pixels, and so gives a colour bar or a small peak false colours.
        image = Image.fromarray(rgba).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
        pieces = GifImagePlugin.getdata(image, duration=10 * delay, include_color_table=True)
        joined = b"".join(pieces)
        pieces.clear()  # it belongs to a class, which only the garbage collector frees
        return joined

    frames = enumerate(rebanded(header, bands, header.height))
    with path.open("wb") as file, parallel.mapped(encoded, frames, 16 * header.width * header.height) as done:
        file.write(b"GIF89a" + struct.pack("<HHBBB", header.width, header.height, 0x70, 0, 0) + _FOREVER)
        if recipe:
            text = _MARK + recipe.encode()
            blocks = (text[start : start + 255] for start in range(0, len(text), 255))
            file.write(b"!\xfe" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0")
        file.writelines(done)
        file.write(b";")


def recipe(path: Path) -> str | None:
    with GifImagePlugin.GifImageFile(path) as image:
        comment: bytes = image.info.get("comment", b"")
    return comment.removeprefix(_MARK).decode() if comment.startswith(_MARK) else None
