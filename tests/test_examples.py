"""The scripts in examples/ run as they are."""

import subprocess
import sys
from pathlib import Path

import pytest

from floatscope.bench import scripts

FOLDER = Path(__file__).parents[1] / "examples"
RUNS = {  # the arguments, and a part of what it prints
    "cupy_blur.py": ([], "cupy array on <CUDA Device 0>, deviation 0.020"),
    "cupy_waves.py": (["128", "50"], "mean is 0."),
    "long_stream.py": (["32"], "10,000 frames"),
    "numpy_craters.py": (["128", "50"], "mean is 0."),
}


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.py")))
def test_an_example(display, name):
    if (name.startswith("cupy") and not scripts.cupy()) or (
        name == "long_stream.py" and sys.platform != "linux"
    ):
        pytest.skip("It needs what this computer lacks.")
    arguments, printed = RUNS[name]
    done = subprocess.run(
        [sys.executable, FOLDER / name, *arguments], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert printed in done.stdout
