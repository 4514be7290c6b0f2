"""What passes between a window and the engine's thread. All of it is immutable."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ..affine import IDENTITY, Affine
from ..device.tables import Table
from ..display.composite import shown
from ..display.palette import Palette
from ..display.settings import Display
from ..geometry import Extent, Region
from ..graph.descriptor import Descriptor
from ..graph.nodes import Node
from ..graph.plan import Plan
from ..graph.source import Source
from ..graph.steps import Use
from ..language.chain import Step
from ..runtime.pyramid import Patch


@dataclass(frozen=True, eq=False)
class Request:
    sources: Mapping[str, Source]
    steps: tuple[Step, ...]
    display: Display
    colours: Table
    layer: int  # of what is shown, which for a composite has one axis less; beyond the last is the last
    continuous: bool  # recompute the whole chain for every frame

    def plan(self, use: Use, earlier: Plan | None = None) -> Plan:
        return Plan(self.sources, self.steps, use, partial(shown, display=self.display), earlier)


def level_at(zoom: float) -> int:
    """The coarsest at which no screen pixel is lost."""
    return max(0, math.floor(1e-9 - math.log2(zoom)))


@dataclass(frozen=True)
class View:
    """What is on screen of a raster."""

    lattice: Descriptor  # as from `Descriptor.lattice`
    region: Region  # at level 0
    zoom: float  # screen pixels for the longer side of a pixel

    @property
    def level(self) -> int:
        return level_at(self.zoom)

    def of(self, raster: Descriptor) -> "View | None":
        """The same ground on another grid. None for a raster that has none of it."""
        if raster.lattice == self.lattice:
            return self
        to_own = raster.pixels_in(self.lattice)
        if to_own is None:
            return None
        region = to_own.inverse.covering(self.region).within(raster.extent.region())
        side = max(math.hypot(to_own.a, to_own.d), math.hypot(to_own.b, to_own.e))
        return View(raster.lattice, region, self.zoom * side) if region.area else None


@dataclass(frozen=True, eq=False)
class Frame:
    """Finished textures. They stay as they are for as long as the frame is held."""

    request: Request
    plan: Plan
    layer: int
    overview: Patch
    detail: Patch | None  # drawn over the overview
    palette: Palette
    exact: bool  # for the view it was made for: its values and its range are those of an export
    held: Node | None  # the layer's exact values, quick to scan, once they have been computed

    @property
    def descriptor(self) -> Descriptor:
        """Of what is shown."""
        return self.plan.root().descriptor

    @property
    def extent(self) -> Extent:
        return self.descriptor.extent

    def pixels_in(self, other: "Frame") -> Affine | None:
        """Sections of one size coincide also where their files name the axes differently."""
        own, others = self.descriptor, other.descriptor
        same_size = (own.width, own.height) == (others.width, others.height)
        return own.pixels_in(others) or (IDENTITY if same_size else None)
