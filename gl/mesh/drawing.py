"""A shot as a source of the engine."""

import weakref
from functools import partial

from floatscope.gl.engine import Engine
from floatscope.gl.geometry import Extent
from floatscope.gl.image import Image
from floatscope.gl.mesh import compute, hardware
from floatscope.gl.mesh.shot import Shot
from floatscope.gl.mesh.store import Store
from floatscope.gl.source import Encoding, Floats, Ground, Source
from floatscope.gl.work import Work

_stores: weakref.WeakKeyDictionary[Engine, Store] = weakref.WeakKeyDictionary()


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
    rasteriser = compute if engine.backend.compute else hardware
    yield from rasteriser.draw(engine, _stores.setdefault(engine, Store(engine.device)), shot, target, level)


def _unread(layer: int, rows: slice, columns: slice) -> Floats:
    raise AssertionError("The engine draws a mesh, and never reads it.")
