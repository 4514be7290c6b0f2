"""Keeps each card told of its input's axes and channels."""

from PySide6.QtCore import QObject, Signal

from floatscope.gl import Descriptor, step_inputs

from ...data.inputs import named_sources
from ...run.processor import Processor
from ..controls.throttle import Throttle
from ..document import Document
from .inquiry import Check, Inquiry

_REST_MS = 100


class StepInputs(QObject):
    found = Signal(object)  # the Descriptors, by the step's position

    def __init__(self, document: Document, processor: Processor, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._processor = document, processor
        self._inquiry: Inquiry[dict[int, Descriptor]] = Inquiry(self)
        self._inquiry.changed.connect(self._tell)
        self._asking = Throttle(self._ask, _REST_MS, self)
        self._waiting = False
        for signal in (document.changed, document.released):
            signal.connect(self._note_change)

    @property
    def busy(self) -> bool:
        return self._waiting or not self._inquiry.current

    def _note_change(self) -> None:
        if not self._document.dragging:  # a drag has the engine to itself
            self._waiting = True
            self._asking.request()

    def _ask(self) -> None:
        document, self._waiting = self._document, False
        dataset, inputs, recipe = document.dataset, document.inputs, document.recipe

        def work(check: Check) -> dict[int, Descriptor]:
            assert dataset
            sources = named_sources(dataset.viewed(recipe.mesh), inputs, recipe.align, shared=True)
            return self._processor.run(lambda *_: step_inputs(sources, recipe.steps), lambda _: check())

        question = document.edition, inputs, recipe.align, recipe.mesh, recipe.steps
        self._inquiry.ask(question if dataset and recipe.steps else None, work)
        self._tell()  # the answer may have come while a change of something else was waiting

    def _tell(self) -> None:
        if not (self.busy or self._document.dragging):
            self.found.emit(self._inquiry.answer or {})
