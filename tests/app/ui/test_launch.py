"""Starting the window, in a process of its own."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

VIEW = """
import numpy as np
import floatscope
from floatscope.ui.application import application
from PySide6.QtCore import QTimer

app = application()
"""
COMMAND = "import sys; from floatscope.cli import main; sys.exit(main())"


def python(code, *arguments, **environment):
    merged = {key: value for key, value in (os.environ | environment).items() if value is not None}
    command = [sys.executable, "-W", "error", "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=merged, capture_output=True, text=True, timeout=120)


def test_a_screenshot_shows_the_picture_and_its_histogram(qapp, tmp_path):
    np.save(tmp_path / "eye.npy", np.eye(2))
    done = python(COMMAND, tmp_path / "eye.npy", "--screenshot", tmp_path / "window.png")
    assert (done.returncode, done.stderr) == (0, "")
    window = np.asarray(Image.open(tmp_path / "window.png").convert("RGB")).astype(int)
    for end_of_viridis in ((68, 1, 84), (253, 231, 37)):
        assert (np.abs(window - end_of_viridis).max(axis=2) <= 1).mean() > 0.1
    accent = (window == (77, 163, 255)).all(axis=2) | (window == (18, 104, 204)).all(axis=2)  # dark, light
    assert (accent.sum(axis=0) > 60).sum() >= 2  # the histogram's two lines


@pytest.mark.parametrize(("words", "stages"), [([], 0), (["-r", "relief"], 4)])
def test_the_first_file_inherits_the_terrains_preset_only_if_that_was_asked_for(
    qapp, tmp_path, monkeypatch, words, stages
):
    from floatscope.cli import main
    from floatscope.ui import launch, stopwatch

    np.save(tmp_path / "eye.npy", np.eye(2))
    counts = []

    def open_a_file(window, _):
        stopwatch.run_until(window, window.has_picture)
        counts.append(len(window.document.recipe.steps))
        window.opening.open_path(tmp_path / "eye.npy")
        stopwatch.run_until(window, lambda: window.document.dataset.path is not None)
        counts.append(len(window.document.recipe.steps))

    monkeypatch.setattr(launch, "_photograph", open_a_file)
    assert main([*words, "--screenshot", "unused.png"]) == 0
    assert counts == [4, stages]


def test_a_screenshot_of_a_missing_file_fails_with_one_message(qapp, tmp_path):
    done = python(COMMAND, tmp_path / "missing.npy", "--screenshot", tmp_path / "window.png")
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert "missing.npy" in done.stderr
    assert not (tmp_path / "window.png").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
@pytest.mark.parametrize(
    ("platform", "cause"), [(None, "no display"), ("nonsense", "no platform plugin 'nonsense'")]
)
def test_without_a_display_there_is_one_message_and_no_abort(platform, cause):
    done = python(
        COMMAND, DISPLAY=None, WAYLAND_DISPLAY=None, XDG_SESSION_TYPE=None, QT_QPA_PLATFORM=platform
    )
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr


def test_view_blocks_in_a_script_and_not_inside_a_running_loop(qapp):
    script = """
def inside():
    second = floatscope.view(np.eye(8))
    print(second)
    second.close()
    second.close()
    app.closeAllWindows()

QTimer.singleShot(0, inside)
print(floatscope.view(np.eye(8)))
left_open = floatscope.view(np.eye(8), block=False)
"""
    done = python(VIEW + script)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == ["<floatscope window, open>", "<floatscope window, closed>"]


@pytest.mark.skipif(sys.platform == "win32", reason="a child process cannot be sent Ctrl+C alone")
def test_ctrl_c_closes_an_idle_window(qapp):
    script = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
QTimer.singleShot(0, lambda: print("up", flush=True))
try:
    floatscope.view(np.eye(8))
except KeyboardInterrupt:
    print(len(app.topLevelWidgets()), "windows")
"""
    with subprocess.Popen([sys.executable, "-c", VIEW + script], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "up\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "0 windows\n"
        finally:
            child.kill()


def test_answers_that_come_as_the_window_is_deleted_do_no_harm(qapp):
    done = python(
        """
import threading
from PySide6.QtCore import QObject
from shiboken6 import delete
from floatscope.ui.application import application
from floatscope.ui.bridge.inquiry import Inquiry

app, told = application(), []
for _ in range(300):
    window, go, answering = QObject(), threading.Event(), threading.Event()
    for inquiry in [Inquiry(window) for _ in range(6)]:
        inquiry.ask("question", lambda _: go.wait() and answering.set())
        inquiry.changed.connect(lambda: told.append(1))
    go.set()
    answering.wait()
    delete(window)
    app.processEvents()
print(len(told))
""",
        MALLOC_PERTURB_="165",  # glibc then spoils what is freed
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "0\n", "")
