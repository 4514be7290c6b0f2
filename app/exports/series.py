"""Pictures of one recipe with changing values, in one range: an animation's frames, or a sweep's cells."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from floatscope.gl import (
    SOURCE,
    Array,
    Engine,
    Node,
    Progress,
    Surface,
    Tap,
    Use,
    Wiring,
    Work,
    limits,
    spanning,
)

from ..recipe import Recipe
from ..recipe.tracks import Owner, with_value
from ..run.processor import Processor, between, selected
from .exported import Exported
from .pictures import Band, Drawing, Grade

Size = tuple[int, int]


class Series:
    """`vary` gives the recipe of each of `count` pictures, and changes only values of these `owners`.

    The range spans those of up to `samples` of them, evenly spread. With none, each has its own.
    """

    def __init__(
        self,
        base: Exported,
        vary: Callable[[Recipe, int], Recipe],
        count: int,
        owners: Collection[Owner],
        samples: int,
    ) -> None:
        self._base, self._vary, self.count, self._ranged = base, vary, count, bool(samples)
        surface = vary(base.recipe, 0).surface  # a sweep of the camera switches it on
        self._layer, self._use = base.one_layer(), Use(kept=_unchanged(base.plan.wiring, surface, owners))
        self._base = base.varied(base.recipe, self._use)
        self._sampled = np.unique(np.linspace(0, count - 1, samples or count).round().astype(int)).tolist()
        self._samples = [self._at(index) for index in self._sampled]
        self._last: Node | None = None
        if len({one.root.key for one in self._samples}) == 1 and not surface:
            base.note("All its pictures are alike: the result does not depend on what changes.")

    @property
    def own_size(self) -> Size:
        """That which holds any of the pictures."""
        widths, heights = zip(*(one.own_size for one in self._samples), strict=True)
        return max(widths), max(heights)

    @property
    def range_share(self) -> float:
        """Of the time."""
        ranged = self._ranged and limits.needs_values(self._base.recipe.display, self._base.root.descriptor)
        return len(self._samples) / (len(self._samples) + self.count) if ranged else 0.0

    def drawings(
        self, size: Callable[[int, int], Size], progress: Progress, indices: Iterable[int] | None = None
    ) -> Iterator[Drawing]:
        """`size` takes a picture's own to that which it gets. `progress` is for the range alone."""
        shared = self._common_grade(progress) if self._ranged else None
        for index in range(self.count) if indices is None else indices:
            one = self._at(index)
            node, grade = shared(one) if shared else one.graded(self._layers(one), lambda _: progress(1))
            drawing = one.drawing(node, grade, self._layer, one.region, size(*one.own_size))
            first, *rest = drawing.bands
            yield replace(drawing, bands=[partial(self._tidily, one.root, first), *rest])

    def _at(self, index: int) -> Exported:
        return self._base.varied(self._vary(self._base.recipe, index), self._use)

    def _layers(self, one: Exported) -> range:
        layer = selected(one.root.extent, self._layer).layers
        return one.ranged_layers(layer)

    def _common_grade(self, progress: Progress) -> Callable[[Exported], tuple[Node, Grade]]:
        processor = self._base.processor
        self._fix_ranges(lambda _: progress(0))
        distinct = list({one.root.key: one for one in self._samples}.values())
        found = []
        for index, one in enumerate(distinct):
            _, grade = one.graded(
                self._layers(one), between(progress, index / len(distinct), 1 / len(distinct))
            )
            found.append((grade.limits, one.root.encoding))
            processor.thread.call(partial(self._forget_last, one.root))
        last: tuple[object, Grade] | None = None

        def work(one: Exported, engine: Engine, _: Progress) -> Work[Grade]:
            common = spanning(engine, found, one.root.encoding)
            return Grade.of(engine, one.root, one.plan.paints(), one.recipe.display, common)

        def graded(one: Exported) -> tuple[Node, Grade]:
            nonlocal last
            key = one.root.encoding, one.root.extent.channels, [paint.step for paint in one.plan.paints()]
            if last is None or last[0] != key:
                last = key, processor.run(partial(work, one), lambda _: progress(1))
            return one.root, last[1]

        return graded

    def _fix_ranges(self, progress: Progress) -> None:
        """A step's own range gets numbers too where its input changes, or its paint would flicker."""
        base, every = self._base, [one.plan.ranges for one in self._samples]
        recipe = base.recipe
        for index, name in every[0]:
            distinct = {ends.key: ends for ranges in every if (ends := ranges.get((index, name)))}
            if len(distinct) > 1:
                found = np.array(
                    list(base.processor.each((one.true_values for one in distinct.values()), 1, progress))
                )
                span = np.fmin.reduce(found[:, 0]).item(), np.fmax.reduce(found[:, 1]).item()
                recipe = with_value(recipe, index, name, span) if np.isfinite(span).all() else recipe
        if recipe is not base.recipe:
            self._base = base.varied(recipe, self._use)
            self._samples = [self._at(index) for index in self._sampled]

    def _tidily(self, root: Node, band: Band, engine: Engine) -> Work[Array]:
        self._forget_last(root, engine)
        return band(engine)

    def _forget_last(self, root: Node, engine: Engine) -> None:
        """What only the picture before needed would otherwise fill the cache. A loop's earlier state stays,
        for it to go on from."""
        needed = {node.key[:2] for node in root.order()}
        for node in self._last.order() if self._last else ():
            if node.key[:2] not in needed:
                for key in engine.cache.states(node.key):
                    engine.cache.drop(key)
        self._last = root


def computed(
    processor: Processor, drawings: Iterable[Drawing], count: int, progress: Progress
) -> Iterator[tuple[Drawing, Iterator[Array]]]:
    """Each one's bands must be taken before the next. The engine works on while the caller has them."""
    ahead, behind = itertools.tee(drawings)
    done = 0
    bands = processor.each((band for one in ahead for band in one.bands), 1, lambda _: progress(done / count))
    for done, drawing in enumerate(behind):  # noqa: B007 (the progress reads it)
        yield drawing, itertools.islice(bands, len(drawing.bands))


def fitted(own: Size, largest: Size, frame: Size) -> Size:
    """The size of a picture within a frame that one of the `largest` size fills."""
    scale = min(largest[0] / own[0], largest[1] / own[1])
    width, height = (
        round(side * scale * room / most) for side, room, most in zip(own, frame, largest, strict=True)
    )
    return max(1, width), max(1, height)


def _unchanged(wiring: Wiring, surface: Surface | None, owners: Collection[Owner]) -> frozenset[Tap]:
    """The steps and sources that stay as they are, and are read for every picture."""
    if "mesh" in owners:
        return frozenset()
    read = set[Tap]()
    changing: set[Tap] = {owner for owner in owners if isinstance(owner, int)}
    for index, taps in enumerate(wiring.inputs):
        if index in changing or changing.intersection(taps.values()):
            changing.add(index)
            read.update(taps.values())
    if surface:
        read.add(wiring.labels.get(surface.heights, SOURCE))
    return frozenset({*read, wiring.result} - changing)
