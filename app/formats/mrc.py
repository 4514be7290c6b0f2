"""MRC and CCP4 maps. Row 0 is at the bottom, as IMOD and ChimeraX show it."""

import struct
from dataclasses import replace

import mrcfile
import numpy as np
from mrcfile import utils

from floatscope.gl import Axis, Grid

from ..data.notes import noting_warnings
from .access.arrays import array_source
from .access.flat import FlatArray
from .contract import ReadRequest, StoredRaster

_IMOD_STAMP = 1146047817


def read(request: ReadRequest) -> StoredRaster:
    file = request.open_unzipped()
    with noting_warnings(request.notes), mrcfile.open(request.path, permissive=True, header_only=True) as mrc:
        said = mrc.header
    dtype, shape = utils.data_dtype_from_header(said), utils.data_shape_from_header(said)
    stamp, flags = struct.unpack_from(
        ">ii" if said.mode.dtype.byteorder == ">" else "<ii", said.tobytes(), 152
    )
    if dtype == np.int8 and stamp == _IMOD_STAMP and not flags & 1:  # IMOD says so if its bytes are signed
        dtype = np.dtype(np.uint8)

    order = [int(said.mapc), int(said.mapr), int(said.maps)]
    names = ["xyz"[axis - 1] for axis in order] if sorted(order) == [1, 2, 3] else list("xyz")
    if names != list("xyz"):
        request.notes.append("Its columns, rows and layers run along {}, {} and {}.".format(*names))
    lengths = [(float(said.cella[name]), int(said[f"m{name}"])) for name in names]
    across, down, deep = (
        cell / count if 0 < cell < np.inf and count > 0 else None for cell, count in lengths
    )
    grid = Grid((across, down), "Å", True) if across and down else Grid(bottom_up=True)
    stack = [Axis("volume", size) for size in shape[:-3]]
    if len(shape) > 2:
        stack.append(Axis(names[2] if said.ispg else "layer", shape[-3], deep, "Å" if deep else ""))

    array = FlatArray(file, said.nbytes + int(said.nsymbt), shape, dtype)
    metadata = {name: said[name] for name in said.dtype.names if not name.startswith(("extra", "label"))}
    metadata["label"] = [label.strip() for label in said.label[: max(0, int(said.nlabl))]]
    return replace(array_source(array, stack=stack, grid=grid), metadata=metadata, colour=None)
