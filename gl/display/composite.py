"""Gathers one axis of a result's stack into the channels of each layer, for a composite."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..device.image import Image
from ..device.passes import engine_shader
from ..geometry import Extent, Part
from ..graph.nodes import Drawing, Input, Node
from ..graph.plan import Plan
from ..graph.source import Source
from ..language.chain import Step
from ..runtime.engine import Engine
from ..work import Work

ChooseAxis = Callable[[Extent], int | None]  # given the chain's result; None leaves it as it is


class ShownPlan(Plan):
    """A plan whose root is what the picture shows. `stacked` is the chain's result, which gave up `axis`."""

    def __init__(
        self, sources: Mapping[str, Source], steps: Sequence[Step], choose: ChooseAxis | None, *, live: bool
    ) -> None:
        self._choose, self._roots = choose, dict[int, Node]()
        self.axis: int | None = None
        super().__init__(sources, steps, live=live)
        self.stacked = super().root().extent

    def root(self, level: int = 0) -> Node:
        if level not in self._roots:
            root = super().root(level)
            self.axis = self._choose(root.extent) if self._choose else None
            self._roots[level] = root if self.axis is None else _gathered(root, self.axis)
        return self._roots[level]


def members(stack: Sequence[int], axis: int, layer: int) -> range:
    """The layers of the stack that become the channels of `layer`."""
    stride = math.prod(stack[axis + 1 :])
    first = layer // stride * stride * stack[axis] + layer % stride
    return range(first, first + stride * stack[axis], stride)


@dataclass(frozen=True)
class _Channels(Input):
    axis: int = 0
    first: int = 0
    last: int = 0

    def needed(self, part: Part) -> Part:
        start, stop = (members(self.node.extent.stack, self.axis, part.layers[end]) for end in (0, -1))
        return Part(range(start[self.first], stop[self.last] + 1), part.region)


def _gathered(root: Node, axis: int) -> Node:
    stack = root.extent.stack
    inputs = [_Channels(root, axis=axis, last=stack[axis] - 1)]
    if axis < len(stack) - 1:
        # A node is evaluated over one run of layers, so channels that lie apart each get their own nodes.
        inputs = [_Channels(_twin(root), axis=axis, first=one, last=one) for one in range(stack[axis])]
    return Drawing(
        key=hashlib.blake2b(root.key + bytes([axis]), digest_size=16).digest() + bytes([root.level]),
        extent=replace(replace(root.extent, axis=axis).without_axis(), channels=stack[axis]),
        level=root.level,
        encoding=root.encoding,
        inputs=tuple(inputs),
        draw=partial(_gather, stack, axis),
        pace="gather",
    )


def _twin(root: Node) -> Node:
    twins: dict[Node, Node] = {}
    for node in root.order():
        twins[node] = replace(node, inputs=tuple(replace(one, node=twins[one.node]) for one in node.inputs))
    return twins[root]


def _gather(stack: Sequence[int], axis: int, engine: Engine, target: Image, given: list[Image]) -> Work[None]:
    shader = engine_shader("reduce", SIDE=1, REDUCTION=0, WEIGHTED=False)
    layers, count = target.stored.layers, target.channels
    planes = Part(range(layers.start * count, layers.stop * count), target.stored.region)
    for plane in target.planes:
        layer, channel = divmod(plane, count)
        image = given[channel % len(given)]
        left, top, first, rows = image.place
        shift = plane - members(stack, axis, layer)[channel]
        uniforms = {"image": image.texture, "place": (left, top, first + shift, rows)}
        one = Image(target.texture, planes, Part(range(plane, plane + 1), target.part.region), 1)
        yield from engine.backend.run(shader, uniforms, one, "composite", "gather", 16, image.fold)
