"""Floatscope beside CuPy, OpenCV, SciPy and rvt, whichever are installed, in one run.

    python benchmarks/peers.py [SIZE]

On a GPU, Floatscope and CuPy are timed on data that is on the device. On software GL every figure is from
array to array. Each peer's result is first compared with Floatscope's, away from the edges.
"""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import floatscope
from floatscope.bench import cases, rasters
from floatscope.gl.settings import Settings
from floatscope.run import headless

Call = Callable[[], Any]


def installed(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def ndimage_calls(ndimage: Any, values: Any) -> dict[str, Call]:
    """Their quickest form: into an array that exists, with the simplest edge mode."""
    options = {"output": values.copy(), "mode": "nearest"}
    return {
        "gaussian:sigma=4": partial(ndimage.gaussian_filter, values, 4, **options),
        "median:size=5": partial(ndimage.median_filter, values, 5, **options),
        "opening:size=31": partial(ndimage.grey_opening, values, 31, **options),
    }


def processor_peers(values: Any) -> dict[str, dict[str, Call]]:
    peers = {}
    if ndimage := installed("scipy.ndimage"):
        peers["SciPy"] = ndimage_calls(ndimage, values)
    if cv2 := installed("cv2"):
        peers["OpenCV"] = {
            "gaussian:sigma=4": partial(cv2.GaussianBlur, values, (33, 33), 4),
            "median:size=5": partial(cv2.medianBlur, values, 5),
            "opening:size=31": partial(cv2.morphologyEx, values, cv2.MORPH_OPEN, np.ones((31, 31), np.uint8)),
        }
    if rvt := installed("rvt.vis"):
        peers["rvt"] = {"sky_view": lambda: rvt.sky_view_factor(values, 1)["svf"]}
    return peers


def cupy_seconds(cupy: Any, call: Call) -> float:
    def batch() -> None:
        for _ in range(10):
            call()
        cupy.cuda.Device().synchronize()

    return cases.median_seconds(batch) / 10


def report(work: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"{work:28}{ours * 1e3:10.3f} ms   {peer:7}{theirs * 1e3:10.3f} ms   {theirs / ours:7.2f}×",
        flush=True,
    )


def check(stage: str, values: Any, theirs: Any) -> None:
    ours = floatscope.process(values, stage)
    np.testing.assert_allclose(
        ours[40:-40, 40:-40], theirs[40:-40, 40:-40], rtol=0, atol=1e-4 * float(np.ptp(ours))
    )


def beside_cupy(cupy: Any, values: Any) -> None:
    ndimage, on_device, settings = installed("cupyx.scipy.ndimage"), cupy.asarray(values), Settings()
    for stage, call in ndimage_calls(ndimage, on_device).items():
        check(stage, values, call().get())
        ours = cases.measure(cases.Case(stage, (stage,)), values[None], settings).seconds
        report(stage, ours, "CuPy", cupy_seconds(cupy, call))
    ours = cases.measure(cases.Case("percentiles", ends_at="range"), values[None], settings).seconds
    report("percentiles", ours, "CuPy", cupy_seconds(cupy, partial(cupy.percentile, on_device, [0.5, 99.5])))
    ours = cases.median_seconds(partial(floatscope.process, values, "gaussian:sigma=4"))
    theirs = cases.median_seconds(
        lambda: ndimage.gaussian_filter(cupy.asarray(values), 4, mode="nearest").get()
    )
    report("array, gaussian, array", ours, "CuPy", theirs)
    stack, blur = rasters.terrain(512, 256), cases.Case("gaussian", ("gaussian",))
    together, apart = (cases.measure(blur, stack, settings, by_layer=flag).seconds for flag in (False, True))
    report("gaussian, 256 layers of 512²", together, "singly", apart)


def main() -> None:
    with headless.processor(Settings()) as processor:
        info = processor.thread.info
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 2048 if info.software else 4096
    values = rasters.terrain(size)[0]
    print(f"{info.name}, {size}²: Floatscope, the peer, and how many times faster Floatscope is")
    if not info.software and (cupy := installed("cupy")):
        beside_cupy(cupy, values)
        return
    for peer, calls in processor_peers(values).items():
        for stage, call in calls.items():
            check(stage, values, call())
            report(
                stage,
                cases.median_seconds(partial(floatscope.process, values, stage)),
                peer,
                cases.median_seconds(call),
            )


if __name__ == "__main__":
    main()
