"""What other platforms ask of the window. scripts/check-platforms runs these on the platforms themselves."""

import gc
import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QOpenGLContext
from PySide6.QtWidgets import QApplication, QMenu
from systems import OPENGL_41

from floatscope import formats
from floatscope.data.dataset import from_array
from floatscope.gl import FloatscopeError
from floatscope.ui.bridge import sharing
from floatscope.ui.window import MainWindow

COMMAND = "import sys; from floatscope.cli import main; sys.exit(main())"


def test_the_picture_is_fitted_again_at_another_scale(user, ramp, monkeypatch):
    user.show(ramp)
    canvas, corner = user.window.canvas, QPointF(64, 48)
    place, zoom, scale = canvas.from_image(corner), canvas.zoom, canvas.devicePixelRatioF()
    monkeypatch.setattr(canvas, "devicePixelRatioF", lambda: 2 * scale)
    with user.qtbot.waitSignal(canvas.view_changed):  # which the orthogonal views follow
        QApplication.sendEvent(canvas, QEvent(QEvent.Type.DevicePixelRatioChange))
    assert canvas.zoom == pytest.approx(2 * zoom)
    assert canvas.from_image(corner).toTuple() == pytest.approx(place.toTuple(), abs=1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Mesa's EGL, which Wayland uses too")
def test_a_window_opens_where_egl_refuses_opengl_43(qapp, tmp_path):
    np.save(tmp_path / "eye.npy", np.eye(2))
    command = [sys.executable, "-c", COMMAND, "eye.npy", "--screenshot", "window.png"]
    environment = os.environ | OPENGL_41 | {"QT_XCB_GL_INTEGRATION": "xcb_egl"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=120)
    assert (tmp_path / "window.png").exists()


def test_an_engine_that_shares_nothing_is_refused(user, monkeypatch):
    monkeypatch.setattr(sharing, "_mark", sharing._mark)  # to restore it
    monkeypatch.setattr(QOpenGLContext, "setShareContext", lambda *_: None)
    with pytest.raises(FloatscopeError, match="does not share textures"):
        MainWindow()


def test_a_canvas_that_shares_nothing_says_so(qtbot, user, ramp, monkeypatch):
    user.window.hide()
    user.window = window = MainWindow()
    monkeypatch.setattr(sharing, "_TEXT", "// what the canvas's context has never seen")
    try:
        window.show()
        window.opening.open_sample("Terrain")
        user.until(lambda: window.has_picture() and "does not share" in window.banner.message.text())
    finally:
        window.close()
        window.deleteLater()


def test_the_last_file_can_be_closed(user, ramp, tmp_path):
    window = user.window
    user.open(tmp_path / "a.npy", ramp)
    window.document.edit_display(colormap="magma")
    recipe = user.recipe
    user.press("Ctrl+W")
    user.until(lambda: window.document.dataset.path is None)
    user.settle()
    assert [file.dataset.path for file in window.opening.shelf.files] == [None]
    assert not window.commands["Close File"].isEnabled()
    user.press("Ctrl+Z")
    assert user.recipe == recipe


@pytest.mark.parametrize("name", ["a.tif", "a.h5"])
def test_a_followed_file_can_be_replaced_again_and_again(user, ramp, tmp_path, name, monkeypatch):
    def write(values):
        formats.write(tmp_path / name, from_array(values).header, [values[..., None]], recipe="")

    monkeypatch.setattr("floatscope.data.file_locks.OPEN_FILES_ARE_LOCKED", True)
    user.show(ramp)
    write(ramp)
    user.window.document.lock_range((0, 255))
    user.open(tmp_path / name)
    user.press("W")
    for more in (10, 20):
        write(ramp + more)
        user.until(lambda more=more: user.gray_at(5, 5) == 10 + more)


def test_the_key_sheet_leaves_the_menus(user):
    count = len(user.window.findChildren(QMenu))
    for _ in range(2):
        user.window.commands["Keys"].trigger()
        gc.collect()
        QApplication.processEvents()
    assert len(user.window.findChildren(QMenu)) == count
    user.window.commands.refresh()
