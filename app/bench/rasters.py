"""The data that is timed."""

import numpy as np
from numpy.typing import NDArray


def terrain(size: int, layers: int = 1, *, holes: bool = False) -> NDArray[np.float32]:
    """Noisy hills, as (layer, row, column). Holes are 1% of the area, in blocks of 8×8."""
    random = np.random.default_rng(0)
    values = random.standard_normal((layers, size, size), np.float32)
    values *= 0.15
    along = np.arange(size, dtype=np.float32)
    for period in (900, 310, 97, 23):
        rows, columns = (
            np.sin(along * (2 * np.pi / period) * random.uniform(0.7, 1.3) + random.uniform(0, 6))
            for _ in "yx"
        )
        values += np.outer(rows * (period / 30), columns).astype(np.float32)
    values += 300
    if holes:
        cells = -(-size // 8)
        mask = (random.random((cells, cells)) < 0.01).repeat(8, 0).repeat(8, 1)[:size, :size]
        values[:, mask] = np.nan
    return values
