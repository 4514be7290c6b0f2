"""Statistics in compute shaders. Percentiles are a radix selection that never leaves the device."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.buffers import Buffer
from ..device.context import Device
from ..device.image import Image
from ..device.keys import values_of
from ..device.pool import Pool
from ..device.programs import Program, Programs, Uniforms, engine_code, generated
from ..device.tables import Table, Tables
from ..device.texels import RGBA32F
from ..device.textures import Texture
from ..device.timing import Meter
from ..graph.summary import Summary
from ..work import Work, finish
from .figures import Scan

MAX_VALUES = 2**32 - 1  # the counters have 32 bits
_WIDTH, _HEIGHT = 128, 512  # of the image for each work group, as in engine/statistics/walk.glsl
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

    def cost(self, values: int) -> float:
        return self._meter.cost(
            "reduce", 8 * values
        )  # about that of three reductions, whose cost is measured

    def summary(self, image: Image, channels: range) -> Summary:
        groups = _groups(image, channels)
        state, moments = self._zeros(_STATE), self._zeros(16 * math.prod(groups))
        counting, summing = self._program("count", image, DIGIT=-1), self._program("moments", image)
        with self._meter.timing("statistics"):
            self._walk(counting, image, channels, [state], {"closing": 0})
            self._walk(summing, image, channels, [state, moments], {})
        words = self._read(state, np.uint32)
        counts, means, squares, _ = self._read(moments, np.float32).reshape(-1, 4).T.astype(np.float64)
        count, holes = int(words[2]), int(words[3])
        infinite = image.part.region.area * groups[2] - count - holes
        if not count:
            return Summary(0, holes, infinite)
        low, high = values_of(np.array([~words[0], words[1]])).tolist()
        pivot, unit = map(float, words[4:6].view(np.float32))
        mean = float(counts @ means) / count
        std = math.sqrt(float(squares.sum() + counts @ (means - mean) ** 2) / count)
        return Summary(
            count, holes, infinite, low, high, min(high, max(low, pivot + mean / unit)), std / unit
        )

    def histogram(self, image: Image, channels: range, edges: NDArray[np.float32]) -> NDArray[np.int64]:
        bins = len(edges) - 1
        counts, uniforms = self._zeros(4 * bins), {"edges": self._tables.texture(Table.of(edges))}
        with self._meter.timing("statistics"):
            self._walk(self._program("histogram", image, BINS=bins), image, channels, [counts], uniforms)
        return self._read(counts, np.uint32).astype(np.int64)

    def percentiles(self, scan: Scan, pixels: int, channels: range, low: float, high: float) -> Work[Texture]:
        result = self._pool.take(1, 1, 1, RGBA32F)
        # As 64-bit fractions: float32 could not name one rank among millions.
        first, second = (divmod(min(int(share / 100 * 2**64), 2**64 - 1), 2**32) for share in (low, high))
        digits = [-1] if (low, high) == (0, 100) else [0, 1, 2]  # those still to count
        left, counted = 0, 1  # the pixels that this scan has yet to visit, and how many digits it counts

        def count(image: Image) -> None:
            nonlocal left, counted
            left -= image.part.pixels
            counted = len(digits) if image.part.pixels == pixels else 1  # one tile needs no second scan
            closing = 0 if left else math.prod(_groups(image, channels))
            result.bind_image(self._device, 0)
            uniforms = {"shares": (*first, *second), "closing": closing}
            programs = [self._program("count", image, DIGIT=digit) for digit in digits[:counted]]
            with self._meter.timing("statistics"):
                for program in programs:
                    self._walk(program, image, channels, [state], uniforms)

        state = self._zeros(_STATE)
        while digits:
            left = pixels
            yield from scan(count)
            del digits[:counted]
        self._device.flush()
        return result

    def _zeros(self, size: int) -> Buffer:
        buffer = self._pool.buffer(size)
        buffer.clear()
        return buffer

    def _read(self, buffer: Buffer, dtype: type[np.generic]) -> NDArray[Any]:
        return np.frombuffer(finish(self._pool.download(buffer)), dtype)

    def _program(self, name: str, image: Image, **macros: int) -> Program:
        """Several that are asked for before any is used compile in parallel."""
        if fold := image.fold:
            macros["FS_FOLD"] = fold
        return self._programs.get(
            (name, *macros.items()),
            lambda: [*generated(**macros), *engine_code(f"statistics/{name}")],
            compute=True,
        )

    def _walk(
        self, program: Program, image: Image, channels: range, buffers: list[Buffer], uniforms: Uniforms
    ) -> None:
        walked = {
            "image": image.texture,
            "place": image.place,
            "region": tuple(image.part.region),
            "planes": (
                image.part.layers.start * image.channels + channels.start,
                len(channels),
                image.channels,
            ),
        }
        program.use({**walked, **uniforms})
        for binding, buffer in enumerate(buffers):
            buffer.bind(binding)
        self._device.dispatch(*_groups(image, channels))


def _groups(image: Image, channels: range) -> tuple[int, int, int]:
    layers, (left, top, right, bottom) = image.part
    return -((left - right) // _WIDTH), -((top - bottom) // _HEIGHT), len(layers) * len(channels)
