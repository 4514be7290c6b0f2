"""Runs each benchmark command of the manual, at a size that is too small to time anything."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = {
    command
    for page in (ROOT / "docs").glob("*.md")
    for command in re.findall(r"`python benchmarks/(?!stress)([^`]+)`", page.read_text(encoding="utf-8"))
}
# What makes each one small, and the last thing that it prints.
SMALL = {
    "file_to_file.py": ("--size 64 --runs 0 --only TIFF-TIFF", "TIFF-TIFF"),
    "gpu_memory.py": ("64", "continuous mode"),
    "measuring.py": ("--size 64 --rounds 1", "exact figures after"),
    "meshes.py": ("--size 64 --runs 1", "small=4096"),
    "monitoring.py": ("--size 64 --rounds 1 --seconds 0", "chip and panel"),
    "mosaic.py": ("--tiles 4 --size 16", "one file"),
    "movie.py": ("--size 64 --rows 32 --frames 4 --runs 1 --only mp4", "ratio"),
    "objects.py": ("--size 64", "a checkerboard"),
    "holes.py": ("--size 64", "90%"),
    "opening.py": ("--size 64 --runs 1", "matrix.csv"),
    "out_of_core.py": ("--sizes 64 --window-size 256", "full-resolution pixels"),
    "peers.py": ("96", "sky_view"),
    "responsiveness.py": ("--moves 1 64", "dragged gamma"),
    "user_stage.py": ("--size 64", "saved to seen"),
}
# The timers repeat their work for a fixed time, whatever its size.
HURRIED = """
import os, runpy, sys
from floatscope.bench import cases
from floatscope.ui import stopwatch
timed = stopwatch.continuous_frame_seconds
stopwatch.continuous_frame_seconds = lambda window, seconds=0: timed(window, 0)
drag = stopwatch.slider_dragged
stopwatch.slider_dragged = lambda window, slider, *_: drag(window, slider, 0)
cases.median_seconds = lambda work, warm=False: (work(), 1.0)[1]
del sys.argv[0]
sys.path[0] = os.path.dirname(sys.argv[0])  # as for a script
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize("command", sorted(COMMANDS))
def test_the_command_runs_to_its_end(command, display, tmp_path):
    script, *words = command.split()
    small, last = SMALL[script]
    (tmp_path / "FOLDER").mkdir()
    done = subprocess.run(
        [sys.executable, "-c", HURRIED, ROOT / "benchmarks" / script, *words, *small.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert last in done.stdout.splitlines()[-1]
