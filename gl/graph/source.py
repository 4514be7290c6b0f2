"""Where a chain's values come from."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..device.image import Image
from ..errors import FloatscopeError
from ..geometry import Part, Region
from ..work import Work
from .cache import Key
from .descriptor import Descriptor
from .encoding import PLAIN, Encoding, Floats, encoding_of
from .nodes import Context, Node, ReadLayer

# (layer, rows, columns) -> true values as (row, column, channel), NaN for no data. The slices are in bounds
# and have a start, a stop and a step. A step above 1 asks for a preview, which may come from an overview.
# Callable from any thread. The result may be a read-only view of the data.
Reader = Callable[[int, slice, slice], Floats]

_UPLOAD_SECONDS = 1e-9  # a value, for estimates


@dataclass(frozen=True, eq=False)
class Source:
    """Results are cached by a source's identity, so its values must never change."""

    header: Descriptor
    digest: bytes = field(default_factory=lambda: Key.unique().digest, init=False)

    def node(self, level: int, *, keep: bool = False) -> Node:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ArraySource(Source):
    read: Reader
    resident: bool = False  # keep it on the device, also for a plan that keeps nothing else
    given_encoding: Encoding | None = None  # spares looking at the values

    @functools.cached_property
    def descriptor(self) -> Descriptor:
        """With the encoding that its values need."""
        encoding = self.given_encoding or (encoding_of(self._samples()) if self._wide else PLAIN)
        return replace(self.header, encoding=encoding)

    def node(self, level: int, *, keep: bool = False) -> Node:
        return Upload(
            key=Key(self.digest, level),
            descriptor=self.descriptor,
            keep=keep or self.resident,
            read=functools.partial(self._stored, level=level),
            read_true=None if level else self._true,
        )

    @property
    def _wide(self) -> bool:
        return self.header.dtype.itemsize > 4

    def _true(self, layer: int, region: Region, level: int = 0) -> Floats:
        full = region.enlarged(level).within(self.header.extent.region())
        return self.read(
            layer, slice(full.top, full.bottom, 2**level), slice(full.left, full.right, 2**level)
        )

    def _stored(self, layer: int, region: Region, level: int) -> Floats:
        values = self._true(layer, region, level)
        if not self._wide:
            return values
        try:
            with np.errstate(over="raise", invalid="ignore", under="ignore"):
                return np.asarray(self.descriptor.encoding.store(values), np.float32)
        except FloatingPointError:
            far = values.flat[np.argmax(np.where(np.isfinite(values), np.abs(values), 0))]
            raise FloatscopeError(
                f"The value {far:.17g} lies too far from the rest for float32. "
                "If it marks no data, give it as --nodata."
            ) from None

    def _samples(self) -> Iterator[Floats]:
        """All of a small source; windows spread over a large one."""
        extent = self.header.extent
        whole = extent.width * extent.height * extent.layers <= 2**25

        def spans(size: int, length: int) -> list[slice]:
            starts = {round(part * max(0, size - length) / 3) for part in range(4)}
            return (
                [slice(0, size, 1)]
                if whole
                else [slice(at, min(size, at + length), 1) for at in sorted(starts)]
            )

        for layers in spans(extent.layers, 1):
            for layer in range(layers.start, layers.stop):
                for rows in spans(extent.height, 256):
                    yield from (self.read(layer, rows, columns) for columns in spans(extent.width, 256))


@dataclass(eq=False, kw_only=True)
class Upload(Node):
    """Values from outside the device."""

    read: ReadLayer  # stored values
    read_true: ReadLayer | None = None

    computes = False

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        for layer in target.part.layers:
            target.write(context.pool, layer, self.read(layer, target.part.region))
        yield from ()

    def cost(self, context: Context, part: Part) -> float:
        return part.pixels * self.extent.channels * _UPLOAD_SECONDS

    def covering(self, part: Part, *, kept: bool) -> Part:
        """With a margin, what is kept still serves after a radius has grown a little."""
        return Part(part.layers, part.region.aligned(6).within(self.whole.region)) if kept else part

    def started(self, reader: Executor, part: Part) -> Self:
        layers = reader.submit(lambda: {layer: self.read(layer, part.region) for layer in part.layers})
        return replace(self, read=lambda layer, _: layers.result()[layer])

    def verbatim(self) -> ReadLayer | None:
        return self.read_true
