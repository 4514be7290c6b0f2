"""Array textures, and the pool that they return to."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..errors import OutOfMemoryError
from . import bindings
from .context import Device
from .texels import R32F, TexelFormat
from .transfer import Transfer


class Shape(NamedTuple):
    width: int
    height: int
    layers: int
    format: TexelFormat

    @property
    def bytes(self) -> int:
        return self.width * self.height * self.layers * self.format.bytes


class Texture:
    """Goes back to its pool with the last reference to it, on whichever thread that is dropped."""

    def __init__(self, name: int, shape: Shape, returns: deque[tuple[int, Shape]]) -> None:
        self.name, self.shape, self._returns = name, shape, returns

    def __del__(self) -> None:
        self._returns.append((self.name, self.shape))


class Pool:
    """Keeps what it has allocated within `budget` where it can, by asking `evict` to let go of a result."""

    def __init__(self, device: Device, budget: int, evict: Callable[[], bool]) -> None:
        self.budget = budget
        self.allocated = 0  # bytes, in use or free
        self.max_layers = device.info.max_layers
        self._device, self._evict = device, evict
        self._returns: deque[tuple[int, Shape]] = deque()
        self._free: dict[int, Shape] = {}  # oldest first
        self._names: set[int] = set()
        self._transfer = Transfer(device)

    def __len__(self) -> int:
        return len(self._names)

    def take(self, width: int, height: int, layers: int, format: TexelFormat) -> Texture:
        """A texture of at least this size, with whatever it last held."""
        info = self._device.info
        if max(width, height) > info.max_size or layers > self.max_layers:
            raise OutOfMemoryError(
                f"A texture of {width}×{height}×{layers} is beyond the limits of {info.name}."
            )
        if info.software:
            # llvmpipe compiles a shader again for each mix of sides that are powers of two, so none is.
            width, height = (min(info.max_size, max(3, n + (n & (n - 1) == 0))) for n in (width, height))
        shape = Shape(width, height, layers, format)
        while True:
            self._collect()
            for name, free in self._free.items():
                if free == shape:
                    del self._free[name]
                    return Texture(name, shape, self._returns)
            crowded = self.allocated + shape.bytes > self.budget
            if self._free and crowded:
                self._delete(next(iter(self._free)))
            elif len(self._free) > 64:  # the oldest of those that are quick to make again
                self._delete(min(self._free, key=lambda name: max(self._free[name].bytes, 2**24)))
            elif not (crowded and self._evict()):
                return Texture(self._allocate(shape), shape, self._returns)

    def trim(self) -> None:
        """Gives the free textures back to the driver."""
        self._collect()
        for name in list(self._free):
            self._delete(name)

    def close(self) -> None:
        for name in self._names:
            self._device.gl.delete("Textures", name)
        self._names.clear()
        self._transfer.close()

    def write(self, texture: Texture, left: int, top: int, layer: int, values: NDArray[Any]) -> None:
        """`values` is (row, column), or (row, column, component)."""
        self._transfer.write(texture.name, (left, top, layer), values, texture.shape.format)

    def read(self, texture: Texture, left: int, top: int, layer: int, into: NDArray[Any]) -> None:
        """Fills `into`, which is (row, column) for the first component alone, or (row, column, component)."""
        self._transfer.read(
            texture.name, (left, top, layer), into, R32F if into.ndim == 2 else texture.shape.format
        )

    def _collect(self) -> None:
        while self._returns:
            name, shape = self._returns.popleft()
            self._free[name] = shape

    def _allocate(self, shape: Shape) -> int:
        gl, format = self._device.gl, shape.format
        name = gl.create("Textures")
        gl.BindTexture(bindings.ARRAY, name)
        gl.TexParameteri(bindings.ARRAY, bindings.TEXTURE_MIN_FILTER, bindings.NEAREST)
        gl.TexParameteri(bindings.ARRAY, bindings.TEXTURE_MAG_FILTER, bindings.NEAREST)
        gl.TexParameteri(bindings.ARRAY, bindings.TEXTURE_MAX_LEVEL, 0)
        for axis in bindings.TEXTURE_WRAPS:
            gl.TexParameteri(bindings.ARRAY, axis, bindings.CLAMP_TO_EDGE)
        if self._device.info.software and "GL_ARB_texture_storage" in self._device.context.extensions:
            # In glTexImage, Mesa clears the memory under a lock that the window needs for drawing.
            gl.TexStorage3D(bindings.ARRAY, 1, format.internal, *shape[:3])
        else:
            gl.TexImage3D(
                bindings.ARRAY, 0, format.internal, *shape[:3], 0, format.layout, format.element, None
            )
        try:
            self._device.check()
        except BaseException:
            gl.delete("Textures", name)
            raise
        self.allocated += shape.bytes
        self._names.add(name)
        return name

    def _delete(self, name: int) -> None:
        self.allocated -= self._free.pop(name).bytes
        self._names.remove(name)
        self._device.gl.delete("Textures", name)
