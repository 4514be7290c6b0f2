"""The dock with all the figures. It is filled when it is first shown."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QMainWindow, QPushButton, QWidget

from floatscope.gl import COMPILE, COMPUTE, READ, UPLOAD, Positions

from ...run.frame_times import OTHER, PRESENT
from ..controls import plain
from ..controls.basic import icon_button, switch
from ..controls.docks import Dock
from ..controls.layout import column, padded, row, scrolling
from . import wording
from .history import KEPT, History
from .reading import Reading
from .table import Line, Table

if TYPE_CHECKING:
    from .plot import FramePlot

_PHASES = {
    READ: "Reading and decoding the file",
    UPLOAD: "Sending values to the device",
    COMPILE: "Waiting for the driver's compiler",
    COMPUTE: "The steps, and the display's range and zoom levels",
    OTHER: "Planning, and the rest of the host's work",
    PRESENT: "From the finished frame to the screen. It is no part of the frame time",
}
_APART = "Steps that run in one kernel have one time. This runs each alone, which is slower."


class Panel(Dock):
    stale = Signal()  # it has been shown, or its look has changed
    record_clicked = Signal()
    reset_clicked = Signal()

    def __init__(self, device: str, window: QMainWindow) -> None:
        super().__init__("Performance Monitor", window)
        self.plot: FramePlot | None = None
        self.steps, self.rates = Table("time by step"), Table("rates")
        self.phases, self.memory = Table("time by phase"), Table("memory")
        self.apart = switch("Time fused steps apart", _APART)
        self.apart.hide()
        self.record_button = QPushButton("Record…")
        self.record_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.record_button.setToolTip("Each computed frame, to a CSV file or to a trace for Perfetto")
        self.record_button.clicked.connect(self.record_clicked)
        self.reset_button = icon_button("reset", "Clear the history", self.reset_clicked.emit)
        self.close_button = icon_button("close", "Close", self.hide)
        title = plain.Label("PERFORMANCE", "heading")
        bar = row(title, None, self.record_button, self.reset_button, self.close_button, spacing=4)
        self.setTitleBarWidget(padded(QWidget(), bar, 10, 4))
        name = plain.ElidedLabel(device, "small")
        name.setToolTip(plain.tooltip(device))
        self._column = column(
            self.steps, self.apart, self.rates, self.phases, self.memory, name, None, spacing=8
        )
        self.setWidget(scrolling(padded(QWidget(), self._column, 10, 4)))
        self.setMinimumWidth(270)
        self.setAllowedAreas(Qt.DockWidgetArea.LeftDockWidgetArea | Qt.DockWidgetArea.RightDockWidgetArea)
        self._window = window
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
        self.hide()
        self.visibilityChanged.connect(self.stale)

    def set_open(self, wanted: bool) -> None:
        first = wanted and self.plot is None
        self.setVisible(wanted)
        if first and not self.isFloating():
            window, area = self._window, self._window.dockWidgetArea(self)
            docks = (one for one in window.findChildren(Dock) if window.dockWidgetArea(one) == area)
            beside = [one for one in docks if one is not self and one.isVisible()]
            heights = [window.height() * 3 // 5, *[window.height() // 4] * len(beside)]
            window.resizeDocks([self, *beside], heights, Qt.Orientation.Vertical)

    def show_recording(self, recording: bool) -> None:
        self.record_button.setText("Stop recording" if recording else "Record…")

    def show_figures(
        self,
        reading: Reading,
        history: History,
        times: Mapping[Positions, float],
        titles: Sequence[str],
        memory: tuple[int, int],
    ) -> None:
        """`times` and `titles` are the steps'. `memory` is the bytes in use, and the budget."""
        from .plot import BARS, FramePlot

        if self.plot is None:
            self.plot = FramePlot()
            self._column.insertWidget(0, self.plot)
        self.plot.show_frames(list(history.frames)[-BARS:])
        self.steps.show_lines(_step_lines(times, titles, history))
        self.apart.setVisible(self.apart.isChecked() or any(len(steps) > 1 for steps in times))
        self.rates.show_lines(_rate_lines(reading, history))
        self.phases.show_lines(_phase_lines(history.phases()))
        used, budget = memory
        text = f"{wording.size(used)} of {wording.size(budget)}"
        tip = "Textures and buffers, in use or cached, and the budget that --gpu-memory sets"
        self.memory.show_lines([Line("GPU memory", text, tip, None, used / max(1, budget))])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self.stale.emit()
        super().changeEvent(event)


def _step_lines(times: Mapping[Positions, float], titles: Sequence[str], history: History) -> list[Line]:
    total, lines = sum(times.values()), []
    for (first, *fused), seconds in times.items():
        names = " + ".join(titles[position] for position in (first, *fused))
        tip = f"{names}: {'together, ' * bool(fused)}the last run at full resolution"
        figure = f"{wording.duration(seconds)} · {seconds / total:.0%}"
        lines.append(Line(titles[first], figure, tip, first, seconds / total))
        for name, own in history.pass_times((first, *fused)).items():
            lines.append(Line(f"    {name}", wording.duration(own), f"A pass of {names}", None, own / total))
        lines += [Line(f"+ {titles[position]}", "fused, counted above", tip, first) for position in fused]
    return lines


def _rate_lines(reading: Reading, history: History) -> list[Line]:
    spread, frames = history.spread(), history.typical()
    scope = f"Of the last {spread.frames if spread else KEPT:,} computed frames"
    median, p95, p99 = map(wording.duration, spread[1:4] if spread else [None] * 3)
    pixels, seconds = sum(one.work.pixels for one in frames), sum(one.interval for one in frames)
    processed = f"{wording.figure(pixels / seconds / 1e6)} Mpx/s" if pixels else wording.UNKNOWN
    received, dropped = reading.stream
    stream = [
        Line("Frames received", f"{received:,}", "Those that the script has sent"),
        Line(
            "Frames dropped", f"{dropped:,}", "Those that a newer one passed before they reached the screen"
        ),
    ]
    return [
        Line("Frames computed", wording.rate(reading.computed), "Those for which the chain ran"),
        Line("Frames shown", wording.rate(reading.shown), "All that reached the screen, also for a pan"),
        Line("Frame time, median", median, scope),
        Line("95th percentile", p95, scope),
        Line("99th percentile", p99, scope),
        Line(
            "1% low", wording.rate(spread.low if spread else None), f"{scope}: the slowest hundredth's rate"
        ),
        Line(
            "Input to picture", wording.duration(history.delay), "From the last change to its first picture"
        ),
        Line("Processed", processed, "Pixels of the result, by the clock"),
        *(stream if received else ()),
    ]


def _phase_lines(phases: Mapping[str, float]) -> list[Line]:
    total = sum(phases.values()) or 1
    return [
        Line(
            phase.capitalize(),
            wording.duration(phases.get(phase)),
            tip,
            None if phase in (COMPUTE, PRESENT) else phase,
            phases.get(phase, 0) / total,
        )
        for phase, tip in _PHASES.items()
    ]
