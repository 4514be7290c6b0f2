"""Chooses between a general kernel and the specialised one, which has its neighbourhood compiled in."""

import functools
import time
from collections.abc import Hashable
from typing import NamedTuple

from ..device.passes import Shader
from ..device.programs import ShaderError
from ..device.texels import TexelFormat
from ..graph.cache import Key
from ..graph.nodes import Context, State
from . import glsl, shared_memory
from .kernel import Kernel

MIN_TAPS = 10_000_000  # in a whole raster; with fewer, compiling takes longer than it saves
_PATIENCE = 1.0  # seconds for which the values must rest; on software, the general kernel must also cost this
_GAP = 5.0  # seconds; values that return after this long have not rested
_LONG_TABLES, _LONG_HALO = 176, 24  # entries and pixels; up to these an H100 is held up for about 80 ms


class Candidates(NamedTuple):
    """A dispatch's kernels, and what the choice between them goes by."""

    general: Kernel  # serves any values of the parameters
    specialised: Kernel | None
    format: TexelFormat  # of the result
    interactive: bool  # use `general` rather than wait for `specialised` to compile
    result: Key
    area: int  # of the whole result
    layers: int
    entries: int  # in the tables that it reads
    cost_key: Hashable  # under which measured times are averaged
    taps: int  # for one value

    @property
    def worth_specialising(self) -> bool:
        return self.specialised is not None and self.area * self.layers * self.taps >= MIN_TAPS


class Variants(State):
    """In batch use the choice depends only on the raster's size, so results are reproducible bit for bit."""

    def __init__(self, context: Context) -> None:
        self._passes, self._meter, self._software = context.passes, context.meter, context.info.software
        # By cost key and level: which kernel was wanted, since when, and when last.
        self._wanted: dict[Hashable, tuple[Hashable, float, float]] = {}

    def cost(self, kernels: Candidates, values: int) -> float:
        specialised = kernels.worth_specialising and self._meter.knows((kernels.cost_key, True))
        if specialised and kernels.specialised and kernels.interactive:
            specialised = self._passes.find(_shader(kernels.specialised), kernels.format) is not None
        return self._meter.cost((kernels.cost_key, specialised), kernels.taps * values)

    def choose(self, kernels: Candidates, fold: int) -> tuple[Shader, Hashable]:
        """The shader, and its cost key."""
        if kernels.specialised is kernels.general:  # two joined passes, which have no other kernel
            return _shader(kernels.general), (kernels.cost_key, True)
        specialised = self.specialised(kernels, fold)
        return specialised or _shader(kernels.general), (kernels.cost_key, specialised is not None)

    def specialised(self, kernels: Candidates, fold: int) -> Shader | None:
        """None where it is not worth it, does not compile, or would keep a window waiting."""
        if kernels.specialised and kernels.worth_specialising:
            shader = _shader(kernels.specialised)
            if not kernels.interactive or self._is_ready(kernels, shader, fold):
                try:
                    program = self._passes.program(shader, kernels.format, fold)
                    if not program.runs:
                        program.use({})
                    return shader
                except ShaderError:
                    pass  # the general kernel asks less of the device, and its errors name the right lines
        return None

    def _is_ready(self, kernels: Candidates, shader: Shader, fold: int) -> bool:
        """Starts the compiler once the same values come again: those that are being dragged never do.

        NVIDIA's compiler holds up all contexts for its last step. For a long kernel that would show in a
        drag, so it waits until one and the same result is being computed over and over.
        """
        if self._passes.find(shader, kernels.format, fold):
            return True
        key, long = (kernels.cost_key, kernels.result.level), not self._software and _is_long(kernels)
        wanted, now = (shader, long and kernels.result), time.monotonic()
        before, since, last = self._wanted.pop(key, (None, now, now))
        since = since if before == wanted and now - last < _GAP else now
        self._wanted[key] = (wanted, since, now)
        if len(self._wanted) > 256:
            del self._wanted[next(iter(self._wanted))]
        if self._software:  # it compiles inside the first draw, so the engine's thread has to stop for it
            whole = self._meter.cost((kernels.cost_key, False), kernels.taps * kernels.area)
            return kernels.result.level == 0 and min(now - since, whole) > _PATIENCE
        if before == wanted and (not long or now - since > _PATIENCE):
            self._passes.prepare(shader, kernels.format, fold)
        return False


def _is_long(kernels: Candidates) -> bool:
    assert kernels.specialised
    return (
        kernels.entries > _LONG_TABLES
        or any(max(slot.tile) > _LONG_HALO for slot in kernels.specialised.slots if slot.tile)
        or not shared_memory.has_few_loops(kernels.specialised)
    )


@functools.lru_cache(maxsize=512)
def _shader(one: Kernel) -> Shader:
    # An equal kernel that comes after this entry is gone just compiles again.
    return Shader(object(), functools.partial(glsl.code, one), one.loops_freely, shared_memory.block_for(one))
