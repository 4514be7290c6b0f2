"""Textures as a plain shader expects them, of the image's own size and with channels interleaved."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from ..device import bindings
from ..device.image import Image
from ..device.programs import engine_code, generated
from ..device.texels import FLOATS, R32F, TexelFormat
from ..errors import FloatscopeError
from . import source

if TYPE_CHECKING:
    from ..runtime.engine import Engine

ALL = -1  # in place of a channel
FIRST_UNIT = 8  # of the texture units used here; the engine's own programs count up from 0

_FLAT, _CURRENT_PROGRAM, _READ_WRITE, _LINEAR = 0x0DE1, 0x8B8D, 0x88BA, 0x2601
_WRAPS = {"reflect": 0x8370, "nearest": 0x812F}
_WRAP_S, _WRAP_T, _SWIZZLE_G, _SWIZZLE_B = 0x2802, 0x2803, 0x8E43, 0x8E44


def current_program(engine: "Engine") -> int:
    return engine.device.gl.integer("GetIntegerv", _CURRENT_PROGRAM)


class Surface:
    """A 2-D texture, or an array texture where `layers` is given. It lasts as long as `owner`."""

    def __init__(
        self, engine: "Engine", owner: ExitStack, size: tuple[int, int], components: int, layers: int | None
    ) -> None:
        self.size, self.format, self.array = size, FLOATS[components], layers is not None
        self._engine, self._owner, self._framebuffer = engine, owner, 0
        context, info, gl = engine.device.context, engine.info, engine.device.gl
        if (layers or 1) > info.max_layers:
            raise FloatscopeError(f"An array texture on {info.name} has at most {info.max_layers:,} layers.")
        make, shape = (context.texture_array, (*size, layers)) if layers else (context.texture, size)
        self._texture: Any = make(shape, self.format.components, dtype="f4")
        owner.callback(self._texture.release)
        self._name: int = self._texture.glo
        self._kind = bindings.ARRAY if layers else _FLAT
        engine.device.check()
        self.sample(linear=False, edge="nearest")
        for swizzle in (_SWIZZLE_G, _SWIZZLE_B) if components == 1 else ():
            gl.TexParameteri(self._kind, swizzle, bindings.RED)  # one channel counts as grey

    def sample(self, *, linear: bool, edge: str) -> None:
        gl = self._engine.device.gl
        gl.BindTexture(self._kind, self._name)
        for setting in (bindings.TEXTURE_MIN_FILTER, bindings.TEXTURE_MAG_FILTER):
            gl.TexParameteri(self._kind, setting, _LINEAR if linear else bindings.NEAREST)
        for setting in (_WRAP_S, _WRAP_T):
            gl.TexParameteri(self._kind, setting, _WRAPS[edge])

    def bind_sampler(self, name: str, unit: int) -> None:
        """For the current program."""
        gl = self._engine.device.gl
        gl.Uniform1i(gl.GetUniformLocation(current_program(self._engine), name.encode()), unit)
        gl.ActiveTexture(bindings.TEXTURE0 + unit)
        gl.BindTexture(self._kind, self._name)
        gl.ActiveTexture(bindings.TEXTURE0)

    def bind_image(self, unit: int) -> None:
        gl = self._engine.device.gl
        gl.BindImageTexture(unit, self._name, 0, self.array, 0, _READ_WRITE, self.format.internal)

    def attach(self, layer: int = 0) -> None:
        device = self._engine.device
        if self.array:
            device.attach(self._name, layer)
            return
        if not self._framebuffer:
            framebuffer = device.context.framebuffer([self._texture])
            self._owner.callback(framebuffer.release)
            self._framebuffer = framebuffer.glo
        device.gl.BindFramebuffer(bindings.FRAMEBUFFER, self._framebuffer)

    def clear(self, slot: int) -> None:
        """Fills one layer with no data."""
        _transfer(self._engine, None, self, {}, slot)

    def load(self, slot: int, image: Image, layer: int, channel: int, mapping: tuple[float, float]) -> None:
        _transfer(self._engine, image, self, _planes(image, layer, channel, mapping), slot)

    def copy(self, slot: int, surface: "Surface", channels: int) -> None:
        """As `load` would give an image of these channels."""
        uniforms = {"first": (0, 0, slot), "pick": 0 if channels == 1 else ALL, "channels": channels}
        _transfer(self._engine, surface, self, uniforms, slot)

    def store(self, slot: int, component: int, target: Image, plane: int) -> None:
        _transfer(self._engine, self, target, {"first": (0, 0, slot), "pick": component}, plane)


class RenderTarget(Surface):
    """What a fragment shader draws on. It cannot see that, so a reused texture from the pool serves."""

    def __init__(self, engine: "Engine", size: tuple[int, int], components: int) -> None:
        self.size, self.format, self.array = size, FLOATS[components], True
        self._texture = engine.pool.take(*size, 1, self.format)
        self._engine, self._name, self._kind = engine, self._texture.name, bindings.ARRAY


def copy_plane(
    engine: "Engine", image: Image, target: Image, plane: int, mapping: tuple[float, float] = (1.0, 0.0)
) -> None:
    """The target's region of one plane. Both have the same channels."""
    uniforms = _planes(image, *divmod(plane, target.channels), mapping)
    uniforms["first"] = (*target.part.region[:2], uniforms["first"][2])
    _transfer(engine, image, target, uniforms, plane)


def _planes(image: Image, layer: int, channel: int, mapping: tuple[float, float]) -> dict[str, Any]:
    return {
        "source": image.texture,
        "place": image.place,
        "channels": image.channels,
        "mapping": mapping,
        "first": (0, 0, layer * image.channels),
        "pick": channel,
    }


def _transfer(
    engine: "Engine",
    given: Image | Surface | None,
    target: Image | Surface,
    uniforms: dict[str, Any],
    plane: int,
) -> None:
    device, compute = engine.device, engine.backend.compute
    format: TexelFormat = target.format if isinstance(target, Surface) else R32F
    macros: dict[str, object] = {
        "FS_FROM": 3 if given is None else 1 + given.array if isinstance(given, Surface) else 0,
        "FS_TO_ARRAY": isinstance(target, Image) or target.array,
        "FS_FORMAT": format.glsl,
        "FS_COMPUTE": compute,
        **({"FS_FOLD": given.fold} if isinstance(given, Image) and given.fold else {}),
    }
    program = engine.programs.get(
        ("transfer", *macros.items()),
        lambda: [*generated(**macros), *engine_code("common"), *source.own("transfer")],
        compute=compute,
    )
    if isinstance(target, Surface):
        size, start = target.size, (0, 0, plane)
    else:
        size, start = (target.part.region.width, target.part.region.height), target.texel(plane)
    program.use({**uniforms, "size": size, "start": start})
    if isinstance(given, Surface):
        given.bind_sampler("source", FIRST_UNIT)
    with engine.meter.timing("copies"):
        if compute:
            if isinstance(target, Surface):
                target.bind_image(0)
            else:
                device.gl.BindImageTexture(
                    0, target.texture.name, 0, True, 0, bindings.WRITE_ONLY, format.internal
                )
            device.gl.DispatchCompute(-(-size[0] // 32), -(-size[1] // 32), 1)
            device.gl.MemoryBarrier(bindings.ALL_BARRIER_BITS)
            return
        if isinstance(target, Surface):
            target.attach(plane)
        else:
            device.attach(target.texture.name, start[2])
        device.fill(*start[:2], *size)
        device.attach(0, 0)
