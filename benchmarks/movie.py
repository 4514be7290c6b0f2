"""Times a movie of `relief` under a turning sun, against the encoder alone.

    python benchmarks/movie.py [--size 4096] [--rows 1080] [--frames 360] [--runs 3] [--only mp4 webm]
                               [--animate STEP.PARAMETER=FROM:TO]

The export is one call of `floatscope.export` on an array: upload, range, frames and file. The encoder alone
gets the same frames from memory, converted already, with the same settings, and writes to memory. The first
run of the first format also starts OpenGL and compiles the kernels. The ratio is that of the medians.
"""

import argparse
import io
import os
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import numpy as np

import floatscope
from floatscope.bench.rasters import terrain
from floatscope.data.dataset import from_array
from floatscope.exports.exported import Exported
from floatscope.exports.movies import Movie
from floatscope.exports.options import ExportOptions
from floatscope.formats import video
from floatscope.formats.access.bands import rebanded
from floatscope.gl import Settings
from floatscope.recipe import load_recipe
from floatscope.run import headless
from floatscope.run.processor import no_progress


def encoder_alone(values: Any, movie: Path, runs: int) -> list[float]:
    """Of the frames that the movie's own recipe gives. The last must be what the file shows."""
    recipe = load_recipe(movie)
    with headless.processor(Settings()) as processor:
        options = ExportOptions.of(**recipe.export)
        exported = Exported.of(processor, from_array(values), recipe, options, no_progress)
        header, bands = Movie(exported).frames(no_progress)
        header = replace(header, flavour=movie.suffix[1:])
        frames = [video.converted(header, rgba) for rgba in rebanded(header, bands, header.height)]
    with av.open(movie) as container:
        differences = [
            np.abs(read.to_ndarray()[::8].astype(int) - drawn.to_ndarray()[::8]).mean()
            for read, drawn in zip(container.decode(video=0), frames, strict=True)
        ]
    assert max(differences) < 6, "The movie does not show its frames."
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        encoder = video.Encoder(io.BytesIO(), header, "")
        for frame in frames:
            encoder.add(frame)
        encoder.finish()
        times.append(time.perf_counter() - start)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("size", 4096), ("rows", 1080), ("frames", 360), ("runs", 3)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--only", nargs="+", choices=("mp4", "webm"), default=["mp4", "webm"])
    parser.add_argument("--animate", default="hillshade.azimuth=0:359")
    options = parser.parse_args()
    values = terrain(options.size)[0]
    print(
        f"{options.frames} frames of relief at {options.size}², {options.rows} rows, {os.cpu_count()} cores"
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind in options.only:
            movie, whole = Path(folder, f"sun.{kind}"), []
            asked = {"animate": options.animate, "frames": options.frames, "output_size": f"x{options.rows}"}
            for _ in range(options.runs):
                start = time.perf_counter()
                floatscope.export(values, movie, recipe="relief", **asked)
                whole.append(time.perf_counter() - start)
            alone = encoder_alone(values, movie, options.runs)
            for name, times in (("export", whole), ("encoder alone", alone)):
                print(f"{kind:5}{name:15}", *(f"{one:6.2f} s" for one in times))
            ratio = statistics.median(whole) / statistics.median(alone)
            print(f"{kind:5}{'ratio':15}{ratio:7.2f}   ({movie.stat().st_size / 1e6:.1f} MB)", flush=True)


if __name__ == "__main__":
    main()
