"""The device's own rasteriser, for OpenGL 4.1.

Its rounding depends on the viewport. So that tiles agree with the whole, it only ever draws whole cells of a
fixed grid, and a tile is copied out of those.
"""

from functools import partial
from typing import Any

import numpy as np

from ..device import bindings
from ..device.image import Image
from ..device.passes import Shader
from ..device.programs import generated
from ..device.texels import R32F, TexelFormat
from ..device.textures import Texture
from ..geometry import Part, Region
from ..language import text
from ..runtime.engine import Engine
from ..work import Work
from .camera import Camera
from .code import mesh_code
from .model import Doubles
from .pacing import Pacer
from .shot import Shot
from .store import Batch, Store, split

_DEPTH_ATTACHMENT, _DEPTH_BUFFER_BIT, _DEPTH_TEST = 0x8D00, 0x0100, 0x0B71
_DEPTH32F = TexelFormat("", 0x8CAC, 0x1902, bindings.FLOAT, np.dtype("f4"), 1)
_COPY = Shader(("mesh", "copy"), lambda _: mesh_code("copy"))


def draw(engine: Engine, store: Store, shot: Shot, target: Image, level: int) -> Work[None]:
    camera, (layers, region) = shot.camera.reduced(level), target.part
    halvings = 10 if engine.info.software else 12
    for square in region.aligned(halvings).tiles(1 << halvings, 1 << halvings):
        cell = Part(layers, square.within(Region(0, 0, camera.width, camera.height)))
        if cell == target.stored:
            yield from _draw_cell(engine, store, shot, camera, target)
            continue
        key = shot.key + bytes([level])
        image = engine.cache.find(key, cell)
        if image is None:
            image = Image.blank(engine.pool, cell, shot.channels, R32F)
            yield from _draw_cell(engine, store, shot, camera, image)
            engine.cache.add(key, image)
        overlap = target.view(Part(layers, square.within(region)))
        uniforms = {"image": image.texture, "place": image.place}
        yield from engine.backend.run(_COPY, uniforms, overlap, "mesh", _COPY.key, 1)


def _draw_cell(engine: Engine, store: Store, shot: Shot, camera: Camera, image: Image) -> Work[None]:
    cell, pacer = image.part.region, Pacer(engine, store)
    depths = engine.pool.take(cell.width, cell.height, 1, _DEPTH32F)
    bones = engine.tables.texture(shot.bones) if shot.bones else None
    program, pivot = _program(engine, store, shot), split(camera.pivot - shot.mesh.origin)
    uniforms = {
        "pivot_coarse": pivot[:3],
        "pivot_fine": pivot[3:],
        "rotation": camera.rotation.T.ravel(),
        "projection": _clip_space(camera, cell).T.ravel(),
        "lens": camera.lens,
        "datum": shot.datum,
    }

    def submit(batch: Batch, channel: int, start: int, stop: int) -> None:
        for name, value in {**uniforms, "first_triangle": batch.first + start, "channel": channel}.items():
            if (uniform := program.get(name, None)) is not None:
                uniform.value = value
        vertices = _vertex_array(engine, program, shot, batch)
        try:
            _begin(engine, image, channel, depths, bones, clear=batch.first + start == 0)
            vertices.render(bindings.TRIANGLES, vertices=3 * (stop - start), first=3 * start)
        finally:
            vertices.release()
            _end(engine)

    for channel in range(shot.channels):
        for batch in store.batches(shot.mesh):
            yield from pacer.run(
                ("mesh", program.glo), range(batch.triangles), 256, 2**21, partial(submit, batch, channel)
            )


def _begin(
    engine: Engine, image: Image, channel: int, depths: Texture, bones: Texture | None, *, clear: bool
) -> None:
    device, gl, cell = engine.device, engine.device.gl, image.part.region
    device.attach(image.texture.name, channel)
    gl.FramebufferTextureLayer(bindings.FRAMEBUFFER, _DEPTH_ATTACHMENT, depths.name, 0, 0)
    gl.Viewport(0, 0, cell.width, cell.height)
    device.context.enable_direct(_DEPTH_TEST)
    if bones:
        gl.ActiveTexture(bindings.TEXTURE0)
        gl.BindTexture(bindings.ARRAY, bones.name)
    if clear:
        gl.ClearColor(np.nan, 0, 0, 0)
        gl.Clear(bindings.COLOR_BUFFER_BIT | _DEPTH_BUFFER_BIT)


def _end(engine: Engine) -> None:
    engine.device.gl.Disable(_DEPTH_TEST)
    engine.device.gl.FramebufferTextureLayer(bindings.FRAMEBUFFER, _DEPTH_ATTACHMENT, 0, 0, 0)
    engine.device.attach(0, 0)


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


def _program(engine: Engine, store: Store, shot: Shot) -> Any:
    key = (shot.output_number, bool(shot.bones))
    if key not in store.programs:
        head = generated("#version 410 core", OUTPUT=key[0], SKINNED=key[1])
        vertex, fragment = (
            text.blank_comments("\n".join(line.text for line in (*head, *mesh_code(f"hardware_{stage}"))))
            for stage in ("vertex", "fragment")
        )
        store.programs[key] = engine.device.context.program(vertex_shader=vertex, fragment_shader=fragment)
    return store.programs[key]


def _vertex_array(engine: Engine, program: Any, shot: Shot, batch: Batch) -> Any:
    content: list[tuple[Any, ...]] = [(batch.positions, "3f 3f", "coarse", "fine")]
    if shot.bones:
        content = [
            (batch.positions, "3f 12x", "coarse"),
            (batch.influences(shot.mesh), "4u 4f", "joints", "weights"),
        ]
    if shot.value is not None:
        content.append((batch.values(shot.mesh, shot.value), "1f", "given"))
    return engine.device.context.vertex_array(program, content, batch.faces)
