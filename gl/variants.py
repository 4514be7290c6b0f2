"""Chooses between a dispatch's general kernel and the one that has its neighbourhood compiled in."""

import functools
from collections.abc import Hashable

from floatscope.gl import kernel
from floatscope.gl.backend import Backend, Shader
from floatscope.gl.device import DeviceInfo
from floatscope.gl.meter import Meter
from floatscope.gl.nodes import Dispatch
from floatscope.gl.programs import ShaderError
from floatscope.gl.tiling import format_of

MIN_TAPS = 10_000_000  # in a whole raster; with fewer, compiling takes longer than it saves
_SOFTWARE_COMPILE = 0.4  # seconds lost, from which on software GL is made to stop and compile


class Variants:
    """Outside a hurry the choice depends on the raster alone, so the same call gives the same bits."""

    def __init__(self, backend: Backend, meter: Meter, info: DeviceInfo) -> None:
        self._backend, self._meter, self._software = backend, meter, info.software
        self._spent: dict[
            Hashable, tuple[Shader, float]
        ] = {}  # by pace: seconds lost for want of this shader

    def cost(self, node: Dispatch, values: int) -> float:
        special = _worthwhile(node) and self._meter.knows((node.pace, True))
        return self._meter.cost((node.pace, special), node.taps * values)

    def choose(self, node: Dispatch, values: int, fold: int) -> tuple[Shader, Hashable]:
        """The shader to compute this many values with, and the key of its pace."""
        if node.special and _worthwhile(node):
            shader = _shader(node.special)
            if not node.hurry or self._at_hand(node, shader, values, fold):
                try:
                    self._backend.program(shader, format_of(node), fold).use({})
                    return shader, (node.pace, True)
                except ShaderError:
                    pass  # the general kernel asks less of the device, and its errors name the right lines
        return _shader(node.kernel), (node.pace, False)

    def _at_hand(self, node: Dispatch, shader: Shader, values: int, fold: int) -> bool:
        """Starts the compiler once the same values come again: those that are being dragged never do."""
        if self._backend.find(shader, format_of(node), fold):
            return True
        key = (node.pace, node.level)
        before, spent = self._spent.pop(key, (None, 0.0))
        spent = (spent if before == shader else 0.0) + self._meter.cost(
            (node.pace, False), node.taps * values
        )
        self._spent[key] = (shader, spent)
        if len(self._spent) > 256:
            del self._spent[next(iter(self._spent))]
        if self._software:
            return node.level == 0 and spent > _SOFTWARE_COMPILE
        if before == shader:
            self._backend.prepare(shader, format_of(node), fold)
        return False


def _worthwhile(node: Dispatch) -> bool:
    return node.special is not None and node.whole.region.area * node.extent.layers * node.taps >= MIN_TAPS


@functools.lru_cache(maxsize=512)
def _shader(one: kernel.Kernel) -> Shader:
    # The kernel's own hash is slow. An equal kernel that comes after this entry is gone just compiles again.
    return Shader(
        object(), functools.partial(kernel.code, one), light=not any(slot.around for slot in one.slots)
    )
