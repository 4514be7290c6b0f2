"""The contract of a kind of array: how it becomes a dataset, and how a result becomes one like it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import CudaArray, Descriptor

from ..data.dataset import Dataset, from_array


class Kind:
    """One is made for each array that a user passes."""

    may_change = True  # its values are in memory, where the caller may overwrite them
    is_calibrated = False  # it says itself where its pixels lie

    def dataset(self, name: str, *, colour: bool, copy: bool) -> Dataset:
        """With `copy`, the caller may change its array at once."""
        raise NotImplementedError

    @property
    def gpu(self) -> int | None:
        """After `dataset`: CUDA's number for the GPU on which a result is wanted, if on any."""
        return None

    def blank(self, header: Descriptor) -> CudaArray:
        """Room for a result on that GPU. Its `owner` is the result."""
        raise NotImplementedError

    def result(self, values: NDArray[Any], header: Descriptor) -> Any:
        return values


class Plain(Kind):
    """Whatever NumPy takes for an array."""

    def __init__(self, data: Any = None) -> None:
        self._data = data
        self.may_change = isinstance(data, np.ndarray) and not isinstance(data, np.memmap)

    def dataset(self, name: str, *, colour: bool, copy: bool) -> Dataset:
        return from_array(
            self._data.copy() if copy and self.may_change else self._data, name=name, colour=colour
        )


NUMPY = Plain()
