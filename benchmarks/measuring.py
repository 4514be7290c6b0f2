"""Times the window's continuous mode with and without a line profile and a region.

The measuring dock stays up in both, so that the picture has the same size. Rounds alternate, and the figures
are their medians. It also times how long the exact figures take to follow a change of the region.

    python benchmarks/measuring.py [--size 4096] [--rounds 5] [--seconds 1]
"""

import argparse
import statistics
import time

from floatscope.bench import rasters
from floatscope.data.dataset import from_array
from floatscope.gl.geometry import Region
from floatscope.gl.settings import Settings
from floatscope.measure.shapes import Area, Pixel, Transect
from floatscope.recipe import load_recipe
from floatscope.ui import stopwatch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1)
    options = parser.parse_args()
    size, eighth = options.size, options.size // 8
    line = Transect(Pixel(eighth, eighth), Pixel(7 * eighth, 6 * eighth), 5)
    area = Area(Region(2 * eighth, 2 * eighth, 6 * eighth, 6 * eighth), ellipse=True)
    times: dict[bool, list[float]] = {False: [], True: []}
    answers = []
    with stopwatch.opened(from_array(rasters.terrain(size)[0]), load_recipe("relief"), Settings()) as window:
        dock = window.measure
        for marked in (False, True) * options.rounds:
            stopwatch.run_until(window, window.is_settled)
            dock.marks.clear()
            if marked:
                start = time.perf_counter()
                dock.marks.place(line)
                dock.marks.place(area)
                stopwatch.run_until(window, lambda: dock.has_curves() and dock.has_figures())
                answers.append(time.perf_counter() - start)
            dock.show()
            times[marked].append(1000 * stopwatch.continuous_frame_seconds(window, options.seconds))
        print(f"relief at {size}² on {window.renderer.device.name}")
    bare, measuring = map(statistics.median, times.values())
    for name, rounds in zip(("bare", "profile and region"), times.values(), strict=True):
        print(
            f"{name:>20}: {statistics.median(rounds):.2f} ms a frame ({min(rounds):.2f} to {max(rounds):.2f})"
        )
    print(f"{'growth':>20}: {measuring / bare - 1:+.1%}")
    print(
        f"{'exact figures after':>20}: {1000 * statistics.median(answers):.0f} ms, for a {size // 2}² ellipse"
    )


if __name__ == "__main__":
    main()
