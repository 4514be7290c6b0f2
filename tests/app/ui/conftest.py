"""A real window, and a user who works it with the mouse and the keyboard."""

import warnings

import numpy as np
import PySide6
import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QMenu

from floatscope.data.dataset import Content, from_array
from floatscope.gl.display.settings import Display, Range
from floatscope.recipe import Recipe, parse_spec

PATIENCE_MS = 60_000
LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot

    @property
    def recipe(self):
        return self.window.document.recipe

    def show(self, data, *specs, **display):
        """In gray from 0 to 255, so that a pixel on screen is the result's value."""
        dataset = data if isinstance(data, Content) else from_array(np.asarray(data))
        settings = Display(**{"colormap": "gray", "range": Range("fixed", 0, 255), **display})
        self.window.opening.show(dataset, Recipe(tuple(map(parse_spec, specs)), settings))
        self.settle()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        self.until(self.window.is_settled)
        self.window.flush()

    def screen(self):
        """The canvas as (row, column, RGB)."""
        return self.array(self.window.canvas.grabFramebuffer())[..., :3]

    def colour_at(self, column, row):
        """On screen, once the picture is exact, at the centre of a pixel of the image."""
        self.settle()
        point = (
            self.window.canvas.from_image(QPointF(column + 0.5, row + 0.5)) * self.window.devicePixelRatio()
        )
        return tuple(self.screen()[int(point.y()), int(point.x())].tolist())

    def legend_ends(self, index=0):
        bars = self.window.legend.bars
        return bars and tuple(round(end) for end in bars[index].values[[0, -1]])

    def gray_at(self, column, row):
        red, green, blue = self.colour_at(column, row)
        assert red == green == blue
        return red

    def hover(self, column, row):
        self._mouse(QTest.mouseMove, self.window.canvas, self.point(column, row))

    def readout(self, column, row):
        """The status bar's source and result, with the pointer on that pixel."""
        status = self.window.status
        self.hover(column + 1, row)  # the pointer may be there already
        self.hover(column, row)
        self.until(
            lambda: (
                self.window.flush() or (status.pixel == (column, row) and status.result.text()[-1].isdigit())
            )
        )
        return status.source.text(), status.result.text()

    def point(self, column, row):
        """Where on the canvas a pixel's centre is."""
        QApplication.processEvents()  # so that it is laid out
        return self.window.canvas.from_image(QPointF(column + 0.5, row + 0.5)).toPoint()

    def draw(self, key, *pixels):
        """Takes up a tool, if there is a key, and drags through some pixels."""
        if key:
            self.press(key)
        self.drag(self.window.canvas, *(self.point(*pixel) for pixel in pixels))
        self.settle()

    def open(self, path, values=None):
        if values is not None:
            np.save(path, values)
        self.drop(self.window.canvas, path)
        self.settle()

    def click(self, widget):
        QApplication.processEvents()  # so that it is laid out
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=QPoint(min(10, widget.width() // 2), widget.height() // 2))

    def drag(self, widget, *points, between=lambda: None, button=LEFT):
        QTest.mousePress(widget, button, pos=points[0])
        for point in points[1:]:
            QTest.qWait(15)  # pyqtgraph drops moves that come faster
            QTest.mouseMove(widget, point)
            between()
        QTest.mouseRelease(widget, button, pos=points[-1])

    def slide(self, slider, *shares, **rest):
        self.drag(
            slider, *(QPoint(round(share * slider.width()), slider.height() // 2) for share in shares), **rest
        )

    def type(self, field, text, enter=True):
        assert field.isVisible()
        field.setFocus()
        QTest.keyClick(field, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClick(field, Qt.Key.Key_Backspace)
        QTest.keyClicks(field, str(text))
        if enter:
            QTest.keyClick(field, Qt.Key.Key_Return)

    def choose(self, choice, text):
        self.click(choice)
        view = choice.view()
        row = choice.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert row >= 0
        QTest.keyClick(view, Qt.Key.Key_Home)
        for _ in range(row):
            QTest.keyClick(view, Qt.Key.Key_Down)
        QTest.keyClick(view, Qt.Key.Key_Return)

    def choose_preset(self, name):
        self.click(self.window.chain.presets_button)
        presets = QApplication.activePopupWidget().list
        (item,) = presets.findItems(name, Qt.MatchFlag.MatchExactly)
        presets.scrollToItem(item)
        QTest.mouseClick(presets.viewport(), LEFT, pos=presets.visualItemRect(item).center())

    def press(self, keys):
        """A shortcut, with the focus on the picture."""
        self.window.activateWindow()
        if QApplication.platformName() == "wayland":  # where only the user can activate a window
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                QApplication.setActiveWindow(self.window)
        self.until(lambda: QApplication.activeWindow() is self.window)
        self.window.canvas.setFocus()
        QTest.keySequence(self.window.canvas, QKeySequence(keys))

    def menu(self, title):
        """Not through `QAction.menu`, which before PySide 6.12 has the menu deleted."""
        return next(one for one in self.window.menuBar().findChildren(QMenu) if title in one.title())

    def dialog(self, kind=QDialog):
        def shown():
            return [one for one in self.window.findChildren(kind) if one.isVisible()]

        self.until(shown)
        return shown()[-1]

    def name_file(self, path):
        """Answers the file dialog that is open."""
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))  # typing would pop up the completer
        self.click(dialog.findChild(QDialogButtonBox).buttons()[0])

    def drop(self, widget, *paths):
        QApplication.processEvents()  # so that it is laid out
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        point = QPointF(widget.mapTo(self.window, widget.rect().center()))
        details = (Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        entry = point if PySide6.__version_info__ >= (6, 12) else point.toPoint()
        for event in (QDragEnterEvent(entry, *details), QDropEvent(point, *details)):
            QApplication.sendEvent(self.window.windowHandle(), event)

    @staticmethod
    def array(image):
        image = image.convertToFormat(QImage.Format.Format_RGBA8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)

    def _mouse(self, act, widget, point):
        """Through the surface that lies under the pointer, which on X11 is the canvas's own."""
        surface = widget if widget.windowHandle() else self.window
        act(surface.windowHandle(), widget.mapTo(surface, point))


@pytest.fixture
def user(request, qtbot, monkeypatch, tmp_path):
    """An indirect parameter gives the window's Settings."""
    from floatscope.ui.window import MainWindow

    for kind in ("CONFIG", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path / "state"))  # for other processes
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    window = MainWindow(getattr(request, "param", None))
    window.measure.measurements.show_pixel_values(False)  # they would cover the colours of small images
    window.resize(1100, 720)
    with qtbot.waitExposed(window):
        window.show()
    yield User(window, qtbot)
    window.close()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def ramp():
    """48 rows of 64 columns, each pixel holding twice its column."""
    return np.tile(2 * np.arange(64, dtype=np.float32), (48, 1))
