"""Part of a raster, picked as NumPy's basic indexing does, and read only when it is asked for."""

import operator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Affine, Descriptor, UsageError

from .packing import Fetch, Unpacker, read_only

_BAND = 2**22  # pixels that are read at a time, of which every nth is kept


class BadIndexError(UsageError, IndexError):
    pass


class Slice(NamedTuple):
    header: Descriptor
    read: Unpacker
    rest: tuple[Any, ...]  # what is left to pick from its values, where that leaves no image


def sliced(header: Descriptor, read: Unpacker, key: Any) -> Slice:
    picks = _picks(header.shape, key)
    spans = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks]
    count, sizes = len(header.stack), header.extent.stack
    (rows, columns), channels = spans[count : count + 2], (*spans[count + 2 :], range(1))[0]
    layers = np.arange(header.layers).reshape(sizes)[np.ix_(*spans[:count])].ravel().tolist()
    kept = [(axis, pick) for axis, pick in zip(header.stack, picks, strict=False) if isinstance(pick, range)]
    # Each pixel's centre stays where it was.
    left, top = (span.start + (1 - span.step) / 2 for span in (columns, rows))
    to_own = Affine(columns.step, 0, left, 0, rows.step, top)
    if (rows, columns) != (range(header.height), range(header.width)):
        header = header.regridded(len(columns), len(rows), to_own)
    header = replace(header, stack=tuple(axis.selected(pick) for axis, pick in kept), along=None)
    if channels != range(header.channels):
        names = tuple(header.roles[index].name for index in channels)
        plain = len(channels) > 1 and (header.channel_names or channels != range(3))
        header = replace(header, channels=len(channels), channel_names=names if plain else (), band_names=())
    packings = read.packings if len(read.packings) == 1 else tuple(read.packings[one] for one in layers)
    rest = [slice(None) if isinstance(pick, range) else 0 for pick in picks[count : count + 2]]
    lone = any(isinstance(pick, range) and len(pick) == 1 for pick in picks[count + 2 :])
    after = (*[slice(None)] * len(kept), *rest, *[None] * lone) if 0 in rest or lone else ()
    return Slice(
        header, Unpacker(_Picked(read.fetch, layers, rows, columns, channels), packings, read.dtype), after
    )


def _picks(shape: tuple[int, ...], key: Any) -> list[int | range]:
    keys = list(key) if isinstance(key, tuple) else [key]
    gaps = [place for place, one in enumerate(keys) if one is Ellipsis]
    if len(gaps) > 1 or len(keys) - len(gaps) > len(shape):
        raise BadIndexError(f"Too many indices for a dataset of the shape {shape}.")
    place = gaps[0] if gaps else len(keys)
    keys[place : place + 1] = [slice(None)] * (len(shape) - len(keys) + len(gaps))
    return [_pick(one, size) for one, size in zip(keys, shape, strict=True)]


def _pick(key: Any, size: int) -> int | range:
    try:
        if isinstance(key, bool):
            raise TypeError
        pick = range(size)[key if isinstance(key, slice) else operator.index(key)]
    except IndexError:
        raise BadIndexError(f"The index {key} lies outside an axis of length {size}.") from None
    except (TypeError, ValueError):
        raise BadIndexError(
            "A dataset takes whole numbers, slices and '...'. For other indices use numpy.asarray(dataset)."
        ) from None
    if pick == range(0):
        raise BadIndexError(f"That slice leaves nothing of an axis of length {size}.")
    return pick


@dataclass(frozen=True, eq=False)
class _Picked:
    fetch: Fetch
    layers: list[int]
    rows: range
    columns: range
    channels: range

    def __call__(self, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        down, across = self.rows[rows], self.columns[columns]
        ys, xs = (span if span.step > 0 else span[::-1] for span in (down, across))
        if rows.step * columns.step > 1:  # a preview
            values = self._fetched(layer, ys, xs)
        else:  # a reader may answer a step with an overview, so whole rows are read and thinned here
            wide = range(xs[0], xs[-1] + 1)
            count = len(ys) if ys.step == xs.step == 1 else max(1, _BAND // (len(wide) * ys.step))
            bands = (ys[start : start + count] for start in range(0, len(ys), count))
            read = (self._fetched(layer, range(band[0], band[-1] + 1), wide) for band in bands)
            thinned = [one if count >= len(ys) else one[:: ys.step, :: xs.step].copy() for one in read]
            join = np.ma.concatenate if any(map(np.ma.isMaskedArray, thinned)) else np.concatenate
            values = thinned[0][:: ys.step, :: xs.step] if count >= len(ys) else join(thinned)
        values = values[
            :: np.sign(down.step), :: np.sign(across.step), self.channels.start :: self.channels.step
        ]
        return read_only(values[..., : len(self.channels)])

    def _fetched(self, layer: int, ys: range, xs: range) -> NDArray[Any]:
        values = self.fetch(self.layers[layer], *(slice(one[0], one[-1] + 1, one.step) for one in (ys, xs)))
        return values if values.ndim == 3 else values[..., np.newaxis]
