"""The status bar: the pixel under the pointer, work in progress, and the zoom."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStatusBar, QWidget

from ...data.coordinates import System
from ..bridge.jobs import Jobs
from ..controls import digits, plain, theme
from ..controls.layout import padded, row
from ..controls.places import placed
from ..controls.throttle import Throttle

Pixel = tuple[int, int]  # (column, row)
Values = Sequence[np.number[Any]]  # one a channel

_MESSAGE_MS = 8000
_FULL_PAINTS = 3  # the values of more have no room for all their digits
_AWAITED = "…"
_HINT = "Scroll to zoom, drag to pan, right-drag for contrast"


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(sizeGripEnabled=False)
        self.pixel: Pixel | None = None
        self._values = (_AWAITED, _AWAITED)
        self._result_name = "result"
        self._painted = ""
        self._zoom = 1.0
        self._world: System | None = None
        self._hint = _HINT
        self.place = plain.ElidedLabel()
        self.position, self.source, self.result = (
            plain.ElidedLabel(),
            plain.ElidedLabel(),
            plain.ElidedLabel(),
        )
        self.position.setMinimumWidth(170)
        self.source.setMinimumWidth(170)
        self.elevation, self._elevation = plain.ElidedLabel(), ""
        self.message = plain.ElidedLabel(role="muted")
        self.zoom = plain.Label(role="muted")
        self.zoom.setMinimumWidth(52)
        self.zoom.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        parts = row(
            self.position,
            self.place,
            self.source,
            self.result,
            self.elevation,
            None,
            self.message,
            jobs,
            self.zoom,
            spacing=14,
        )
        content = padded(QWidget(), parts, 8, 0)
        content.setFixedHeight(22)
        self.addWidget(content, 1)
        self._redraw = Throttle(self._draw, 60, self)
        self._expiry = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._expiry.timeout.connect(self.message.clear)

    def tell(self, text: str) -> None:
        self.message.setText(text)
        self._expiry.start()

    def show_pixel(self, pixel: Pixel | None) -> None:
        """Its values are blank until `show_values`: another pixel's or another recipe's would be wrong."""
        if pixel or self.pixel or not self.position.text():
            self._redraw.defer()
        self.pixel, self._values, self._painted = pixel, (_AWAITED, _AWAITED), ""

    def show_values(
        self,
        pixel: Pixel,
        source: Values,
        result: Values,
        units: tuple[str, str],
        under: Pixel | None = None,
        names: Sequence[str] = (),
        painted: Sequence[tuple[str, Values, str]] = (),
    ) -> None:
        """`under` is the source's pixel, where that is another. `names` are of the result's channels.

        The titles, values and units of what is `painted` take the place of the result's colour.
        """
        if pixel == self.pixel:
            text = digits.pixel_value if len(painted) <= _FULL_PAINTS else _brief
            self._painted = "   ".join(
                f"{title} {digits.quantities([*map(text, values)], unit)}" for title, values, unit in painted
            )
            self._values = (
                digits.quantities([*map(digits.pixel_value, source)], units[0])
                + (" at {}, {}".format(*under) if under else ""),
                digits.quantities([*map(digits.pixel_value, result)], units[1], names),
            )
            self._redraw.defer()

    def show_height(self, text: str) -> None:
        """That of a surface, under the pointer."""
        if text != self._elevation:
            self._elevation = text
            self._redraw.defer()

    def name_result(self, name: str) -> None:
        """For a picture that is not the result, such as a pass. Empty gives "result" back."""
        if (name or "result") != self._result_name:
            self._result_name = name or "result"
            self._redraw.defer()

    def show_world(self, world: System | None) -> None:
        if world is not self._world:
            self._world = world
            self._redraw.defer()

    def show_hint(self, hint: str) -> None:
        """While the pointer is off the image."""
        if (hint or _HINT) != self._hint:
            self._hint = hint or _HINT
            self._redraw.defer()

    def show_zoom(self, zoom: float) -> None:
        self._zoom = zoom
        self._redraw.defer()

    def _draw(self) -> None:
        self.position.setText("column {}   row {}".format(*self.pixel) if self.pixel else self._hint)
        self.place.setText(placed(self._world, self.pixel) if self._world and self.pixel else "")
        self.place.setVisible(bool(self.place.text()))
        theme.restyle(self.position, "role", "" if self.pixel else "muted")
        self.source.setText(f"source {self._values[0]}" if self.pixel and self._values[0] else "")
        self.result.setText(self._painted or f"{self._result_name} {self._values[1]}" if self.pixel else "")
        self.elevation.setText(f"height {self._elevation}" if self.pixel and self._elevation else "")
        self.zoom.setText(f"{digits.rounded(100 * self._zoom, min(1, self._zoom * 10))}%")


def _brief(value: np.number[Any]) -> str:
    """Four digits, or all those before the point."""
    return (
        digits.rounded(float(value), min(1, abs(float(value)) / 1e3))
        if np.isfinite(value)
        else digits.pixel_value(value)
    )
