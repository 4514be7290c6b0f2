"""Copies of a script's frames, in blocks that are used again once nothing refers to them."""

import math
import mmap
import weakref
from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import CudaArray, CudaMemory, Descriptor, Floats, FloatscopeError, Reader, in_parallel

from ...data.dataset import Dataset
from ...data.packing import read_only
from .blocks import Block, Memory

_BAND = 2**21  # bytes that one thread converts and copies at a time


@dataclass(frozen=True, eq=False)
class _HostReader:
    values: NDArray[Any]

    def __call__(self, layer: int, rows: slice, columns: slice) -> Floats:
        return self.values[layer, rows, columns]


def reader(memory: Memory, header: Descriptor, sample: NDArray[np.float64] | None) -> tuple[Reader, object]:
    """Over a block's values, and an object that lives for as long as anything can read them."""
    shape = header.layers, header.height, header.width, header.channels
    if isinstance(memory, CudaMemory):
        array = CudaArray(
            memory.gpu, memory.address, shape, header.dtype, memory, None, partial(np.array, sample)
        )
        return array, array
    values = np.frombuffer(memory, header.dtype, math.prod(shape))  # every view has it as its base
    return _HostReader(read_only(values.reshape(shape))), values


class Copies:
    """For any thread. A fresh block would cost a page fault for every 4 KiB, in both processes."""

    def __init__(self) -> None:
        self._free = deque[Block]()
        self._blocks = weakref.WeakKeyDictionary[Reader, Block]()
        self._sizes: dict[str, int] = {}  # of the blocks that exist, by token

    def of(self, dataset: Dataset) -> Dataset:
        header, array = dataset.header, dataset.read if isinstance(dataset.read, CudaArray) else None
        try:
            block = self._take(math.prod(header.shape) * header.dtype.itemsize, array.gpu if array else None)
        except (OSError, OverflowError) as error:
            raise FloatscopeError(f"There is no memory for a copy of {dataset.name}: {error}.") from None
        if array and isinstance(block.memory, CudaMemory):
            block.memory.fill(array)
        elif isinstance(block.memory, mmap.mmap):
            _fill(np.frombuffer(block.memory, header.dtype), dataset)
        read, user = reader(block.memory, header, array.sample() if array else None)
        weakref.finalize(user, self._give_back, block).atexit = False
        self._blocks[read] = block
        return replace(dataset, read=read)

    def block_of(self, dataset: Dataset) -> Block | None:
        return self._blocks.get(dataset.read) if isinstance(dataset.read, CudaArray | _HostReader) else None

    def tokens(self) -> list[str]:
        """Of the blocks that exist."""
        return list(self._sizes)

    @property
    def size(self) -> int:
        """Their bytes."""
        return sum(self._sizes.copy().values())

    def close(self) -> None:
        """No block is kept for later any more."""
        self._free.clear()
        self._free = deque(maxlen=0)

    def _give_back(self, block: Block) -> None:
        self._free.append(block)

    def _take(self, size: int, gpu: int | None) -> Block:
        while True:
            try:
                block = self._free.pop()
            except IndexError:
                block = Block(size, gpu)
                self._sizes[block.address.token] = size
                weakref.finalize(block, self._sizes.pop, block.address.token)
            if block.address[2:] == (size, gpu):
                return block


def _fill(flat: NDArray[Any], dataset: Dataset) -> None:
    header = dataset.header
    layers = flat.reshape(header.layers, header.height, header.width, header.channels)
    rows, columns = max(1, _BAND // layers[0, 0].nbytes), slice(0, header.width, 1)

    def copy(band: tuple[int, int]) -> None:
        layer, top = band
        down = slice(top, min(top + rows, header.height), 1)
        layers[layer, down] = dataset.read(layer, down, columns)

    bands = [(layer, top) for layer in range(header.layers) for top in range(0, header.height, rows)]
    in_parallel(copy, bands, flat.nbytes)
