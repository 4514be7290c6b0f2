"""Keeps sliders' spans, and defaults that come from the data, in step with each stage's input."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt, Signal

from floatscope.gl import FloatscopeError

from ...data.dataset import Dataset
from ...recipe import Recipe
from ..document import Document
from .mailbox import Mailbox

Measure = Callable[
    [Dataset, Recipe, int, int, Dataset | None], Future[dict[str, float]]
]  # Renderer.input_figures


@dataclass
class _Query:
    upstream: tuple[object, ...]  # all that the input depends on
    figures: Future[dict[str, float]]


class InputFigures(QObject):
    found = Signal(int, object)  # a step's index, and the Figures of its input

    def __init__(self, document: Document, measure: Measure, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._measure = document, measure
        self._queries: dict[int, _Query] = {}
        self._hopeless: set[int] = set()  # steps whose defaults cannot be found
        self._mailbox = Mailbox(self)
        document.recipe_changed.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        document.second_changed.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        document.released.connect(self._refresh, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Whether a default is still to be stored in the recipe."""
        steps = enumerate(self._document.recipe.steps)
        return any(step.unsettled and index not in self._hopeless for index, step in steps)

    def _refresh(self) -> None:
        document = self._document
        if document.dataset is None or document.dragging:  # a drag has the engine to itself
            return
        earlier, self._queries, self._hopeless = self._queries, {}, set()
        for index, step in enumerate(document.recipe.steps):
            if not any(one.auto or one.unit in ("data", "delta") for one in step.stage.parameters.values()):
                continue
            upstream = (
                document.dataset,
                document.second,
                document.recipe.mesh,
                document.recipe.steps[:index],
                step.input,
            )
            if index in earlier and earlier[index].upstream == upstream:
                query = earlier.pop(index)
            else:
                future = self._measure(
                    document.dataset, document.recipe, index, document.layer, document.second
                )
                query = _Query(upstream, future)
                self._mailbox.when_done(future, self._refresh)
            self._queries[index] = query
            if query.figures.done():
                self._use(index, query.figures)
        for stale in earlier.values():
            stale.figures.cancel()

    def _use(self, index: int, figures: Future[dict[str, float]]) -> None:
        recipe = self._document.recipe
        try:
            self.found.emit(index, figures.result())
            if recipe.steps[index].unsettled:
                self._document.amend(recipe.with_step(index, recipe.steps[index].settled(figures.result())))
        except (
            FloatscopeError,
            CancelledError,
        ):  # the frame fails in the same way, and that goes to the card
            self._hopeless.add(index)
