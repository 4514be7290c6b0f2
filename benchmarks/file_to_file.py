"""Times `floatscope render --recipe relief` as whole processes, from file to file.

    python benchmarks/file_to_file.py [--size 10000] [--runs 3] [--only CASE...]

Each figure is the quickest of its runs. The first case is run once more beforehand, which fills the driver's
shader cache. The files go to the temporary folder, and take 2 GB at the default size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image

from floatscope.bench.rasters import terrain

CLI = "import sys; from floatscope.cli import main; sys.exit(main(sys.argv[1:]))"
CASES = {  # the input, then the output and its options
    "npy-npy": ("values.npy", "result.npy"),
    "npy-PNG": ("values.npy", "result.png"),
    "npy-PNG16": ("values.npy", "result.png", "--bits", "16"),
    "npy-picture.tif": ("values.npy", "result.tif", "--picture"),
    "TIFF-TIFF": ("tiles.tif", "result.tif"),
    "GeoTIFF-GeoTIFF": ("geo.tif", "result.tif"),
    "LZW-TIFF": ("lzw.tif", "result.tif"),
}


def write_input(path: Path, values: Any) -> None:
    """Deflated tiles, as a plain TIFF and as a GeoTIFF, or LZW strips with the floating-point predictor."""
    tiled: dict[str, Any] = {"tile": (256, 256), "compression": "zlib", "maxworkers": os.cpu_count()}
    place = [(33550, "d", 3, (1, 1, 0), True), (33922, "d", 6, (0, 0, 0, 5e5, 5e6, 0), True)]
    if path.suffix == ".npy":
        np.save(path, values)
    elif path.stem == "lzw":
        Image.fromarray(values).save(path, compression="tiff_lzw", tiffinfo={317: 3})
    else:
        tifffile.imwrite(path, values, extratags=place if path.stem == "geo" else None, **tiled)
    with path.open("rb+") as file:
        os.fsync(file)  # or the disk is still busy writing it


def seconds(source: Path, output: Path, *words: str) -> float:
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    command = ["render", str(source), "--recipe", "relief", "-o", str(output), *words]
    subprocess.run([sys.executable, "-c", CLI, *command], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), metavar="CASE")
    options = parser.parse_args()
    values, first = terrain(options.size)[0], 0.0
    print(f"relief at {options.size}², on {os.cpu_count()} cores")
    print(f"{'':16}{'s':>7}{'relative':>10}{'MB in':>9}{'MB out':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            given, result, *words = CASES[name]
            source, output = Path(folder, given), Path(folder, result)
            if not source.exists():
                write_input(source, values)
            best = min(seconds(source, output, *words) for _ in range(options.runs + (not first)))
            first = first or best
            sizes = "".join(f"{path.stat().st_size / 1e6:9.1f}" for path in (source, output))
            print(f"{name:16}{best:7.2f}{best / first:10.2f}{sizes}", flush=True)
            output.unlink()


if __name__ == "__main__":
    main()
