"""Views of a dataset that any format may offer: a part of complex values, one channel, or colour."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.formats.source import CHANNELS, COLOUR, COMPLEX_PARTS, STACK, Choice, Source
from floatscope.gl.errors import FloatscopeError, unknown

_Function = Callable[[NDArray[Any]], NDArray[Any]]
_PARTS: dict[str, _Function] = dict(zip(COMPLEX_PARTS, (np.abs, np.angle, np.real, np.imag), strict=True))


def viewed(source: Source, choice: Choice) -> tuple[Source, str, tuple[str, ...]]:
    """The chosen view of `source`, its name, and every name that `select` takes."""
    views = _offered(source)
    view = choice.view or next(iter(views), "")
    if view and view not in views:
        raise FloatscopeError(unknown("selection", view, (*choice.names, *views)))
    if view in _PARTS:
        source = _mapped(source, _PARTS[view], np.empty(0, source.dtype).real.dtype)
    elif view in CHANNELS:
        source = _mapped(source, lambda values: values[..., CHANNELS.index(view)], source.dtype)
        header = replace(source.header, channels=1)
        source = replace(source, header=header, shape=header.shape)
    elif view == COLOUR and source.colour:
        source = source.colour
    if not choice.name:
        return source, view, views
    # The dataset's own name stands for its first view.
    selection = f"{choice.name}:{view}" if view in views[1:] else choice.name
    others = (f"{choice.name}:{other}" for other in views[1:] if other not in choice.names)
    return source, selection, (*choice.names, *others)


def _offered(source: Source) -> tuple[str, ...]:
    if source.dtype.kind == "c":
        return COMPLEX_PARTS
    if source.header.channels > 1:
        return (COLOUR, *CHANNELS[: source.header.channels])
    return (STACK, COLOUR) if source.colour else ()


def _mapped(source: Source, function: _Function, dtype: np.dtype[Any]) -> Source:
    name = source.dtype_name or source.dtype.name
    return replace(
        source, fetch=lambda *region: function(source.fetch(*region)), dtype=dtype, dtype_name=name
    )
