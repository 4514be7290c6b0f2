"""What a part needs of each node, and how large a tile can therefore be."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import FloatscopeError, StepError
from ..geometry import Part, Region
from .footprints import OWN_LAYERS
from .nodes import Context, Given, Node, Resolve, Task

SMALLEST = 16  # the side below which a tile is not split for memory's sake
_SOFTWARE_PIXELS = 2**20  # with more, clearing a texture or counting its values holds up a window
# A tile of up to this many pixels is still not halved where its halo would multiply the work by this factor.
_WIDE_HALO_PIXELS, _REPEATED = 2**22, 1.05


class TileSize(NamedTuple):
    width: int
    height: int
    layers: int

    def cut(self, part: Part, *, columns: bool = False) -> list[Part]:
        """Layer after layer, or with `columns` through all layers of one region before the next."""
        layers, region = part
        if self == (region.width, region.height, len(layers)):
            return [part]
        runs = [layers[start : start + self.layers] for start in range(0, len(layers), self.layers)]
        regions = list(region.tiles(self.width, self.height))
        if columns:
            return [Part(run, tile) for tile in regions for run in runs]
        return [Part(run, tile) for run in runs for tile in regions]

    def smaller(self, grain: int = 1, *, layers_first: bool = True, coarseness: int = 1) -> "TileSize | None":
        """About half of this, with sides that are multiples of `grain`."""
        side = max(self.width, self.height)
        splits = side > max(SMALLEST // coarseness, grain)
        if self.layers > 1 and (layers_first or not splits):
            return self._replace(layers=-(-self.layers // 2))
        if not splits:
            return None
        half = 1 << ((side - 1).bit_length() - 1)
        return self._replace(height=half) if self.height >= self.width else self._replace(width=half)


def needs(root: Node, part: Part, resolve: Resolve = lambda node, _: node) -> list[Task]:
    """The tasks that give `part`, inputs first. A node has several if its readers want parts far apart."""
    wanted: dict[Node, list[tuple[Part, bool]]] = {root: [(part, False)]}
    tasks = []
    for node in reversed(root.order()):
        parts = wanted.get(node, ())
        for own, shared in _merged(parts) if len(parts) > 1 else parts:
            runner, keep = resolve(node, own), shared or node.keep
            own = own if runner.image else runner.covering(own, kept=keep)
            tasks.append(Task(node, runner, own, keep))
            for given, needed, shared_input in runner.read_for(own) if runner.inputs else ():
                wanted.setdefault(given, []).append((needed, shared_input))
    return tasks[::-1]


def _merged(wanted: Sequence[tuple[Part, bool]]) -> Sequence[tuple[Part, bool]]:
    merged: list[tuple[Part, bool]] = []
    for part, shared in sorted(wanted, key=lambda one: one[0].layers.start):
        near = next((index for index, (one, _) in enumerate(merged) if _adjoin(one, part)), None)
        if near is None:
            merged.append((part, shared))
        else:
            merged[near] = merged[near][0].joined(part), shared or merged[near][1]
    return merged


def _adjoin(first: Part, later: Part) -> bool:
    """Whether to compute both as one: their layers meet, and little lies between their regions."""
    a, b = first.region, later.region
    return later.layers.start <= first.layers.stop and a.joined(b).area <= 2 * (a.area + b.area)


def last_readers(tasks: Sequence[Task]) -> dict[Node, Task]:
    """For each input, the task after which its images can go."""
    return {one.node: task for task in tasks for one in task.runner.inputs}


def size(task: Task) -> int:
    """The bytes that its result adds to the device."""
    if isinstance(task.runner, Given):
        return 0
    return task.part.pixels * task.node.extent.channels * task.node.format.bytes


def peak(context: Context, tasks: Sequence[Task]) -> int:
    """The most bytes that the tasks hold at once."""
    last, most = last_readers(tasks), 0
    held: dict[Node, int] = {}
    for task in tasks:
        held[task.node] = held.get(task.node, 0) + size(task)
        most = max(most, sum(held.values()) + task.runner.scratch(context, task.part))
        for one in task.runner.inputs:
            if last[one.node] is task:
                held.pop(one.node, None)
    return most


def crosses_layers(root: Node) -> bool:
    """Whether a layer of the result needs other layers than its own."""
    return any(one.along != OWN_LAYERS for node in root.order() for one in node.inputs)


def tile_size(context: Context, root: Node, part: Part, room: int, grain: int = 1) -> TileSize:
    """The largest tile whose work fits the device's limits and `room` bytes. `grain` is a power of two."""
    info, longest = context.info, context.settings.tile
    side = -(-longest // grain) * grain if longest else max(part.region.width, part.region.height)
    layers = min(len(part.layers), max(1, info.max_layers // root.extent.channels))
    tile = TileSize(min(side, part.region.width), min(side, part.region.height), layers)
    across = crosses_layers(root)

    def halved(tile: TileSize) -> TileSize | None:
        layers_first = not across or tile.width * tile.height <= 2**16
        return tile.smaller(grain, layers_first=layers_first, coarseness=root.coarseness)

    def work(tile: TileSize) -> float:
        """For each of its pixels."""
        return sum(task.part.pixels for task in needs(root, _central(root, part, tile))) / math.prod(tile)

    while info.software and (pixels := math.prod(tile) * root.coarseness**2) > _SOFTWARE_PIXELS:
        smaller = halved(tile)
        if smaller is None or (pixels <= _WIDE_HALO_PIXELS and work(smaller) > _REPEATED * work(tile)):
            break
        tile = smaller
    most_layers = tile.layers
    while excess := _excess(context, tasks := needs(root, _central(root, part, tile)), room):
        smaller = halved(tile)
        if smaller is None:
            raise _refusal(tasks, excess)
        tile = smaller
    # Where a tile needs other layers anyway, giving up its own saved little, and they may fit again.
    while across and tile.layers < most_layers:
        deeper = tile._replace(layers=min(2 * tile.layers, most_layers))
        if _excess(context, needs(root, _central(root, part, deeper)), room):
            break
        tile = deeper
    return tile


def _central(root: Node, part: Part, size: TileSize) -> Part:
    """A tile whose halo the image's edges cut the least."""
    if size == (part.region.width, part.region.height, len(part.layers)):
        return part
    whole = root.whole
    left, top = (whole.region.width - size.width) // 2, (whole.region.height - size.height) // 2
    first = (len(whole.layers) - size.layers) // 2
    return Part(range(first, first + size.layers), Region(left, top, left + size.width, top + size.height))


def _excess(context: Context, tasks: Sequence[Task], room: int) -> str:
    """What the tasks need that there is not, or nothing."""
    side = 0
    for task in filter(size, tasks):
        layers, region = task.part
        folds = -(-len(layers) * task.node.extent.channels // context.info.max_layers)
        side = max(side, region.width, region.height * folds)
    return shortage(context, peak(context, tasks), room, side)


def shortage(context: Context, needed: int, room: int, side: int) -> str:
    """The same for work that needs so many bytes, and a texture with a side of this length."""
    info = context.info
    if side > info.max_size:
        return f"more than the {info.max_size:,} pixels a side that {info.name} can hold"
    if needed > room:
        budget = context.pool.budget / 2**20  # of which `room` is a share
        return (
            f"more GPU memory than there is: about {math.ceil(budget * needed / room):,} MiB, against "
            f"{budget:,.0f}. Raise --gpu-memory, or make the image or its reach smaller"
        )
    return ""


def _refusal(tasks: Sequence[Task], excess: str) -> FloatscopeError:
    """Blames the step that reads the most for one pixel."""
    pixel = Part(range(1), Region(0, 0, 1, 1))
    steps = [(task.node, task.node.blame) for task in tasks if task.node.blame]
    for node, blame in steps:
        if node.covering(pixel, kept=False) != pixel:
            kind = "A stage that carries on" if node.key.rounds else "It"
            return StepError(
                f"{blame.stage}: {kind} takes the whole image at once, which needs {excess}.", blame.step
            )
    if not steps:
        return FloatscopeError(f"Even one small tile needs {excess}.")
    _, blame = max(
        steps, key=lambda step: max((one.needed(pixel).pixels for one in step[0].inputs), default=0)
    )
    return StepError(f"{blame.stage}: Even for one small tile it needs {excess}.", blame.step)
