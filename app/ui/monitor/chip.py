"""One line over the picture. A drag moves it, and a click opens the panel."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from ..controls import theme

_HEIGHT, _PAD, _MARGIN = 20, 8, 6
_DOT, _GAP = 6, 10
_WIDTH_STEP = 16  # so that it does not twitch with every digit


class Caption(NamedTuple):
    state: str = ""
    tone: str = "muted"  # a colour of the theme
    figures: str = ""
    share: float | None = None  # for the bar along its lower edge


class Chip(QWidget):
    clicked = Signal()

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.caption = Caption()
        self.place = (0.0, 0.0)  # as shares of the room that it has to move in, across and down
        self._canvas = canvas
        self._drawn: QPixmap | None = None
        self._grip: QPoint | None = None
        self._moved = False
        self.setAccessibleName("performance")
        self.setToolTip("Click for the performance panel. Drag to move.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        canvas.installEventFilter(self)
        self._fit()

    def say(self, caption: Caption) -> None:
        if caption != self.caption:
            self.caption, self._drawn = caption, None
            self.setAccessibleDescription(f"{caption.state} {caption.figures}")
            self._fit()
            self.update()

    def put(self, across: float, down: float) -> None:
        self.place = min(1.0, max(0.0, across)), min(1.0, max(0.0, down))
        self._fit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._grip, self._moved = event.position().toPoint(), False
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            event.ignore()
            return
        step = event.position().toPoint() - self._grip
        self._moved |= step.manhattanLength() >= QApplication.startDragDistance()
        if self._moved:
            corner, (across, down) = self.pos() + step, self._room()
            self.put((corner.x() - _MARGIN) / across, (corner.y() - _MARGIN) / down)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grip, self._grip = self._grip, None
        if grip is None:
            event.ignore()
        elif not self._moved:
            self.clicked.emit()

    def changeEvent(self, event: QEvent) -> None:
        self._drawn = None

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt repaints it along with the canvas on every frame of a drag, and text is slow to lay out.
        if self._drawn is None or self._drawn.size() != self.size() * self.devicePixelRatioF():
            self._drawn = self._draw()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)

    def _draw(self) -> QPixmap:
        state, tone, figures, share = self.caption
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("canvas", 225))
            painter.drawRoundedRect(self.rect(), 5, 5)
            painter.setBrush(theme.colour(tone))
            painter.drawEllipse(QRectF(_PAD, (_HEIGHT - _DOT) / 2, _DOT, _DOT))
            if share is not None:
                painter.drawRect(QRectF(4, _HEIGHT - 2, (self.width() - 8) * share, 2))
            painter.setFont(self._font())
            area = QRectF(self.rect()).adjusted(_PAD + _DOT + 5, 0, -_PAD, 0)
            painter.setPen(theme.colour(tone))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, state)
            area.setLeft(area.left() + painter.fontMetrics().horizontalAdvance(state) + _GAP)
            figures = painter.fontMetrics().elidedText(
                figures, Qt.TextElideMode.ElideRight, int(area.width()) + 1
            )
            painter.setPen(theme.colour("text"))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, figures)
        return pixmap

    def _font(self) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(11)
        return font

    def _room(self) -> tuple[int, int]:
        spare = self._canvas.size() - self.size()
        return max(1, spare.width() - 2 * _MARGIN), max(1, spare.height() - 2 * _MARGIN)

    def _fit(self) -> None:
        advance, (state, _, figures, _) = QFontMetrics(self._font()).horizontalAdvance, self.caption
        width = 2 * _PAD + _DOT + 5 + advance(state) + (_GAP + advance(figures) if figures else 0)
        self.resize(min(-(-width // _WIDTH_STEP) * _WIDTH_STEP, self._canvas.width() - 2 * _MARGIN), _HEIGHT)
        across, down = self._room()
        self.move(_MARGIN + round(self.place[0] * across), _MARGIN + round(self.place[1] * down))
