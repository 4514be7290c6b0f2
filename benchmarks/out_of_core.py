"""Peak memory and time of `render` on tiled GeoTIFFs, and a window's first picture of a huge one.

python benchmarks/out_of_core.py FOLDER [--sizes PIXELS...] [--window-size PIXELS]

It needs Linux, a display, and 20 GB free in FOLDER.
"""

import argparse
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
    stopwatch.run_until(window, lambda: (window.canvas.frame.detail or window.canvas.frame).exact)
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
    command = [sys.executable, str(Path(__file__).parents[1] / "main.py"), "render", str(source)]
    start = time.perf_counter()
    child = subprocess.Popen([*command, "-o", str(output), "--gpu-memory", "256M", *words])
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    output.unlink()
    return f"{time.perf_counter() - start:6.1f} s, peak {usage.ru_maxrss / 1024:4.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[5181, 16384], help="a tenth of a GiB, and one"
    )
    parser.add_argument("--window-size", type=int, default=40000)
    options = parser.parse_args()
    folder = options.folder
    source = folder / "source.tif"
    for size in options.sizes:
        write(source, size)
        for name in ("result.tif", "picture.png"):
            print(
                f"{size}² gaussian, hillshade to {name:12}",
                render(source, folder / name, "-s", "gaussian", "-s", "hillshade"),
            )
    write(source, options.window_size, overviews=True)
    with source.open("rb") as file:
        os.fsync(file)  # or the disk is still busy writing it
    print(f"{options.window_size}² relief in the window:", flush=True)
    subprocess.run([sys.executable, "-c", WINDOW, str(source), str(time.time())], check=True)
    source.unlink()


if __name__ == "__main__":
    main()
