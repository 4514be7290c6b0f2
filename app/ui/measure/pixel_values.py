"""Writes each pixel's value on it, once it is large enough."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter

from ..bridge.inquiry import Inquiry
from ..canvas.widget import Canvas
from ..controls import digits
from ..document import subject_of
from .measurements import Window

_BACKING = QColor(0, 0, 0, 160)


def draw_values(canvas: Canvas, inquiry: Inquiry[Window], painter: QPainter) -> QRectF:
    window = inquiry.answer
    if window is None or not inquiry.current:
        return QRectF()
    side, region = canvas.zoom / canvas.devicePixelRatioF(), canvas.visible_region().within(window.region)
    font = QFont(canvas.font())
    font.setPixelSize(round(min(13, max(9, side / 8))))
    painter.setFont(font)
    metrics = painter.fontMetrics()
    digit, line = metrics.horizontalAdvance("0"), metrics.height()
    # A reference that has gone through the stages is not the source.
    source = None if canvas.before and subject_of(canvas.before).inputs else window.source
    for row in range(region.top, region.bottom):
        for column in range(region.left, region.right):
            middle = canvas.from_image(QPointF(column + 0.5, row + 0.5))
            values = source if middle.x() < canvas.before_share * canvas.width() else window.result
            if values is None or values.shape[2] * line > side:
                continue
            pixel = values[row - window.region.top, column - window.region.left]
            texts = [fitted(value, int((side - 2) // digit)) for value in pixel]
            box = QRectF(0, 0, max(map(metrics.horizontalAdvance, texts)) + 4, line * len(texts))
            box.moveCenter(middle)
            if box.left() < 0 or box.right() > canvas.width():  # cut off, it would read as another number
                continue
            painter.fillRect(box, _BACKING)
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "\n".join(texts))
    return QRectF(canvas.rect())


def fitted(value: np.floating[Any], room: int) -> str:
    """All of its digits, or else rounded to as many as fit into `room` characters."""
    text = digits.pixel_value(value)
    for count in range(room, 0, -1):
        if len(text) <= room or not np.isfinite(value):
            break
        text = digits.significant(float(value), count)
    return text
