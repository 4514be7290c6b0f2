"""Objects in compute shaders. The passes are in shaders/engine/objects/."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.buffers import Buffer
from ..device.context import Device
from ..device.image import Image
from ..device.keys import values_of
from ..device.pool import Pool
from ..device.programs import Programs, Uniforms, engine_code, generated
from ..device.timing import Meter
from ..work import Work
from .host import HostObjects
from .sums import MAX_OBJECTS, Intensities, Objects, Rule, Shapes

_WORD = 32  # pixels of a row, which hold up to 16 runs
_TAPS = 8  # for a pixel in all passes of `label`, roughly
_BATCH = 2**20  # objects whose sums are on the device at a time
_PAGE = 2**17  # bytes; buffers have whole pages, so that a similar count finds one in the pool
_SHAPE_WORDS, _INTENSITY_WORDS = 18, 8  # for each object, as in objects/sums.glsl


class ComputeObjects:
    def __init__(self, device: Device, programs: Programs, pool: Pool, meter: Meter) -> None:
        self._device, self._programs, self._pool, self._meter = device, programs, pool, meter
        self._host: Objects = HostObjects(pool, meter)

    def cost(self, pixels: int) -> float:
        return self._meter.cost("labelling", _TAPS * pixels)

    def scratch(self, width: int, height: int) -> int:
        return sum(_buffer_sizes(width, height))

    def label(self, image: Image, target: Image, rule: Rule) -> Work[int]:
        width, height = image.part.region[2:]
        words, sizes = -(-width // _WORD), _buffer_sizes(width, height)
        on_host = partial(self._host.label, image, target, rule)
        if max(sizes) > self._device.info.max_buffer:
            return (yield from on_host())
        buffers = [*map(self._pool.buffer, sizes)]
        uniforms = {**_reading("image", image), "size": (width, height, words), **rule._asdict()}
        uniforms["start"] = target.texel(target.planes.start)
        run, by_word = partial(self._run, "label", uniforms, buffers), (-(-words // 8), -(-height // 32))
        with self._meter.timing("labelling", "labelling", _TAPS * width * height):
            for name in ("PACK", "JOIN", "FLATTEN"):
                run(name, by_word)
            run("RANK", (height, 1))
            target.texture.bind_image(self._device, 0)
            run("PAINT", (-(-width // 64), -(-height // 16)))
        self._device.flush()
        if width * height <= 2 * MAX_OBJECTS and not self._device.info.software:
            return 0  # which spares waiting for the device
        count, cut_short = np.frombuffer((yield from self._pool.download(buffers[3], 8)), np.uint32)
        return (yield from on_host()) if cut_short else int(count)

    def shapes(self, labels: Image, count: int) -> Work[Shapes]:
        words = yield from self._sums(["SHAPES"], _reading("labels", labels), labels, count, _SHAPE_WORDS)
        bounds = np.concatenate([~words[:, 11:13], words[:, 13:15]], axis=1).view(np.int32)
        return Shapes(words[:, 10], words[:, :10].view(np.uint64).T, bounds.T, words[:, 15:].T)

    def intensities(self, labels: Image, values: Image, count: int) -> Work[Intensities]:
        uniforms = _reading("labels", labels) | _reading("image", values)
        words = yield from self._sums(["EXTREMES", "RISES"], uniforms, labels, count, _INTENSITY_WORDS)
        low, high = values_of(~words[:, 1]), values_of(words[:, 2])
        with np.errstate(invalid="ignore"):  # where no value is finite
            unit = np.ldexp(1.0, _exponent(np.float32(0.5) * high - np.float32(0.5) * low) - 29)
        rises = np.stack([words[:, 3:5] @ [1.0, 2.0**32], words[:, 5:] @ [1.0, 2.0**32, 2.0**64] * unit])
        return Intensities(words[:, 0], low, high, rises * unit)

    def _sums(
        self, passes: Sequence[str], uniforms: Uniforms, labels: Image, count: int, words: int
    ) -> Work[NDArray[np.uint32]]:
        width, height = labels.part.region[2:]
        found = [np.empty((0, words), np.uint32)]
        for first in range(0, count, _BATCH):
            batch = min(_BATCH, count - first)
            buffer = self._pool.buffer(-(-4 * words * batch // _PAGE) * _PAGE)
            buffer.clear()
            own = {**uniforms, "size": (width, height), "batch": (first + 1, batch)}
            with self._meter.timing("object table"):
                for name in passes:
                    self._run("sums", own, [buffer], name, (-(-width // 128), -(-height // 32)))
            content = yield from self._pool.download(buffer)
            found.append(np.frombuffer(content, np.uint32, batch * words).reshape(batch, words))
        return np.concatenate(found) if len(found) > 2 else found[-1]

    def _run(
        self, file: str, uniforms: Uniforms, buffers: Sequence[Buffer], name: str, groups: tuple[int, int]
    ) -> None:
        """`name` is the macro that selects one of the file's passes."""
        self._programs.get(
            ("objects", name),
            lambda: [*generated(**{name: 1}), *engine_code(f"objects/{file}")],
            compute=True,
        ).use(uniforms)
        for binding, buffer in enumerate(buffers):
            buffer.bind(binding)
        self._device.dispatch(*groups, 1)


def _buffer_sizes(width: int, height: int) -> tuple[int, ...]:
    """In bytes, as objects/label.glsl declares them."""
    words = -(-width // _WORD) * height
    return 8 * words, 64 * words, 64 * words, 4 * (3 + height)


def _reading(name: str, image: Image) -> dict[str, Any]:
    return {name: image.texture, f"{name}_start": image.texel(image.planes.start)}


def _exponent(half_spans: NDArray[np.float32]) -> NDArray[np.int32]:
    """As in objects/sums.glsl."""
    return np.maximum((half_spans.view(np.int32) >> 23 & 255) - 126, -90)
