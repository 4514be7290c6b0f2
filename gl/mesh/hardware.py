"""The device's own rasteriser, for OpenGL 4.1.

Its rounding depends on the viewport. So that tiles agree with the whole, it only ever draws whole cells of a
fixed grid, and a tile is copied out of those.
"""

from functools import partial

import numpy as np

from ..device.image import Image
from ..device.passes import Shader
from ..device.programs import generated
from ..device.texels import DEPTH32F, R32F
from ..device.timing import MIN_TAPS
from ..device.triangles import Attributes, TriangleProgram
from ..geometry import Part, Region
from ..graph.cache import Key
from ..graph.nodes import Context
from ..work import Work
from .camera import Camera
from .code import mesh_code
from .model import Doubles
from .shot import Shot
from .store import Batch, Store, split

_TAPS = 256  # a guess at one triangle's work
_NO_DATA = Shader("no data", lambda _: mesh_code("no_data"))


def draw(context: Context, shot: Shot, target: Image, level: int) -> Work[None]:
    camera, (layers, region), halvings = shot.camera.reduced(level), target.part, _cell_halvings(context)
    for square in region.aligned(halvings).tiles(1 << halvings, 1 << halvings):
        cell = Part(layers, square.within(Region(0, 0, camera.width, camera.height)))
        if cell == target.stored:
            yield from _draw_cell(context, shot, camera, target)
            continue
        key = Key(shot.key, level)
        image = context.cache.find(key, cell)
        if image is None:
            image = Image.blank(context.pool, cell, shot.channels, R32F)
            yield from _draw_cell(context, shot, camera, image)
            context.cache.add(key, image)
        yield from context.passes.copy(image, target.view(Part(layers, square.within(region))), "mesh")


def scratch(context: Context, shot: Shot, part: Part, level: int) -> int:
    """The bytes of one cell and its depths."""
    camera, side = shot.camera.reduced(level), 1 << _cell_halvings(context)
    return min(side, camera.width) * min(side, camera.height) * 4 * (shot.channels + 1)


def _cell_halvings(context: Context) -> int:
    """A cell's side is 2 to this power, whatever the memory budget, which must not change a result."""
    return 10 if context.info.software else 12


def _draw_cell(context: Context, shot: Shot, camera: Camera, image: Image) -> Work[None]:
    cell, store = image.part.region, context.state(Store)
    depths = context.pool.take(cell.width, cell.height, 1, DEPTH32F)
    pivot, key = split(camera.pivot - shot.mesh.origin), (shot.output_number, bool(shot.bones))
    uniforms = {
        "pivot_coarse": pivot[:3],
        "pivot_fine": pivot[3:],
        "rotation": camera.rotation.T.ravel(),
        "projection": _clip_space(camera, cell).T.ravel(),
        "lens": camera.lens,
        "datum": shot.datum,
        **({"bones": context.tables.texture(shot.bones)} if shot.bones else {}),
    }

    def program() -> TriangleProgram:
        if key not in store.programs:
            head = generated("#version 410 core", OUTPUT=key[0], SKINNED=key[1])
            vertex, fragment = ([*head, *mesh_code(f"hardware_{stage}")] for stage in ("vertex", "fragment"))
            store.programs[key] = TriangleProgram(context.device, vertex, fragment)
        return store.programs[key]

    def submit(batch: Batch, channel: int, program: TriangleProgram, first: int, count: int) -> None:
        own = {**uniforms, "first_triangle": batch.first + first, "channel": channel}
        triangles, clear = range(first, first + count), batch.first + first == 0
        program.draw(
            own, _attributes(shot, batch), batch.faces, triangles, image, channel, depths, clear=clear
        )

    yield from context.passes.run(_NO_DATA, {}, image, "mesh", "no data", 1)
    for channel in range(shot.channels):
        for run in store.runs(shot.mesh):
            submitted = partial(submit, store.batch(shot.mesh, run), channel)
            yield from context.slicer.run("mesh", ("mesh", key), len(run), 1, _TAPS, program, _fit, submitted)


def _fit(first: int, affordable: int) -> int:
    return max(affordable, 2 * MIN_TAPS // _TAPS)


def _clip_space(camera: Camera, cell: Region) -> Doubles:
    """From (x, y, height, 1) to OpenGL's clip coordinates, with row 0 at y = −1."""
    column, row, height, w = camera.projection()
    (low, high), (distance, convergence, near) = camera.heights, camera.lens
    margin = (high - low) / 64 or 1.0
    low, high = low - margin, high + margin
    if convergence:
        high = min(high, (distance - near) / convergence)
    far, close = (one / (distance - convergence * one) for one in (low, high))
    return np.array(
        [
            (column - (cell.left - 0.5) * w) * 2 / cell.width - w,
            (row - (cell.top - 0.5) * w) * 2 / cell.height - w,
            (close * w - height) * 2 / (close - far) - w,
            w,
        ]
    )


def _attributes(shot: Shot, batch: Batch) -> list[Attributes]:
    attributes = [Attributes(batch.positions, "3f 3f", ("coarse", "fine"))]
    if shot.bones:
        attributes = [
            Attributes(batch.positions, "3f 12x", ("coarse",)),
            Attributes(batch.influences(shot.mesh), "4u 4f", ("joints", "weights")),
        ]
    if shot.value is not None:
        attributes.append(Attributes(batch.values(shot.mesh, shot.value), "1f", ("given",)))
    return attributes
