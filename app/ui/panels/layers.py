"""A slider for each axis of a stack, and playback."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QSpinBox, QWidget

from floatscope.gl import Axis

from ..controls import digits, plain, theme
from ..controls.basic import Slider, icon_button
from ..controls.layout import column, padded, row
from ..document import Document

_PREFETCHED = 4


class AxisRow(QWidget):
    def __init__(self, axis: Axis, play: Callable[[bool], None]) -> None:
        super().__init__()
        self.axis, self._positions = axis, axis.positions
        gaps = np.abs(np.diff(self._positions))
        self._gap = float(gaps.min(where=gaps > 0, initial=math.inf))
        self.play_button = icon_button("play", "Play", play, checkable=True)
        self.play_button.toggled.connect(self._show_playing)
        self.caption = plain.ElidedLabel(axis.name, "muted")
        self.caption.setFixedWidth(60)
        self.slider = Slider()
        self.slider.setAccessibleName(axis.name)
        self.position = plain.ElidedLabel()
        self.setLayout(row(self.play_button, self.caption, self.slider, self.position, spacing=8))

    def show_index(self, index: int) -> None:
        """Counts from 0, as --layer does."""
        axis = self.axis
        self.slider.show_position(index, axis.size - 1)
        self.slider.setSingleStep(1)
        text = self._text(index)
        self.position.setText(text)
        self.position.setToolTip(plain.tooltip(text))

    def text_width(self) -> int:
        """Enough for a date or a coordinate. Longer names are elided."""
        texts = (self._text(index) for index in (0, self.axis.size // 2, self.axis.size - 1))
        return min(max(80, *(self.fontMetrics().horizontalAdvance(text) + 24 for text in texts)), 260)

    def _text(self, index: int) -> str:
        axis = self.axis
        text = f"{index} / {axis.size - 1}"
        if index < len(axis.labels):
            return f"{text}  {axis.labels[index]}"
        if axis.placed:
            place = float(self._positions[index])
            resolution = min(abs(place) / 1e4 or math.inf, self._gap / 10)
            return f"{text}  {digits.rounded(place, resolution)} {axis.full_unit}"
        return text

    def _show_playing(self, playing: bool) -> None:
        self.play_button.setIcon(theme.icon("pause" if playing else "play"))


def _nearest(axis: Axis, place: int) -> int:
    """The index of the layer that is closest to a position in the file."""
    return int(np.abs(np.array(axis.picked or range(axis.size)) - place).argmin())


class LayersBar(QFrame):
    wanted = Signal(object)  # the layers that playback will come to next
    playing_changed = Signal()
    axis_changed = Signal(int)  # the one that the keys move along

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("layers")
        self.hide()
        self._document = document
        self.rows: list[AxisRow] = []
        self._active = 0  # the axis that the keys and playback move along
        self._announced = 0
        self._shown = -1
        self._overdue = False
        self._new_dataset = True
        self.rate = QSpinBox(minimum=1, maximum=120, value=10, suffix=" layers/s")
        self.rate.setKeyboardTracking(False)
        self.rate.setAccessibleName("playback rate")
        self.rate.setToolTip("Layers a second. Playback slows down sooner than skip a layer.")
        self._rows = column(spacing=0)
        padded(self, row(self._rows, self.rate, grow=self._rows), 8, 4)
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer, interval=100)
        self._timer.timeout.connect(self._tick)
        self.rate.valueChanged.connect(lambda rate: self._timer.setInterval(round(1000 / rate)))
        document.dataset_changed.connect(self._note_new_dataset)
        document.layer_changed.connect(self._refresh)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def show_axes(self, axes: Sequence[Axis]) -> None:
        """Those of the result."""
        before = [one.axis for one in self.rows]
        opened, self._new_dataset = self._new_dataset, False
        if list(axes) != before:
            picked = zip(before, self._indices(), strict=True)
            places = {axis.name: (axis.picked or range(axis.size))[index] for axis, index in picked}
            self._build_rows(axes)
            if not opened:  # a stage has changed the axes: each stays where it was in the file
                self._document.set_layer(
                    self._layer([_nearest(one, places.get(one.name, 0)) for one in axes])
                )
        self._document.set_layer(min(self._document.layer, math.prod(self._sizes) - 1))
        self._refresh()

    def note_shown(self, layer: int) -> None:
        self._shown = layer
        if self._overdue and self.playing:
            self._timer.start()
            self._tick()

    def step(self, by: int) -> None:
        """Along the active axis, stopping at its ends."""
        if self.rows:
            last = self._sizes[self._active] - 1
            self._go(self._active, min(max(self._indices()[self._active] + by, 0), last))

    def switch_axis(self, by: int) -> None:
        if self.rows:
            self._active = (self._active + by) % len(self.rows)
            self._refresh()

    def play(self, playing: bool) -> None:
        self._overdue = False
        if playing and self.rows:
            self._timer.start()
            self._prefetch()
        else:
            self._timer.stop()
        self._refresh()
        self.playing_changed.emit()

    @property
    def _sizes(self) -> list[int]:
        return [one.axis.size for one in self.rows]

    def _build_rows(self, axes: Sequence[Axis]) -> None:
        self.play(False)
        for old in self.rows:
            old.hide()
            old.deleteLater()
        self.rows = [AxisRow(axis, partial(self._play_along, number)) for number, axis in enumerate(axes)]
        self._active = 0
        for number, new in enumerate(self.rows):
            new.slider.valueChanged.connect(partial(self._go, number))
            new.position.setFixedWidth(max(one.text_width() for one in self.rows))
            self._rows.addWidget(new)
        self.setVisible(bool(axes))

    def _note_new_dataset(self) -> None:
        self._new_dataset = True

    def _indices(self) -> list[int]:
        layer = min(self._document.layer, math.prod(self._sizes) - 1)
        return [int(index) for index in np.unravel_index(layer, self._sizes)]

    def _layer_at(self, axis: int, index: int) -> int:
        indices = self._indices()
        indices[axis] = index % self._sizes[axis]
        return self._layer(indices)

    def _layer(self, indices: list[int]) -> int:
        return int(np.ravel_multi_index(indices, self._sizes)) if indices else 0

    def _go(self, axis: int, index: int) -> None:
        if not self.playing:
            self._active = axis
        self._document.set_layer(self._layer_at(axis, index))

    def _play_along(self, axis: int, playing: bool) -> None:
        self._active = axis
        self.play(playing)

    def _tick(self) -> None:
        self._overdue = self._shown != self._document.layer
        if not self._overdue:
            self._go(self._active, self._indices()[self._active] + 1)
            self._prefetch()

    def _prefetch(self) -> None:
        now, count = self._indices()[self._active], min(_PREFETCHED, self._sizes[self._active] - 1)
        self.wanted.emit([self._layer_at(self._active, now + 1 + ahead) for ahead in range(count)])

    def _refresh(self) -> None:
        if self._active != self._announced:
            self._announced = self._active
            self.axis_changed.emit(self._active)
        for number, one in enumerate(self.rows):
            active = number == self._active
            one.show_index(self._indices()[number])
            theme.restyle(one.caption, "role", "title" if active and len(self.rows) > 1 else "muted")
            one.play_button.setChecked(active and self.playing)
