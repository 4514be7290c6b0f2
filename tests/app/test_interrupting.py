"""Ending a program while the driver compiles, which nothing can interrupt."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="It sends signals, and relies on Mesa's pace."
)

# Mesa takes minutes over this.
SLOW = "#define A0 at(p)\n" + "".join(f"#define A{i + 1} (A{i} + A{i})\n" for i in range(17))
SLOW += "float process(ivec2 p) { return A17; }\n"
PRELUDE = """
import signal, sys, threading
import floatscope
from floatscope.cli import main
from floatscope.gl.device.programs import Program

signal.signal(signal.SIGINT, signal.default_int_handler)
compiling, attach = threading.Event(), Program._attach

def announce(self, kind, code):
    if any("A17" in line.text for line in code):
        print("compiling", flush=True)
        compiling.set()
    return attach(self, kind, code)

Program._attach = announce
"""
RENDER = "sys.exit(main(['render', 'in.npy', '-s', 'slow.glsl', '-o', 'out.tif']))"
EXPORT = "floatscope.export('in.npy', 'out.tif', 'slow.glsl')"
WINDOW = "sys.exit(main(['in.npy', '-s', 'slow.glsl']))"
GOES_ON = """
try:
    floatscope.process('in.npy', 'slow.glsl')
except KeyboardInterrupt:
    sys.exit(int(floatscope.process('in.npy', 'expression:formula=7*v').max()))
"""
CLOSES = f"""
from PySide6.QtCore import QTimer
from floatscope.ui.application import application
app = application()
timer = QTimer(app, interval=300)
timer.timeout.connect(lambda: compiling.is_set() and app.closeAllWindows())
timer.start()
{WINDOW}
"""


@pytest.fixture
def ended(tmp_path):
    """Runs a program, signals it once it compiles, and gives its exit status."""

    def run(program, number):
        folder = tmp_path / "work"
        folder.mkdir()
        np.save(folder / "in.npy", np.ones((8, 8), "f4"))
        (folder / "slow.glsl").write_text(SLOW)
        command = [sys.executable, "-c", PRELUDE + program]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout.readline() == "compiling\n"
                if number:
                    time.sleep(0.2)
                    process.send_signal(number)
                status = process.wait(30)
            finally:
                process.kill()
        assert sorted(path.name for path in folder.iterdir()) == ["in.npy", "slow.glsl"]
        return status

    return run


@pytest.mark.parametrize(
    ("program", "number", "status"),
    [
        pytest.param(RENDER, signal.SIGINT, 130, id="render, Ctrl+C"),
        pytest.param(RENDER, signal.SIGTERM, 130, id="render, SIGTERM"),
        pytest.param(EXPORT, signal.SIGINT, -signal.SIGINT, id="export, Ctrl+C"),
        pytest.param(EXPORT, signal.SIGTERM, -signal.SIGTERM, id="export, SIGTERM"),
        pytest.param(
            "floatscope.submit('in.npy', 'slow.glsl').result()", signal.SIGINT, -signal.SIGINT, id="submit"
        ),
        pytest.param(GOES_ON, signal.SIGINT, 7, id="the next call works"),
    ],
)
def test_a_signal_ends_it_and_leaves_no_file(program, number, status, ended):
    assert ended(program, number) == status


@pytest.mark.parametrize(
    ("program", "number", "status"),
    [(CLOSES, None, 0), (WINDOW, signal.SIGINT, 130)],
    ids=["closed", "Ctrl+C"],
)
def test_the_window_ends(qapp, program, number, status, ended):
    assert ended(program, number) == status
