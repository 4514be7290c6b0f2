"""Finds out that the driver has reset the GPU. Commands then do nothing, so a read gives arbitrary values."""

import ctypes
import time
from collections.abc import Callable, Collection

from . import bindings

_LONGEST_RESET = 2.0  # seconds; some drivers never say that one is over
_KEPT = 0.625


def status_query(
    gl: bindings.Functions, version: int, extensions: Collection[str]
) -> Callable[[], int] | None:
    """A function that is not 0 at least once after a reset. None unless the context is a robust one."""
    core = version >= 450 or "GL_KHR_robustness" in extensions
    if not (core or "GL_ARB_robustness" in extensions):
        return None
    if gl.integer("GetIntegerv", bindings.RESET_NOTIFICATION_STRATEGY) != bindings.LOSE_CONTEXT_ON_RESET:
        return None
    return gl.GetGraphicsResetStatusARB if "GL_ARB_robustness" in extensions else gl.GetGraphicsResetStatus


def await_end(status: Callable[[], int]) -> None:
    """A context that is made while the reset goes on would be lost too."""
    deadline = time.monotonic() + _LONGEST_RESET
    while status() and time.monotonic() < deadline:
        time.sleep(0.05)


class Canary:
    """For resets that come without notice. One texel must keep its value, and another must take a new one."""

    def __init__(self, gl: bindings.Functions, attach: Callable[[int, int], None]) -> None:
        self._gl, self._attach, self._count = gl, attach, 0
        self._texture = gl.create("Textures")
        gl.BindTexture(bindings.ARRAY, self._texture)
        gl.TexParameteri(bindings.ARRAY, bindings.TEXTURE_MAX_LEVEL, 0)
        gl.TexImage3D(bindings.ARRAY, 0, bindings.R32F, 2, 1, 1, 0, bindings.RED, bindings.FLOAT, None)
        self._write(0, _KEPT)
        self._works = self._answers()  # so that a driver's quirk can never pass for a reset

    def lives(self) -> bool:
        return not self._works or self._answers()

    def release(self) -> None:
        self._gl.delete("Textures", self._texture)

    def _write(self, column: int, value: float) -> None:
        texel = ctypes.byref(ctypes.c_float(value))
        self._gl.BindTexture(bindings.ARRAY, self._texture)
        self._gl.TexSubImage3D(bindings.ARRAY, 0, column, 0, 0, 1, 1, 1, bindings.RED, bindings.FLOAT, texel)

    def _answers(self) -> bool:
        self._count, found = self._count % 2**20 + 1, (ctypes.c_float * 2)()
        self._write(1, self._count)
        self._attach(self._texture, 0)
        self._gl.PixelStorei(bindings.PACK_ROW_LENGTH, 0)
        self._gl.ReadPixels(0, 0, 2, 1, bindings.RED, bindings.FLOAT, found)
        self._attach(0, 0)
        return tuple(found) == (_KEPT, self._count)
