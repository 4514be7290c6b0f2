"""Plays the stages that run in time. It is out of sight unless the picture depends on the frame."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QMenu, QSpinBox

from floatscope.gl import Frame

from ...recipe import animation
from ...recipe.model import LAST_FRAME
from ..commands import Commands
from ..controls import plain, theme
from ..controls.basic import icon_button
from ..controls.layout import padded, row
from ..controls.throttle import Throttle
from ..document import Document
from .bar import pace_boxes

_DIGITS_MS = 100  # between the counter's texts: nobody reads faster


class TimeBar(QFrame):
    """A frame is shown exactly before the next begins. The frame is in the recipe, but no step of undo."""

    changed = Signal()  # whether it plays, or can

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("layers")
        self.hide()
        self._document = document
        self._shown: Frame | None = None
        self._overdue = False
        self.reset_button = icon_button("reset", "Back to frame 0  0", lambda: self.go(0))
        self.play_button = icon_button("play", "Play  /", self.play, checkable=True)
        self.step_button = icon_button("step", "One frame on  .", lambda: self.step(1))
        self.counter = QSpinBox(minimum=0, maximum=LAST_FRAME, prefix="frame ")
        self.counter.setKeyboardTracking(False)
        self.counter.setAccessibleName("frame")
        self.counter.valueChanged.connect(self.go)
        self.seconds = plain.Label(role="muted")
        self.frames, self.rate = pace_boxes(document)
        self.frames.setToolTip("The length of a movie. Playing goes on beyond it.")
        buttons = self.reset_button, self.play_button, self.step_button
        padded(self, row(*buttons, self.counter, self.seconds, None, self.frames, self.rate, spacing=8), 8, 4)
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._writing = Throttle(self._write, _DIGITS_MS, self)
        document.recipe_changed.connect(self._refresh)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def fill(self, menu: QMenu, commands: Commands) -> None:
        def usable() -> bool:
            return not self.isHidden()

        menu.addSeparator()
        commands.toggle(menu, "Play &Time", "/", lambda: self.playing, self.play, enabled=usable)
        commands.add(menu, "Next F&rame", ".", lambda: self.step(1), enabled=usable)
        commands.add(menu, "Pr&evious Frame", ",", lambda: self.step(-1), enabled=usable)
        commands.add(menu, "Re&set Time", "0", lambda: self.go(0), enabled=usable)

    def play(self, playing: bool) -> None:
        self._overdue = False
        if playing and not self.isHidden():
            self._timer.start()
        else:
            self._timer.stop()
        self.play_button.setChecked(self.playing)
        self.play_button.setIcon(theme.icon("pause" if self.playing else "play"))
        self._writing.flush()
        self.changed.emit()

    def step(self, by: int) -> None:
        self.play(False)
        self.go(self._document.recipe.frame + by)

    def go(self, frame: int) -> None:
        recipe, frame = self._document.recipe, min(max(frame, 0), LAST_FRAME)
        if frame != recipe.frame:
            self._document.amend(replace(recipe, frame=frame))

    def show_frame(self, frame: Frame) -> None:
        """Only the plan knows if a formula's `time` is the clock's. With tracks, their bar plays both."""
        timed = frame.runs_in_time and not animation.played(self._document.recipe)
        self._shown = frame if timed else None
        if timed == self.isHidden():
            self.setVisible(timed)
            self.play(False)
            self._refresh()
        if self._overdue and self._has_caught_up():
            self._timer.start()
            self._tick()

    def _has_caught_up(self) -> bool:
        """A surface may still be refined, but not its values."""
        frame = self._shown
        return bool(
            frame and self._document.is_shown_by(frame) and (frame.exact or (frame.surface and frame.held))
        )

    def _tick(self) -> None:
        self._overdue = not self._has_caught_up()
        if self._document.recipe.frame == LAST_FRAME:
            self.play(False)
        elif not self._overdue:
            self.go(self._document.recipe.frame + 1)

    def _refresh(self) -> None:
        if self.isHidden():
            return
        if (interval := round(1000 / self._document.recipe.clock.rate)) != self._timer.interval():
            self._timer.setInterval(interval)
        self._writing.request()
        if not self.playing:
            self._writing.flush()

    def _write(self) -> None:
        frame, rate, _ = self._document.recipe.clock
        with QSignalBlocker(self.counter):
            self.counter.setValue(frame)
        self.seconds.setText(f"{frame / rate:.2f} s")
