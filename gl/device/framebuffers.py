"""Drawing into a framebuffer that belongs to a window's toolkit, which shares the context."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import bindings
from .context import Device


def begin(device: Device, framebuffer: int, background: tuple[float, ...]) -> None:
    gl = device.gl
    gl.BindFramebuffer(bindings.FRAMEBUFFER, framebuffer)
    gl.Disable(bindings.DITHER)
    gl.ClearColor(*background, 1.0)
    gl.Clear(bindings.COLOR_BUFFER_BIT)


def end(device: Device) -> None:
    """Restores the state that Qt's own painting and uploads count on."""
    device.gl.ActiveTexture(bindings.TEXTURE0)
    device.gl.PixelStorei(bindings.UNPACK_ROW_LENGTH, 0)
    device.check()


@contextmanager
def blending(device: Device) -> Iterator[None]:
    """For colours that are premultiplied by their alpha."""
    context = device.context
    context.enable(context.BLEND)
    context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
    try:
        yield
    finally:
        context.disable(context.BLEND)
