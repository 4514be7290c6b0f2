"""Storage and vertex buffers. They come from pool.py."""

from collections import deque
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from . import bindings
from .context import Device


class BufferShape(NamedTuple):
    """Drivers place a buffer by how it has been used, so the three uses never share one."""

    bytes: int
    use: Literal["device", "upload", "download"]

    @property
    def reusable(self) -> bool:
        return self.use != "upload"

    def allocate(self, device: Device) -> Any:
        return device.context.buffer(reserve=self.bytes)

    def delete(self, device: Device, handle: Any) -> None:
        handle.release()


class Buffer:
    def __init__(self, device: Device, handle: Any, returns: deque[Any]) -> None:
        self.handle, self._device, self._returns = handle, device, returns
        self.size: int = handle.size

    def __del__(self) -> None:
        self._returns.append(self.handle)

    def bind(self, binding: int) -> None:
        """As a storage block."""
        self.handle.bind_to_storage_buffer(binding)

    def clear(self) -> None:
        """Fills it with zeros. Its size must be a multiple of 4."""
        self.bind(0)
        self._device.gl.ClearBufferData(
            bindings.STORAGE_BUFFER, bindings.R32F, bindings.RED, bindings.FLOAT, None
        )

    def copy_from(self, other: "Buffer") -> None:
        self._device.context.copy_buffer(self.handle, other.handle, self.size)

    def write(self, values: NDArray[Any]) -> None:
        self.handle.write(values)

    def read(self) -> bytes:
        """It waits for the device with the GIL held, which Pool.download avoids."""
        content: bytes = self.handle.read()
        return content
