"""Convolution by FFT, in overlapping blocks. So it tiles, and one compiled kernel serves any size of image.

The upper half of a region travels as the real part, and the lower half as the imaginary.
"""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...device.image import Image
from ...geometry import Region
from ...work import Work
from ..cache import Key
from ..nodes import Context
from . import fft
from .fft import Source, Transforms
from .planes import Size, each_run, reading, run
from .weights import Prepared

_LONGEST = 4096  # of a block, unless the kernel is longer
_SPECTRA_KEPT = 8


class Layout(NamedTuple):
    periods: Size  # of one block
    size: Size  # of all, side by side


@functools.lru_cache(maxsize=256)
def layout(span: Size, kernel: Size) -> Layout:
    x, y, z = map(_along, (span[0], -(-span[1] // 2), span[2]), kernel)
    return Layout((x[0], y[0], z[0]), (math.prod(x), math.prod(y), math.prod(z)))


def _along(span: int, kernel: int) -> tuple[int, int]:
    """The blocks' length and their number."""
    if kernel == 1:
        return 1, span
    lengths = {one for power in range(_LONGEST.bit_length()) for one in fft.quick_lengths(1 << power)}
    lengths = {one for one in lengths if kernel <= one <= _LONGEST} or {*fft.quick_lengths(kernel)}
    options = ((length, -(-span // (length - kernel + 1))) for length in sorted(lengths))
    return min(options, key=lambda one: math.prod(one) * (12 + math.log2(one[0]) + one[0].bit_count()))


class Blocks:
    """`facts` and `macros` are those of engine/operations/kernel.glsl, with the pivot."""

    def __init__(
        self, context: Context, label: str, kernel: Key, facts: Mapping[str, Any], macros: Mapping[str, int]
    ) -> None:
        self._context, self._label, self._key, self._facts, self._macros = (
            context,
            label,
            kernel,
            facts,
            macros,
        )
        self._shape: Size = facts["kernel"]
        self._axes = [axis for axis in range(3) if self._shape[axis] > 1]

    def convolve(self, image: Image, target: Image, planes: range, *, holes: bool) -> Work[None]:
        """With `holes`, a second convolution finds the weight that they take."""
        context, label, (*others, last) = self._context, self._label, self._axes
        for region, some in self._pieces(target.part.region, planes):
            span = region.width, region.height, len(some)
            periods, size = layout(span, self._shape)
            gains, transforms = (yield from self._gains(periods)), Transforms(context, label, size, periods)
            facts = {**self._facts, **reading(image, some.start)}
            facts |= {"corner": region[:2], "span": span, "periods": periods}
            results = {}
            for name in ("sums", "lost")[: 1 + holes]:
                source = Source("BLOCKS", facts | {"of_holes": int(name == "lost")}, image.fold, self._macros)
                for axis in others:
                    source = Source.of((yield from transforms.along(axis, source)))
                source = Source.of((yield from transforms.filtered(last, source, gains)))
                for axis in reversed(others):
                    source = Source.of((yield from transforms.along(axis, source, inverse=True)))
                results[name] = source.uniforms["stored"]
            for flat in each_run(target.view(target.part._replace(region=region)), some):
                yield from run(
                    context, label, "fourier/blocks", facts | results, flat, 4, image.fold, HOLES=holes
                )

    def _pieces(self, region: Region, planes: range) -> Iterator[tuple[Region, range]]:
        """Small enough for their blocks to fit into a texture."""
        x, y, z = layout((region.width, region.height, len(planes)), self._shape).size
        most = self._context.info.max_size
        if x > most and region.width > 1:
            halves = [(one, planes) for one in region.tiles(-(-region.width // 2), region.height)]
        elif y > most and region.height > 1:
            halves = [(one, planes) for one in region.tiles(region.width, -(-region.height // 2))]
        elif z > self._context.pool.max_layers and len(planes) > 1:
            halves = [(region, planes[: len(planes) // 2]), (region, planes[len(planes) // 2 :])]
        else:
            yield region, planes
            return
        for half in halves:
            yield from self._pieces(*half)

    def _gains(self, periods: Size) -> Work[Image]:
        """The kernel's spectrum."""
        context, prepared = self._context, self._context.state(Prepared)
        key = self._key, periods, self._facts["turned"], context.settings
        if (gains := prepared.spectra.pop(key, None)) is None:
            source = Source("KERNEL", {**self._facts, "periods": periods})
            for axis in self._axes:
                gains = yield from Transforms(context, self._label, periods).along(axis, source)
                source = Source.of(gains)
        assert gains
        prepared.spectra[key] = gains
        if len(prepared.spectra) > _SPECTRA_KEPT:
            prepared.evict()
        return gains
