"""Where the user is measuring."""

from typing import Literal

from PySide6.QtCore import QObject, Signal

from floatscope.gl import Region

from ...measure.shapes import Area, Pixel, Transect

Tool = Literal["line", "point", "rectangle", "ellipse"]
Mark = Transect | Pixel | Area


class Marks(QObject):
    """A region, and a line or a point whose values are plotted. They always lie inside the image."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.plotted: Transect | Pixel | None = None
        self.area: Area | None = None
        self.found: Pixel | None = None  # the pixel that was last gone to
        self.tool: Tool | None = None  # what the next drag draws
        self.image = Region(0, 0, 0, 0)

    def __bool__(self) -> bool:
        return bool(self.plotted or self.area or self.found or self.tool)

    def place(self, mark: Mark) -> None:
        assert self.image.contains(mark.bounds)
        if isinstance(mark, Area):
            self.area = mark
        else:
            self.plotted = mark
        self.changed.emit()

    def point_out(self, pixel: Pixel) -> None:
        self.found = pixel
        self.changed.emit()

    def take_up(self, tool: Tool | None) -> None:
        self.tool = tool
        self.changed.emit()

    def remove_plotted(self) -> None:
        self.plotted = self.tool = None
        self.changed.emit()

    def remove_area(self) -> None:
        self.area = self.tool = None
        self.changed.emit()

    def clear(self) -> None:
        self.plotted = self.area = self.found = self.tool = None
        self.changed.emit()

    def confine(self, image: Region) -> None:
        """Marks that do not fit into a new image go."""
        if image != self.image:
            self.image, self.found = image, None
            self.plotted = self.plotted if self.plotted and image.contains(self.plotted.bounds) else None
            self.area = self.area if self.area and image.contains(self.area.bounds) else None
            self.changed.emit()
