"""Runs a recipe over a dataset on an engine's thread, and hands back arrays: whole, or band by band."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

import numpy as np

from floatscope.gl import (
    SOURCE,
    Array,
    Engine,
    EngineThread,
    Extent,
    FloatscopeError,
    Node,
    Part,
    Plan,
    Progress,
    Region,
    Step,
    T,
    Work,
    input_plan,
    limits,
    materialise,
    read_values,
)

from ..data import sources
from ..data.dataset import Dataset

_BAND_BYTES = 2**26


def no_progress(share: float) -> None:
    pass


class Processor:
    """Its methods block, and may be called from any thread but the engine's.

    A `progress` is told the share that is done, and cancels by raising.
    """

    def __init__(self, thread: EngineThread, *, shares_sources: bool = False) -> None:
        self.thread, self._shares_sources = thread, shares_sources

    def plan(
        self,
        dataset: Dataset,
        steps: Sequence[Step],
        progress: Progress = no_progress,
        second: Dataset | None = None,
    ) -> Plan:
        """Its steps have numbers in place of the defaults that come from the data."""
        given = sources.named(dataset, second, shared=self._shares_sources)
        steps = list(steps)
        for index, step in enumerate(steps):
            if step.unsettled and not step.bypass:
                root = input_plan(given, steps, index).root()
                steps[index] = step.settled(self.run(partial(_figures, root), progress))
        return Plan(given, steps)

    def run(self, work: Callable[[Engine, Progress], Work[T]], progress: Progress = no_progress) -> T:
        """`progress` is called on this thread, with what the work last reported."""
        reported = [0.0]
        future = self.thread.submit(lambda engine: work(engine, lambda share: reported.__setitem__(0, share)))
        return _await(future, lambda: progress(reported[0]))

    def values(self, root: Node, part: Part, dtype: np.dtype[Any], progress: Progress = no_progress) -> Array:
        """True values, as (layer, row, column, channel)."""
        return self.run(lambda engine, report: read_values(engine, root, part, dtype, report), progress)

    def bands(
        self, work: Callable[[Engine, Part], Work[Array]], parts: Sequence[Part], progress: Progress
    ) -> Iterator[Array]:
        """The layers of each part in turn. The next part is computed while the caller writes this one."""

        def submit(part: Part) -> Future[Array]:
            return self.thread.submit(lambda engine: work(engine, part))

        future = submit(parts[0])
        try:
            for done in range(len(parts)):
                layers = _await(future, partial(progress, done / len(parts)))
                if done + 1 < len(parts):
                    future = submit(parts[done + 1])
                yield from layers
        finally:
            future.cancel()


def _await(future: Future[T], tick: Callable[[], None]) -> T:
    try:
        tick()
        while not wait([future], timeout=0.1).done:
            tick()
        return future.result()
    finally:
        future.cancel()


def _figures(root: Node, engine: Engine, progress: Progress) -> Work[dict[str, float]]:
    held = yield from materialise.hold(engine, root, root.whole, progress)
    return (yield from limits.input_figures(engine, held, root.whole))


def selected(extent: Extent, layer: int | None, region: Region | None = None) -> Part:
    if layer is not None and not 0 <= layer < extent.layers:
        layers = "only layer 0" if extent.layers == 1 else f"layers 0 to {extent.layers - 1}"
        raise FloatscopeError(f"There is no layer {layer}: the result has {layers}.")
    region = region.within(extent.region()) if region else extent.region()
    if not region.area:
        raise FloatscopeError("The region to export lies outside the image.")
    return Part(range(extent.layers) if layer is None else range(layer, layer + 1), region)


def is_untouched(dataset: Dataset, plan: Plan) -> bool:
    """Whether the result is the file's own values, so that float64 need not pass through float32."""
    return plan.wiring.result == SOURCE and not dataset.shot


def as_read(dataset: Dataset, part: Part) -> Iterator[Array]:
    left, top, right, bottom = part.region
    return (dataset.read(layer, slice(top, bottom, 1), slice(left, right, 1)) for layer in part.layers)


def cut_into_bands(part: Part, pixel_bytes: int, *, upwards: bool = False) -> list[Part]:
    """Full-width parts of bounded size, in the order in which a file is written."""
    region = part.region
    rows = max(1, _BAND_BYTES // (region.width * pixel_bytes))
    rows = rows // 256 * 256 or max(16, rows)  # whole tiles of a tiled input, where that can be afforded
    count = max(1, rows // region.height)
    regions = list(region.tiles(region.width, rows))[:: -1 if upwards else 1]
    starts = range(part.layers.start, part.layers.stop, count)
    return [
        Part(range(start, min(start + count, part.layers.stop)), band) for start in starts for band in regions
    ]
