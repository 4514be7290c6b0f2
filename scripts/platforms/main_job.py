"""Renders a relief and shows it in the window, in the current folder, and checks both pictures.

Usage: main_job.py [--no-window]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

_MAIN = "import sys, floatscope.cli; sys.exit(floatscope.cli.main())"


def check(picture: str, *arguments: str) -> None:
    Path(picture).unlink(missing_ok=True)
    subprocess.run([sys.executable, "-c", _MAIN, *arguments, picture], check=True, timeout=600)
    tones = np.asarray(Image.open(picture).convert("L"))
    top, left = np.array(tones.shape) // 3
    if tones[top:-top, left:-left].std() < 30:
        sys.exit(f"{picture} shows no relief")


y, x = np.mgrid[:200, :300]
tifffile.imwrite("dem.tif", (20 * np.sin(x / 19) * np.cos(y / 23)).astype("f4"), compression="zlib")
check("relief.png", "render", "dem.tif", "-r", "relief", "-o")
if "--no-window" not in sys.argv:
    check("window.png", "dem.tif", "-r", "relief", "--screenshot")
