"""Chooses between a general kernel and the specialised one, which has its neighbourhood compiled in."""

import functools
import time
from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from ..device.passes import Shader
from ..device.programs import ShaderError
from ..device.texels import TexelFormat
from ..device.work_groups import Team
from ..graph.cache import Key
from ..graph.nodes import Context, State
from . import glsl, shared_memory
from .kernel import Kernel

MIN_TAPS = 10_000_000  # in a whole raster; with fewer, compiling takes longer than it saves
# Values in a raster from which a kernel with its parameters compiled in saves more time than compiling takes.
REPAYING = {"software": 2**22, "gpu": 2**35}
RENT = 0.5  # seconds of the general kernel with the same values, after which batch use specialises it
_PATIENCE = 1.0  # seconds for which the values must rest; on software, the general kernel must also cost this
_STEADY = 0.4  # the same for a short kernel on a GPU
_GAP = 5.0  # seconds; values that return after this long have not rested
_LONG_TABLES, _LONG_HALO = 176, 24  # entries and pixels; up to these an H100 is held up for about 80 ms


class Candidates(NamedTuple):
    """A dispatch's kernels, and what the choice between them goes by."""

    general: Kernel  # serves any values of the parameters
    team: Kernel | None  # takes its place under the compute back end
    specialised: Kernel | None
    has_values: bool  # another value of a slider would need another specialised kernel
    same_bits: bool  # `general` and `specialised` are known to give the same bits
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
    """In batch use results are reproducible bit for bit: the choice depends only on the raster's size,
    unless both kernels give the same bits."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._passes, self._meter, self._software = context.passes, context.meter, context.info.software
        # By cost key and level: which kernel was wanted, since when, and when last.
        self._wanted: dict[Hashable, tuple[Hashable, float, float]] = {}
        self._spared = WeakSet[Kernel]()
        self._spent = WeakKeyDictionary[Kernel, float]()  # seconds of general kernels in place of each

    def cost(self, kernels: Candidates, values: int) -> float:
        specialised = kernels.worth_specialising and self._meter.knows((kernels.cost_key, True))
        if specialised and kernels.specialised and not self._waits(kernels):
            specialised = self._passes.find(_shader(kernels.specialised), kernels.format) is not None
        return self._meter.cost((kernels.cost_key, specialised), kernels.taps * values)

    def choose(self, kernels: Candidates, fold: int, values: int) -> tuple[Shader, Hashable]:
        """The shader that is to compute this many values, and its cost key."""
        if kernels.specialised is kernels.general:  # two joined passes, which have no other kernel
            return _shader(kernels.general), (kernels.cost_key, True)
        specialised = self.specialised(kernels, fold)
        if kernels.specialised and not specialised and self._meter.knows(key := (kernels.cost_key, False)):
            spent = self._spent.get(kernels.specialised, 0.0)
            self._spent[kernels.specialised] = spent + self._meter.cost(key, kernels.taps * values)
        return specialised or self._general(kernels), (kernels.cost_key, specialised is not None)

    def lacks_spares(self, kernels: Candidates) -> bool:
        """True once for each kernel. Software GL compiles inside a draw, and so cannot do it ahead."""
        new = not self._software and kernels.general not in self._spared
        if new:
            self._spared.add(kernels.general)
        return new

    def compile_spares(self, spares: list[Candidates], fold: int) -> None:
        """Compiles now what other values will need, so that a slider never waits."""
        programs = [self._passes.program(self._first(one), one.format, fold) for one in spares]
        for program in programs:
            with suppress(ShaderError):  # it is reported if it is ever needed
                self._passes.warm_up(program)

    def _first(self, kernels: Candidates) -> Shader:
        """A window takes a kernel that has no value in it now, when waiting interrupts no drag."""
        at_once = kernels.worth_specialising and not kernels.has_values
        at_once = at_once and (kernels.interactive or self._waits(kernels))
        return _shader(kernels.specialised) if at_once and kernels.specialised else self._general(kernels)

    def _general(self, kernels: Candidates) -> Shader:
        return _shader(kernels.team if kernels.team and self._passes.compute else kernels.general)

    def specialised(self, kernels: Candidates, fold: int) -> Shader | None:
        """None where it is not worth it, does not compile, or would keep the user waiting."""
        forced = self._context.settings.specialised
        if kernels.specialised and (forced or kernels.worth_specialising):
            shader = _shader(kernels.specialised)
            comes = self._is_ready if kernels.interactive else self._is_repaid
            if forced or self._waits(kernels) or comes(kernels, shader, fold):
                try:
                    program = self._passes.program(shader, kernels.format, fold)
                    if not program.runs:
                        program.use({})
                    return shader
                except ShaderError:
                    pass  # the general kernel asks less of the device, and its errors name the right lines
        else:  # a drag that comes back from here has not rested at the last value that had one
            for level in (None, kernels.result.level):
                self._wanted.pop((kernels.cost_key, level), None)
        return None

    def _waits(self, kernels: Candidates) -> bool:
        """Whether the specialised kernel is compiled at once: where no value is in it, or it soon pays."""
        repaying = REPAYING["software" if self._software else "gpu"]
        once = not (kernels.has_values or kernels.same_bits)
        return not kernels.interactive and (once or kernels.area * kernels.layers >= repaying)

    def _is_repaid(self, kernels: Candidates, shader: Shader, fold: int) -> bool:
        """Where both kernels give the same bits, one can take over from the other at any time."""
        assert kernels.specialised
        return kernels.same_bits and self._spent.get(kernels.specialised, 0.0) >= RENT

    def _is_ready(self, kernels: Candidates, shader: Shader, fold: int) -> bool:
        """Starts the compiler at once where no value is compiled in, and otherwise when those values have
        stayed for a while, which in a drag of their own slider they hardly do.

        NVIDIA's compiler holds up all contexts for its last step. For a long kernel that would show in a
        drag, so it waits until one and the same result is being computed over and over.
        """
        if self._passes.find(shader, kernels.format, fold):
            return True
        long = not self._software and _is_long(kernels)
        key = kernels.cost_key, None if long else kernels.result.level  # a preview between counts as a change
        wanted, now = (shader, long and kernels.result), time.monotonic()
        before, since, last = self._wanted.pop(key, (None, now, now))
        since = since if before == wanted and now - last < _GAP else now
        self._wanted[key] = (wanted, since, now)
        if len(self._wanted) > 256:
            del self._wanted[next(iter(self._wanted))]
        if self._software:  # it compiles inside the first draw, so the engine's thread has to stop for it
            whole = self._meter.cost((kernels.cost_key, False), kernels.taps * kernels.area)
            return kernels.result.level == 0 and min(now - since, whole) > _PATIENCE
        if now - since >= (_PATIENCE if long else _STEADY if kernels.has_values else 0):
            self._passes.prepare(shader, kernels.format, fold)
        return False


def _is_long(kernels: Candidates) -> bool:
    assert kernels.specialised
    return (
        kernels.entries > _LONG_TABLES
        or kernels.general.form == "run"  # which leaves too little to gain
        or any(max(slot.tile) > _LONG_HALO for slot in kernels.specialised.slots if slot.tile)
        or not shared_memory.has_few_loops(kernels.specialised)
    )


@functools.lru_cache(maxsize=512)
def _shader(one: Kernel) -> Shader:
    # An equal kernel that comes after this entry is gone just compiles again.
    function = one.members[0].function
    if one.form != "pixel":
        layout = Team(function.team.members) if function.team else function.run
        assert layout
        return Shader(object(), lambda _: glsl.form_code(one), one.loops_freely, layout)
    return Shader(object(), functools.partial(glsl.code, one), one.loops_freely, shared_memory.block_for(one))
