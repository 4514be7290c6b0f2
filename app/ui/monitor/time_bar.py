"""A step's share of the chain's time, along the lower edge of its card."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from floatscope.gl import Positions

from ..controls import theme
from . import wording
from .tints import tint

_HEIGHT, _BAR = 12, 2
_TEXT = 96  # the width that the figures get


class TimeBar(QWidget):
    """It keeps its room while it is empty, so that the cards stay where they are."""

    def __init__(self) -> None:
        super().__init__()
        self.text = self.brief = ""  # with the time, and without
        self._bar = (0, 0.0)  # the step whose colour it has, and its share of the width
        self.setAccessibleName("share of the time")

    def set_thin(self, thin: bool) -> None:
        """The bar alone."""
        self.setFixedHeight(_BAR if thin else _HEIGHT)

    def show_time(self, steps: Positions, seconds: float, share: float) -> None:
        """Σ marks figures that are those of several steps, fused into one kernel."""
        mark = "Σ " * (len(steps) > 1)
        text = f"{mark}{wording.duration(seconds)} · {share:.0%}" if steps else ""
        bar = (steps[0], round(share, 2)) if steps else (0, 0.0)
        if (text, bar) != (self.text, self._bar):
            self.text, self._bar, self.brief = text, bar, f"{mark}{share:.0%}" * bool(steps)
            together = f", together with {len(steps) - 1} more in one kernel" * (len(steps) > 1)
            self.setToolTip(f"{wording.duration(seconds)} when it last ran{together}" * bool(steps))
            self.setAccessibleDescription(text)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        (step, share), thin = self._bar, self.height() == _BAR
        with QPainter(self) as painter:
            width = round((self.width() - _TEXT * (not thin)) * share)
            painter.fillRect(0, (self.height() - _BAR) // 2, width, _BAR, tint(step))
            if not thin:
                font = QFont(self.font())
                font.setPixelSize(10)
                painter.setFont(font)
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, self.text
                )
