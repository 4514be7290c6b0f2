"""CuPy, PyTorch and JAX arrays as datasets, and results as such arrays."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import (
    CudaArray,
    Descriptor,
    Extent,
    FloatscopeError,
    cuda,
    merged,
    sample_bands,
    sample_of,
    sizable,
)

from ..data.dataset import Dataset, from_array, stand_in
from .gpu_libraries import Library
from .kinds import Kind

_GLANCE = 256  # values of a first row


class GpuKind(Kind):
    """An array on an NVIDIA GPU is read there. Any other is brought to the host."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._gpu: int | None = None

    def dataset(self, name: str, *, colour: bool, copy: bool) -> Dataset:
        library = self._library
        try:
            like = stand_in(tuple(library.array.shape), library.dtype(), name=name, colour=colour)
            with library.current():
                if library.is_cuda() and cuda.library():
                    packed = library.packed(like.header.dtype, copy=copy)
                    if array := self._described(packed, like.header):
                        self._gpu, sample = array.gpu, functools.partial(_sample, library, packed, array)
                        return replace(like, read=replace(array, sample=functools.cache(sample)))
                values = library.to_host(library.array)
        except (TypeError, RuntimeError, MemoryError) as error:
            raise FloatscopeError(f"Cannot read {name}: {str(error).rstrip('.')}.") from error
        return from_array(values.copy() if copy else values, name=name, colour=colour)

    @property
    def gpu(self) -> int | None:
        return self._gpu

    def blank(self, header: Descriptor) -> CudaArray:
        with self._library.current():
            array = self._described(self._library.empty(header.shape, header.dtype), header)
        assert array
        return array

    def from_host(self, values: NDArray[Any]) -> Any:
        with self._library.current():
            return self._library.from_host(values)

    def _described(self, array: Any, header: Descriptor) -> CudaArray | None:
        address, stream = self._library.address(array), self._library.stream()
        if (gpu := cuda.gpu_holding(address)) is None:
            return None
        shape = header.layers, header.height, header.width, header.channels
        return CudaArray(
            gpu, address, shape, header.dtype, array, None if stream is None else cuda.Event(gpu, stream)
        )


def _sample(library: Library, packed: Any, array: CudaArray) -> NDArray[np.float64]:
    """The one that the host would take. Of float32 only the size matters, which a glance usually tells."""
    narrow = array.dtype.itemsize == 4
    if (
        narrow
        and (enough := sizable(array(0, slice(0, 1, 1), slice(0, min(_GLANCE, array.shape[2]), 1)))).size
    ):
        return enough
    array.wait()
    with library.current():
        if narrow and math.isfinite(sum(ends := _ends(packed.reshape(-1)))):
            return np.array(ends)
        layers, samples = packed.reshape(array.shape), []
        for layer, band in sample_bands(Extent(array.shape[2], array.shape[1], array.shape[:1])):
            flat = layers[layer, band.top : band.bottom].reshape(-1)
            samples.append(sample_of(flat, _ends, library.to_host))
    return merged(samples)


def _ends(flat: Any) -> tuple[float, float]:
    low = float(flat.min())
    if math.isnan(low):
        flat = flat[flat == flat]
        low = float(flat.min()) if len(flat) else low
    return low, float(flat.max()) if len(flat) else low
