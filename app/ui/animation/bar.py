"""The recipe's animation, under the picture. It is out of sight until a parameter is animated."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QSpinBox, QWidget

from floatscope.gl import FloatscopeError

from ...recipe import Recipe, animation, tracks
from ...recipe.model import FPS, FRAMES
from ...recipe.tracks import Owner, Track
from ..controls import digits, plain, theme
from ..controls.basic import Field, Slider, icon_button
from ..controls.layout import column, padded, row
from ..document import Document


def rate_box() -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=FPS.minimum, maximum=FPS.maximum, decimals=2, suffix=" /s")
    box.setAccessibleName("fps")
    return box


def pace_boxes(document: Document) -> tuple[QSpinBox, QDoubleSpinBox]:
    """They show and edit the recipe's number of frames, and its frames a second."""

    def edit(name: str, value: float) -> None:
        document.edit(document.recipe.with_playback(**{name: value}))

    def show() -> None:
        pace = animation.frame_count(document.recipe), animation.frame_rate(document.recipe)
        if pace != (frames.value(), rate.value()):
            with QSignalBlocker(frames), QSignalBlocker(rate):
                frames.setValue(pace[0])
                rate.setValue(pace[1])

    frames, rate = QSpinBox(minimum=2, maximum=round(FRAMES.maximum or 0), suffix=" frames"), rate_box()
    rate.setToolTip("Frames a second. Playback slows down sooner than skip a frame.")
    show()
    for box, name in ((frames, "frames"), (rate, "fps")):
        box.setKeyboardTracking(False)
        box.setAccessibleName(name)
        box.valueChanged.connect(partial(edit, name))
    document.recipe_changed.connect(show)
    return frames, rate


class EndFields(QWidget):
    """The two values of a track."""

    edited = Signal(object)  # the Track
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._track: Track | None = None
        self.start, self.stop = Field("from"), Field("to")
        for end, field in (("start", self.start), ("stop", self.stop)):
            field.setFixedWidth(96)
            field.edited.connect(partial(self._edit, end))
        self.setLayout(row(plain.Label("from", "muted"), self.start, plain.Label("to", "muted"), self.stop))

    def show_track(self, track: Track) -> None:
        self._track = track
        self.start.show_value(tracks.spelled_value(track.start))
        self.stop.show_value(tracks.spelled_value(track.stop))

    def _edit(self, end: str, text: str) -> None:
        assert self._track
        owner, parameter, start, stop = self._track
        text = digits.typed(text) if parameter.kind in ("float", "int") else text
        ends = [text, stop] if end == "start" else [start, text]
        if parameter.kind == "range" and ("%" in text) != ("%" in str(start)):
            ends = [text, text]  # from percentiles to numbers or back, which one end cannot do alone
        try:
            track = Track.of(owner, parameter, ends)
        except FloatscopeError as error:
            self.show_track(self._track)
            self.refused.emit(str(error))
        else:
            self.edited.emit(track)


class TrackRow(QWidget):
    def __init__(self, remove: Callable[[], None]) -> None:
        super().__init__()
        self.caption, self.ends = plain.ElidedLabel(), EndFields()
        self.remove_button = icon_button("close", "Stop animating it", remove)
        self.setLayout(row(self.remove_button, self.caption, self.ends, None, spacing=8))


class AnimationBar(QFrame):
    """Playing sets the values themselves, as dragging their sliders would. One undo takes that back."""

    playing_changed = Signal()
    refused = Signal(str)

    def __init__(self, document: Document, is_shown: Callable[[], bool]) -> None:
        """`is_shown` says whether the picture has caught up with the document."""
        super().__init__()
        self.setObjectName("layers")
        self.hide()
        self._document, self._is_shown = document, is_shown
        self.rows: dict[tuple[Owner, str], TrackRow] = {}
        self.frame = 0
        self._overdue = False
        self._known: object = None  # what the rows show
        self._set: Recipe | None = None  # the recipe as playing last left it
        self.play_button = icon_button("play", "Play the animation", self.play, checkable=True)
        self.slider, self.position = Slider(), plain.Label()
        self.slider.setAccessibleName("frame")
        self.position.setFixedWidth(84)
        self.frames, self.rate = pace_boxes(document)
        self._rows = column(spacing=2)
        playing = row(self.play_button, self.slider, self.position, self.frames, self.rate, grow=self.slider)
        padded(self, column(playing, self._rows, spacing=2), 8, 4)
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self.slider.held.connect(self._hold)
        self.slider.valueChanged.connect(self.go)
        document.recipe_changed.connect(self._refresh)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def play(self, playing: bool) -> None:
        self._overdue = False
        if playing and self.rows:
            if self._document.recipe is not self._set:
                self.go(self.frame + 1)
            self._timer.start()
        else:
            self._timer.stop()
        self.play_button.setChecked(self.playing)
        self.play_button.setIcon(theme.icon("pause" if self.playing else "play"))
        self.playing_changed.emit()

    def animate(self, track: Track) -> None:
        """Adds it, and plays."""
        self.frame = self.frame if self.rows else 0
        self._edit(track)
        self.play(True)

    def remove(self, owner: Owner, name: str) -> None:
        self._document.edit(animation.without_track(self._document.recipe, owner, name))

    def go(self, frame: int) -> None:
        document = self._document
        self.frame = frame % animation.frame_count(document.recipe)
        # The first move after any other edit is a step of the history, and those that follow join it.
        change = document.amend if self.playing or document.recipe is self._set else document.edit
        recipe = animation.at_frame(document.recipe, self.frame)
        if recipe != document.recipe:
            change(recipe)
            self._set = recipe
        self._show_frame()

    def note_shown(self) -> None:
        if self._overdue and self.playing:
            self._timer.start()
            self._tick()

    def _tick(self) -> None:
        self._overdue = not self._is_shown()
        if not self._overdue:
            self.go(self.frame + 1)

    def _hold(self, held: bool) -> None:
        if held:
            self.play(False)
        self._document.set_dragging(held)

    def _edit(self, track: Track) -> None:
        self._set = animation.at_frame(animation.with_track(self._document.recipe, track), self.frame)
        self._document.edit(self._set)

    def _refresh(self) -> None:
        recipe = self._document.recipe
        played = animation.played(recipe)
        known = played, [tracks.address(recipe, *track.key) for track in played], recipe.playback
        if known == self._known:
            return
        self._known = known
        for key in self.rows.keys() - {track.key for track in played}:
            gone = self.rows.pop(key)
            gone.hide()
            gone.deleteLater()
        for track, address in zip(played, known[1], strict=True):
            if track.key not in self.rows:
                new = self.rows[track.key] = TrackRow(partial(self.remove, *track.key))
                new.ends.edited.connect(self._edit)
                new.ends.refused.connect(self.refused)
                self._rows.addWidget(new)
            self.rows[track.key].caption.setText(address)
            self.rows[track.key].ends.show_track(track)
        self._timer.setInterval(round(1000 / animation.frame_rate(recipe)))
        self.frame = min(self.frame, self.frames.value() - 1)
        self._show_frame()
        self.setVisible(bool(played))
        if not played:
            self.play(False)

    def _show_frame(self) -> None:
        last = self.frames.value() - 1
        self.slider.show_position(self.frame, last)
        self.slider.setSingleStep(1)
        self.position.setText(f"{self.frame} / {last}")
