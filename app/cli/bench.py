"""`floatscope bench`"""

import argparse
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from floatscope.gl import Settings, Stage, UsageError, library

from ..bench import cases, objects, rasters, scripts, sliders, sweep, sweep_table
from ..data.dataset import from_array
from ..recipe import user_stages
from ..run import headless
from . import arguments, bench_chain
from .terminal import say, say_json

if TYPE_CHECKING:
    from ..ui.stopwatch import Drag

_WINDOW_SLIDERS = ((0, "sigma"), (2, "azimuth"), (1, "directions"), (1, "radius"))  # by step of `relief`
_SOFTWARE_SWEEP = 64  # pixels a side


def run(options: argparse.Namespace) -> int:
    own_chain = options.files or options.recipe or options.specs
    if not own_chain and (options.log_frames or options.inputs or options.second or options.layer):
        raise UsageError("That option is for timing your own chain: give a FILE, -r RECIPE or -s SPEC.")
    settings, stages = arguments.settings(options), [] if own_chain else _stages(options)
    with headless.processor(settings) as processor:
        info = processor.thread.info
    sizes = options.size or ([512] if info.software else [4096, 10000])
    if not all(16 <= size <= 32768 for size in sizes):
        raise UsageError("--size must be from 16 to 32768.")
    if own_chain:
        return bench_chain.run(options, sizes[0])
    if not options.json:
        say(f"{info.name}, {info.backend} back end. Medians of whole recomputations.\n")
    # The sweep comes first, or the fixed cases would have compiled what its first calls are to wait for.
    size = _SOFTWARE_SWEEP if info.software and not options.size else sizes[0]
    swept = _sweep(options, stages, size, settings) if stages else []
    results = [] if options.stage else _fixed_cases(options, sizes, settings)
    if options.json:
        say_json({"device": info.name, "backend": info.backend, "results": results, "sliders": swept})
    return 0


def _stages(options: argparse.Namespace) -> list[Stage]:
    """Those to sweep."""
    if not options.stage:
        return [] if options.no_sweep else list(filter(sliders.numeric, library.built_ins().values()))
    if options.no_sweep or options.window:
        raise UsageError("--stage only sweeps sliders, so it cannot go with --no-sweep or --window.")
    stages = list(dict.fromkeys(map(user_stages.find, options.stage)))
    for stage in stages:
        if not sliders.numeric(stage):
            raise UsageError(f"{stage.name} has no slider to sweep.")
    return stages


def _sweep(
    options: argparse.Namespace, stages: list[Stage], size: int, settings: Settings
) -> list[dict[str, Any]]:
    if not options.json:
        say(sweep_table.heading(size))
    results = []
    with closing(sweep.sweep(stages, size, settings)) as every:
        for swept in every:
            results.append(sweep_table.as_json(swept))
            if not options.json:
                say("\n".join(sweep_table.lines(swept, compact=not options.stage)))
    if not options.json and not options.stage:
        say("")
    return results


def _fixed_cases(options: argparse.Namespace, sizes: list[int], settings: Settings) -> list[dict[str, Any]]:
    results: list[dict[str, Any]] = []

    def report(
        name: str, size: int, seconds: float | None, with_holes: float | None = None, **more: Any
    ) -> None:
        """`seconds` is None for a drag that gave only previews."""
        ms, holes = (time and time * 1e3 for time in (seconds, with_holes))
        fps = 1 / seconds if seconds else 0.0
        results.append({"work": name, "size": size, "ms": ms, "fps": fps, "ms_with_holes": holes, **more})
        if not options.json:
            gap = more.get("longest_gap_ms")
            last = f"{holes:16.3f}" if holes else f"   gaps up to {gap:.0f} ms" if gap else ""
            if "growth_mib" in more:
                growth = "" if more["growth_mib"] is None else f", memory {more['growth_mib']:+.0f} MiB"
                last = f"   {more['updates']:,} updates of {more['update_ms']:.2f} ms{growth}"
            last += f"   (H100's target: {more['target']})" * (size == 4096) if "target" in more else ""
            say(f"{name:32}{size:>6}²{f'{ms:.3f}' if ms else 'previews':>12}{fps:10.1f}{last}")

    def report_drag(name: str, size: int, drag: "Drag") -> None:
        seconds = 1 / drag.pictures_per_second if drag.pictures_per_second else None
        report(name, size, seconds, longest_gap_ms=drag.longest_gap * 1e3)

    if not options.json:
        say(f"{'work':32}{'size':>7}{'ms':>12}{'FPS':>10}{'ms, 1% holes':>16}")
    for size in sizes:
        whole, holed = rasters.terrain(size), rasters.terrain(size, holes=True)
        for case in (*(cases.CASES if size == sizes[0] else [cases.RELIEF]), *cases.DRAGGED):
            timing = cases.measure(case, whole, settings)
            passes = {label: seconds * 1e3 for label, seconds in timing.passes.items()}
            report(
                case.name,
                size,
                timing.seconds,
                cases.measure(case, holed, settings).seconds,
                passes_ms=passes,
            )
        if size == sizes[0]:
            _objects(size, settings, report)
            _scripts(whole[0], holed[0], settings, report, streams=options.window)
        if options.window:
            from ..ui import stopwatch

            with stopwatch.opened(from_array(whole[0]), cases.RELIEF.recipe, settings) as window:
                for step, parameter in _WINDOW_SLIDERS:
                    report_drag(
                        f"the window, {parameter} dragged", size, stopwatch.dragged(window, step, parameter)
                    )
                report("relief, in the window", size, stopwatch.continuous_frame_seconds(window))
                report("the window, only redrawn", size, stopwatch.redraw_seconds(window))
                for zoom in (1, 8):
                    window.document.edit(window.document.recipe.with_surface(zoom=zoom))
                    report_drag(f"the window, orbited at zoom {zoom}", size, stopwatch.orbited(window))
            with stopwatch.opened(
                from_array(rasters.specks(size)[0]), objects.COUNTING.recipe, settings
            ) as window:
                report_drag(
                    "the window, objects counted", size, stopwatch.dragged(window, *objects.THRESHOLD)
                )
    return results


def _objects(size: int, settings: Settings, report: Callable[..., None]) -> None:
    both = rasters.specks(size), rasters.specks(size, holes=True)
    for name, (timed, target) in objects.WORK.items():
        whole, holed = (timed(values, settings) for values in both)
        passes = {label: seconds * 1e3 for label, seconds in whole.passes.items()}
        more = {"target": f"{target} ms"} if target else {}
        report(name, size, whole.seconds, holed.seconds, passes_ms=passes, **more)


def _scripts(
    whole: cases.Raster,
    holed: cases.Raster,
    settings: Settings,
    report: Callable[..., None],
    *,
    streams: bool,
) -> None:
    size, simulations = len(whole), [("NumPy", scripts.craters, scripts.NUMPY_FPS)]
    if scripts.cupy():
        simulations.insert(0, ("CuPy", scripts.waves, scripts.CUPY_FPS))
        for name, changing in (("σ=4", False), ("new σ", True)):
            times = (scripts.blur_seconds(one, settings, changing=changing) for one in (whole, holed))
            report(f"CuPy, gaussian {name}, CuPy", size, *times, target=f"{scripts.BLUR_MS} ms")
    for index, (name, simulation, target) in enumerate(simulations if streams else ()):
        # The long run is left to the quicker one.
        figures = scripts.stream(simulation(whole), settings, 0 if index else scripts.UPDATES)._asdict()
        report(
            f"{name} stream, relief, window", size, figures.pop("seconds"), **figures, target=f"{target} FPS"
        )
