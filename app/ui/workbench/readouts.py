"""What shaders leave in their buffers, as text for their cards."""

from concurrent.futures import Future

import numpy as np
from PySide6.QtCore import QObject, Signal

from floatscope.gl import Array, BufferContents, Engine, Layout, Request, Use, Work, result_layers

from ..bridge.mailbox import Mailbox
from ..bridge.renderer import Renderer
from ..document import Document, Subject

_MOST = 16  # numbers of one member that are shown, and runs


class Readouts(QObject):
    """Figures come from the full resolution alone, and are withdrawn as soon as they are out of date."""

    found = Signal(object)  # text, by the step's index

    def __init__(self, document: Document, renderer: Renderer, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._renderer = document, renderer
        self._texts: dict[int, str] = {}
        self._subjects: dict[int, object] = {}  # what each text that is current, or on its way, is about
        self._reading: Future[dict[int, str]] | None = None
        self._asked: list[int] = []
        self._mailbox = Mailbox(self)
        document.changed.connect(self._withdraw)
        renderer.settled.connect(self._read)

    @property
    def busy(self) -> bool:
        return self._reading is not None

    def _subject(self, index: int) -> object:
        """Later steps matter only for which layers are on view, and whether this one runs."""
        document, recipe = self._document, self._document.processing
        later = [(one.stage.layers, one.bypass, one.links) for one in recipe.steps[index + 1 :]]
        view = document.layer, bool(recipe.display.composite), recipe.align
        return document.dataset, document.inputs, recipe.mesh, view, recipe.steps[: index + 1], later

    def _buffered(self) -> list[int]:
        steps = enumerate(self._document.processing.steps)
        return [
            index for index, step in steps if step.stage.plain and step.stage.plain.blocks and not step.bypass
        ]

    def _withdraw(self) -> None:
        stale = {index for index, subject in self._subjects.items() if subject != self._subject(index)}
        if stale and self._reading:
            self._reading.cancel()
            self._reading, stale = None, {*stale, *self._asked}
        for index in stale:
            del self._subjects[index]
        # The rows stay, so that a slider further down does not move while it is dragged.
        texts = {
            index: _blanked(self._texts[index]) if index in stale else self._texts[index]
            for index in self._buffered()
            if index in self._texts
        }
        if stale or texts != self._texts:
            self._texts = texts
            self.found.emit(texts)

    def _read(self, request: Subject) -> None:
        current = self._document.matches(request, request.layer)
        wanted = [index for index in self._buffered() if index not in self._subjects]
        if current and wanted and not self._reading:
            self._asked = wanted
            self._subjects |= {index: self._subject(index) for index in wanted}
            self._reading = self._renderer.processor.thread.submit(
                lambda engine: _texts(engine, request, wanted)
            )
            self._mailbox.when_done(self._reading, self._show)

    def _show(self) -> None:
        if self._reading and self._reading.done():
            reading, self._reading = self._reading, None
            error = reading.exception()
            self._texts |= dict.fromkeys(self._asked, str(error)) if error else reading.result()
            self.found.emit(self._texts)


def _blanked(text: str) -> str:
    return "\n".join(f"{line.partition(' = ')[0]} = …" for line in text.splitlines() if " = " in line)


def _texts(engine: Engine, request: Request, wanted: list[int]) -> Work[dict[int, str]]:
    plan, texts = request.plan(Use(interactive=True, reads_buffers=True)), dict.fromkeys(wanted, "")
    shown = result_layers(plan.root(), min(request.layer, plan.root().extent.layers - 1))
    for index, call in plan.buffered.items():
        if index not in wanted:
            continue
        node = BufferContents(call)
        # Where a later stage joins the layers, no one of them is on view.
        layers = shown if call.extent.stack == plan.result.extent.stack else call.whole.layers
        runs, sizes = len(list(node.job.runs(layers))), node.job.layouts
        names = [one.name for block in node.job.plain.blocks if block.written for one in block.members]
        small = [name for name in names if _numbers(sizes[name]) <= _MOST and runs <= _MOST]
        found = (yield from node.read(engine, layers)) if small else {}
        texts[index] = "\n".join(
            f"{name} = {'; '.join(map(_written, found[name]))}"
            if name in small
            else f"{name} = {_numbers(sizes[name]) * runs:,} numbers"
            for name in names
        )
    return texts


def _numbers(layout: Layout) -> int:
    def count(dtype: np.dtype[np.generic]) -> int:
        each = sum(count(dtype.base[name]) for name in dtype.base.names or ()) or 1
        return each * int(np.prod(dtype.shape))

    return count(layout.dtype)


def _written(value: Array | np.generic) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, np.void) and value.dtype.names:
        return f"({', '.join(f'{name} {_written(value[name])}' for name in value.dtype.names)})"
    return f"{value:,}" if isinstance(value, np.integer) else str(value)
