"""The compute-shader rasteriser.

Small triangles are drawn by one invocation each. Large ones become a list of (triangle, screen tile), whose
entries are equal amounts of work, and both kinds meet in one atomic depth buffer. A list for each tile,
walked by one work group, would spare the atomics, but is as slow as its longest list and cannot be sliced.
The host reads the lists' lengths back, so that no mesh can overrun a buffer or hold the device for long.
"""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..device import bindings
from ..device.image import Image
from ..device.programs import Uniforms, generated
from ..geometry import Part, Region
from ..runtime.engine import Engine
from ..work import Work
from .code import mesh_code
from .pacing import Pacer
from .shot import Shot
from .store import Batch, Scratch, Store

CELL = 4096  # the side of what is drawn at once; its depths take 64 MiB
ENTRIES = 2**22  # (piece, tile) entries at a time
_GROUP = 128
_PIECE_BYTES = 48  # as in mesh/piece.glsl
_CLIPPED_AT_ONCE = 2**18  # triangles, of up to six pieces each


@dataclass(frozen=True)
class Tuning:
    """These change the time, and no bit of the result. benchmarks/meshes.py compares them."""

    # The most pixels in the box of a triangle that one invocation draws. 1024 is a little faster on even
    # meshes, but this also bounds how long a warp can wait for one triangle, and how long a slice can take.
    small: int = 256
    tile: int = 32  # the side of a screen tile
    block: int = 4  # the side of one invocation's share of a tile
    spread: bool = True  # that share is a lattice over the tile, and not a solid square


TUNING = Tuning()


def draw(
    engine: Engine, store: Store, shot: Shot, target: Image, level: int, tuning: Tuning = TUNING
) -> Work[None]:
    with store.scratch() as scratch:
        drawing = _Drawing(engine, store, scratch, shot, level, tuning)
        batches = store.batches(shot.mesh)
        for cell in target.part.region.tiles(CELL, CELL):
            yield from drawing.fill(batches, target.view(Part(target.part.layers, cell)))


class _Drawing:
    def __init__(
        self, engine: Engine, store: Store, scratch: Scratch, shot: Shot, level: int, tuning: Tuning
    ) -> None:
        self._engine, self._scratch, self._shot, self._tuning = engine, scratch, shot, tuning
        self._pacer = Pacer(engine, store)
        self._camera = camera = shot.camera.reduced(level)
        self._projected: Batch | None = None  # whose corners are in the scratch buffer
        self._uniforms: dict[str, Any] = {"lens": camera.lens}  # that every pass is offered
        self._counts = scratch.take("counts")

    def fill(self, batches: list[Batch], target: Image) -> Work[None]:
        cell, output = target.part.region, self._shot.view.output
        pitch = -(-cell.width // 32) * 32
        self._uniforms |= {"cell": (cell.left, cell.top, cell.right - 1, cell.bottom - 1), "pitch": pitch}
        words = pitch * cell.height
        sweeps = ["depths"] if output in ("height", "depth") else ["depths", "owners"]
        for name in sweeps:
            result = self._scratch.take(name, 4 * words)
            yield from self._clear(result, words)
            self._uniforms["claiming"] = name == "owners"
            for batch in batches:
                yield from self._sweep(batch, cell)
        for batch in batches if len(sweeps) > 1 else batches[-1:]:
            yield from self._resolve(batch, result, target, pitch)

    def _project(self, batch: Batch) -> Work[dict[int, Any]]:
        """The buffers of mesh/faces.glsl."""
        shot, corners = self._shot, self._scratch.take("corners", 16 * batch.vertices)
        if batch is not self._projected:
            rows = self._scratch.take("camera", 128)
            rows.write(self._camera.projection() @ self._camera.placement(shot.mesh.origin))
            buffers, uniforms = {0: batch.positions, 1: corners, 2: rows}, {}
            if shot.bones:
                buffers[3] = batch.influences(shot.mesh)
                uniforms["bones"] = self._engine.tables.texture(shot.bones)
            yield from self._run(
                "vertices", range(batch.vertices), 16, buffers, uniforms, SKINNED=bool(shot.bones)
            )
            self._projected = batch
            self._uniforms["batch"] = (batch.first, batch.triangles)
        return {4: batch.faces, 5: corners}

    def _sweep(self, batch: Batch, cell: Region) -> Work[None]:
        faces = yield from self._project(batch)
        triangles = range(batch.triangles)
        pieces, clipped = yield from self._queue("triangles", triangles, faces, SMALL=self._tuning.small)
        yield from self._draw_pieces(pieces, cell)
        for start in triangles[::_CLIPPED_AT_ONCE] if clipped else ():
            pieces, _ = yield from self._queue("clip", triangles[start : start + _CLIPPED_AT_ONCE], faces)
            yield from self._draw_pieces(pieces, cell)

    def _queue(
        self, name: str, triangles: range, faces: Mapping[int, Any], **macros: int
    ) -> Work[tuple[int, int]]:
        """How many pieces are queued, and how many triangles need clipping. Running twice does no harm."""
        wanted = min(len(triangles), 2**16)
        while True:
            pieces = self._scratch.take("pieces", wanted * _PIECE_BYTES)
            room = pieces.size // _PIECE_BYTES
            yield from self._clear(self._counts, 4)
            buffers = {**self._depth_test(), 2: self._counts, 3: pieces, **faces}
            yield from self._run(name, triangles, 64, buffers, {"room": room}, **macros)
            count, clipped, _ = self._read_counts()
            if count <= room:
                return count, clipped
            wanted = count + count // 4

    def _draw_pieces(self, count: int, cell: Region) -> Work[None]:
        tile, block = self._tuning.tile, self._tuning.block
        rows, columns = -(-cell.height // tile), -(-cell.width // tile)
        pieces, first, step = self._scratch.take("pieces"), 0, count
        while first < count:
            step = min(step, count - first)
            room = min(step * rows * columns, max(ENTRIES, rows * columns))
            entries = self._scratch.take("entries", 8 * room)
            lanes = min(rows, max(1, 2**18 // step))  # enough invocations to fill the device
            if first or step < count:
                yield from self._clear(self._counts, 4)
            uniforms = {"room": room, "lanes": lanes, "first_piece": first}
            buffers = {2: self._counts, 3: pieces, 4: entries}
            yield from self._run("bins", range(step * lanes), 64, buffers, uniforms, TILE=tile)
            listed = self._read_counts()[2]
            if listed > room:
                step = -(-step // 2)
                continue
            yield from self._run(
                "tiles",
                range(listed * (tile // block) ** 2),
                4 * block**2,
                {**self._depth_test(), 3: pieces, 4: entries},
                TILE=tile,
                BLOCK=block,
                SPREAD=self._tuning.spread,
            )
            first += step
            step *= 2 if 4 * listed < room else 1

    def _resolve(self, batch: Batch, words: Any, target: Image, pitch: int) -> Work[None]:
        shot, camera = self._shot, self._camera
        buffers = {0: words, **(yield from self._project(batch))}
        if shot.value is not None:
            buffers[1] = batch.values(shot.mesh, shot.value)
        uniforms = {
            "texel": target.texel(target.planes.start),
            "datum": shot.datum,
            "pixel_grid": (camera.centre[0] - 0.5, camera.centre[1] - 0.5, *camera.pixel_size),
        }
        items = range(pitch * -(-target.part.region.height // 4))
        yield from self._run("resolve", items, 16, buffers, uniforms, target, OUTPUT=shot.output_number)

    def _depth_test(self) -> dict[int, Any]:
        return {0: self._scratch.take("depths"), 1: self._scratch.take("owners")}

    def _read_counts(self) -> tuple[int, ...]:
        # From a copy: NVIDIA moves a buffer that the host reads to main memory, where atomics are very slow.
        copy = self._scratch.take("copy of counts")
        self._engine.device.context.copy_buffer(copy, self._counts)
        self._engine.device.wait()  # moderngl would wait with the GIL held
        return struct.unpack("3I", copy.read(12))

    def _clear(self, buffer: Any, words: int) -> Work[None]:
        return self._run("clear", range(words // 4), 2, {0: buffer})

    def _run(
        self,
        name: str,
        items: range,
        taps: int,
        buffers: Mapping[int, Any],
        uniforms: Uniforms | None = None,
        target: Image | None = None,
        /,
        **macros: int,
    ) -> Work[None]:
        gl, key = self._engine.device.gl, ("mesh", name, *macros.items())

        def submit(start: int, stop: int) -> None:
            program = self._engine.programs.get(
                key, lambda: [*generated(GROUP=_GROUP, **macros), *mesh_code(name)], compute=True
            )
            program.use({**self._uniforms, **(uniforms or {}), "slice": (start, stop)})
            for binding, buffer in buffers.items():
                buffer.bind_to_storage_buffer(binding)
            if target:
                gl.BindImageTexture(0, target.texture.name, 0, True, 0, bindings.WRITE_ONLY, bindings.R32F)
            gl.DispatchCompute(-(-(stop - start) // _GROUP), 1, 1)
            gl.MemoryBarrier(bindings.ALL_BARRIER_BITS)

        return self._pacer.run(key, items, taps, 65535 * _GROUP, submit)
