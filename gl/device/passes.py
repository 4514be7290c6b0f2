"""Runs a function of a pixel over an image, as a compute or a fragment pass."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

from ..errors import FloatscopeError
from ..work import Work
from .context import Device
from .image import Image
from .programs import Code, Program, Programs, Uniforms, engine_code, generated
from .slicing import Slicer
from .texels import TexelFormat
from .work_groups import WIDTH, Block, repeated


@dataclass(frozen=True)
class Shader:
    """GLSL that defines `vec4 fs_main(ivec2 p, int plane)`."""

    key: Hashable
    code: Callable[[Block | None], Code]  # a fragment pass has no block
    loops_freely: bool = False  # on software GL, which limits an invocation's loops, each then has one pixel
    block: Block = field(default_factory=Block)


def engine_shader(name: str, **macros: int) -> Shader:
    return Shader((name, *macros.items()), lambda _: [*generated(**macros), *engine_code(name)])


_COPY = engine_shader("copy")


def choose(device: Device, wanted: str) -> str:
    info = device.info
    if wanted == "compute" and not info.compute:
        raise FloatscopeError(
            f"Compute shaders need OpenGL 4.3, and {info.name} offers {info.version}. Use --backend fragment."
        )
    # Software GL is faster at fragment passes, and GPUs at compute passes.
    return wanted if wanted != "auto" else "compute" if info.compute and not info.software else "fragment"


class Passes:
    """`fold` is the layer count at which a pass's inputs fold over (see Image), or 0 where none does."""

    def __init__(self, device: Device, programs: Programs, slicer: Slicer) -> None:
        self.compute = False  # the back end
        self._device, self._programs, self._slicer = device, programs, slicer

    def find(self, shader: Shader, format: TexelFormat, fold: int = 0) -> Program | None:
        return self._programs.find((shader.key, format.glsl, fold, False, self.compute))

    def program(self, shader: Shader, format: TexelFormat, fold: int = 0, flat: bool = False) -> Program:
        """`flat` is for a 2-D texture as the target."""
        key = (shader.key, format.glsl, fold, flat, self.compute)
        return self._programs.get(key, lambda: self._code(shader, format, fold, flat), compute=self.compute)

    def prepare(self, shader: Shader, format: TexelFormat, fold: int = 0) -> None:
        """Starts to compile what `find` will then give."""
        key = (shader.key, format.glsl, fold, False, self.compute)
        self._programs.prepare(key, lambda: self._code(shader, format, fold, False), compute=self.compute)

    def run(
        self,
        shader: Shader,
        uniforms: Uniforms,
        target: Image,
        label: str,
        cost_key: Hashable,
        taps: int,
        fold: int = 0,
        fixed: Uniforms | None = None,
    ) -> Work[None]:
        """Fills `target`. `taps` is one pixel's work, and `fixed` is as for Program.use."""
        device, texture, block = self._device, target.texture, self._block(shader)
        left, top, right, bottom = target.part.region
        width, height = right - left, bottom - top
        # A marching work group takes as long for fewer rows, which would inflate the measured cost.
        least = block.height if self.compute and block.marches else 1

        # The items are the rows of all planes. A slice is whole planes, or else rows of one.
        def fit(first: int, rows: int) -> int:
            if rows >= height and not first % height:
                return rows // height * height
            return min(height - first % height, max(least, rows // 32 * 32 or rows))

        def submit(program: Program, first: int, rows: int) -> None:
            (plane, row), count = divmod(first, height), rows // height or 1
            plane, rows = plane + planes.start, min(rows, height)
            x, y, layer = target.texel(plane)
            strip = block.strip(width * rows * count)
            band = {
                "fs_first": (left, top + row, plane),
                "fs_start": (x, y + row, layer),
                "fs_band": (width, rows),
            }
            program.use({**uniforms, **band, "fs_strip": strip}, fixed)
            if self.compute:
                texture.bind_image(device, 0)
                device.dispatch(-(-width // WIDTH), -(-rows // strip), count)
                return
            for index in range(count):
                if index:
                    program.use({"fs_first": (left, top + row, plane + index)})
                texture.attach(device, layer + index)
                device.fill(x, y + row, width, rows)
            device.detach()

        program = partial(self.program, shader, texture.shape.format, fold, texture.shape.kind == "flat")
        for planes in target.runs():
            yield from self._slicer.run(
                label, cost_key, len(planes) * height, width, taps, program, fit, submit
            )

    def copy(self, image: Image, target: Image, label: str, shift: int = 0) -> Work[None]:
        """Gives each pixel of the target the value of that pixel of `image`, `shift` planes further on."""
        left, top, first, rows = image.place
        uniforms = {"image": image.texture, "place": (left, top, first - shift, rows)}
        return self.run(_COPY, uniforms, target, label, "copy", 4, image.fold)

    def _block(self, shader: Shader) -> Block:
        return Block(height=8, run=1) if shader.loops_freely and self._device.info.software else shader.block

    def _code(self, shader: Shader, format: TexelFormat, fold: int, flat: bool) -> Code:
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
            FS_FLAT=flat,
        )
        return [*head, *engine_code("compute_head"), *shader.code(block), *engine_code("compute_main")]
