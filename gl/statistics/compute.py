"""Statistics in compute shaders. Percentiles are a radix selection that never leaves the device."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device import bindings
from ..device.context import Device
from ..device.image import Image
from ..device.programs import Programs, Uniforms, engine_code, generated
from ..device.tables import Table, Tables
from ..device.texels import RGBA32F
from ..device.textures import Pool, Texture
from ..device.timing import Meter
from ..work import Work
from .figures import Scan, Summary

MAX_VALUES = 2**32 - 1  # the counters have 32 bits
_WIDTH, _HEIGHT = 128, 512  # of a work group's pixels, as in engine/statistics/walk.glsl
_STATE = 4 * (17 + 2 * 2048)  # bytes, as in engine/statistics/state.glsl


class ComputeStatistics:
    def __init__(self, device: Device, programs: Programs, pool: Pool, tables: Tables, meter: Meter) -> None:
        self._device, self._programs, self._pool, self._tables, self._meter = (
            device,
            programs,
            pool,
            tables,
            meter,
        )
        self._spare: list[Any] = []

    def cost(self, values: int) -> float:
        return self._meter.cost("reduce", 8 * values)  # about that of three reductions, whose pace is learnt

    def summary(self, image: Image, channels: range) -> Summary:
        groups = _groups(image, channels)
        with self._buffer(_STATE) as state, self._buffer(16 * math.prod(groups)) as moments:
            self._walk("count", image, channels, [state], {"closing": 0}, DIGIT=-1)
            self._walk("moments", image, channels, [state, moments], {})
            words = self._read(state).view(np.uint32)
            counts, means, squares, _ = (
                self._read(moments).view(np.float32).reshape(-1, 4).T.astype(np.float64)
            )
        count, holes = int(words[2]), int(words[3])
        infinite = image.part.region.area * groups[2] - count - holes
        if not count:
            return Summary(0, holes, infinite)
        low, high = _value(~words[0]), _value(words[1])
        pivot, unit = map(float, words[4:6].view(np.float32))
        mean = float(counts @ means) / count
        std = math.sqrt(float(squares.sum() + counts @ (means - mean) ** 2) / count)
        return Summary(
            count, holes, infinite, low, high, min(high, max(low, pivot + mean / unit)), std / unit
        )

    def histogram(self, image: Image, channels: range, edges: NDArray[np.float32]) -> NDArray[np.int64]:
        bins = len(edges) - 1
        with self._buffer(4 * bins) as counts:
            uniforms = {"edges": self._tables.texture(Table.of(edges))}
            self._walk("histogram", image, channels, [counts], uniforms, BINS=bins)
            return self._read(counts).view(np.uint32).astype(np.int64)

    def percentiles(self, scan: Scan, pixels: int, channels: range, low: float, high: float) -> Work[Texture]:
        result = self._pool.take(1, 1, 1, RGBA32F)
        # As 64-bit fractions: float32 could not name one rank among millions.
        first, second = (divmod(min(int(share / 100 * 2**64), 2**64 - 1), 2**32) for share in (low, high))
        left = 0  # pixels, in this digit's scan

        def count(digit: int, image: Image) -> None:
            nonlocal left
            left -= image.part.region.area * len(image.part.layers)
            closing = 0 if left else math.prod(_groups(image, channels))
            self._device.gl.BindImageTexture(
                0, result.name, 0, True, 0, bindings.WRITE_ONLY, bindings.RGBA32F
            )
            uniforms = {"shares": (*first, *second), "closing": closing}
            self._walk("count", image, channels, [state], uniforms, DIGIT=digit)

        with self._buffer(_STATE) as state:
            for digit in [-1] if (low, high) == (0, 100) else range(3):
                left = pixels
                yield from scan(partial(count, digit))
        self._device.gl.Flush()  # or the driver waits for more, and the device idles
        return result

    def close(self) -> None:
        while self._spare:
            self._spare.pop().release()

    @contextmanager
    def _buffer(self, size: int) -> Iterator[Any]:
        """Zeros. The host never touches it: NVIDIA would move it to main memory, where atomics crawl."""
        buffer = (
            self._spare.pop() if size == _STATE and self._spare else self._device.context.buffer(reserve=size)
        )
        buffer.bind_to_storage_buffer(0)
        self._device.gl.ClearBufferData(
            bindings.STORAGE_BUFFER, bindings.R32F, bindings.RED, bindings.FLOAT, None
        )
        try:
            yield buffer
        finally:
            if size == _STATE:
                self._spare.append(buffer)
            else:
                buffer.release()

    def _read(self, buffer: Any) -> NDArray[np.uint8]:
        copy = self._device.context.buffer(reserve=buffer.size)
        try:
            self._device.context.copy_buffer(copy, buffer)
            self._device.wait()  # moderngl would wait with the GIL held
            return np.frombuffer(copy.read(), np.uint8)
        finally:
            copy.release()

    def _walk(
        self, name: str, image: Image, channels: range, buffers: list[Any], uniforms: Uniforms, **macros: int
    ) -> None:
        walked = {
            "image": image.texture,
            "place": image.place,
            "region": tuple(image.part.region),
            "planes": (image.planes.start + channels.start, len(channels), image.channels),
        }
        macros |= {"FS_FOLD": image.fold} if image.fold else {}
        program = self._programs.get(
            (name, *macros.items()),
            lambda: [*generated(**macros), *engine_code(f"statistics/{name}")],
            compute=True,
        )
        program.use({**walked, **uniforms})
        for binding, buffer in enumerate(buffers):
            buffer.bind_to_storage_buffer(binding)
        with self._meter.timing("statistics"):
            self._device.gl.DispatchCompute(*_groups(image, channels))
            self._device.gl.MemoryBarrier(bindings.ALL_BARRIER_BITS)


def _groups(image: Image, channels: range) -> tuple[int, int, int]:
    region = image.part.region
    return -(-region.width // _WIDTH), -(-region.height // _HEIGHT), len(image.part.layers) * len(channels)


def _value(key: np.uint32) -> float:
    return float((key ^ np.uint32(0x80000000) if key >> 31 else ~key).view(np.float32))
