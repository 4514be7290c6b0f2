"""Where a chain's values come from."""

import functools
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..device.cuda import CudaArray
from ..device.image import Image
from ..device.ledger import READ, UPLOAD
from ..errors import FloatscopeError
from ..geometry import Extent, Part, Region
from ..work import Work
from .cache import Key
from .descriptor import Descriptor
from .encoding import PLAIN, Floats
from .nodes import Context, Node, ReadLayer
from .rebasing import TINY, Doubles, Loss, encoding_for, integer_loss, loss, merged, sample_of, sizable

# (layer, rows, columns) -> true values as (row, column, channel), NaN for no data. The slices are in bounds
# and have a start, a stop and a step. A step above 1 asks for a preview, which may come from an overview.
# Callable from any thread. The result may be a read-only view of the data.
Reader = Callable[[int, slice, slice], Floats]

_SAMPLED_WHOLE = 2**25  # pixels
_WINDOW = 128  # the side of a window of a larger source
# Seconds a value, for estimates: to software GL, to a GPU, and within one.
_SOFTWARE_SECONDS, _UPLOAD_SECONDS, _EXCHANGE_SECONDS = 1e-9, 7e-10, 3e-11
_LONG = ("int64", "uint64")


@dataclass(frozen=True, eq=False)
class Source:
    """Results are cached by a source's identity, so its values must never change."""

    header: Descriptor
    digest: bytes = field(default_factory=lambda: Key.unique().digest, init=False)
    losses: list[Loss] = field(default_factory=list, init=False)  # of uploads, each worse than the one before
    # Where it was brought onto another's grid: the same data as their file has them.
    unaligned: "Source | None" = field(default=None, kw_only=True)

    def node(self, level: int, *, keep: bool = False) -> Node:
        raise NotImplementedError

    @property
    def notices(self) -> tuple[str, ...]:
        """What seems wrong with its values, and what those that have reached the device lost on their way."""
        return tuple(map(str, self.losses[-1:]))

    def note(self, lost: Loss | None) -> None:
        if lost and not any(known.error >= lost.error for known in self.losses):
            self.losses.append(lost)


@dataclass(frozen=True, eq=False)
class ArraySource(Source):
    read: Reader
    resident: bool = False  # keep it on the device, also for a plan that keeps nothing else
    sample: Doubles | None = None  # as from rebasing.sample_of; it spares looking at the values
    stored_dtype: str = ""  # of the numbers that `read` converts
    inspect: Callable[[], tuple[str, ...]] = tuple  # gives notes on the values, and may read some
    remarks: list[str] = field(default_factory=list, init=False)  # from `inspect`, once a chain uses it

    @functools.cached_property
    def descriptor(self) -> Descriptor:
        """With the encoding that its values need."""
        self.remarks[:] = self.inspect()
        return replace(self.header, encoding=encoding_for(self._sample, rebase=self._wide))

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.remarks, *super().notices)

    def node(self, level: int, *, keep: bool = False) -> Node:
        resident = self.read if isinstance(self.read, CudaArray) else None
        if resident and self._wide:
            self._note_sampled_losses()
        return Upload(
            key=Key(self.digest, level),
            descriptor=self.descriptor,
            keep=keep or self.resident,
            read=functools.partial(self._stored, level=level),
            read_true=None if level else self._true,
            # A GPU flushes the smallest float32 values to 0, so those are scaled up on the host.
            cuda=resident if self._wide or self.descriptor.encoding == PLAIN else None,
        )

    def _note_sampled_losses(self) -> None:
        """For values that never reach the host. Their sample has the extremes of every band."""
        if self._sample.size:
            self.note(loss(self._sample, self._sample, self.descriptor.encoding))
            self.note(integer_loss(self._sample) if self.stored_dtype in _LONG else None)

    @property
    def _wide(self) -> bool:
        return self.header.dtype.itemsize > 4

    def _true(self, layer: int, region: Region, level: int = 0) -> Floats:
        full = region.enlarged(level).within(self.header.extent.region())
        values = self.read(
            layer, slice(full.top, full.bottom, 2**level), slice(full.left, full.right, 2**level)
        )
        if self.stored_dtype in _LONG:
            self.note(integer_loss(values))
        return values

    def _stored(self, layer: int, region: Region, level: int) -> Floats:
        values, encoding = self._true(layer, region, level), self.descriptor.encoding
        if not self._wide and _reaches(self._sample, TINY):
            return values
        self.note(loss(values, self._sample, encoding))
        try:
            with np.errstate(over="raise", invalid="ignore", under="ignore"):
                return np.asarray(encoding.store(values), np.float32)
        except FloatingPointError:
            far = values.flat[np.argmax(np.where(np.isfinite(values), np.abs(values), 0))]
            raise FloatscopeError(
                f"The value {far:.17g} lies too far from the rest for float32. "
                "If it marks no data, give it as --nodata."
            ) from None

    @functools.cached_property
    def _sample(self) -> Doubles:
        """Of all of a small source, and of windows spread over a large one. Of float32 values only their size
        matters, which the first window usually tells."""
        if self.sample is not None:
            return self.sample
        if isinstance(self.read, CudaArray):
            return self.read.sample()
        extent, samples = self.header.extent, []
        small = _is_sampled_whole(self.header)
        for part in sampled_regions(self.header):
            values = self._true(*part)
            if not self._wide and (enough := sizable(values)).size:
                return enough
            samples.append(sample_of(values))
        sample = merged(samples)
        if self._wide and not small and (not sample.size or sample[0] == sample[-1]):  # they met only a fill
            found = (sample_of(self._true(*part)) for part in sample_bands(extent))
            sample = functools.reduce(lambda before, more: merged([before, more]), found, sample)
        return sample


def sampled_regions(header: Descriptor) -> Iterator[tuple[int, Region]]:
    """Those from which a source's encoding is chosen, each with its layer."""
    return sample_bands(header.extent) if _is_sampled_whole(header) else _windows(header.extent)


def _is_sampled_whole(header: Descriptor) -> bool:
    return header.dtype.itemsize > 4 and header.extent.whole().pixels <= _SAMPLED_WHOLE


def _reaches(sample: Doubles, size: float) -> bool:
    return bool(sample.size) and max(-sample[0], sample[-1]) >= size


def sample_bands(extent: Extent) -> Iterator[tuple[int, Region]]:
    regions = list(extent.region().tiles(extent.width, max(1, 2**22 // extent.width)))
    return itertools.product(range(extent.layers), regions)


def _windows(extent: Extent) -> Iterator[tuple[int, Region]]:
    def starts(size: int, length: int, count: int) -> list[int]:
        return sorted({round(step * max(0, size - length) / (count - 1)) for step in range(count)})

    side = _WINDOW
    for layer, top, left in itertools.product(
        starts(extent.layers, 1, 4), starts(extent.height, side, 7), starts(extent.width, side, 7)
    ):
        yield layer, Region(left, top, left + side, top + side)


@dataclass(eq=False, kw_only=True)
class Upload(Node):
    """Values from outside the device."""

    read: ReadLayer  # stored values
    read_true: ReadLayer | None = None
    cuda: CudaArray | None = None  # the true values, which an engine on that GPU takes from there

    computes = False

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        if array := self._within_reach(context):
            with context.meter.spending(UPLOAD):
                context.exchange.write(array, self.level, target, (self.encoding.offset, self.encoding.scale))
            return
        for layer in target.part.layers:
            with context.meter.spending(READ):
                values = self.read(layer, target.part.region)
            with context.meter.spending(UPLOAD):
                target.write(context.pool, layer, values)
        yield from ()

    def cost(self, context: Context, part: Part) -> float:
        seconds = _SOFTWARE_SECONDS if context.info.software else _UPLOAD_SECONDS
        seconds = _EXCHANGE_SECONDS if self._within_reach(context) else seconds
        return part.pixels * self.extent.channels * seconds

    def scratch(self, context: Context, part: Part) -> int:
        array = self._within_reach(context)
        return context.exchange.scratch(array, part, self.level) if array else 0

    def _within_reach(self, context: Context) -> CudaArray | None:
        return self.cuda if self.cuda and self.cuda.gpu in context.exchange.gpus else None

    def covering(self, part: Part, *, kept: bool) -> Part:
        """With a margin, what is kept still serves after a radius has grown a little."""
        return Part(part.layers, part.region.aligned(6).within(self.whole.region)) if kept else part

    def started(self, reader: Executor, part: Part) -> Self:
        if self.cuda:
            return self
        layers = reader.submit(lambda: {layer: self.read(layer, part.region) for layer in part.layers})
        return replace(self, read=lambda layer, _: layers.result()[layer])

    def verbatim(self) -> ReadLayer | None:
        return self.read_true
