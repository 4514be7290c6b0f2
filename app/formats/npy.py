"""NumPy's .npy. Only its header is parsed, so a pickle is never loaded."""

from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy_format

from floatscope.gl import Descriptor

from ..data.notes import noting_warnings
from .access.arrays import unnamed_source
from .access.bands import Bands, write_flat
from .access.flat import FlatArray
from .contract import ReadRequest, StoredRaster
from .failures import pickled


class NpyHeader(NamedTuple):
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]


def read_layout(file: IO[bytes]) -> NpyHeader:
    """Reads the header, and leaves `file` at the first value."""
    major, _ = npy_format.read_magic(file)
    parse = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
    with noting_warnings():  # about headers that Python 2 wrote
        return NpyHeader(*parse(file))


def flat_source(file: BinaryIO) -> StoredRaster:
    """The .npy that starts where `file` stands."""
    shape, fortran, dtype = read_layout(file)
    if dtype.hasobject:
        raise pickled()
    # In Fortran order every layer is spread over the whole file.
    chunks = (*shape[:-2], 1, 1) if fortran and len(shape) > 2 else None
    return unnamed_source(FlatArray(file, file.tell(), shape, dtype, fortran), chunks)


def read(request: ReadRequest) -> StoredRaster:
    return flat_source(request.open())


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    with path.open("wb") as file:
        layout = {"descr": header.dtype.str, "fortran_order": False, "shape": tuple(map(int, header.shape))}
        npy_format.write_array_header_1_0(file, layout)
        write_flat(file, bands, header.dtype)
