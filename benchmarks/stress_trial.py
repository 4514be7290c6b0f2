"""The window that stress.py works, its files, and the checks on it."""

import faulthandler
import sys
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PySide6
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
)
from stress_state import StateWatch

import floatscope
from floatscope.gl.errors import FloatscopeError
from floatscope.recipe import dumps
from floatscope.run.drawn import as_dataset
from floatscope.ui.window import MainWindow

PATIENCE = 120  # seconds without an answer that count as a hang
LEFT, RIGHT, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier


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

    def __init__(self, folder: Path, verbose: bool) -> None:
        self.folder, self.faults = folder, list[str]()
        self.last_actions, self._verbose = deque[str](maxlen=40), verbose
        self.window = self._open_window()
        sys.excepthook = lambda _kind, error, _trace: self.note(error)
        threading.excepthook = lambda raised: self.note(raised.exc_value)
        sys.unraisablehook = lambda raised: self.note(raised.exc_value)

    def tell(self, action: str) -> None:
        """Before the action, which may never end."""
        self.last_actions.append(action)
        if self._verbose:
            print(action, flush=True)

    def note(self, error: BaseException | None) -> None:
        self.fail("".join(traceback.format_exception(error)))

    def fail(self, fault: str) -> None:
        self.faults.append(f"{fault}\nThe recipe:\n{dumps(self.window.document.shown)}")

    def reopen(self) -> None:
        self.close()
        self.window = self._open_window()

    def close(self) -> None:
        self.window.close()
        self.window.deleteLater()
        self.pause()

    def pause(self, milliseconds: int = 0) -> None:
        faulthandler.dump_traceback_later(2 * PATIENCE, exit=True)
        self._watch.look()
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
                front = QApplication.activeModalWidget() or QApplication.activeWindow()
                raise TimeoutError(f"The window hangs, with {front} in front.")
            self.pause(1)

    def drop(self, path: Path) -> None:
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        point = QPointF(self.window.canvas.mapTo(self.window, self.window.canvas.rect().center()))
        details = Qt.DropAction.CopyAction, data, LEFT, PLAIN
        entry: Any = point if PySide6.__version_info__ >= (6, 12) else point.toPoint()
        for event in (QDragEnterEvent(entry, *details), QDropEvent(point, *details)):
            QApplication.sendEvent(self.window.windowHandle(), event)

    def compare(self) -> str:
        """Holds the screen against a render by another engine. A recipe may also be refused by both."""
        window = self.window
        window.layers.play(False)
        window.time.play(False)
        window.document.set_continuous(False)
        window.comparison.peek(False)
        window.comparison.set_split(False)
        window.orthogonal.set_wanted(False)
        self.until(lambda: not window.jobs.running)
        window.measure.marks.clear()  # only now: a search for an extreme ends by marking it
        if window.document.dataset is None:
            return "with no file"
        self.until(lambda: window.is_settled() or window.monitor.reading.state.word == "outdated")
        if not window.is_settled():
            self.pause(300)  # the failure may be that of an earlier recipe
            try:
                self._render(0)
            except FloatscopeError:
                return "refused by both"
            self.until(window.is_settled)
        if len(set(window.canvas.pixel_sides)) > 1:
            return "with oblong pixels"
        window.canvas.fit()
        if not window.surface.active:
            window.canvas.actual_size()
        self.pause(20)
        self.until(lambda: window.monitor.reading.state.word == "exact")  # its word is what is tested
        rendered = self._render(window.document.layer)
        if window.surface.active:  # where the background shows through, the two have their own
            solid = rendered[..., 3] == 255
            seen, rendered = _pixels(window.canvas.grabFramebuffer())[solid, :3], rendered[solid, :3]
        else:
            seen, rendered = (pixels[..., :3] for pixels in self._seen(rendered))
        if wrong := np.count_nonzero((seen != rendered).any(axis=-1)):
            worst = np.abs(seen.astype(int) - rendered).max()
            where = f"layer {window.document.layer} of {window.document.dataset.name}"
            self.fail(f"{wrong} pixels of {where} differ by up to {worst}.")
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
        self._watch = StateWatch(window, self.fail)
        window.show()
        QTest.qWaitForWindowExposed(window)
        return window

    def _render(self, layer: int) -> NDArray[np.uint8]:
        document, path = self.window.document, self.folder / "render.png"
        assert document.dataset
        recipe, frame = dumps(document.shown), self.window.canvas.frame
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a stage's notices
            floatscope.export(
                as_dataset(document.dataset),
                path,
                recipe=recipe,
                inputs={name: as_dataset(one) for name, one in document.inputs.items()},
                layer=layer,
                stack_range=True,
                output_size=frame.surface.camera.size if frame and frame.surface else None,
            )
        return _pixels(QImage(str(path)))

    def _seen(self, picture: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """The screen and the picture, where they overlap at actual size."""
        canvas, (height, width) = self.window.canvas, picture.shape[:2]
        corners = [canvas.from_image(QPointF(0, row)) * canvas.devicePixelRatioF() for row in (0, height)]
        left, top = round(corners[0].x()), round(min(corner.y() for corner in corners))
        drawings, canvas.drawings = canvas.drawings, []  # a crosshair or a caption is no part of the picture
        canvas.redraw()
        seen = _pixels(canvas.grabFramebuffer())[max(top, 0) : top + height, max(left, 0) : left + width]
        canvas.drawings = drawings
        canvas.redraw()
        return seen, picture[max(-top, 0) :, max(-left, 0) :][: seen.shape[0], : seen.shape[1]]


def _pixels(image: QImage) -> NDArray[np.uint8]:
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
