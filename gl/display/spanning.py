"""One display range for the pictures of several results, as a movie or a contact sheet needs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..device.tables import Table
from ..graph.encoding import Encoding
from ..language.parameter import FLOAT32_MAX
from ..runtime.engine import Engine
from ..runtime.percentiles import read_texel
from .limits import Limits, joined


def spanning(engine: Engine, several: Sequence[tuple[Limits, Encoding]], encoding: Encoding) -> Limits:
    """From the lowest low end to the highest high end, for a result with this encoding.

    All are of one display, and each comes with the encoding of its own result.
    """
    first = several[0][0]
    if first.each:
        channels = {key: [(one.each[key], own) for one, own in several] for key in first.each}
        return joined(engine, {key: spanning(engine, each, encoding) for key, each in channels.items()})

    def converted(stored: ArrayLike, own: Encoding) -> NDArray[np.float64]:
        values = np.asarray(stored, np.float64)
        values = values if own == encoding else encoding.store(own.restore(values))
        return values.clip(-FLOAT32_MAX, FLOAT32_MAX)

    figures = [converted(read_texel(engine, one.texture), own) for one, own in several]
    widest = np.where([True, False, True, False], np.fmin.reduce(figures), np.fmax.reduce(figures))
    found = replace(first, texture=engine.tables.texture(Table.of([widest])))
    if not first.knots:
        return found
    pooled = np.concatenate([converted(one.knots.values, own) for one, own in several if one.knots])
    pooled = pooled[~np.isnan(pooled)]
    ranks = np.linspace(0, 1, len(first.knots))
    return replace(found, knots=Table.of(np.quantile(pooled, ranks))) if pooled.size else found
