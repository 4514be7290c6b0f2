"""Colormaps by name, from the cmap catalogue. A list of colours, such as #000000,#ff0000, is a palette."""

import functools
import logging

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import UsageError, is_palette, rgb, unknown

# Offered in the window. Any other name in the catalogue works too.
FEATURED = (
    *("viridis", "gray", "magma", "inferno", "plasma", "cividis", "turbo", "cubehelix", "batlow", "terrain"),
    *("gist_earth", "hot", "coolwarm", "RdBu", "cet_l11", "twilight"),
    *("red", "green", "blue", "cyan", "magenta", "yellow"),
)


@functools.lru_cache(maxsize=128)
def table(name: str, reverse: bool = False) -> NDArray[np.float32]:
    """256 RGB colours from low to high, each from 0 to 1. Raises UsageError for an unknown name."""
    if reverse:
        return table(name)[::-1].copy()
    if name in ("gray", "grey"):  # spares the default preset the catalogue's import time
        return np.repeat(np.linspace(0, 1, 256, dtype=np.float32)[:, None], 3, axis=1)
    if is_palette(name):
        colours = np.array([*map(rgb, name.split(","))], np.float32)
        return colours.take(np.rint(np.linspace(0, len(colours) - 1, 256)).astype(int), axis=0)
    import cmap

    # It warns where several collections share a name, and its pick is fine.
    logging.getLogger("cmap").setLevel(logging.ERROR)
    try:
        colours = cmap.Colormap(name).lut(256)
    except (ValueError, KeyError):
        raise UsageError(unknown("colormap", name, cmap.Catalog().short_keys())) from None
    return np.ascontiguousarray(colours[:, :3], dtype=np.float32)
