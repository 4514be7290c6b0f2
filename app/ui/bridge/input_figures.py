"""Keeps sliders' spans, and defaults that come from the data, in step with each stage's input."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from floatscope.gl import INPUT, FloatscopeError, Step

from ..controls.scale import follows_input
from ..controls.throttle import Throttle
from ..document import Document
from .mailbox import Mailbox
from .renderer import Renderer

T = TypeVar("T")
_STREAM_MS = 1000  # between two spans, while only the values change


@dataclass
class _Query(Generic[T]):
    upstream: tuple[object, ...]  # all that the answer depends on
    future: Future[T]

    @property
    def answered(self) -> bool:
        """A failure is the frame's too, and that goes to the card."""
        future = self.future
        return (
            future.done() and not future.cancelled() and not isinstance(future.exception(), FloatscopeError)
        )

    @property
    def answer(self) -> T | None:
        return self.future.result() if self.answered else None


class InputFigures(QObject):
    found = Signal(int, object)  # a step's index, and the Figures of its input
    ranged = Signal(int, str, object)  # a step's index, a range parameter, and its RangeInput or None

    def __init__(self, document: Document, renderer: Renderer, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._renderer = document, renderer
        self._spans: dict[tuple[int, str], _Query[Any]] = {}  # by step, and range parameter if any
        self._defaults: _Query[tuple[Step, ...]] | None = None
        self._mailbox = Mailbox(self)
        for signal in (document.recipe_changed, document.inputs_changed, document.released):
            signal.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        self._sampled = document.edition, document.dataset  # whose values the spans are of
        self._resampling = Throttle(self._resample, _STREAM_MS, self)
        document.changed.connect(self._note_change)

    @property
    def busy(self) -> bool:
        """Whether a default is still to be stored in the recipe."""
        last, query = self._last_unsettled(), self._defaults
        failed = query and query.upstream == self._for_defaults() and query.future.done() and not query.answer
        return last >= 0 and not failed

    def _last_unsettled(self) -> int:
        steps = enumerate(self._document.recipe.steps)
        return max((index for index, step in steps if step.unsettled and not step.bypass), default=-1)

    def _note_change(self) -> None:
        edition, dataset = self._sampled
        if edition is not self._document.edition:
            self._sampled = self._document.edition, self._document.dataset
        elif dataset is not self._document.dataset:
            self._resampling.defer()

    def _resample(self) -> None:
        self._sampled = self._document.edition, self._document.dataset
        self._refresh()

    def _upstream(self, count: int) -> tuple[object, ...]:
        document = self._document
        recipe = document.recipe
        return document.inputs, recipe.align, recipe.mesh, recipe.steps[:count]

    def _for_defaults(self) -> tuple[object, ...]:
        return self._document.dataset, *self._upstream(self._last_unsettled() + 1)

    def _refresh(self) -> None:
        if self._document.dataset and not self._document.dragging:  # a drag has the engine to itself
            self._refresh_defaults()
            self._refresh_spans()

    def _refresh_defaults(self) -> None:
        document, count = self._document, self._last_unsettled() + 1
        assert document.dataset
        recipe = document.recipe
        if self._defaults and self._defaults.upstream != self._for_defaults():
            self._defaults.future.cancel()
            self._defaults = None
        if count and not self._defaults:
            future = self._renderer.settle(
                document.dataset, replace(recipe, steps=recipe.steps[:count]), document.inputs
            )
            self._defaults = _Query(self._for_defaults(), future)
            self._mailbox.when_done(future, self._refresh)
        if self._defaults and (settled := self._defaults.answer):
            document.amend(replace(recipe, steps=(*settled, *recipe.steps[count:])))

    def _refresh_spans(self) -> None:
        document, earlier, self._spans = self._document, self._spans, {}
        assert document.dataset
        subject, layer, inputs = (document.dataset, document.recipe), document.layer, document.inputs

        def asked(
            key: tuple[int, str], upstream: tuple[object, ...], ask: Callable[[], Future[T]]
        ) -> _Query[T]:
            upstream = self._sampled, *upstream
            if key in earlier and earlier[key].upstream == upstream:
                self._spans[key] = earlier.pop(key)
            else:
                self._spans[key] = _Query(upstream, ask())
                self._mailbox.when_done(self._spans[key].future, self._refresh)
            return self._spans[key]

        for index, step in enumerate(document.recipe.steps):
            if any(map(follows_input, step.stage.parameters.values())):
                ask = partial(self._renderer.slider_figures, *subject, index, layer, inputs)
                if figures := asked((index, ""), (*self._upstream(index), step.label(INPUT)), ask).answer:
                    self.found.emit(index, figures)
            for name in (one.name for one in step.stage.ranges if step.uses(one)):
                look = partial(self._renderer.range_input, *subject, index, name, layer, inputs)
                if (query := asked((index, name), self._upstream(index + 1), look)).answered:
                    self.ranged.emit(index, name, query.answer)
            if step.unsettled and not step.bypass and self.busy:
                break  # the inputs of later steps are about to change
        for stale in earlier.values():
            stale.future.cancel()
