"""Runs a plain shader over whole layers, in slices of bounded time."""

import ctypes
import itertools
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from ..device import bindings
from ..device.image import Image
from ..device.passes import SLICE
from ..device.programs import Program, ShaderError
from ..errors import FloatscopeError, OutOfMemoryError, StepError
from ..geometry import Part
from ..language.buffer_layout import Array
from ..language.interface import Port
from ..language.stage import INPUT_STATISTICS
from ..statistics.figures import Summary
from ..work import Work
from . import source
from .buffers import Buffers
from .job import Run, ShaderJob
from .surfaces import ALL, FIRST_UNIT, RenderTarget, Surface, copy_plane, current_program

if TYPE_CHECKING:
    from ..runtime.engine import Engine

Readings = dict[Run, dict[str, Array]]

TAPS = 16  # for each value, as the engine's estimates assume of a Drawing
_MAX_GROUPS = 65_535  # along an axis of one dispatch
_PROBE = 2**15  # the invocations of the first slice of a shader whose cost is unknown
_WORK_GROUP_SIZE = 0x8267


def pace(job: ShaderJob) -> tuple[object, ...]:
    """Whole numbers are likely to be the bounds of loops."""
    return job.binding.stage.code, *(one for one in job.binding.values.values() if isinstance(one, int))


def execute(
    engine: "Engine", job: ShaderJob, images: dict[str, Image], target: Image, readings: Readings | None
) -> Work[None]:
    """Fills `target`, which has the whole region. `readings` takes what each run leaves in its buffers."""
    with _blaming(job), ExitStack() as owner:
        execution = _Execution(engine, owner, job, images)
        for run in job.runs(target.part.layers):
            yield from execution.compute(run)
            execution.store(run, target)
            if readings is not None:
                readings[run] = yield from execution.buffers.read()
            if engine.info.software:
                yield


@contextmanager
def _blaming(job: ShaderJob) -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError as error:  # smaller tiles would not help
        raise StepError(
            f"{job.binding.stage.name}: It takes the whole image at once. {error}", job.step
        ) from None
    except FloatscopeError as error:
        named = "" if isinstance(error, ShaderError) else f"{job.binding.stage.name}: "
        raise StepError(f"{named}{error}", job.step) from error


class _Execution:
    def __init__(self, engine: "Engine", owner: ExitStack, job: ShaderJob, images: dict[str, Image]) -> None:
        self._engine, self._job, self._images = engine, job, images
        self._stage, self._plain, info = job.binding.stage, job.plain, engine.info
        if self._plain.modern and not info.compute:
            needs = "Compute shaders" if self._plain.compute else "Buffers and images"
            raise FloatscopeError(
                f"{needs} need OpenGL 4.3, and {info.name} offers {info.version}. "
                "A process() stage or a plain fragment shader runs here."
            )
        self._key = (
            "plain",
            self._stage.name,
            self._stage.path,
            self._stage.text,
        )  # whatever its buffers hold
        self._program().use({})
        self._group = (1, 1, 1)
        if self._plain.compute:
            sides = (ctypes.c_int * 3)()
            engine.device.gl.GetProgramiv(current_program(engine), _WORK_GROUP_SIZE, sides)
            self._group = (sides[0], sides[1], sides[2])
        self._surfaces = {
            port: RenderTarget(engine, job.size, job.components(port))
            if port.kind == "out"
            else Surface(
                engine, owner, job.size, job.components(port), job.given.depth if port.array else None
            )
            for port in self._plain.ports
        }
        for port in self._plain.readers:
            self._surfaces[port].sample(linear=self._plain.linear, edge=self._stage.edge)
        # A fragment shader needs something to draw on, also if it only measures.
        self._canvas = self._surfaces.get(self._plain.result) if self._plain.result else None
        if not self._plain.compute and self._canvas is None:
            self._canvas = RenderTarget(engine, job.size, 1)
        self._loaded: dict[Port, tuple[range, int]] = {}
        self._queued = 0.0
        self.buffers = Buffers(engine, owner, job.binding)

    def compute(self, run: Run) -> Work[None]:
        job, result, rounds = self._job, self._plain.result, self._job.binding.repeats
        for port in self._plain.readers:
            self._load(port, run)
        self.buffers.reset()
        uniforms = self._uniforms(run)
        if result and (result.image or not rounds):
            self._fill(self._surfaces[result], "at", run.layers, run.channel)
        channels = 1 if job.by_channel else job.given.channels
        for iteration in range(rounds):
            for slot in range(len(run.layers)) if result else ():
                assert self._canvas
                for port in self._plain.readers if iteration else ():
                    if port.image == "at":
                        self._surfaces[port].copy(slot, self._canvas, channels)
                        self._loaded.pop(port, None)
                if result and not result.image:
                    self._canvas.clear(slot)  # what the shader leaves out is no data
            yield from self._slices({**uniforms, "iteration": iteration, "iterations": rounds})

    def store(self, run: Run, target: Image) -> None:
        result, channels = self._plain.result, target.channels
        for slot, layer in enumerate(run.layers):
            for channel in range(channels) if run.channel == ALL else range(channels)[run.channel :][:1]:
                plane = layer * channels + channel
                if result is None:
                    copy_plane(self._engine, self._images["at"], target, plane)
                elif channel == 3 and result.components == 3 and run.channel == ALL:
                    copy_plane(
                        self._engine, self._images["at"], target, plane, self._job.inputs["at"].mapping
                    )
                else:
                    self._surfaces[result].store(slot, channel if run.channel == ALL else 0, target, plane)

    def _program(self) -> Program:
        return self._engine.programs.get(
            self._key, lambda: source.code(self._stage), compute=self._plain.compute
        )

    def _load(self, port: Port, run: Run) -> None:
        wanted = (run.stack if port.array else run.layers[:1], run.channel)
        if self._loaded.get(port) != wanted:
            self._loaded[port] = wanted
            self._fill(self._surfaces[port], port.image, *wanted)

    def _fill(self, surface: Surface, image: str, layers: range, channel: int) -> None:
        given = self._job.inputs[image]
        for slot, layer in enumerate(layers):
            layer = layer if given.node.extent.layers > 1 else 0
            surface.load(slot, self._images[image], layer, channel, given.mapping)

    def _uniforms(self, run: Run) -> dict[str, Any]:
        job, ground, scale = self._job, self._job.ground, 2**self._job.level
        first_row, row_step = map(math.radians, ground.latitude or (0, 0))
        uniforms: dict[str, Any] = {
            "fs_size": job.size,
            "fs_ground": (*(side * scale for side in ground.pixel_size), first_row, row_step * scale),
            "up": 1 if ground.bottom_up else -1,
            "layer": run.stack.index(run.layers[0]),
            "layer_count": job.given.depth,
            "channel": max(0, run.channel),
            "channels": job.given.channels,
            **dict.fromkeys(("image_size", *self._plain.sizes), job.size),
        }
        if self._stage.takes_statistics:
            image, total = self._images["at"], Summary()
            for layer in run.layers:
                view = image.view(Part(range(layer, layer + 1), image.part.region))
                total = total.merged(self._engine.statistics.summary(view, range(min(image.channels, 3))))
            total = total.mapped(*job.inputs["at"].mapping)
            figures = (total.minimum, total.maximum, total.mean, total.std, total.count)
            uniforms |= dict(zip(INPUT_STATISTICS, figures, strict=True))
        return uniforms

    def _slices(self, facts: dict[str, Any]) -> Work[None]:
        """A slice is some rows of pixels or of work groups. Other work may run between two of them."""
        job, engine, meter = self._job, self._engine, self._engine.meter
        values = {source.uniform_name(self._stage, name): one for name, one in job.binding.values.items()}
        counts = job.invocations() if self._plain.compute else (*job.size, 1)
        groups = [-(-count // side) for count, side in zip(counts, self._group, strict=True)]
        uniforms = {**facts, **values, "fs_NumWorkGroups": tuple(groups)}
        # Each round adds to the time for one value.
        key, taps = pace(job), TAPS * math.prod(self._group) / max(1, job.binding.repeats)
        axis = 1 if groups[1] > 1 or not self._plain.compute else 0
        starts = [
            [0] if index == axis else range(0, count, _MAX_GROUPS) for index, count in enumerate(groups)
        ]
        for corner in itertools.product(*starts):
            first = list(corner)
            shape = [min(_MAX_GROUPS, count - start) for count, start in zip(groups, corner, strict=True)]
            across = math.prod(shape) // shape[axis]
            while first[axis] < groups[axis]:
                program, known = self._program(), meter.knows(key)
                affordable = SLICE / meter.cost(key, 1) / taps
                if not known:
                    affordable = _PROBE * (1 if engine.info.software else 32) / math.prod(self._group)
                shape[axis] = min(groups[axis] - first[axis], _MAX_GROUPS, max(1, int(affordable / across)))
                work = math.ceil(shape[axis] * across * taps)
                # llvmpipe compiles during the first run, whose time must teach nothing.
                with meter.timing(self._stage.name, key, work if program.runs else 0):
                    self._submit(program, {**uniforms, "fs_first_group": tuple(first)}, first, shape)
                program.runs += 1
                first[axis] += shape[axis]
                self._queued += meter.cost(key, work)
                if engine.info.software or self._queued > SLICE or not known:
                    engine.backend.wait()
                    self._queued = 0.0
                    yield

    def _submit(self, program: Program, uniforms: dict[str, Any], first: list[int], shape: list[int]) -> None:
        device = self._engine.device
        program.use(uniforms)
        self.buffers.bind()
        for unit, port in enumerate(self._plain.readers, 1):
            if port.kind == "sampler":
                self._surfaces[port].bind_sampler(port.name, FIRST_UNIT + unit)
            else:
                self._surfaces[port].bind_image(unit)
        if self._plain.compute:
            if self._canvas:
                self._canvas.bind_image(0)
            device.gl.DispatchCompute(*shape)
        else:
            assert self._canvas
            self._canvas.attach()
            device.fill(*first[:2], *shape[:2])
            device.attach(0, 0)
        if self._plain.modern:
            device.gl.MemoryBarrier(bindings.ALL_BARRIER_BITS)
