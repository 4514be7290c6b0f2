"""Floats as whole numbers of the same order, which atomics can compare. See engine/statistics/keys.glsl."""

import numpy as np
from numpy.typing import NDArray


def values_of(keys: NDArray[np.uint32]) -> NDArray[np.float32]:
    return np.where(keys >> 31, keys ^ np.uint32(2**31), ~keys).view(np.float32)
