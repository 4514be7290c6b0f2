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

from ..device.buffers import Buffer
from ..device.image import Image
from ..device.programs import Program, Uniforms, generated
from ..device.timing import MIN_TAPS
from ..geometry import Part, Region
from ..graph.nodes import Context
from ..work import Work
from .code import mesh_code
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


def draw(context: Context, shot: Shot, target: Image, level: int, tuning: Tuning = TUNING) -> Work[None]:
    with context.state(Store).scratch() as scratch:
        drawing = _Drawing(context, scratch, shot, level, tuning)
        for cell in target.part.region.tiles(CELL, CELL):
            yield from drawing.fill(target.view(Part(target.part.layers, cell)))


def scratch(context: Context, shot: Shot, part: Part, level: int) -> int:
    """The bytes for depths, owners and the lists, besides those that Store.batch_bytes counts."""
    words = -(-min(part.region.width, CELL) // 32) * 32 * min(part.region.height, CELL)
    return 4 * words * len(_sweeps(shot)) + 2 * _list_bytes(context)


def _sweeps(shot: Shot) -> list[str]:
    return ["depths"] if shot.view.output in ("height", "depth") else ["depths", "owners"]


def _list_bytes(context: Context) -> int:
    """For the (piece, tile) entries at a time, and again for the pieces of clipped triangles."""
    return min(6 * _PIECE_BYTES * _CLIPPED_AT_ONCE, context.pool.budget // 16)


class _Drawing:
    def __init__(self, context: Context, scratch: Scratch, shot: Shot, level: int, tuning: Tuning) -> None:
        self._context, self._scratch, self._shot, self._tuning = context, scratch, shot, tuning
        self._store = context.state(Store)
        self._camera = camera = shot.camera.reduced(level)
        self._projected = range(0)  # the triangles whose corners are in the scratch buffer
        self._uniforms: dict[str, Any] = {"lens": camera.lens}  # that every pass is offered
        self._counts = scratch.take("counts")

    def fill(self, target: Image) -> Work[None]:
        cell, runs, sweeps = target.part.region, self._store.runs(self._shot.mesh), _sweeps(self._shot)
        pitch = -(-cell.width // 32) * 32
        self._uniforms |= {"cell": (cell.left, cell.top, cell.right - 1, cell.bottom - 1), "pitch": pitch}
        words = pitch * cell.height
        for name in sweeps:
            result = self._scratch.take(name, 4 * words)
            yield from self._clear(result, words)
            self._uniforms["claiming"] = name == "owners"
            for run in runs:
                yield from self._sweep(self._store.batch(self._shot.mesh, run), cell)
        for run in runs if len(sweeps) > 1 else runs[-1:]:
            yield from self._resolve(self._store.batch(self._shot.mesh, run), result, target, pitch)

    def _project(self, batch: Batch) -> Work[dict[int, Buffer]]:
        """The buffers of mesh/faces.glsl."""
        shot, corners = self._shot, self._scratch.take("corners", 16 * batch.vertices)
        if (triangles := range(batch.first, batch.first + batch.triangles)) != self._projected:
            rows = self._scratch.take("camera", 128)
            rows.write(self._camera.projection() @ self._camera.placement(shot.mesh.origin))
            buffers, uniforms = {0: batch.positions, 1: corners, 2: rows}, {}
            if shot.bones:
                buffers[3] = batch.influences(shot.mesh)
                uniforms["bones"] = self._context.tables.texture(shot.bones)
            yield from self._run(
                "vertices", range(batch.vertices), 16, buffers, uniforms, SKINNED=bool(shot.bones)
            )
            self._projected = triangles
            self._uniforms["batch"] = (batch.first, batch.triangles)
        return {4: batch.faces, 5: corners}

    def _sweep(self, batch: Batch, cell: Region) -> Work[None]:
        faces = yield from self._project(batch)
        triangles = range(batch.triangles)
        pieces, clipped = yield from self._queue("triangles", triangles, faces, SMALL=self._tuning.small)
        yield from self._draw_pieces(pieces, cell)
        at_once = _list_bytes(self._context) // (6 * _PIECE_BYTES)
        for start in triangles[::at_once] if clipped else ():
            pieces, _ = yield from self._queue("clip", triangles[start : start + at_once], faces)
            yield from self._draw_pieces(pieces, cell)

    def _queue(
        self, name: str, triangles: range, faces: Mapping[int, Buffer], **macros: int
    ) -> Work[tuple[int, int]]:
        """How many pieces are queued, and how many triangles need clipping. Running twice does no harm."""
        wanted = min(len(triangles), 2**16)
        while True:
            pieces = self._scratch.take("pieces", wanted * _PIECE_BYTES)
            room = pieces.size // _PIECE_BYTES
            yield from self._clear(self._counts, 4)
            buffers = {**self._depth_test(), 2: self._counts, 3: pieces, **faces}
            yield from self._run(name, triangles, 64, buffers, {"room": room}, **macros)
            count, clipped, _ = yield from self._read_counts()
            if count <= room:
                return count, clipped
            wanted = count + count // 4

    def _draw_pieces(self, count: int, cell: Region) -> Work[None]:
        tile, block = self._tuning.tile, self._tuning.block
        rows, columns = -(-cell.height // tile), -(-cell.width // tile)
        pieces, first, step = self._scratch.take("pieces"), 0, count
        while first < count:
            step = min(step, count - first)
            room = min(
                step * rows * columns, max(min(ENTRIES, _list_bytes(self._context) // 8), rows * columns)
            )
            entries = self._scratch.take("entries", 8 * room)
            lanes = min(rows, max(1, 2**18 // step))  # enough invocations to fill the device
            if first or step < count:
                yield from self._clear(self._counts, 4)
            uniforms = {"room": room, "lanes": lanes, "first_piece": first}
            buffers = {2: self._counts, 3: pieces, 4: entries}
            yield from self._run("bins", range(step * lanes), 64, buffers, uniforms, TILE=tile)
            listed = (yield from self._read_counts())[2]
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

    def _resolve(self, batch: Batch, words: Buffer, target: Image, pitch: int) -> Work[None]:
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

    def _depth_test(self) -> dict[int, Buffer]:
        return {0: self._scratch.take("depths"), 1: self._scratch.take("owners")}

    def _read_counts(self) -> Work[tuple[int, ...]]:
        return struct.unpack("3I", (yield from self._context.pool.download(self._counts, 12)))

    def _clear(self, buffer: Buffer, words: int) -> Work[None]:
        return self._run("clear", range(words // 4), 2, {0: buffer})

    def _run(
        self,
        name: str,
        items: range,
        taps: int,
        buffers: Mapping[int, Buffer],
        uniforms: Uniforms | None = None,
        target: Image | None = None,
        /,
        **macros: int,
    ) -> Work[None]:
        context, key = self._context, ("mesh", name, *macros.items())

        def program() -> Program:
            return context.programs.get(
                key, lambda: [*generated(GROUP=_GROUP, **macros), *mesh_code(name)], compute=True
            )

        def submit(program: Program, first: int, count: int) -> None:
            start = items.start + first
            program.use({**self._uniforms, **(uniforms or {}), "slice": (start, start + count)})
            for binding, buffer in buffers.items():
                buffer.bind(binding)
            if target:
                target.texture.bind_image(context.device, 0)
            context.device.dispatch(-(-count // _GROUP), 1, 1)

        def fit(_: int, affordable: int) -> int:
            return min(65535 * _GROUP, max(affordable, 2 * MIN_TAPS // taps))

        return context.slicer.run("mesh", key, len(items), 1, taps, program, fit, submit)
