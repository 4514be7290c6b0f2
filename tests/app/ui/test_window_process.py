"""A window that does not block runs in a process of its own."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from gpu_arrays import REAL
from numpy.testing import assert_array_equal
from PySide6.QtGui import QImage

import floatscope
from floatscope.ui import launch
from floatscope.ui.scripted import blocks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They look at an X server, and send signals.")
PURPLE, YELLOW = (68, 1, 84), (253, 231, 37)  # the ends of viridis
ZEROS = np.zeros((48, 64), np.float32)


@pytest.fixture
def start(qapp, monkeypatch, tmp_path):
    monkeypatch.setattr(launch, "is_hosted", lambda: False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    opened = []

    def start(data, *stages, **options):
        opened.append(floatscope.view(data, *stages, block=False, range=(0, 1), **options))
        return opened[-1]

    yield start
    for viewer in opened:
        viewer.close()


@pytest.fixture
def shows(qapp):
    """Waits until much of the screen has a colour."""

    def shows(colour):
        deadline = time.monotonic() + 60
        while True:
            image = (
                qapp.primaryScreen().grabWindow(0).toImage().convertToFormat(QImage.Format.Format_RGBA8888)
            )
            pixels = np.array(image.constBits()).reshape(-1, 4)[::50, :3].astype(int)
            if (np.abs(pixels - colour).max(axis=1) <= 1).mean() > 0.05:
                return
            assert time.monotonic() < deadline
            time.sleep(0.1)

    return shows


def test_a_plain_script_that_never_lets_go_has_a_live_window(shows, tmp_path):
    script = """
import sys, time, numpy as np, floatscope
viewer = floatscope.view(np.zeros((48, 64)), range=(0, 1), block=False)
assert "PySide6" not in sys.modules
viewer.update(np.ones((48, 64)))
print(viewer._link.process.pid, flush=True)
while True:
    pass
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        try:
            window = int(child.stdout.readline())
            shows(YELLOW)
        finally:
            child.kill()
    for _ in range(600):  # nor does it outlive a script that was killed
        state = subprocess.run(["cat", f"/proc/{window}/stat"], capture_output=True, text=True).stdout
        if not state or " Z " in state:
            return
        time.sleep(0.1)
    pytest.fail("The window is still there.")


def test_update_does_not_wait_for_a_window_that_stands_still(start, shows, tmp_path, capfd):
    stage = tmp_path / "mine.glsl"
    stage.write_text("uniform float gain = 1.0;\nfloat process(ivec2 p) { return gain * at(p); }")
    viewer = start(ZEROS, stage, log_frames=tmp_path / "log.csv")
    shows(PURPLE)
    viewer._link.process.send_signal(signal.SIGSTOP)
    for number in range(1, 3001):
        viewer.update(ZEROS + number)
    assert len(viewer._copies.tokens()) <= 4
    viewer._link.process.send_signal(signal.SIGCONT)
    shows(YELLOW)
    with pytest.raises(floatscope.FloatscopeError, match="Did you mean 'gain'"):
        viewer.set("mine", gian=2)
    viewer.set("mine", gain=-1)
    shows(PURPLE)
    stage.write_text(stage.read_text().replace("gain *", "-gain *"))
    shows(YELLOW)
    viewer.update(ZEROS[:9] + 5)
    viewer.close()
    viewer.update(ZEROS)
    viewer.set("mine", gain=3)
    viewer.wait()
    assert (viewer.is_open, viewer._link.process.returncode, viewer.regions) == (False, 0, [])
    assert_array_equal(viewer.result, ZEROS[:9] + 5)
    assert len((tmp_path / "log.csv").read_text().splitlines()) > 3
    assert capfd.readouterr().err == ""


def test_files_inputs_meshes_and_memory_that_cannot_be_shared(start, shows, tmp_path, monkeypatch):
    np.save(tmp_path / "ones.npy", ZEROS + 3)
    (tmp_path / "flat.obj").write_text("v 0 0 9\nv 64 0 9\nv 0 48 9\nv 64 48 9\nf 1 2 3\nf 2 4 3\n")
    viewer = start(
        tmp_path / "ones.npy", "difference:other=dark", inputs={"dark": ZEROS + 2}, colormap="viridis"
    )
    shows(YELLOW)
    assert_array_equal(viewer.result, ZEROS + 1)
    made = blocks._file
    monkeypatch.setattr(blocks, "_file", lambda token: (made(token)[0], str(tmp_path / "absent")))
    viewer.update(ZEROS + 2)
    shows(PURPLE)
    viewer.update(floatscope.load(tmp_path / "flat.obj", pixel_size=1))
    shows(YELLOW)
    os.kill(viewer._link.process.pid, signal.SIGKILL)
    for ask in (lambda: viewer.recipe, lambda: viewer.result):
        with pytest.raises(floatscope.FloatscopeError, match="ended unexpectedly"):
            ask()
    assert not viewer.is_open
    viewer.update(ZEROS)


def test_why_it_cannot_open_is_raised_in_the_script(start, monkeypatch, capfd):
    monkeypatch.setenv("QT_QPA_PLATFORM", "nonsense")
    with pytest.raises(floatscope.FloatscopeError, match="no platform plugin 'nonsense'"):
        start(ZEROS)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("library", ["cupy-like", *REAL], indirect=True)
def test_frames_on_a_gpu_stay_there(start, shows, library, monkeypatch):
    asked = []
    monkeypatch.setattr("floatscope.ui.scripted.parcels.Lender.read", lambda *region: asked.append(region))
    viewer = start(library.put(ZEROS), "scale")
    shows(PURPLE)
    for frame, colour in ((ZEROS + 1, YELLOW), (np.full((90, 100), -1e9), PURPLE)):
        viewer.update(library.put(frame))
        shows(colour)
    viewer.close()
    assert not asked
    assert isinstance(viewer.result, library.type)
    assert_array_equal(library.get(viewer.result), frame)
