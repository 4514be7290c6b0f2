"""A shot as a source of the engine."""

import time
from functools import partial

from ..device.image import Image
from ..geometry import Extent
from ..graph.source import Encoding, Floats, Ground, Source
from ..runtime.engine import Engine
from ..work import Work
from . import compute, hardware
from .shot import Shot


def mesh_source(shot: Shot) -> Source:
    camera = shot.camera
    return Source(
        Extent(camera.width, camera.height, channels=shot.channels),
        _unread,
        wide=shot.offset != 0,
        ground=Ground(camera.pixel_size),
        draw=partial(_draw, shot),
        given_encoding=Encoding(shot.offset, spread=shot.span[1] - shot.span[0]),
    )


def _draw(shot: Shot, engine: Engine, target: Image, level: int) -> Work[None]:
    # Compute shaders also where stages run as fragment passes for speed, since their values are more exact.
    rasteriser = compute if engine.info.compute and engine.settings.backend != "fragment" else hardware
    store = engine.meshes
    prepared = len(store), len(store.warm)
    seconds, since = 0.0, time.perf_counter()
    for _ in rasteriser.draw(engine, store, shot, target, level):
        seconds += time.perf_counter() - since
        yield
        since = time.perf_counter()
    if prepared == (len(store), len(store.warm)):  # an upload or a compilation will not recur
        values = target.part.region.area * target.channels
        engine.meter.learn("drawing", 16 * values, seconds + time.perf_counter() - since)


def _unread(layer: int, rows: slice, columns: slice) -> Floats:
    raise AssertionError("The engine draws a mesh, and never reads it.")
