"""Samples a result by rank among its finite values in row order, so that tiles do not change the sample."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.passes import engine_shader
from ..device.tables import WIDTH, Table
from ..device.texels import R32F
from ..geometry import Part, Region
from ..graph.nodes import Node
from ..work import Work

if TYPE_CHECKING:
    from .engine import Engine

_SEGMENT = 64  # as in engine/sample.glsl
Ranks = NDArray[np.int64]


def sample(
    engine: "Engine", root: Node, part: Part, channels: range, choose: Callable[[int], Ranks]
) -> Work[NDArray[np.float32]]:
    """The values at the rising ranks that `choose` gives for the count of finite values."""
    totals = np.zeros((len(part.layers), len(channels), part.region.height), np.int64)

    def rows(image: Image) -> tuple[slice, slice, slice]:
        layer, top = image.part.layers.start - part.layers.start, image.part.region.top - part.region.top
        return (
            slice(layer, layer + len(image.part.layers)),
            slice(None),
            slice(top, top + image.part.region.height),
        )

    def count(image: Image) -> Work[None]:
        totals[rows(image)] += (yield from _segments(engine, image, channels)).sum(axis=3)

    yield from engine.scan(root, part, count)
    ranks = choose(int(totals.sum()))
    values = np.empty(len(ranks), np.float32)
    passed = np.cumsum(totals).reshape(totals.shape) - totals  # the rank at which each row goes on

    def pick(image: Image) -> Work[None]:
        counts = yield from _segments(engine, image, channels)
        starts = (passed[rows(image)][..., None] + np.cumsum(counts, axis=3) - counts).ravel()
        passed[rows(image)] += counts.sum(axis=3)  # a scan takes each row from left to right
        segment = np.maximum(np.searchsorted(starts, ranks, side="right") - 1, 0)
        within = ranks - starts[segment]
        here = (within >= 0) & (within < counts.ravel()[segment])
        if here.any():
            layer, channel, row, column = np.unravel_index(segment[here], counts.shape)
            picks = np.stack(
                [column, row, layer * image.channels + channels.start + channel, within[here]], axis=1
            )
            table = engine.tables.texture(Table.of(picks))
            target = Part(range(1), Region(0, 0, WIDTH, -(-len(picks) // WIDTH)))
            found = yield from _run(engine, image, target, {"picks": table}, picks=True)
            values[here] = found.ravel()[: len(picks)]

    if len(ranks):
        yield from engine.scan(root, part, pick)
    return values


def _segments(engine: "Engine", image: Image, channels: range) -> Work[Ranks]:
    """The finite values in each (layer, channel, row, segment)."""
    region = image.part.region
    target = Part(range(len(image.planes)), Region(0, 0, -(-region.width // _SEGMENT), region.height))
    counts = yield from _run(engine, image, target, {}, picks=False)
    by_channel = counts.reshape(-1, image.channels, *counts.shape[1:3]).astype(np.int64)
    return by_channel[:, channels.start : channels.stop]


def _run(
    engine: "Engine", image: Image, part: Part, more: dict[str, object], *, picks: bool
) -> Work[NDArray[np.float32]]:
    target = Image.blank(engine.pool, part, 1, R32F)
    region = image.part.region
    uniforms = {
        "image": image.texture,
        "place": image.place,
        "region": tuple(region),
        "first_plane": image.planes.start,
    }
    shader = engine_shader("sample", PICKS=picks)
    yield from engine.passes.run(
        shader, uniforms | more, target, "statistics", "sample", _SEGMENT, image.fold
    )
    return target.read(engine.pool)
