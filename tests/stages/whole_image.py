"""The references of the stages that transform, convolve, level or align."""

import numpy as np
from scipy import ndimage, signal
from stages.references import convolved, neighbourhood, reference, spline_coefficients
from stages.relief import fill_holes

from floatscope.gl.language.parameter import Parameter

KERNEL = np.random.default_rng(5).random((4, 5)).astype(np.float32)  # lopsided, with an even and an odd side


def without_holes(x):
    valid = np.isfinite(x)
    return np.where(valid, x, x[valid].mean() if valid.any() else np.nan)


def frequencies(shape):
    return np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij")


def filtered(x, gain):
    return np.fft.ifft2(np.fft.fft2(without_holes(x)) * gain).real


@reference
def spectrum(x, window):
    rows, columns = (signal.get_window("boxcar" if window == "none" else window, side) for side in x.shape)
    return abs(np.fft.fftshift(np.fft.fft2(without_holes(x) * np.outer(rows, columns))))


@neighbourhood
def bandpass(x, shortest, longest, order, mean):
    f = np.hypot(*frequencies(x.shape))
    gain = 1 / (1 + (f * shortest) ** (2 * order)) / (1 + (f * longest) ** (-2.0 * order) if longest else 1)
    gain[0, 0] = mean == "keep"
    return filtered(x, gain)


@neighbourhood
def notch(x, spots, sigma):
    gain, (height, width), (down, across) = np.ones(x.shape), x.shape, frequencies(x.shape)
    for fx, fy in Parameter("spots", "frequencies", "").pairs(spots):
        for side in (1, -1):
            dx, dy = ((f - side * own + 0.5) % 1 - 0.5 for f, own in ((across, fx), (down, fy)))
            gain *= 1 - np.exp(-((dx * width) ** 2 + (dy * height) ** 2) / (2 * sigma**2))
    gain[0, 0] = 1
    return filtered(x, gain)


@neighbourhood
def convolve(x, weights="as_given", method="auto", kernel=KERNEL):
    kernel = np.asarray(kernel, float)
    return convolved(x, kernel / kernel.sum() if weights == "normalized" else kernel)


def background(x, mask):
    return x if mask is None else np.where(np.nan_to_num(mask) != 0, np.nan, x)


@neighbourhood
def flatten(x, order, mask=None):
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, side) for side in x.shape), indexing="ij")
    terms = np.stack([columns**i * rows**j for i in range(order + 1) for j in range(order + 1 - i)], -1)
    kept = np.isfinite(background(x, mask))
    x = x - x[kept][0]
    return x - terms @ np.linalg.lstsq(terms[kept], x[kept], rcond=None)[0]


@neighbourhood
def align_rows(x, mask=None):
    own, every = (np.nanmedian(one, axis=-1, keepdims=True) for one in (background(x, mask), x))
    return x - np.where(np.isnan(own), every, own)


def drift(fixed, moved):
    """The stage's method in float64, as (rows, columns). test_align.py holds it to scikit-image and to the
    true shifts."""
    pair = [np.nan_to_num(one - np.nanmean(one)) for one in (_filled(fixed), _filled(moved))]
    shift, size = np.zeros(2), np.array(fixed.shape)
    padded = np.array(
        [min(n for k in range(20) for n in (4 << k, 5 << k, 6 << k) if n >= side) for side in size]
    )
    f, middle = np.array(frequencies(padded)), padded // 2
    cycles = ((f * padded[:, None, None]) ** 2).sum(0)
    gain = np.exp(-2 * np.pi**2 * (f**2).sum(0)) * cycles / (cycles + 16)
    for turn in range(10):
        share, power = (0.25, 0.5) if turn else (0.08, 0.85)
        first, span = np.maximum(0, -shift), size - abs(shift)
        a, b = (
            np.fft.fft2(one * np.outer(*map(_fade, size, start, span, (share, share))), padded)
            for one, start in zip(pair, (first, first + shift), strict=True)
        )
        product = np.nan_to_num(b * a.conj() / abs(a * b) ** power) * np.exp(2j * np.pi * (f.T @ shift).T)
        found = np.fft.fftshift(np.fft.ifft2(product * gain).real)
        if not found.max() > 0:
            break
        y, x = middle if turn else np.clip(np.unravel_index(found.argmax(), padded), 1, padded - 2)
        dy, dx = np.gradient(c := found[y - 1 : y + 2, x - 1 : x + 2])
        twist = (dx[2, 1] - dx[0, 1]) / 2
        bends, axes = np.linalg.eigh(-np.array([[*np.diff(c[:, 1], 2), twist], [twist, *np.diff(c[1], 2)]]))
        vertex = axes @ (axes.T @ [dy[1, 1], dx[1, 1]] / np.maximum(bends, 1e-3 * abs(bends).max()))
        step = ((y, x) - middle + np.clip(vertex, -1, 1)) * (size > 1)
        shift += step
        if turn and abs(step).max() < 0.01:
            break
    return shift


def _filled(x):
    filled = fill_holes(x)
    return np.where(np.isfinite(filled), filled, np.nan)


def _fade(side, start, span, share):
    place = (np.arange(side) + 0.5 - start) / span
    t = np.clip(np.minimum(place, 1 - place) / share, 0, 1)
    return t * t * (3 - 2 * t)


def moved_back(x, shift, interpolation):
    nearest = ndimage.shift(x, -np.floor(shift + 0.5), order=0, cval=np.nan)
    if interpolation == "nearest" or not shift.any():
        return nearest
    valid, options = np.isfinite(x), {"shift": -shift, "mode": "mirror"}
    if interpolation == "cubic":
        options |= {"order": 3, "prefilter": False}
        x = spline_coefficients(x)
    sums, weights = (
        ndimage.shift(one, **{"order": 1} | options) for one in (np.where(valid, x, 0), valid * 1.0)
    )
    return np.where(np.isfinite(nearest), sums / weights, nearest)


@reference
def align(x, reference, interpolation):
    shifts = (np.zeros(2) if k == reference else drift(x[reference], one) for k, one in enumerate(x))
    return np.stack([moved_back(one, shift, interpolation) for one, shift in zip(x, shifts, strict=True)])
