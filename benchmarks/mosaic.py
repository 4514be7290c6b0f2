"""Peak memory, open files and time of `render --mosaic`, for more and more GeoTIFF tiles. It needs Linux.

python benchmarks/mosaic.py [--tiles COUNT...] [--size PIXELS]
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import rasterio

from floatscope.bench.rasters import terrain

OUTPUTS = {"a GeoTIFF each": "{stem}.tif", "a PNG each": "{stem}.png", "one file": "all.tif"}


def write(folder: Path, count: int, size: int) -> None:
    values, across = terrain(size)[0], math.isqrt(count - 1) + 1
    for number in range(count):
        row, column = divmod(number, across)
        place = rasterio.Affine(1, 0, 5e5 + column * size, 0, -1, 5e6 - row * size)
        profile = {"dtype": "float32", "crs": "EPSG:32633", "transform": place}
        with rasterio.open(folder / f"{number}.tif", "w", "GTiff", size, size, 1, **profile) as file:
            file.write(values, 1)


def render(tiles: str, output: Path) -> str:
    command = [sys.executable, str(Path(__file__).parents[1] / "main.py"), "render", "--mosaic", tiles]
    start, most_open = time.perf_counter(), 0
    child = subprocess.Popen(
        [*command, "-o", str(output), "-s", "gaussian", "-s", "hillshade", "--gpu-memory", "256M"]
    )
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        with suppress(OSError):
            most_open = max(most_open, len(list(Path(f"/proc/{child.pid}/fd").iterdir())))
        time.sleep(0.02)
    child.returncode = os.waitstatus_to_exitcode(ended[1])
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    seconds, usage = time.perf_counter() - start, ended[2]
    busy, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return f"{seconds:6.1f} s, {busy:6.1f} s of CPU, peak {peak:4.0f} MiB, {most_open} open files"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiles", type=int, nargs="+", default=[250, 1000])
    parser.add_argument("--size", type=int, default=512, help="a tile's side")
    options = parser.parse_args()
    for count in options.tiles:
        with tempfile.TemporaryDirectory() as tiles:
            write(Path(tiles), count, options.size)
            for title, name in OUTPUTS.items():
                with tempfile.TemporaryDirectory() as results:
                    figures = render(tiles, Path(results, name))
                print(f"{count:5} tiles of {options.size}² to {title:14} {figures}", flush=True)


if __name__ == "__main__":
    main()
