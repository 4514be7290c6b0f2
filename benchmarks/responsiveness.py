"""How soon a slider move shows, and how long the event loop ever stalls, with `relief`.
Then how many exact pictures a second each slider gives under a moving mouse.

python benchmarks/responsiveness.py [--moves 30] [SIZE...]        needs a display
"""

import argparse
import statistics
import time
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


def drag(window: MainWindow, name: str, sense: int, moves: int) -> list[float]:
    """Seconds from each move to the first frame on screen with its value. Pauses let refinement begin."""
    index, stride = SLIDERS[name]
    delays = []
    for move in range(moves):
        shown: list[float] = []
        step = window.document.recipe.steps[index]
        step = step.with_values({name: float(str(step.value(name))) + sense * stride})

        def note(frame: Frame, step: object = step, shown: list[float] = shown) -> None:
            if frame.request.steps[index] == step:
                shown.append(time.perf_counter())

        window.canvas.presented.connect(note)
        start = time.perf_counter()
        window.document.edit(window.document.recipe.with_step(index, step))
        wait(window, shown, 0.6 if move % 5 == 4 else 0)
        window.canvas.presented.disconnect(note)
        delays.append(shown[0] - start)
    return delays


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
                delays = [seconds * 1e3 for seconds in drag(window, name, sense, moves)]
                median = statistics.median(delays)
                print(f"  {view} {name:10} median {median:4.0f} ms, worst {max(delays):4.0f} ms")
        stopwatch.run_until(window, window.is_settled)
        print(f"  longest stall of the event loop {max(b - a for a, b in pairwise(ticks)) * 1e3:.0f} ms")
        pulse.stop()
        window.canvas.fit()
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
