"""The node that runs a plain shader. It always computes whole layers, and later steps read parts of those."""

import itertools
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from ..device.image import Image
from ..device.programs import Program, ShaderError
from ..device.texels import FLOATS
from ..device.textures import Shape
from ..errors import FloatscopeError, OutOfMemoryError, StepError
from ..geometry import Part
from ..graph.calls import Call
from ..graph.footprints import Positions
from ..graph.nodes import Context, Node, Numbers
from ..graph.shader_job import ALL, Run, ShaderJob
from ..graph.summary import Summary
from ..graph.supplied import COLORMAP
from ..language.buffer_layout import Array
from ..language.interface import Port
from ..language.stage import INPUT_STATISTICS
from ..work import Work
from . import source, surfaces
from .buffers import Buffers, bytes_needed

_TAPS = 16  # a guess at one invocation's work, in a unit whose cost is then measured
_MAX_GROUPS = 65_535  # along an axis of one dispatch


@dataclass(eq=False, kw_only=True)
class PlainShader(Node):
    call: Call
    iteration: int

    @classmethod
    def of(cls, call: Call, nodes: Mapping[Node, Node]) -> "PlainShader":
        """`nodes` compute the call's inputs."""
        return cls(
            key=call.key,
            descriptor=call.descriptor,
            keep=True,  # for the next tile
            inputs=tuple(one._replace(node=nodes[one.node]) for one in call.reads.values()),
            numbers=call.numbers,
            blame=call.blame,
            call=replace(call),  # the schedule must not keep alive the graph that it is remembered by
            iteration=call.round.iteration or 0,
        )

    @cached_property
    def job(self) -> ShaderJob:
        return job_of(self.call)

    @property
    def rounds(self) -> range:
        round = self.call.round
        return range(round.iterations) if round.all_at_once else range(self.iteration, self.iteration + 1)

    @property
    def cost_key(self) -> tuple[object, ...]:
        """Whole numbers are likely to be the bounds of loops."""
        stage, values = self.call.stage, self.call.binding.values.items()
        return stage.code, *(
            one for name, one in values if isinstance(one, int) and name in stage.values_read
        )

    def in_round(self, iteration: int) -> Self:
        return self.varied(iteration=iteration)

    def covering(self, part: Part, *, kept: bool) -> Part:
        stack = Positions(0, self.extent.depth - 1).layers(part.layers, self.extent)
        return Part(stack if self.job.stacked else part.layers, self.whole.region)

    def cost(self, context: Context, part: Part) -> float:
        runs = len(part.layers) * len(self.job.channels) * len(self.rounds)
        return context.meter.cost(self.cost_key, _TAPS * part.region.area * runs)

    def scratch(self, context: Context, part: Part) -> int:
        with self._blaming():
            buffers = bytes_needed(context, self.job, reads_back=self.call.reads_back)
        return buffers + sum(shape.bytes for shape in _shapes(self.job).values())

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        with self._blaming():
            execution = _Execution(context, self, dict(zip(self.call.reads, inputs, strict=True)))
            for run in self.job.runs(target.part.layers):
                yield from execution.compute(run)
                yield from execution.store(run, target)
                if self.call.reads_back:
                    contents = yield from execution.buffers.read()
                    context.cache.add_numbers(self.key, run, contents, bulky=BufferContents.bulky)

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        step, name = self.call.blame
        try:
            yield
        except OutOfMemoryError as error:  # smaller tiles would not help
            raise StepError(f"{name}: It takes the whole image at once. {error}", step) from None
        except FloatscopeError as error:
            raise StepError(
                str(error) if isinstance(error, ShaderError) else f"{name}: {error}", step
            ) from error


class BufferContents(Numbers[dict[str, Array]]):
    """What each run of a shader leaves in its buffers. The call must come from a plan that reads buffers.

    They are cached as the shader runs for its image, so that both belong to the very same run.
    """

    bulky = True

    def __init__(self, call: Call) -> None:
        assert call.reads_back
        self.key, self.job, self._call = call.key, job_of(call), call

    def compute(self, context: Context, index: Run) -> Work[dict[str, Array]]:
        def resolve(node: Node, part: Part) -> Node:
            return node if node.key == self.key else context.resolve(node, part)

        part = Part(range(index.layers[0], index.layers[-1] + 1), self._call.whole.region)
        yield from context.perform(context.tasks(self._call, part, resolve))
        contents: dict[str, Array] = context.cache.find_numbers(self.key, index)
        return contents

    def read(self, context: Context, layers: range) -> Work[dict[str, Array]]:
        """Of the runs for these layers. Each member has an axis for the runs, in the stack's order."""
        found = []
        for run in self.job.runs(layers):
            found.append((yield from context.numbers(self, run)))
        return {name: np.stack([contents[name] for contents in found]) for name in found[0]}


def job_of(call: Call) -> ShaderJob:
    return ShaderJob(
        call.binding, {image: one.node.descriptor for image, one in call.reads.items()}, call.level
    )


def _shapes(job: ShaderJob) -> dict[Port | None, Shape]:
    """Of the shader's textures. A fragment shader draws on one of the engine's kind, even to measure."""
    shapes: dict[Port | None, Shape] = {
        port: Shape(
            *job.size,
            job.given.depth if port.array else 1,
            FLOATS[job.components(port)],
            "array" if port.array else "flat",
        )
        for port in job.plain.ports
    }
    if not job.plain.compute:
        result = job.plain.result
        shapes[result] = Shape(*job.size, 1, FLOATS[job.components(result) if result else 1])
    return shapes


class _Execution:
    def __init__(self, context: Context, node: PlainShader, images: dict[str, Image]) -> None:
        self._context, self._node, self._images = context, node, images
        self._job, self._stage, self._plain, info = node.job, node.call.stage, node.job.plain, context.info
        if self._plain.modern and not info.compute:
            needs = "Compute shaders" if self._plain.compute else "Buffers and images"
            raise FloatscopeError(
                f"{needs} need OpenGL 4.3, and {info.name} offers {info.version}. "
                "A process() stage or a plain fragment shader runs here."
            )
        self._program().use({})
        self._group = self._program().work_group() if self._plain.compute else (1, 1, 1)
        self._surfaces: dict[Port | None, Image] = {}
        for port, shape in _shapes(self._job).items():
            if shape.layers > info.max_layers:
                raise FloatscopeError(
                    f"An array texture on {info.name} has at most {info.max_layers:,} layers."
                )
            part = Part(range(shape.layers), node.whole.region)
            self._surfaces[port] = Image(context.pool.take(*shape), part, part, 1)
        for port in self._plain.readers:
            self._surfaces[port].texture.set_sampling(
                context.device, linear=self._plain.linear, edge=self._stage.edge
            )
        self._canvas = self._surfaces.get(self._plain.result)
        # Shadertoy's y rises up the picture.
        grid, (width, height) = node.descriptor.grid, self._job.size
        mirror = ((width - 1) * grid.right_to_left, (height - 1) * (not grid.bottom_up))
        self._mirror = mirror if self._plain.toy else (0, 0)
        self._loaded: dict[Port, tuple[range, int]] = {}
        self.buffers = Buffers(context, self._job)

    def compute(self, run: Run) -> Work[None]:
        job, result, rounds = self._job, self._plain.result, self._node.rounds
        for port in self._plain.readers:
            wanted = (run.stack if port.array else run.layers[:1], run.channel)
            if self._loaded.get(port) != wanted:
                self._loaded[port] = wanted
                yield from self._load(self._surfaces[port], port.image, *wanted)
        self.buffers.reset()
        uniforms = yield from self._uniforms(run)
        if result and (result.image or not rounds):
            yield from self._load(self._surfaces[result], "at", run.layers, run.channel)
        channels = 1 if job.by_channel else job.given.channels
        for iteration in rounds:
            for slot in range(len(run.layers)) if result else ():
                assert result
                assert self._canvas
                for port in self._plain.readers if iteration > rounds.start else ():
                    if port.image == "at":
                        yield from surfaces.copy(
                            self._context, self._canvas, slot, channels, self._surfaces[port].plane(slot)
                        )
                        self._loaded.pop(port, None)
                if not result.image:  # what the shader leaves out is no data
                    yield from surfaces.clear(self._context, self._canvas.plane(slot))
            yield from self._shade({**uniforms, **self._moment(iteration), "iteration": iteration})

    def store(self, run: Run, target: Image) -> Work[None]:
        context, result, channels = self._context, self._plain.result, target.channels
        for slot, layer in enumerate(run.layers):
            for channel in range(channels) if run.channel == ALL else range(channels)[run.channel :][:1]:
                plane = target.plane(layer * channels + channel)
                if result is None:
                    yield from context.passes.copy(self._images["at"], plane, "copies")
                elif channel == 3 and result.components == 3 and run.channel == ALL:
                    mapping = self._node.call.reads["at"].mapping
                    yield from surfaces.load(context, self._images["at"], layer, channel, mapping, plane)
                else:
                    component = channel if run.channel == ALL else 0
                    yield from surfaces.store(
                        context, self._surfaces[result], slot, component, plane, mirror=self._mirror
                    )

    def _moment(self, iteration: int) -> dict[str, Any]:
        clock = self._job.binding.clock
        if not (clock and self._stage.reads_clock):
            return {}
        now = clock.uniforms(iteration)
        if self._plain.toy:
            return {"fs_frame": now["frame"], "fs_seconds": (now["time"], clock.rate)}
        return {name: now[name] for name in self._stage.supplied & now.keys()}

    def _program(self) -> Program:
        stage = self._stage
        key = (
            "plain",
            stage.name,
            stage.path,
            stage.text,
        )  # not its digest, which its buffers' contents change
        return self._context.programs.get(key, partial(source.code, stage), compute=self._plain.compute)

    def _load(self, surface: Image, image: str, layers: range, channel: int) -> Work[None]:
        given = self._node.call.reads[image]
        for slot, layer in enumerate(layers):
            layer = layer if given.node.extent.layers > 1 else 0
            yield from surfaces.load(
                self._context,
                self._images[image],
                layer,
                channel,
                given.mapping,
                surface.plane(slot),
                self._mirror,
            )

    def _uniforms(self, run: Run) -> Work[dict[str, Any]]:
        """A `process` stage has the same facts, some of them as constants or from its position."""
        job, call = self._job, self._node.call
        uniforms = call.facts() | {
            "up": call.ground.kind.up,
            "fs_projection": call.ground.kind.projection,
            "layer": run.stack.index(run.layers[0]),
            "channel": max(0, run.channel),
            "channels": job.given.channels,
            **dict.fromkeys(("fs_size", *self._plain.sizes), job.size),
            **{
                port.name: self._surfaces[port].texture
                for port in self._plain.readers
                if port.kind == "sampler"
            },
        }
        if call.binding.colormap:
            uniforms[COLORMAP] = self._context.tables.texture(call.binding.colormap)
        if call.statistics:
            total = Summary()
            for layer in run.layers:
                total = total.merged((yield from self._context.numbers(call.statistics.summary, layer)))
            total = total.mapped(*call.statistics.mapping)
            figures = (total.minimum, total.maximum, total.mean, total.std, total.count)
            uniforms |= dict(zip(INPUT_STATISTICS, figures, strict=True))
        return uniforms

    def _shade(self, facts: dict[str, Any]) -> Work[None]:
        """A slice is some rows of pixels or of work groups."""
        job = self._job
        values = {source.uniform_name(self._stage, name): one for name, one in job.binding.values.items()}
        counts = job.invocations() if self._plain.compute else (*job.size, 1)
        groups = [-(-count // side) for count, side in zip(counts, self._group, strict=True)]
        uniforms = {**facts, **values, "fs_NumWorkGroups": tuple(groups)}
        axis = 1 if groups[1] > 1 or not self._plain.compute else 0
        starts = [
            [0] if index == axis else range(0, count, _MAX_GROUPS) for index, count in enumerate(groups)
        ]
        for corner in itertools.product(*starts):
            shape = [min(_MAX_GROUPS, count - start) for count, start in zip(groups, corner, strict=True)]
            yield from self._context.slicer.run(
                self._stage.name,
                self._node.cost_key,
                groups[axis],
                math.prod(shape) // shape[axis] * math.prod(self._group),
                _TAPS,
                self._program,
                lambda _, affordable: max(1, min(affordable, _MAX_GROUPS)),
                partial(self._submit, uniforms, axis, list(corner), shape),
            )

    def _submit(
        self,
        uniforms: dict[str, Any],
        axis: int,
        first: list[int],
        shape: list[int],
        program: Program,
        start: int,
        count: int,
    ) -> None:
        device = self._context.device
        first[axis], shape[axis] = start, count
        program.use({**uniforms, "fs_first_group": tuple(first)})
        self.buffers.bind()
        for unit, port in enumerate(self._plain.readers, 1):
            if port.kind == "image":
                self._surfaces[port].texture.bind_image(device, unit, readable=True)
        if self._plain.compute:
            if self._canvas:
                self._canvas.texture.bind_image(device, 0, readable=True)
            device.dispatch(*shape)
            return
        assert self._canvas
        self._canvas.texture.attach(device, 0)
        device.fill(*first[:2], *shape[:2])
        device.detach()
        if self._plain.modern:
            device.barrier()
