"""The main window. It only wires the parts together."""

from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from floatscope.gl import Settings

from . import menus
from .animation.bar import AnimationBar
from .animation.menu import AnimationMenus
from .animation.time_bar import TimeBar
from .bridge import collector, gl_context
from .bridge.jobs import Jobs
from .bridge.renderer import Renderer
from .bridge.step_inputs import StepInputs
from .canvas.banner import Banner
from .canvas.compare import Comparison
from .canvas.contrast import ContrastDrag
from .canvas.legend_bar import LegendBar
from .canvas.spots import SpotPicker
from .canvas.widget import Canvas
from .controls import keyboard, plain, theme
from .controls.docks import SidePanel, heading
from .controls.drops import DropTarget, each
from .controls.layout import column, padded, scrolling
from .controls.throttle import Throttle
from .document import Document
from .feed import Feed
from .files.exports import Exports
from .files.following import Following
from .files.opening import Opening
from .files.recipes import RecipeFiles, holds_recipe
from .files.tabs import FileTabs
from .measure.dock import MeasureDock
from .measure.gestures import hint
from .monitor.monitor import Monitor
from .objects.dock import ObjectsDock
from .orthogonal.views import OrthogonalViews
from .panels.chain import ChainPanel
from .panels.display import DisplayPanel
from .panels.faults import Faults
from .panels.inputs import InputsPanel
from .panels.layers import LayersBar
from .panels.source import SourcePanel
from .panels.status import StatusBar
from .presenter import Presenter
from .session import Session
from .surface import wiring as surface_wiring
from .surface.card import SurfaceCard
from .surface.view import SurfaceView
from .workbench.dock import Workbench


class MainWindow(QMainWindow):
    """Call `application()` first. Then `window.opening.show(dataset, recipe)` and `window.show()`."""

    closed = Signal()

    def __init__(self, settings: Settings | None = None) -> None:
        """Raises FloatscopeError where there is no usable OpenGL."""
        collector.start()
        try:
            renderer = Renderer(settings or Settings(), None)
        except BaseException:
            collector.stop()
            raise
        super().__init__()
        renderer.setParent(self)
        self.renderer = renderer
        self.document = Document(self)
        self.canvas = Canvas(renderer, self)
        self.banner = Banner(self.canvas)
        self.jobs = Jobs()
        self.status = StatusBar(self.jobs)
        self.opening = Opening(self.document, self.jobs, renderer.device.software, self)
        self.recipe_files = RecipeFiles(self.document, self)
        self.exports = Exports(self.document, self.canvas, renderer.processor, self.jobs, self)
        self.chain = ChainPanel(self.document)
        self.step_inputs = StepInputs(self.document, renderer.processor, self)
        self.inputs = InputsPanel(self.document, self.opening)
        self.chain.put_above(self.inputs)
        self.display = DisplayPanel(self.document)
        self.source = SourcePanel(self.document, self.opening)
        self.layers = LayersBar(self.document)
        self.time = TimeBar(self.document)
        self.animation = AnimationBar(self.document, lambda: self.presenter.shows_document())
        self.legend = LegendBar(self.canvas)
        ContrastDrag(self.document, self.canvas, self.display)
        SpotPicker(self.document, self.canvas, renderer.processor)
        self.orthogonal = OrthogonalViews(self.document, self.canvas, renderer)
        # Before the marks, which thereby get a click first.
        self.objects = ObjectsDock(self.document, self.canvas, renderer.processor, self.jobs, self)
        self.measure = MeasureDock(self.document, self.canvas, renderer.processor, self.jobs, self)
        self.comparison = Comparison(self.document, self.canvas, renderer)
        self.surface = SurfaceView(self.document, self.canvas, renderer.processor)
        self.surface_card = SurfaceCard(self.document, self.surface)
        self.tabs = FileTabs(self.opening.shelf, self.measure.measurements.errors)
        self.following = Following(self.opening.shelf, self.jobs, self)
        self.session = Session(self)
        self.faults = Faults(renderer.device.name, self)
        self.is_closed = False
        self._lay_out()
        self.workbench = Workbench(self.document, renderer, self)
        self.presenter = Presenter(self)
        self.feed = Feed(self)
        self.monitor = Monitor(self)
        self.animation_menus = AnimationMenus(self)
        self.commands = menus.build(self)
        self._connect()

    def has_picture(self) -> bool:
        return self.canvas.frame is not None

    def is_settled(self) -> bool:
        """Whether the exact picture of the document is on screen, with its histogram."""
        return bool(
            self.presenter.is_exact()
            and self.display.histogram
            and not self.feed.busy
            and not self.jobs.running
            and not self.measure.measurements.busy
            and not self.objects.busy
            and not self.comparison.busy
            and not self.orthogonal.busy
            and not self.step_inputs.busy
            and not self.workbench.inside.busy
            and not (self.workbench.readouts.busy and self.document.inspected is None)
        )

    def flush(self) -> None:
        """Brings up to date, at once, the parts that refresh only a few times a second."""
        for throttle in self.findChildren(Throttle):
            throttle.flush()
        self.monitor.refresh()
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
            self.time.play(False)
            self.animation.play(False)
            self.monitor.shut_down()
            self.session.end()
            self.faults.stop()
            self.following.set_active(False)
            self.comparison.peek(False)
            self.orthogonal.set_wanted(False)
            self.measure.measurements.stop()
            self.objects.set_wanted(False)
            self.jobs.stop_all()
            self.workbench.shut_down()
            self.renderer.close()
            collector.stop()
            self.closed.emit()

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
        views = self.orthogonal.layout
        centre = column(
            self.tabs, views, self.legend, self.layers, self.time, self.animation, spacing=0, grow=views
        )
        self.setCentralWidget(padded(QWidget(), centre, 0, 0))
        gl_context.present_apart(self.canvas)
        self.setStatusBar(self.status)
        self.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        right = column(
            self.surface_card, self.display, heading("Source"), self.source, spacing=2, grow=self.source
        )
        settings = scrolling(padded(QWidget(), right, 0, 0))
        self._docks = (
            SidePanel("Stages", self.chain, Qt.DockWidgetArea.LeftDockWidgetArea, self),
            SidePanel("Display", settings, Qt.DockWidgetArea.RightDockWidgetArea, self),
        )
        self.resizeDocks(self._docks, [290, 280], Qt.Orientation.Horizontal)
        room = self.screen().availableSize()
        self.resize(min(1480, room.width()), min(900, room.height()))
        self.canvas.setFocus()

    def _connect(self) -> None:
        document, renderer, canvas = self.document, self.renderer, self.canvas
        document.dataset_changed.connect(self._show_dataset)
        for signal in (
            document.recipe_changed,
            document.released,
            document.inspected_changed,
            self.chain.selected,
            self.layers.playing_changed,
            self.time.changed,
            self.animation.playing_changed,
            self.opening.shelf.changed,
            self.comparison.changed,
            self.workbench.visibilityChanged,
            self.objects.visibilityChanged,
            self.monitor.panel.visibilityChanged,
            self.monitor.recording.changed,
            self.measure.measurements.curves.changed,
            self.measure.measurements.regions.changed,
            self.measure.measurements.world.changed,
        ):
            signal.connect(self._refresh_commands)
        canvas.view_changed.connect(lambda: self.status.show_zoom(canvas.magnification))
        renderer.frame_ready.connect(self.time.show_frame)
        renderer.failed.connect(lambda: self.time.play(False))
        self.layers.wanted.connect(renderer.prefetch)
        for failed in (self.opening.failed, self.recipe_files.failed, self.jobs.failed):
            failed.connect(self.banner.tell)
        for told in (self.recipe_files.saved, self.exports.finished, self.measure.told, self.following.told):
            told.connect(self.status.tell)
        self.layers.axis_changed.connect(self.measure.measurements.set_axis)
        self.measure.measurements.world.changed.connect(self._show_world)
        self.measure.marks.changed.connect(self._show_tool)
        self.measure.going.went.connect(self.orthogonal.place)
        self.measure.range_chosen.connect(self.display.set_range)
        self.measure.export_wanted.connect(self.exports.ask)
        self.chain.table_wanted.connect(lambda: self.objects.set_wanted(not self.objects.wanted))
        self.objects.told.connect(self.status.tell)
        self.objects.warned.connect(self.banner.tell)
        self.workbench.failed.connect(self.banner.tell)
        self.workbench.recovered.connect(self.banner.withdraw)
        self.workbench.saved.connect(self.status.tell)
        self.workbench.inside.named.connect(self.status.name_result)
        self.workbench.readouts.found.connect(self.chain.show_readouts)
        self.step_inputs.found.connect(self.chain.show_inputs)
        self.chain.edit_wanted.connect(self.workbench.edit_step)
        renderer.resets.told.connect(self.status.tell)
        self.layers.rate.valueChanged.connect(self.exports.set_layer_rate)
        self.exports.warned.connect(self.banner.tell)
        surface_wiring.connect(self)
        keyboard.FocusKeys(self, canvas)
        DropTarget(self, self._drop_on_picture)
        for dock in self._docks:
            DropTarget(dock, each(self._drop_on_panel))

    def _refresh_commands(self) -> None:
        if not self.document.dragging:  # no menu can open meanwhile, and the release refreshes them
            self.commands.refresh()

    def _show_dataset(self) -> None:
        dataset = self.document.dataset
        assert dataset
        part = f" · {dataset.selection}" if len(dataset.choices) > 1 else ""
        self.setWindowTitle(f"{dataset.name}{part} – Floatscope".replace("[*]", "[*][*]"))
        self.banner.withdraw()

    def _show_world(self) -> None:
        world = self.measure.measurements.world
        self.status.show_world(world.answer if world.current else None)

    def _show_tool(self) -> None:
        tool = self.measure.marks.tool
        usual = surface_wiring.HINT * self.surface.active
        self.status.show_hint(hint(tool) if tool else usual)
        self.commands.refresh()

    def _drop_on_picture(self, paths: list[Path]) -> None:
        for path in (texts := [one for one in paths if one.suffix.lower() in (".toml", ".glsl")]):
            self._drop_on_panel(path)
        if rasters := [path for path in paths if path not in texts]:
            self.opening.open_paths(rasters)

    def _drop_on_panel(self, path: Path) -> None:
        if path.suffix.lower() == ".glsl":
            self.recipe_files.add_stage(path)
        elif holds_recipe(path):
            self.recipe_files.load(path)
        else:
            self.opening.inputs.add_path(path)

    def _may_close(self) -> bool:
        writing = any(job.writes for job in self.jobs.running)
        return not writing or plain.confirm(self, "An export is still running. Stop it and quit?", "Quit")
