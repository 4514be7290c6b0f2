"""`floatscope bench`"""

import argparse
from typing import Any

from floatscope.gl import UsageError

from ..bench import cases, rasters
from ..data.dataset import from_array
from ..run import headless
from . import arguments
from .terminal import say, say_json


def run(options: argparse.Namespace) -> int:
    settings = arguments.settings(options)
    with headless.processor(settings) as processor:
        info = processor.thread.info
    sizes = options.size or ([512] if info.software else [4096, 10000])
    if not all(16 <= size <= 32768 for size in sizes):
        raise UsageError("--size must be from 16 to 32768.")
    results: list[dict[str, Any]] = []

    def report(name: str, size: int, seconds: float, with_holes: float | None = None, **more: Any) -> None:
        holes = None if with_holes is None else with_holes * 1e3
        results.append(
            {
                "work": name,
                "size": size,
                "ms": seconds * 1e3,
                "fps": 1 / seconds,
                "ms_with_holes": holes,
                **more,
            }
        )
        if not options.json:
            say(
                f"{name:32}{size:>6}²{seconds * 1e3:12.3f}{1 / seconds:10.1f}"
                + (f"{holes:16.3f}" if holes else "")
            )

    if not options.json:
        say(f"{info.name}, {info.backend} back end. Medians of whole recomputations.\n")
        say(f"{'work':32}{'size':>7}{'ms':>12}{'FPS':>10}{'ms, 1% holes':>16}")
    for size in sizes:
        whole, holed = rasters.terrain(size), rasters.terrain(size, holes=True)
        for case in cases.CASES if size == sizes[0] else [cases.RELIEF]:
            timing = cases.measure(case, whole, settings)
            passes = {label: seconds * 1e3 for label, seconds in timing.passes.items()}
            report(
                case.name,
                size,
                timing.seconds,
                cases.measure(case, holed, settings).seconds,
                passes_ms=passes,
            )
        if options.window:
            from ..ui import stopwatch

            with stopwatch.opened(from_array(whole[0]), cases.RELIEF.recipe, settings) as window:
                report("relief, in the window", size, stopwatch.continuous_frame_seconds(window))
                report("the window, only redrawn", size, stopwatch.redraw_seconds(window))
    if options.json:
        say_json({"device": info.name, "backend": info.backend, "results": results})
    return 0
