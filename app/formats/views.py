"""Views of a dataset that any format may offer: a part of complex values, one channel, or colour."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError, unknown

from ..data.packing import Packing
from .contract import CHANNELS, COLOUR, COMPLEX_PARTS, STACK, Selection, StoredRaster

_Function = Callable[[NDArray[Any]], NDArray[Any]]
_PARTS: dict[str, _Function] = dict(zip(COMPLEX_PARTS, (np.abs, np.angle, np.real, np.imag), strict=True))


def chosen_view(source: StoredRaster, choice: Selection) -> tuple[StoredRaster, str, tuple[str, ...]]:
    """The chosen view of `source`, its name, and every name that `select` takes."""
    views = _offered(source)
    view = choice.view or next(iter(views), "")
    if view and view not in views:
        raise FloatscopeError(unknown("selection", view, (*choice.names, *views)))
    if view in _PARTS:
        source = _part(source, _PARTS[view])
    elif view in CHANNELS:
        source = _channel(source, CHANNELS.index(view))
    elif view == COLOUR and source.colour:
        source = source.colour
    if not choice.name:
        return source, view, views
    # The dataset's own name stands for its first view.
    selection = f"{choice.name}:{view}" if view in views[1:] else choice.name
    others = (f"{choice.name}:{other}" for other in views[1:] if other not in choice.names)
    return source, selection, (*choice.names, *others)


def _offered(source: StoredRaster) -> tuple[str, ...]:
    if source.dtype.kind == "c":
        return COMPLEX_PARTS
    if source.header.channels > 1:
        return (COLOUR, *CHANNELS[: source.header.channels])
    return (STACK, COLOUR) if source.colour else ()


def _channel(source: StoredRaster, index: int) -> StoredRaster:
    header = replace(source.header, channels=1)
    return replace(
        source, header=header, shape=header.shape, fetch=lambda *region: source.fetch(*region)[..., index]
    )


def _part(source: StoredRaster, function: _Function) -> StoredRaster:
    """No-data, scale and offset belong to the complex value, so they are applied before it is taken apart."""

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        stored, packing = source.fetch(layer, rows, columns), source.packings[layer % len(source.packings)]
        values = (
            stored if (packing.scale, packing.offset) == (1, 0) else stored * packing.scale + packing.offset
        )
        return np.ma.masked_array(function(values), np.isin(stored, np.array(packing.missing, source.dtype)))

    dtype = np.empty(0, source.dtype).real.dtype
    return replace(source, fetch=fetch, dtype=dtype, dtype_name=source.dtype.name, packings=(Packing(),))
