"""How much of a device's memory the engine may fill."""

import re
import sys
from collections.abc import Collection

from . import bindings, system

_GIB = 2**30
# Integrated GPUs, by OpenGL's name for them. Intel's cards are "Arc A770" or "Arc B580". AMD's are "RX" or
# "Pro", where its processors have "Radeon Graphics", "Vega 8 Graphics" or "780M".
_SHARES_MEMORY = re.compile(
    r"Intel(?!.*\b(?:[AB]\d{2,3}M?|DG[12]|BMG)\b)|Apple M\d|Adreno|Mali"
    r"|Radeon ?(?:\(TM\))? ?(?:(?:RX )?Vega \d+ |R\d )?Graphics|Radeon ?(?:\(TM\))? \d{3}0?[MS]\b"
)


def is_integrated(name: str) -> bool:
    return bool(_SHARES_MEMORY.search(name))


def reported(gl: bindings.Functions, extensions: Collection[str]) -> int:
    """The free bytes of the device's own, or 0 where the driver does not say."""
    for extension, query in (
        ("GL_NVX_gpu_memory_info", bindings.FREE_MEMORY_NVX),
        ("GL_ATI_meminfo", bindings.FREE_MEMORY_ATI),
    ):
        if extension in extensions:
            return gl.integer("GetIntegerv", query) * 1024
    return 0


def budget(name: str, software: bool, free: int) -> int:
    """Where textures lie in main memory they get a quarter of it, since the data must fit there too."""
    quarter = system.main_memory() // 4
    if software:
        return min(4 * _GIB, quarter)
    if is_integrated(name):  # what it reports is either all main memory, or a small part set aside at boot
        return min((8 if "Apple" in name else 2 if sys.platform == "darwin" else 4) * _GIB, quarter)
    return max(_GIB // 4, free * 3 // 4) if free else min(2 * _GIB, quarter)
