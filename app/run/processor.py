"""Runs a recipe over a dataset on an engine's thread, and hands back arrays: whole, or band by band."""

import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from functools import partial

import numpy as np

from floatscope.gl import (
    BATCH,
    Array,
    CancelledError,
    Engine,
    EngineThread,
    Extent,
    FloatscopeError,
    Node,
    Part,
    Plan,
    Progress,
    Region,
    Source,
    Step,
    T,
    Use,
    Work,
    read_values,
    settle,
)

from ..data.dataset import Content
from ..data.inputs import NO_INPUTS, Inputs, named_sources
from ..recipe.rewiring import dataset_labels

_BAND_BYTES = 2**26


def no_progress(share: float) -> None:
    pass


def between(progress: Progress, start: float, length: float) -> Progress:
    """For a piece of work that is this stretch of the whole."""
    return lambda share: progress(start + length * share)


def check_program() -> None:
    """Raises once Ctrl+C has ended a script, whose exit would otherwise wait for other threads' work."""
    exiting = getattr(threading, "_SHUTTING_DOWN", False)  # an interactive shell lives on after Ctrl+C
    if exiting and isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        raise CancelledError("Interrupted.")


class Processor:
    """Its methods block, and may be called from any thread but the engine's.

    A `progress` is told the share that is done, and cancels by raising.
    """

    def __init__(self, thread: EngineThread, *, shares_sources: bool = False) -> None:
        self.thread, self._shares_sources = thread, shares_sources

    def plan(
        self,
        dataset: Content,
        steps: Sequence[Step],
        progress: Progress = no_progress,
        inputs: Inputs = NO_INPUTS,
        align: str = "",
        use: Use = BATCH,
    ) -> Plan:
        """Its steps have numbers in place of the defaults that come from the data."""
        expected = dataset_labels(tuple(steps))  # a step that the result does not need may lack its input
        sources = named_sources(dataset, inputs, align, shared=self._shares_sources, expected=expected)
        return self.planned(sources, steps, progress, use)

    def planned(
        self,
        sources: Mapping[str, Source],
        steps: Sequence[Step],
        progress: Progress = no_progress,
        use: Use = BATCH,
    ) -> Plan:
        if any(step.unsettled for step in steps):
            steps = self.run(lambda engine, report: settle(engine, sources, steps, use, report), progress)
        return Plan(sources, steps, use)

    def result(self, plan: Plan) -> Node:
        """The node through which this processor gets a plan's result."""
        return plan.result

    def run(self, work: Callable[[Engine, Progress], Work[T]], progress: Progress = no_progress) -> T:
        """`progress` is called on this thread, with what the work last reported."""
        reported = [0.0]
        future = self.thread.submit(lambda engine: work(engine, lambda share: reported.__setitem__(0, share)))
        return _await(future, lambda: progress(reported[0]))

    def values(self, root: Node, part: Part, progress: Progress = no_progress) -> Array:
        """True values, as (layer, row, column, channel)."""
        if read := root.verbatim():
            progress(0)
            return np.stack([read(layer, part.region) for layer in part.layers])
        return self.run(lambda engine, report: read_values(engine, root, part, report), progress)

    def bands(
        self, work: Callable[[Engine, Part], Work[Array]], parts: Sequence[Part], progress: Progress
    ) -> Iterator[Array]:
        """The layers of each part in turn."""

        def of(part: Part) -> Callable[[Engine], Work[Array]]:
            return lambda engine: work(engine, part)

        for layers in self.each(map(of, parts), len(parts), progress):
            yield from layers

    def each(
        self, works: Iterable[Callable[[Engine], Work[T]]], count: int, progress: Progress
    ) -> Iterator[T]:
        """The results of `count` pieces of work, in order. The next is computed while the caller has one."""
        works = iter(works)
        future = next(map(self.thread.submit, works), None)
        try:
            for done in itertools.count():
                if future is None:
                    return
                following = next(works, None)  # making it may take time, in which the engine works
                result = _await(future, partial(progress, done / count))
                future = self.thread.submit(following) if following else None
                yield result
        finally:
            if future:
                future.cancel()


def _await(future: Future[T], tick: Callable[[], None]) -> T:
    try:
        tick()
        while not wait([future], timeout=0.1).done:
            check_program()
            tick()
        return future.result()
    finally:
        future.cancel()


def selected(extent: Extent, layer: int | None, region: Region | None = None) -> Part:
    if layer is not None and not 0 <= layer < extent.layers:
        layers = "only layer 0" if extent.layers == 1 else f"layers 0 to {extent.layers - 1}"
        raise FloatscopeError(f"There is no layer {layer}: the result has {layers}.")
    region = region.within(extent.region()) if region else extent.region()
    if not region.area:
        raise FloatscopeError("The region to export lies outside the image.")
    return Part(range(extent.layers) if layer is None else range(layer, layer + 1), region)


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
