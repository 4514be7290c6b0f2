"""What `paint` must compute: matplotlib's norms and colormaps, and the W3C's formulas as it states them."""

import numpy as np
from matplotlib import colormaps, colors
from stages.references import reference


def ends_of(values, text):
    finite = values[np.isfinite(values)]
    if text == "auto":
        text = "0,1" if finite.min() >= 0 and 0.1 <= finite.max() <= 1 else "0.5%,99.5%"
    if text == "symmetric":
        reach = np.abs(ends_of(values, "0.5%,99.5%")).max()
        return -reach, reach
    numbers = [float(end) for end in text.replace("minmax", "0%,100%").replace("%", "").split(",")]
    if "%" not in text and text != "minmax":
        return numbers
    low, high = np.percentile(finite, numbers)
    return (low, high) if low < high else (finite.min(), finite.max())


def tones(values, text, stretch="linear", gamma=1.0):
    low, high = ends_of(values, text)
    if low == high:
        return np.sign(values - low) / 2 + 0.5
    share = colors.Normalize(low, high)(np.clip(values, low, high)).data
    if stretch == "log":  # astropy's LogStretch and AsinhStretch are these norms over fixed spans
        return colors.LogNorm(1, 1001)(1 + 1000 * share).filled(np.nan)
    if stretch == "asinh":
        return colors.AsinhNorm(0.1, 0, 1)(share).filled(np.nan)
    return share ** {"linear": 1, "sqrt": 0.5, "gamma": 1 / gamma}[stretch]


def _lum(c):
    return (c @ [0.3, 0.59, 0.11])[..., None]


def _sat(c):
    return np.ptp(c, axis=-1, keepdims=True)


def _set_lum(c, lum):
    c = c + (lum - _lum(c))
    least, most = c.min(-1, keepdims=True), c.max(-1, keepdims=True)
    c = np.where(least < 0, lum + (c - lum) * lum / (lum - least + 1e-300), c)
    return np.where(most > 1, lum + (c - lum) * (1 - lum) / (most - lum + 1e-300), c)


def _set_sat(c, sat):
    return np.where(_sat(c) > 0, (c - c.min(-1, keepdims=True)) * sat / _sat(c), 0)


def _hard_light(b, s):
    return np.where(s <= 0.5, b * 2 * s, MODES["screen"](b, 2 * s - 1))


def _soft_light(b, s):
    d = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    return np.where(s <= 0.5, b - (1 - 2 * s) * b * (1 - b), b + (2 * s - 1) * (d - b))


# Of the backdrop and the source.
MODES = {
    "normal": lambda b, s: s,
    "multiply": np.multiply,
    "screen": lambda b, s: b + s - b * s,
    "overlay": lambda b, s: _hard_light(s, b),
    "darken": np.minimum,
    "lighten": np.maximum,
    "add": lambda b, s: np.minimum(1, b + s),
    "color_dodge": lambda b, s: np.select([b == 0, s == 1], [0, 1], np.minimum(1, b / (1 - s))),
    "color_burn": lambda b, s: np.select([b == 1, s == 0], [1, 0], 1 - np.minimum(1, (1 - b) / s)),
    "hard_light": _hard_light,
    "soft_light": _soft_light,
    "difference": lambda b, s: abs(b - s),
    "exclusion": lambda b, s: b + s - 2 * b * s,
    "hue": lambda b, s: _set_lum(_set_sat(s, _sat(b)), _lum(b)),
    "saturation": lambda b, s: _set_lum(_set_sat(b, _sat(s)), _lum(b)),
    "color": lambda b, s: _set_lum(s, _lum(b)),
    "luminosity": lambda b, s: _set_lum(b, _lum(s)),
}


@reference
def paint(x, range, stretch, gamma, colormap, reverse, mode, opacity, transparent, under_range, under=None):
    """A last axis of 3 is colour."""
    top = tone = tones(x, range, stretch, gamma)
    if x.ndim < 3:
        table, places = colormaps[colormap](np.arange(256))[:, :3], 255 * (1 - tone if reverse else tone)
        top = np.dstack([np.interp(places, np.arange(256), column) for column in table.T])
    if under is None:
        return top
    ground, tone = np.atleast_3d(tones(under.astype(float), under_range)), np.atleast_3d(tone).max(-1)
    ground = np.broadcast_to(ground, top.shape)
    cover = opacity * np.atleast_3d({"holes": 1.0, "low": tone > 0, "fade": tone}[transparent])
    mixed = (1 - cover) * ground + cover * MODES[mode](ground, top)
    return np.select([np.isnan(top), np.isnan(ground)], [ground, top], mixed)
