"""Reshapes the stream of bands that a writer is given."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Descriptor, FloatscopeError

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


def as_planes(header: Descriptor) -> Descriptor:
    """With named channels as its last axis, for a format in which a pixel's samples would be a colour."""
    if header.channels == 1 or not header.channel_names:
        return header
    name = "component" if any(axis.name == "channel" for axis in header.stack) else "channel"
    axis = Axis(name, header.channels, labels=header.channel_names)
    return replace(header, stack=(*header.stack, axis), channels=1, channel_names=(), band_names=())


def write_planes(file: BinaryIO, bands: Bands, height: int, dtype: np.dtype[Any]) -> None:
    """As `write_flat`, but each channel of each layer is written as an image of its own."""
    start, done = file.tell(), 0
    for band in bands:
        (rows, width, channels), (layer, row) = band.shape, divmod(done, height)
        for channel in range(channels):
            file.seek(start + ((layer * channels + channel) * height + row) * width * dtype.itemsize)
            file.write(np.ascontiguousarray(band[..., channel], dtype).data)
        done += rows


def require_one_layer(header: Descriptor, format_name: str) -> None:
    if header.layers > 1:
        raise FloatscopeError(
            f"{format_name} holds one layer, not {header.layers}. Pick one with --layer, or write a .tif"
        )
