"""Nikon ND2, a frame at a time. Stage positions are an axis, of which `--select` can take one."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any, BinaryIO

import nd2
import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Descriptor, FloatscopeError, Grid

from ...data.notes import noting_warnings
from ..access.arrays import ChunkCache
from ..access.limits import check_decodable, check_size
from ..contract import ReadRequest, StoredRaster
from ..failures import not_installed
from ..metadata import from_tree
from ..registry import installed
from . import axes

_ALL = "all positions"
_ENDS = (b"ND2 CHUNK MAP SIGNATURE 0000001!", b"LABORATORY IMAGING ND BOX MAP 00")  # then 8 more bytes


class _Unmapped:
    """Keeps the library from mapping a file, which would lock it, and end the process if it shrank."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell, self.close = file.read, file.seek, file.tell, file.close
        self.closed = False


def read(request: ReadRequest) -> StoredRaster:
    stream = request.open()
    stream.seek(max(0, stream.seek(0, 2) - 40))
    if not stream.read().startswith(_ENDS):
        raise FloatscopeError("it is truncated, or still being acquired: it lacks the index at its end")
    with noting_warnings():
        file = nd2.ND2File(_Unmapped(stream))
        said, loops = file.attributes, file.experiment
        try:
            channels = file.metadata.channels or []
        except Exception as error:  # the values do not depend on them
            channels = []
            request.notes.append(f"Its channels' names and its pixel size cannot be read ({error}).")
        if file.is_legacy and not installed("imagecodecs"):
            raise not_installed("its compression", "imagecodecs")
        components = file.components_per_channel
        samples = 3 if components == 3 else 1
        frame_shape = (said.componentCount // samples, said.heightPx, said.widthPx, samples)
        check_decodable(frame_shape, file.dtype.itemsize)
        counts = [loop.count for loop in loops]
        check_size((*counts, *frame_shape), math.prod(counts) * frame_shape[0])
        frames = np.arange(math.prod(counts)).reshape(counts)
        present = _present(file)
        stack = [
            _axis(loop, np.moveaxis(frames, n, 0).reshape(loop.count, -1)[:, 0], file)
            for n, loop in enumerate(loops)
        ]
        metadata = dict(from_tree(file.text_info))
        for name, part in (
            ("attributes", said._asdict()),
            ("channels", [*map(asdict, channels)]),
            ("loops", [*map(asdict, loops)]),
        ):
            metadata.update(from_tree(part, name))
    if missing := sum(frame not in present for frame in range(frames.size)):
        request.notes.append(
            f"{missing:,} of its {frames.size:,} frames were not acquired, and have no data."
        )

    choice = None
    if (
        along := next((n for n, axis in enumerate(stack) if axis.name == "position" and axis.size > 1), None)
    ) is not None:
        labels = stack[along].labels
        names = {
            f"position {n}" + (f" ({label})" if label != str(n) else ""): (str(n), f"position {n}", label)
            for n, label in enumerate(labels)
        }
        choice = request.choose({_ALL: ("all",), **names})
        if choice.name != _ALL:
            frames = frames.take(list(names).index(choice.name), along)
            del stack[along]
    colours = ["#{:02x}{:02x}{:02x}".format(*one.channel.color[:3]) for one in channels]
    stack.append(axes.channels(frame_shape[0], [one.channel.name for one in channels], colours))
    cache, numbers, legacy = ChunkCache(), np.ravel(frames), file.is_legacy

    def frame(number: int) -> NDArray[Any]:
        values = np.reshape(file.read_frame(number), (-1, *frame_shape[1:3], components))
        if samples == 1:
            return np.moveaxis(values, 3, 1).reshape(frame_shape)
        return values if legacy else values[..., ::-1]  # NIS-Elements stores blue, green and red

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        index, channel = divmod(layer, frame_shape[0])
        if (number := int(numbers[index])) not in present:
            return np.ma.masked_array(np.zeros(frame_shape[1:], file.dtype)[rows, columns], True)
        return cache.get(number, partial(frame, number))[channel, rows, columns]

    header = Descriptor(
        said.heightPx,
        said.widthPx,
        tuple(axis for axis in stack if axis.size > 1),
        samples,
        grid=_grid(channels),
        flavour="ome",
        band_names=axes.single_name(stack) if samples == 1 else (),
    )
    return StoredRaster(header, fetch, file.dtype, header.shape, choice=choice, metadata=metadata)


def _present(file: Any) -> set[int]:
    """The frames that were written. For the others, the library gives zeros."""
    if file.is_legacy:
        return set(range(file.attributes.sequenceCount))
    return {int(key[13:-1]) for key in file._rdr.chunkmap if key.startswith(b"ImageDataSeq|")}


def _grid(channels: Sequence[Any]) -> Grid:
    volume = channels[0].volume if channels else None
    if not (volume and all(volume.axesCalibrated[:2])):  # the library then says 1 µm
        return Grid()
    if "time" in volume.axesInterpretation:  # a line scan
        return Grid()
    x, y = map(axes.number, volume.axesCalibration[:2])
    return axes.pixel_grid(x, y, "µm")


def _axis(loop: Any, frames: NDArray[np.intp], file: Any) -> Axis:
    """`frames` are the numbers of the first frame at each of its steps."""
    settings = loop.parameters
    if loop.type == "ZStackLoop":
        step = axes.number(settings.stepUm) or 0
        return axes.measured("z", loop.count, "µm", step if settings.bottomToTop else -step)
    if loop.type == "XYPosLoop":
        names = [point.name or str(n) for n, point in enumerate(settings.points)]
        return Axis(
            "position",
            loop.count,
            labels=tuple(names if len(names) == loop.count else map(str, range(loop.count))),
        )
    if loop.type not in ("TimeLoop", "NETimeLoop"):
        return Axis("layer", loop.count)
    periods = {one.periodMs for one in getattr(settings, "periods", [settings])}
    step = periods.pop() / 1000 if len(periods) == 1 else 0
    times: list[float] = []
    with suppress(Exception):  # many files have no times, or a table of them that the library cannot parse
        every = np.asarray(file.events(orient="list")["Time [s]"], float)
        times = list(map(float, every[frames] - every[0]))
    return axes.measured("time", loop.count, "s", step, times)
