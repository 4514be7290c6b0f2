"""The table under the picture. A click on a row or on an object finds the other."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QDockWidget,
    QMainWindow,
    QTableView,
    QWidget,
)

from floatscope.gl import Frame, Region, UsageError

from ...exports import object_tables
from ...exports.targets import files_of
from ...measure.objects import labelling_step
from ...measure.shapes import Pixel
from ...run.processor import Processor
from ..bridge.inquiry import Check, Inquiry
from ..bridge.jobs import Jobs, Progress
from ..bridge.values import Values
from ..canvas.widget import Canvas
from ..controls import plain
from ..controls.basic import icon_button, style_for_figures
from ..controls.layout import column, padded, row
from ..controls.throttle import Throttle
from ..document import Document
from ..files import dialogs
from ..measure.drawing import stroke
from ..measure.room import LEAST, Room
from ..panels.count import counted
from .finding import Found
from .model import ObjectModel

_REST_MS = 150  # between two tables during a drag
_CHOSEN = QColor("white")  # it lies on the data, so it does not follow the theme
_LEAST_SIDE = 12  # on screen, of an object that a row has found


class ObjectsDock(QDockWidget):
    told = Signal(str)  # a sentence for the status bar
    warned = Signal(str)

    def __init__(
        self, document: Document, canvas: Canvas, processor: Processor, jobs: Jobs, window: QMainWindow
    ) -> None:
        super().__init__("Objects", window)
        self._document, self._canvas, self._processor, self._jobs = document, canvas, processor, jobs
        self.wanted = False
        self.chosen: int | None = None  # an entry of the table
        self.found: Inquiry[Found] = Inquiry(self)
        self._clicked: Inquiry[int | None] = Inquiry(self)
        self._shown: Found | None = None
        self._press: QPointF | None = None
        self._asking = Throttle(partial(self._ask, start=True), _REST_MS, self)
        self.model, self.view = ObjectModel(), QTableView()
        self.model.setParent(self)
        self.count, self.error, self.note = (
            plain.Label(role="heading"),
            plain.Paragraph("error"),
            plain.Paragraph("notice"),
        )
        self.export_button = icon_button("export", "Export the objects of all layers as CSV", self.ask_csv)
        self._lay_out(window)
        Room(self, canvas, window)
        canvas.drawings.append(self._draw_chosen)
        canvas.installEventFilter(self)
        document.changed.connect(self.refresh)
        self.found.changed.connect(self._show_found)
        self._clicked.changed.connect(self._show_clicked)
        self.model.modelReset.connect(self._select_chosen)
        self.view.selectionModel().currentRowChanged.connect(lambda index, _: self._choose_row(index.row()))
        self.view.clicked.connect(lambda index: self._choose_row(index.row()))
        self.hide()

    @property
    def busy(self) -> bool:
        return not (self.found.current and self._clicked.current)

    def step(self) -> int | None:
        """The position of the step whose objects it has."""
        try:
            return labelling_step(self._document.exported.steps)
        except UsageError:
            return None

    def set_wanted(self, wanted: bool) -> None:
        self.wanted = wanted
        self.refresh()

    def show_frame(self, frame: Frame) -> None:
        if frame.held:
            self.refresh()

    def refresh(self) -> None:
        if self.wanted or not self.isHidden():
            self.setVisible(self.wanted and self.step() is not None and not self._document.look)
            self._ask(start=False)
            if self.busy:
                self._asking.request()

    def ask_csv(self) -> None:
        if self.step() is not None and (dataset := self._document.dataset):
            name = f"{dataset.path.stem}_objects.csv" if dataset.path else "objects.csv"
            dialogs.choose_new_file(
                self.window(), "Export Objects", dialogs.usual_folder() / name, self._export
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.LeftButton and self._shown:
            point, pressed = event.position(), self._press
            self._press = None if event.type() == QEvent.Type.MouseButtonRelease else point
            still = pressed and (point - pressed).manhattanLength() < QApplication.startDragDistance() / 2
            if still and self._press is None and self.found.current and not self._in_3d:
                found, pixel = self._shown, Pixel(*self._canvas.pixel_at(point))
                self._clicked.ask(object(), lambda _: found.entry_at(pixel))
        return False

    @property
    def _in_3d(self) -> bool:
        return bool(self._canvas.frame and self._canvas.frame.surface)

    def _lay_out(self, window: QMainWindow) -> None:
        view, across, down = self.view, self.view.horizontalHeader(), self.view.verticalHeader()
        view.setModel(self.model)
        style_for_figures(view, "objects")
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        across.setHighlightSections(False)
        across.setResizeContentsPrecision(0)  # by the rows in sight
        across.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        view.setSortingEnabled(True)
        across.setSortIndicatorShown(False)  # it would cover the end of the name
        down.hide()
        down.setDefaultSectionSize(self.fontMetrics().height() + 2)
        close = icon_button("close", "Close the table", partial(self.set_wanted, False))
        heading = row(self.count, None, self.export_button, close, spacing=0)
        content = padded(QWidget(), column(heading, self.error, self.note, view, spacing=3, grow=view), 8, 4)
        content.setMinimumHeight(LEAST)
        self.setObjectName("Objects")
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self.setTitleBarWidget(QWidget())
        self.setWidget(content)
        window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self)

    def _ask(self, *, start: bool) -> None:
        """Without `start` it only marks the table as out of date."""
        document, frame, step = self._document, self._canvas.frame, self.step()
        if self.isHidden() or step is None or frame is None:
            self.found.ask(None, None)
            return
        recipe = document.shown
        subject = document.dataset, document.inputs, recipe.mesh, recipe.align, recipe.steps

        def work(check: Check) -> Found:
            return Found.of(Values(frame, self._processor, check), step)

        ready = start and frame.held and document.is_shown_by(frame)
        self.found.ask((subject, document.layer, bool(recipe.display.composite)), work if ready else None)

    def _show_found(self) -> None:
        found, current = self.found.answer, self.found.current
        self.error.say(self.found.failure)
        self.view.setEnabled(current)
        self.count.setEnabled(current)
        if found is self._shown:
            return
        before, self._shown, names = self._shown, found, self.model.names
        if not (found and before and found.count == before.count and found.firsts == before.firsts):
            self._choose(None)
        self.count.setText(counted([found.count]).upper() if found else "")
        self.note.say(found.census.note if found else "")
        self.model.show_table(*(found.table, found.same_for_all) if found else ({},))
        if self.model.names != names or not (before and before.count):
            header = self.view.horizontalHeader()
            header.setSortIndicator(self.model.sorted_column, header.sortIndicatorOrder())
            self.view.resizeColumnsToContents()
            for index in range(header.count()):  # room for longer numbers further down
                header.resizeSection(index, max(64, header.sectionSize(index) + 12))

    def _show_clicked(self) -> None:
        if self._clicked.current and self.found.current:
            self._choose(self._clicked.answer)
            self._select_chosen()

    def _choose(self, entry: int | None) -> None:
        if entry != self.chosen:
            self.chosen = entry
            self._canvas.redraw()

    def _select_chosen(self) -> None:
        selection = self.view.selectionModel()
        blocked = selection.blockSignals(True)
        if self.chosen is None:
            selection.clear()
        else:
            self.view.selectRow(row := self.model.row(self.chosen))
            self.view.scrollTo(self.model.index(row, max(0, self.view.columnAt(0))))
        selection.blockSignals(blocked)
        self.view.viewport().update()

    def _choose_row(self, row: int) -> None:
        """The view moves only if the object is out of sight, or too small to be seen."""
        self._choose(self.model.entry(row) if row >= 0 else None)
        canvas = self._canvas
        if box := self._bounds():
            side = max(box.width, box.height)
            if (
                self._in_3d
                or not canvas.visible_region().within(box).area
                or side * canvas.zoom < _LEAST_SIDE
            ):
                canvas.zoom_by(max(1, _LEAST_SIDE / side / canvas.magnification))
                canvas.centre_on((box.left + box.right) // 2, (box.top + box.bottom) // 2)

    def _bounds(self) -> Region | None:
        return self._shown.bounds(self.chosen) if self._shown and self.chosen is not None else None

    def _draw_chosen(self, painter: QPainter) -> QRectF:
        if not (box := self._bounds()):
            return QRectF()
        path, corners = QPainterPath(), (self._canvas.from_image(QPointF(*one)) for one in (box[:2], box[2:]))
        path.addRoundedRect(QRectF(*corners).normalized().adjusted(-4, -4, 4, 4), 4, 4)
        return stroke(painter, path, _CHOSEN)

    def _export(self, path: Path) -> None:
        dataset, recipe, inputs = self._document.dataset, self._document.exported, self._document.inputs

        def write(progress: Progress) -> list[str]:
            assert dataset
            object_tables.check([path], recipe, files_of(dataset, *inputs.values()), overwrite=True)
            found = object_tables.measure(self._processor, dataset, recipe, inputs, None, progress)
            object_tables.write(found.layers, path)
            return found.notes

        def tell(notes: list[str]) -> None:
            self.told.emit(f"Exported {path}")
            if notes:
                self.warned.emit("\n".join(notes))

        self._jobs.start(f"Exporting {path.name}", write, tell, writes=True)
