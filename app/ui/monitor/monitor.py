"""Takes readings for the chip, the panel and the cards. An idle window takes none, and runs no timer."""

import time
from collections import deque
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, QTimer

from floatscope.gl import Frame, Positions

from ...run.frame_times import FrameTimes, titles
from ..controls.throttle import Throttle
from .chip import Chip
from .history import History
from .panel import Panel
from .reading import Reading
from .recording import RecordDialog, Recording
from .state import EXACT, LIVE, State, state_of

if TYPE_CHECKING:
    from ..window import MainWindow

_LOOK_MS = 50  # between two looks at the state, while work is under way
_FIGURES = 0.5  # seconds between two readings: to repaint the chip, software GL composes the whole canvas
_STEADY = 1.0  # the same in continuous mode, whose rate the readings must not lower
_PROMPT = 0.04  # seconds after which work that has just begun is read again, to show how far it has got
_DRAG_REST = 0.15  # seconds for which a held slider must rest before the chip says "exact", lest it flicker
_PANEL_MS = 900  # its plot takes about 10 ms to draw
_TRIMMED_MS = 3500  # after which an idle engine has given its spare memory back
_UNSHOWN = 4  # frames that may be waiting for the screen


class Monitor(QObject):
    """`reading` may be slow to say "exact", but it stops saying so at once."""

    def __init__(self, window: "MainWindow") -> None:
        """Make it after the presenter, which must hear of a change first."""
        super().__init__(window)
        self._window, document, renderer = window, window.document, window.renderer
        self.reading, self.history = Reading(), History()
        self.chip, self.panel = Chip(window.canvas), Panel(renderer.device.name, window)
        self.recording = Recording(self)
        self._unshown = deque[FrameTimes]()
        self._answered = 0.0  # when the request on screen was made
        self._changed = self._since = self._due = 0.0
        self._subject: object = None  # what the history is about
        self._continuous = False
        self._looking = QTimer(self, interval=_LOOK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._looking.timeout.connect(self._look)
        self._paneling = Throttle(self._fill_panel, _PANEL_MS, self)
        self._trimmed = QTimer(self, singleShot=True, interval=_TRIMMED_MS)
        self._trimmed.timeout.connect(self._paneling.request)
        document.changed.connect(self._note_change)
        renderer.frame_ready.connect(self._note_frame)
        window.canvas.presented.connect(self._note_presented)
        for signal in (
            renderer.failed,
            window.jobs.started,
            window.canvas.view_changed,
            window.comparison.changed,
        ):
            signal.connect(self.check)
        self.chip.clicked.connect(lambda: self.panel.set_open(self.panel.isHidden()))
        self.panel.stale.connect(self._refresh_soon)
        self.panel.record_clicked.connect(self.toggle_recording)
        self.panel.reset_clicked.connect(self.reset)
        self.panel.apart.toggled.connect(self._time_apart)
        self.recording.changed.connect(self._follow_recording)
        self.recording.failed.connect(window.banner.tell)
        self.recording.finished.connect(window.status.tell)

    def refresh(self) -> None:
        """Brings everything up to date at once."""
        self._read(state_of(self._window), time.perf_counter())
        self._paneling.flush()

    def reset(self) -> None:
        self.history.restart()
        self.refresh()

    def show_chip(self, shown: bool) -> None:
        self.chip.setVisible(shown)
        self.refresh()

    def toggle_recording(self) -> None:
        if self.recording.log:
            self._finish_recording()
        else:
            RecordDialog(self._window, self.recording).open()

    def restore(self, place: Any) -> None:
        """`place` is the chip's, from a file that may be damaged."""
        match place:
            case [int() | float() as across, int() | float() as down]:
                self.chip.put(across, down)

    def shut_down(self) -> None:
        self._looking.stop()
        self._finish_recording()

    def _note_change(self) -> None:
        document = self._window.document
        self._changed = self._since = time.perf_counter()
        # A file that is followed, or an array that a script updates, is still the same subject.
        subject = document.dataset and (document.dataset.name, document.dataset.header.shape)
        if subject != self._subject:
            self._subject, self.history, self._due = subject, History(), 0.0
        elif document.continuous and not (self._continuous and document.dragging):
            self.history.restart()
            self._due = 0.0
        self._continuous = document.continuous
        self.check()

    def _note_frame(self, frame: Frame) -> None:
        self._collect()
        self._since = time.perf_counter()
        # In continuous mode, one more exact frame for the same request changes nothing.
        if frame.request.made != self._answered or not frame.is_exact_for(self._window.renderer.live.view):
            self.check()
        if self._since > self._due:  # the canvas is about to be composed in any case
            self._look()

    def _collect(self) -> None:
        computed, document = self._window.renderer.live.computed, self._window.document
        while computed:
            one = computed.popleft()
            own = len(document.processing.steps) if document.subtracting else len(one.steps)
            frame = FrameTimes(one, min(own, len(one.steps)))
            # Continuous mode measures whole frames: not the preview that it starts with.
            if not document.continuous or document.dragging or (one.continuous and not one.preview):
                self.history.add(frame)
            self._unshown.append(frame)
            if len(self._unshown) > _UNSHOWN:
                self.recording.add(self._unshown.popleft())

    def _note_presented(self, frame: Frame) -> None:
        now, delay = time.perf_counter(), None
        self.history.add_painting(now)
        if frame.request.made != self._answered:
            self._answered = frame.request.made
            delay = self.history.delay = now - frame.request.made
        shown = next((one for one in self._unshown if one.computed is frame.computed), None)
        if shown:
            shown.presented, shown.delay = now, delay
            while shown in self._unshown:  # any before it have been passed over
                self.recording.add(self._unshown.popleft())
        if frame.lost:
            self.check()
        self._wake()

    def check(self) -> None:
        """Something has happened that may make a final word untrue."""
        said = self.reading.state
        if said.word == EXACT or not said.busy:
            state = state_of(self._window)
            if state.word != said.word:
                now = self._since = time.perf_counter()
                self._read(state, now)
                self._due = now + _PROMPT
        self._wake()

    def _wake(self) -> None:
        if not (self._looking.isActive() or self._window.is_closed):
            self._looking.start()

    def _refresh_soon(self) -> None:
        self._due = 0.0
        self._wake()

    def _look(self) -> None:
        said, now = self.reading.state, time.perf_counter()
        if said.word == EXACT and said.busy and now < self._due:  # `check` hears of what would end that
            return
        state = state_of(self._window)
        if (
            state.word == EXACT != said.word
            and self._window.document.dragging
            and now < self._changed + _DRAG_REST
        ):
            return
        # While changes keep coming, so do "computing" and "preview" in turn: the figures' pace will do.
        news = state[:2] != said[:2] and state.word != EXACT and now > self._changed + _DRAG_REST
        final = state.word != said.word and (state.word == EXACT or said.word == EXACT or not state.busy)
        # In continuous mode the figures wait a little for the next frame, to be presented along with it.
        waits = said.word == EXACT and said.busy and _PROMPT < now - self._since < _FIGURES
        if final or news or (now > self._due and not waits):
            self._read(state, now)
            if self.reading.idle and not self._window.jobs.running:
                self._looking.stop()
                if self.panel.isVisible():
                    self._trimmed.start()

    def _read(self, state: State, now: float) -> None:
        window = self._window
        continuous = window.document.continuous and state.busy
        self.reading = Reading.of(state, now - self._since, self.history, now, continuous, window.feed.counts)
        steady = continuous and state.word == EXACT and self.reading.frame is not None
        self._due = now + (_STEADY if steady else _FIGURES)
        if not self.chip.isHidden():
            self.chip.say(self.reading.caption())
        if self.chip.isHidden() and self.panel.isHidden():
            window.chain.show_times({})
        elif state.word in (EXACT, LIVE):
            window.chain.show_times(self._step_times())
        if self.panel.isVisible():
            self._paneling.request()
        self.recording.flush()

    def _step_times(self) -> dict[Positions, float]:
        document, cards = self._window.document, self._window.chain.cards
        times = self.history.step_times(document.recipe.steps[: len(document.processing.steps)])
        return {steps: seconds for steps, seconds in times.items() if not cards[steps[0]].unused}

    def _fill_panel(self) -> None:
        if self.panel.isVisible():
            names, memory = titles(self._window.document.recipe.steps), self._window.renderer.live.memory()
            self.panel.show_figures(self.reading, self.history, self._step_times(), names, memory)

    def _time_apart(self, apart: bool) -> None:
        self._window.renderer.live.apart = apart
        self._window.document.changed.emit()

    def _follow_recording(self) -> None:
        log = self.recording.log
        self._window.renderer.live.traced = bool(log and log.is_trace)
        self.panel.show_recording(log is not None)

    def _finish_recording(self) -> None:
        self._collect()
        while self._unshown:
            self.recording.add(self._unshown.popleft())
        self.recording.stop()
