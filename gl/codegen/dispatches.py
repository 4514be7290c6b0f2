"""Makes the node for one dispatch: its kernels, uniforms, cache key and likely cost."""

import functools
import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..device.tables import Table
from ..geometry import PIXELS, Extent
from ..graph.arguments import Binding
from ..graph.nodes import Dispatch, Input
from ..graph.source import Encoding, Ground
from ..language.stage import Pass, Stage
from .kernel import PREVIOUS, Kernel, Member, Slot, prefix_of

MAX_UNROLLED = 400  # table entries; compile time grows faster than the gain
MIN_TILED = 5  # pixels in a neighbourhood that make shared memory worth its barrier


@dataclass(frozen=True)
class Call:
    """One pass of one step, connected to its inputs."""

    step: int
    binding: Binding
    function: Pass
    inputs: Mapping[str, Input]  # an image that is absent comes from the call before, in the same dispatch
    statistics: Input | None
    given: Extent | None  # of the stage's input, unless that comes from the call before
    iteration: tuple[int, int] = (0, 1)


def dispatch(
    calls: Sequence[Call], extent: Extent, level: int, encoding: Encoding, ground: Ground, *, hurry: bool
) -> Dispatch:
    inputs = tuple(dict.fromkeys(one for call in calls for one in call.inputs.values()))
    size, given = extent.region(level), calls[0].given or extent
    pixel_size = (ground.pixel_size[0] * 2**level, ground.pixel_size[1] * 2**level)
    first_row, row_step = map(math.radians, ground.latitude or (0, 0))
    uniforms: dict[str, Any] = {
        "image_size": (size.width, size.height),
        "layer_count": given.depth,
        "iteration": calls[0].iteration[0],
        "iterations": calls[0].iteration[1],
        "fs_ground": (*pixel_size, first_row, row_step * 2**level),
        "fs_stack": (given.stride, given.depth if extent.layers == given.layers else 1),
    }
    tables: dict[str, Table] = {}
    for position, call in enumerate(calls):
        for name, value in call.binding.values.items():
            if not isinstance(value, Table):
                uniforms[prefix_of(position) + name] = value
            elif not call.function.names.isdisjoint((name, f"{name}_at", f"{name}_count")):
                uniforms[f"{prefix_of(position)}{name}_count"] = len(value)
                tables[f"{prefix_of(position)}{name}_entries"] = value
    uniforms |= slot_uniforms(inputs)
    for one in inputs:
        one.node.keep |= one.halo is None  # every tile needs all of it

    slots = tuple(
        Slot(
            channels=one.node.extent.channels,
            around=any(
                read.around and call.inputs.get(read.image) == one
                for call in calls
                for read in call.function.reads
            ),
            far=one.halo is None or one.halo[0] >= size.width or one.halo[1] >= size.height or _regrids(one),
            mapped=one.mapping != (1, 0),
        )
        for one in inputs
    )
    members = tuple(_member(call, inputs, _switches(call.binding.stage)) for call in calls)
    kernel = Kernel(
        members, slots, extent.channels, ground.bottom_up, by_latitude=ground.latitude is not None
    )
    entries = sum(map(len, tables.values()))
    special = None
    if any(slot.around for slot in slots) and entries <= MAX_UNROLLED:
        fixed_size = pixel_size if tables and "pixel_size" in calls[0].function.names else None
        special = replace(_specialised(kernel, calls[0], inputs, fixed_size), brief=hurry)

    cells = calls[0].binding.cells(calls[0].function)
    identity = (
        [(member.stage.digest, member.function.name, member.slots) for member in members],
        uniforms,
        [table.digest for table in tables.values()],
        [(one.node.key, one.halo) for one in inputs],
        calls[0].statistics and (calls[0].statistics.node.key, calls[0].statistics.mapping),
        (
            extent.stack,
            extent.channels,
            cells,
            encoding.offset,
            encoding.scale,
            kernel.by_latitude,
            kernel.bottom_up,
        ),
    )
    reach = max(
        (given.depth if isinstance(one.along, str) else 2 * one.along + 1 for one in inputs), default=1
    )
    counts = [
        value
        for call in calls
        for name, value in call.binding.values.items()
        if isinstance(value, int) and name not in _structure(call.binding.stage)
    ]
    return Dispatch(
        key=hashlib.blake2b(repr(identity).encode(), digest_size=16).digest() + bytes([level]),
        extent=extent,
        level=level,
        encoding=encoding,
        cells=cells,
        inputs=inputs,
        label=" + ".join(_label(call) for call in calls),
        steps=tuple(call.step for call in calls),
        kernel=kernel,
        special=special,
        hurry=hurry,
        uniforms=uniforms,
        tables=tables,
        statistics=calls[0].statistics,
        pace=(*((member.stage.digest, member.function.name) for member in members), *counts),
        taps=4 + (entries or max(map(_window, inputs), default=1) * reach),
    )


def slot_uniforms(inputs: Sequence[Input]) -> dict[str, Any]:
    return {
        f"fs_slot{index}_{name}": value
        for index, one in enumerate(inputs)
        for name, value in (
            ("map", one.mapping),
            ("layered", int(one.node.extent.layers > 1)),
            ("bounds", one.node.whole.region[2:]),
        )
    }


def _regrids(one: Input) -> bool:
    return one.reader != PIXELS or one.node.cells != PIXELS


def _window(one: Input) -> int:
    """At most how many of an input's cells one value reads."""
    x, y = one.halo or (2, 2)
    (width, height, _), own = one.reader, one.node.cells
    return -(-(width + 2 * x) // own.width) * -(-(height + 2 * y) // own.height)


def _label(call: Call) -> str:
    name = call.binding.stage.name
    return name if call.function.name == "process" else f"{name} ({call.function.name})"


def _member(call: Call, inputs: tuple[Input, ...], constants: frozenset[str]) -> Member:
    images = dict.fromkeys([*(read.image for read in call.function.reads), *call.inputs])
    slots = tuple(
        (image, inputs.index(call.inputs[image]) if image in call.inputs else PREVIOUS) for image in images
    )
    values = tuple((name, value) for name, value in call.binding.values.items() if name in constants)
    return Member(call.binding.stage, call.function, slots, values)


def _specialised(
    kernel: Kernel, call: Call, inputs: tuple[Input, ...], pixel_size: tuple[float, float] | None
) -> Kernel:
    """With the neighbourhood compiled in, loops unroll and offsets into shared memory are constants."""
    stage = call.binding.stage
    used = {name for name in _structure(stage) if name in call.function.names}
    member = _member(call, inputs, _switches(stage) | used)
    colour = call.function.sees_colour

    def tile(one: Input) -> tuple[int, int] | None:
        wide = _window(one) >= MIN_TILED and not _regrids(one)
        return (
            one.halo
            if wide and not one.along and not (colour and kernel.channels * one.node.extent.channels > 1)
            else None
        )

    slots = tuple(replace(slot, tile=tile(one)) for slot, one in zip(kernel.slots, inputs, strict=True))
    return replace(kernel, members=(member, *kernel.members[1:]), slots=slots, pixel_size=pixel_size)


@functools.lru_cache(maxsize=256)
def _switches(stage: Stage) -> frozenset[str]:
    """Always compiled in: they change by a click, never by a drag, and software GL runs every branch."""
    return frozenset(one.name for one in stage.parameters.values() if one.kind in ("bool", "choice"))


@functools.lru_cache(maxsize=256)
def _structure(stage: Stage) -> frozenset[str]:
    """The tables, and the values that shape the neighbourhood."""
    names = {name for one in stage.passes if one.halo for name in one.halo.names}
    for derived in reversed(stage.derived):
        if derived.table or derived.name in names:
            names |= {derived.name, *derived.formula.names}
    for derived in stage.derived:
        if derived.formula.names <= names:
            names.add(derived.name)
    return frozenset(names)
