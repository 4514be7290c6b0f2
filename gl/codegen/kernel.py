"""All that the code of one dispatch depends on. glsl.py turns it into GLSL."""

import functools
from dataclasses import dataclass
from typing import Literal

from ..graph.arguments import Constant
from ..graph.ground import GroundKind
from ..language.stage import COMPONENTS, Pass, Stage

CUT_SHORT = 0x7FC0DEAD  # the bits of a value whose loops llvmpipe ended early, as in engine/stage.glsl
PREVIOUS = -1  # in place of a slot: the value that the member before has just computed


@dataclass(frozen=True)
class Slot:
    """One input texture."""

    channels: int
    around: bool = False
    far: bool = False  # reads may lie more than one image size outside
    mapped: bool = False  # its values are scaled and shifted as they are read
    moved: int = 0  # how it finds the layer and the pixel that stand for the reader's; see engine/slot.glsl
    packed: int = 0  # as in Descriptor
    tile: tuple[int, int] | None = None  # the halo, where it is known and worth keeping in shared memory


@dataclass(frozen=True)
class Member:
    """One pass of one stage."""

    stage: Stage
    function: Pass
    slots: tuple[tuple[str, int], ...]  # for each image that it reads
    constants: tuple[tuple[str, Constant], ...]  # the parameters, derived values and tables to compile in
    keeps_alpha: bool = False  # the input's alpha takes the place of the pass's result for that channel


@dataclass(frozen=True)
class Kernel:
    members: tuple[Member, ...]
    slots: tuple[Slot, ...]
    channels: int  # of the result
    ground: GroundKind
    square: bool = False  # all pixels are the same square on the ground, and the code asks
    pixel_size: tuple[float, float] | None = None  # compiled in, where given
    inner: str = ""  # the pass that fills the last slot's tile from that of slot 0, in place of a texture
    # It is not unrolled over a run of pixels and has no hole-free variant, so that it compiles quickly.
    brief: bool = False
    form: Literal["pixel", "run", "team"] = "pixel"  # which of the first member's functions it runs

    @functools.cached_property
    def _hash(self) -> int:
        return hash((self.members, self.slots, self.channels, self.pixel_size))

    def __hash__(self) -> int:
        """Computed once: a kernel is looked up for every dispatch."""
        return self._hash

    @property
    def loops_freely(self) -> bool:
        """Whether it has a user's loops. The built-in stages are known to stay within llvmpipe's limit."""
        return any(not one.stage.group and one.function.names & {"for", "while"} for one in self.members)

    @property
    def inner_slot(self) -> int | None:
        return len(self.slots) - 1 if self.inner else None

    @property
    def components(self) -> int:
        last = self.members[-1].function
        return 1 if last.fills_planes else COMPONENTS[last.returns]


def prefix_of(position: int) -> str:
    return f"fs{position}_"


@functools.lru_cache(maxsize=512)
def interned(kernel: Kernel) -> Kernel:
    """One object for equal kernels, so that looking one up for each dispatch need not compare them."""
    return kernel
