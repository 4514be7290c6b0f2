"""Evaluates any part of a node, whole or in tiles. An engine belongs to one thread."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from ..device import passes
from ..device.context import Device
from ..device.exchange import Exchange
from ..device.image import Image
from ..device.pool import Pool
from ..device.programs import Programs
from ..device.slicing import Slicer
from ..device.tables import Tables
from ..device.timing import Meter
from ..errors import OutOfMemoryError
from ..geometry import Part
from ..graph import tiling
from ..graph.cache import Cache
from ..graph.nodes import Given, Input, Node, Numbers, Resolve, S, State, Task
from ..graph.summary import Summary
from ..objects.compute import ComputeObjects
from ..objects.host import HostObjects
from ..objects.sums import Objects
from ..ranges import Range
from ..settings import Settings
from ..statistics.compute import ComputeStatistics
from ..statistics.figures import Statistics
from ..statistics.host import HostStatistics
from ..work import T, Work
from . import ends, levels
from .accounts import charged, preparing, reporting
from .schedule import schedule

Visit = Callable[[Image], Work[None] | None]


class Engine:
    """It is the `Context` in which nodes run, and graph/nodes.py describes those of its methods."""

    def __init__(self, device: Device, settings: Settings) -> None:
        self.device = device
        self.cache = Cache()
        self.pool = Pool(device, device.info.memory, self._evict)
        self.tables = Tables(self.pool)
        self.meter = Meter(device)
        self.programs = Programs(device, self.meter)
        self.slicer = Slicer(device, self.meter)
        self.passes = passes.Passes(device, self.programs, self.slicer, self.pool)
        self.exchange = Exchange(device, self.pool, self.programs)
        self._states: dict[type[State], Any] = {}
        self._schedules = WeakKeyDictionary[Node, Node | None]()  # None where the root is its own
        self._sized: tuple[object, list[Part]] | None = None
        self._reader = ThreadPoolExecutor(1, thread_name_prefix="floatscope-read")
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Call it only while no work is open."""
        name = passes.choose(self.device, settings.backend)
        self.info = replace(self.device.info, backend=name, memory=settings.memory or self.device.info.memory)
        self.pool.budget, self.settings, self.passes.compute = self.info.memory, settings, name == "compute"
        self.statistics: Statistics = HostStatistics(self.pool, self.meter)
        self.objects: Objects = HostObjects(self.pool, self.meter)
        if self.passes.compute:
            self.objects = ComputeObjects(self.device, self.programs, self.pool, self.meter)
            self.statistics = ComputeStatistics(
                self.device, self.programs, self.pool, self.tables, self.meter
            )

    def state(self, kind: type[S]) -> S:
        if kind not in self._states:
            self._states[kind] = kind(self)
        state: S = self._states[kind]
        return state

    def trim(self) -> None:
        """Gives the driver back the memory that nothing is using."""
        for state in self._states.values():
            state.trim()
        self.pool.trim()

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        self.cache.retain()
        for owner in (*self._states.values(), self.meter, self.programs, self.pool, self.device):
            owner.close()

    def scan(
        self,
        root: Node,
        part: Part,
        visit: Visit,
        *,
        grain: int = 1,
        repeatable: bool = False,
        progress: Callable[[float], None] | None = None,
    ) -> Work[None]:
        """Visits all of `part` once, in tiles whose sides are multiples of `grain` but at its far edges.

        A tile for which the device has no memory is split. That includes the visit, if it is `repeatable`.
        """
        tiles, done = deque(self.tiles(root, part, grain)), 0
        ahead: dict[tuple[Node, Part], Node] = {}
        while tiles:
            tile, image = tiles.popleft(), None
            try:
                image = root.image.view(tile) if root.image else self.cache.find(root.key, tile)
                if image is None:
                    tasks = self.tasks(root, tile, self.resolve)
                    tasks = [_preferring(ahead, task) for task in tasks] if ahead else tasks
                    ahead = self._start(root, tiles[0], tasks) if tiles and done else {}
                    work = self._tile(tasks, tile)
                    if progress:
                        work = reporting(self, tasks, work, partial(_within, progress, done, tile, part))
                    image = yield from work
                yield from visit(image) or ()
            except OutOfMemoryError:
                smaller = tiling.TileSize(tile.region.width, tile.region.height, len(tile.layers)).smaller(
                    grain
                )
                if smaller is None or (image and not repeatable):
                    raise
                self.cache.retain()
                self.trim()
                tiles.extendleft(reversed(smaller.cut(tile)))
                continue
            del image
            done += tile.pixels
            if progress:
                progress(done / part.pixels)
            if tiles:
                yield

    def tiles(self, root: Node, part: Part, grain: int = 1) -> Sequence[Part]:
        if root.image and not self.info.software and not self.settings.tile:
            return [part]
        room = self.pool.budget // 2  # the other half is for what is made of the tiles
        asked = (root.key, part, grain, room, self.settings)
        if self._sized is None or self._sized[0] != asked:
            size = tiling.tile_size(self, self._scheduled(root), part, room, grain)
            # What several layers share then stays in the cache for as long as it is needed.
            self._sized = asked, size.cut(part, columns=tiling.crosses_layers(root))
        return self._sized[1]

    def resolve(self, node: Node, part: Part) -> Node:
        if image := self.cache.find(node.key, part):
            return node.held_in(image)
        return node.resumed(self.cache, part)

    def tasks(self, root: Node, part: Part, resolve: Resolve) -> list[Task]:
        return tiling.needs(self._scheduled(root), part, resolve)

    def perform(self, tasks: list[Task], into: Image | None = None) -> Work[Image]:
        # First, while no image takes up room: numbers may need a scan of their own.
        for task in tasks:
            for numbers in task.runner.numbers:
                for layer in task.part.layers:
                    yield from preparing(self.meter, task, self.numbers(numbers, layer))
        images: dict[Node, list[Image]] = {}
        last_readers = tiling.last_readers(tasks)
        for task in tasks:
            node, runner, part, keep = task
            if runner.image:
                image = runner.image
            else:
                image = (task is tasks[-1] and into) or Image.blank(
                    self.pool, part, node.extent.channels, node.format
                )
                given = [_covering(images[one.node], one, part) for one in runner.inputs]
                work = charged(self.meter, task, tasks, runner.run(self, image, given))
                del given  # or the inputs' textures would outlast their last reader
                yield from work
                if keep:
                    self.device.check()  # it waits for the driver's thread, so only where a result leaves
                    self.cache.add(node.key, image)
            images.setdefault(node, []).append(image)
            for one in runner.inputs:
                if last_readers[one.node] is task:
                    images.pop(one.node, None)
        return image

    def estimate(self, root: Node, part: Part) -> float:
        seconds = 0.0
        for _, runner, own, _ in self.tasks(root, part, self.resolve):
            seconds += runner.cost(self, own)
            for numbers in runner.numbers:
                if self.cache.find_numbers(numbers.key, own.layers.start) is None:
                    seconds += numbers.cost(self, own.layers.start) * len(own.layers)
        return seconds

    def numbers(self, node: Numbers[T], index: Hashable) -> Work[T]:
        found: T | None = self.cache.find_numbers(node.key, index)
        if found is None:
            found = yield from node.compute(self, index)
            self.cache.add_numbers(node.key, index, found, bulky=node.bulky)
        return found

    def summary(self, root: Node, part: Part, channels: range) -> Work[Summary]:
        total = Summary()

        def visit(image: Image) -> None:
            nonlocal total
            total = total.merged(self.statistics.summary(image, channels))

        yield from self.scan(root, part, visit)
        return total

    def ends(self, root: Node, part: Part, channels: range, wanted: Range) -> Work[tuple[float, float]]:
        return ends.read(self, (yield from ends.find(self, root, part, channels, wanted)))

    def level(self, root: Node, part: Part, method: str) -> Work[float]:
        return levels.find(self, root, part, method)

    def _scheduled(self, root: Node) -> Node:
        if not root.inputs and not root.computes:
            return root
        try:
            return self._schedules[root] or root
        except KeyError:
            scheduled = schedule(root)
            self._schedules[root] = None if scheduled is root else scheduled
            return scheduled

    def _tile(self, tasks: list[Task], part: Part) -> Work[Image]:
        """It empties `tasks`, which would keep cached images from being evicted during the visit."""
        image, last = (yield from self.perform(tasks)), tasks[-1]
        tasks.clear()
        if not last.keep:
            self.device.check()
        if last.runner.computes:
            self.meter.pixels += part.pixels
        return image.view(part)

    def _start(self, root: Node, part: Part, before: list[Task]) -> dict[tuple[Node, Part], Node]:
        """Reads a tile's sources while the tasks of the tile `before` it are performed."""

        def resolve(node: Node, part: Part) -> Node:
            if any(task.keep and task.node is node and task.part.contains(part) for task in before):
                return Given(key=node.key, descriptor=node.descriptor)
            return self.resolve(node, part)

        leaves = (
            task
            for task in self.tasks(root, part, resolve)
            if task.runner is task.node and not task.node.inputs
        )
        return {(task.node, task.part): task.node.started(self._reader, task.part) for task in leaves}

    def _evict(self) -> bool:
        return (
            self.tables.evict() or self.cache.evict() or any(state.evict() for state in self._states.values())
        )


def _within(progress: Callable[[float], None], done: int, tile: Part, part: Part, share: float) -> None:
    progress((done + share * tile.pixels) / part.pixels)


def _preferring(started: dict[tuple[Node, Part], Node], task: Task) -> Task:
    runner = started.pop((task.node, task.part), None)
    return task._replace(runner=runner) if runner and task.runner is task.node else task


def _covering(images: list[Image], one: Input, part: Part) -> Image:
    if len(images) == 1:
        return images[0]
    needed = one.needed(part)
    return next(image for image in images if image.part.contains(needed))
