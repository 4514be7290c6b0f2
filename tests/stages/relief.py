"""What the stages for publishing relief must compute. test_relief.py compares them with rvt itself."""

import itertools
import math

import numpy as np
from scipy import sparse
from scipy.sparse import linalg
from stages.references import neighbourhood, reference, shifter


@reference
def fill_holes(x):
    unknown = ~np.isfinite(x).ravel()
    if unknown.all() or not unknown.any():
        return x
    rows, columns = (sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n + 1, n + 1)) for n in x.shape)
    links = sparse.kronsum(columns.tocsr()[:-1, :-1], rows.tocsr()[:-1, :-1], format="csr")
    equations = (sparse.diags_array(links.sum(axis=1)) - links).tocsr()[unknown]
    solved = x.ravel().copy()
    solved[unknown] = linalg.spsolve(equations[:, unknown], -(equations[:, ~unknown] @ solved[~unknown]))
    return np.where(np.isnan(x), solved.reshape(x.shape), x)


@neighbourhood
def shadow(x, azimuth, altitude, z_factor, pixel_size=(1, 1)):
    east, north = (round(f(math.radians(azimuth)), 12) for f in (math.sin, math.cos))
    pace = max(abs(east) / pixel_size[0], abs(north) / pixel_size[1])  # steps in a unit of length
    shifted = shifter(x, max(x.shape) + 1, "constant", constant_values=np.nan)
    lit = np.ones(x.shape, bool)
    for step in range(1, max(x.shape)):
        dx, dy = (round(step * part / pace, 9) for part in (east / pixel_size[0], -north / pixel_size[1]))
        share = dx % 1 + dy % 1
        a, b = shifted(math.floor(dx), math.floor(dy)), shifted(math.ceil(dx), math.ceil(dy))
        height = np.where(np.isnan(a + b), a if share < 0.5 else b, a + share * (b - a))
        lit &= ~(z_factor * (height - x) > step / pace * math.tan(math.radians(altitude)))
    return lit


@neighbourhood
def local_dominance(x, min_rad, max_rad, rad_inc, angular_res, observer_height):
    shifted, seen, weights = shifter(x, max_rad, "edge"), 0, 0
    for angle in np.radians(range(0, 360, angular_res)):
        for distance in range(min_rad, max_rad + 1, rad_inc):
            ground = shifted(-round(np.cos(angle) * distance), -round(np.sin(angle) * distance))
            weight = np.isfinite(ground) * (2 * distance + rad_inc) / distance
            seen, weights = seen + weight * np.fmax(x - ground + observer_height, 0), weights + weight
    return np.where(weights, seen / weights / observer_height, 1)


def _deviation(x, radius):
    """Windows are matrices that count how often each reflected pixel lies in them."""

    def window(n):
        places = np.pad(np.arange(n), radius, "symmetric")
        return np.array([np.bincount(places[i : i + 2 * radius + 1], minlength=n) for i in range(n)], float)

    rows, columns = map(window, x.shape)
    count, first, second = (rows @ np.nan_to_num(x**n * np.isfinite(x)) @ columns.T for n in range(3))
    return abs(x - first / count) / (np.sqrt(abs(second / count - (first / count) ** 2)) + 1e-6)


@reference
def mstp(values, local_scale, meso_scale, broad_scale, lightness):
    x = np.where(np.isfinite(values), values, np.nan)
    x, planes = x - np.nanmedian(x), []
    for least, most, step in (broad_scale, meso_scale, local_scale):
        every = range(least, most + 1, step)
        farthest = np.max([_deviation(x, radius) for radius in every], axis=0)
        planes.append(np.where(np.isfinite(values), -np.expm1(-lightness * farthest), values))
    return np.dstack(planes)


def _crossings(x, interval, base):
    """Where a pixel is on a thin line; the direction downhill; and the distance in it to the level."""
    shifted, level = shifter(x, 1), base + interval * np.floor((x - base) / interval)
    fall, marked = [], False
    for step in ((1, 0), (0, 1)):
        before, after = (np.nan_to_num(x - shifted(way * step[0], way * step[1])) for way in (-1, 1))
        crosses = x - np.maximum(before, after) < level
        fall.append(np.where(crosses, np.where(after >= before, after, -before), (after - before) / 2))
        marked = marked | crosses
    return marked, *(part / np.hypot(*fall) for part in (*fall, x - level))


@neighbourhood
def contours(x, interval, base, width=1, index=0, index_width=3, antialias=False):
    band = shifter(np.floor((x - base) / interval), 1)
    thin = np.any([band(*tap) < band(0, 0) for tap in ((1, 0), (-1, 0), (0, 1), (0, -1))], axis=0)
    if (width, index, antialias) == (1, 0, False):
        return thin
    lines = thin * width, *_crossings(x, interval, base)[1:]
    if index:
        major, *own = _crossings(x, index * interval, base)
        lines = np.where(major, [np.full(x.shape, index_width), *own], lines)
    shifted, cover = [shifter(np.nan_to_num(one), 9, "constant") for one in lines], 0
    for dx, dy in itertools.product(range(-9, 10), repeat=2):
        wide, right, down, ahead = (one(dx, dy) for one in shifted)
        within = wide / 2 - np.hypot(
            dx * right + dy * down + ahead, np.maximum(abs(dy * right - dx * down) - 0.7, 0)
        )
        own = np.minimum(within + 0.5, 1) if antialias else np.where(wide > 1, within > 1e-3, dx == dy == 0)
        cover = np.maximum(cover, own * (wide > 0))
    return cover
