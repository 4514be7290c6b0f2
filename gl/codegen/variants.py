"""Chooses between a dispatch's general kernel and the one that has its neighbourhood compiled in."""

import functools
import time
from collections.abc import Hashable
from weakref import WeakKeyDictionary

from ..device.context import DeviceInfo
from ..device.passes import Backend, Shader
from ..device.programs import ShaderError
from ..device.timing import Meter
from ..geometry import Part
from ..graph.nodes import Dispatch, Node
from ..graph.tiling import count_readers, format_of
from . import glsl, shared_memory
from .kernel import Kernel
from .separable import joined

MIN_TAPS = 10_000_000  # in a whole raster; with fewer, compiling takes longer than it saves
_PATIENCE = 1.0  # seconds for which the values must rest; on software, the general kernel must also cost this
_GAP = 5.0  # seconds; values that return after this long have not rested
_LONG_TABLES, _LONG_HALO = 176, 24  # entries and pixels; up to these an H100 is held up for about 80 ms


class Variants:
    """Outside a hurry the choice depends on the raster alone, so the same call gives the same bits."""

    def __init__(self, backend: Backend, meter: Meter, info: DeviceInfo) -> None:
        self._backend, self._meter, self._software = backend, meter, info.software
        # By pace and level: which kernel, since when, and when last.
        self._wanted: dict[Hashable, tuple[Hashable, float, float]] = {}
        self._joined = WeakKeyDictionary[Dispatch, tuple[Dispatch, Dispatch] | None]()

    def cost(self, node: Dispatch, values: int) -> float:
        special = _worthwhile(node) and self._meter.knows((node.pace, True))
        if special and node.special and node.hurry:
            special = self._backend.find(_shader(node.special), format_of(node)) is not None
        return self._meter.cost((node.pace, special), node.taps * values)

    def join(self, parts: dict[Node, Part]) -> dict[Node, Node]:
        """What to run for each of the nodes to compute, in order. A pass that joins the next is left out."""
        runs: dict[Node, Node] = {node: node for node in parts}
        if not self._backend.compute or len(parts) < 2:
            return runs
        readers = count_readers(parts)
        for node in parts:
            if isinstance(node, Dispatch) and node.special and _worthwhile(node):
                if node not in self._joined:
                    self._joined[node] = joined(node)
                first, both = self._joined[node] or (None, node)
                if self._software and both.kernel.loops_freely:
                    continue  # there an invocation computes one value, to keep its loops within the limit
                if first and runs.get(first) is first and readers[first] == 1 and self._special(both, 0):
                    del runs[first]
                    runs[node] = both
        return runs

    def choose(self, node: Dispatch, fold: int) -> tuple[Shader, Hashable]:
        """The shader, and the key of its pace."""
        if node.special and node.special is node.kernel:  # two joined passes, which have no other kernel
            return _shader(node.special), (node.pace, True)
        special = self._special(node, fold)
        return special or _shader(node.kernel), (node.pace, special is not None)

    def _special(self, node: Dispatch, fold: int) -> Shader | None:
        if node.special and _worthwhile(node):
            shader = _shader(node.special)
            if not node.hurry or self._at_hand(node, shader, fold):
                try:
                    program = self._backend.program(shader, format_of(node), fold)
                    if not program.runs:
                        program.use({})
                    return shader
                except ShaderError:
                    pass  # the general kernel asks less of the device, and its errors name the right lines
        return None

    def _at_hand(self, node: Dispatch, shader: Shader, fold: int) -> bool:
        """Starts the compiler once the same values come again: those that are being dragged never do.

        NVIDIA's compiler holds up all contexts for its last step. For a long kernel that would show in a
        drag, so it waits until one and the same result is being computed over and over.
        """
        if self._backend.find(shader, format_of(node), fold):
            return True
        key, long = (node.pace, node.level), not self._software and _is_long(node)
        wanted, now = (shader, long and node.key), time.monotonic()
        before, since, last = self._wanted.pop(key, (None, now, now))
        since = since if before == wanted and now - last < _GAP else now
        self._wanted[key] = (wanted, since, now)
        if len(self._wanted) > 256:
            del self._wanted[next(iter(self._wanted))]
        if self._software:  # it compiles inside the first draw, so the engine's thread has to stop for it
            whole = self._meter.cost((node.pace, False), node.taps * node.whole.region.area)
            return node.level == 0 and min(now - since, whole) > _PATIENCE
        if before == wanted and (not long or now - since > _PATIENCE):
            self._backend.prepare(shader, format_of(node), fold)
        return False


def _is_long(node: Dispatch) -> bool:
    assert node.special
    return (
        sum(map(len, node.tables.values())) > _LONG_TABLES
        or any(max(slot.tile) > _LONG_HALO for slot in node.special.slots if slot.tile)
        or not shared_memory.has_few_loops(node.special)
    )


def _worthwhile(node: Dispatch) -> bool:
    return node.special is not None and node.whole.region.area * node.extent.layers * node.taps >= MIN_TAPS


@functools.lru_cache(maxsize=512)
def _shader(one: Kernel) -> Shader:
    # An equal kernel that comes after this entry is gone just compiles again.
    return Shader(object(), functools.partial(glsl.code, one), one.loops_freely, shared_memory.block_for(one))
