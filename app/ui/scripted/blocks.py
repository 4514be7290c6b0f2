"""Memory that two processes share, on the host or on a GPU."""

import mmap
import os
import sys
import tempfile
import uuid
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from floatscope.gl import CudaMemory, FloatscopeError

Memory = mmap.mmap | CudaMemory


class Address(NamedTuple):
    """How another process finds a block."""

    token: str  # unlike a name, it is never used again
    name: str | bytes  # empty where the driver refuses to share
    size: int
    gpu: int | None

    def open(self) -> Memory:
        """Raises OSError or FloatscopeError."""
        if self.gpu is not None:
            if not isinstance(self.name, bytes):
                raise OSError("the driver does not share memory")
            return CudaMemory.opened(self.gpu, self.name)
        if sys.platform == "win32":
            return mmap.mmap(-1, self.size, self.token, mmap.ACCESS_READ)
        with Path(os.fsdecode(self.name)).open("rb") as file:
            return mmap.mmap(file.fileno(), self.size, access=mmap.ACCESS_READ)


class Block:
    """Not multiprocessing's SharedMemory: that lies in /dev/shm, which in a container holds only 64 MiB."""

    def __init__(self, size: int, gpu: int | None) -> None:
        self.memory: Memory
        token = f"floatscope-{uuid.uuid4().hex}"
        name: str | bytes = ""
        if gpu is not None:
            self.memory = CudaMemory.new(gpu, size)
            with suppress(FloatscopeError):
                name = self.memory.handle()
        elif sys.platform == "win32":
            self.memory = mmap.mmap(-1, size, token)
        else:
            descriptor, name = _file(token)
            weakref.finalize(self, _close, descriptor, name, os.getpid())
            os.ftruncate(descriptor, size)
            self.memory = mmap.mmap(descriptor, size)
        self.address = Address(token, name, size, gpu)


def _file(token: str) -> tuple[int, str]:
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create(token)
        return descriptor, f"/proc/{os.getpid()}/fd/{descriptor}"
    return tempfile.mkstemp(prefix=token)


def _close(descriptor: int, name: str, owner: int) -> None:
    os.close(descriptor)
    if owner == os.getpid() and not name.startswith("/proc/"):
        Path(name).unlink(missing_ok=True)
