"""Shows an exported picture within a dialog."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from . import theme


def as_image(rgba: NDArray[np.uint8]) -> QImage:
    """A copy."""
    (height, width), pixels = rgba.shape[:2], np.ascontiguousarray(rgba)
    return QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBA8888).copy()


class PictureView(QWidget):
    """As large as fits. One that is out of date is dimmed."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.image, self.current = QImage(), False
        self._scaled = QImage()

    def show_picture(self, rgba: NDArray[np.uint8] | None, *, current: bool) -> None:
        self.image, self.current, self._scaled = (
            QImage() if rgba is None else as_image(rgba),
            current,
            QImage(),
        )
        self.update()

    def from_picture(self, area: QRectF) -> QRectF:
        place = self._place()
        scale = place.width() / self.image.width()
        return QRectF(place.topLeft() + area.topLeft() * scale, area.size() * scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("canvas"))
            if self.image.isNull():
                return
            place = self._place()
            size = (place.size() * self.devicePixelRatio()).toSize()
            if self._scaled.size() != size:
                modes = Qt.TransformationMode
                sharp = size.width() > 2 * self.image.width()
                mode = modes.FastTransformation if sharp else modes.SmoothTransformation
                self._scaled = self.image.scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, mode)
            painter.setOpacity(1.0 if self.current else 0.4)
            painter.drawImage(place, self._scaled)

    def _place(self) -> QRectF:
        size = QSizeF(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        corner = QPointF((self.width() - size.width()) // 2, (self.height() - size.height()) // 2)
        return QRectF(corner, size)
