"""The contract of a kind of array: how it becomes a dataset, and how a result becomes one like it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import CudaArray, Descriptor

from ..data.dataset import Dataset, from_array, stand_in


class Kind:
    """One is made for each array that a user passes."""

    may_change = True  # its values are in memory, where the caller may overwrite them
    is_calibrated = False  # it says itself where its pixels lie
    is_lazy = False  # it is a Dask array, or holds one

    def dataset(self, name: str, *, colour: bool, copy: bool) -> Dataset:
        """With `copy`, the caller may change its array at once."""
        raise NotImplementedError

    def chunked(self, name: str, *, colour: bool) -> tuple[Dataset, Any]:
        """Of a lazy one: a dataset that describes it, and the Dask array of that dataset's values."""
        raise NotImplementedError

    @property
    def gpu(self) -> int | None:
        """After `dataset`: CUDA's number for the GPU on which a result is wanted, if on any."""
        return None

    def blank(self, header: Descriptor) -> CudaArray:
        """Room for a result on that GPU. Its `owner` is the result."""
        raise NotImplementedError

    def from_host(self, values: NDArray[Any]) -> Any:
        """A result that was not computed into a `blank`, in the same form."""
        return values

    def dressed(self, values: Any, header: Descriptor, layer: int | None) -> Any:
        """With its coordinates. `header` is of all layers, and `values` of that one, unless it is None."""
        return values


class Plain(Kind):
    """Whatever NumPy takes for an array."""

    def __init__(self, data: Any = None) -> None:
        self._data, self.is_lazy = data, type(data).__module__.partition(".")[0] == "dask"
        self.may_change = isinstance(data, np.ndarray) and not isinstance(data, np.memmap)

    def dataset(self, name: str, *, colour: bool, copy: bool) -> Dataset:
        return from_array(
            self._data.copy() if copy and self.may_change else self._data, name=name, colour=colour
        )

    def chunked(self, name: str, *, colour: bool) -> tuple[Dataset, Any]:
        return stand_in(self._data.shape, self._data.dtype, name=name, colour=colour), self._data


NUMPY: Kind = Plain()
