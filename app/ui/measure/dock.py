"""Puts the parts of measuring together, in a dock that is there while something is marked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from floatscope.gl import Range, Step, library

from ...exports.targets import Inputs, files_of
from ...measure.tables import write_table
from ...run.processor import Processor
from ..bridge.jobs import Jobs, Progress
from ..canvas.widget import Canvas
from ..controls.layout import padded, row
from ..document import Document
from ..files import dialogs
from .curves import write_csv
from .drawing import draw_marks
from .gestures import MarkGestures
from .going import Going
from .marks import Marks
from .measurements import Measurements
from .pixel_values import draw_values
from .plot_panel import PlotPanel
from .region_figures import by_region
from .region_panel import RegionPanel
from .room import LEAST, Room


class MeasureDock(QDockWidget):
    told = Signal(str)  # a sentence for the status bar
    range_chosen = Signal(object)  # a Range
    export_wanted = Signal(object)  # the Region

    def __init__(
        self, document: Document, canvas: Canvas, processor: Processor, jobs: Jobs, window: QMainWindow
    ) -> None:
        super().__init__("Measure", window)
        self._document, self._jobs = document, jobs
        self.marks = marks = Marks(self)
        self.measurements = found = Measurements(document, canvas, marks, processor)
        self.going = Going(canvas, marks, found, jobs)
        self.plot = PlotPanel(document, marks, found.curves, self.ask_csv)
        self.region = RegionPanel(marks, found, self.use_range, self.export_region, self.crop)
        MarkGestures(canvas, marks)
        canvas.drawings += [partial(draw_marks, canvas, marks), partial(draw_values, canvas, found.in_view)]
        marks.changed.connect(canvas.redraw)
        found.in_view.changed.connect(canvas.redraw)
        marks.changed.connect(self.fit)
        self.going.arrived.connect(self.told)
        marks.set_aside.connect(self.told)

        self.setObjectName("Measure")
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self.setTitleBarWidget(QWidget())
        panels = row(self.plot, self.region, spacing=0, grow=self.plot)
        panels.setStretchFactor(self.region, 1)
        content = padded(QWidget(), panels, 0, 0)
        content.setMinimumHeight(LEAST)
        self.setWidget(content)
        window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self)
        Room(self, canvas, window)
        self.hide()

    def fit(self) -> None:
        """A tool brings up its panel at once: in the middle of a drag, that would move the picture."""
        marks = self.marks
        plots = marks.tool in ("line", "point")
        self.plot.setVisible(bool(marks.plotted or marks.region_plot or plots))
        self.region.setVisible(bool(marks.regions or (marks.tool and not plots)))
        self.setVisible(bool(marks.plotted or marks.regions or marks.tool))

    def has_curves(self) -> bool:
        return self.measurements.curves.current and self.measurements.curves.answer is not None

    def has_figures(self) -> bool:
        return bool(self.measurements.figures)

    def use_range(self) -> None:
        if found := self.measurements.figures:
            summary = found[self.marks.chosen].result.summary
            if summary.count:
                self.range_chosen.emit(Range("fixed", float(summary.minimum), float(summary.maximum)))
            else:
                self.told.emit("The region holds no finite value.")

    def export_region(self) -> None:
        if self.marks.area:
            self.export_wanted.emit(self.marks.area.bounds)

    def crop(self) -> None:
        """Right after the stage whose output is shown, since the region counts in its pixels."""
        if self.marks.area and self.measurements.values():
            document, box = self._document, self.marks.area.bounds
            place = {"column": box.left, "row": box.top, "width": box.width, "height": box.height}
            steps, shown = document.recipe.steps, len(document.processing.steps)
            self.marks.remove_area()
            document.edit_steps((*steps[:shown], Step(library.built_in("crop"), place), *steps[shown:]))
            document.inspect(shown)
        elif self.marks.area:
            self.told.emit("The picture is not that of the recipe, so nothing was cropped.")

    def ask_csv(self) -> None:
        if (curves := self.measurements.curves.answer) and self.has_curves():
            self._ask_file("profile.csv", partial(write_csv, curves))

    def ask_regions_csv(self) -> None:
        if found := self.measurements.figures:
            self._ask_file(
                "regions.csv", partial(write_table, by_region(found, self.measurements.world.answer))
            )

    def _ask_file(self, name: str, writer: Callable[[Path], None]) -> None:
        chosen: Callable[[Path], None] = partial(self._write, writer)
        dialogs.choose_new_file(self.window(), "Export as CSV", dialogs.usual_folder() / name, chosen)

    def _write(self, writer: Callable[[Path], None], path: Path) -> None:
        inputs = files_of(self._document.dataset, *self._document.inputs.values())

        def write(_: Progress) -> None:
            Inputs(inputs).check([path], overwrite=True)
            writer(path)

        self._jobs.start(
            f"Exporting {path.name}", write, lambda _: self.told.emit(f"Exported {path}"), writes=True
        )
