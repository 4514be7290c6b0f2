"""What each stage must compute, in float64. Each function has its stage's name and parameters.

An outside implementation gives the numbers wherever it can. Few know of holes, so NumPy adds that rule.
"""

import functools
import math
import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage import filters, measure, restoration

REFERENCES = {}


def reference(function):
    @functools.wraps(function)
    def quiet(values, **parameters):
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's nan* warn of pixels that are all holes
            return function(np.asarray(values, np.float64), **parameters)

    REFERENCES[function.__name__] = quiet
    return quiet


def neighbourhood(function):
    """The function sees NaN for infinities, and a centre that is not finite passes through."""

    @functools.wraps(function)
    def around(values, **parameters):
        valid = np.isfinite(values)
        return np.where(valid, function(np.where(valid, values, np.nan), **parameters), values)

    return reference(around)


def renormalised(smooth, x):
    valid = np.isfinite(x)
    return smooth(np.where(valid, x, 0.0)) / smooth(valid.astype(float))


def shifter(x, reach, mode="symmetric", **options):
    """A function that gives each pixel's neighbour dx to the right and dy down."""
    padded, (rows, columns) = np.pad(x, reach, mode, **options), x.shape
    return lambda dx, dy: padded[reach + dy : reach + dy + rows, reach + dx : reach + dx + columns]


def rises(x):
    """A function that gives the rise to a neighbour in the 3×3 window, and 0 for a missing one."""
    shifted = shifter(x, 1)
    return lambda dx, dy: np.nan_to_num(shifted(dx, dy) - x)


@neighbourhood
def gaussian(x, sigma):
    return renormalised(lambda part: ndimage.gaussian_filter(part, sigma), x)


@neighbourhood
def box(x, size):
    return renormalised(lambda part: ndimage.uniform_filter(part, size), x)


@neighbourhood
def local_std(x, size):
    centred = x - np.nanmedian(x)
    return np.sqrt(np.maximum(box(centred**2, size=size) - box(centred, size=size) ** 2, 0))


@neighbourhood
def local_relief(x, radius):
    centred = x - np.nanmedian(x)
    return centred - box(centred, size=2 * radius + 1)


@neighbourhood
def median(x, size):
    if np.isfinite(x).all() and size < min(x.shape):  # SciPy reflects wrongly into a much smaller image
        return ndimage.median_filter(x, size)
    return np.nanmedian(sliding_window_view(np.pad(x, size // 2, "symmetric"), (size, size)), axis=(2, 3))


@neighbourhood
def unsharp(x, sigma, amount):
    return x + amount * (x - gaussian(x, sigma=sigma))


@neighbourhood
def dog(x, low_sigma, high_sigma):
    centred = x - np.nanmedian(x)
    return gaussian(centred, sigma=low_sigma) - gaussian(centred, sigma=high_sigma)


def derivative(x, sigma, axis, truncate):
    """Along the rows and then the columns. In each pass a missing neighbour takes the centre's value."""
    for along in (1, 0):
        run = functools.partial(
            ndimage.gaussian_filter1d, sigma=sigma, axis=along, order=int(along == axis), truncate=truncate
        )
        x = run(np.nan_to_num(x)) + x * run(np.isnan(x).astype(float))
    return x


@neighbourhood
def gradient(x, sigma):
    if np.isfinite(x).all():
        return ndimage.gaussian_gradient_magnitude(x, sigma)
    return np.hypot(derivative(x, sigma, 0, 4), derivative(x, sigma, 1, 4))


@neighbourhood
def laplacian(x):
    return ndimage.laplace(np.nan_to_num(x)) + x * ndimage.laplace(np.isnan(x).astype(float))


@neighbourhood
def frangi(x, sigma, beta, gamma, black_ridges):
    if (
        np.isfinite(x).all() and min(x.shape) > 1
    ):  # in a single row λ₁ is 0, and scikit-image ignores the sign
        # In units of gamma, because scikit-image takes curvature below 1e-10 for none.
        return filters.frangi(x / gamma, [sigma], beta=beta, gamma=1, black_ridges=black_ridges)
    run = functools.partial(derivative, sigma=sigma / math.sqrt(2), truncate=8)
    yy, xy, xx = (run(run(x if black_ridges else -x, axis=a), axis=b) for a, b in ((0, 0), (0, 1), (1, 1)))
    mean, apart = (xx + yy) / 2, np.hypot(xy, (xx - yy) / 2)
    small, large = mean - apart, mean + apart
    lines = np.exp(-((small / large / beta) ** 2) / 2) * -np.expm1(-(small**2 + large**2) / (2 * gamma**2))
    return np.where(mean > 0, lines, 0)


def tile_tones(levels, clip_limit):
    counts = np.bincount(levels[np.isfinite(levels)].astype(int), minlength=256)
    total = counts.sum()
    clipped = np.minimum(counts, max(1, int(clip_limit * total / 256)) if clip_limit else total)
    each, remainder = divmod(total - clipped.sum(), 256)
    clipped[np.arange(remainder) * (256 // max(remainder, 1))] += 1
    return np.cumsum(clipped + each) / total


@neighbourhood
def clahe(x, clip_limit, tiles, low, high):
    """OpenCV's algorithm without its rounding. test_peers.py compares the stage with OpenCV itself."""
    level = np.clip((x - low) * (255 / (high - low) if high > low else 0), 0, 255)
    height, width = (side // tiles + any(np.mod(x.shape, tiles)) for side in x.shape)
    padded = np.pad(np.floor(level + 0.5), [(0, tiles)] * 2, "reflect")
    tones = np.array(
        [
            [
                tile_tones(padded[y : y + height, at : at + width], clip_limit)
                for at in range(0, x.shape[1], width)
            ]
            for y in range(0, x.shape[0], height)
        ]
    )
    rows, columns = np.indices(x.shape) / np.reshape((height, width), (2, 1, 1)) - 0.5
    lower, total, weights = np.minimum(np.nan_to_num(level), 254).astype(int), 0, 0
    for row in (np.floor(rows), np.floor(rows) + 1):
        for column in (np.floor(columns), np.floor(columns) + 1):
            tile = row.clip(0, tones.shape[0] - 1).astype(int), column.clip(0, tones.shape[1] - 1).astype(int)
            a, b = tones[*tile, lower], tones[*tile, lower + 1]
            weight = (1 - abs(rows - row)) * (1 - abs(columns - column)) * np.isfinite(a)
            total, weights = total + weight * np.nan_to_num(a + (level - lower) * (b - a)), weights + weight
    return total / weights


@neighbourhood
def erode(x, size):
    return ndimage.grey_erosion(np.nan_to_num(x, nan=np.inf), size)


@neighbourhood
def dilate(x, size):
    return ndimage.grey_dilation(np.nan_to_num(x, nan=-np.inf), size)


@neighbourhood
def opening(x, size):
    return ndimage.grey_opening(x, size) if np.isfinite(x).all() else dilate(erode(x, size=size), size=size)


@neighbourhood
def closing(x, size):
    return ndimage.grey_closing(x, size) if np.isfinite(x).all() else erode(dilate(x, size=size), size=size)


@neighbourhood
def tophat(x, size):
    return ndimage.white_tophat(x, size) if np.isfinite(x).all() else x - opening(x, size=size)


@neighbourhood
def rolling_ball(x, radius, z_scale):
    kernel = restoration.ball_kernel(radius, 2)
    kernel[np.isfinite(kernel)] *= z_scale
    # What reaches beyond the image from every pixel only costs time.
    rows, columns = (max(0, len(kernel) // 2 - side) for side in x.shape)
    kernel = kernel[rows : len(kernel) - rows, columns : len(kernel) - columns]
    return x - restoration.rolling_ball(np.nan_to_num(x, nan=np.inf), kernel=kernel, workers=1)


def weighted_mean(x, weighted_neighbours):
    total, weights = 0, 0
    for weight, neighbour in weighted_neighbours:
        weight = np.where(np.isnan(neighbour), 0, weight)
        total, weights = total + weight * np.nan_to_num(neighbour - x), weights + weight
    return x + total / weights


def square(reach):
    return [(dx, dy) for dy in range(-reach, reach + 1) for dx in range(-reach, reach + 1)]


@neighbourhood
def bilateral(x, sigma_spatial, sigma_color):
    reach = math.ceil(3 * sigma_spatial)
    shifted = shifter(x, reach)

    def weighted(dx, dy):
        apart = (shifted(dx, dy) - x) / max(sigma_color, 1e-100)
        return np.exp(-(dx**2 + dy**2) / (2 * sigma_spatial**2) - apart**2 / 2), shifted(dx, dy)

    return weighted_mean(x, (weighted(*tap) for tap in square(reach) if math.hypot(*tap) <= reach))


@neighbourhood
def nlm(x, patch_size, patch_distance, h, sigma):
    arm = patch_size // 2
    wide = np.pad(x, arm + patch_distance, "symmetric")
    shifted, inner = shifter(wide, patch_distance), (slice(arm + patch_distance, -arm - patch_distance),) * 2

    def patch_sums(part):
        return ndimage.correlate1d(ndimage.correlate1d(part, [1] * patch_size, 0), [1] * patch_size, 1)

    def weighted(dx, dy):
        distance = renormalised(patch_sums, (shifted(dx, dy) - wide) ** 2)[inner]
        return np.exp(-np.maximum(distance - 2 * sigma**2, 0) / max(h, 1e-100) ** 2), shifted(dx, dy)[inner]

    return weighted_mean(x, (weighted(*tap) for tap in square(patch_distance)))


def convolved(x, kernel, apply=ndimage.convolve):
    """SciPy reflects wrongly beyond a few times the image's size, so NumPy pads."""
    margins = [(side // 2,) * 2 for side in kernel.shape]
    inner = tuple(slice(margin, margin + side) for (margin, _), side in zip(margins, x.shape, strict=True))

    def summed(values):
        return apply(np.pad(values, margins, "symmetric"), kernel)[inner]

    total, known, lost = kernel.sum(), summed(np.nan_to_num(x)), summed(np.isnan(x) * 1.0)
    leaves_out = (kernel.min() >= 0 or kernel.max() <= 0) & (abs(total - lost) > 1e-3 * abs(total))
    return np.where(leaves_out, known * total / (total - lost), known + lost * x) + 0 * x


@neighbourhood
def deconvolve(x, num_iter, sigma=None, method="auto", psf=None):
    """With reflected edges and holes. Other tests compare the interior with scikit-image itself."""
    blur = back = functools.partial(gaussian, sigma=sigma)
    if psf is not None:
        blur = functools.partial(convolved, kernel=psf / np.sum(psf, dtype=float))
        back = functools.partial(blur, apply=ndimage.correlate)
    lift = -min(np.nanmin(x), 0)
    estimate = np.where(np.isnan(x), np.nan, 1)
    for _ in range(num_iter):
        blurred = blur(estimate)
        estimate = estimate * back(np.where(blurred == 0, 0, (x + lift) / blurred))
    return estimate - lift


def first_known(*choices):
    return functools.reduce(lambda one, other: np.where(np.isnan(one), other, one), choices)


def horn(x, pixel_size):
    """Missing pixels are extrapolated along their line, and lines that have too few from the other lines."""
    shifted = shifter(x, 1, "constant", constant_values=np.nan)

    def rise(lines):
        first, middle, last = (first_known((c - a) / 2, c - b, b - a) for a, b, c in lines)
        return first_known((first + 2 * middle + last) / 4, middle, (first + last) / 2, first, last, 0)

    steps = (-1, 0, 1)
    return (
        rise([shifted(dx, dy) for dx in steps] for dy in steps) / pixel_size[0],
        rise([shifted(dx, -dy) for dy in steps] for dx in steps) / pixel_size[1],
    )


@neighbourhood
def hillshade(x, azimuth, altitude, z_factor, multidirectional, pixel_size=(1, 1)):
    (p, q), altitude = horn(z_factor * x, pixel_size), math.radians(altitude)

    def lit(sun):
        shade = math.sin(altitude) - math.cos(altitude) * (p * math.sin(sun) + q * math.cos(sun))
        return np.maximum(0, shade / np.sqrt(1 + p**2 + q**2))

    if not multidirectional:
        return lit(math.radians(azimuth))
    suns = np.radians(azimuth + np.array([-90, -45, 0, 45]))
    return sum(np.cos(np.arctan2(-p, -q) - sun) ** 2 / 2 * lit(sun) for sun in suns)


@neighbourhood
def slope(x, z_factor, pixel_size=(1, 1)):
    return np.degrees(np.arctan(np.hypot(*horn(z_factor * x, pixel_size))))


@neighbourhood
def aspect(x, pixel_size=(1, 1)):
    p, q = horn(x, pixel_size)
    return np.where((p == 0) & (q == 0), np.nan, np.degrees(np.arctan2(-p, -q)) % 360)


def horizons(x, directions, radius, min_radius, pixel_size):
    """The angle along each of rvt's rays. test_peers.py compares the stages with rvt itself."""
    from rvt.vis import horizon_shift_vector

    shifted = shifter(x, radius, "reflect")
    for ray in horizon_shift_vector(directions, radius, min_radius).values():
        slopes = (
            (shifted(-dx, -dy) - x) / np.hypot(dx * pixel_size[0], dy * pixel_size[1])
            for dy, dx in ray["shift"]
        )
        yield np.arctan(functools.reduce(np.fmax, slopes))


@neighbourhood
def sky_view(x, directions, radius, min_radius=1, pixel_size=(1, 1)):
    return np.mean(
        [1 - np.sin(np.fmax(angle, 0)) for angle in horizons(x, directions, radius, min_radius, pixel_size)],
        0,
    )


@neighbourhood
def openness(x, directions, radius, min_radius=1, negative=False, pixel_size=(1, 1)):
    x = -x if negative else x
    return 90 - np.degrees(
        np.nan_to_num(np.nanmean(list(horizons(x, directions, radius, min_radius, pixel_size)), 0))
    )


@neighbourhood
def curvature(x, mode, pixel_size=(1, 1)):
    shifted, (dx, dy) = shifter(x, 2, "constant", constant_values=np.nan), pixel_size

    def rise(i, j):
        back, further = shifted(-i, -j), shifted(-2 * i, -2 * j)
        return first_known(shifted(i, j), 3 * x - 3 * back + further, 2 * x - back, x) - x

    xx, yy = (rise(1, 0) + rise(-1, 0)) / dx**2, (rise(0, 1) + rise(0, -1)) / dy**2
    corners = [i * j * (shifted(i, j) - x - rise(i, 0) - rise(0, j)) for i in (-1, 1) for j in (-1, 1)]
    xy = np.nan_to_num(np.nanmean(corners, 0)) / (dx * dy)
    p, q = (rise(1, 0) - rise(-1, 0)) / (2 * dx), (rise(0, 1) - rise(0, -1)) / (2 * dy)
    return {
        "total": -(xx + yy),
        "profile": np.nan_to_num(-(xx * p**2 + 2 * xy * p * q + yy * q**2) / (p**2 + q**2)),
        "plan": np.nan_to_num(-(xx * q**2 - 2 * xy * p * q + yy * p**2) / (p**2 + q**2)),
    }[mode]


@reference
def project(x, mode, first, last):
    x = x[first : None if last < 0 else last + 1]
    valid = np.isfinite(x)
    return np.where(valid.any(0), getattr(np, f"nan{mode}")(np.where(valid, x, np.nan), axis=0), np.nan)


@neighbourhood
def layer_gaussian(x, sigma):
    return renormalised(lambda part: ndimage.gaussian_filter(part, (sigma, 0, 0)), x)


@reference
def layer_difference(x, reference):
    return np.diff(x, axis=0, prepend=x[:1]) if reference < 0 else x - x[reference]


@reference
def scale(x, factor, offset):
    return x * factor + offset


@reference
def log(x, base, offset):
    return {"e": np.log, "2": np.log2, "10": np.log10}[base](x + offset)


@reference
def power(x, exponent):
    return np.where(np.isnan(x) | ((x < 0) & (exponent % 1 != 0)), np.nan, np.power(x, exponent))


@reference
def asinh(x, scale, offset):
    return np.arcsinh((x - offset) / scale)


@reference
def clamp(x, min, max):
    return np.clip(x, min, max)


@reference
def threshold(x, invert, method, level=None):
    if method != "level":
        level = getattr(filters, f"threshold_{method}")(x[np.isfinite(x)].astype(np.float32))
    return np.where(np.isnan(x), x, (x > level) != invert)


@reference
def mask(x, min, max, invert):
    return np.where(((x >= min) & (x <= max)) != invert, x, np.nan)


@reference
def expression(x, formula, keep_holes):
    """For the formulas that read the same in Python."""
    rows, columns = np.indices(x.shape)
    names = {"v": x, "x": columns, "y": rows, "min": np.minimum, "max": np.maximum, "clamp": np.clip}
    return eval(formula, vars(np) | names)  # noqa: S307


@reference
def blend(a, other, mode, opacity):
    b = other
    full = {
        "multiply": a * b,
        "add": a + b,
        "subtract": a - b,
        "divide": a / b,
        "min": np.minimum(a, b),
        "max": np.maximum(a, b),
        "screen": 1 - (1 - a) * (1 - b),
        "overlay": np.where(a < 0.5, 2 * a * b, 1 - 2 * (1 - a) * (1 - b)),
        "normal": b,
    }[mode]
    mixed = a if opacity == 0 else full if opacity == 1 else (1 - opacity) * a + opacity * full
    return np.where(np.isnan(a) | np.isnan(b), np.nan, mixed)


@reference
def difference(x, other, absolute):
    return abs(x - other) if absolute else x - other


@reference
def set_channel(x, channel, value):
    chosen = np.array(["red", "green", "blue"]) == channel
    return np.where(chosen & ~np.isnan(x[..., None]), value, x[..., None])


@reference
def exposure(x, stops):
    return x * 2**stops


@reference
def tonemap(x, mode):
    x = np.clip(x, 0, 1e100)
    return (
        x / (1 + x)
        if mode == "reinhard"
        else np.minimum(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 1)
    )


@reference
def srgb(x, decode):
    if decode:
        return np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4)
    return np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)


@reference
def crop(x, column, row, width, height):
    return x[..., row : row + height, column : column + width]


@reference
def select(x, first, last, step):
    return x[first : None if last < 0 else last + 1 : step]


@reference
def reslice(x, plane):
    return x.transpose((1, 0, 2) if plane == "xz" else (2, 0, 1))


@reference
def flip(x, direction):
    return np.flipud(x) if direction == "vertical" else np.fliplr(x)


@reference
def combine(x, red, green, blue):
    return np.stack([red, green, blue], -1)


@reference
def bin(x, factor, mode):
    x = x[: x.shape[0] // factor * factor, : x.shape[1] // factor * factor]
    merged = measure.block_reduce(np.where(np.isfinite(x), x, np.nan), factor, getattr(np, f"nan{mode}"))
    return np.where(measure.block_reduce(np.isfinite(x), factor, np.any), merged, np.nan)


ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}


def spline_coefficients(x):
    """SciPy's, where a pixel takes its own value for the holes on its line."""
    for axis in (1, 0):
        valid = np.isfinite(x)
        spread = functools.partial(ndimage.spline_filter1d, axis=axis, mode="mirror")
        x = np.where(valid, spread(np.where(valid, x, 0)) + x * spread(1.0 - valid), np.nan)
    return x


def resampled(resample, x, order):
    """`resample` is linear, and does not prefilter."""
    if not order:
        return resample(x)
    x = spline_coefficients(x) if order == 3 else x
    share = resample(np.isfinite(x).astype(float))
    return np.where(share >= 0.4999, resample(np.where(np.isfinite(x), x, 0)) / share, np.nan)


@reference
def resize(x, scale, interpolation):
    """tests/stages/test_shapes.py holds this to scikit-image."""
    order, shape = ORDERS[interpolation], np.maximum(1, np.round(np.multiply(x.shape, scale)))
    if tuple(shape) == x.shape and order < 3:
        return x
    ratio = x.shape / shape
    # The nearest pixel to a place midway is the later one. SciPy's zoom leaves that to rounding.
    places = (np.indices(shape.astype(int)).T + 0.5) * ratio - 0.5 + (0 if order else 1e-9)

    def resample(part):
        part = ndimage.gaussian_filter(part, np.maximum(0, ratio - 1) / 2, mode="mirror") if order else part
        return ndimage.map_coordinates(part, places.T, order=order, mode="mirror", prefilter=False)

    return resampled(resample, x, order)


@reference
def rotate(x, angle, interpolation, reshape):
    if angle % 90 == 0 and (reshape or angle % 180 == 0):
        return np.rot90(x, int(angle // 90))
    order = ORDERS[interpolation]
    options = {"reshape": reshape, "order": order, "cval": np.nan, "prefilter": False}
    return resampled(functools.partial(ndimage.rotate, angle=angle, **options), x, order)
