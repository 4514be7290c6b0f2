"""The main window. It only wires the parts together."""

from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QMainWindow,
    QWidget,
)

from floatscope.gl.errors import FloatscopeError, StepError
from floatscope.gl.frame import Frame, Request
from floatscope.gl.meter import Measurement
from floatscope.gl.settings import Settings
from floatscope.ui import keyboard, menus, plain, theme
from floatscope.ui.banner import Banner
from floatscope.ui.canvas import Canvas
from floatscope.ui.compare import Comparison
from floatscope.ui.contrast import ContrastDrag
from floatscope.ui.controls.layout import column, padded, row, scrolling
from floatscope.ui.document import Document, Subject
from floatscope.ui.drops import DropTarget
from floatscope.ui.faults import Faults
from floatscope.ui.files.exports import Exports
from floatscope.ui.files.following import Following
from floatscope.ui.files.opening import Opening
from floatscope.ui.files.recipes import RecipeFiles
from floatscope.ui.files.tabs import FileTabs
from floatscope.ui.input_figures import InputFigures
from floatscope.ui.jobs import Jobs
from floatscope.ui.legend_bar import LegendBar
from floatscope.ui.measure.dock import MeasureDock
from floatscope.ui.measure.values import shown_header
from floatscope.ui.overlay import Overlay
from floatscope.ui.panels.chain import ChainPanel
from floatscope.ui.panels.display import DisplayPanel
from floatscope.ui.panels.layers import LayersBar
from floatscope.ui.panels.source import SourcePanel
from floatscope.ui.renderer import EngineFault, Probe, Renderer
from floatscope.ui.session import Session
from floatscope.ui.status import Pixel, StatusBar
from floatscope.ui.throttle import Throttle
from floatscope.ui.workbench.dock import Workbench


class MainWindow(QMainWindow):
    """Call `application()` first. Then `window.opening.show(dataset, recipe)` and `window.show()`."""

    closed = Signal()

    def __init__(self, settings: Settings | None = None) -> None:
        """Raises FloatscopeError where there is no usable OpenGL."""
        renderer = Renderer(settings or Settings(), None)
        super().__init__()
        renderer.setParent(self)
        self.renderer = renderer
        self.continuous = False
        self.document = Document(self)
        self.canvas = Canvas(renderer, self)
        self.overlay = Overlay(renderer.device.name, self.canvas)
        self.banner = Banner(self.canvas)
        self.jobs = Jobs()
        self.status = StatusBar(self.jobs)
        self.opening = Opening(self.document, self.jobs, renderer.device.software, self)
        self.recipe_files = RecipeFiles(self.document, self)
        self.exports = Exports(self.document, self.canvas, renderer.processor, self.jobs, self)
        self.chain = ChainPanel(self.document)
        self.display = DisplayPanel(self.document)
        self.source = SourcePanel(self.document, self.opening)
        self.layers = LayersBar(self.document)
        self.legend = LegendBar(self.canvas)
        ContrastDrag(self.document, self.canvas, self.display)
        self.measure = MeasureDock(self.document, self.canvas, renderer.processor, self.jobs, self)
        self.comparison = Comparison(self.document, self.canvas, renderer)
        self.tabs = FileTabs(self.opening.shelf, self.measure.measurements.errors)
        self.following = Following(self.opening.shelf, self.jobs, self)
        self.session = Session(self)
        self.faults = Faults(renderer.device.name, self)
        self._figures = InputFigures(self.document, renderer.input_figures, self)
        self._answered: Request | None = None  # the last that has given a frame
        self._settled: Request | None = None  # the last with exact figures
        self._render_failed = False
        self.is_closed = False
        self._lay_out()
        self.workbench = Workbench(self.document, renderer, self)
        self.commands = menus.build(self)
        self._connect()

    def set_continuous(self, continuous: bool) -> None:
        self.continuous = self.overlay.continuous = continuous
        self._render()

    def has_picture(self) -> bool:
        return self.canvas.frame is not None

    def shows_document(self) -> bool:
        return self.canvas.frame is not None and self.document.is_shown_by(self.canvas.frame)

    def is_settled(self) -> bool:
        """Whether the exact picture of the document is on screen, with its histogram."""
        frame = self.canvas.frame
        return bool(
            frame
            and frame.exact
            and frame.request is self._settled
            and self.shows_document()
            and self.display.histogram
            and not self.jobs.running
            and not self._figures.busy
            and not self.measure.measurements.busy
            and not self.comparison.busy
            and not (self.workbench.readouts.busy and self.document.inspected is None)
        )

    def flush(self) -> None:
        """Brings up to date, at once, the parts that refresh only a few times a second."""
        for throttle in self.findChildren(Throttle):
            throttle.flush()
        self.overlay.refresh()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def panels_shown(self) -> bool:
        return not any(dock.isHidden() for dock in self._docks)

    def show_panels(self, shown: bool) -> None:
        for dock in self._docks:
            dock.setVisible(shown)

    def set_theme(self, scheme: str) -> None:
        app = QApplication.instance()
        if scheme != theme.chosen():
            theme.apply(app if isinstance(app, QApplication) and theme.is_applied(app) else self, scheme)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.centralWidget():
            self.canvas.set_background(theme.colour("canvas"))
        super().changeEvent(event)

    def set_full_screen(self, full: bool) -> None:
        state = self.windowState() & ~Qt.WindowState.WindowFullScreen
        self.setWindowState(state | Qt.WindowState.WindowFullScreen if full else state)

    def quit(self) -> None:
        if self._may_close():
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and not self._may_close():
            event.ignore()
        elif not self.is_closed:
            self.is_closed = True
            self.layers.play(False)
            self.session.end()
            self.faults.stop()
            self.following.set_active(False)
            self.comparison.peek(False)
            self.measure.measurements.stop()
            self.jobs.stop_all()
            self.workbench.shut_down()
            self.renderer.close()
            self.closed.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and keyboard.is_for(self.focusWidget(), event):
            event.accept()
            return True
        return super().event(event)

    def _lay_out(self) -> None:
        app = QApplication.instance()
        if isinstance(app, QApplication) and not theme.is_applied(app):
            theme.apply(self)
        self.setWindowTitle("Floatscope")
        self.setWindowIcon(theme.logo())
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.canvas.set_background(theme.colour("canvas"))
        self.canvas.setMinimumSize(260, 200)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCentralWidget(
            padded(
                QWidget(),
                column(self.tabs, self.canvas, self.legend, self.layers, spacing=0, grow=self.canvas),
                0,
                0,
            )
        )
        self.setStatusBar(self.status)
        self.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        right = column(self.display, _heading("Source"), self.source, spacing=2, grow=self.source)
        self._docks = (
            self._dock("Stages", self.chain, Qt.DockWidgetArea.LeftDockWidgetArea),
            self._dock(
                "Display", scrolling(padded(QWidget(), right, 0, 0)), Qt.DockWidgetArea.RightDockWidgetArea
            ),
        )
        self.resizeDocks(self._docks, [290, 280], Qt.Orientation.Horizontal)
        room = self.screen().availableSize()
        self.resize(min(1480, room.width()), min(900, room.height()))
        self.canvas.setFocus()

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        dock.setTitleBarWidget(_heading(title))
        dock.setWidget(content)
        content.setMinimumWidth(270)
        self.addDockWidget(area, dock)
        DropTarget(dock, self._drop_on_panel)
        return dock

    def _connect(self) -> None:
        document, renderer, canvas = self.document, self.renderer, self.canvas
        document.changed.connect(self._render)
        document.dataset_changed.connect(self._show_dataset)
        for signal in (
            document.recipe_changed,
            document.released,
            self.chain.selected,
            self.layers.playing_changed,
            self.opening.shelf.changed,
            self.comparison.changed,
            self.measure.measurements.curves.changed,
            self.measure.measurements.region.changed,
        ):
            signal.connect(self._refresh_commands)
        renderer.frame_ready.connect(self._show_frame)
        renderer.measured.connect(self._show_measurement)
        renderer.analysed.connect(self.display.show_analysis)
        renderer.analysed.connect(self._show_legend)
        self.comparison.changed.connect(self._show_legend)
        renderer.settled.connect(self._note_settled)
        renderer.progressed.connect(self.overlay.note_progress)
        renderer.probed.connect(self._show_probe)
        renderer.failed.connect(self._show_failure)
        canvas.presented.connect(self._note_presented)
        canvas.hovered.connect(self._probe)
        canvas.view_changed.connect(lambda: self.status.show_zoom(canvas.zoom))
        self._figures.found.connect(self.chain.show_figures)
        self.layers.wanted.connect(renderer.prefetch)
        for failed in (self.opening.failed, self.recipe_files.failed, self.jobs.failed):
            failed.connect(self.banner.tell)
        for told in (self.recipe_files.saved, self.exports.finished, self.measure.told, self.following.told):
            told.connect(self.status.tell)
        self.layers.axis_changed.connect(self.measure.measurements.set_axis)
        self.measure.measurements.world.changed.connect(self._show_world)
        self.measure.marks.changed.connect(self._show_tool)
        self.measure.range_chosen.connect(self.display.set_range)
        self.measure.export_wanted.connect(self.exports.ask)
        self.workbench.failed.connect(self.banner.tell)
        self.workbench.recovered.connect(self.banner.withdraw)
        self.workbench.saved.connect(self.status.tell)
        self.workbench.readouts.found.connect(self.chain.show_readouts)
        self.chain.edit_wanted.connect(self.workbench.edit_step)
        self.exports.warned.connect(self.banner.tell)
        DropTarget(self, self._drop_on_picture)

    def _note_settled(self, request: Request) -> None:
        self._settled = request

    def _refresh_commands(self) -> None:
        self.commands.refresh()

    def _render(self) -> None:
        document = self.document
        if document.dataset and not self.is_closed:
            self.renderer.show(
                document.dataset,
                document.shown,
                layer=document.layer,
                continuous=self.continuous,
                second=document.second,
            )
            self.status.show_pixel(self.status.pixel)

    def _show_dataset(self) -> None:
        dataset = self.document.dataset
        assert dataset
        part = f" · {dataset.selection}" if len(dataset.choices) > 1 else ""
        self.setWindowTitle(f"{dataset.name}{part} – Floatscope".replace("[*]", "[*][*]"))
        self.banner.withdraw()
        self.overlay.forget()

    def _show_frame(self, frame: Frame) -> None:
        subject: Subject = frame.request.token
        self.comparison.refresh()
        if subject.dataset is not self.document.dataset:
            return
        self.measure.measurements.show_frame(frame)
        if frame.request is self._answered:
            return
        self._answered = frame.request
        self.opening.keep()
        self.layers.show_axes(shown_header(frame).stack)
        self.layers.note_shown(frame.layer)
        self.display.show_frame(frame)
        self._show_legend()
        if subject.recipe == self.document.shown:
            self.overlay.note_failure(False)
            self.chain.show_failure(None)
            self.chain.show_notices(frame.notices)
            self._probe(self.status.pixel)
            if self._render_failed:
                self._render_failed = False
                self.banner.dismiss()
        self.commands.refresh()

    def _show_legend(self) -> None:
        comparison = self.comparison
        self.legend.show_analysis(comparison.analysis if comparison.own_range else self.display.analysis)

    def _show_world(self) -> None:
        world = self.measure.measurements.world
        self.status.show_world(world.answer if world.current else None)

    def _show_tool(self) -> None:
        tool = self.measure.marks.tool
        self.status.show_hint(f"Drag on the picture to place the {tool}, or press Enter" if tool else "")
        self.commands.refresh()

    def _note_presented(self, frame: Frame) -> None:
        self.overlay.note_presented(frame.exact)
        if self.display.histogram is None:
            QTimer.singleShot(0, self, self.display.load_histogram)

    def _show_measurement(self, measurement: Measurement) -> None:
        self.overlay.note_work(measurement.pixels, measurement.seconds, measurement.passes)

    def _probe(self, pixel: Pixel | None) -> None:
        pixel = pixel if pixel and self.canvas.holds(*pixel) else None  # the image may have changed
        self.status.show_pixel(pixel)
        if pixel:
            self.renderer.probe(*pixel)

    def _show_probe(self, probe: Probe) -> None:
        if self.shows_document():
            self.status.show_values((probe.column, probe.row), probe.source, probe.result)

    def _show_failure(self, error: FloatscopeError) -> None:
        frame = self.canvas.frame
        on_card = isinstance(error, StepError)
        this_dataset = frame is not None and frame.request.token.dataset is self.document.dataset
        if isinstance(error, EngineFault) and error.__cause__:
            self.faults.tell(error.__cause__)
        self.layers.play(False)
        self.chain.show_failure(error if isinstance(error, StepError) else None)
        if not on_card and not this_dataset and frame and self.opening.take_back():
            self.banner.tell(error)
            return
        self.overlay.note_failure(True)
        if not (on_card and this_dataset and self.panels_shown()):
            self._render_failed = True
            self.banner.tell(error)

    def _drop_on_picture(self, path: Path) -> None:
        if path.suffix.lower() in (".toml", ".glsl"):
            self._drop_on_panel(path)
        else:
            self.opening.open_path(path)

    def _drop_on_panel(self, path: Path) -> None:
        if path.suffix.lower() == ".glsl":
            self.recipe_files.add_stage(path)
        else:
            self.recipe_files.load(path)

    def _may_close(self) -> bool:
        writing = any(job.writes for job in self.jobs.running)
        return not writing or plain.confirm(self, "An export is still running. Stop it and quit?", "Quit")


def _heading(text: str) -> QWidget:
    return padded(QWidget(), row(plain.Label(text.upper(), "heading")), 10, 8)
