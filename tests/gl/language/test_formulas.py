"""Formulas as people write them who know NumPy, and as they were stored by people who know GLSL."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

import floatscope
from floatscope import FloatscopeError

COPY = Path(__file__).parents[2] / "app/stored/af00510/copies/my_expression.glsl"
VALUES = np.array([[-7, -2.5, -1, 0, 0.3, 1, 2, 6, 212]] * 2, "f4")
Y, X = np.indices(VALUES.shape)
STACK = np.arange(5 * 2 * 9, dtype="f4").reshape(5, 2, 9) + 1
LAYER = np.arange(5)[:, None, None]


def run(data, formula, *after, stage="expression", **options):
    return floatscope.process(data, f'{stage}:formula="{formula}"', *after, **options)


def as_python(formula):
    with np.errstate(all="ignore"):
        value = eval(formula, vars(np) | {"np": np, "v": VALUES.astype(float), "x": X, "y": Y})  # noqa: S307
    return np.broadcast_to(value, VALUES.shape).astype(float)


@pytest.mark.parametrize(
    "formula",
    [
        "5/9*(v-32)",
        "3000000000*v + 100000*100000 + 1_000",
        "power(v, 1/3)",
        "-v**2 + v**3 - 2**-1",
        "2**3**2 * v**-2",
        "v**v + 10**50/10**49",
        "hypot(v, x)*pi + hypot(1e30, 1e30*v)/1e30",
        "v % 3 + 10*(v % -2) + (x*1e6) % 7",
        "v // 2 + v // -0.75 + -7//2",
        "v--1 + 1/2",
        "x < 5",
        "(v > 0)*v + (x < 5)/2",
        "((v > 0) & (x < 7)) | ~(y == 0)",
        "np.where(v > 0, 1, 3)/2 + where(x, v, np.nan)",
        "np.clip(v, -1, 1/2) + maximum(v, 0) + np.minimum(1, 2)/4 + fmax(sqrt(v), 1)",
        "arctan2(v, x - 3) + np.arctan(v) + deg2rad(v)",
        "arcsin(v/256) + np.square(v) + cbrt(v) + np.e",
        "log1p(v*1e-9) * 1e9 + expm1(v*1e-9) * 1e9",
        "np.mod(v, 4) + fmod(v, 4) + np.round(v) + logical_and(v > 0, x < 7)",
    ],
)
def test_it_gives_numpys_answer(formula, backend):
    np.testing.assert_allclose(run(VALUES, formula, backend=backend), as_python(formula), 3e-6, 1e-6)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("0 < v <= 2", (VALUES > 0) & (VALUES <= 2)),
        (
            "v if v > 0 and not x == 6 or y == 1 else 1/4",
            np.where((VALUES > 0) & (X != 6) | (Y == 1), VALUES, 0.25),
        ),
        ("(p.x - 4) % 3 + (p.x - 4) // 3", (X - 4) % 3 + (X - 4) // 3),
        ("int(5/9*100) + p.x*1000000000", 55 + X * 1e9),
    ],
)
def test_pythons_own_syntax(formula, expected):
    np.testing.assert_allclose(run(VALUES, formula), expected, 1e-6)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("at(p, 2) + at(p, 7/2) + v", STACK[2] + STACK[3] + STACK),
        ("v - at(p, layer_count/2)", STACK - STACK[2]),
        ("at(p, max(layer - 1, 0)) + at(p, layer/2)", STACK[[0, 0, 1, 2, 3]] + STACK[[0, 0, 1, 1, 2]]),
        ("at(p + ivec2(1, 0))", STACK[..., [*range(1, 9), 8]]),
        ("at(p/2) + at(ivec2(p.x/3*3, p.y))", STACK[:, Y // 2, X // 2] + STACK[:, Y, X // 3 * 3]),
        ("v*float((p.x/2 ^ p.y) & 1 << 0) + 010 + 0x10", STACK * ((X // 2 ^ Y) & 1) + 24),
        ("v*float[](1.0, 2.0, 3.0)[p.x % 3] + float(7u/2u)", STACK * (X % 3 + 1) + 3),
        ("any(not(lessThan(p, ivec2(3)))) ? v : vec2(v, 1).y", np.where(X >= 3, STACK, 1)),
        (
            "at(p, (layer - 1) % layer_count) + at(p, 2**(layer//2))",
            np.roll(STACK, 1, 0) + STACK[[1, 1, 2, 2, 4]],
        ),
    ],
)
def test_indices_stay_whole(formula, expected):
    np.testing.assert_array_equal(run(STACK, formula), expected)


@pytest.mark.parametrize(
    ("formula", "expected", "said"),
    [
        ("v + layer/2", LAYER / 2, "column 10: .*keeps the fraction"),
        ("v + p.x/image_size.x", X / 9, "keeps the fraction"),
        ("v + float(p.x/2)", X // 2, "drops the remainder"),
        ("v + (p.x/2 + p.y) % 2", (X // 2 + Y) % 2, "drops the remainder"),
    ],
)
def test_a_division_that_can_be_read_both_ways_gets_a_note(formula, expected, said):
    with pytest.warns(RuntimeWarning, match=said):
        np.testing.assert_allclose(run(STACK, formula), STACK + expected, 1e-6)


def test_a_stored_copy_of_the_stage_follows():
    formula = "5/9*hypot(v, 2)**2*pi"
    np.testing.assert_allclose(run(VALUES, formula, stage=COPY), as_python(formula), 1e-5)


@pytest.mark.parametrize(
    ("body", "formula", "expected"),
    [
        ("return formula * at(p);", "1/2", VALUES / 2),
        ("float gain = formula; return gain * at(p);", "1/2 + 2**2", VALUES * 4.5),
        ("return at(p + ivec2(formula, 0));", "3/2", VALUES[:, [*range(1, 9), 8]]),
        ("float a[formula]; return float(a.length());", "N % 3 + 4/2", 4),
        ("float pi = 3.0; return formula;", "hypot(pi, 1/2)", 3.5),
        ("return formula;", "APPLY(+, 2.0)", 4),
    ],
)
def test_a_macro_of_the_users_own(body, formula, expected, tmp_path):
    (tmp_path / "own.glsl").write_text(f"""#define formula 1 // formula
        #define APPLY(op, a) (a op a)
        const int N = 5;
        float hypot(float a, float b) {{ return a + b; }}
        float process(ivec2 p) {{ {body} }}""")
    np.testing.assert_array_equal(run(VALUES, formula, stage=tmp_path / "own.glsl"), expected)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("1e39 * v / 1e38", r"column 1: float32 cannot hold 1e\+39, so it may count as infinite"),
        ("v * 10**-50", "cannot hold 1e-50, so it may count as 0"),
        ("6.6e-34 * 6.6e-34 * v / 1e-30", "cannot hold 4.36e-67"),
        ("v * (3.086e24)**2", r"cannot hold 9.52e\+48"),
    ],
)
def test_a_constant_beyond_float32_gets_a_note(formula, said):
    with pytest.warns(RuntimeWarning, match=said):
        run(VALUES, formula)


def test_whole_constants_are_combined_before_float32_limits_them():
    np.testing.assert_allclose(run(VALUES, "10**40 / 10**38 * v"), 100 * VALUES, 1e-6)


def test_a_macro_whose_use_is_unclear_stays_glsl_and_says_so(tmp_path):
    (tmp_path / "own.glsl").write_text("""#define formula 1 // formula
        float process(ivec2 p) { float n = 0.0; for (int i = 0; i < formula; ++i) n += 1.0; return n; }""")
    with pytest.warns(RuntimeWarning, match="drops the remainder"):
        np.testing.assert_array_equal(run(VALUES, "7/2", stage=tmp_path / "own.glsl"), 3)


def test_a_macro_in_a_shader_with_its_own_main(tmp_path):
    (tmp_path / "own.glsl").write_text("""#define formula v // formula
        uniform sampler2D image; in vec2 uv; out float result;
        float raised(float a) { return a; }
        void main() { float v = raised(texture(image, uv).r); result = formula; }""")
    np.testing.assert_allclose(run(VALUES, "1/2*v**3", stage=tmp_path / "own.glsl"), VALUES**3 / 2, 1e-6)


def test_a_shader_with_a_formula_keeps_the_contents_of_its_buffers():
    shader = """#define formula 1/2 // formula
        readonly buffer Given { float gain; }; out float result;
        void main() { result = gain * formula; }"""
    for gain in (3, 5):
        done = floatscope.submit(VALUES, shader, buffers={"gain": gain}).result()
        np.testing.assert_array_equal(done.values, gain / 2)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("v + * 2", r"formula 'v \+ \* 2', column 5: Expected a value"),
        ("2 v", "column 3: Expected an operator"),
        ("v + sqrt(v", "column 9: This bracket"),
        ("v^2", r"column 2: Write a power with \*\*"),
        ("v + layr", "column 5: Unknown name 'layr'. Did you mean 'layer'"),
        ("v + sine(v)", r"expression: formula 'v \+ sine\(v\)', column 5: .*sine"),
        ("v + sin(v, 2)", "column 5: .*sin"),
        ("vec2(v) + vec3(v)", r"expression: formula 'vec2\(v\) \+ vec3\(v\)'"),
        ("(" * 5000 + "v" + ")" * 5000, "nests too deeply"),
        ("0<(" * 40 + "v" + ")<1" * 40, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_an_error_names_its_place_in_the_formula(formula, message):
    with pytest.raises(FloatscopeError, match=message) as refusal:
        run(VALUES, formula)
    assert ".glsl" not in str(refusal.value)


def channels(path, values, names, axes="CYX"):
    tifffile.imwrite(
        path, values, ome=True, photometric="minisblack", metadata={"axes": axes, "Channel": {"Name": names}}
    )
    return path


@pytest.mark.parametrize("stage", ["expression", COPY], ids=["built in", "copy"])
def test_bands_win_over_our_shorthands_beside_other_bands(stage, tmp_path):
    wind = channels(tmp_path / "wind.ome.tif", STACK, ["u", "v", "x", "t", "z"])
    u, v, x, t, z = STACK
    np.testing.assert_allclose(run(wind, "sqrt(u*u+v*v)", stage=stage), np.hypot(u, v), 1e-6)
    np.testing.assert_array_equal(run(wind, "x + t*z + y", stage=stage), x + t * z + Y)


def test_a_shorthand_that_may_be_a_band_is_pointed_out(tmp_path):
    filters = channels(tmp_path / "filters.ome.tif", STACK[:2], ["B", "V"])
    np.testing.assert_array_equal(run(filters, "B - V"), STACK[0] - STACK[1])
    for formula, expected in (("2*v", 2 * STACK[:2]), ("v - B", STACK[:2] - STACK[0])):
        with pytest.warns(RuntimeWarning, match="For the band 'V', write b2"):
            np.testing.assert_array_equal(run(filters, formula), expected)


@pytest.mark.parametrize("axes", ["ZCYX", "CZYX", "TZCYX", "TCZYX"])
@pytest.mark.parametrize("options", [{}, {"tile": 16, "gpu_memory": "16M"}], ids=["whole", "tiled"])
def test_a_hyperstacks_bands_are_its_channels(axes, options, tmp_path):
    shape = [{"T": 3, "Z": 4, "C": 2, "Y": 20, "X": 33}[axis] for axis in axes]
    values = np.random.default_rng(0).uniform(1, 2, shape).astype("f4")
    path = channels(tmp_path / "cells.ome.tif", values, ["DAPI", "GFP"], axes)
    dapi, gfp = np.moveaxis(values, axes.index("C"), 0)
    for formula in ("b2/b1", "GFP/DAPI"):
        np.testing.assert_allclose(run(path, formula, **options), gfp / dapi, 1e-6)
    np.testing.assert_allclose(
        run(path, "b2/b1", layer=2, **options), (gfp / dapi).reshape(-1, 20, 33)[2], 1e-6
    )
    # The next step works along z again.
    deepest = (gfp / dapi).max(axes.replace("C", "").index("Z"))
    np.testing.assert_allclose(run(path, "GFP/DAPI", "project:mode=max", **options), deepest, 1e-6)
    relative = values / np.expand_dims(dapi, axes.index("C"))
    np.testing.assert_allclose(
        run(path, "v/DAPI", "project:mode=max", **options), relative.max(axes.index("Z")), 1e-6
    )
    np.testing.assert_allclose(run(path, "v/DAPI", layer=5, **options), relative.reshape(-1, 20, 33)[5], 1e-6)


def test_a_formula_that_counts_along_z_cannot_read_channels_too(tmp_path):
    values = STACK[:4].reshape(2, 2, 2, 9)
    path = channels(tmp_path / "cells.ome.tif", values, ["DAPI", "GFP"], "ZCYX")
    with pytest.raises(FloatscopeError, match="works along 'z'"):
        run(path, "GFP * layer")
    with pytest.warns(RuntimeWarning, match="count along 'z'"):
        np.testing.assert_array_equal(run(path, "at(p, 1) - b1"), values[1] - values[0])
