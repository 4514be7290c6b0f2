"""An OpenGL context, and what it can do."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import moderngl

from ..errors import FloatscopeError, OutOfMemoryError, ResetError
from . import bindings, memory, resets, windowless

_SOFTWARE = re.compile(r"llvmpipe|softpipe|swiftshader|software|basic render", re.IGNORECASE)


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    version: str
    software: bool
    compute: bool
    max_size: int  # of a texture's side
    max_layers: int
    max_buffer: int  # bytes in a storage block
    memory: int  # bytes that the engine may fill with textures and buffers
    backend: str = ""  # the one in use, once an engine has chosen
    robust: bool = False  # the driver gives notice of a reset

    @property
    def keeps_nan(self) -> bool:
        """Whether `precise` arithmetic is known to carry NaN, which GLSL does not promise."""
        return " NVIDIA " in self.version


class _Loader:
    """What moderngl asks of a context that someone else keeps current."""

    def __init__(self, load: Callable[[str], int]) -> None:
        self.load_opengl_function = load

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def release(self) -> None: ...


class Device:
    """Wraps the context that is current on this thread. `release` ends that context."""

    def __init__(self, load: Callable[[str], int], release: Callable[[], object] = lambda: None) -> None:
        self._release = release
        self.lost = False  # to a reset, for good. Any thread may set it
        # Where it is set, this makes a context on another thread that shares with this one.
        self.sibling: Callable[[], Device] | None = None
        self.gl = bindings.Functions(load)
        self.context: Any = moderngl.create_context(standalone=True, require=0, context=_Loader(load))
        limits = self.context.info
        name, version = limits["GL_RENDERER"], limits["GL_VERSION"]
        if not version:
            release()
            raise ConnectionError("the context did not become current")
        if self.context.version_code < 410:
            release()
            raise FloatscopeError(
                f"Floatscope needs OpenGL 4.1, but {name} offers {version}. Update the graphics driver."
            )
        software, compute = bool(_SOFTWARE.search(name)), self.context.version_code >= 430
        block = self.gl.integer("GetIntegerv", bindings.MAX_SHADER_STORAGE_BLOCK_SIZE) if compute else 0
        self._reset_status = resets.status_query(self.gl, self.context.version_code, self.context.extensions)
        self._verified = False
        self._canary: resets.Canary | None = None
        self.info = DeviceInfo(
            name=name,
            version=version,
            software=software,
            compute=compute,
            max_size=limits["GL_MAX_TEXTURE_SIZE"],
            max_layers=limits["GL_MAX_ARRAY_TEXTURE_LAYERS"],
            max_buffer=block % 2**32,
            memory=memory.budget(name, software, memory.reported(self.gl, self.context.extensions)),
            robust=self._reset_status is not None,
        )
        self._framebuffer = self.gl.create("Framebuffers")
        # A core profile draws nothing without a vertex array, and moderngl makes one only for a program.
        self._vertices = self.gl.create("VertexArrays")
        self.context.clear_errors()  # moderngl asks for limits that a core profile lacks

    @property
    def reset_message(self) -> str:
        return f"The driver has reset {self.info.name}, and the work on it was lost. Try again."

    def attach(self, texture: int, layer: int | None) -> None:
        """Makes one layer of a texture the target of drawing and reading. A 2-D one has the layer None."""
        gl, where = self.gl, (bindings.FRAMEBUFFER, bindings.COLOR_ATTACHMENT0)
        gl.BindFramebuffer(bindings.FRAMEBUFFER, self._framebuffer)
        if layer is None:
            gl.FramebufferTexture2D(*where, bindings.FLAT, texture, 0)
        else:
            gl.FramebufferTextureLayer(*where, texture, 0, layer)

    @contextmanager
    def attached_layers(self, texture: int, count: int) -> Iterator[None]:
        """Meanwhile a fragment's outputs go to the first layers of a texture."""
        gl, slots = self.gl, range(bindings.COLOR_ATTACHMENT0, bindings.COLOR_ATTACHMENT0 + count)
        listed = (ctypes.c_uint * count)(*slots)
        gl.BindFramebuffer(bindings.FRAMEBUFFER, self._framebuffer)
        for layer, slot in enumerate(slots):
            gl.FramebufferTextureLayer(bindings.FRAMEBUFFER, slot, texture, 0, layer)
        gl.DrawBuffers(count, listed)
        try:
            yield
        finally:
            gl.DrawBuffers(1, listed)
            for slot in slots:
                gl.FramebufferTextureLayer(bindings.FRAMEBUFFER, slot, 0, 0, 0)

    def detach(self) -> None:
        self.attach(0, 0)

    def dispatch(self, x: int, y: int, z: int) -> None:
        """Runs these work groups of the current program. Later commands see all that they wrote."""
        self._verified = False
        self.gl.DispatchCompute(x, y, z)
        self.barrier()

    def barrier(self) -> None:
        self.gl.MemoryBarrier(bindings.ALL_BARRIER_BITS)

    def flush(self) -> None:
        """Has the device start on what was submitted, where the driver would wait for more."""
        self.gl.Flush()

    def fill(self, left: int, top: int, width: int, height: int) -> None:
        """Runs the current program's fragment shader over a rectangle of the bound framebuffer."""
        self._verified = False
        self.gl.Viewport(left, top, width, height)
        self.gl.BindVertexArray(self._vertices)
        self.gl.DrawArrays(bindings.TRIANGLES, 0, 3)

    def check(self) -> None:
        """Raises whatever error OpenGL has recorded, and ResetError where it gives notice of a reset."""
        errors = set()
        while (error := self.gl.GetError()) and error not in errors:
            errors.add(error)
        self._check_reset(bindings.CONTEXT_LOST in errors)
        if bindings.OUT_OF_MEMORY in errors:
            raise OutOfMemoryError(f"{self.info.name} ran out of memory. Try a smaller --gpu-memory.")
        if errors:
            raise FloatscopeError(f"{self.info.name} reported the OpenGL error {min(errors):#06x}.")

    def verify(self, *, early: bool = False) -> None:
        """Raises ResetError if there has been a reset since the first call, with notice or without.

        It waits for the device, so it is for the end of a piece of work. An `early` call takes the place of
        the next, unless a pass runs in between.
        """
        done, self._verified = self._verified and not early, early
        if done and not self.lost:
            return
        self._canary = self._canary or resets.Canary(self.gl, self.attach)
        self._check_reset(not self._canary.lives())

    def _check_reset(self, evident: bool) -> None:
        if self.lost or evident or (self._reset_status and self._reset_status()):
            self.lost = True
            raise ResetError(self.reset_message)

    def wait(self) -> None:
        """Returns when all that was submitted is done, and visible to contexts that share with this one."""
        self.gl.Finish()
        self.check()

    def close(self) -> None:
        self.gl.delete("Framebuffers", self._framebuffer)
        self.gl.delete("VertexArrays", self._vertices)
        if self._canary:
            self._canary.release()
        if self.lost:
            if self._reset_status:
                resets.await_end(self._reset_status)
            self.gl.disconnect()
        self._release()


def headless(egl_device: int | None = None) -> Device:
    """A device that needs no window, current on this thread: a GPU where there is one."""
    return windowless.connect(Device, egl_device)
