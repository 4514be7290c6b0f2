"""Radiance RGBE pictures. Like OpenCV, and unlike Radiance itself, it adds no half step to mantissas."""

import re
from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np

from floatscope.gl import FloatscopeError, Grid, decode_text

from .access.arrays import array_source
from .access.limits import check_decodable
from .contract import ReadRequest, StoredRaster

_SIZE = re.compile(rb"\r?\n\r?\n([-+])([XY]) +(\d+) +([-+])[XY] +(\d+) *\r?\n")
_BEST_RATIO = 64  # a run of 127 takes two bytes


def read(request: ReadRequest) -> StoredRaster:
    content = request.path.read_bytes()
    size = _SIZE.search(content, 0, 1 << 16)
    if not size:
        raise FloatscopeError("its Radiance header does not give a size")
    lines = decode_text(content[: size.start()]).splitlines()
    metadata = {
        key.strip(): value.strip() for key, _, value in (line.partition("=") for line in lines) if value
    }
    height, width = int(size[3]), int(size[5])
    check_decodable((height, width, 3), 4)
    if not 0 < 4 * height * width <= _BEST_RATIO * (len(content) - size.end()):
        raise FloatscopeError(
            f"it is truncated, or does not hold the {height} × {width} pixels that it claims"
        )
    values = np.empty((height, width, 3), np.float32)
    pixels: Any = memoryview(content)[size.end() :]  # it takes any buffer, whatever its stubs say
    imagecodecs.rgbe_decode(pixels, header=False, rle=True, out=values)
    down, across = size[1], size[4]
    if size[2] == b"X":  # scan lines are columns
        values, down, across = values.transpose(1, 0, 2), across, down
    if across == b"-":
        values = values[:, ::-1]
    if "xyze" in metadata.get("FORMAT", ""):
        request.notes.append("Its channels are CIE X, Y and Z, shown as red, green and blue.")
    if "EXPOSURE" in metadata:
        request.notes.append("Values are as stored: its EXPOSURE is not undone.")
    source = array_source(values, grid=Grid(bottom_up=down == b"+"), colour=True)
    return replace(source.described(is_light=True), metadata=metadata, dtype_name="rgbe")
