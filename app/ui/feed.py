"""A script's frames on their way into the document. The newest wins, at the pace that the window can keep."""

import threading
import time
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Qt, QTimer

from floatscope.gl import Frame

from ..data.dataset import Content
from .bridge.mailbox import Mailbox
from .document import subject_of
from .files.shelf import OpenFile

if TYPE_CHECKING:
    from .window import MainWindow

_AHEAD_MS = 10  # for which a frame must be in work before the next is queued behind it
_BETWEEN_RESTS, _LONGEST_REST = 0.5, 0.3  # seconds


class Counts(NamedTuple):
    received: int = 0
    dropped: int = 0  # those that a later one has passed on its way to the screen


class Feed(QObject):
    """Figures are only ever given for the values on screen. So while the user measures something, the picture
    rests twice a second until they are in."""

    def __init__(self, window: "MainWindow") -> None:
        """Make it after the presenter, which must see a frame before the document moves on."""
        super().__init__(window)
        self.file: OpenFile | None = None  # that the frames go into
        self._window, self._lock, self._mailbox = window, threading.Lock(), Mailbox(self)
        self._waiting: tuple[int, Content] | None = None
        self._numbers = WeakKeyDictionary[Content, int]()
        self._received = self._dropped = self._shown = 0
        self._passed_at = self._rest_at = 0.0
        self._timer = QTimer(self, singleShot=True, interval=_AHEAD_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._offer)
        window.renderer.frame_ready.connect(self._advance)
        window.canvas.presented.connect(self._note_presented)

    @property
    def counts(self) -> Counts:
        return Counts(self._received, self._dropped)

    @property
    def busy(self) -> bool:
        return self._waiting is not None

    def begin(self) -> None:
        """The dataset on view is the script's."""
        self.file = self._window.opening.shelf.current

    def post(self, number: int, frame: Content) -> None:
        """From any thread."""
        with self._lock:
            if number < self._received:  # another thread's has overtaken it
                return
            idle, self._waiting, self._received = self._waiting is None, (number, frame), number
        if idle:
            self._mailbox.post(self._offer)

    def flush(self) -> None:
        """Puts the frame that is waiting into the document, whatever the window is doing."""
        with self._lock:
            waiting, self._waiting = self._waiting, None
        if waiting is None:
            return
        window, (number, frame) = self._window, waiting
        shelf, self._passed_at = window.opening.shelf, time.perf_counter()
        if self.file and self.file in shelf.files:
            shelf.renew(self.file, frame)
            self.file.opener = lambda: frame  # the one before would keep its frame's memory
        elif not window.is_closed:
            window.opening.show(frame, window.document.recipe)
            self.begin()
        if self.file:
            self._numbers[self.file.dataset] = number

    def _offer(self) -> None:
        """A quick engine gets its next frame as it delivers one. A slow one should find it waiting."""
        window = self._window
        overdue = time.perf_counter() > self._passed_at + _AHEAD_MS / 1000
        if window.presenter.shows_document() or (overdue and window.renderer.live.has_begun()):
            self._advance()
        elif self._waiting and not window.is_closed:
            self._timer.start()

    def _advance(self) -> None:
        if self._waiting and not self._window.is_closed:
            if self._rests():
                self._timer.start()
            else:
                self.flush()

    def _rests(self) -> bool:
        window, now = self._window, time.perf_counter()
        if window.presenter.awaits_defaults():
            return True
        if now < self._rest_at:
            return False
        parts = window.measure.measurements, window.objects, window.comparison, window.orthogonal
        wanted = any(part.busy for part in parts) or window.renderer.is_probing
        began = max(self._rest_at, self._passed_at)
        if wanted and now < began + _LONGEST_REST:
            return True
        self._rest_at = now + _BETWEEN_RESTS
        return False

    def _note_presented(self, frame: Frame) -> None:
        number = self._numbers.get(subject_of(frame).dataset, 0)
        if number > self._shown:
            self._dropped, self._shown = self._dropped + number - self._shown - 1, number
