"""The graph that the engine evaluates. A node is a whole raster at one level, and computes any part."""

import functools
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from ..device.context import Device, DeviceInfo
from ..device.exchange import Exchange
from ..device.image import Image
from ..device.passes import Passes
from ..device.pool import Pool
from ..device.programs import Programs
from ..device.slicing import Slicer
from ..device.tables import Tables
from ..device.texels import FLOATS, TexelFormat
from ..device.timing import Meter
from ..geometry import PIXELS, Cells, Part, Region
from ..objects.sums import Objects
from ..ranges import Range
from ..settings import Settings
from ..work import T, Work
from .cache import Cache, Key
from .descriptor import Descriptor
from .encoding import Encoding, Floats
from .footprints import OWN_LAYERS, OWN_PIXELS, Across, Along
from .summary import Summary

ReadLayer = Callable[[int, Region], Floats]  # gives (row, column, channel); callable from any thread


class Blame(NamedTuple):
    """The step that a node belongs to, for messages."""

    step: int
    stage: str


@dataclass(eq=False, kw_only=True)
class Node:
    """Immutable. To make another root, write a function from node to node."""

    key: Key
    descriptor: Descriptor  # at level 0
    cells: Cells = PIXELS
    keep: bool = False  # its results go into the cache
    inputs: tuple["Input", ...] = ()
    numbers: tuple["Numbers[Any]", ...] = ()  # that it reads, by layer
    blame: Blame | None = None
    image: Image | None = None  # its values, where they are on the device already

    computes: ClassVar[bool] = True  # False where it only fetches values that exist

    def __post_init__(self) -> None:
        self.level = self.key.level  # it has every 2**level-th pixel of each row and column
        self.extent = self.descriptor.extent
        self._last_read: tuple[Part, list[tuple[Node, Part, bool]]] | None = None

    @property
    def encoding(self) -> Encoding:
        return self.descriptor.encoding

    @property
    def format(self) -> TexelFormat:
        return FLOATS[self.descriptor.packed or 1]

    @property
    def coarseness(self) -> int:
        """How many pixels of its inputs lie along the side of one of its own. Its tiles can be that much
        smaller."""
        return 1

    @functools.cached_property
    def whole(self) -> Part:
        return Part(range(self.extent.layers), self.cells.covering(self.extent.region(self.level)))

    def run(self, context: "Context", target: Image, inputs: list[Image]) -> Work[None]:
        """Fills the target's part with stored values. Each image of `inputs` covers that input's footprint.

        Any part must come out as it does within the whole.
        """
        raise NotImplementedError

    def cost(self, context: "Context", part: Part) -> float:
        """The likely seconds of `run`."""
        return 0.0

    def scratch(self, context: "Context", part: Part) -> int:
        """The bytes of device memory that `run` takes besides its inputs and its target."""
        return 0

    def covering(self, part: Part, *, kept: bool) -> Part:
        """What it computes when it is asked for `part`."""
        return part

    def resumed(self, cache: Cache, part: Part) -> Self:
        """A node that computes `part` with less work, from what the cache has."""
        return self

    def started(self, reader: Executor, part: Part) -> Self:
        """A node that computes just `part`, and whose work outside the device has begun."""
        return self

    def in_round(self, iteration: int) -> Self:
        """This node of a loop's body, for one round."""
        return self

    def verbatim(self) -> ReadLayer | None:
        """Reads its values without the device, where they are a file's own: float64 then loses no digit."""
        return None

    def read_for(self, part: Part) -> list[tuple["Node", Part, bool]]:
        """For each input: its node, what `part` needs of it, and whether other tiles need the same."""
        last = self._last_read
        if last is None or last[0] != part:  # frames and rounds ask for one part again and again
            reads = [
                (one.node, one.needed(part), one.across.shared or one.along.shared) for one in self.inputs
            ]
            last = self._last_read = part, reads
        return last[1]

    def varied(self, **fields: Any) -> Self:
        """A quick `replace`, for fields on which neither the descriptor nor the inputs depend."""
        varied = object.__new__(type(self))
        varied.__dict__ = self.__dict__ | fields
        return varied

    def held_in(self, image: Image) -> "Node":
        """Takes this node's place where `image` has its values."""
        return self._stand_in.varied(image=image)

    @functools.cached_property
    def _stand_in(self) -> "Node":
        return Given(key=self.key, descriptor=self.descriptor)

    def rewired(self, nodes: Mapping["Node", "Node"]) -> Self:
        """With these nodes in place of its inputs."""
        if all(nodes[one.node] is one.node for one in self.inputs):
            return self
        return replace(self, inputs=tuple(one._replace(node=nodes[one.node]) for one in self.inputs))

    def order(self) -> list["Node"]:
        """This node and all that it needs, each after its inputs."""
        return [*self._upstream, self]

    @functools.cached_property
    def _upstream(self) -> list["Node"]:
        """Without the node itself: a cycle of references would keep its textures from the pool."""
        done: dict[Node, None] = {}
        path = [self]
        while path:
            waiting = next((one.node for one in path[-1].inputs if one.node not in done), None)
            if waiting:
                path.append(waiting)
            else:
                done[path.pop()] = None
        return list(done)[:-1]


class Input(NamedTuple):
    node: Node
    across: Across = OWN_PIXELS
    along: Along = OWN_LAYERS
    mapping: tuple[float, float] = (1.0, 0.0)  # the factor and the term that its values are read with
    axis: int | None = None  # that `along` is about; None is the node's own

    def needed(self, part: Part) -> Part:
        """What computing `part` of the reader reads of this input."""
        node = self.node
        extent = (
            node.extent
            if self.axis in (None, node.extent.axis)
            else replace(node.extent, axis=self.axis or 0)
        )
        layers, region = self.along.part(part, extent)
        return Part(layers, self.across.region(region, node.cells, node.whole.region))

    @property
    def identity(self) -> object:
        """For the reader's key."""
        return *self.node.key, _spelled(self.across, self.along), self.mapping, self.axis


@functools.lru_cache(maxsize=256)
def _spelled(across: Across, along: Along) -> str:
    return f"{across} {along}"


@dataclass(eq=False, kw_only=True)
class Given(Node):
    """Stands for an image that whoever evaluates the graph supplies, as a loop does for its body."""

    computes = False


@dataclass(eq=False, kw_only=True)
class Held(Given):
    """Values that are on the device already."""

    image: Image

    @classmethod
    def of(cls, node: Node, image: Image, halvings: int = 0) -> "Held":
        """`image` holds values of `node`, reduced by 2**halvings."""
        return cls(key=Key.unique(node.level + halvings), descriptor=node.descriptor, image=image)


class Numbers(Generic[T]):
    """A result that is numbers or a table for each layer, and not a raster. `Context.numbers` caches it."""

    key: Key
    bulky: ClassVar[bool] = False  # as for Cache.add_numbers

    def compute(self, context: "Context", index: Any) -> Work[T]:
        raise NotImplementedError

    def cost(self, context: "Context", index: Any) -> float:
        return 0.0


class LayerSummary(Numbers[Summary]):
    """The statistics of each whole layer of a node, in stored values."""

    def __init__(self, counted: Node) -> None:
        self.key, self._counted = counted.key, counted

    def compute(self, context: "Context", index: int) -> Work[Summary]:
        return context.summary(self._counted, self._part(index), self._counted.descriptor.measured_channels)

    def cost(self, context: "Context", index: int) -> float:
        return context.estimate(self._counted, self._part(index))

    def _part(self, layer: int) -> Part:
        return Part(range(layer, layer + 1), self._counted.whole.region)


class Task(NamedTuple):
    """One step of an evaluation."""

    node: Node  # as its readers know it
    runner: Node  # that node, or one that gives the same values sooner
    part: Part
    keep: bool


Resolve = Callable[[Node, Part], Node]  # gives a task's runner


class State:
    """What one kind of node keeps with an engine from one run to the next."""

    def __init__(self, context: "Context") -> None:
        pass

    def evict(self) -> bool:
        """Lets go of some device memory that can be had again, and says whether it held any."""
        return False

    def trim(self) -> None:
        """Lets go of what nothing is likely to need."""

    def close(self) -> None:
        pass


S = TypeVar("S", bound=State)


class Context(Protocol):
    """What the engine offers a node."""

    device: Device
    info: DeviceInfo
    settings: Settings
    pool: Pool
    tables: Tables
    programs: Programs
    meter: Meter
    slicer: Slicer
    passes: Passes
    exchange: Exchange
    objects: Objects
    cache: Cache

    def state(self, kind: type[S]) -> S:
        """The engine's one instance of `kind`."""

    def resolve(self, node: Node, part: Part) -> Node:
        """Makes use of the cache."""

    def tasks(self, root: Node, part: Part, resolve: Resolve) -> list[Task]:
        """What computing `part` in one piece takes, inputs first."""

    def perform(self, tasks: list[Task], into: Image | None = None) -> Work[Image]:
        """Gives the last task's result, which goes `into` that image if there is one."""

    def estimate(self, root: Node, part: Part) -> float:
        """The likely seconds for what is not in the cache."""

    def numbers(self, node: Numbers[T], index: Hashable) -> Work[T]: ...

    def summary(self, root: Node, part: Part, channels: range) -> Work[Summary]:
        """In stored values."""

    def ends(self, root: Node, part: Part, channels: range, wanted: Range) -> Work[tuple[float, float]]:
        """In stored values; NaN where none is finite."""

    def level(self, root: Node, part: Part, method: str) -> Work[float]:
        """In stored values. `method` is one of LEVEL_METHODS."""
