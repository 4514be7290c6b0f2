"""What each pass of a step reads of each image: its footprints."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..affine import Affine
from ..geometry import PIXELS
from ..language.expression import Expression
from ..language.stage import Pass, Read, Stage
from . import results
from .arguments import Binding
from .calls import ALONG
from .descriptor import Descriptor
from .encoding import Encoding
from .footprints import (
    OWN_LAYERS,
    Across,
    Along,
    Broadcast,
    Everywhere,
    Halo,
    Mapped,
    Near,
    Positions,
    Reduced,
    Shift,
    Wrapped,
)
from .nodes import Input, Node
from .periodic import Periodic


@dataclass(frozen=True)
class StepReads:
    binding: Binding
    given: Descriptor
    seen: Encoding
    # By image, in place of the pixel itself and of its own layer.
    shifts: Mapping[str, Shift]
    layers: Mapping[str, Along]
    apart: Mapping[str, Encoding]  # by image, in place of `seen`

    @property
    def stage(self) -> Stage:
        return self.binding.stage

    def of(self, function: Pass, images: Mapping[str, Node], to_read: Affine | None) -> dict[str, Input]:
        """By image. `to_read` is the map of a pass with a grid of its own."""
        if self.stage.plain:
            return self._of_shader(images)
        wanted, reads = [read for read in function.reads if read.image in images], {}
        if (
            function.fills_planes
            and (function.returns == "vec3" or self.stage.keeps_alpha)
            and self.given.has_alpha
            and not any(read.image == "at" and read.own_layer for read in wanted)
        ):
            wanted = [*(read for read in wanted if read.image != "at"), _with_own(wanted)]
        for read in wanted:
            node = images[read.image]
            across, along = self._across(function, read, node, to_read), self._along(function, read)
            node = Periodic.of(node) if isinstance(across, Wrapped) else node
            bounded = read.positions or isinstance(self.stage.layers, Expression)
            if read.across and read.own_layer and bounded and not isinstance(along, Reduced):
                # Its own layer may lie far from those, and one run of layers would take in all between.
                reads[read.image + ALONG], along = self._input(read.image, node, across, along), OWN_LAYERS
            reads[read.image] = self._input(read.image, node, across, along)
        return reads

    def mapping(self, node: Node, image: str = "at") -> tuple[float, float]:
        return results.mapping(node.encoding, self.apart.get(image, self.seen))

    def _across(self, function: Pass, read: Read, node: Node, to_read: Affine | None) -> Across:
        stage, halo, cells = self.stage, self.binding.halo(function), self.binding.cells(function)
        if not read.around:
            return self.shifts.get(read.image) or Halo(reader=cells)
        if not halo:
            return Everywhere()
        if function.run:  # a pixel needs what any pixel of its run does
            halo = halo[0] + function.run[0] - 1, halo[1] + function.run[1] - 1
        if stage.edge == "wrap":
            # Rounds, cells and other grids would not line up across the seam.
            return (
                Everywhere() if stage.repeat or to_read or {cells, node.cells} != {PIXELS} else Wrapped(*halo)
            )
        if to_read:
            return Mapped(to_read, *halo, reflects=stage.edge in ("reflect", "mirror"))
        return Halo(*halo, cells)

    def _along(self, function: Pass, read: Read) -> Along:
        stage, depth = self.stage, self.given.extent.depth
        reduces = stage.layers == "reduce" and function.name == "process"
        if not (read.across or reduces):
            return self.layers.get(read.image, OWN_LAYERS)
        if reduces and stage.span:
            span = self.binding.span(stage.span, self.given)
            return Reduced(span[0], span[-1])
        positions = self.binding.positions() if isinstance(stage.layers, Expression) else list(read.positions)
        if isinstance(positions, int):
            return Positions(0, depth - 1) if stage.edge == "wrap" else Near(positions)
        if not positions or max(positions) >= depth or (reduces and read.own_layer):
            positions = [0, depth - 1]
        return (Reduced if reduces else Positions)(min(positions), max(positions))

    def _of_shader(self, images: Mapping[str, Node]) -> dict[str, Input]:
        """Its coordinates, atomics and shared memory all assume the whole image, so it is never tiled."""
        assert self.stage.plain
        ports, reads = self.stage.plain.ports, {}
        for image in ("at", *self.stage.ports[1:]):
            stacked = any(port.array for port in ports if (port.image or "at") == image)
            along = Positions(0, self.given.extent.depth - 1) if stacked else OWN_LAYERS
            reads[image] = self._input(image, images[image], Everywhere(), along)
        return reads

    def _input(self, image: str, node: Node, across: Across, along: Along) -> Input:
        broadcast = node.extent.layers < self.given.extent.layers
        axis = self.given.extent.axis
        turned = axis if along != OWN_LAYERS and node.extent.stack == self.given.extent.stack else None
        return Input(node, across, Broadcast() if broadcast else along, self.mapping(node, image), turned)


def _with_own(reads: list[Read]) -> Read:
    """The read of the input, which now takes the pixel's own alpha too."""
    before = next((read for read in reads if read.image == "at"), Read("at", around=False, across=False))
    return replace(before, own_layer=True)
