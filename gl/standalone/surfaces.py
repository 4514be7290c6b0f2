"""Copies between the engine's planes and a plain shader's textures, whose channels are interleaved.

Such a texture is held as an Image of one channel, whose planes are the texture's layers.
"""

import functools
from typing import Any

from ..device.image import Image
from ..device.passes import Shader
from ..device.programs import generated
from ..graph.nodes import Context
from ..graph.shader_job import ALL
from ..work import Work
from . import source

_PLANES, _FLAT, _ARRAY, _NOTHING = range(4)  # FS_FROM in plain/transfer.glsl


def load(
    context: Context,
    image: Image,
    layer: int,
    channel: int,
    mapping: tuple[float, float],
    target: Image,
    mirror: tuple[int, int] = (0, 0),
) -> Work[None]:
    """One channel of a layer, or ALL, into one plane. `mirror` is as in plain/transfer.glsl."""
    uniforms = {
        "mirror": mirror,
        "place": image.place,
        "mapping": mapping,
        "first_plane": layer * image.channels,
        "pick": channel,
    }
    return _transfer(
        context,
        _PLANES,
        {"source": image.texture, "channels": image.channels, **uniforms},
        target,
        image.fold,
    )


def store(
    context: Context,
    surface: Image,
    layer: int,
    component: int,
    target: Image,
    channels: int = 1,
    mirror: tuple[int, int] = (0, 0),
) -> Work[None]:
    """One component of a layer, or ALL as an image of these `channels` has them, into one plane."""
    kind = _FLAT if surface.texture.shape.kind == "flat" else _ARRAY
    uniforms = {"source": surface.texture, "first_plane": layer, "pick": component, "channels": channels}
    return _transfer(context, kind, uniforms | {"mirror": mirror}, target)


def copy(context: Context, surface: Image, layer: int, channels: int, target: Image) -> Work[None]:
    """As `load` would give an image of these channels."""
    return store(context, surface, layer, 0 if channels == 1 else ALL, target, channels)


def clear(context: Context, target: Image) -> Work[None]:
    """To no data."""
    return _transfer(context, _NOTHING, {}, target)


def _transfer(
    context: Context, kind: int, uniforms: dict[str, Any], target: Image, fold: int = 0
) -> Work[None]:
    return context.passes.run(
        _shader(kind), uniforms, target, "copies", "copy", 4 * target.texture.shape.format.components, fold
    )


@functools.cache
def _shader(kind: int) -> Shader:
    return Shader(("transfer", kind), lambda _: [*generated(FS_FROM=kind), *source.own("transfer")])
