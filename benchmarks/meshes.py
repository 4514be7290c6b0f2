"""Times the compute rasteriser beside the hardware one, drawing heights from a mesh that is on the device.

"device" adds up the timer queries of all passes, from the vertices to the finished float raster. "wall" runs
from the call until the device is idle, so it includes Python and the read-backs. Both are medians, in ms.

    python benchmarks/meshes.py [--size 4096] [--runs 15] [--tune]
"""

import argparse
import itertools
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl.device import context
from floatscope.gl.device.image import Image
from floatscope.gl.device.texels import R32F
from floatscope.gl.geometry import Extent
from floatscope.gl.mesh import compute, hardware
from floatscope.gl.mesh.camera import Camera
from floatscope.gl.mesh.model import Mesh
from floatscope.gl.mesh.shot import Shot
from floatscope.gl.mesh.view import MeshView
from floatscope.gl.runtime.engine import Engine
from floatscope.gl.settings import Settings
from floatscope.gl.work import Work, finish

Arrays = tuple[NDArray[Any], NDArray[Any]]
Draw = Callable[[Engine, Shot, Image, int], Work[None]]


def cube() -> Arrays:
    vertices = np.array(list(itertools.product((0.0, 1.0), repeat=3)))
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return vertices, np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])


def terrain(cells: int) -> Arrays:
    """2 · cells² triangles over the whole frame."""
    y, x = np.mgrid[: cells + 1, : cells + 1] / cells
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    faces = first + np.array([0, 1, cells + 2, 0, cells + 2, cells + 1])
    return np.dstack([x, y, 1 + np.sin(20 * x) * np.cos(17 * y) / 4]).reshape(-1, 3), faces.reshape(-1, 3)


def slivers(count: int, size: int) -> Arrays:
    """Each runs from one side of the frame to the other, and is two pixels wide at its base."""
    random = np.random.default_rng(0)
    vertices = random.random((count, 3, 3))
    vertices[:, :, 0] = 0, 1, 1
    vertices[:, 2, 1] = vertices[:, 1, 1] + 2 / size
    vertices[::2] = vertices[::2][:, :, [1, 0, 2]]
    return vertices.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)


def joined(first: Arrays, second: Arrays) -> Arrays:
    return np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1] + len(first[0])])


def shots(size: int) -> dict[str, Shot]:
    scenes = {
        "cube": cube(),
        "small": terrain(size // 4),
        "mix": joined(terrain(size // 4 - 1), cube()),
        "slivers": slivers(10_000 * size // 4096, size),
        "12 px": terrain(size // 12),
        "24 px": terrain(size // 24),
        "64 px": terrain(size // 64),
    }
    meshes = {name: Mesh.of(*arrays) for name, arrays in scenes.items()}
    return {
        name: Shot(mesh, MeshView(), Camera.over(mesh.bounds, (size, size), (0, 0, 1, 1)))
        for name, mesh in meshes.items()
    }


def timed(engine: Engine, draw: Draw, shot: Shot, target: Image, runs: int) -> str:
    times = []
    for _ in range(runs + 3):
        start = time.perf_counter()
        finish(draw(engine, shot, target, 0))
        engine.device.wait()
        wall = time.perf_counter() - start
        times.append((sum(seconds for _, seconds in engine.meter.measure(wall).passes), wall))
    on_device, wall = 1e3 * np.median(times[3:], axis=0)
    return f"{on_device:.3f} ({wall:.2f})"


def rasterisers(tune: bool) -> dict[str, Draw]:
    tunings: list[dict[str, Any]] = []
    if tune:
        for tile, spread, block in itertools.product((16, 32), (False, True), (1, 2, 4, 8)):
            tunings.append({"tile": tile, "block": block, "spread": spread})
        tunings += [{"small": small} for small in (64, 256, 1024, 4096)]
    tuned: dict[str, Draw] = {
        " ".join(f"{name}={value}" for name, value in changes.items()): partial(
            compute.draw, tuning=replace(compute.TUNING, **changes)
        )
        for changes in tunings
    }
    return {"hardware": hardware.draw, "compute": compute.draw, **tuned}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=4096, help="pixels a side, from 64")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--tune", action="store_true", help="also try other blocks, tiles and thresholds")
    options = parser.parse_args()
    engine = Engine(context.headless(), Settings("compute"))
    scenes = shots(options.size)
    target = Image.blank(engine.pool, Extent(options.size, options.size).whole(), 1, R32F)

    def say(name: str, cells: list[str]) -> None:
        print(f"{name:30}", *(f"{cell:>15}" for cell in cells), flush=True)

    print(f"{engine.info.name}, {options.size}², {compute.TUNING}")
    say("device (wall), ms", list(scenes))
    say("triangles", [f"{len(shot.mesh.faces):,}" for shot in scenes.values()])
    for name, draw in rasterisers(options.tune).items():
        say(name, [timed(engine, draw, shot, target, options.runs) for shot in scenes.values()])
    engine.close()


if __name__ == "__main__":
    main()
