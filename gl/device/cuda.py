"""Arrays in an NVIDIA GPU's memory, through the driver's own library, so that no CUDA toolkit is needed."""

import ctypes
import functools
import math
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import FloatscopeError, OutOfMemoryError

HOST, DEVICE = 1, 2  # CUmemorytype
_OUT_OF_MEMORY, _DEVICE_ORDINAL, _NON_BLOCKING, _DISABLE_TIMING = 2, 9, 1, 2


@functools.cache
def library() -> Any:
    """None where there is no NVIDIA driver that works."""
    try:
        loaded = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    return None if loaded.cuInit(0) else loaded


def call(name: str, *arguments: Any) -> None:
    if status := getattr(library(), name)(*arguments):
        text = c_char_p()
        library().cuGetErrorString(status, byref(text))
        kind = OutOfMemoryError if status == _OUT_OF_MEMORY else FloatscopeError
        raise kind(f"CUDA failed in {name}: {(text.value or b'%d' % status).decode()}.")


def gpu_holding(address: int) -> int | None:
    """CUDA's number for the GPU whose memory this is. None for any other memory."""
    gpu = c_int()
    known = library() and not library().cuPointerGetAttribute(byref(gpu), _DEVICE_ORDINAL, c_uint64(address))
    return gpu.value if known else None


def gpus_of_context() -> list[int]:
    """Those that run the OpenGL context which is current."""
    count, gpus = c_uint(), (c_int * 16)()
    failed = not library() or library().cuGLGetDevices_v2(byref(count), gpus, len(gpus), 1)
    return [] if failed else gpus[: count.value]


@functools.cache
def _opened(gpu: int) -> tuple[c_void_p, c_void_p]:
    """The context that CuPy, PyTorch and JAX all use, and a stream that waits for none of theirs."""
    context, stream = c_void_p(), c_void_p()
    call("cuDevicePrimaryCtxRetain", byref(context), gpu)
    call("cuCtxPushCurrent_v2", context)
    try:
        call("cuStreamCreate", byref(stream), _NON_BLOCKING)
    finally:
        call("cuCtxPopCurrent_v2", byref(c_void_p()))
    return context, stream


@contextmanager
def on(gpu: int) -> Iterator[c_void_p]:
    """Makes a GPU this thread's own meanwhile, and gives Floatscope's stream on it."""
    context, stream = _opened(gpu)
    call("cuCtxPushCurrent_v2", context)
    try:
        yield stream
    finally:
        call("cuCtxPopCurrent_v2", byref(c_void_p()))


def release_with(owner: object, gpu: int, name: str, handle: Any) -> None:
    """Has the driver's function `name` free a handle once `owner` is collected."""

    driver, (context, _) = library(), _opened(gpu)

    def release() -> None:
        if not driver.cuCtxPushCurrent_v2(context):  # it fails in a forked process
            getattr(driver, name)(handle)
            driver.cuCtxPopCurrent_v2(byref(c_void_p()))

    weakref.finalize(owner, release).atexit = False


class Event:
    """The end of the work that is in a stream now."""

    def __init__(self, gpu: int, stream: int) -> None:
        self._gpu, self._handle = gpu, c_void_p()
        with on(gpu):
            call("cuEventCreate", byref(self._handle), _DISABLE_TIMING)
            release_with(self, gpu, "cuEventDestroy_v2", self._handle)
            call("cuEventRecord", self._handle, c_void_p(stream))

    def wait(self) -> None:
        with on(self._gpu):
            call("cuEventSynchronize", self._handle)


class Rows(ctypes.Structure):
    """One end of a CUDA_MEMCPY2D."""

    _fields_ = (
        *(("x", c_size_t), ("y", c_size_t), ("kind", c_int), ("host", c_void_p), ("device", c_uint64)),
        *(("array", c_void_p), ("pitch", c_size_t)),
    )


class _Copy(ctypes.Structure):
    _fields_ = (("source", Rows), ("target", Rows), ("width", c_size_t), ("height", c_size_t))


def copy(source: Rows, target: Rows, width: int, height: int, stream: c_void_p) -> None:
    """Queues the copying of `height` rows of `width` bytes."""
    if source.kind == target.kind == DEVICE and source.pitch == target.pitch == width:
        ends = c_uint64(target.device), c_uint64(source.device)
        call("cuMemcpyDtoDAsync_v2", *ends, c_size_t(width * height), stream)
    else:
        call("cuMemcpy2DAsync_v2", byref(_Copy(source, target, width, height)), stream)


@dataclass(eq=False)
class CudaArray:
    """float32 or float64 values in C order. It is a Reader too, for whatever needs them on the host."""

    gpu: int
    address: int
    shape: tuple[int, ...]  # (layer, row, column, channel)
    dtype: np.dtype[Any]
    owner: object  # keeps the memory
    written: Event | None = None  # before which the values are not there
    sample: Callable[[], NDArray[np.float64]] = lambda: np.empty(0)  # as from rebasing.sample_of

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def pixel_bytes(self) -> int:
        return self.shape[3] * self.dtype.itemsize

    def take(self, other: "CudaArray | None") -> None:
        """Stands for another array of its shape and type from now on, or lets go of its own."""
        self.address, self.owner, self.written = (
            (other.address, other.owner, other.written) if other else (0, None, None)
        )
        self.sample = other.sample if other else CudaArray.sample

    def wait(self) -> None:
        if written := self.written:
            written.wait()
            self.written = None

    def rows(self, layer: int, top: int, left: int, step: int = 1) -> Rows:
        """Every `step`-th row from this pixel on."""
        _, height, width, _ = self.shape
        start = self.address + ((layer * height + top) * width + left) * self.pixel_bytes
        return Rows(kind=DEVICE, device=start, pitch=width * self.pixel_bytes * step)

    def __call__(self, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        height = len(range(rows.start, rows.stop, rows.step))
        values = np.empty((height, columns.stop - columns.start, self.shape[3]), self.dtype)
        source = self.rows(layer, rows.start, columns.start, rows.step if height > 1 else 1)
        target = Rows(kind=HOST, host=values.ctypes.data, pitch=values.shape[1] * self.pixel_bytes)
        self.wait()
        with on(self.gpu) as stream:
            copy(source, target, target.pitch, height, stream)
            call("cuStreamSynchronize", stream)
        return values[:, :: columns.step]
