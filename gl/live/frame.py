"""What passes between a window and the engine's thread. All of it is immutable."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..device.tables import Table
from ..display.composite import ChooseAxis, ShownPlan
from ..display.palette import Palette
from ..display.settings import Display
from ..geometry import Extent, Region
from ..graph.nodes import Node
from ..graph.source import Source
from ..language.chain import Step
from ..runtime.pyramid import Patch


@dataclass(frozen=True, eq=False)
class Request:
    sources: Mapping[str, Source]
    steps: tuple[Step, ...]
    display: Display
    colours: Table
    layer: int = 0  # of the result; beyond the last is the last
    continuous: bool = False  # recompute the whole chain for every frame
    token: Any = None  # the caller's own
    channel_axis: ChooseAxis | None = None  # for a composite; `layer` then counts along the other axes

    def plan(self, *, live: bool = False) -> ShownPlan:
        return ShownPlan(self.sources, self.steps, self.channel_axis, live=live)


@dataclass(frozen=True)
class View:
    """What is on screen of a raster of this size."""

    size: tuple[int, int]
    region: Region  # at level 0
    level: int  # the coarsest at which no screen pixel is lost


@dataclass(frozen=True, eq=False)
class Frame:
    """Finished textures. They stay as they are for as long as the frame is held."""

    request: Request
    extent: Extent
    layer: int
    overview: Patch
    detail: Patch | None  # drawn over the overview
    palette: Palette
    exact: bool  # for the view it was made for: its values and its range are those of an export
    notices: tuple[tuple[int, str], ...]
    plan: ShownPlan
    held: Node | None  # the layer's exact values, quick to scan, once they have been computed
