"""Goes to a coordinate, or to the result's lowest or highest pixel."""

import math
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from floatscope.gl import Region, UsageError

from ...data import coordinates
from ...measure.extremes import Extreme, extreme
from ...measure.shapes import Pixel
from ..bridge.jobs import Jobs, Progress
from ..canvas.widget import Canvas
from ..controls import digits, plain
from ..controls.basic import Choice
from ..files.dialogs import FormDialog
from .marks import Marks
from .measurements import Measurements


class Going(QObject):
    arrived = Signal(str)  # a sentence for the status bar
    went = Signal(int, int)  # to this column and row

    def __init__(self, canvas: Canvas, marks: Marks, measurements: Measurements, jobs: Jobs) -> None:
        super().__init__(canvas)
        self._canvas, self._marks, self._measurements, self._jobs = canvas, marks, measurements, jobs

    def ask(self) -> None:
        world = self._measurements.world
        systems = [coordinates.PIXELS, *filter(None, [world.answer if world.current else None])]
        view = self._canvas.visible_region()
        middle = Pixel((view.left + view.right) // 2, (view.top + view.bottom) // 2)
        GoDialog(self._canvas.window(), systems, self._marks.image, middle, self.go).open()

    def go(self, pixel: Pixel) -> None:
        self._canvas.centre_on(*pixel)
        self._marks.point_out(pixel)
        self.went.emit(*pixel)

    def to_extreme(self, highest: bool) -> None:
        """Of this layer."""
        opened, word = self._measurements.values(), "maximum" if highest else "minimum"
        if opened is None:
            return

        def search(progress: Progress) -> Extreme | None:
            values = opened(lambda: progress(0))
            return extreme(values.shown(values.result), values.frame.extent.region(), highest=highest)

        def arrive(found: Extreme | None) -> None:
            if found is None:
                self.arrived.emit("No value is finite.")
            elif self._marks.image.contains(found.pixel.bounds):
                self.go(found.pixel)
                place = "column {}, row {}".format(*found.pixel)
                self.arrived.emit(f"The {word} is {digits.pixel_value(found.value)}, at {place}")

        self._jobs.start(f"Finding the {word}", search, arrive, searches=True)


class GoDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        systems: list[coordinates.System],
        image: Region,
        start: Pixel,
        go: Callable[[Pixel], None],
    ) -> None:
        super().__init__(parent, "Go to", "Go")
        self._image, self._start, self._go = image, start, go
        self.system = Choice("coordinates", ((", ".join(one.names), one) for one in systems))
        self.fields = (QLineEdit(), QLineEdit())
        self._captions = (plain.Label(role="muted"), plain.Label(role="muted"))
        self.form.add("Coordinates", self.system)
        for caption, field in zip(self._captions, self.fields, strict=True):
            self.form.addRow(caption, field)
        self.system.edited.connect(self._show_system)
        self.system.show_value(systems[-1])
        self._show_system(systems[-1])

    def submit(self) -> bool:
        place = self.system.value.locate(*(field.text() for field in self.fields))
        pixel = Pixel(*(math.floor(one + 0.5) for one in place)) if math.isfinite(sum(place)) else None
        if pixel is None or not self._image.contains(pixel.bounds):
            raise UsageError("That lies outside the image.")
        self._go(pixel)
        return True

    def _show_system(self, system: coordinates.System) -> None:
        texts = map(str, self._start) if system is coordinates.PIXELS else system.texts(*self._start)
        for caption, field, name, text in zip(self._captions, self.fields, system.names, texts, strict=True):
            caption.setText(f"{name} ({system.unit})" if system.unit else name)
            field.setAccessibleName(name)
            field.setText(text)
        self.fields[0].setFocus()
        self.fields[0].selectAll()
