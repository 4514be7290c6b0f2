"""One line of text a layer, for formats that name planes and know no axes."""

import itertools

from floatscope.gl import Descriptor

VARIABLE = "variable name"  # in `native`: what to call the values, where a format must call them something


def layer_captions(header: Descriptor) -> tuple[str, ...]:
    """Such as "2019-03-01, 500 hPa". Empty unless an axis has labels or coordinates."""
    if not any(axis.captions for axis in header.stack):
        return ()
    each = (axis.captions or [f"{axis.name} {n}" for n in range(axis.size)] for axis in header.stack)
    return tuple(map(", ".join, itertools.product(*each)))


def image_name(header: Descriptor) -> str:
    """Of a single band or channel, which has no axis to carry it. Empty for any other raster."""
    single = header.layers == header.channels == len(header.band_names) == 1
    return printable(header.band_names[0]) if single else ""


def printable(label: str) -> str:
    return "".join(filter(str.isprintable, label))
