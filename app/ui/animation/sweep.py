"""A contact sheet of the picture over one or two parameters. A click on a cell takes its values."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QSpinBox, QWidget

from floatscope.gl import FloatscopeError, Region

from ...exports.exported import Exported
from ...exports.options import ExportOptions
from ...recipe import Recipe, sweeps, tracks
from ...recipe.sweeps import Cell, Sweep
from ...recipe.tracks import Owner, Track
from ..bridge.inquiry import Check, Inquiry
from ..controls import plain, theme
from ..controls.basic import Choice, switch
from ..controls.layout import column, padded, row
from ..controls.picture_view import PictureView
from ..controls.throttle import Throttle
from .bar import EndFields

if TYPE_CHECKING:
    from ...exports.sheets import Sheet
    from ..window import MainWindow

Span = Callable[[Owner, str], Track]  # a parameter's first track


class SweepRow(QWidget):
    changed = Signal()

    def __init__(self, name: str, span: Span, count: int) -> None:
        super().__init__()
        self.track: Track | None = None
        self.parameter, self.ends = Choice(name), EndFields()
        self.count = QSpinBox(minimum=2, maximum=sweeps.MAX_COUNT, value=count, suffix=" steps")
        self.count.setKeyboardTracking(False)
        self.count.setAccessibleName("steps")
        caption = plain.Label(name.capitalize(), "muted")
        caption.setFixedWidth(50)
        self.setLayout(row(caption, self.parameter, self.ends, self.count, grow=self.parameter))
        self.parameter.edited.connect(lambda key: self.take(key and span(*key)))
        self.ends.edited.connect(self.take)
        self.count.valueChanged.connect(self.changed)
        self.take(None)

    def offer(self, recipe: Recipe) -> None:
        """What the recipe no longer has is dropped."""
        every = [
            (owner, one)
            for owner in tracks.owners(recipe)
            for one in tracks.parameters(recipe, owner).values()
        ]
        options = [(tracks.address(recipe, owner, one.name), (owner, one.name)) for owner, one in every]
        self.parameter.offer([("None", None), *options])
        self._show(self.track if self.track and self.track[:2] in every else None)

    def take(self, track: Track | None) -> None:
        self._show(track)
        self.changed.emit()

    def _show(self, track: Track | None) -> None:
        self.track = track
        self.parameter.show_value(track and track.key)
        self.ends.setEnabled(bool(track))
        self.count.setEnabled(bool(track))
        if track:
            self.ends.show_track(track)


class SheetView(PictureView):
    """The arrow keys go from cell to cell."""

    chosen = Signal(object)  # a Cell

    def __init__(self) -> None:
        super().__init__("contact sheet")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.cells: tuple[tuple[Region, Cell], ...] = ()
        self.marked: int | None = None  # the one whose values the recipe has

    def place_of(self, index: int) -> QRectF:
        region = self.cells[index][0]
        return self.from_picture(QRectF(region.left, region.top, region.width, region.height))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index, (_, cell) in enumerate(self.cells):
            if event.button() == Qt.MouseButton.LeftButton and self.place_of(index).contains(
                event.position()
            ):
                self.chosen.emit(cell)
                return

    def keyPressEvent(self, event: QKeyEvent) -> None:
        columns = sum(region.top < self.cells[0][0].bottom for region, _ in self.cells)
        steps = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -columns, Qt.Key.Key_Down: columns}
        if not (step := steps.get(Qt.Key(event.key()))):
            super().keyPressEvent(event)
        elif 0 <= (index := 0 if self.marked is None else self.marked + step) < len(self.cells):
            self.chosen.emit(self.cells[index][1])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.marked is not None:
            with QPainter(self) as painter:
                painter.setPen(QPen(theme.colour("accent"), 4))
                painter.drawRect(self.place_of(self.marked))


class SweepDialog(QDialog):
    """It is not modal, and follows the document."""

    def __init__(self, window: "MainWindow", span: Span) -> None:
        super().__init__(window)
        self.setWindowTitle("Sweep")
        self.resize(860, 680)
        self._window, self._document, self._span = window, window.document, span
        self.rows = SweepRow("across", span, 6), SweepRow("down", span, 3)
        self.visible_only = switch("Visible part only")
        self.apart = switch("A range for each cell")
        self.view, self.error = SheetView(), plain.Paragraph("error")
        self._busy = QProgressBar(textVisible=False, maximum=0)
        self._busy.setMaximumWidth(110)
        self.export_button = QPushButton("Export…", autoDefault=False)
        hint = plain.Label("Click a cell to take its values.", "small")
        below = row(self.visible_only, self.apart, None, self._busy, hint, self.export_button, spacing=16)
        padded(self, column(*self.rows, self.error, self.view, below, grow=self.view), 12, 12)
        self.drawing: Inquiry[Sheet] = Inquiry(self)
        self.drawing.changed.connect(self._show_sheet)
        self._asking = Throttle(self._ask, 200, self)
        for one in self.rows:
            one.changed.connect(self._asking.defer)
            one.ends.refused.connect(self.error.say)
        for signal in (self.visible_only.toggled, self._document.changed):
            signal.connect(self._asking.defer)
        window.canvas.view_changed.connect(self._asking.defer)
        self.apart.clicked.connect(lambda: self._document.edit_display(per_layer=self.apart.isChecked()))
        self.view.chosen.connect(self._take)
        self.export_button.clicked.connect(self._export)
        self.finished.connect(lambda: self.drawing.ask(None, None))

    def sweep(self, key: tuple[Owner, str] | None = None) -> None:
        """A second parameter joins the first. With none, it is the recipe's own sweep, or else the last."""
        if key and key[0] not in tracks.owners(self._document.exported):  # an earlier step is on screen
            self._document.inspect(None)
        recipe, (first, second) = self._document.recipe, self.rows
        for one in self.rows:
            one.offer(recipe)
        if key and not self.isVisible():
            second.take(None)
        if key and key not in (one.track.key for one in self.rows if one.track):
            (second if first.track and self.isVisible() else first).take(self._span(*key))
        elif not (key or first.track):
            with suppress(FloatscopeError):
                for one, stored in zip(
                    self.rows, sweeps.parse(recipe, recipe.export.get("sweep", ())), strict=False
                ):
                    one.count.setValue(stored.length)
                    one.take(stored.track)
        self.show()
        self.raise_()
        self._ask()

    def _sweeps(self) -> list[Sweep]:
        return [Sweep(one.track, one.count.value()) for one in self.rows if one.track]

    def _request(self) -> tuple[Recipe, ExportOptions]:
        document, recipe = self._document, self._document.exported
        texts = tuple(f"{tracks.spelled(recipe, track)}:{count}" for track, count in self._sweeps())
        region = self._window.canvas.visible_region() if self.visible_only.isChecked() else None
        return recipe, ExportOptions(
            layer=document.layer,
            region=region,
            picture=True,
            opaque=True,
            inputs=document.inputs,
            sweep=texts,
        )

    def _ask(self) -> None:
        if not self.isVisible():
            return
        if self._document.subtracting:  # a value would change in only one of the two chains
            self.drawing.ask(None, None)
            self.error.say("A difference from the reference cannot be swept. Switch it off first (D).")
            return
        for one in self.rows:
            one.offer(self._document.exported)
        (recipe, options), dataset = self._request(), self._document.dataset
        self.apart.setChecked(recipe.display.per_layer)
        if not (dataset and options.sweep):
            self.drawing.ask(None, None)
            return
        for track, _ in self._sweeps():  # so that taking a cell's values draws nothing anew
            recipe = tracks.with_value(recipe, *track.key, track.start)
        processor = self._window.renderer.processor

        def work(check: Check) -> "Sheet":
            from ...exports import sheets

            exported = Exported.of(processor, dataset, recipe, options, lambda _: check())
            return sheets.draw(exported, lambda _: check())

        self.drawing.ask((dataset, recipe, options), work)
        self._mark()

    def _show_sheet(self) -> None:
        sheet, current = self.drawing.answer, self.drawing.current
        self.view.cells = sheet.cells if sheet and current else ()
        self.view.show_picture(sheet.rgba if sheet else None, current=current)
        self.error.say(self.drawing.failure)
        self._busy.setVisible(not current)
        self.export_button.setEnabled(bool(sheet))
        self._mark()

    def _mark(self) -> None:
        recipe, self.view.marked = self._document.recipe, None
        with suppress(LookupError):  # a step may have gone since the sheet was drawn
            for index, (_, cell) in enumerate(self.view.cells):
                if all(tracks.value_of(recipe, *track.key) == value for track, value in cell.values):
                    self.view.marked = index
        self.view.update()

    def _take(self, cell: Cell) -> None:
        self._asking.flush()
        if self.view.cells:  # they are still those of this recipe
            self._document.edit(cell.applied(self._document.recipe))
            self._mark()

    def _export(self) -> None:
        self._asking.flush()
        self._window.exports.ask(sheet=self._request()[1])
