"""A plain shader in the graph.

Its coordinates, atomics and shared memory all assume the whole image, so it is never tiled: one node computes
whole layers and is cached, and a second cuts from that whatever part is asked for.
"""

import hashlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..device.image import Image
from ..device.texels import R32F
from ..geometry import Part
from ..graph.nodes import Drawing, Input, Node
from ..graph.source import Encoding
from ..language.buffer_layout import Array
from ..work import Work
from . import buffers, execution
from .job import ShaderJob
from .surfaces import copy_plane

if TYPE_CHECKING:
    from ..runtime.engine import Engine


@dataclass(eq=False, kw_only=True)
class Whole(Drawing):
    job: ShaderJob
    readings: execution.Readings | None = field(default=None, repr=False)

    def record(self) -> None:
        """Keeps the buffers of each run from now on, so that they belong to the very same result."""
        self.readings = {} if self.readings is None else self.readings

    def read(self, engine: "Engine", layers: range) -> Work[dict[str, Array]]:
        """The buffers of the runs for these layers. Each has an axis for the runs, in the stack's order."""
        self.record()
        assert self.readings is not None
        runs = list(self.job.runs(layers))
        for run in runs:
            if run not in self.readings:
                part = Part(range(run.layers[0], run.layers[-1] + 1), self.whole.region)
                images = []
                for one in self.inputs:
                    images.append((yield from engine.evaluate(one.node, one.needed(part))))
                yield from self.draw(
                    engine, Image.blank(engine.pool, part, self.extent.channels, R32F), images
                )
        found = [self.readings[run] for run in runs]
        return {name: np.stack([reading[name] for reading in found]) for name in found[0]}


def build(job: ShaderJob, encoding: Encoding) -> tuple[Whole, Node]:
    """The node that runs the shader, and the one that later steps read."""
    job.check()
    buffers.layouts(job.binding)
    stage = job.binding.stage
    if job.plain.result is None:
        encoding = job.inputs["at"].node.encoding
    identity = (
        stage.digest,
        dict(job.binding.values),
        [(one.node.key, one.mapping) for one in job.inputs.values()],
        (job.ground, encoding.offset, encoding.scale),
    )

    def key(role: str) -> bytes:
        return hashlib.blake2b(repr((role, identity)).encode(), digest_size=16).digest() + bytes([job.level])

    def draw(engine: "Engine", target: Image, images: list[Image]) -> Work[None]:
        return execution.execute(
            engine, job, dict(zip(job.inputs, images, strict=True)), target, whole.readings
        )

    whole: Whole = Whole(
        key=key("whole"),
        extent=job.extent,
        level=job.level,
        encoding=encoding,
        keep=True,
        inputs=tuple(job.inputs.values()),
        draw=draw,
        pace=execution.pace(job),
        job=job,
        blame=(job.step, stage.name),
    )
    part = Drawing(
        key=key("part"),
        extent=job.extent,
        level=job.level,
        encoding=encoding,
        inputs=(Input(whole, None, "all" if job.stacked else 0),),
        draw=_cut,
        pace="copies",
    )
    return whole, part


def _cut(engine: "Engine", target: Image, images: list[Image]) -> Work[None]:
    for plane in target.planes:
        copy_plane(engine, images[0], target, plane)
    yield from ()
