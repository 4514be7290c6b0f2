"""Runs a function of a pixel over an image, as a compute or a fragment pass, in slices of bounded time."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from ..errors import FloatscopeError
from ..work import Work
from . import bindings
from .context import Device
from .image import Image
from .programs import Code, Program, Programs, Uniforms, engine_code, generated
from .texels import TexelFormat
from .timing import Meter
from .work_groups import WIDTH, Block, repeated

SLICE = 0.02  # seconds: far from any driver's watchdog, and short enough for a window to draw in between
_FLUSH = 1e-4  # seconds of work that are worth starting at once, while Python prepares the next
_PROBE = 2**15  # the pixels of the first slice of a pass whose cost is unknown


@dataclass(frozen=True)
class Shader:
    """GLSL that defines `vec4 fs_main(ivec2 p, int plane)`."""

    key: Hashable
    code: Callable[[Block | None], Code]  # a fragment pass has no block
    loops_freely: bool = False  # on software GL, which limits an invocation's loops, each then has one pixel
    block: Block = field(default_factory=Block)


def engine_shader(name: str, **macros: int) -> Shader:
    return Shader((name, *macros.items()), lambda _: [*generated(**macros), *engine_code(name)])


def choose(device: Device, wanted: str) -> str:
    info = device.info
    if wanted == "compute" and not info.compute:
        raise FloatscopeError(
            f"Compute shaders need OpenGL 4.3, and {info.name} offers {info.version}. Use --backend fragment."
        )
    # Software GL is faster at fragment passes, and GPUs at compute passes.
    return wanted if wanted != "auto" else "compute" if info.compute and not info.software else "fragment"


class Backend:
    def __init__(self, device: Device, programs: Programs, meter: Meter, *, compute: bool) -> None:
        self.compute = compute
        self._device, self._programs, self._meter = device, programs, meter
        self._queued = 0.0  # the likely seconds of work that nothing has waited for
        self._started = 0.0  # of those, what the driver has been told to begin

    def find(self, shader: Shader, format: TexelFormat, fold: int = 0) -> Program | None:
        return self._programs.find((shader.key, format.glsl, fold, self.compute))

    def program(self, shader: Shader, format: TexelFormat, fold: int = 0) -> Program:
        """`fold` is the layer count at which inputs fold, or 0 where none does."""
        key = (shader.key, format.glsl, fold, self.compute)
        return self._programs.get(key, lambda: self._code(shader, format, fold), compute=self.compute)

    def prepare(self, shader: Shader, format: TexelFormat, fold: int = 0) -> None:
        key = (shader.key, format.glsl, fold, self.compute)
        self._programs.prepare(key, lambda: self._code(shader, format, fold), compute=self.compute)

    def run(
        self,
        shader: Shader,
        uniforms: Uniforms,
        target: Image,
        label: str,
        pace: Hashable,
        taps: int,
        fold: int = 0,
    ) -> Work[None]:
        """Fills `target`. `taps` is one pixel's work, in a unit whose cost is learnt for each `pace`."""
        region, meter, software = target.part.region, self._meter, self._device.info.software
        width, height, block = region.width, region.height, self._block(shader)
        # Fewer rows would cost such a group just as much, and so teach the meter to take fewer still.
        least = block.height if self.compute and block.marches else 1
        for planes in target.runs():
            plane, row = planes.start, 0
            while plane < planes.stop:
                program = self.program(shader, target.texture.shape.format, fold)
                known, cost = meter.knows(pace), meter.cost(pace, taps)
                pixels = int(SLICE / cost)
                if not known:
                    pixels = min(pixels, _PROBE * (1 if software else 32))
                if software and not program.runs:
                    pixels = 0  # llvmpipe compiles during the first run, whose time must teach nothing
                if row == 0 and pixels >= width * height:
                    rows, count = height, min(planes.stop - plane, pixels // (width * height))
                else:
                    rows = min(height - row, max(least, pixels // width // 32 * 32 or pixels // width))
                    count = 1
                work = rows * width * count * taps
                with meter.timing(label, pace, work if pixels or program.runs else 0):
                    self._submit(program, block, uniforms, target, range(plane, plane + count), row, rows)
                program.runs += 1
                row += rows
                if row == height:
                    plane, row = plane + count, 0
                seconds = cost * work / taps
                self._queued += seconds
                if software or self._queued > SLICE or (not known and plane < planes.stop):
                    self.wait()
                    yield
                elif self._queued > self._started + _FLUSH:
                    self._device.gl.Flush()
                    self._started = self._queued

    def wait(self) -> None:
        self._device.wait()
        self._meter.poll(finished=True)
        self._queued = self._started = 0.0

    def _block(self, shader: Shader) -> Block:
        return Block(height=8, run=1) if shader.loops_freely and self._device.info.software else shader.block

    def _code(self, shader: Shader, format: TexelFormat, fold: int) -> Code:
        macros = {"FS_FOLD": fold, "FS_SAMPLES": self._device.info.software}
        head = [
            *generated(**{name: value for name, value in macros.items() if value}),
            *engine_code("common"),
        ]
        if not self.compute:
            return [*head, *shader.code(None), *engine_code("fragment_main")]
        block = self._block(shader)
        head += generated(
            "#pragma optionNV(inline all)",  # or a long kernel inlines nothing, at 25 times the cost
            f"#define FS_FOR_RUN(action) {repeated('action', block.run)}",
            FS_WIDTH=WIDTH,
            FS_HEIGHT=block.height,
            FS_DEPTH=block.depth,
            FS_RUN=block.run,
            FS_MARCHES=block.marches,
            FS_FORMAT=format.glsl,
        )
        return [*head, *engine_code("compute_head"), *shader.code(block), *engine_code("compute_main")]

    def _submit(
        self,
        program: Program,
        block: Block,
        uniforms: Uniforms,
        target: Image,
        planes: range,
        row: int,
        rows: int,
    ) -> None:
        gl, region, texture = self._device.gl, target.part.region, target.texture
        left, top, layer = target.texel(planes.start)
        band = {
            "fs_first": (region.left, region.top + row, planes.start),
            "fs_start": (left, top + row, layer),
            "fs_band": (region.width, rows),
        }
        strip = block.strip(region.width * rows * len(planes))
        program.use({**uniforms, **band, "fs_strip": strip})
        if self.compute:
            gl.BindImageTexture(
                0, texture.name, 0, True, 0, bindings.WRITE_ONLY, texture.shape.format.internal
            )
            gl.DispatchCompute(-(-region.width // WIDTH), -(-rows // strip), len(planes))
            gl.MemoryBarrier(bindings.ALL_BARRIER_BITS)
            return
        for index, plane in enumerate(planes):
            if index:
                program.use({"fs_first": (region.left, region.top + row, plane)})
            self._device.attach(texture.name, layer + index)
            self._device.fill(left, top + row, region.width, rows)
        self._device.attach(0, 0)
