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
    return _with_holes(values, random) if holes else values


def specks(size: int, *, holes: bool = False) -> NDArray[np.float32]:
    """One layer of round objects above 0, on noise below it. There is about one for each 30×30 pixels."""
    random, cells = np.random.default_rng(0), -(-size // 30)
    y, x, radius = (random.uniform(*span, (cells, 1, cells, 1)) for span in ((11, 19), (11, 19), (3, 11)))
    along = np.arange(30)
    inside = radius - np.hypot(along[:, None, None] - y, along - x)
    values = np.tanh(inside).reshape(1, 30 * cells, -1)[:, :size, :size].astype(np.float32)
    values += 0.1 * random.standard_normal(values.shape, np.float32)
    return _with_holes(values, random) if holes else values


def _with_holes(values: NDArray[np.float32], random: np.random.Generator) -> NDArray[np.float32]:
    size = values.shape[-1]
    cells = -(-size // 8)
    values[:, (random.random((cells, cells)) < 0.01).repeat(8, 0).repeat(8, 1)[:size, :size]] = np.nan
    return values


def bead(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """A point spread function that adds up to 1, and is not a product of its sections."""
    places = np.meshgrid(*(np.linspace(-6, 6, side) for side in shape), indexing="ij")
    weights = (1 + np.square(places).sum(axis=0)) ** -3
    return np.asarray(weights / weights.sum(), np.float32)
