"""Reshapes the stream of bands that a writer is given."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Descriptor, FloatscopeError

Bands = Iterable[NDArray[Any]]


def rebanded(header: Descriptor, bands: Bands, rows: int) -> Iterator[NDArray[Any]]:
    """Bands of `rows` rows; each layer's last may have fewer."""
    pending: list[NDArray[Any]] = []
    done = 0
    for band in bands:
        while len(band):
            room = min(rows - done % rows, header.height - done)
            piece, band = band[:room], band[room:]
            done = (done + len(piece)) % header.height
            if len(piece) < room:
                pending.append(piece.copy())  # the producer may reuse its buffer
            else:
                yield np.concatenate([*pending, piece]) if pending else piece
                pending = []


def write_flat(file: BinaryIO, bands: Bands, dtype: np.dtype[Any]) -> None:
    for band in bands:
        file.write(band.astype(dtype, copy=False).data)


def require_one_layer(header: Descriptor, format_name: str) -> None:
    if header.layers > 1:
        raise FloatscopeError(
            f"{format_name} holds one layer, not {header.layers}. Pick one with --layer, or write a .tif"
        )
