"""The self-test's cases, and their values from the references. No shader runs here.

After a change to a stage's definition, or to the cases:

    PYTHONPATH=tests python -m stages.known_values
"""

import itertools
from dataclasses import replace

import numpy as np
from astropy import visualization
from matplotlib import colormaps
from scipy import stats
from stages.rays import cast
from stages.references import REFERENCES
from stages.trials import bound, settled, spec

from floatscope.gl import MARKS, OUTPUTS, STRETCHES, Display, MeshView, Shot
from floatscope.gl.language.library import built_ins
from floatscope.selftest import cases, samples
from floatscope.selftest.cases import Case
from floatscope.selftest.computing import EDGES
from floatscope.selftest.known import Known

ESSENTIAL, KERNELS, CHOICES, OTHER_BACK_END = range(4)

# In place of defaults that change nothing, take long, or leave a result to rounding.
USUAL = {
    "scale": {"factor": -3.5, "offset": 7},
    "exposure": {"stops": 1.5},
    "expression": {"formula": "sqrt(v) + log(v) * x - y / (v + 30.0)"},
    "crop": {"column": 7, "row": 3, "width": 100, "height": 190},
    "select": {"first": 1, "last": 9, "step": 4},
    "rotate": {"angle": 31},
    "rolling_ball": {"radius": 12},
    "paint": {"range": "-99,99", "opacity": 0.8},
    "paint_labels": {"under_range": "-9,9"},
    "clahe": {"low": -127, "high": 128},
    "notch": {"spots": "[(0.03,0.05)]"},
    "flatten": {"order": 3},
    "contours": {"interval": 4, "base": 0.5 + 2**-17},
}
_WIDE = [{"size": 101}]
# Values that select a stand-in, or another way through a kernel.
FURTHER = {
    "gaussian": [{"sigma": 1}, {"sigma": 9}],
    "unsharp": [{"sigma": 1}],
    "deconvolve": [{"sigma": 1, "num_iter": 3}, {"psf": "kernel", "num_iter": 3, "method": "fft"}],
    **{name: [{"mask": "mask"}] for name in ("flatten", "align_rows")},
    "gradient": [{"sigma": 4}],
    "median": [{"size": size} for size in (5, 9, 19)],
    **dict.fromkeys(("box", "local_std", "erode", "dilate", "opening", "closing", "tophat"), _WIDE),
    "local_relief": [{"radius": 50}],
    "nlm": [{"patch_size": 3, "patch_distance": 6}, {"patch_size": 7, "patch_distance": 2}],
    "bilateral": [{"sigma_spatial": 3.5}],
    "sky_view": [{"radius": 45, "directions": 7}],
    "openness": [{"radius": 45, "directions": 7}],
    "bin": [{"factor": 5}],
    "resize": [{"scale": 0.3}, {"scale": 1.7}],
    "rotate": [{"angle": 90}],
    "power": [{"exponent": 0.5}, {"exponent": -1}],
    "layer_difference": [{"reference": 3}],
}
# Stages with specialised kernels. Those are slow to compile, so long tables are cut short.
SPECIALISED = {
    **{name: [{}] for name in ("hillshade", "slope", "aspect", "curvature", "laplacian")},
    "align": [{}, {"interpolation": "cubic"}],
    # A GPU's transforms in shared memory.
    "spectrum": [{"window": "hann"}],
    "bandpass": [{}],
    "convolve": [{"method": "fft"}],
    "median": [{"size": 3}, {"size": 5}],
    "sky_view": [{"directions": 12, "radius": 5}],
    "openness": [{"directions": 5, "radius": 4}],
    **{name: [{}] for name in ("clahe", "mstp", "shadow", "arrows", "distance", "split", "paint_labels")},
    "contours": [{}, {"antialias": True, "width": 2}],
    "local_dominance": [{"min_rad": 2, "max_rad": 4, "angular_res": 45}],
    "lic": [{"steps": 3}],
    **{name: [{"interpolation": "cubic"}] for name in ("resize", "rotate")},
}
_LINKS = {
    "other": "second",
    "red": "second",
    "green": "source",
    "blue": "second",
    "under": "second",
    "v": "second",
    "kernel": "kernel",
}


def known(expected, tolerance, undecided=False, base=0.0):
    places = np.flatnonzero(np.broadcast_to(undecided, np.shape(expected))).astype(np.int32)
    return Known.of(np.asarray(expected), float(tolerance), places, base)


def chain(subject, rank, *steps, sample="image", **settings):
    """Each step is a stage's name and values. The tolerance is the largest that the stages' tests have."""
    values, listed = samples.raster(sample), []
    for name, given in steps:
        parameters = settled(name, values, USUAL.get(name, {}) | given)
        stage = built_ins()[name]
        links = {port: _LINKS[port] for port in _LINKS if port in stage.ports}
        links |= {port: parameters.pop(port) for port in stage.ports if port in given}
        others = {
            port: samples.raster(sample if label == "source" else label) for port, label in links.items()
        }
        values = REFERENCES[name](values, **parameters, **others).astype(values.dtype)
        listed.append({"stage": name, "values": parameters, "links": links})
    notes = [
        *([sample] if sample == "fine detail" else []),
        *(["in tiles"] if settings.get("tile") else []),
        *(["specialised"] if settings.get("specialised") else []),
        *(["as in a window"] if settings.get("interactive") else []),
        *(["other back end"] if settings.get("backend") else []),
    ]
    title = "; ".join([" ".join(spec(name, USUAL.get(name, {}) | given) for name, given in steps), *notes])
    tolerance = max(bound(name) or 1e-4 * given.get("antialias", 0) for name, given in steps) * np.ptp(
        values[np.isfinite(values)].astype(float)
    )
    at_north = steps[-1][0] == "aspect" and abs(values - 180) > 179.99  # 0° and 360° are neighbours
    case = Case(title, subject, rank, sample=sample, steps=listed, **settings)
    return case, known(values, tolerance, at_north, 1e9 if sample == "fine detail" else 0.0)


def stage_cases(name, stage):
    stacked = stage.takes_stack and name != "expression"
    sample = {"clahe": "levels", "split": "discs", "align": "drifting"}.get(
        name, "stack" if stacked else "image"
    )

    def one(rank, given, **settings):
        return chain(name, rank, (name, given), sample=sample, **settings)

    yield one(ESSENTIAL, {})
    yield from (one(KERNELS, given) for given in FURTHER.get(name, ()))
    for given in SPECIALISED.get(name, ()):
        yield one(KERNELS, given, specialised=True)
        yield one(CHOICES, given, specialised=True, interactive=True)
        yield one(OTHER_BACK_END, given, specialised=True, backend="other")
    for parameter in stage.parameters.values():  # each is compiled in
        choices = (False, True) if parameter.kind == "bool" else parameter.choices or ()
        yield from (one(CHOICES, {parameter.name: value}) for value in choices if value != parameter.default)
    yield one(OTHER_BACK_END, {}, backend="other")


def engine_cases():
    blur = ("gaussian", {"sigma": 3})
    yield chain("tiling", ESSENTIAL, blur, ("median", {}), tile=64)
    yield chain("tiling", KERNELS, ("rotate", {}), tile=64)
    yield chain("tiling", KERNELS, ("layer_gaussian", {}), sample="stack", tile=16)
    yield chain("chains", ESSENTIAL, blur, ("scale", {}), ("difference", {}), ("asinh", {"scale": 9}))
    yield chain("chains", KERNELS, blur, sample="fine detail")
    yield chain("chains", KERNELS, ("log", {}), ("scale", {}))


def statistics_cases():
    image = samples.raster("image")
    finite = image[np.isfinite(image)].astype(float)
    close = 1e-6 * finite.std()
    counts = [finite.size, np.isnan(image).sum(), np.isinf(image).sum(), finite.min(), finite.max()]
    figures = [
        ("counts and extremes", "counts", {}, counts, 0),
        ("mean and deviation", "moments", {}, [finite.mean(), finite.std()], close),
        ("percentiles", "range", {"range": "2%,97.3%"}, np.percentile(finite, [2, 97.3]), close),
        ("zscale", "range", {"range": "zscale"}, visualization.ZScaleInterval().get_limits(finite), close),
        ("histogram", "histogram", {}, np.histogram(finite, EDGES)[0], 0),
    ]
    for (title, kind, options, expected, tolerance), tile in itertools.product(figures, (None, 64)):
        case = Case(
            title + "; in tiles" * bool(tile), "statistics", ESSENTIAL, kind, options=options, tile=tile
        )
        yield case, known(expected, tolerance)


def tones(values, stretch, low, high):
    if stretch == "equalize":
        finite = np.isfinite(values)
        ranks = np.zeros(values.shape)
        ranks[finite] = (stats.rankdata(values[finite]) - 1) / (finite.sum() - 1)
        return ranks
    curve = {
        "linear": visualization.LinearStretch(),
        "log": visualization.LogStretch(),
        "sqrt": visualization.SqrtStretch(),
        "asinh": visualization.AsinhStretch(),
        "gamma": visualization.PowerStretch(1 / Display().gamma),
        "srgb": lambda t: REFERENCES["srgb"](t, decode=False),
    }[stretch]
    return curve(np.nan_to_num(np.clip((values.astype(float) - low) / (high - low), 0, 1)))


def picture(title, rank, sample, colours, holes, **options):
    """`colours` are from 0 to 1. A picture may be off by one step of 8 bits."""
    values, top = np.atleast_3d(samples.raster(sample)), 2 ** options.get("bits", 8) - 1
    pixels = np.dstack([np.minimum(colours, 1), np.ones(holes.shape)])
    for channel in np.moveaxis(values, 2, 0):
        pixels[channel == np.inf] = np.array([*bytes.fromhex(MARKS["+inf"][1:]), 255]) / 255
        pixels[channel == -np.inf] = np.array([*bytes.fromhex(MARKS["−inf"][1:]), 255]) / 255
    pixels[holes] = np.array([*bytes.fromhex(Display().nodata[1:]), 0]) / 255
    case = Case(title, "colours", rank, "picture", sample, options=options)
    return case, known(top * pixels, 1 if top == 255 else 8)


def colour_cases():
    image, colour, ends = samples.raster("image"), samples.raster("colour"), {"range": "-12,14"}

    def mapped(rank, name, stretch, bits=8):
        table, places = colormaps[name](np.arange(256))[:, :3], 255 * tones(image, stretch, -12, 14)
        colours = np.dstack([np.interp(places, np.arange(256), column) for column in table.T])
        options = {
            "colormap": name,
            "stretch": stretch,
            "bits": bits,
            **({} if stretch == "equalize" else ends),
        }
        return picture(f"{name}, {stretch}, {bits} bits", rank, "image", colours, np.isnan(image), **options)

    yield mapped(ESSENTIAL, "viridis", "linear")
    yield mapped(KERNELS, "magma", "linear", 16)
    yield from (mapped(KERNELS, "gray", stretch) for stretch in STRETCHES if stretch not in ("sky", "labels"))
    plain, holes = tones(colour, "linear", -12, 14), np.isnan(colour)
    yield picture("true colour", KERNELS, "colour", plain, holes.any(2), **ends)
    mixed = (plain * ~holes) @ np.array([(1, 0, 1), (0, 1, 0), (0, 1, 1)])
    tints = ["#ff00ff", "#00ff00", "#00ffff"]
    yield picture("composite", KERNELS, "colour", mixed, holes.all(2), tints=tints, **ends)


def mesh_cases():
    views = {
        "turned": {"size": 128, "spin": 20, "turn": -35, "tilt": 50},
        "from within": {"size": 72, "turn": 10, "perspective": 100, "distance": 0.1},
    }
    for name, view in views.items():
        expected, clear, shifts = cast(Shot.of(samples.mesh(), MeshView(**view)))
        for output, backend in itertools.product(
            OUTPUTS if name == "turned" else ["depth"], ("compute", "fragment")
        ):
            undecided = ~clear | (shifts.get(output, 0) > 1e-3)  # on an edge, or on a face seen edge-on
            # The hardware interpolates between corners that it has rounded. At the near plane 1/w is 250
            # times that of a triangle's far end, and float32's rounding of it grows by as much.
            tolerance = 2e-3 if backend == "fragment" else 2e-4 if "perspective" in view else 2e-5
            rank = ESSENTIAL if output == "height" else KERNELS
            title = f"mesh {output}, {name}; {'compute' if backend == 'compute' else 'hardware'} rasteriser"
            case = Case(
                title, "meshes", rank, sample="mesh", options=view | {"output": output}, backend=backend
            )
            yield (
                case,
                known(
                    expected[output], tolerance, undecided[..., None] if output == "normals" else undecided
                ),
            )


def every_case():
    """The subjects that take longest to compile come first, so that the processes end together."""
    stages = sorted(built_ins().items(), key=lambda item: -len(item[1].passes))
    parts = [*itertools.starmap(stage_cases, stages), engine_cases(), colour_cases()]
    figures = list(statistics_cases())
    again = [
        (replace(case, title=f"{case.title}; other back end", rank=OTHER_BACK_END, backend="other"), values)
        for case, values in figures
        if not case.tile
    ]
    return [*mesh_cases(), *figures, *again, *itertools.chain(*parts)]


if __name__ == "__main__":
    cases.save(every_case())
