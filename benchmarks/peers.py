"""Floatscope beside CuPy, cuCIM, OpenCV, SciPy and rvt, whichever are installed, in one run.

    python benchmarks/peers.py [SIZE]

On a GPU all are timed on data that is on the device, and the faster of CuPy and cuCIM is quoted. On software
GL every figure is from array to array. Each peer's result is first compared with Floatscope's, away from the
edges.
"""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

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


def skimage_calls(package: str, arrays: Any, values: Any) -> dict[str, Call]:
    """Of scikit-image's interface, which cuCIM has. `arrays` is the library that `values` belongs to."""
    filters, morphology = installed(f"{package}.filters"), installed(f"{package}.morphology")
    if not (filters and morphology):
        return {}
    options = {"out": values.copy(), "mode": "nearest"}
    square = morphology.footprint_rectangle((31, 31))
    return {
        "gaussian:sigma=4": partial(filters.gaussian, values, sigma=4, preserve_range=True, **options),
        "median:size=5": partial(filters.median, values, arrays.ones((5, 5), bool), **options),
        "opening:size=31": partial(morphology.opening, values, square, **options),
    }


def scipy_calls(ndimage: Any, values: Any) -> dict[str, Call]:
    """At several sizes, and with Floatscope's edge mode, since the largest reach far inside."""
    options = {"output": values.copy(), "mode": "reflect"}
    blur, opening = (
        partial(one, values, **options) for one in (ndimage.gaussian_filter, ndimage.grey_opening)
    )
    return {
        **{f"gaussian:sigma={sigma}": partial(blur, sigma) for sigma in (1, 4, 16, 64)},
        "median:size=5": partial(ndimage.median_filter, values, 5, **options),
        **{f"opening:size={size}": partial(opening, size) for size in (3, 31, 101, 301)},
    }


def processor_peers(values: Any) -> dict[str, dict[str, Call]]:
    peers = {}
    if ndimage := installed("scipy.ndimage"):
        peers["SciPy"] = scipy_calls(ndimage, values)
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


class Whole(NamedTuple):
    """Work on whole images. `timed` is what the peer is timed for, where that is less than `result`."""

    case: cases.Case
    result: Call
    timed: Call | None = None


def whole_image_calls(arrays: Any, signal: Any, values: Any) -> list[Whole]:
    """`arrays` and `signal` are NumPy and scipy.signal, or CuPy's."""
    fft, bead, (height, width) = arrays.fft, arrays.asarray(rasters.bead((31, 31))), values.shape
    f = arrays.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width))
    gain = ((f * 40) ** 4 / (1 + (f * 40) ** 4) / (1 + (f * 3) ** 4)).astype("f4")
    y, x = (arrays.linspace(-1, 1, side) for side in values.shape)

    def richardson_lucy() -> Any:
        estimate = arrays.ones_like(values)
        for _ in range(10):
            ratio = values / signal.fftconvolve(estimate, bead, "same")
            estimate *= signal.fftconvolve(ratio, bead[::-1, ::-1], "same")
        return estimate

    def flattened() -> Any:
        """Without holes the three terms are orthogonal, which spares solving for them."""
        rows, columns = values.mean(axis=1, dtype="f8"), values.mean(axis=0, dtype="f8")
        across, down = x * (x @ columns / (x @ x)), rows.mean() + y * (y @ rows / (y @ y))
        return values - across.astype("f4") - down.astype("f4")[:, None]

    def of(stage: str, kernel: tuple[int, ...] = ()) -> cases.Case:
        return cases.Case(stage, (stage,), local=False, kernel=kernel)

    return [
        Whole(of("spectrum"), lambda: abs(fft.fftshift(fft.fft2(values))), partial(fft.rfft2, values)),
        Whole(of("bandpass"), lambda: fft.irfft2(fft.rfft2(values) * gain, values.shape)),
        Whole(of("convolve", bead.shape), partial(signal.fftconvolve, values, bead, "same")),
        Whole(of("deconvolve:psf=kernel", bead.shape), richardson_lucy),
        Whole(of("flatten"), flattened),
        Whole(of("align_rows"), lambda: values - arrays.median(values, axis=1, keepdims=True)),
    ]


def whole_images(values: Any, cupy: Any = None) -> None:
    """The peers pad with zeros, so a margin is left out of the comparison."""
    signal = installed("cupyx.scipy.signal" if cupy else "scipy.signal")
    inner = np.s_[128:-128, 128:-128]
    for case, result, timed in whole_image_calls(cupy or np, signal, (cupy or np).asarray(values)):
        inputs = {"kernel": rasters.bead(case.kernel)} if case.kernel else {}
        process = partial(floatscope.process, values, *case.stages, inputs=inputs)
        found, expected = process(), cupy.asnumpy(result()) if cupy else result()
        np.testing.assert_allclose(found[inner], expected[inner], rtol=0, atol=1e-3 * float(np.ptp(found)))
        if cupy:
            ours = cases.measure(case, values[None], Settings()).seconds
            report(case.name, ours, "CuPy", cupy_seconds(cupy, timed or result))
        else:
            report(case.name, cases.median_seconds(process), "SciPy", cases.median_seconds(timed or result))


def beside_cupy(cupy: Any, values: Any) -> None:
    ndimage, on_device, settings = installed("cupyx.scipy.ndimage"), cupy.asarray(values), Settings()
    peers = {
        "CuPy": ndimage_calls(ndimage, on_device),
        "cuCIM": skimage_calls("cucim.skimage", cupy, on_device),
    }
    for stage in peers["CuPy"]:
        times = {}
        for peer, calls in peers.items():
            if stage in calls:
                check(stage, values, cupy.asnumpy(calls[stage]()))
                times[peer] = cupy_seconds(cupy, calls[stage])
        ours = cases.measure(cases.Case(stage, (stage,)), values[None], settings).seconds
        report(stage, ours, *min(times.items(), key=lambda timed: timed[1]))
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
        whole_images(values, cupy)
        return
    if installed("scipy.signal"):
        whole_images(values)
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
