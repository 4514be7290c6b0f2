"""What lies on a picture: a stamp in its upper left corner, and a scale bar in its lower right."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from floatscope.gl import Array, Descriptor

from ..data.prefixes import prefixed
from ..formats.captions import printable
from . import legend
from .lettering import Lettering

_PLATE, _INK = (0, 0, 0, 150), (255, 255, 255, 255)
_SMALLEST_TEXT = 8


class Patch(NamedTuple):
    left: int
    top: int
    rgba: NDArray[np.uint8]


def stamp(width: int, height: int, lines: Sequence[str]) -> Patch | None:
    """None where it has no room: a clipped number would read as another number."""
    for size in range(_text_size(width, height), _SMALLEST_TEXT - 1, -1):
        lettering, pad = Lettering(size), size // 3
        rows = [row for line in lines for row in lettering.wrapped(line, width - 4 * pad, ", ")]
        across, down = math.ceil(max(map(lettering.width, rows))), len(rows) * lettering.leading
        if across + 4 * pad <= width and down + 2 * pad <= height / 2:
            plate = Image.new("RGBA", (across + 2 * pad, down + pad), _PLATE)
            lettering.write(plate, pad, pad / 2, rows, _INK)
            return Patch(pad, pad, np.asarray(plate))
    return None


def scale_bar(header: Descriptor) -> Patch | None:
    """Likewise."""
    size, (pixel, unit) = _text_size(header.width, header.height), legend.pixel_width_of(header)
    if not 0 < pixel < math.inf:
        return None
    length, per_unit, unit = legend.round_length(header.width * pixel / 4, unit)
    pixels, label = round(length * per_unit / pixel), f"{length:g} {unit}"
    lettering, pad, thickness = Lettering(size), size // 3, max(2, size // 4)
    across, down = (
        max(pixels, math.ceil(lettering.width(label))) + 2 * pad,
        lettering.leading + thickness + pad,
    )
    if across + pad > header.width or 2 * down > header.height or pixels < 4:
        return None
    plate, left = Image.new("RGBA", (across, down), _PLATE), (across - pixels) // 2
    lettering.write(plate, across / 2, 0, [label], _INK, centred=True)
    ImageDraw.Draw(plate).rectangle((left, down - pad - thickness, left + pixels - 1, down - pad - 1), _INK)
    return Patch(header.width - pad - across, header.height - pad - down, np.asarray(plate))


def laid_over(bands: Iterable[Array], patches: Sequence[Patch]) -> Iterator[Array]:
    """The bands of one picture, which are changed in place."""
    row = 0
    for band in bands:
        for left, top, rgba in patches:
            first, last = max(row, top), min(row + len(band), top + len(rgba))
            if first < last:
                _blend(
                    band[first - row : last - row, left : left + rgba.shape[1]],
                    rgba[first - top : last - top],
                )
        row += len(band)
        yield band


def layer_caption(header: Descriptor, layer: int) -> str:
    """Its date or name, or its coordinate or number, along each axis."""
    parts = []
    indices = map(int, np.unravel_index(layer, header.extent.stack or (1,)))
    for axis, index in zip(header.stack, indices, strict=False):
        if axis.labels:
            parts.append(printable(axis.labels[index]))
        elif axis.placed:
            shown = prefixed(np.abs(axis.positions).max(), axis.full_unit)
            near = [shown.number(value) for value in axis.positions[max(0, index - 1) : index + 2].tolist()]
            digits = next((n for n in (5, 8) if len({f"{one:.{n}g}" for one in near}) == len(near)), 12)
            value = np.format_float_positional(near[min(1, index)], digits, fractional=False, trim="-")
            parts.append(f"{axis.name} = {value} {shown.unit}".strip())
        else:
            parts.append(f"{axis.name} {index}")
    return ", ".join(parts)


def _blend(under: Array, over: NDArray[np.uint8]) -> None:
    """Porter and Duff's "over". No data keeps its colour, for formats that drop alpha."""
    full = np.iinfo(under.dtype).max
    share = over[..., 3:] / np.float32(255)
    opaque = np.concatenate([over[..., :3], np.full_like(over[..., 3:], 255)], axis=2)
    under[...] = np.rint(under * (1 - share) + opaque * share * (full / 255))


def _text_size(width: int, height: int) -> int:
    return round(min(max(11, min(width / 30, height / 16, math.sqrt(width * height) / 36)), 400))
