"""How soon a move shows, flat and in 3-D, and how long the event loop ever stalls, with `relief`.
Then how many exact pictures a second each slider gives under a moving mouse.

python benchmarks/responsiveness.py [--moves 30] [SIZE...]        needs a display
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer

from floatscope.bench import rasters
from floatscope.data.dataset import from_array
from floatscope.gl.live.frame import Frame
from floatscope.gl.settings import Settings
from floatscope.recipe import load_recipe
from floatscope.ui import stopwatch
from floatscope.ui.window import MainWindow

# The step's position, and how far one move goes. The last two change what a specialised kernel compiles in.
SLIDERS = {"azimuth": (2, -3.0), "sigma": (0, 0.1), "directions": (1, 1)}
DRAGGED = {"azimuth": 2, "sigma": 0, "directions": 1, "radius": 1}


def moved(window: MainWindow, name: str, move: Callable[[], object], moves: int) -> None:
    """Times each move up to the first frame on screen that has it. Pauses let refinement begin."""
    delays, shown = [], list[float]()

    def note(frame: Frame) -> None:
        if window.document.is_shown_by(frame):
            shown.append(time.perf_counter())

    window.canvas.presented.connect(note)
    for count in range(moves):
        shown.clear()
        start = time.perf_counter()
        move()
        wait(window, shown, 0.6 if count % 5 == 4 else 0)
        delays.append((shown[0] - start) * 1e3)
    window.canvas.presented.disconnect(note)
    print(f"  {name:16} median {statistics.median(delays):4.0f} ms, worst {max(delays):4.0f} ms")


def slide(window: MainWindow, name: str, sense: int) -> None:
    (index, stride), recipe = SLIDERS[name], window.document.recipe
    value = float(str(recipe.steps[index].value(name))) + sense * stride
    window.document.edit(recipe.with_step(index, recipe.steps[index].with_values({name: value})))


def in_3d(window: MainWindow, moves: int) -> None:
    document, view = window.document, window.surface
    moved(window, "3-D switched on", partial(view.set_active, True), 1)
    stopwatch.run_until(window, window.is_settled)
    tilts, factors = itertools.cycle((9, 9, 9, -9, -9, -9)), itertools.cycle((1, 4, 16))
    kinds: dict[str, Callable[[], object]] = {
        "orbit": lambda: view.turn(7, next(tilts)),
        "zoom": partial(view.zoom_by, 1.15, None),
        "orbit, near": lambda: view.turn(7, next(tilts)),
        "exaggeration": lambda: document.edit(document.recipe.with_surface(exaggeration=next(factors))),
        "azimuth": partial(slide, window, "azimuth", 1),
    }
    for name, move in kinds.items():
        moved(window, f"3-D {name}", move, moves)
    view.set_active(False)


def wait(window: MainWindow, shown: list[float], pause: float) -> None:
    stopwatch.run_until(window, lambda: bool(shown) and time.perf_counter() > shown[0] + pause)


def measure(size: int, moves: int) -> None:
    with stopwatch.opened(from_array(rasters.terrain(size)[0]), load_recipe("relief"), Settings()) as window:
        start = time.perf_counter()
        stopwatch.run_until(window, window.has_picture)
        first = time.perf_counter() - start
        stopwatch.run_until(window, window.is_settled)
        exact = time.perf_counter() - start
        print(f"{size}² on {window.renderer.device.name}: first picture {first:.2f} s, exact {exact:.1f} s")
        ticks: list[float] = []
        pulse = QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer)
        pulse.timeout.connect(lambda: ticks.append(time.perf_counter()))
        pulse.start()
        for view, zoom, sense in (("fit", window.canvas.fit, 1), ("1:1", window.canvas.actual_size, -1)):
            zoom()
            for name in SLIDERS:
                moved(window, f"{view} {name}", partial(slide, window, name, sense), moves)
        stopwatch.run_until(window, window.is_settled)
        print(f"  longest stall of the event loop {max(b - a for a, b in pairwise(ticks)) * 1e3:.0f} ms")
        pulse.stop()
        window.canvas.fit()
        in_3d(window, moves)
        window.document.edit(load_recipe("relief").with_display(stretch="gamma"))
        drags = {name: stopwatch.dragged(window, step, name) for name, step in DRAGGED.items()}
        drags["gamma"] = stopwatch.slider_dragged(window, window.display.gamma.slider)
        for name, seen in drags.items():
            rate, gap = seen.pictures_per_second, seen.longest_gap * 1e3
            print(f"  dragged {name:10} {rate:4.0f} exact pictures a second, longest gap {gap:4.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[4096, 10000], metavar="SIZE")
    parser.add_argument("--moves", type=int, default=30, help="of each slider, at each zoom")
    options = parser.parse_args()
    for size in options.sizes:
        measure(size, options.moves)


if __name__ == "__main__":
    main()
