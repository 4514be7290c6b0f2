"""Holds what the monitor says against the window, whenever its event loop turns and whenever it paints."""

from collections.abc import Callable

from PySide6.QtCore import QAbstractEventDispatcher, QEvent, QObject

from floatscope.gl.errors import FloatscopeError
from floatscope.ui.document import subject_of
from floatscope.ui.window import MainWindow

_OPENING = ("Opening", "Generating", "Reloading")  # how the titles of jobs that bring new data begin


class StateWatch(QObject):
    """For "exact" it compares the document and the frame itself, and asks no other part of the window."""

    def __init__(self, window: MainWindow, fail: Callable[[str], None]) -> None:
        super().__init__(window)
        self._window, self._fail = window, fail
        self._told: set[str] = set()
        window.canvas.presented.connect(self.look)
        window.monitor.chip.installEventFilter(self)
        dispatcher = QAbstractEventDispatcher.instance()
        dispatcher.awake.connect(self.look)
        dispatcher.aboutToBlock.connect(self.look)

    def look(self) -> None:
        if not self._window.is_closed and (fault := self._untruth()) and fault not in self._told:
            self._told.add(fault)
            self._fail(f"The monitor says {self._window.monitor.reading.caption().state!r}, but {fault}.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self.look()
        return False

    def _untruth(self) -> str:
        window = self._window
        chip, state = window.monitor.chip, window.monitor.reading.state
        if chip.isVisible() and chip.caption.state.startswith("exact") != (state.word == "exact"):
            return f"the chip shows {chip.caption.state!r}"
        if state.busy and state.word != "exact":
            return ""
        if any(job.worker.name.startswith(_OPENING) and not job.cancelled for job in window.jobs.running):
            return "a file is loading"
        if state.word == "exact":
            return self._inexactness()
        if state.word == "outdated":
            return "" if self._has_failed() else "nothing has failed"
        return "there is data, and no work under way" if window.document.dataset else ""

    def _inexactness(self) -> str:
        document, frame = self._window.document, self._window.canvas.frame
        if frame is None or not frame.exact:
            return "there is no exact picture"
        subject = subject_of(frame)
        for name, shown, current in (
            ("file", subject.dataset, document.dataset),
            ("recipe", subject.recipe, document.shown),
            ("set of inputs", subject.inputs, document.inputs),
            ("layer", frame.layer, document.layer),
        ):
            if shown != current:
                return f"the picture is of another {name}"
        return ""

    def _has_failed(self) -> bool:
        """A recipe that is refused at once makes no request."""
        live, document = self._window.renderer.live, self._window.document
        try:
            assert document.dataset
            document.dataset.viewed(document.shown.mesh)
        except FloatscopeError:
            return True
        return live.failed is live.request
