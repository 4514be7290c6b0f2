"""A file's colour table, as a descriptor holds it."""

import numpy as np
from numpy.typing import ArrayLike

_MOST = 256


def as_palette(table: ArrayLike) -> tuple[str, ...]:
    """From rows of red, green and blue in 8 or 16 bits. A table that uses over 256 colours gives none."""
    rows = np.asarray(table, int)[:, :3]
    if len(rows) < 2 or len(np.unique(rows[_MOST:], axis=0)) > 1:
        return ()
    rows = rows[:_MOST] >> 8 * (rows.max() > 255)
    return tuple("#" + bytes(row).hex() for row in rows.tolist())
