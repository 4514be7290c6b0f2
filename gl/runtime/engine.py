"""Evaluates any part of a node, whole or in tiles. An engine belongs to one thread."""

from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from ..codegen.kernel import CUT_SHORT
from ..codegen.variants import Variants
from ..device import passes
from ..device.context import Device
from ..device.image import Image
from ..device.passes import Backend
from ..device.programs import Programs, ShaderError
from ..device.tables import Table, Tables
from ..device.textures import Pool
from ..device.timing import Meter
from ..errors import OutOfMemoryError, StepError
from ..geometry import Part
from ..graph import tiling
from ..graph.cache import Cache
from ..graph.nodes import Dispatch, Drawing, Held, Input, Node, Upload
from ..graph.source import Floats
from ..mesh.store import Store
from ..settings import Settings
from ..statistics.compute import ComputeStatistics
from ..statistics.figures import Statistics, Summary
from ..statistics.host import HostStatistics
from ..work import Work

Visit = Callable[[Image], Work[None] | None]
_Ahead = dict[tuple[Node, Part], Future[list[Floats]]]

_UPLOAD_SECONDS = 1e-9  # a pixel, for estimates


class Engine:
    def __init__(self, device: Device, settings: Settings) -> None:
        self.device = device
        self.cache = Cache()
        self.pool = Pool(device, device.info.memory, self.cache.evict)
        self.tables = Tables(self.pool)
        self.programs = Programs(device)
        self.meter = Meter(device)
        self.meshes = Store(device)
        self._counters = ComputeStatistics(device, self.programs, self.pool, self.tables, self.meter)
        self._summaries: OrderedDict[tuple[bytes, int], Summary] = OrderedDict()
        self._sized: tuple[object, tiling.TileSize] | None = None
        self._reader = ThreadPoolExecutor(1, thread_name_prefix="floatscope-read")
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Call it only while no work is open."""
        name = passes.choose(self.device, settings.backend)
        self.info = replace(self.device.info, backend=name, memory=settings.memory or self.device.info.memory)
        self.pool.budget, self.settings = self.info.memory, settings
        self.backend = Backend(self.device, self.programs, self.meter, compute=name == "compute")
        self._variants = Variants(self.backend, self.meter, self.info)
        self.statistics: Statistics = self._counters if name == "compute" else HostStatistics(self.pool)

    def trim(self) -> None:
        """Gives the driver back the memory that nothing is using."""
        self.pool.trim()
        self.meshes.trim()

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        self.cache.retain()
        for owner in (self._counters, self.meshes, self.meter, self.programs, self.pool, self.device):
            owner.close()

    def tile_size(self, root: Node, part: Part, grain: int = 1) -> tiling.TileSize:
        room = self.pool.budget // 2  # the other half is for what is made of the tiles
        asked = (root.key, part, grain, room, self.settings.tile)
        if self._sized is None or self._sized[0] != asked:
            self._sized = asked, tiling.tile_size(root, part, self.info, room, self.settings.tile, grain)
        return self._sized[1]

    def estimate(self, root: Node, part: Part) -> float:
        """The likely seconds for what is not in the cache."""
        seconds = 0.0
        for node, (layers, region) in tiling.needs(root, part, lambda *key: bool(self._find(*key))).items():
            values = region.area * len(layers) * node.extent.channels
            if isinstance(node, Drawing):
                seconds += self.meter.cost(node.pace, 16 * values)
                continue
            if not isinstance(node, Dispatch):
                seconds += values * _UPLOAD_SECONDS
                continue
            seconds += self._variants.cost(node, values)
            if node.statistics and (node.statistics.node.key, layers.start) not in self._summaries:
                counted = node.statistics.node
                seconds += self.estimate(counted, Part(layers, counted.whole.region))
        return seconds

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
        at_hand = isinstance(root, Held) and not self.info.software and not self.settings.tile
        tiles = deque([part] if at_hand else self.tile_size(root, part, grain).cut(part))
        done = 0
        ahead: _Ahead = {}
        while tiles:
            tile, image = tiles.popleft(), None
            current, ahead = ahead, self._read_ahead(root, tiles[0]) if tiles and done else {}
            try:
                image = self._find(root, tile) or (yield from self._evaluate(root, tile, current))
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
            done += tile.region.area * len(tile.layers)
            if progress:
                progress(done / (part.region.area * len(part.layers)))
            if tiles:
                yield

    def evaluate(self, root: Node, part: Part) -> Work[Image]:
        """`part` in one piece, which must fit."""
        return self._evaluate(root, part, {})

    def summary(self, root: Node, part: Part, channels: range) -> Work[Summary]:
        """In stored values."""
        total = Summary()

        def visit(image: Image) -> None:
            nonlocal total
            total = total.merged(self.statistics.summary(image, channels))

        yield from self.scan(root, part, visit)
        return total

    def _find(self, node: Node, part: Part) -> Image | None:
        return node.image.view(part) if isinstance(node, Held) else self.cache.find(node.key, part)

    def _read_ahead(self, root: Node, part: Part) -> _Ahead:
        parts = tiling.needs(root, part, lambda *key: bool(self._find(*key)))
        return {
            (node, need): self._reader.submit(list, node.layers(need))
            for node, need in parts.items()
            if isinstance(node, Upload)
        }

    def _evaluate(self, root: Node, part: Part, ahead: _Ahead) -> Work[Image]:
        images: dict[Node, Image] = {}

        def have(node: Node, part: Part) -> bool:
            if image := self._find(node, part):
                images[node] = image
            return image is not None

        parts = tiling.needs(root, part, have)
        figures: dict[Node, Table] = {}
        for node, need in parts.items():
            if isinstance(node, Dispatch) and node.statistics:
                figures[node] = yield from self._figures(node.statistics, need.layers)
        runs = self._variants.join(parts)
        readers = tiling.count_readers(runs.values())
        for node, run in runs.items():
            need = parts[node]
            target = Image.blank(self.pool, need, node.extent.channels, tiling.format_of(node))
            if isinstance(run, Upload):
                read = ahead.pop((node, need), None)
                for layer, values in zip(
                    need.layers, read.result() if read else run.layers(need), strict=True
                ):
                    target.write(self.pool, layer, values)
            elif isinstance(run, Drawing):
                yield from run.draw(self, target, [images[one.node] for one in run.inputs])
            elif isinstance(run, Dispatch):
                yield from self._dispatch(
                    run, [images[one.node] for one in run.inputs], target, figures.get(node)
                )
            images[node] = target
            if node.keep or node is root:
                self.device.check()  # it waits for the driver's thread, so only where a result leaves
            if node.keep:
                self.cache.add(node.key, target)
            for one in run.inputs:
                readers[one.node] -= 1
                if not readers[one.node]:
                    del images[one.node]
        if isinstance(root, (Dispatch, Drawing)) and root in parts:
            self.meter.pixels += part.region.area * len(part.layers)
        return images[root].view(part)

    def _figures(self, counted: Input, layers: range) -> Work[Table]:
        """Each layer's statistics, as engine/stage.glsl reads them."""
        node, entries = counted.node, []
        for layer in layers:
            key = (node.key, layer if node.extent.layers > 1 else 0)
            if key not in self._summaries:
                part = Part(range(key[1], key[1] + 1), node.whole.region)
                self._summaries[key] = yield from self.summary(
                    node, part, range(min(node.extent.channels, 3))
                )
                if len(self._summaries) > 20_000:
                    self._summaries.popitem(last=False)
            summary = self._summaries[key].mapped(*counted.mapping)
            entries += [
                (summary.minimum, summary.maximum, summary.mean, summary.std),
                (summary.count, 0, 0, 0),
            ]
        with np.errstate(over="ignore"):
            return Table.of(entries)

    def _dispatch(
        self, node: Dispatch, inputs: list[Image], target: Image, figures: Table | None
    ) -> Work[None]:
        uniforms, fold = dict(node.uniforms), 0
        for name, table in node.tables.items():
            uniforms[name] = self.tables.texture(table)
        for index, image in enumerate(inputs):
            uniforms[f"fs_slot{index}_image"], uniforms[f"fs_slot{index}_place"] = image.texture, image.place
            fold = fold or image.fold
        if figures:
            uniforms |= {
                "fs_statistics": self.tables.texture(figures),
                "fs_first_layer": target.part.layers.start,
            }
        shader, pace = self._variants.choose(node, fold)
        try:
            yield from self.backend.run(shader, uniforms, target, node.label, pace, node.taps, fold)
        except ShaderError as error:
            named = {line.file for line in error.lines}
            members = zip(node.steps, node.kernel.members, strict=True)
            index = next((step for step, one in members if one.stage.lines[-1].file in named), node.steps[0])
            raise StepError(str(error), index) from error
        if (
            self.info.software
            and shader.loops_freely
            and (target.read(self.pool).view(np.uint32) == CUT_SHORT).any()
        ):
            raise StepError(
                f"{node.label}: Its loops make more than 65,535 rounds for one pixel, "
                "where software OpenGL ends them. Split the work into passes, or use a GPU.",
                node.steps[0],
            )
