"""Draws indexed triangles with the device's own rasteriser, and a depth test."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from . import bindings
from .buffers import Buffer
from .context import Device
from .image import Image
from .programs import Code, source_text
from .textures import Texture


class Attributes(NamedTuple):
    buffer: Buffer
    layout: str  # in moderngl's notation, such as "3f 12x"
    names: tuple[str, ...]


class TriangleProgram:
    """A vertex and a fragment shader. They may read one texture."""

    def __init__(self, device: Device, vertex: Code, fragment: Code) -> None:
        self.runs = 0
        self._device = device
        self._program = device.context.program(
            vertex_shader=source_text(vertex), fragment_shader=source_text(fragment)
        )

    def draw(
        self,
        uniforms: Mapping[str, Any],
        attributes: Sequence[Attributes],
        faces: Buffer,
        triangles: range,
        target: Image,
        plane: int,
        depths: Texture,
        *,
        clear: bool,
    ) -> None:
        """`target` must fill its texture from the corner. To `clear` it forgets the depths first."""
        device, gl, region = self._device, self._device.gl, target.part.region
        for name, value in uniforms.items():
            if isinstance(value, Texture):
                gl.ActiveTexture(bindings.TEXTURE0)
                gl.BindTexture(value.target, value.name)
            elif (uniform := self._program.get(name, None)) is not None:
                uniform.value = value
        content = [(one.buffer.handle, one.layout, *one.names) for one in attributes]
        vertices = device.context.vertex_array(self._program, content, faces.handle)
        try:
            target.texture.attach(device, plane)
            gl.FramebufferTextureLayer(bindings.FRAMEBUFFER, bindings.DEPTH_ATTACHMENT, depths.name, 0, 0)
            gl.Viewport(0, 0, region.width, region.height)
            device.context.enable_direct(bindings.DEPTH_TEST)
            if clear:
                gl.Clear(bindings.DEPTH_BUFFER_BIT)
            vertices.render(bindings.TRIANGLES, vertices=3 * len(triangles), first=3 * triangles.start)
        finally:
            vertices.release()
            gl.Disable(bindings.DEPTH_TEST)
            gl.FramebufferTextureLayer(bindings.FRAMEBUFFER, bindings.DEPTH_ATTACHMENT, 0, 0, 0)
            device.detach()

    def release(self) -> None:
        self._program.release()
