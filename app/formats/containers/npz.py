"""NumPy's .npz: a zip of .npy files."""

import struct
import zipfile
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..access.arrays import unnamed_source
from ..access.limits import check_decodable
from ..contract import ReadRequest, StoredRaster
from ..failures import pickled
from ..npy import flat_source, read_layout
from .variables import choose_raster, is_raster


def read(request: ReadRequest) -> StoredRaster:
    file = request.open()
    with zipfile.ZipFile(file) as archive:
        layouts = {}
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    layouts[name.removesuffix(".npy")] = read_layout(member)
        shapes = {name: each.shape for name, each in layouts.items() if is_raster(each.shape, each.dtype)}
        if not shapes and any(layout.dtype.hasobject for layout in layouts.values()):
            raise pickled()
        choice = choose_raster(request, shapes)

        def decoded(name: str) -> NDArray[np.generic]:
            check_decodable(layouts[name].shape, layouts[name].dtype.itemsize)
            with archive.open(f"{name}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        scalars = [
            name for name, each in layouts.items() if each.shape == () and each.dtype.kind in "biufcSU"
        ]
        metadata = {name: decoded(name).item() for name in scalars}
        entry = archive.getinfo(f"{choice.name}.npy")
        if entry.compress_type == zipfile.ZIP_STORED:
            file.seek(entry.header_offset)
            file.seek(sum(struct.unpack("<26xHH", file.read(30))), 1)  # past the member's name and extras
            source = flat_source(file)
        else:
            source = unnamed_source(decoded(choice.name))
    return replace(source, choice=choice, metadata=metadata)
