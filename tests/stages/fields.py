"""What the stages that draw a vector field must compute. Rows run south, so a place is column + i·row."""

import numpy as np
from scipy import ndimage
from stages.references import reference


def _field(x, u, v):
    u = x if u is None else u
    return np.where(np.isfinite(u) & np.isfinite(v), u - 1j * v.astype(float), np.nan)


@reference
def arrows(x, spacing, full_speed, width, v, u=None):
    field, (rows, columns) = _field(x, u, v), np.indices(x.shape)
    row, column = (one // spacing * spacing + spacing // 2 for one in (rows, columns))
    vector = np.pad(field, (0, spacing), constant_values=np.nan)[row, column]
    tip = np.minimum(abs(vector) / full_speed, 1) * max((spacing - 2 - width) / 2, 0.5)
    place = (columns - column + 1j * (rows - row)) / (vector / abs(vector) * tip)  # the tip is at 1

    def apart(start):
        return abs(place - start - np.clip(((place - start) / (1 - start)).real, 0, 1) * (1 - start))

    nearest = tip * np.min([apart(start) for start in (-1, 0.4 + 0.3j, 0.4 - 0.3j)], axis=0)
    return np.where(np.isnan(field), np.nan, np.nan_to_num(np.clip(width / 2 + 0.5 - nearest, 0, 1)))


def noise(shape):
    rows, columns = np.indices(shape, np.uint32)
    bits = columns * np.uint32(0x9E3779B1) + rows * np.uint32(0x85EBCA77)
    bits = (bits ^ bits >> 15) * np.uint32(0x2C1B3C6D)
    return ((bits ^ bits >> 12) * np.uint32(0x297A2D39) >> 16) / 65535 - 0.5


@reference
def lic(x, steps, v, u=None):
    field, (rows, columns) = _field(x, u, v), np.indices(x.shape)
    heading, grain = np.nan_to_num(field / abs(field)), noise(x.shape) * ~np.isnan(field)

    def near(values, place):
        return ndimage.map_coordinates(values, [place.imag, place.real], order=1, mode="grid-constant")

    total = grain
    for way in (-1, 1):
        place, now, before = columns + 1j * rows, heading, heading
        for k in range(1, steps + 1):
            step = 1.5 * now - 0.5 * before
            place = place + way * (step.real.clip(-1, 1) + 1j * step.imag.clip(-1, 1))
            before, now = now, near(heading, place)
            total = total + near(grain, place) * (1 - k / (steps + 1))
    return np.where(np.isnan(field), np.nan, np.clip(0.5 + total / np.sqrt(steps + 1), 0, 1))
