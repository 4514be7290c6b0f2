"""Serves a preview from a reduced copy that the file already holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class OverviewRegion(NamedTuple):
    region: tuple[slice, slice]  # to read from the overview
    picks: tuple[NDArray[np.intp], ...]  # from that region, one pixel for each that was asked for


def overview_region(
    full: Sequence[int], small: Sequence[int], rows: slice, columns: slice
) -> OverviewRegion | None:
    """Where a stepped region lies in an overview of `small` (rows, columns). None if that is too coarse."""
    down, across = range(full[0])[rows], range(full[1])[columns]
    if not 1 < round(full[1] / small[1]) <= min(down.step, across.step):
        return None
    ys, xs = np.array(down) * small[0] // full[0], np.array(across) * small[1] // full[1]
    region = slice(int(ys[0]), int(ys[-1]) + 1, 1), slice(int(xs[0]), int(xs[-1]) + 1, 1)
    return OverviewRegion(region, np.ix_(ys - ys[0], xs - xs[0]))
