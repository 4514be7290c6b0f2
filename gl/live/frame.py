"""What passes between a window and the engine's thread. All of it is immutable."""

import itertools
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ..affine import IDENTITY, Affine
from ..device.image import Image
from ..device.ledger import Measurement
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
from ..runtime.schedule import schedule
from ..surface.camera import SurfaceCamera
from ..surface.drawing import Draped
from ..surface.settings import Surface
from .readings import Readings


@dataclass(frozen=True, eq=False)
class Request:
    sources: Mapping[str, Source]
    steps: tuple[Step, ...]
    display: Display
    colours: Table
    layer: int  # of what is shown, which for a composite has one axis less; beyond the last is the last
    continuous: bool  # recompute the whole chain for every frame
    made: float = field(default_factory=time.perf_counter, init=False)
    surface: Surface | None = field(default=None, kw_only=True)

    def follows(self, other: "Request") -> bool:
        """Whether it asks for the next frame of the same stages in time."""
        later = (
            replace(step, clock=step.clock._replace(frame=step.clock.frame + 1)) if step.clock else step
            for step in other.steps
        )
        return any(step.clock for step in self.steps) and self.steps == tuple(later)

    def plan(self, use: Use, earlier: Plan | None = None, *, apart: bool = False) -> Plan:
        """`apart` is as for `schedule`."""
        show = partial(shown, display=self.display)
        then = (lambda node: schedule(show(node), apart=True)) if apart else show
        return Plan(self.sources, self.steps, use, then, earlier)


def level_at(zoom: float) -> int:
    """The coarsest at which no screen pixel is lost."""
    return max(0, math.floor(1e-9 - math.log2(zoom)))


@dataclass(frozen=True)
class View:
    """What is on screen of a raster."""

    lattice: Descriptor  # as from `Descriptor.lattice`
    region: Region  # at level 0
    zoom: float  # screen pixels for the longer side of a pixel
    screen: tuple[int, int] = (1, 1)  # its width and height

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
        return View(raster.lattice, region, self.zoom * side, self.screen) if region.area else None


def covers(patch: Patch | None, view: View, level: int, *, whole: bool) -> bool:
    """Whether a patch shows all of a view at `level` or finer. `whole` says that it is an overview."""
    if patch is None or patch.level > level or not patch.region.contains(view.region):
        return False
    return whole or view.level < patch.level + len(patch.images) or patch.region.area <= 256


def is_sharp(overview: Patch | None, detail: Patch | None, view: View, *, exactly: bool) -> bool:
    """Whether no screen pixel is lost."""
    patches = (patch for patch in (overview, detail) if patch and (patch.exact or not exactly))
    return not view.region.area or any(
        covers(patch, view, view.level, whole=patch is overview) for patch in patches
    )


@dataclass(frozen=True, eq=False)
class Computed:
    """The work behind a frame that did not come from the cache. It holds no texture and no data."""

    work: Measurement
    steps: tuple[Step, ...]
    preview: bool
    continuous: bool
    due: float  # since when it was being waited for: its request, or the frame before
    memory: int  # bytes of textures and buffers, in use or cached
    budget: int


@dataclass(frozen=True, eq=False)
class SurfacePicture:
    draped: Draped
    image: Image
    scale: float  # its pixels for each of the screen's
    final: bool  # it is drawn as an export is, from exact values
    heights: Node
    layer: int  # of those
    timed: bool  # they depend on the frame
    serial: int = field(default_factory=itertools.count().__next__)

    @property
    def camera(self) -> SurfaceCamera:
        return self.draped.camera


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
    computed: Computed | None  # the last work that went into its values
    surface: SurfacePicture | None = None  # it is drawn in place of the patches
    readings: Readings = field(default_factory=Readings)

    @property
    def lost(self) -> bool:
        """Whether a reset of the GPU has taken its textures."""
        return self.overview.images[0].texture.lost

    def is_exact_for(self, view: View | None) -> bool:
        """Of a layer that is held only in reduced form, just a part is there at full resolution."""
        if self.surface:
            return self.exact and (view is None or view.screen == self.surface.camera.size)
        if not (self.exact and self.overview.level and view):
            return self.exact
        view = view.of(self.descriptor)
        return view is None or is_sharp(self.overview, self.detail, view, exactly=True)

    @property
    def runs_in_time(self) -> bool:
        return self.plan.runs_in_time or bool(self.surface and self.surface.timed)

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
