"""Moves arrays to and from textures."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..copying import THREADS, in_parallel
from . import bindings
from .context import Device
from .texels import TexelFormat

_STAGED_FROM = 2**22  # bytes; smaller transfers go straight through the driver
_STAGING = 2**25  # for two bands


class Transfer:
    """Arrays are (row, column), or (row, column, component), and may have any strides and type.

    A driver copies with one thread, which takes ten times as long as the bus does. So large arrays pass
    through a buffer that stays mapped, and several threads copy, converting as they go.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._stages = not device.info.software and "GL_ARB_buffer_storage" in device.context.extensions
        self._buffers: dict[int, tuple[int, NDArray[np.uint8]]] = {}

    def write(
        self, texture: int, place: tuple[int, int, int], values: NDArray[Any], format: TexelFormat
    ) -> None:
        gl, (left, top, layer), width = self._device.gl, place, values.shape[1]
        gl.BindTexture(bindings.ARRAY, texture)

        def send(row: int, rows: int, row_length: int, address: int | None) -> None:
            gl.PixelStorei(bindings.UNPACK_ROW_LENGTH, row_length)
            gl.TexSubImage3D(
                bindings.ARRAY,
                0,
                left,
                top + row,
                layer,
                width,
                rows,
                1,
                format.layout,
                format.element,
                address,
            )

        if not (self._stages and values.nbytes >= _STAGED_FROM):
            values = values if _addressable(values, format) else np.array(values, format.dtype, order="C")
            send(0, len(values), _row_length(values, format), values.ctypes.data)
            return
        try:  # one half of the buffer is filled while the device takes the other
            for row, band, staged, offset in self._bands(bindings.PIXEL_UNPACK_BUFFER, values, format):
                _copy(staged, band)
                gl.Finish()
                send(row, len(band), 0, offset)
                gl.Flush()
        finally:
            gl.Finish()
            gl.BindBuffer(bindings.PIXEL_UNPACK_BUFFER, 0)

    def read(
        self, texture: int, place: tuple[int, int, int], into: NDArray[Any], format: TexelFormat
    ) -> None:
        gl, (left, top, layer), width = self._device.gl, place, into.shape[1]
        self._device.attach(texture, layer)

        def fetch(row: int, rows: int, row_length: int, address: int | None) -> None:
            gl.PixelStorei(bindings.PACK_ROW_LENGTH, row_length)
            gl.ReadPixels(left, top + row, width, rows, format.layout, format.element, address)

        if self._stages and into.nbytes >= _STAGED_FROM:
            try:
                for row, band, staged, offset in self._bands(bindings.PIXEL_PACK_BUFFER, into, format):
                    fetch(row, len(band), 0, offset)
                    gl.Finish()
                    _copy(band, staged)
            finally:
                gl.BindBuffer(bindings.PIXEL_PACK_BUFFER, 0)
        else:
            direct = into if _addressable(into, format) else np.empty(into.shape, format.dtype)
            fetch(0, len(into), _row_length(direct, format), direct.ctypes.data)
            if direct is not into:
                _assign(into, direct)
        self._device.detach()
        self._device.check()

    def close(self) -> None:
        for name, _ in self._buffers.values():
            self._device.gl.delete("Buffers", name)
        self._buffers.clear()

    def _bands(
        self, target: int, array: NDArray[Any], format: TexelFormat
    ) -> list[tuple[int, NDArray[Any], NDArray[Any], int]]:
        """Binds the staging buffer. Gives each band's first row, its values, and their place there,
        as an array and as an offset. Bands take the two halves of the buffer in turn."""
        gl = self._device.gl
        if target not in self._buffers:
            name = gl.create("Buffers")
            access = bindings.MAP_LASTING | (
                bindings.MAP_READ if target == bindings.PIXEL_PACK_BUFFER else bindings.MAP_WRITE
            )
            gl.BindBuffer(target, name)
            gl.BufferStorage(target, _STAGING, None, access | bindings.CLIENT_STORAGE)
            address = gl.MapBufferRange(target, 0, _STAGING, access)
            self._device.check()
            self._buffers[target] = (
                name,
                np.ctypeslib.as_array((ctypes.c_uint8 * _STAGING).from_address(address)),
            )
        name, memory = self._buffers[target]
        gl.BindBuffer(target, name)
        rows = _STAGING // 2 // (array.shape[1] * format.bytes)
        bands = [
            (row, array[row : row + rows], row // rows % 2 * _STAGING // 2)
            for row in range(0, len(array), rows)
        ]
        return [
            (row, band, memory[offset:].view(format.dtype)[: band.size].reshape(band.shape), offset)
            for row, band, offset in bands
        ]


def _copy(target: NDArray[Any], source: NDArray[Any]) -> None:
    rows = -(-len(target) // THREADS)
    bands = [slice(top, top + rows) for top in range(0, len(target), rows)]
    in_parallel(lambda band: _assign(target[band], source[band]), bands, target.nbytes)


def _assign(target: NDArray[Any], source: NDArray[Any]) -> None:
    with np.errstate(invalid="ignore"):  # a signalling NaN is a hole like any other
        target[...] = source


def _addressable(values: NDArray[Any], format: TexelFormat) -> bool:
    """Whether OpenGL can use the array as it lies: whole rows, a fixed distance apart."""
    stride = values.strides[0]
    rows_apart = len(values) == 1 or (stride % format.bytes == 0 and stride >= values[0].nbytes)
    return (
        values.dtype == format.dtype and values.flags.aligned and values[0].flags.c_contiguous and rows_apart
    )


def _row_length(values: NDArray[Any], format: TexelFormat) -> int:
    return 0 if len(values) == 1 else int(values.strides[0] // format.bytes)
