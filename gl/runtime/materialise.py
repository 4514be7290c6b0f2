"""Materialises a result for several scans, so that the chain runs once: on the device, or else on disk."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..device.image import Image
from ..errors import OutOfMemoryError
from ..geometry import Part, Region
from ..graph.cache import Key
from ..graph.encoding import Floats
from ..graph.nodes import Held, Node
from ..graph.source import Upload
from ..work import Work
from .pyramid import assemble

if TYPE_CHECKING:
    from .engine import Engine


def fits(engine: "Engine", part: Part, channels: int, components: int = 1) -> bool:
    """Whether one texture can hold `part` beside the tiles that fill it."""
    region, planes = part.region, len(part.layers) * channels
    return (
        max(region.width, region.height) <= engine.info.max_size
        and planes <= engine.info.max_layers
        and region.area * planes * 4 * components <= engine.pool.budget // 4
    )


def hold(
    engine: "Engine",
    root: Node,
    part: Part,
    progress: Callable[[float], None] | None = None,
    *,
    on_disk: bool = False,
) -> Work[Node]:
    """A node with the values of `root` inside `part`. It is `root` itself where no copy has room."""
    if not on_disk and fits(engine, part, root.extent.channels):
        try:
            return Held.of(root, (yield from assemble(engine, root, part, progress=progress)))
        except OutOfMemoryError:
            pass
    if isinstance(root, Upload):
        return root
    try:
        spill = _Spill(part, root.extent.channels)
        yield from engine.scan(
            root, part, lambda image: spill.write(image, image.read(engine.pool)), progress=progress
        )
    except OSError:
        return root
    return Upload(key=Key.unique(root.level), descriptor=root.descriptor, read=spill.read)


class _Spill:
    """A nameless temporary file of rows. It is not mapped, since mapped pages count as memory in use."""

    def __init__(self, part: Part, channels: int) -> None:
        self._part, self._channels, self._lock = part, channels, threading.Lock()
        if shutil.disk_usage(tempfile.gettempdir()).free < 2 * part.pixels * channels * 4:
            raise OSError("too little room for a temporary file")
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def _seek(self, layer: int, row: int, column: int) -> None:
        layers, region = self._part
        pixel = (
            ((layer - layers.start) * region.height + row - region.top) * region.width + column - region.left
        )
        self._file.seek(pixel * self._channels * 4)

    def write(self, image: Image, values: Floats) -> None:
        layers, region = image.part
        with self._lock:
            for layer, rows in zip(layers, values, strict=True):
                for row, line in enumerate(rows, region.top):
                    self._seek(layer, row, region.left)
                    if self._file.write(line) != line.nbytes:
                        raise OSError("the disk is full")

    def read(self, layer: int, region: Region) -> Floats:
        values = np.empty((region.height, region.width, self._channels), np.float32)
        with self._lock:
            for row, line in enumerate(values, region.top):
                self._seek(layer, row, region.left)
                self._file.readinto(line.data)
        return values
