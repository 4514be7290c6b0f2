"""Every built-in stage against its reference."""

import numpy as np
import pytest
from rasters import ODD_SHAPES, error
from stages.references import REFERENCES
from stages.trials import VARIATIONS, bound, measured, results, sample, spec, wired, worst

import floatscope
from floatscope.gl.language.library import built_in, built_ins

every_stage = pytest.mark.parametrize("name", built_ins())
AROUND = [name for name, stage in built_ins().items() if any(r.around for p in stage.passes for r in p.reads)]
REBASED = [name for name, stage in built_ins().items() if stage.offset != "true" and name != "project"]


def test_every_stage_has_a_reference():
    assert set(REFERENCES) == set(built_ins()) >= set(VARIATIONS)


@every_stage
def test_defaults(name, backend):
    for holes in (False, True):
        assert measured(name, sample(name, (61, 67), holes=holes), backend=backend) <= bound(name)


# Specialised kernels are slow to compile, so long tables are cut short. A stage that is not listed is tried
# with its defaults, unless it has only runs.
SPECIALISED = {
    **{name: [] for name, stage in built_ins().items() if not stage.passes[-1].per_pixel or stage.regrids},
    "median": [{"size": 3}, {"size": 5}, {"size": 7}],
    "sky_view": [{"directions": 12, "radius": 5}],
    "openness": [{"directions": 5, "radius": 4}],
}


@pytest.mark.parametrize(
    ("name", "given"), [(name, given) for name in AROUND for given in SPECIALISED.get(name, [{}])], ids=str
)
def test_specialised_kernels(name, given, backend, specialised):
    for holes in (False, True):  # a tile without holes runs another copy of the kernel
        assert measured(name, sample(name, (61, 67), holes=holes), given, backend=backend) <= bound(name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("median", [{"size": size} for size in (1, 9, 17, 19, 31)]),
        ("gaussian", [{"sigma": sigma} for sigma in (0, 1, 2.2, 9)]),
        ("gradient", [{"sigma": 2}]),
        ("resize", [{"scale": 0.07}, {"scale": 0.2, "interpolation": "cubic"}]),
        ("opening", [{"size": 9}, {"size": 101}]),
        ("sky_view", [{"radius": radius, "directions": 7} for radius in (1, 14, 15, 45)]),
        ("bilateral", [{"sigma_spatial": 1}, {"sigma_spatial": 3.5}]),
        ("nlm", [{"patch_size": 3, "patch_distance": 6}, {"patch_size": 7, "patch_distance": 2}]),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_teams_short_cuts_and_held_pixels(name, values, as_on_a_gpu):
    """Some work groups lie clear of the edges, and some runs clear of the holes."""
    data = sample(name, (200, 131))
    data[140:] = sample(name, (200, 131), holes=True)[140:]
    for given in values:
        assert measured(name, data, given, backend="compute") <= bound(name), given


@every_stage
def test_odd_sizes(name):
    for shape in ODD_SHAPES:
        given = {"factor": min(2, *shape)} if name == "bin" else {}
        assert measured(name, sample(name, shape), given) <= bound(name), shape


@pytest.mark.parametrize(
    ("name", "given"), [(name, given) for name in VARIATIONS for given in VARIATIONS[name]], ids=str
)
def test_variations(name, given):
    assert worst(name, given) <= bound(name)


@every_stage
def test_any_magnitude(name):
    values = sample(name, (61, 67), holes=True)
    largest = np.abs(values[np.isfinite(values)]).max()
    for magnitude in (1e-9, 65535, 1e37):
        scaled = values * np.float32(2.0 ** np.ceil(np.log2(magnitude / float(largest))))
        if name == "slope" and magnitude > 1:  # all within 0.3° of 90°, where a float32 step is 3e-5 of that
            np.testing.assert_allclose(*results(name, scaled), rtol=0, atol=np.spacing(np.float32(90)))
        else:
            assert measured(name, scaled) <= bound(name), magnitude


@every_stage
def test_defaults_from_the_data_leave_no_new_holes(name):
    stage = built_in(name)
    values, (chain, inputs) = sample(name, (61, 67)), wired(name)
    for data in (values * 1e-9, values * 1e15, np.zeros_like(values), np.full_like(values, 7e30)):
        result = floatscope.process(data, chain, inputs=inputs)
        assert name in ("log", "mask", "aspect", "align") or not np.isnan(result).any()
        if stage.offset == "keeps" and name != "set_channel" and not np.ptp(data):
            assert (result == data.flat[0]).all()
    assert np.isnan(floatscope.process(np.full_like(values, np.nan), chain, inputs=inputs)).all()


@pytest.mark.parametrize(
    ("name", "given"),
    [(name, {}) for name in REBASED if name not in ("asinh", "contours")]
    + [("asinh", {"offset": 1e9}), ("contours", {"interval": 0.25, "base": 0.1})]
    + [("project", {"mode": mode}) for mode in ("max", "mean", "std", "median")],
    ids=str,
)
def test_small_detail_on_a_billion(name, given):
    values = 1e9 + np.round(sample(name, (61, 67), holes=True).astype(float) * 2**10) / 2**14
    assert measured(name, values, given) <= bound(name)


@pytest.mark.parametrize(
    "name", ["box", "local_std", "local_relief", "dog", "gradient", "laplacian", "frangi"]
)
def test_a_large_mean_in_float32_costs_no_precision(name):
    values = sample(name, (61, 67), holes=True) + np.float32(1e6)
    actual, expected = results(name, values)
    if name == "box":  # whose result has that mean too
        np.testing.assert_allclose(actual, expected, rtol=0, atol=np.spacing(np.float32(1e6)))
    else:
        assert error(actual, expected) <= bound(name)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("gaussian", {"sigma": 12}),
        ("box", {"size": 41}),
        ("local_std", {"size": 41}),
        ("dog", {"low_sigma": 8, "high_sigma": 12}),
    ],
    ids=str,
)
def test_a_hot_pixel_costs_no_precision(name, given):
    values = sample(name, (97, 131))
    values[40, 60] = 1e7
    assert measured(name, values, given) <= bound(name)


@every_stage
def test_a_stage_describes_itself(name):
    stage = built_in(name)
    assert stage.summary.endswith(".")
    assert len(stage.summary) <= 110
    assert stage.description.splitlines()[-1].startswith("Reference: ")
    assert all(parameter.tooltip for parameter in stage.parameters.values())


@pytest.mark.parametrize("name", ["gaussian", "median", "opening", "nlm"])
def test_channels_are_filtered_one_by_one(name):
    planes = np.stack([sample(name, (61, 67), holes=True) * gain for gain in (1, -2, 3)])
    stage = spec(name, {"h": 2} if name == "nlm" else {})
    coloured = floatscope.process(np.moveaxis(planes, 0, -1), stage, colour=True)
    np.testing.assert_array_equal(np.moveaxis(coloured, -1, 0), floatscope.process(planes, stage))
