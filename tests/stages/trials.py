"""Runs a stage and its reference on the same values. The tests and docs/stages.md both come from here."""

import functools
import itertools

import numpy as np
from rasters import error, terrain, with_holes
from scipy import ndimage
from stages import fields, objects, painting, relief, whole_image  # noqa: F401  # they add their references
from stages.references import REFERENCES

import floatscope
from floatscope.gl.language.library import built_in
from floatscope.selftest.samples import discs

EXACT = (
    "median",
    "erode",
    "dilate",
    "opening",
    "closing",
    "tophat",
    "clamp",
    "threshold",
    "label",
    "split",
    "mask",
    "contours",
    "shadow",
    "crop",
    "select",
    "reslice",
    "flip",
    "combine",
)
# Streamlines that part at a saddle make much of a rounding error, hence the bound of lic.
_BOUNDS = {
    "lic": 1e-3,
    "deconvolve": 1e-3,
    "frangi": 1e-3,
    "sky_view": 1e-4,
    "openness": 1e-4,
} | dict.fromkeys(EXACT, 0.0)

_RAYS = [
    {"directions": 1, "radius": 1},
    {"directions": 7},
    {"directions": 12},
    {"directions": 64, "radius": 100},
    {"min_radius": 8, "radius": 20},
    {"min_radius": 40, "radius": 40, "directions": 5},
]
_SQUARES = [{"size": size} for size in (1, 15, 17, 35, 95, 97, 999)]
_FORMULAS = (
    "sqrt(v) + log(v) * x - y",
    "log2(v) + log10(abs(v)) + pow(v, 1.5)",
    "asin(v / 16.0) + 2.0 * acos(v / 32.0)",
    "max(sqrt(v), 1.0) + min(2.0, log(v)) + clamp(log(v), 0.0, 1.0)",
)
_BLENDS = built_in("blend").parameters["mode"].choices

# Beyond the defaults: the ends of the ranges, every choice, and both sides of each change of algorithm.
VARIATIONS = {
    "gaussian": [{"sigma": sigma} for sigma in (0, 0.3, 1.12, 1.13, 200)],
    "box": [{"size": size} for size in (1, 3, 17, 63, 999)],
    "local_std": [{"size": size} for size in (3, 17, 47, 49, 999)],
    "local_relief": [{"radius": 1}, {"radius": 499}],
    "median": [{"size": size} for size in (1, 5, 7, 15, 31)],
    "unsharp": [{"sigma": 0, "amount": 0}, {"sigma": 200, "amount": 20}],
    "dog": [{"low_sigma": 0, "high_sigma": 200}, {"low_sigma": 5, "high_sigma": 3.125}],
    "gradient": [{"sigma": 0.5}, {"sigma": 50}],
    "frangi": [{"sigma": 0.7, "beta": 0.05}, {"sigma": 50, "beta": 10}, {"black_ridges": False}],
    "clahe": [{"clip_limit": 0, "tiles": 1}, {"clip_limit": 256, "tiles": 32}, {"clip_limit": 1, "tiles": 3}],
    **dict.fromkeys(("erode", "dilate", "opening", "closing"), _SQUARES),
    "tophat": [{"size": 3}, *_SQUARES[1:]],
    "rolling_ball": [{"radius": 1}, {"radius": 7.5, "z_scale": 20}, {"z_scale": 0}, {"radius": 250}],
    "bilateral": [{"sigma_spatial": 0.3, "sigma_color": 1e6}, {"sigma_spatial": 16}, {"sigma_color": 0}],
    "nlm": [
        {"patch_size": 1, "patch_distance": 1},
        {"patch_size": 9, "patch_distance": 11},
        {"h": 0},
        {"sigma": 2},
    ],
    "deconvolve": [{"sigma": 0.3, "num_iter": 200}, {"sigma": 20, "num_iter": 1}],
    "spectrum": [{"window": "hann"}],
    "bandpass": [
        {"shortest": 0, "longest": 9, "order": 16},
        {"shortest": 12, "longest": 0, "order": 1, "mean": "keep"},
    ],
    "notch": [{"spots": "[(0.03,0.05),(0.5,-0.2)]"}, {"spots": "[(0,0.04)]", "sigma": 0.3}],
    "convolve": [{"method": method, "weights": "normalized"} for method in ("direct", "fft")],
    "flatten": [{"order": order} for order in (0, 2, 3, 4)],
    "align": [{"interpolation": "nearest", "reference": 10}, {"interpolation": "cubic"}],
    "hillshade": [
        {"azimuth": 0, "altitude": 0},
        {"azimuth": 360, "altitude": 90, "z_factor": 20},
        {"azimuth": 100, "multidirectional": True},
    ],
    "slope": [{"z_factor": 1e-3}, {"z_factor": 20}],
    "sky_view": _RAYS,
    "openness": [*_RAYS, {"negative": True}],
    "shadow": [
        {"azimuth": 90, "altitude": 3},
        {"azimuth": 180, "altitude": 0},
        {"azimuth": 135, "altitude": 90},
        {"azimuth": 45, "z_factor": 9},
    ],
    "local_dominance": [
        {"min_rad": 1, "max_rad": 1, "angular_res": 90},
        {"max_rad": 100, "rad_inc": 7, "angular_res": 5, "observer_height": 0.1},
    ],
    "mstp": [
        {"local_scale": (1, 1, 1), "meso_scale": (2, 9, 3), "broad_scale": (2047, 2047, 1), "lightness": 0.3}
    ],
    "curvature": [{"mode": "profile"}, {"mode": "plan"}],
    "contours": [
        {"interval": 3, "base": 1000.5},
        {"interval": 3, "width": 4, "index": 5, "index_width": 15},
        {"interval": 2, "index": 2},
    ],
    "arrows": [{"spacing": 4, "width": 0.1}, {"spacing": 17, "full_speed": 3, "width": 4}],
    "lic": [{"steps": 1}, {"steps": 25}],
    "crop": [{"column": 7, "row": 3, "width": 20, "height": 1}, {"column": 52, "row": 9, "height": 999}],
    "bin": [
        *({"mode": mode, "factor": factor} for mode in ("sum", "max", "min") for factor in (3, 5)),
        *({"factor": factor} for factor in (1, 4, 13)),
    ],
    "resize": [
        *({"scale": scale} for scale in (0.1, 0.77, 0.9, 1, 3.3)),
        *({"scale": scale, "interpolation": how} for how in ("nearest", "cubic") for scale in (0.3, 1.7)),
    ],
    "rotate": [
        *({"angle": angle} for angle in (-360, -90, 0.3, 131)),
        *({"angle": 31, "interpolation": how} for how in ("nearest", "cubic")),
        {"angle": -70, "reshape": False},
    ],
    "flip": [{"direction": "horizontal"}],
    "select": [{"first": 3, "last": 3}, {"first": 1, "last": 99, "step": 4}],
    "reslice": [{"plane": "yz"}],
    "project": [
        *({"mode": mode} for mode in ("min", "mean", "sum", "std", "median")),
        *({"mode": mode, "first": 2, "last": 7} for mode in ("mean", "median")),
        {"first": 10, "last": 99},
    ],
    "layer_gaussian": [{"sigma": 0}, {"sigma": 50}],
    "layer_difference": [{"reference": 0}, {"reference": 10}],
    "scale": [{"factor": 0}, {"factor": -3.5, "offset": 7}],
    "log": [{"base": "2", "offset": 5}, {"base": "10"}],
    "power": [{"exponent": exponent} for exponent in (-64, -1, 0, 0.5, 3, 17, 64)],
    "asinh": [{"scale": 1e-30}, {"scale": 1e4, "offset": 3}],
    "threshold": [{"invert": True}, *({"method": method} for method in ("otsu", "triangle", "li"))],
    "label": [{"connectivity": 2}, {"min_area": 9}],
    "mask": [{"invert": True}],
    "expression": [{"formula": formula} for formula in _FORMULAS],
    "blend": [*({"mode": mode} for mode in _BLENDS), {"opacity": 0}, {"opacity": 0.3}],
    "difference": [{"absolute": True}],
    "paint": [
        *({"stretch": stretch, "range": "-12,14"} for stretch in ("log", "sqrt", "asinh")),
        {"stretch": "gamma", "gamma": 0.4, "range": "minmax"},
        {"range": "symmetric", "colormap": "RdBu", "reverse": True},
        {"range": "10%,60%", "colormap": "gray"},
    ],
    "set_channel": [{"channel": "green", "value": -2}, {"channel": "blue"}],
    "exposure": [{"stops": -60}, {"stops": 1.5}, {"stops": 60}],
    "tonemap": [{"mode": "aces"}],
    "srgb": [{"decode": True}],
}


def bound(name):
    """The largest error allowed, as a share of the result's range."""
    return _BOUNDS.get(name, 1e-5)


def sample(name, shape, *, holes=False):
    """Signed hills on a ramp, so that even the widest blur leaves some contrast."""
    shape = shape if not built_in(name).takes_stack or name == "expression" else (11, *shape)
    ramp = np.add.outer(*(np.linspace(-6, 6, side, dtype=np.float32) for side in shape[-2:]))
    values = terrain(shape) - 300 + ramp
    if name == "align":  # one scene, which drifts
        scene = terrain((shape[1] + 10, shape[2] + 10)) - 300
        views = (ndimage.shift(scene, (0.29 * k, -0.41 * k), mode="mirror") for k in range(11))
        values = np.stack([view[5:-5, 5:-5] for view in views])
    if name == "clahe":  # on its own levels, where rounding cannot move a pixel to the next bin
        values = np.round((values - values.min()) * (255 / max(np.ptp(values), 1))) - 100
    if name == "split":  # whose cuts would otherwise go by how ties are broken
        values = discs(*shape).astype(np.float32)
        return np.where(np.isnan(with_holes(values)) & (values < 0) & holes, np.nan, values)
    if not holes:
        return values
    spoilt = with_holes(values)
    ends = (values == values.min()) | (values == values.max())
    return np.where(ends, values, spoilt)


def shapes(name, given):
    """A window far wider than the image leaves a range of a few float32 steps, so it gets a larger one."""
    if name == "frangi":
        return [(90, 110)]
    wide = (
        name in ("gaussian", "box", "local_std", "local_relief", "unsharp", "dog") or given.get("size") == 999
    )
    return [(1300, 2), (2, 1300)] if wide and max(given.values(), default=0) >= 200 else [(29, 53)]


def settled(name, values, given):
    """Every parameter, with the defaults that come from the data."""
    finite = values[np.isfinite(values)].astype(float)
    figures = {"low": finite.min(), "high": finite.max(), "mean": finite.mean(), "std": finite.std() or 1.0}
    figures |= {f"p{rank}": np.percentile(finite, rank, method="lower") for rank in (2, 50, 98)}
    figures["p98"] += figures["p98"] == figures["p2"]
    figures = {name: float(value) for name, value in figures.items()}
    figures |= {"width": values.shape[-1], "height": values.shape[-2]}
    parameters = [one for one in built_in(name).parameters.values() if one.by not in given]
    return {one.name: one.auto(figures) if one.auto else one.default for one in parameters} | given


def spec(name, parameters):
    words = ",".join(
        f"{key}=({value})" if key == "formula" else f"{key}={value}" for key, value in parameters.items()
    )
    return f"{name}:{words}" if words else name


def wired(name):
    """The SPEC with the source as each further image, and the inputs that it needs besides. A mask is left
    out, since the source would cover all."""
    stage = built_in(name)
    links = {port: "source" for port in stage.declared_ports if port not in stage.true_ports}
    links |= dict.fromkeys(stage.kernel_ports, "kernel")
    return spec(name, links), {"kernel": whole_image.KERNEL} if stage.kernel_ports else {}


_MIRRORED = "// offset: keeps\nfloat process(ivec2 p) { return at(image_size - 1 - p); }"


def results(name, values, given=None, **options):
    """The stage's result and the reference's. A second input is the first one, turned round."""
    parameters = settled(name, values, given or {})
    stages, extras = [spec(name, parameters)], {}
    if "pixel_size" in options:
        extras["pixel_size"] = options["pixel_size"]
    if "other" in built_in(name).ports:
        stages.insert(0, _MIRRORED)
        extras["other"] = values.astype(float)
    if "v" in built_in(name).ports:
        extras = {"v": values[::-1, ::-1]}
        stages = [_MIRRORED, "crop:name=turned", spec(name, {**parameters, "input": "source", "v": "turned"})]
    if name == "convolve":
        options["inputs"] = {"kernel": whole_image.KERNEL}
    if name == "combine":
        extras = {"red": values[::-1, ::-1], "green": values, "blue": values[::-1, ::-1]}
        stages = [_MIRRORED, "crop:name=turned", "combine:red=turned,green=source,blue=turned"]
    actual = floatscope.process(values, *stages, **options)
    expected = REFERENCES[name](values[::-1, ::-1] if "other" in extras else values, **parameters, **extras)
    with np.errstate(over="ignore", under="ignore"):
        return actual, expected.astype(actual.dtype)


def measured(name, values, given=None, **options):
    actual, expected = results(name, values, given, **options)
    if name == "aspect":  # 0° and 360° are neighbours
        actual = np.where(abs(np.nan_to_num(actual) - np.nan_to_num(expected)) > 359, 360 - actual, actual)
    return error(actual, expected)


@functools.cache
def _worst(name, given):
    cases = itertools.product(shapes(name, dict(given)), (False, True))
    return max(measured(name, sample(name, shape, holes=holes), dict(given)) for shape, holes in cases)


def worst(name, given=None):
    """The largest error with these values, with holes and without. By default, over all that are tried."""
    every = [{}, *VARIATIONS.get(name, [])] if given is None else [given]
    return max(_worst(name, tuple(one.items())) for one in every)
