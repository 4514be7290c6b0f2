"""What the rasterisers keep on the device between drawings: meshes, working buffers and programs."""

import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.context import Device
from .model import Doubles, Mesh, offset_for

# No buffer of a batch exceeds 128 MiB, the largest storage block that every driver takes.
BATCH_TRIANGLES = 2**21
BATCH_VERTICES = 2**22


def split(values: Doubles) -> NDArray[np.float32]:
    """(..., 3) as (..., 6): float32, and then what that dropped."""
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        coarse = values.astype(np.float32)
        return np.concatenate([coarse, (values - coarse).astype(np.float32)], axis=-1)


class Batch:
    """A run of a mesh's triangles with the vertices that they use. It holds no reference to the mesh."""

    def __init__(self, device: Device, mesh: Mesh, triangles: slice) -> None:
        self._device = device
        self._buffers: dict[Hashable, Any] = {}
        faces: NDArray[Any] = mesh.faces[triangles]
        if not mesh.sound[triangles].all():  # hardware may do anything with NaN, but skips what has no area
            faces = np.where(mesh.sound[triangles, None], faces, faces[:, :1])
        self._used: slice | NDArray[np.uint32] = slice(None)
        if len(mesh.vertices) > min(BATCH_VERTICES, faces.size):
            self._used, faces = np.unique(faces, return_inverse=True)
        positions = split(mesh.vertices[self._used] - mesh.origin)
        self.first, self.triangles, self.vertices = int(triangles.start), faces.size // 3, len(positions)
        try:
            self.faces = self._kept("faces", lambda: faces.astype(np.uint32, copy=False))
            self.positions = self._kept("positions", lambda: positions)
        except BaseException:
            self.release()
            raise

    def values(self, mesh: Mesh, name: str) -> Any:
        def stored() -> NDArray[np.float32]:
            offset = offset_for(*mesh.value_spans[name])
            with np.errstate(over="ignore", under="ignore"):
                return (mesh.values[name][self._used] - offset).astype(np.float32)

        return self._kept(("values", name), stored)

    def influences(self, mesh: Mesh) -> Any:
        """Four joints and four weights a vertex."""

        def packed() -> NDArray[np.uint32]:
            assert mesh.skin
            weights = mesh.skin.weights[self._used].astype(np.float32)
            return np.hstack([mesh.skin.joints[self._used].astype(np.uint32), weights.view(np.uint32)])

        return self._kept("influences", packed)

    def release(self) -> None:
        while self._buffers:
            self._buffers.popitem()[1].release()

    def _kept(self, key: Hashable, data: Callable[[], NDArray[Any]]) -> Any:
        if key not in self._buffers:
            self._buffers[key] = _buffer(self._device, np.ascontiguousarray(data()))
        return self._buffers[key]


class Scratch:
    """The working buffers of one drawing. Drawings take turns slice by slice, so each has its own."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._buffers: dict[str, Any] = {}

    def take(self, name: str, size: int = 16) -> Any:
        """A buffer of at least `size` bytes. It keeps its content unless it has to grow."""
        if name in self._buffers and self._buffers[name].size < size:
            self._buffers.pop(name).release()
        if name not in self._buffers:
            self._buffers[name] = _buffer(self._device, reserve=size)
        return self._buffers[name]

    def release(self) -> None:
        while self._buffers:
            self._buffers.popitem()[1].release()


class Store:
    """Belongs to an engine's thread. Meshes and drawings may be dropped on any thread."""

    def __init__(self, device: Device) -> None:
        self.programs: dict[Hashable, Any] = {}  # moderngl's, for the hardware rasteriser
        self.warm: set[Hashable] = set()  # the passes that have run before
        self._device = device
        self._meshes: dict[weakref.ref[Mesh], list[Batch]] = {}
        self._scratches: list[Scratch] = []
        self._idle: deque[Scratch] = deque()

    def __len__(self) -> int:
        """The meshes that are on the device."""
        return len(self._meshes)

    def batches(self, mesh: Mesh) -> list[Batch]:
        self._collect()
        batches = self._meshes.setdefault(weakref.ref(mesh), [])
        step = BATCH_TRIANGLES if len(mesh.vertices) <= BATCH_VERTICES else BATCH_VERTICES // 3
        for first in range(len(batches) * step, len(mesh.faces), step):
            batches.append(Batch(self._device, mesh, slice(first, first + step)))
        return batches

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        if not self._idle:
            self._scratches.append(Scratch(self._device))
            self._idle.append(self._scratches[-1])
        scratch = self._idle.pop()
        try:
            yield scratch
        finally:
            self._idle.append(scratch)

    def trim(self) -> None:
        """Gives the driver back what no mesh and no drawing is using."""
        self._collect()
        for scratch in list(self._idle):
            scratch.release()

    def close(self) -> None:
        batches = [batch for batches in self._meshes.values() for batch in batches]
        owners: list[Any] = [*batches, *self._scratches, *self.programs.values()]
        for one in owners:
            one.release()
        self._meshes.clear()
        self.programs.clear()

    def _collect(self) -> None:
        for gone in [mesh for mesh in self._meshes if mesh() is None]:
            for batch in self._meshes.pop(gone):
                batch.release()


def _buffer(device: Device, data: NDArray[Any] | None = None, reserve: int = 0) -> Any:
    buffer = device.context.buffer(data, reserve=reserve)
    try:
        device.check()
    except BaseException:
        buffer.release()
        raise
    return buffer
