"""What a script gets: a CuPy array through `process`, and simulations that stream into a window."""

import csv
import importlib
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from floatscope.gl import Settings

from .. import api
from ..interop import kind_of
from ..run.frame_log import FrameLog
from ..ui.viewer import open_viewer
from . import cases
from .cases import Raster

UPDATES = 10_000
# The targets for 4096² on an H100.
BLUR_MS, CUPY_FPS, NUMPY_FPS = 1.5, 120, 60
_WARM_UP, _TIMED = 3.0, 3.0  # seconds, at least
_PATIENCE = 300.0  # seconds for the first pictures

Step = Callable[[], Any]  # advances a simulation, and gives its field


class Stream(NamedTuple):
    seconds: float | None  # from one exact picture on screen to the next; None if there were only previews
    update_ms: float  # the median for which the script is held up
    updates: int  # after the warm-up
    growth_mib: float | None  # of both processes and their textures, after the first fifth of those


def cupy() -> Any:
    """The module, or None where it is missing or has no GPU."""
    with suppress(ImportError, RuntimeError):
        cupy = importlib.import_module("cupy")

        if cupy.cuda.runtime.getDeviceCount():
            return cupy
    return None


def blur_seconds(values: Raster, settings: Settings, *, changing: bool = False) -> float:
    """From a CuPy array to a finished one. With `changing`, σ is new in every call."""
    given, sigmas = cupy().asarray(values), iter(4 + 1e-6 * changing * np.arange(10**6))
    options: dict[str, Any] = {
        "backend": settings.backend,
        "tile": settings.tile,
        "gpu_memory": settings.memory,
    }

    def blur(data: Any = given) -> Any:
        return api.process(data, f"gaussian:sigma={next(sigmas)}", **options)

    cases.require("CuPy, gaussian, CuPy", np.allclose(blur().get(), blur(values), 1e-5, equal_nan=True))
    until = time.perf_counter() + cases.WARM_UP
    while time.perf_counter() < until:
        blur()
    return cases.median_seconds(lambda: (blur(), given.device.synchronize()), warm=True)


def waves(terrain: Raster) -> Step:
    """The wave equation over the whole field, in CuPy. It keeps the GPU busy."""
    height = cupy().asarray(terrain)
    inner, speed = height[1:-1, 1:-1], cupy().zeros_like(height[1:-1, 1:-1])

    def step() -> Any:
        around = height[2:, 1:-1] + height[:-2, 1:-1] + height[1:-1, 2:] + height[1:-1, :-2]
        speed[...] += 0.2 * (around - 4 * inner)
        inner[...] += speed
        return height

    return step


def craters(terrain: Raster) -> Step:
    """Impacts, in NumPy, which could not sweep a large field 60 times a second. All of it is sent."""
    ground, random = terrain.copy(), np.random.default_rng(0)
    side = min(64, len(ground))
    radius = np.hypot(*np.ogrid[-2 : 2 : side * 1j, -2 : 2 : side * 1j])
    crater = (radius**4 - 1) * np.exp(-2 * radius**2)

    def step() -> Any:
        for row, column in random.integers(0, len(ground) - side + 1, (32, 2)):
            ground[row : row + side, column : column + side] += crater
        return ground

    return step


def stream(step: Step, settings: Settings, updates: int) -> Stream:
    """Through `relief`, as fast as the simulation goes, for at least so many updates."""
    kind, waits, memory = kind_of(field := step()), list[float](), list[float | None]()
    with tempfile.TemporaryDirectory() as folder:
        log, began = FrameLog(Path(folder, "frames.csv")), time.perf_counter()
        frame = kind.dataset("simulation", colour=False, copy=False), kind
        viewer = open_viewer(frame, cases.RELIEF.recipe, settings, {}, block=False, log=log, apart=True)
        try:
            until = time.perf_counter() + _WARM_UP
            while time.perf_counter() < until or len(_rows(log)) < 3:
                viewer.update(step())
                cases.require("The stream", viewer.is_open and time.perf_counter() < until + _PATIENCE)
            start = time.perf_counter()
            while len(waits) < updates or time.perf_counter() < start + _TIMED:
                field, before = step(), time.perf_counter()
                viewer.update(field)
                waits.append(time.perf_counter() - before)
                if len(waits) % 100 == 1:
                    memory.append(_resident_mib(viewer))
            end = time.perf_counter()
        finally:
            viewer.close()
        rows = [row for row in _rows(log) if start < began + float(row["time_s"]) < end]
    expected = api.process(field, recipe="relief", backend=settings.backend)
    cases.require("The stream", float(abs(viewer.result - expected).max()) < 1e-5)
    shown = sum(row["preview"] == "0" and row["present_ms"] != "" for row in rows)
    known, textures = [one for one in memory if one], [float(row["gpu_memory_mib"]) for row in rows] or [0]
    growth = sum(one[-1] - one[len(one) // 5] for one in (known, textures)) if known else None
    return Stream(
        (end - start) / shown if shown else None, statistics.median(waits) * 1e3, len(waits), growth
    )


def _rows(log: FrameLog) -> list[dict[str, str]]:
    return list(csv.DictReader(log.path.read_text().splitlines()))


def _resident_mib(viewer: Any) -> float | None:
    """Of the script and of its window, with the copies of frames that they share. Only Linux tells."""
    try:
        reports = [Path(f"/proc/{one}/status").read_text() for one in ("self", viewer._link.process.pid)]
    except OSError:
        return None
    private = sum(int(text.partition("RssAnon:")[2].split()[0]) for text in reports if "RssAnon:" in text)
    return float(private / 2**10 + viewer._copies.size / 2**20)
