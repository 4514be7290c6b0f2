"""All the device memory that the engine holds, kept within one budget."""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import NDArray

from ..errors import OutOfMemoryError
from ..work import Work
from . import fences
from .buffers import Buffer, BufferShape
from .context import Device
from .texels import R32F, TexelFormat
from .textures import Kind, Shape, Texture
from .transfer import Transfer

_MOST_FREE = 64


class _Allocation(Protocol):
    """Two equal ones can use the same memory."""

    @property
    def bytes(self) -> int: ...
    @property
    def reusable(self) -> bool: ...
    def allocate(self, device: Device) -> Any: ...
    def delete(self, device: Device, handle: Any) -> None: ...


class Pool:
    """Textures and buffers come back with the last reference to them, on whichever thread that is dropped.

    Before it would exceed `budget`, it deletes what is free and then calls `evict`, which lets go of
    something that is only cached, or says that there is nothing. What is in use can exceed it:
    graph/tiling.py sees to it that one tile's work does not.
    """

    def __init__(self, device: Device, budget: int, evict: Callable[[], bool]) -> None:
        self.budget = budget
        self.allocated = 0  # bytes, in use or free
        self.max_layers = device.info.max_layers
        self._device, self._evict = device, evict
        self._returns: deque[Any] = deque()
        self._all: dict[Any, _Allocation] = {}  # by handle
        self._free: dict[Any, _Allocation] = {}  # oldest first
        self._transfer = Transfer(device)

    def __len__(self) -> int:
        return len(self._all)

    def take(
        self, width: int, height: int, layers: int, format: TexelFormat, kind: Kind = "planes"
    ) -> Texture:
        """A texture with whatever it last held. One of the engine's own kind may be a little larger."""
        info = self._device.info
        if max(width, height) > info.max_size or layers > self.max_layers:
            raise OutOfMemoryError(
                f"A texture of {width}×{height}×{layers} is beyond the limits of {info.name}."
            )
        if info.software and kind == "planes":
            # llvmpipe compiles a shader again for each mix of sides that are powers of two, so none is.
            width, height = (min(info.max_size, max(3, n + (n & (n - 1) == 0))) for n in (width, height))
        shape = Shape(width, height, layers, format, kind)
        return Texture(self._device, self._handle(shape), shape, self._returns)

    def buffer(self, size: int) -> Buffer:
        """For shaders alone to fill and read, with whatever it last held."""
        return self.lend(BufferShape(size, "device"))

    def upload(self, values: NDArray[Any]) -> Buffer:
        """A buffer with these contiguous values, for shaders to read."""
        buffer = self.lend(BufferShape(values.nbytes, "upload"))
        buffer.write(values)
        return buffer

    def download(self, buffer: Buffer, size: int | None = None) -> Work[bytes]:
        """The first bytes of a buffer, by default all. It yields until the device has finished.

        It reads a copy, because NVIDIA moves a buffer that the host reads to main memory, where atomics
        crawl.
        """
        copy = self.lend(BufferShape(size or buffer.size, "download"))
        copy.copy_from(buffer)
        yield from fences.finished(self._device)  # moderngl would wait with the GIL held
        content = copy.read()
        self._device.check()
        return content

    def write(self, texture: Texture, left: int, top: int, layer: int, values: NDArray[Any]) -> None:
        """`values` is (row, column), or (row, column, component)."""
        self._transfer.write(texture.name, (left, top, layer), values, texture.shape.format)

    def read(self, texture: Texture, left: int, top: int, layer: int, into: NDArray[Any]) -> None:
        """Fills `into`, which is (row, column) for the first component alone, or (row, column, component)."""
        self._transfer.read(
            texture.name, (left, top, layer), into, R32F if into.ndim == 2 else texture.shape.format
        )

    def trim(self) -> None:
        """Gives what is free back to the driver."""
        self._collect()
        for handle in list(self._free):
            self._delete(handle)

    def close(self) -> None:
        for handle in list(self._all):
            self._delete(handle)
        self._transfer.close()

    def lend(self, shape: _Allocation) -> Buffer:
        """A buffer of any kind, whose handle has a `size`."""
        return Buffer(self._device, self._handle(shape), self._returns)

    def _handle(self, shape: _Allocation) -> Any:
        while True:
            self._collect()
            for handle, free in self._free.items():
                if free == shape:
                    del self._free[handle]
                    return handle
            crowded = self.allocated + shape.bytes > self.budget
            if self._free and crowded:
                self._delete(next(iter(self._free)))
            elif len(self._free) > _MOST_FREE:  # the oldest of those that are quick to make again
                self._delete(min(self._free, key=lambda handle: max(self._free[handle].bytes, 2**24)))
            elif not (crowded and self._evict()):
                return self._allocate(shape)

    def _collect(self) -> None:
        while self._returns:
            handle = self._returns.popleft()
            if shape := self._all.get(handle):
                self._free[handle] = shape
                if not shape.reusable:
                    self._delete(handle)

    def _allocate(self, shape: _Allocation) -> Any:
        handle = shape.allocate(self._device)
        try:
            self._device.check()
        except BaseException:
            shape.delete(self._device, handle)
            raise
        self.allocated += shape.bytes
        self._all[handle] = shape
        return handle

    def _delete(self, handle: Any) -> None:
        shape = self._all.pop(handle)
        self._free.pop(handle, None)
        self.allocated -= shape.bytes
        shape.delete(self._device, handle)
