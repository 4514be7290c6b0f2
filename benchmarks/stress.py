"""Works a real window at random, and then watches its memory over many files and parameter changes.

It fails on a crash, a hang, an exception or a GL error, and where the picture on screen is not the one that
a render of the recipe gives. A seed repeats the choices; what they meet also depends on timing.

    python benchmarks/stress.py [--actions 5000] [--files 200] [--changes 10000] [--seed 0] [--verbose]
"""

import argparse
import faulthandler
import gc
import os
import random
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QColor, QDragEnterEvent, QDropEvent, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QColorDialog,
    QComboBox,
    QDialog,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QSlider,
    QWidget,
)
from shiboken6 import isValid

import floatscope
from floatscope.gl.errors import FloatscopeError
from floatscope.recipe import compose, dumps, presets
from floatscope.samples import SAMPLES
from floatscope.ui.application import application
from floatscope.ui.docks import Dock
from floatscope.ui.files.export_dialog import ExportDialog
from floatscope.ui.window import MainWindow

Widget = TypeVar("Widget", bound=QWidget)

PATIENCE = 120  # seconds without an answer that count as a hang
CHECK_EVERY = 50  # actions
LEFT, RIGHT, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier
TYPED = ("0", "1", "2", "3.5", "9", "-1", "nan", "", "one", "é")
CODE = ("\n", "// note\n", "}", "float x;", "// halo: 2\n")


def make_files(folder: Path) -> list[Path]:
    """Small rasters of each kind, a mesh, and files that cannot be opened."""
    noise = np.random.default_rng(0).random
    terrain = noise((72, 96), np.float32).cumsum(0).cumsum(1) / 20
    terrain[20:26, 30:41], terrain[50, 50] = np.nan, np.inf
    floatscope.export(terrain, folder / "höhe 地形.tif", pixel_size=2)
    floatscope.export(noise((40, 56, 3), np.float32), folder / "colour.png", colour=True)
    arrays: dict[str, NDArray[np.generic]] = {
        "offset": 1e9 + noise((72, 96)),
        "stack": (4000 * noise((5, 33, 47))).astype(np.uint16),
        "hyperstack": noise((3, 2, 24, 31), np.float32),
        "empty": np.full((9, 9), np.nan),
        "pixel": np.ones((1, 1)),
    }
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)
    corners = [(0, 0, 0), (64, 0, 20), (64, 32, 9), (0, 32, 0)]
    np.savez(folder / "mesh.npz", vertices=corners, faces=[(0, 1, 2), (0, 2, 3)])
    (folder / "cut.npy").write_bytes((folder / "stack.npy").read_bytes()[:900])
    (folder / "broken.tif").write_bytes(b"II*\0 and nothing more")
    (folder / "newer.toml").write_text("version = 99\n")
    return [*sorted(folder.iterdir()), folder / "missing.npy"]


class Trial:
    """A window, and all that has gone wrong in it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.faults = folder, list[str]()
        self.window = self._open_window()
        sys.excepthook = lambda _kind, error, _trace: self.note(error)
        threading.excepthook = lambda raised: self.note(raised.exc_value)

    def note(self, error: BaseException | None) -> None:
        self.faults.append("".join(traceback.format_exception(error)))

    def reopen(self) -> None:
        self.close()
        self.window = self._open_window()

    def close(self) -> None:
        self.window.close()
        self.window.deleteLater()
        self.pause()

    def pause(self, milliseconds: int = 0) -> None:
        faulthandler.dump_traceback_later(2 * PATIENCE, exit=True)
        QApplication.processEvents()
        for _ in range(milliseconds):
            time.sleep(0.001)  # QTest.qWait would keep the engine's thread from running
            QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def until(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            if time.monotonic() > deadline:
                faulthandler.dump_traceback()
                raise TimeoutError(f"The window hangs, on:\n{dumps(self.window.document.shown)}")
            self.pause(1)

    def drop(self, path: Path) -> None:
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        point = QPointF(self.window.canvas.mapTo(self.window, self.window.canvas.rect().center()))
        details = point, Qt.DropAction.CopyAction, data, LEFT, PLAIN
        for event in (QDragEnterEvent(*details), QDropEvent(*details)):
            QApplication.sendEvent(self.window.windowHandle(), event)

    def compare(self) -> str:
        """Holds the screen against a render by another engine. A recipe may also be refused by both."""
        window = self.window
        window.layers.play(False)
        window.presenter.set_continuous(False)
        window.comparison.peek(False)
        window.comparison.set_split(False)
        window.measure.marks.clear()
        self.until(lambda: not window.jobs.running)
        if window.document.dataset is None:
            return "with no file"
        self.until(lambda: window.is_settled() or window.overlay.reading.quality == "outdated")
        if not window.is_settled():
            self.pause(300)  # the failure may be that of an earlier recipe
            try:
                self._render(0)
            except FloatscopeError:
                return "refused by both"
            self.until(window.is_settled)
        window.canvas.fit()
        window.canvas.actual_size()
        self.pause(20)
        self.until(window.is_settled)
        seen, rendered = self._seen(self._render(window.document.layer))
        if wrong := np.count_nonzero((seen != rendered).any(axis=-1)):
            worst = np.abs(seen.astype(int) - rendered).max()
            where = f"layer {window.document.layer} of {window.document.dataset.name}"
            recipe = dumps(window.document.shown)
            self.faults.append(f"{wrong} pixels of {where} differ by up to {worst}, with:\n{recipe}")
        return "different" if wrong else "equal"

    def _open_window(self) -> MainWindow:
        def failed(error: FloatscopeError) -> None:
            if "OpenGL" in str(error) or "The engine failed" in str(error):
                self.note(error)

        window = MainWindow()
        window.resize(850, 480)  # software GL draws the whole window for any change
        window.session.resume()
        window.renderer.failed.connect(failed)
        window.jobs.failed.connect(failed)
        window.show()
        QTest.qWaitForWindowExposed(window)
        return window

    def _render(self, layer: int) -> NDArray[np.uint8]:
        document, path = self.window.document, self.folder / "render.png"
        assert document.dataset
        recipe, second = dumps(document.shown), document.second
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a stage's notices
            floatscope.export(
                document.dataset, path, recipe=recipe, second=second, layer=layer, stack_range=True
            )
        return _pixels(QImage(str(path)))

    def _seen(self, picture: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """The screen and the picture, where they overlap at actual size."""
        canvas, (height, width) = self.window.canvas, picture.shape[:2]
        corners = [canvas.from_image(QPointF(0, row)) * canvas.devicePixelRatioF() for row in (0, height)]
        left, top = round(corners[0].x()), round(min(corner.y() for corner in corners))
        seen = _pixels(canvas.grabFramebuffer())[max(top, 0) : top + height, max(left, 0) : left + width]
        return seen, picture[max(-top, 0) :, max(-left, 0) :][: seen.shape[0], : seen.shape[1]]


class Monkey:
    """Each action is one thing that a user does, without waiting for the picture."""

    def __init__(self, trial: Trial, files: Sequence[Path], seed: int) -> None:
        self._trial, self._files, self._random = trial, files, random.Random(seed)
        self._weights: dict[Callable[[], object], int] = {
            self.press_a_shortcut: 30,
            self.click_a_button: 12,
            self.drag_a_slider: 12,
            self.open_a_file: 7,
            self.add_a_stage: 7,
            self.drag_on_the_picture: 7,
            self.choose_an_option: 5,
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
        self._answering = QTimer(interval=30)  # a question runs an event loop of its own
        self._answering.timeout.connect(self._answer)
        self._answering.start()

    @property
    def _window(self) -> MainWindow:
        return self._trial.window

    def act(self) -> str:
        action = self._random.choices(list(self._weights), list(self._weights.values()))[0]
        detail = action()
        self._trial.pause(self._random.choice((0, 0, 0, 2, 10)))
        while popup := QApplication.activePopupWidget():
            popup.close()
        for dialog in self._shown(QDialog):
            dialog.reject()
        return f"{action.__name__} {detail or ''}"

    def press_a_shortcut(self) -> str:
        samples = {self._window.commands[name] for name in SAMPLES}  # they are large
        spared = {self._window.commands["Quit"], *samples}
        actions = self._window.menuBar().findChildren(QAction)
        action = self._random.choice(
            [one for one in actions if one.shortcuts() and one.isEnabled() and one not in spared]
        )
        self._press(action)
        return action.text()

    def undo(self) -> None:
        self._press(self._window.commands[self._random.choice(("Undo", "Undo", "Redo"))])

    def click_a_button(self) -> str:
        # A button's menu would run an event loop of its own, and the tool bar repeats shortcuts.
        buttons = [
            one for one in self._shown(QAbstractButton) if not (isinstance(one, QPushButton) and one.menu())
        ]
        button = self._random.choice([one for one in buttons if not one.objectName().startswith("qt_")])
        name = button.accessibleName() or button.text()
        QTest.mouseClick(button, LEFT, pos=QPoint(min(10, button.width() // 2), button.height() // 2))
        return name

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

    def open_a_file(self) -> str:
        path = self._random.choice(self._files)
        if path.stem == "mesh":
            self._window.opening.open_path(path, pixel_size=1)
        else:
            self._trial.drop(path)
        return path.name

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
            suffix = self._random.choice((".png", ".jpg", ".tif", ".npy"))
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
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            self._random.choice(box.buttons()).click()
        elif isinstance(box, QColorDialog):
            box.setCurrentColor(QColor(self._random.randrange(2**24)))
            box.accept()

    def _press(self, action: QAction) -> None:
        window = self._window

        def activated() -> bool:
            window.activateWindow()  # again and again: a dialog or a floating panel may take it back
            return QApplication.activeWindow() is window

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


def act_at_random(trial: Trial, count: int, seed: int, verbose: bool) -> None:
    (trial.folder / "files").mkdir()
    files = make_files(trial.folder / "files")
    monkey, verdicts = Monkey(trial, files, seed), Counter[str]()
    trial.drop(files[-2])
    for number in range(1, count + 1):
        done = monkey.act()
        if verbose:
            print(number, done, flush=True)
        if number % CHECK_EVERY == 0 or number == count:
            verdicts[trial.compare()] += 1
        if trial.faults:
            return
        _report(trial, number, count, "actions")
    # The last recipe may be one that is refused, so the run ends on one that is not.
    trial.window.document.adopt(compose("relief", ()))
    trial.drop(next(path for path in files if path.suffix == ".tif" and path.stem != "broken"))
    verdicts[last := trial.compare()] += 1
    assert last == "equal", f"The last picture is {last}."
    print(f"{count} actions; pictures: {', '.join(f'{n} {verdict}' for verdict, n in verdicts.items())}")


def open_in_turn(trial: Trial, count: int) -> None:
    """Each file keeps its tab, as when a user goes through a folder."""
    window, noise = trial.window, np.random.default_rng(0).random
    window.document.adopt(compose("relief", ()))
    for number in range(1, count + 1):
        path = trial.folder / f"tile{number}.tif"
        floatscope.export(noise((200 + number % 7, 256), np.float32), path, pixel_size=1)
        trial.drop(path)
        trial.until(window.is_settled)
        _report(trial, number, count, "files")


def change_parameters(trial: Trial, count: int) -> None:
    """Through the sliders. Each change is on screen before the next is made."""
    window, choose = trial.window, random.Random(0)
    np.save(trial.folder / "small.npy", np.random.default_rng(0).random((64, 64), np.float32))
    window.document.adopt(compose(None, ("gaussian", "hillshade")))
    trial.drop(trial.folder / "small.npy")
    trial.until(window.is_settled)
    sliders = [one for one in window.chain.findChildren(QSlider) if one.isVisible()]
    for number in range(1, count + 1):
        before = window.document.recipe
        while window.document.recipe == before:
            slider = choose.choice(sliders)
            slider.setValue(choose.randint(slider.minimum(), slider.maximum() // 2))
        trial.until(window.presenter.shows_document)
        _report(trial, number, count, "changes")


def _report(trial: Trial, number: int, count: int, what: str) -> None:
    if number % max(1, count // 5) == 0:
        gc.collect()
        trial.pause(100)
        thread = trial.window.renderer.processor.thread
        textures, size, programs = thread.call(
            lambda one: (len(one.pool), one.pool.allocated, len(one.programs))
        )
        objects = f"{textures} textures ({size / 2**20:.1f} MiB), {programs} programs"
        print(f"{number:>6} {what}: {_resident()} RAM, {objects}", flush=True)


def _resident() -> str:
    if sys.platform != "linux":
        return "unknown"
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return f"{pages * os.sysconf('SC_PAGESIZE') / 2**20:.0f} MiB"


def _pixels(image: QImage) -> NDArray[np.uint8]:
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("actions", 5000), ("files", 200), ("changes", 10000), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--verbose", action="store_true", help="print each action")
    options = parser.parse_args()
    faulthandler.enable()
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    application()
    runs: list[tuple[int, Callable[[Trial, int], None]]] = [
        (options.actions, lambda trial, count: act_at_random(trial, count, options.seed, options.verbose)),
        (options.files, open_in_turn),
        (options.changes, change_parameters),
    ]
    for count, run in filter(lambda one: one[0], runs):
        with tempfile.TemporaryDirectory(prefix="floatscope-stress-") as folder:
            os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "DATA", "STATE")})
            trial = Trial(Path(folder))
            try:
                run(trial, count)
            except Exception as error:
                trial.note(error)
            trial.close()
            sys.excepthook = sys.__excepthook__
        if trial.faults:
            print(*trial.faults, sep="\n", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
