"""The regions' figures, with the chosen one's place, area and centroid."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from ...data.coordinates import PIXELS, System
from ...measure.tables import for_clipboard
from ..controls import plain
from ..controls.basic import icon_button
from ..controls.layout import column, padded, row
from ..controls.places import placed
from ..controls.throttle import Throttle
from .mark_field import MarkField
from .marks import Marks
from .measurements import Measurements
from .region_figures import RegionFigures, by_figure
from .region_table import RegionTable, area_text

_WIDEST, _UNBOUNDED = 460, 2**24 - 1


class RegionPanel(QWidget):
    def __init__(
        self,
        marks: Marks,
        found: Measurements,
        use_range: Callable[[], None],
        export: Callable[[], None],
        crop: Callable[[], None],
    ) -> None:
        super().__init__()
        self._marks, self._found = marks, found
        self.title = plain.Label("REGION", "heading")
        self.place = MarkField("size and place of the region", marks, lambda: marks.area)
        self.range_button = icon_button("contrast", "Set the range from the region", use_range)
        self.export_button = icon_button("export", "Export the region", export)
        self.crop_button = icon_button("crop", "Crop to the region", crop)
        self.copy_button = icon_button("copy", "Copy the figures, with every digit", self.copy)
        self.error = plain.Paragraph("error")
        self.whereabouts = plain.ElidedLabel(role="small", cut=Qt.TextElideMode.ElideRight)
        self.channels = plain.ElidedLabel(role="tag")
        self.table = RegionTable()
        self.table.chosen.connect(marks.choose)
        remove = icon_button("close", "Remove", marks.remove_area)
        buttons = row(
            self.range_button, self.crop_button, self.copy_button, self.export_button, remove, spacing=0
        )
        self.place.setMinimumWidth(168)
        heading = row(self.title, self.place, buttons, grow=self.place)
        about = row(self.whereabouts, self.channels, grow=self.whereabouts)
        padded(self, column(heading, self.error, about, self.table, spacing=3, grow=self.table), 8, 4)
        self._redraw = Throttle(self._draw, 40, self)
        for changed in (found.regions.changed, found.world.changed, marks.changed):
            changed.connect(self._redraw.defer)
        self.place.refused.connect(self.error.say)
        self._draw()

    def copy(self) -> None:
        if figures := self._found.figures:
            QGuiApplication.clipboard().setText(for_clipboard(by_figure(figures, self._found.world.answer)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self._redraw.defer()

    def _draw(self) -> None:
        inquiry, world, index = self._found.regions, self._found.world, self._marks.chosen
        found, several = inquiry.answer or (), len(self._marks.regions) > 1
        chosen = found[index] if 0 <= index < len(found) else None
        self.setMaximumWidth(_UNBOUNDED if several else _WIDEST)
        self.title.setText(f"REGION {index + 1}" if several else "REGION")
        self.error.say(inquiry.failure)
        self.channels.setText(chosen.channels if chosen else "")
        text = _centroid(chosen, world.answer if world.current else None) if chosen else ""
        text = f"Area {area_text(chosen)}   {text}" if chosen and not several else text  # or the table has it
        self.whereabouts.setText(text)
        self.whereabouts.setToolTip(plain.tooltip(text))
        self.whereabouts.setEnabled(inquiry.current)
        for button in (self.range_button, self.copy_button):
            button.setEnabled(bool(self._found.figures))
        self.table.show_figures(found, index, inquiry.current)


def _centroid(found: RegionFigures, world: System | None) -> str:
    centroid = found.geometry.centroid
    place = (world and placed(world, centroid)) or placed(PIXELS, centroid)
    return f"Centroid {place}"
