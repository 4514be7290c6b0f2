"""The list of colormaps, each with a preview."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QIcon, QLinearGradient, QPainter, QPixmap

from floatscope.gl import is_palette

from ...recipe import colormaps
from ..controls.basic import Choice

_PREVIEW = QSize(52, 12)


class ColormapChoice(Choice):
    def __init__(self) -> None:
        super().__init__("colormap")
        self.setIconSize(_PREVIEW)

    def show_value(self, value: str) -> None:
        """A name from outside the featured ones joins the list while it is in use."""
        self.offer(
            ("palette" if is_palette(name) else name, name)
            for name in dict.fromkeys((*colormaps.FEATURED, value))
        )
        super().show_value(value)
        self._draw(self.currentIndex())

    def showPopup(self) -> None:
        for index in range(self.count()):  # not before now, as the catalogue is slow to load
            self._draw(index)
        super().showPopup()

    def _draw(self, index: int) -> None:
        if self.itemIcon(index).isNull():
            preview = QPixmap(_PREVIEW * 2)
            with QPainter(preview) as painter:
                colours = colormaps.table(self._options[index][1])
                painter.fillRect(preview.rect(), gradient(colours, 0, preview.width()))
            icon = QIcon(preview)
            icon.addPixmap(preview, QIcon.Mode.Selected)  # untinted
            self.setItemIcon(index, icon)


def gradient(colours: NDArray[np.float32], left: float, right: float) -> QLinearGradient:
    ramp = QLinearGradient(left, 0, right, 0)
    is_smooth = np.abs(np.diff(colours, axis=0)).max(initial=0) < 0.1  # a palette is not
    for share in np.linspace(0, 1, 33 if is_smooth else len(colours)).tolist():
        ramp.setColorAt(share, QColor.fromRgbF(*colours[round(share * (len(colours) - 1))].tolist()))
    return ramp
