"""The random actions of stress.py."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QColorDialog,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPushButton,
    QSlider,
    QWidget,
)
from shiboken6 import isValid
from stress_trial import LEFT, PLAIN, RIGHT, Trial

from floatscope.data.samples import SAMPLES
from floatscope.recipe import compose, presets
from floatscope.ui.animation.sweep import SheetView
from floatscope.ui.controls.docks import Dock
from floatscope.ui.controls.parameter import FrequenciesControl
from floatscope.ui.files.export_dialog import ExportDialog
from floatscope.ui.panels.palette import Palette
from floatscope.ui.window import MainWindow

Widget = TypeVar("Widget", bound=QWidget)
TYPED = ("0", "1", "2", "3.5", "9", "-1", "nan", "", "one", "é")
CODE = ("\n", "// note\n", "}", "float x;", "// halo: 2\n")
SOUGHT = ("blur", "label", "spectrum", "flatten", "paint", "tinted", "colormap", "theme", "undo", "zzz")
EXPORTED = (".png", ".jpg", ".tif", ".npy", ".nc", ".csv", ".pdf", ".gif", ".mp4")


class Monkey:
    """Each action is one thing that a user does, without waiting for the picture."""

    def __init__(self, trial: Trial, files: Sequence[Path], seed: int) -> None:
        self._trial, self._files, self._seed = trial, files, seed
        self._random = random.Random(seed)
        self._weights: dict[Callable[[], None], int] = {
            self.press_a_shortcut: 30,
            self.click_a_button: 12,
            self.drag_a_slider: 12,
            self.open_a_file: 7,
            self.add_a_stage: 7,
            self.drag_on_the_picture: 7,
            self.choose_an_option: 5,
            self.measure_regions: 4,
            self.count_objects: 2,
            self.find_a_command: 2,
            self.pick_spots: 1,
            self.animate: 1,
            self.sweep: 1,
            self.type_a_value: 5,
            self.undo: 4,
            self.turn_the_wheel: 3,
            self.drag_a_card: 3,
            self.export: 3,
            self.cancel: 2,
            self.resize: 2,
            self.float_a_dock: 2,
            self.edit_a_shader: 2,
            self.load_a_preset: 1,
            self.close_in_mid_load: 1,
        }
        self._answering = QTimer(QApplication.instance(), interval=30)  # a question runs its own event loop
        self._answering.timeout.connect(self._answer)
        self._answering.start()

    def stop(self) -> None:
        self._answering.stop()

    @property
    def _window(self) -> MainWindow:
        return self._trial.window

    def act(self, number: int) -> None:
        self._random.seed(f"{self._seed} {number}")  # what one action met must not shift all later choices
        action = self._random.choices(list(self._weights), list(self._weights.values()))[0]
        self._trial.tell(f"{number} {action.__name__}")
        action()
        self._trial.pause(self._random.choice((0, 0, 0, 2, 10)))
        while popup := QApplication.activePopupWidget():
            popup.close()
        for dialog in self._shown(QDialog):
            dialog.reject()

    def press_a_shortcut(self) -> None:
        samples = {self._window.commands[name] for name in SAMPLES}  # they are large
        spared = {self._window.commands["Quit"], *samples}
        actions = self._window.menuBar().findChildren(QAction)
        action = self._random.choice(
            [one for one in actions if one.shortcuts() and one.isEnabled() and one not in spared]
        )
        self._press(action)

    def undo(self) -> None:
        self._press(self._window.commands[self._random.choice(("Undo", "Undo", "Redo"))])

    def click_a_button(self) -> None:
        # A button's menu would run an event loop of its own, and the tool bar repeats shortcuts.
        buttons = [
            one for one in self._shown(QAbstractButton) if not (isinstance(one, QPushButton) and one.menu())
        ]
        button = self._random.choice([one for one in buttons if not one.objectName().startswith("qt_")])
        self._trial.tell(f"  {button.accessibleName() or button.text()}")
        QTest.mouseClick(button, LEFT, pos=QPoint(min(10, button.width() // 2), button.height() // 2))

    def drag_a_slider(self) -> None:
        for slider in self._some(QSlider):
            self._drag(slider, LEFT)

    def choose_an_option(self) -> None:
        for choice in self._some(QComboBox):
            QTest.keyClick(choice, self._random.choice((Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up)))

    def type_a_value(self) -> None:
        for field in self._some(QLineEdit):
            field.setFocus()
            field.selectAll()
            field.insert(self._random.choice(TYPED))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def open_a_file(self) -> None:
        path = self._random.choice(self._files)
        self._trial.tell(f"  {path.name}")
        if path.stem == "mesh":
            self._window.opening.open_path(path, pixel_size=1)
        else:
            self._trial.drop(path)

    def load_a_preset(self) -> None:
        self._trial.drop(self._random.choice(list(presets().values())))

    def add_a_stage(self) -> None:
        chain = self._window.chain
        if len(chain.cards) > 3:
            self._random.choice(chain.cards).remove_button.click()
        chain.pick_stage()
        for _ in range(self._random.randrange(chain.picker.list.topLevelItemCount())):
            QTest.keyClick(chain.picker.search, Qt.Key.Key_Down)
        QTest.keyClick(chain.picker.search, Qt.Key.Key_Return)

    def drag_a_card(self) -> None:
        if cards := self._window.chain.cards:
            card = self._random.choice(cards)
            self._drag(card, LEFT, [QPoint(3, 3), QPoint(3, self._random.choice((3, -300, 300)))])

    def drag_on_the_picture(self) -> None:
        tool = self._random.choice(("Profile", "Through the Layers", "Rectangle", "Ellipse", "", "", ""))
        if tool:
            self._press(self._window.commands[tool])
        self._drag(self._window.canvas, self._random.choice((LEFT, LEFT, LEFT, RIGHT)))

    def measure_regions(self) -> None:
        window, commands = self._window, self._window.commands
        for _ in range(self._random.randint(1, 3)):
            self._press(commands[tool := self._random.choice(("Rectangle", "Polygon", "Aperture"))])
            for _ in range(self._random.randint(1, 5) if tool == "Polygon" else 1):
                self._drag(window.canvas, LEFT, [self._point(window.canvas)] * self._random.randint(0, 1))
            QTest.keyClick(
                window.canvas, self._random.choice((Qt.Key.Key_Return,) * 3 + (Qt.Key.Key_Escape,))
            )
        after = ("Regions' Means through the Layers", "Regions' Radial Profiles", "Remove Chosen Region")
        self._press(commands[self._random.choice(after)])
        for part in (
            window.measure.region.table,
            window.measure.plot.plot and window.measure.plot.plot.widget,
        ):
            if part and part.isVisible() and part.viewport().width() and part.viewport().height():
                self._drag(part.viewport(), LEFT)

    def count_objects(self) -> None:
        window, table = self._window, self._window.objects
        if table.step() is None:
            self._trial.drop(presets()["count_objects"])
        if not table.wanted:
            self._press(window.commands["Object Table"])
        self._trial.pause(self._random.choice((0, 300)))
        for part in (table.view.horizontalHeader().viewport(), table.view.viewport(), window.canvas):
            if part.isVisible() and part.width() and part.height():
                QTest.mouseClick(part, LEFT, pos=self._point(part))

    def find_a_command(self) -> None:
        self._press(self._window.commands["Find a Command"])
        for palette in self._shown(Palette):
            palette.search.insert(self._random.choice(SOUGHT))
            QTest.keyClick(palette.search, Qt.Key.Key_Return)

    def pick_spots(self) -> None:
        window = self._window
        window.document.adopt(compose(None, ("notch",)))
        self._trial.pause(10)
        for control in self._some(FrequenciesControl):
            QTest.mouseClick(control.pick, LEFT)
            for _ in range(self._random.randint(0, 3)):
                self._trial.pause(self._random.choice((0, 100)))
                QTest.mouseClick(window.canvas, LEFT, pos=self._point(window.canvas))

    def animate(self) -> None:
        self._press(self._window.commands["Animate"])
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            self._random.choice(menu.actions()).trigger()
            menu.close()
            self._press(self._window.commands["Play Animation"])

    def sweep(self) -> None:
        self._press(self._window.commands["Sweep"])
        for sheet in self._shown(SheetView):
            self._trial.pause(self._random.choice((0, 500)))
            QTest.mouseClick(sheet, LEFT, pos=self._point(sheet))

    def turn_the_wheel(self) -> None:
        point, turn = (
            QPointF(self._point(self._window.canvas)),
            QPoint(0, 120 * self._random.randint(-12, 12)),
        )
        event = QWheelEvent(
            point, point, QPoint(), turn, Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
        )
        QApplication.sendEvent(self._window.canvas, event)

    def resize(self) -> None:
        self._window.resize(self._random.randint(600, 1000), self._random.randint(400, 600))

    def float_a_dock(self) -> None:
        for dock in self._some(Dock):
            QTest.mouseDClick(dock, LEFT, pos=QPoint(8, 8))

    def edit_a_shader(self) -> None:
        bench = self._window.workbench
        if len(bench.sheets) > 2:
            bench.close_sheet(0)
        bench.set_shown(True)
        assert bench.sheet
        bench.sheet.editor.insertPlainText(self._random.choice(CODE))
        QTest.keyClick(bench.sheet.editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)

    def export(self) -> None:
        self._press(self._window.commands["Export"])
        for dialog in self._shown(ExportDialog):
            QTest.keyClick(dialog.layers, self._random.choice((Qt.Key.Key_Up, Qt.Key.Key_Down)))
            dialog.path.selectAll()
            suffix = self._random.choice(EXPORTED)
            dialog.path.insert(str(self._trial.folder / f"export{suffix}"))
            QTest.keyClick(dialog.path, Qt.Key.Key_Return)

    def cancel(self) -> None:
        self._random.choice((self.export, self.open_a_file))()
        for job in self._window.jobs.running:
            job.cancel_button.click()

    def close_in_mid_load(self) -> None:
        self._random.choice((self.export, self.open_a_file))()
        self._trial.reopen()
        self.open_a_file()

    def _answer(self) -> None:
        """Any open question, whether or not Qt has it in front."""
        shown = (one for one in QApplication.topLevelWidgets() if one.isVisible())
        if question := next((one for one in shown if isinstance(one, QMessageBox)), None):
            self._random.choice(question.buttons()).click()
        elif isinstance(box := QApplication.activeModalWidget(), QColorDialog):
            box.setCurrentColor(QColor(self._random.randrange(2**24)))
            box.accept()

    def _press(self, action: QAction) -> None:
        window = self._window

        def activated() -> bool:
            for late in self._shown(ExportDialog):  # after a look inside a stage it waits for the result
                late.reject()
            window.activateWindow()  # again and again: a dialog or a floating panel may take it back
            return QApplication.activeWindow() is window

        self._trial.tell(f"  {action.text()}")
        self._trial.until(activated)
        window.canvas.setFocus()
        QTest.keySequence(window.canvas, action.shortcut())

    def _shown(self, kind: type[Widget]) -> list[Widget]:
        return [one for one in self._window.findChildren(kind) if one.isVisible() and one.isEnabled()]

    def _some(self, kind: type[Widget]) -> list[Widget]:
        """One, if there is any. A mesh's size is spared, so that its raster stays small."""
        mesh = self._window.chain.mesh
        spared = (mesh.controls["size"], mesh.pixel_size)
        found = [one for one in self._shown(kind) if not any(part.isAncestorOf(one) for part in spared)]
        return self._random.sample(found, min(1, len(found)))

    def _point(self, widget: QWidget) -> QPoint:
        return QPoint(self._random.randint(1, widget.width()), self._random.randint(1, widget.height()))

    def _drag(self, widget: QWidget, button: Qt.MouseButton, points: Sequence[QPoint] = ()) -> None:
        points = points or [self._point(widget) for _ in range(3)]
        QTest.mousePress(widget, button, pos=points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
            QApplication.processEvents()
            if not isValid(widget):  # a file that was loading has taken it away
                widget = self._window.canvas
        QTest.mouseRelease(widget, button, pos=points[-1])
        assert not self._window.document.dragging, "A drag has not ended, so nothing can be undone."
