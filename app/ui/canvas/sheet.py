"""What is drawn over the picture. It is painted only when it changes, and costs a frame one blended draw."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from floatscope.gl import Region


class Sheet:
    def __init__(self) -> None:
        self.stale = True
        self._pixels = np.zeros((1, 1, 4), np.uint8)
        self._used = self._pixels  # the part that is not clear

    def drawn(
        self, widget: QWidget, size: tuple[int, int], drawings: Iterable[Callable[[QPainter], QRectF]]
    ) -> tuple[NDArray[np.uint8] | None, Region]:
        """Premultiplied RGBA, and its place among the widget's `size` device pixels."""
        self.stale, (width, height), ratio = False, size, widget.devicePixelRatioF()
        if self._pixels.shape[:2] == (height, width):
            self._used[:] = 0
        else:
            self._pixels = np.zeros((height, width, 4), np.uint8)
        image = QImage(self._pixels.data, width, height, QImage.Format.Format_RGBA8888_Premultiplied)
        image.setDevicePixelRatio(ratio)
        touched = QRectF()
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for draw in drawings:
                painter.setFont(widget.font())
                touched |= draw(painter)
        touched &= QRectF(widget.rect())
        box = QRectF(touched.topLeft() * ratio, touched.size() * ratio).toAlignedRect()
        region = Region(box.x(), box.y(), box.x() + box.width(), box.y() + box.height()).within(
            Region(0, 0, *size)
        )
        self._used = self._pixels[region.top : region.bottom, region.left : region.right]
        return self._used if region.area else None, region
