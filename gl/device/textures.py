"""Textures. They come from pool.py."""

from collections import deque
from typing import Any, Literal, NamedTuple

from ..errors import ResetError
from . import bindings
from .context import Device
from .texels import TexelFormat

# "planes" is the engine's own array texture. A shader with its own `main` gets a "flat" (2-D) one or an
# "array": of the exact size, with a sampling of its own, and with a single channel read as grey.
Kind = Literal["planes", "flat", "array"]

_WRAPS = {"reflect": bindings.MIRRORED_REPEAT, "nearest": bindings.CLAMP_TO_EDGE, "wrap": bindings.REPEAT}


class Shape(NamedTuple):
    width: int
    height: int
    layers: int
    format: TexelFormat
    kind: Kind = "planes"

    @property
    def bytes(self) -> int:
        return self.width * self.height * self.layers * self.format.bytes

    @property
    def reusable(self) -> bool:
        return True

    @property
    def target(self) -> int:
        return bindings.FLAT if self.kind == "flat" else bindings.ARRAY

    def allocate(self, device: Device) -> int:
        gl, format, target = device.gl, self.format, self.target
        name = gl.create("Textures")
        _set_sampling(device, target, name, linear=False, edge="nearest")
        gl.TexParameteri(target, bindings.TEXTURE_MAX_LEVEL, 0)
        if self.kind != "planes" and format.components == 1:
            for swizzle in (bindings.TEXTURE_SWIZZLE_G, bindings.TEXTURE_SWIZZLE_B):
                gl.TexParameteri(target, swizzle, bindings.RED)
        if self.kind == "flat":
            gl.TexImage2D(target, 0, format.internal, *self[:2], 0, format.layout, format.element, None)
        elif device.info.software and "GL_ARB_texture_storage" in device.context.extensions:
            # In glTexImage, Mesa clears the memory under a lock that the window needs for drawing.
            gl.TexStorage3D(target, 1, format.internal, *self[:3])
        else:
            gl.TexImage3D(target, 0, format.internal, *self[:3], 0, format.layout, format.element, None)
        return name

    def delete(self, device: Device, handle: int) -> None:
        device.gl.delete("Textures", handle)


class Texture:
    def __init__(self, device: Device, name: int, shape: Shape, returns: deque[Any]) -> None:
        self.shape, self.target = shape, shape.target
        self._device, self._name, self._returns = device, name, returns

    def __del__(self) -> None:
        self._returns.append(self._name)

    @property
    def lost(self) -> bool:
        return self._device.lost

    @property
    def name(self) -> int:
        """Raises ResetError after a reset: in the next context, the same number is another texture."""
        if self._device.lost:
            raise ResetError(self._device.reset_message)
        return self._name

    def bind_image(self, device: Device, unit: int, *, readable: bool = False) -> None:
        access = bindings.READ_WRITE if readable else bindings.WRITE_ONLY
        layered = self.shape.kind != "flat"
        device.gl.BindImageTexture(unit, self.name, 0, layered, 0, access, self.shape.format.internal)

    def attach(self, device: Device, layer: int) -> None:
        device.attach(self.name, None if self.shape.kind == "flat" else layer)

    def set_sampling(self, device: Device, *, linear: bool, edge: str) -> None:
        """It outlasts a return to the pool, so it is not for the engine's own kind."""
        assert self.shape.kind != "planes"
        _set_sampling(device, self.target, self.name, linear=linear, edge=edge)


def _set_sampling(device: Device, target: int, name: int, *, linear: bool, edge: str) -> None:
    device.gl.BindTexture(target, name)
    for setting in (bindings.TEXTURE_MIN_FILTER, bindings.TEXTURE_MAG_FILTER):
        device.gl.TexParameteri(target, setting, bindings.LINEAR if linear else bindings.NEAREST)
    for axis in bindings.TEXTURE_WRAPS:
        device.gl.TexParameteri(target, axis, _WRAPS[edge])
