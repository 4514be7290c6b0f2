"""Memory of Floatscope's own on an NVIDIA GPU, which another process can open."""

import ctypes
from ctypes import byref, c_size_t, c_uint64
from typing import Self

from . import cuda

_PAGE = 2**21  # smaller allocations would share one, and a process can open each only once
_LAZY_PEER_ACCESS = 1


class _Handle(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_ubyte * 64),)


class CudaMemory:
    """It is given up with the last reference to it. Its methods raise FloatscopeError."""

    def __init__(self, gpu: int, address: c_uint64, release: str) -> None:
        self.gpu, self.address = gpu, address.value
        cuda.release_with(self, gpu, release, address)

    @classmethod
    def new(cls, gpu: int, size: int) -> Self:
        address = c_uint64()
        with cuda.on(gpu):
            cuda.call("cuMemAlloc_v2", byref(address), c_size_t(-(-size // _PAGE) * _PAGE))
        return cls(gpu, address, "cuMemFree_v2")

    @classmethod
    def opened(cls, gpu: int, handle: bytes) -> Self:
        address = c_uint64()
        with cuda.on(gpu):
            cuda.call(
                "cuIpcOpenMemHandle_v2", byref(address), _Handle.from_buffer_copy(handle), _LAZY_PEER_ACCESS
            )
        return cls(gpu, address, "cuIpcCloseMemHandle")

    def handle(self) -> bytes:
        handle = _Handle()
        with cuda.on(self.gpu):
            cuda.call("cuIpcGetMemHandle", byref(handle), c_uint64(self.address))
        return bytes(handle)

    def fill(self, array: cuda.CudaArray) -> None:
        """Returns when the copy is complete."""
        array.wait()
        with cuda.on(self.gpu) as stream:
            ends = c_uint64(self.address), c_uint64(array.address)
            cuda.call("cuMemcpyDtoDAsync_v2", *ends, c_size_t(array.nbytes), stream)
            cuda.call("cuStreamSynchronize", stream)
