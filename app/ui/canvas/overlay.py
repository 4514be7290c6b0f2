"""The performance figures over the picture. They repaint four times a second at most, and never when idle."""

import time
from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from ..controls import digits, theme
from .throughput import Throughput

_WIDTH, _PAD, _LINE = 228, 10, 15
_SPARK_TOP, _SPARK_HEIGHT = 38, 22
_MOST_PASSES = 8
_TICK_MS = 250
_IDLE_AFTER = 0.7  # seconds without a frame
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Reading:
    """What the overlay says. When idle, the figures are those of the last work."""

    device: str
    quality: str = ""  # "exact", "preview" with any progress, or "outdated" after a failure
    idle: bool = True
    fps: float | None = None
    megapixels: float | None = None  # a second; None where frames came from the cache
    frame_seconds: tuple[float, ...] = ()
    passes: tuple[tuple[str, float], ...] = ()


class Overlay(QWidget):
    def __init__(self, device: str, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAccessibleName("performance")
        self.move(10, 10)
        self.reading = Reading(device)
        self.continuous = False
        self._throughput = Throughput()
        self._passes: tuple[tuple[str, float], ...] = ()
        self._quality = ""
        self._drawn: QPixmap | None = None
        self._last_activity = 0.0
        self._last_rate: float | None = None
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self.refresh)
        self._fit()

    def note_presented(self, exact: bool) -> None:
        self._throughput.note_presented(self._wake())
        if self._quality != "outdated":
            self.note_quality(exact)

    def note_work(self, pixels: int, seconds: float, passes: tuple[tuple[str, float], ...]) -> None:
        if pixels or passes or self.continuous:
            self._throughput.note_work(self._wake(), pixels, seconds)
            self._passes = passes or self._passes

    def forget(self) -> None:
        """Figures for one dataset say nothing about the next."""
        self._throughput, self._passes, self._last_rate = Throughput(), (), None

    def note_quality(self, exact: bool) -> None:
        if exact or not self._quality.startswith("preview"):
            self._quality = "exact" if exact else "preview"
        if not exact and self.reading.quality == "exact":  # this must never lag behind the picture
            self.refresh()

    def note_progress(self, share: float) -> None:
        if self._quality.startswith("preview"):
            self._wake()
            self._quality = f"preview {share:.0%}"

    def note_failure(self, failed: bool) -> None:
        if failed != (self._quality == "outdated"):
            self._wake()
            self._quality = "outdated" if failed else ""

    def refresh(self) -> None:
        throughput = self._throughput
        pause = max(_IDLE_AFTER, 2 * max(throughput.frame_seconds, default=0) * self.continuous)
        idle = time.perf_counter() - self._last_activity > pause
        pixels = throughput.pixels_per_second()
        self._last_rate = pixels or self._last_rate
        pixels = self._last_rate if idle else pixels
        reading = replace(
            self.reading,
            quality=self._quality,
            idle=idle,
            fps=throughput.frames_per_second(),
            megapixels=pixels and pixels / 1e6,
            frame_seconds=tuple(throughput.frame_seconds),
            passes=self._passes,
        )
        if idle:
            self._timer.stop()
        if reading != self.reading:
            self.reading, self._drawn = reading, None
            self._fit()
            self.update()

    def changeEvent(self, event: QEvent) -> None:
        self._drawn = None

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt repaints it along with the canvas on every frame of a drag, and text is slow to lay out.
        if self._drawn is None or self._drawn.devicePixelRatio() != self.devicePixelRatioF():
            self._drawn = self._draw()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)

    def _draw(self) -> QPixmap:
        reading = self.reading
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("canvas", 228))
            painter.drawRoundedRect(self.rect(), 6, 6)
            rate = (
                "idle" if reading.idle else "– fps" if reading.fps is None else f"{_figure(reading.fps)} fps"
            )
            self._write(painter, 14, rate, "muted" if reading.idle else "text", _LEFT, 18)
            tone = {"exact": "good", "outdated": "error"}.get(reading.quality, "warning")
            self._write(painter, 14, reading.quality, tone, _RIGHT)
            self._draw_sparkline(painter)
            y = _SPARK_TOP + _SPARK_HEIGHT + 4
            for caption, figure in self._rows():
                room = self._write(painter, y, figure, "text", _RIGHT)
                self._write(painter, y, caption, "muted", _LEFT, room=room)
                y += _LINE
        return pixmap

    def _rows(self) -> list[tuple[str, str]]:
        reading = self.reading
        passes = list(reading.passes)
        if len(passes) > _MOST_PASSES:
            rest = passes[_MOST_PASSES - 1 :]
            passes[_MOST_PASSES - 1 :] = [(f"{len(rest)} more", sum(seconds for _, seconds in rest))]
        processed = "from cache" if reading.frame_seconds else "–"
        return [
            ("Frame time", _milliseconds(reading.frame_seconds[-1]) if reading.frame_seconds else "–"),
            ("Processed", f"{_figure(reading.megapixels)} Mpx/s" if reading.megapixels else processed),
            *((f"  {label}", _milliseconds(seconds)) for label, seconds in passes),
            (reading.device, ""),
        ]

    def _write(
        self,
        painter: QPainter,
        y: int,
        text: str,
        tone: str,
        side: Qt.AlignmentFlag,
        size: int = 11,
        room: int = _WIDTH - 2 * _PAD,
    ) -> int:
        """Returns the room that is left on the line."""
        font = QFont(self.font())
        font.setPixelSize(size)
        font.setBold(size > 11)
        painter.setFont(font)
        painter.setPen(theme.colour(tone))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
        painter.drawText(QRectF(_PAD, y - 6, _WIDTH - 2 * _PAD, _LINE + 12), side, text)
        return room - painter.fontMetrics().horizontalAdvance(f" {text}" if text else "")

    def _draw_sparkline(self, painter: QPainter) -> None:
        times = self.reading.frame_seconds
        right, bottom = _WIDTH - _PAD, _SPARK_TOP + _SPARK_HEIGHT
        painter.setPen(theme.colour("line"))
        painter.drawLine(_PAD, bottom, right, bottom)
        if len(times) > 1 and max(times) > 0:
            step, rise = (right - _PAD) / (len(times) - 1), _SPARK_HEIGHT / max(times)
            line = [QPointF(_PAD + index * step, bottom - rise * one) for index, one in enumerate(times)]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent", 50))
            painter.drawPolygon(QPolygonF([QPointF(_PAD, bottom), *line, QPointF(right, bottom)]))
            painter.setPen(QPen(theme.colour("accent"), 1.2))
            painter.drawPolyline(QPolygonF(line))

    def _fit(self) -> None:
        self.resize(_WIDTH, _SPARK_TOP + _SPARK_HEIGHT + 4 + _LINE * len(self._rows()) + _PAD - 3)

    def _wake(self) -> float:
        if not self._timer.isActive():
            self._throughput.forget_rates()
            self._timer.start()
        self._last_activity = time.perf_counter()
        return self._last_activity


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else digits.significant(value, 3 if value >= 10 else 2)


def _milliseconds(seconds: float) -> str:
    return f"{_figure(1000 * seconds)} ms"
