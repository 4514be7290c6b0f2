"""Runs a function of a pixel over an image, as a compute or a fragment pass."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

from ..errors import FloatscopeError
from ..geometry import Region, Run
from ..work import Work
from . import runs
from .context import Device
from .image import Image
from .pool import Pool
from .programs import Code, Program, Programs, Uniforms, engine_code, generated
from .slicing import Slicer
from .texels import RGBA32F, TexelFormat
from .textures import Texture
from .work_groups import WIDTH, Block, Team, repeated


@dataclass(frozen=True)
class Shader:
    """GLSL that defines `vec4 fs_main(ivec2 p, int plane)`, or for other layouts `fs_run` or `fs_team`."""

    key: Hashable
    code: Callable[[Block | None], Code]  # a fragment pass has no block
    loops_freely: bool = False  # on software GL, which limits an invocation's loops, each then has one pixel
    layout: Block | Run | Team = field(default_factory=Block)


class Job(NamedTuple):
    """A pass whose target is one plane."""

    shader: Shader
    uniforms: Uniforms
    target: Image
    fold: int = 0


def engine_shader(name: str, **macros: int) -> Shader:
    return Shader((name, *macros.items()), lambda _: [*generated(**macros), *engine_code(name)])


_SMALL = 2**22  # pixels of several passes that may go into one slice
_COPY = engine_shader("copy")


@cache
def _unpacking(run: Run, components: int) -> Shader:
    return engine_shader("run_unpack", FS_RUN_WIDTH=run.width, FS_RUN_HEIGHT=run.height, FS_PARTS=components)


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

    def __init__(self, device: Device, programs: Programs, slicer: Slicer, pool: Pool) -> None:
        self.compute = False  # the back end
        # Whether the device skips what no invocation needs, and likes shared memory.
        self.branches = not device.info.software
        self.keeps_nan = device.info.keeps_nan
        self._device, self._programs, self._slicer, self._pool = device, programs, slicer, pool

    def find(self, shader: Shader, format: TexelFormat, fold: int = 0) -> Program | None:
        return self._programs.find(self._key(shader, format, fold, False))

    def program(self, shader: Shader, format: TexelFormat, fold: int = 0, flat: bool = False) -> Program:
        """`flat` is for a 2-D texture as the target."""
        key = self._key(shader, format, fold, flat)
        return self._programs.get(key, lambda: self._code(shader, format, fold, flat), compute=self.compute)

    def prepare(self, shader: Shader, format: TexelFormat, fold: int = 0) -> None:
        """Starts to compile what `find` will then give."""
        key = self._key(shader, format, fold, False)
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
        device, texture, layout = self._device, target.texture, self._layout(shader)
        left, top, right, bottom = target.part.region
        width, height, format = right - left, bottom - top, texture.shape.format
        # A marching work group takes as long for fewer rows, which would inflate the measured cost.
        least = layout.height if isinstance(layout, Block) and layout.marches and self.compute else 1
        least = layout.height if isinstance(layout, Run) else least

        # The items are the rows of all planes. A slice is whole planes, or else rows of one.
        def fit(first: int, rows: int) -> int:
            if rows >= height and not first % height:
                return rows // height * height
            return min(height - first % height, max(least, rows // 32 * 32 or rows))

        def submit(program: Program, first: int, rows: int) -> None:
            (plane, row), count = divmod(first, height), rows // height or 1
            plane, rows = plane + planes.start, min(rows, height)
            x, y, layer = target.texel(plane)
            band = Region(left, top + row, right, top + row + rows)
            place = {"fs_first": (left, band.top, plane), "fs_start": (x, y + row, layer)}
            if self.compute:
                self._dispatch(program, layout, {**uniforms, **place}, fixed, texture, band, count)
                return
            for index in range(count):
                place["fs_first"] = left, band.top, plane + index
                if isinstance(layout, Run):
                    use = partial(program.use, {**uniforms, **place}, fixed)
                    packed = self._drawn_runs(use, layout, target, band)
                    if not self.branches:  # software GL, where a draw takes three times as long
                        values = runs.unpacked(self._pool, packed, layout, format, band)
                        self._pool.write(texture, x, y + row, layer + index, values)
                        continue
                    unpack = self.program(_unpacking(layout, format.components), format)
                    unpack.use({**place, "runs": packed, "first": band[:2]})
                else:
                    program.use(place if index else {**uniforms, **place}, fixed)
                texture.attach(device, layer + index)
                device.fill(x, y + row, width, rows)
            device.detach()

        program = partial(self.program, shader, format, fold, texture.shape.kind == "flat")
        for planes in target.runs():
            yield from self._slicer.run(
                label, cost_key, len(planes) * height, width, taps, program, fit, submit
            )

    def run_all(self, jobs: Sequence[Job], label: str, taps: int) -> Work[None]:
        """As `run` for each in turn. Small ones share a slice, or Python would take longer than they do."""
        programs = [self.find(job.shader, job.target.texture.shape.format, job.fold) for job in jobs]
        ready = [program for program in programs if program and program.runs]
        pixels = sum(job.target.part.pixels for job in jobs)
        if not self.compute or len(ready) < len(jobs) or pixels > _SMALL:
            for shader, uniforms, target, fold in jobs:
                yield from self.run(shader, uniforms, target, label, shader.key, taps, fold)
            return

        def submit(*_: object) -> None:
            for program, (shader, uniforms, target, _fold) in zip(ready, jobs, strict=True):
                plane = target.planes.start
                place = {"fs_first": (*target.part.region[:2], plane), "fs_start": target.texel(plane)}
                self._dispatch(
                    program, shader.layout, {**uniforms, **place}, None, target.texture, target.part.region, 1
                )

        yield from self._slicer.run(label, label, 1, pixels, taps, lambda: ready[0], lambda *_: 1, submit)

    def copy(self, image: Image, target: Image, label: str, shift: int = 0) -> Work[None]:
        """Gives each pixel of the target the value of that pixel of `image`, `shift` planes further on."""
        left, top, first, rows = image.place
        uniforms = {"image": image.texture, "place": (left, top, first - shift, rows)}
        return self.run(_COPY, uniforms, target, label, "copy", 4, image.fold)

    def warm_up(self, program: Program) -> None:
        """Has the driver finish compiling it. Raises ShaderError."""
        if self.compute and not program.runs:
            program.warm_up(self._device)

    def scratch(self, run: Run, format: TexelFormat, region: Region) -> int:
        """The bytes that a pass in runs takes besides its target."""
        size = runs.packed_size(run, format, region, runs.stacked(run, not self.branches))
        return 0 if self.compute else math.prod(size) * RGBA32F.bytes

    def head(self, fold: int) -> Code:
        """What any shader that reads images begins with."""
        macros = {"FS_FOLD": fold, "FS_SAMPLES": self._device.info.software, "FS_KEEPS_NAN": self.keeps_nan}
        return [
            *generated(**{name: value for name, value in macros.items() if value}, FS_BRANCHES=self.branches),
            *engine_code("common"),
        ]

    def _dispatch(
        self,
        program: Program,
        layout: Block | Run | Team,
        uniforms: dict[str, Any],
        fixed: Uniforms | None,
        texture: Texture,
        band: Region,
        planes: int,
    ) -> None:
        uniforms["fs_strip"], across, down = _groups(layout, band, planes, fixed or {})
        uniforms["fs_band"] = band.width, band.height
        program.use(uniforms, fixed)
        texture.bind_image(self._device, 0)
        self._device.dispatch(across, down, planes)

    def _drawn_runs(self, use: Callable[[], None], run: Run, target: Image, band: Region) -> Texture:
        """A fragment can write only at its own place, so one is drawn for each run, into several layers."""
        format, covering = target.texture.shape.format, run.covering(band)
        stack = runs.stacked(run, not self.branches)
        packed = self._pool.take(*runs.packed_size(run, format, target.part.region, stack), RGBA32F)
        use()
        with self._device.attached_layers(packed.name, packed.shape.layers):
            self._device.fill(0, 0, -(-covering.width // stack), covering.height * stack)
        return packed

    def _layout(self, shader: Shader) -> Block | Run | Team:
        singly = shader.loops_freely and self._device.info.software and isinstance(shader.layout, Block)
        return Block(height=8, run=1) if singly else shader.layout

    def _key(self, shader: Shader, format: TexelFormat, fold: int, flat: bool) -> Hashable:
        return shader.key, format.glsl, fold, flat, self.compute, self.branches, self.keeps_nan

    def _code(self, shader: Shader, format: TexelFormat, fold: int, flat: bool) -> Code:
        head, layout = list(self.head(fold)), self._layout(shader)
        if isinstance(layout, Run):
            head += runs.macros(layout, format)
        if not self.compute:
            main = "run_fragment" if isinstance(layout, Run) else "fragment_main"
            head += (
                generated(FS_STACK=runs.stacked(layout, not self.branches)) if isinstance(layout, Run) else []
            )
            return [*head, *shader.code(None), *engine_code(main)]
        head += generated(
            "#pragma optionNV(inline all)",  # or a long kernel inlines nothing, at 25 times the cost
            FS_FORMAT=format.glsl,
            FS_FLAT=flat,
        )
        head += engine_code("compute_target")
        if isinstance(layout, Run):
            return [*head, *engine_code("run_head"), *shader.code(None), *engine_code("run_compute")]
        if isinstance(layout, Team):
            head += [*generated(FS_MEMBERS=layout.members), *engine_code("team_head")]
            return [*head, *shader.code(None), *engine_code("team_main")]
        head += generated(
            f"#define FS_FOR_RUN(action) {repeated('action', layout.run)}",
            FS_WIDTH=WIDTH,
            FS_HEIGHT=layout.height,
            FS_DEPTH=layout.depth,
            FS_RUN=layout.run,
            FS_MARCHES=layout.marches,
        )
        return [*head, *engine_code("compute_head"), *shader.code(layout), *engine_code("compute_main")]


def _groups(layout: Block | Run | Team, band: Region, planes: int, fixed: Uniforms) -> tuple[int, int, int]:
    """The rows that a work group takes, and the groups across and down."""
    if isinstance(layout, Run):
        band, (width, height) = layout.covering(band), runs.in_group(layout)
    elif isinstance(layout, Team):
        width, height = fixed["fs_team_size"]
    else:
        width, height = WIDTH, layout.strip(band.area * planes)
    return height, -(-band.width // width), -(-band.height // height)
