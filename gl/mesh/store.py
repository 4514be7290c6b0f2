"""What the rasterisers keep on the device between drawings: meshes, working buffers and programs."""

import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.buffers import Buffer
from ..device.pool import Pool
from ..device.triangles import TriangleProgram
from ..graph.nodes import Context, State
from .model import Doubles, Mesh, offset_for

# No buffer of a batch exceeds 128 MiB, the largest storage block that every driver takes.
BATCH_TRIANGLES = 2**21
BATCH_VERTICES = 2**22
_VERTEX_BYTES = 24 + 4 + 32 + 16  # its position, value and influences, and its corner once it is projected
_TRIANGLE_BYTES = 12 + 48  # its indices, and its piece


def split(values: Doubles) -> NDArray[np.float32]:
    """(..., 3) as (..., 6): float32, and then what that dropped."""
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        coarse = values.astype(np.float32)
        return np.concatenate([coarse, (values - coarse).astype(np.float32)], axis=-1)


class Batch:
    """A run of a mesh's triangles with the vertices that they use. It holds no reference to the mesh."""

    def __init__(self, pool: Pool, mesh: Mesh, triangles: slice) -> None:
        self._pool = pool
        self._buffers: dict[Hashable, Buffer] = {}
        faces: NDArray[Any] = mesh.faces[triangles]
        if not mesh.sound[triangles].all():  # hardware may do anything with NaN, but skips what has no area
            faces = np.where(mesh.sound[triangles, None], faces, faces[:, :1])
        self._used: slice | NDArray[np.uint32] = slice(None)
        if len(mesh.vertices) > min(BATCH_VERTICES, faces.size):
            self._used, faces = np.unique(faces, return_inverse=True)
        positions = split(mesh.vertices[self._used] - mesh.origin)
        self.first, self.triangles, self.vertices = int(triangles.start), faces.size // 3, len(positions)
        self.faces = self._kept("faces", lambda: faces.astype(np.uint32, copy=False))
        self.positions = self._kept("positions", lambda: positions)

    def values(self, mesh: Mesh, name: str) -> Buffer:
        def stored() -> NDArray[np.float32]:
            offset = offset_for(*mesh.value_spans[name])
            with np.errstate(over="ignore", under="ignore"):
                return (mesh.values[name][self._used] - offset).astype(np.float32)

        return self._kept(("values", name), stored)

    def influences(self, mesh: Mesh) -> Buffer:
        """Four joints and four weights a vertex."""

        def packed() -> NDArray[np.uint32]:
            assert mesh.skin
            weights = mesh.skin.weights[self._used].astype(np.float32)
            return np.hstack([mesh.skin.joints[self._used].astype(np.uint32), weights.view(np.uint32)])

        return self._kept("influences", packed)

    def _kept(self, key: Hashable, data: Callable[[], NDArray[Any]]) -> Buffer:
        if key not in self._buffers:
            self._buffers[key] = self._pool.upload(np.ascontiguousarray(data()))
        return self._buffers[key]


class Scratch:
    """The working buffers of one drawing. Drawings take turns slice by slice, so each has its own."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._buffers: dict[str, Buffer] = {}

    def take(self, name: str, size: int = 16) -> Buffer:
        """A buffer of at least `size` bytes. It keeps its content unless it has to grow."""
        if name not in self._buffers or self._buffers[name].size < size:
            self._buffers.pop(name, None)
            self._buffers[name] = self._pool.buffer(size)
        return self._buffers[name]


class Store(State):
    """A mesh that does not fit the memory budget is uploaded batch by batch, as often as it is drawn.

    Meshes and drawings may be dropped on any thread.
    """

    def __init__(self, context: Context) -> None:
        self.programs: dict[Hashable, TriangleProgram] = {}
        self.uploads = 0  # of batches, so far
        self._pool = context.pool
        self._batches: OrderedDict[tuple[weakref.ref[Mesh], range], Batch] = OrderedDict()  # oldest first
        self._idle: deque[Scratch] = deque()

    def __len__(self) -> int:
        """The meshes that are on the device."""
        return len({mesh for mesh, _ in self._batches})

    def runs(self, mesh: Mesh) -> list[range]:
        """The triangles of each batch."""
        most, triangles = self._most_triangles(mesh), range(len(mesh.faces))
        return [triangles[first : first + most] for first in triangles[::most]]

    def batch(self, mesh: Mesh, triangles: range) -> Batch:
        key = (weakref.ref(mesh), triangles)
        if key not in self._batches:
            self._forget_dropped()
            self._batches[key] = Batch(self._pool, mesh, slice(triangles.start, triangles.stop))
            self.uploads += 1
        self._batches.move_to_end(key)
        return self._batches[key]

    def batch_bytes(self, mesh: Mesh) -> int:
        """At most what drawing one batch takes for its triangles and vertices."""
        return _bytes(mesh, min(len(mesh.faces), self._most_triangles(mesh)))

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        scratch = self._idle.pop() if self._idle else Scratch(self._pool)
        try:
            yield scratch
        finally:
            self._idle.append(scratch)

    def evict(self) -> bool:
        if self._idle:
            self._idle.pop()
        elif self._batches:
            self._batches.popitem(last=False)
        else:
            return False
        return True

    def trim(self) -> None:
        self._forget_dropped()
        self._idle.clear()

    def close(self) -> None:
        while self.programs:
            self.programs.popitem()[1].release()

    def _most_triangles(self, mesh: Mesh) -> int:
        most = BATCH_TRIANGLES if len(mesh.vertices) <= BATCH_VERTICES else BATCH_VERTICES // 3
        while most > 1 and _bytes(mesh, min(most, len(mesh.faces))) > self._pool.budget // 5:
            most //= 2
        return most

    def _forget_dropped(self) -> None:
        for key in [key for key in self._batches if key[0]() is None]:
            del self._batches[key]


def _bytes(mesh: Mesh, triangles: int) -> int:
    return triangles * _TRIANGLE_BYTES + min(len(mesh.vertices), 3 * triangles) * _VERTEX_BYTES
