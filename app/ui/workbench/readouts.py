"""What shaders leave in their buffers, as text for their cards."""

from concurrent.futures import Future
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from floatscope.gl.engine import Engine
from floatscope.gl.frame import Request
from floatscope.gl.language.storage import Array
from floatscope.gl.plan import Plan
from floatscope.gl.work import Work
from floatscope.ui.document import Document
from floatscope.ui.renderer import Renderer

_MOST = 16  # numbers of one member that are shown


class Readouts(QObject):
    """Figures come from the full resolution alone, and are withdrawn as soon as they are out of date."""

    found = Signal(object)  # text, by the step's index
    _answered = Signal()

    def __init__(self, document: Document, renderer: Renderer, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._renderer = document, renderer
        self._subject: object = None
        self._texts: dict[int, str] = {}
        self._reading: Future[dict[int, str]] | None = None
        self._answered.connect(self._show, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._withdraw)
        renderer.settled.connect(self._read)

    @property
    def busy(self) -> bool:
        return self._reading is not None

    def _current(self) -> object:
        return self._document.dataset, self._document.recipe.steps, self._document.layer

    def _withdraw(self) -> None:
        if self._subject is None or self._subject == self._current():
            return
        if self._reading:
            self._reading.cancel()
        self._subject = self._reading = None
        # The rows stay, so that a slider further down does not move while it is dragged.
        steps = self._document.recipe.steps
        self._texts = {
            index: "\n".join(f"{line.partition(' = ')[0]} = …" for line in text.split("\n"))
            for index, text in self._texts.items()
            if index < len(steps) and steps[index].stage.plain and not steps[index].bypass
        }
        self.found.emit(self._texts)

    def _read(self, request: Request) -> None:
        if self._subject is not None or (request.token[0], request.steps, request.layer) != self._current():
            return
        if self._texts or any(step.stage.plain and step.stage.plain.blocks for step in request.steps):
            self._subject = self._current()
            self._reading = self._renderer.processor.thread.submit(lambda engine: _texts(engine, request))
            self._reading.add_done_callback(self._notify)

    def _notify(self, _: object) -> None:
        with suppress(RuntimeError):  # the window has gone
            self._answered.emit()

    def _show(self) -> None:
        if self._reading and self._reading.done():
            reading, self._reading = self._reading, None
            self._texts = (
                {} if reading.exception() else reading.result()
            )  # the picture fails alike, and says why
            self.found.emit(self._texts)


def _texts(engine: Engine, request: Request) -> Work[dict[int, str]]:
    plan, texts = Plan(request.sources, request.steps, live=True), {}
    result = plan.root().extent
    layer = min(request.layer, result.layers - 1)
    for index, node in plan.buffered.items():
        # Where a later stage joins the layers, no one of them is on view.
        layers = range(layer, layer + 1) if node.extent.stack == result.stack else node.whole.layers
        found = yield from node.read(engine, layers)
        texts[index] = "\n".join(f"{name} = {_described(runs)}" for name, runs in found.items())
    return texts


def _described(runs: Array) -> str:
    """There is a run for each channel or layer that the shader takes on its own."""
    if runs.nbytes > 4 * _MOST:
        return f"{' × '.join(f'{side:,}' for side in runs.shape[len(runs) == 1 :]) or 'many'} values"
    return "; ".join(map(_written, runs))


def _written(value: Array | np.generic) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, np.void) and value.dtype.names:
        return f"({', '.join(f'{name} {_written(value[name])}' for name in value.dtype.names)})"
    return f"{value:,}" if isinstance(value, np.integer) else str(value)
