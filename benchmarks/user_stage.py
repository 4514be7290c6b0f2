"""A user's stage of 800 multiply-adds a pixel, beside a bare compute shader and NumPy.

python benchmarks/user_stage.py [--size PIXELS] [shaders] [window] [numpy]        `window` needs a display
"""

import argparse
import re
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import floatscope
from floatscope import shaders
from floatscope.bench.cases import Case, Raster, measure, median_seconds
from floatscope.data.dataset import from_array
from floatscope.gl.device import bindings
from floatscope.gl.live.frame import Frame
from floatscope.gl.runtime.engine import Engine
from floatscope.gl.settings import Settings
from floatscope.gl.work import finish
from floatscope.recipe import compose
from floatscope.run import headless

HERE = Path(__file__).parent
LOOP = (HERE / "user_stage.glsl").read_text()
FORMS = {"as a loop": LOOP, "written out": re.sub(r"for \(.*?\) (.*)", lambda loop: loop[1] * 800, LOOP)}
PLAIN = (
    "templates/fragment_shader",
    "templates/compute_shader",
    "examples/count_above",
    "examples/tile_extremes",
)


def in_numpy(values: Raster) -> Raster:
    v, c, term = values.copy(), values / 2, np.empty_like(values)
    for _ in range(800):
        np.multiply(v, np.float32(0.1), out=term)
        v *= term
        v += c
    return v


def verify(result: Raster, values: Raster) -> None:
    np.testing.assert_allclose(result[::64, ::64], in_numpy(values[::64, ::64]), rtol=1e-5)


def bare(stage: str, values: Raster, rows: int, engine: Engine) -> float:
    """Timed as the stage is: one dispatch, until the device has finished."""
    context, size = engine.device.context, len(values)
    text = (HERE / "user_stage_bare.glsl").read_text().partition("\n")[2]
    program = context.compute_shader(text.replace("STAGE", stage).replace("ROWS", str(rows)))
    for setting in (bindings.PACK_ROW_LENGTH, bindings.UNPACK_ROW_LENGTH):
        engine.device.gl.PixelStorei(setting, 0)  # the engine leaves its own
    source, result = (context.texture((size, size), 1, values, dtype="f4") for _ in range(2))

    def run() -> None:
        source.use(0)
        result.bind_to_image(1, read=False, write=True)
        program.run(-(-size // 32), -(-size // (8 * rows)))
        context.memory_barrier()
        context.finish()

    seconds = median_seconds(run)
    verify(np.frombuffer(result.read(), np.float32).reshape(size, size), values)
    for one in (program, source, result):
        one.release()
    return seconds


def time_shaders(values: Raster) -> None:
    for form, stage in FORMS.items():
        start = time.perf_counter()
        verify(floatscope.process(values, stage), values)
        first = time.perf_counter() - start
        timing = measure(Case(form, (stage,)), values[None], Settings())
        with headless.processor(Settings()) as processor:
            best = min(processor.thread.call(partial(bare, stage, values, rows)) for rows in (1, 4))
        print(
            f"{form}: stage {timing.seconds * 1e3:.3f} ms "
            f"({sum(timing.passes.values()) * 1e3:.3f} on the device), "
            f"bare {best * 1e3:.3f} ms, ratio {timing.seconds / best:.2f}; first call {first:.2f} s"
        )
    seconds = median_seconds(partial(floatscope.process, values, LOOP))
    print(f"array to array: {seconds * 1e3:.1f} ms on {processor.thread.info.name}")
    for name in PLAIN:
        seconds = measure_plain(shaders.ROOT / f"{name}.glsl", values)
        print(f"{name}: {seconds * 1e3:.2f} ms")


def measure_plain(path: Path, values: Raster) -> float:
    """From an input on the device to a result there. tests/gl/language checks the values."""
    with headless.processor(Settings()) as processor:
        root = processor.plan(from_array(values), compose(None, [path]).steps).root()
        upload = root.order()[0]
        upload.keep = True

        def run(engine: Engine) -> None:
            engine.cache.retain({upload.key.digest})
            finish(engine.scan(root, root.whole, lambda _: None))
            engine.slicer.wait()

        return processor.thread.call(lambda engine: median_seconds(partial(run, engine)))


def time_window(values: Raster) -> None:
    from floatscope.ui import stopwatch

    dataset = from_array(values)
    with stopwatch.opened(dataset, compose(None, [LOOP]), Settings()) as window:
        print(f"window: {1 / stopwatch.continuous_frame_seconds(window):.0f} FPS")
    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "small.glsl"), (shaders.ROOT / "templates/neighbourhood.glsl").read_text()
        path.write_text(small)
        with stopwatch.opened(dataset, compose(None, [path]), Settings()) as window:
            saved: dict[str, float] = {}
            delays: list[float] = []

            def note(frame: Frame) -> None:
                if start := saved.pop(frame.request.steps[0].stage.text, None):
                    delays.append(time.perf_counter() - start)

            window.canvas.presented.connect(note)
            for _ in range(7):
                stopwatch.run_until(window, lambda: not saved and window.is_settled())
                # A number that no driver's cache has seen.
                text = small.replace("sum / count", f"sum / count + {time.time() % 1:.9f}")
                saved[text] = time.perf_counter()
                path.write_text(text)
            stopwatch.run_until(window, lambda: not saved)
    print(f"saved to seen: median {statistics.median(delays) * 1e3:.0f} ms, worst {max(delays) * 1e3:.0f} ms")


def time_numpy(values: Raster) -> None:
    start = time.perf_counter()
    in_numpy(values)
    print(f"NumPy, in place on one core: {time.perf_counter() - start:.2f} s")


def main() -> None:
    parts = {"shaders": time_shaders, "window": time_window, "numpy": time_numpy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](np.random.default_rng(0).random((options.size, options.size), np.float32))


if __name__ == "__main__":
    main()
