"""Peak memory and time of `render` on tiled GeoTIFFs, and a window's first picture of a huge one.

python benchmarks/out_of_core.py FOLDER        needs Linux, a display, and 20 GB free in FOLDER
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from floatscope.bench.rasters import terrain

WINDOW = """
import sys, time, floatscope
from floatscope.gl.settings import Settings
from floatscope.recipe import load_recipe
from floatscope.ui import stopwatch
with stopwatch.opened(floatscope.load(sys.argv[1]), load_recipe("relief"), Settings()) as window:
    stopwatch.run_until(window, window.has_picture)
    print(f"first picture {time.time() - float(sys.argv[2]):.1f} s after launch")
    start = time.time()
    window.canvas.actual_size()
    stopwatch.run_until(window, lambda: bool(window.canvas.frame.detail and window.canvas.frame.detail.exact))
    print(f"full-resolution pixels {time.time() - start:.1f} s after zooming to 1:1")
"""


def write(path: Path, size: int, *, overviews: bool = False) -> None:
    block = np.tile(terrain(512)[0], (1, -(-size // 512)))[:, :size]
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(1, 0, 5e5, 0, -1, 5e6)}
    with rasterio.open(
        path, "w", "GTiff", size, size, 1, dtype="float32", tiled=True, BIGTIFF="YES", **place
    ) as file:
        for top in range(0, size, 512):
            file.write(block[: size - top], 1, window=Window(0, top, size, min(512, size - top)))
        if overviews:
            file.build_overviews([2**level for level in range(2, 8)])


def render(source: Path, output: Path, *words: str) -> str:
    command = [
        sys.executable,
        "-c",
        "import sys, floatscope.cli as c; sys.exit(c.main())",
        "render",
        str(source),
    ]
    start = time.perf_counter()
    child = subprocess.Popen([*command, "-o", str(output), "--gpu-memory", "256M", *words])
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    output.unlink()
    return f"{time.perf_counter() - start:6.1f} s, peak {usage.ru_maxrss / 1024:4.0f} MiB"


def main(folder: Path) -> None:
    source = folder / "source.tif"
    for size in (5181, 16384):  # a tenth of a GiB, and one
        write(source, size)
        for name in ("result.tif", "picture.png"):
            print(
                f"{size}² gaussian, hillshade to {name:12}",
                render(source, folder / name, "-s", "gaussian", "-s", "hillshade"),
            )
    write(source, 40000, overviews=True)
    os.sync()  # or the disk is still busy writing it
    print("40000² relief in the window:", flush=True)
    subprocess.run([sys.executable, "-c", WINDOW, str(source), str(time.time())], check=True)
    source.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
