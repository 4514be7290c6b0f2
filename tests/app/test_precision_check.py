"""The check for digits that are lost in float32, and the manual's remedy."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from rasters import terrain
from scipy import ndimage

import floatscope
from floatscope.bench import rasters
from floatscope.cli import main
from floatscope.gl import library, precision_check

MANUAL = (Path(__file__).parents[2] / "docs" / "workbench.md").read_text(encoding="utf-8")
STEEP, REMEDIED = re.findall(r"```glsl\n(.*?)```", MANUAL, re.DOTALL)
MOMENTS = """// pass moments: 4
vec2 moments(ivec2 p) {
    vec2 s = vec2(0.0);
    for (int k = 0; k < 81; ++k) { float v = at(p + ivec2(k % 9, k / 9) - 4); s += vec2(v, v * v); }
    return s / 81.0;
}
// pass variance: 0
float variance(ivec2 p) { return moments_at(p).y - moments_at(p).x * moments_at(p).x; }
"""
TEXTBOOK = MOMENTS + "float process(ivec2 p) { return variance_at(p); }"


@pytest.fixture
def check(tmp_path, capsys):
    def run(stage, data=None):
        if isinstance(data, np.ndarray):
            np.save(tmp_path / "data.npy", data)
            data = tmp_path / "data.npy"
        status = main(["stages", str(stage), "--check-precision", *([str(data)] if data else [])])
        return status, "".join(capsys.readouterr()).strip()

    return run


def guided(values, r=8, eps=0.01):
    def mean(image):
        return ndimage.uniform_filter(image, 2 * r + 1)

    centred = values.astype(float) - values.mean(dtype=float)
    variance = mean(centred**2) - mean(centred) ** 2
    a = variance / (variance + eps)
    return values + (mean(a) - 1) * centred + mean((1 - a) * mean(centred))


def test_a_textbook_variance_fails_in_the_pass_that_cancels(check):
    status, said = check(TEXTBOOK)
    assert status == 1
    assert "It first shows in the pass 'variance'" in said


def test_it_passes_on_data_where_nothing_cancels(check):
    assert check(TEXTBOOK, terrain((60, 70)) - 300) == (0, precision_check.PASSED)


def test_a_root_of_a_variance_that_rounding_makes_negative(check):
    root = "float process(ivec2 p) { return variance_at(p) < 0.0 ? NO_DATA : sqrt(variance_at(p)); }"
    status, said = check(MOMENTS + root)
    assert status == 1
    assert "pixels have data" in said


def test_float64_that_is_rounded_on_its_way_in(check):
    data, copy = terrain((20, 30)).astype(float) + 1e9, "float process(ivec2 p) { return at(p); }"
    assert "// offset:" in check(copy, data)[1]
    assert check(f"// offset: keeps\n{copy}", data) == (0, precision_check.PASSED)


def test_the_remedied_guided_filter_is_right_to_the_last_digit(check):
    values = rasters.terrain(96)[0] + 2700
    error = np.abs(floatscope.process(values, REMEDIED) - guided(values)).max()
    assert error <= np.spacing(values.max())
    assert check(REMEDIED) == (0, precision_check.PASSED)


def test_both_guided_filters_on_the_lidar_terrain(check, shared_data):
    dem = shared_data / "dem_lidar_1m_lzw.tif"
    status, said = check(shared_data.parent / "faults" / "guided.glsl", dem)
    assert status == 1
    assert 0.1 < float(re.search(r"vary by ([\d.]+)", said)[1]) < 0.4  # it is off by 0.19
    assert check(REMEDIED, dem) == (0, precision_check.PASSED)
    values = np.asarray(floatscope.load(dem))
    assert np.abs(floatscope.process(values, REMEDIED) - guided(values)).max() <= np.spacing(values.max())


@pytest.mark.parametrize("name", [name for name in library.names() if name not in ("combine", "convolve")])
def test_no_built_in_stage_fails(name, check):
    layers = 3 if library.built_in(name).takes_stack else 1
    values = rasters.terrain(48, layers, holes=True).squeeze() + 2700
    assert check(name + ":v=source" * (name in ("arrows", "lic")), values) == (0, precision_check.PASSED)


@pytest.mark.parametrize(
    "formula", ["log(v)", "v**3", "v >= 3", "floor(v)", "1/v", "sqrt(v)", "v % 2", "sin(v)"]
)
def test_a_stage_that_a_shift_rightly_changes_passes(formula, check):
    counts = np.random.default_rng(0).poisson(3, (40, 40)).astype("f4")  # many lie on a threshold, or at 0
    for values in (counts, terrain((40, 40))):
        assert check(f"expression:formula={formula}", values) == (0, precision_check.PASSED)


def test_it_needs_a_stage(capsys):
    assert main(["stages", "--check-precision", "gaussian"]) == 2
    assert "needs a stage before it" in capsys.readouterr().err


def test_the_manuals_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("steep.glsl").write_text(STEEP)
    floatscope.export(values := terrain((30, 40)), "dem.tif")
    for line in re.findall(r"(?m)^floatscope ((?:render|stages) .*)", MANUAL):
        assert main(shlex.split(line, comments=True)) == 0, line
    assert "This is debug(rise), and not the result." in capsys.readouterr().err
    across, down = np.diff(values, axis=1)[:-1], np.diff(values, axis=0)[:, :-1]
    steep = np.asarray(floatscope.load("steep.tif"))[:-1, :-1]
    np.testing.assert_allclose(steep, np.degrees(np.arctan(np.hypot(across, down))), atol=0.01)
    with pytest.warns(RuntimeWarning, match="not the result"):
        replayed = floatscope.process(values, recipe="rise.tif")
    np.testing.assert_array_equal(replayed[:-1, :-1, 0], across)
