"""Moves values between CUDA's memory and textures on the same GPU.

CUDA cannot hand its memory to OpenGL, but it can map one of OpenGL's buffers. So values pass through such a
buffer, and a shader converts them and sorts them into planes.
"""

import functools
import struct
from collections.abc import Iterator
from contextlib import suppress
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from ..errors import FloatscopeError
from ..geometry import Part
from . import cuda
from .context import Device
from .cuda import CudaArray, Rows
from .image import Image
from .pool import Pool
from .programs import Programs, engine_code, generated

_MOST_BYTES = 2**28  # at a time
_GROUP = 64, 16  # the pixels of a work group, as in exchange.glsl


class _Registered:
    """A buffer that CUDA knows. A handover costs more than filling it, so it stays with its last user."""

    def __init__(self, buffer: Any) -> None:
        self.buffer, self.size, self.resource = buffer, buffer.size, c_void_p()
        self._address: int | None = None

    def for_cuda(self, stream: c_void_p) -> int:
        """Its address. The stream's later work follows OpenGL's earlier work."""
        if self._address is None:
            address = c_uint64()
            cuda.call("cuGraphicsMapResources", 1, byref(self.resource), stream)
            cuda.call(
                "cuGraphicsResourceGetMappedPointer_v2", byref(address), byref(c_size_t()), self.resource
            )
            self._address = address.value
        return self._address

    def for_opengl(self, stream: c_void_p) -> None:
        """OpenGL's later work follows the stream's earlier work."""
        if self._address is not None:
            self._address = None
            cuda.call("cuGraphicsUnmapResources", 1, byref(self.resource), stream)


class _Shape(NamedTuple):
    bytes: int
    gpu: int

    @property
    def reusable(self) -> bool:
        return True

    def allocate(self, device: Device) -> _Registered:
        handle = _Registered(device.context.buffer(reserve=self.bytes))
        try:
            device.check()
            with cuda.on(self.gpu):
                cuda.call("cuGraphicsGLRegisterBuffer", byref(handle.resource), handle.buffer.glo, 0)
        except BaseException:
            handle.buffer.release()
            raise
        return handle

    def delete(self, device: Device, handle: _Registered) -> None:
        with suppress(FloatscopeError), cuda.on(self.gpu) as stream:  # after a reset nothing is left to free
            handle.for_opengl(stream)
            cuda.call("cuGraphicsUnregisterResource", handle.resource)
        handle.buffer.release()


class Exchange:
    """A true value is `offset + scale · stored`, with those two as the `mapping`."""

    def __init__(self, device: Device, pool: Pool, programs: Programs) -> None:
        self._device, self._pool, self._programs = device, pool, programs

    @functools.cached_property
    def gpus(self) -> list[int]:
        """Those whose arrays it can move."""
        return cuda.gpus_of_context() if self._device.info.compute else []

    def scratch(self, array: CudaArray, part: Part, level: int = 0) -> int:
        """The bytes of the buffer through which `part` passes."""
        row = part.region.width * array.pixel_bytes << level
        most = min(_MOST_BYTES, self._device.info.max_buffer, self._pool.budget // 8)
        size = max(row, min(row * part.region.height * len(part.layers), most))
        return -(-size // 2**16) * 2**16  # so that similar parts share one

    def write(self, array: CudaArray, level: int, target: Image, mapping: tuple[float, float]) -> None:
        """Fills `target`, which has every 2**level-th pixel of the array."""
        array.wait()
        size = self.scratch(array, target.part, level)
        buffer = self._pool.lend(_Shape(size, array.gpu))
        for piece in _pieces(target.part, size // (array.pixel_bytes << level)):
            left, top, right, _ = piece.region.enlarged(level)
            width = min(right, array.shape[2]) - left
            with cuda.on(array.gpu) as stream:
                address = buffer.handle.for_cuda(stream)
                for offset, layer, rows in _runs(array, piece, width, level):
                    source = array.rows(layer, top, left, 2**level if rows > 1 else 1)
                    inside = Rows(kind=cuda.DEVICE, device=address + offset, pitch=width * array.pixel_bytes)
                    cuda.copy(source, inside, inside.pitch, rows, stream)
                buffer.handle.for_opengl(stream)
            self._convert(buffer.handle, array, target.view(piece), (width, 2**level), mapping, inward=True)

    def read(self, image: Image, into: CudaArray, whole: Part, mapping: tuple[float, float]) -> None:
        """Puts the image in its place within `into`, which holds `whole`."""
        into.wait()
        size = self.scratch(into, image.part)
        buffer = self._pool.lend(_Shape(size, into.gpu))
        for piece in _pieces(image.part, size // into.pixel_bytes):
            left, top, *_ = piece.region.moved(-whole.region.left, -whole.region.top)
            width = piece.region.width
            with cuda.on(into.gpu) as stream:
                buffer.handle.for_opengl(stream)
                self._convert(buffer.handle, into, image.view(piece), (width, 1), mapping, inward=False)
                self._device.verify(early=True)  # later, the GPU would have to switch back from CUDA for it
                address = buffer.handle.for_cuda(stream)
                for offset, layer, rows in _runs(into, piece, width, 0):
                    inside = Rows(kind=cuda.DEVICE, device=address + offset, pitch=width * into.pixel_bytes)
                    target = into.rows(layer - whole.layers.start, top, left)
                    cuda.copy(inside, target, inside.pitch, rows, stream)
                cuda.call("cuStreamSynchronize", stream)

    def _convert(
        self,
        handle: _Registered,
        array: CudaArray,
        image: Image,
        row: tuple[int, int],
        mapping: tuple[float, float],
        *,
        inward: bool,
    ) -> None:
        """`row` is the pixels in a row of the buffer, and how many of them go to one of the image's."""
        macros = {"INWARD": inward, "WIDE": array.dtype.itemsize > 4}
        program = self._programs.get(
            ("exchange", *macros.values()),
            lambda: [*generated(**macros), *engine_code("exchange")],
            compute=True,
        )
        (offset, scale), region = mapping, image.part.region
        uniforms = {
            "size": (region.width, region.height, image.channels),
            "row": row,
            "mapping": struct.unpack("4I", struct.pack("2d", offset, 1 / scale if inward else scale)),
        }
        handle.buffer.bind_to_storage_buffer(0)
        image.texture.bind_image(self._device, 0, readable=not inward)
        groups = -(-region.width // _GROUP[0]), -(-region.height // _GROUP[1])
        for planes in image.runs():
            first = planes.start - image.planes.start
            program.use({**uniforms, "start": image.texel(planes.start), "first": first})
            self._device.dispatch(*groups, len(planes))
        self._device.flush()


def _pieces(part: Part, pixels: int) -> Iterator[Part]:
    """Of at most that many pixels: whole layers, or else rows of one."""
    layers, region = part
    count, rows = max(1, pixels // region.area), min(region.height, pixels // region.width)
    for start in range(0, len(layers), count):
        yield from (Part(layers[start : start + count], band) for band in region.tiles(region.width, rows))


def _runs(array: CudaArray, piece: Part, width: int, level: int) -> list[tuple[int, int, int]]:
    """Evenly spaced rows of the array: their offset in the buffer, their first layer, and their number."""
    layers, height = piece.layers, piece.region.height
    if height == array.shape[1] and not level:
        return [(0, layers.start, height * len(layers))]
    return [(index * height * width * array.pixel_bytes, layer, height) for index, layer in enumerate(layers)]
