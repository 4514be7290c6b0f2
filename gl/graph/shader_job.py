"""One use of a shader with its own `main`: how its ports meet the step's inputs, and what it gives."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..errors import FloatscopeError
from ..geometry import Extent
from ..language.buffer_layout import Layout
from ..language.interface import Interface, Port
from .arguments import Binding
from .descriptor import Descriptor
from .ground import FLAT

ALL = -1  # in place of a channel


class Run(NamedTuple):
    """What the shader sees at once. Its buffers start afresh for each run."""

    layers: range  # that it computes: one, or the stack along its axis
    stack: range  # that its array textures hold
    channel: int  # or ALL


@dataclass(frozen=True, eq=False)
class ShaderJob:
    binding: Binding
    inputs: Mapping[str, Descriptor]  # "at", and "other" if it is read
    level: int

    @property
    def plain(self) -> Interface:
        assert self.binding.stage.plain
        return self.binding.stage.plain

    @property
    def given(self) -> Extent:
        return self.inputs["at"].extent

    @property
    def size(self) -> tuple[int, int]:
        region = self.given.region(self.level)
        return region.width, region.height

    @cached_property
    def stacked(self) -> bool:
        """Whether one run computes every layer along the axis."""
        first = self.plain.result or next((port for port in self.plain.readers if port.image == "at"), None)
        return bool(first and first.array)

    @cached_property
    def by_channel(self) -> bool:
        """An r32f image can hold only one channel of a colour input, so the shader runs for each."""
        return any(
            port.components == 1 and port.image and self.inputs[port.image].channels > 1
            for port in self.plain.ports
        )

    @property
    def carries_state(self) -> bool:
        """Whether a round leaves the next more than its result: in buffers, or in an image that it works on
        in place, which can have more components than the result has channels."""
        return bool(self.plain.blocks or (self.plain.result and self.plain.result.image))

    @cached_property
    def result_channels(self) -> int:
        result, channels = self.plain.result, self.given.channels
        if result is None:
            return channels
        if self.binding.stage.channels == "1":
            return 1
        if self.by_channel or not result.components:
            return self._widest
        return 1 if result.components == 1 else max(3, channels)

    @property
    def channels(self) -> list[int]:
        """Those of the runs for one layer."""
        return list(range(self._widest)) if self.by_channel else [ALL]

    @property
    def _widest(self) -> int:
        return max(one.channels for one in self.inputs.values())

    def components(self, port: Port) -> int:
        """Of the port's texture."""
        if port.kind == "sampler":
            return 1 if self.by_channel or self.inputs[port.image].channels == 1 else 4
        return 1 if port.components == 1 else 4

    def runs(self, layers: range) -> Iterator[Run]:
        """The runs that compute these layers, in the stack's order."""
        stride, depth = self.given.stride, self.given.depth
        seen: set[range] = set()
        for layer in layers:
            first = layer - layer // stride % depth * stride
            stack = range(first, first + depth * stride, stride)
            own = stack if self.stacked else range(layer, layer + 1)
            if own not in seen:
                seen.add(own)
                yield from (Run(own, stack, channel) for channel in self.channels)

    def invocations(self) -> tuple[int, ...]:
        if self.plain.invocations is None:
            return (*self.size, self.given.depth if self.stacked else 1)
        counts = self.plain.invocations(self.binding.scope)
        counts = counts if isinstance(counts, tuple) else (counts,)
        if not 0 < len(counts) <= 3 or not all(isinstance(n, int | float) and 0 < n < 2**32 for n in counts):
            raise FloatscopeError("invocations takes one, two or three numbers above 0.")
        return (*map(math.ceil, counts), 1, 1)[:3]

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """Of each member of its buffers, with the lengths of open arrays settled."""
        plain, found = self.plain, {}
        for name, member in plain.members.items():
            if not member.open:
                found[name] = member.layout
            elif name in plain.contents:
                found[name] = member.layout.repeated(len(plain.contents[name]))
            elif member.length:
                found[name] = member.layout.repeated(
                    self.binding.count(member.length, f"The length of '{name}'")
                )
            else:
                raise FloatscopeError(
                    f"The array '{name}' has no length. Add '// length: width * height' or the like after "
                    "it, or fill it from Python."
                )
        return found

    def check(self) -> None:
        """Refuses what could not give the right numbers."""
        stage, ports = self.binding.stage, self.plain.ports
        result = self.plain.result
        drops_alpha = result and result.components == 3 and self.given.channels > 3
        if stage.repeat and (self.result_channels != self.given.channels or not result or drops_alpha):
            raise FloatscopeError("A stage that repeats must give a result of its input's shape.")
        for port in ports:
            layers = self.inputs[port.image or "at"].layers
            if self.stacked and not port.array and layers > 1:
                raise FloatscopeError(f"The shader takes the whole stack, so '{port.name}' must be an array.")
            if stage.repeat and port.image == "at" and port.array != self.stacked:
                raise FloatscopeError(
                    f"To repeat, '{port.name}' and the result must both be arrays, or neither."
                )
        if (
            self.inputs["at"].ground.kind.projection != FLAT
            and self.plain.invocations
            and "pixel_size" in stage.passes[0].names
        ):
            raise FloatscopeError(
                "On a grid in degrees or a Mercator map pixel_size varies by row, and "
                " 'invocations' hides the row."
            )
        _ = self.invocations(), self.layouts
