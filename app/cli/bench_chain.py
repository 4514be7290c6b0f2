"""`floatscope bench FILE -r RECIPE -s SPEC`"""

import argparse
from typing import Any

from floatscope.gl import UsageError

from ..bench import chain, rasters
from ..bench.chain import ChainTiming, Timed
from ..data.dataset import Content, from_array
from ..recipe import compose
from ..run import headless, inputs
from ..run.frame_log import beside
from . import arguments
from .terminal import say, say_json


def run(options: argparse.Namespace, size: int) -> int:
    """`size` is the generated terrain's, which stands in for a missing FILE."""
    if len(options.files) > 1:
        raise UsageError("bench times one file. For the tiles of one raster, give --mosaic.")
    if options.specs and options.stage:
        raise UsageError("Give the chain's stages all with -s, or all with --stage.")
    if options.files and options.size:
        raise UsageError(
            "--size is for generated data, and FILE has its own. For a mesh: --mesh size=PIXELS."
        )
    specs, openers = options.specs or options.stage or [], arguments.inputs(options)
    resized = options.pixel_size is not None
    recipe = compose(
        options.recipe, specs, mesh=options.mesh, resized=resized, inputs=openers, align=options.align
    )
    if all(step.bypass for step in recipe.steps):
        raise UsageError("There is no stage to time. Give -r RECIPE or -s SPEC, as in -r relief.")
    inputs.require(recipe, openers, inputs.as_flags)
    dataset: Content
    if options.files:
        dataset = arguments.opener(options.files[0], options)()
    else:
        dataset = from_array(rasters.terrain(size)[0], name="terrain", pixel_size=options.pixel_size)
    given, settings = {name: opener() for name, opener in openers.items()}, arguments.settings(options)
    with beside(options.log_frames, options.files) as log, headless.processor(settings) as processor:
        info = processor.thread.info
        timing = chain.measure(processor, dataset, recipe, given, options.layer or 0, log)
    report = {"device": info.name, "backend": info.backend, "file": dataset.name, **_figures(timing)}
    if options.window:
        from ..ui import stopwatch

        with stopwatch.opened(dataset, recipe, settings, given, options.layer or 0) as window:
            report["window_ms"] = stopwatch.continuous_frame_seconds(window) * 1e3
    if options.json:
        say_json(report)
    else:
        _print(report)
    return 0


def _figures(timing: ChainTiming) -> dict[str, Any]:
    total, copy = sum(step.seconds for step in timing.steps), timing.copy

    def figures(one: Timed) -> dict[str, Any]:
        return {"ms": one.seconds * 1e3, "bytes": one.traffic, "gb_per_s": one.bandwidth / 1e9}

    first = {"ms": timing.first.work.seconds * 1e3}
    return {
        "pixels": timing.pixels,
        "frames": len(timing.frames),
        "ms": timing.seconds * 1e3,
        "fps": 1 / timing.seconds,
        "streaming_ms": timing.streaming * 1e3,
        "first": first | {f"{phase}_ms": seconds * 1e3 for phase, seconds in timing.first.phases.items()},
        "steps": [
            {"step": step.title, "share": step.seconds / total, **figures(step)}
            | {"of_copy": step.bandwidth / copy.bandwidth}
            | {"passes_ms": {name: seconds * 1e3 for name, seconds in step.passes.items()}}
            for step in timing.steps
        ],
        "copy": figures(copy),
    }


def _print(report: dict[str, Any]) -> None:
    width = max(len(one) for one in ("the whole chain", *(step["step"] for step in report["steps"]))) + 2
    say(f"{report['device']}, {report['backend']} back end.")
    say(f"{report['file']}: {report['pixels']:,} pixels. Medians, from data that is on the device.\n")
    say(f"{'step, run alone':{width}}{'ms':>10}{'share':>8}{'GB/s':>10}{'of a copy':>11}")
    for step in report["steps"]:
        figures = f"{step['ms']:10.3f}{step['share']:8.0%}{step['gb_per_s']:10.2f}{step['of_copy']:11.0%}"
        say(f"{step['step']:{width}}{figures}")
        for name, ms in step["passes_ms"].items():
            say(f"  {name:{width - 2}}{ms:10.3f}{step['share'] * ms / step['ms']:8.0%}")
    say(f"{'a copy':{width}}{report['copy']['ms']:10.3f}{'':8}{report['copy']['gb_per_s']:10.2f}\n")
    rate = report["pixels"] * report["fps"] / 1e6
    say(f"{'the whole chain':{width}}{report['ms']:10.3f}  {report['fps']:,.1f} FPS, {rate:,.1f} Mpx/s")
    if report["streaming_ms"]:
        say(f"{'  of that':{width}}{report['streaming_ms']:10.3f}  reading data that the device cannot keep")
    if "window_ms" in report:
        say(f"{'in the window':{width}}{report['window_ms']:10.3f}  {1e3 / report['window_ms']:,.1f} FPS")
    first = report["first"]
    parts = ", ".join(f"{name} {first[f'{name}_ms']:,.1f}" for name in ("read", "upload", "compile"))
    say(f"{'its first run':{width}}{first['ms']:10.3f}  {parts}")
