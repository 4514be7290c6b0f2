"""Holes survive on a driver whose arithmetic neither keeps nor makes NaN, which GLSL allows.

That driver is simulated. On the device a hole is stored as 4e-37, which moves and choices keep, but
which arithmetic and comparisons take for 0. Only the functions for a float's bits know it as NaN. To them,
and to the host, a NaN from arithmetic or from a clear is 0.
"""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import floatscope
from floatscope.gl.device import pool, programs, triangles
from floatscope.run import headless
from floatscope.selftest import cases, computing

HOLE = 0x03123457
_HEAD = f"""
bool nan_(uint b) {{ return (b & 0x7fffffffu) > 0x7f800000u; }}
uint shown_(float x) {{ uint b = floatBitsToUint(x); return b == {HOLE}u ? 0x7fc00000u : nan_(b) ? 0u : b; }}
int signed_(float x) {{ return int(shown_(x)); }}
float hidden_(uint b) {{ return uintBitsToFloat(nan_(b) ? {HOLE}u : b); }}
float hidden_(int b) {{ return hidden_(uint(b)); }}
"""
_VECTORS = ("uvec shown_ vec", "ivec signed_ vec", "vec hidden_ uvec", "vec hidden_ ivec")
for (result, name, given), n in itertools.product(map(str.split, _VECTORS), (2, 3, 4)):
    parts = ", ".join(f"{name}(x[{i}])" for i in range(n))
    _HEAD += f"{result}{n} {name}({given}{n} x) {{ return {result}{n}({parts}); }}\n"
_HEAD += """
#define floatBitsToUint shown_
#define floatBitsToInt signed_
#define uintBitsToFloat hidden_
#define intBitsToFloat hidden_
#define isnan(x) false
"""


@pytest.fixture(scope="module", autouse=True)
def careless_driver():
    honest, write, read = programs.source_text, pool.Pool.write, pool.Pool.read

    def source_text(code):
        version, *rest = honest(code).split("\n")
        kept = (line for line in rest if not line.startswith("#define FS_KEEPS_NAN"))  # also on NVIDIA
        return "\n".join([version, _HEAD, *kept])

    def hide(self, texture, left, top, layer, values):
        if values.dtype.kind == "f":
            values = np.array(values, np.float32)
            values.view(np.uint32)[np.isnan(values)] = HOLE
        write(self, texture, left, top, layer, values)

    def show(self, texture, left, top, layer, into):
        if into.dtype.kind != "f":
            return read(self, texture, left, top, layer, into)
        found = np.empty(into.shape, np.float32)
        read(self, texture, left, top, layer, found)
        into[...] = np.select([found.view(np.uint32) == HOLE, np.isnan(found)], [np.nan, 0], found)
        return None

    with pytest.MonkeyPatch.context() as patch:
        for module in (programs, triangles):
            patch.setattr(module, "source_text", source_text)
        patch.setattr(pool.Pool, "write", hide)
        patch.setattr(pool.Pool, "read", show)
        patch.setattr(headless, "_threads", {})  # an engine of its own, since engines keep their programs
        yield
        headless._close()


VALUES = np.array([[np.nan, -2, 0, 0.5, 3, np.inf, -np.inf]], np.float32)
V, W = np.meshgrid(VALUES, VALUES)


def test_the_simulated_driver_loses_nan():
    assert np.isnan(floatscope.process(VALUES, "float process(ivec2 p) { return at(p); }")[0, 0])
    stage = "uniform float k = 2.0;\nfloat process(ivec2 p) { precise float v = k * at(p) + 1.0; return v; }"
    assert floatscope.process(VALUES, stage)[0, 0] == 1


CASES = {case.title: (case, known) for case, known in cases.load()}
FURTHER = ("gaussian:sigma=1", "difference:absolute=True", "blend:mode=screen", "blend:mode=subtract")


@pytest.mark.parametrize("title", [*(title for title, (case, _) in CASES.items() if not case.rank), *FURTHER])
def test_the_self_tests_cases(title):
    case, known = CASES[title]
    assert known.fault_of(computing.result(case)) == ""


@pytest.mark.parametrize(
    "title",
    ["gaussian", "gaussian:sigma=1", "nlm", "nlm:patch_size=7,patch_distance=2", "laplacian; specialised"],
)
def test_short_cuts_for_pixels_without_holes(title, as_on_a_gpu):
    case, known = CASES[title]
    assert known.fault_of(computing.result(replace(case, backend="compute"))) == ""


@pytest.mark.parametrize(
    "formula",
    [
        "v + w + 1",
        "-(v - w) * 2",
        "v * w + v / w",
        "sqrt(v) + log(w) * 3",
        "abs(v) + exp(-w) + floor(v)",
        "arctan(v) + tanh(w) + cbrt(v)",
        "asin(v / 4) + 1",
        "acos(v / 4) + 1",
        "3 ** v + 1",
        "where(v < 1, 5, 7) + (w >= v) + 2 * (v == w) + 4 * (v != 0)",
        "where(isnan(v), 1, v + 1) + (-1 < w < 1)",
        "where(w > 0, nan, v) + 1",
    ],
)
def test_formulas(formula):
    names = vars(np) | {"v": V.astype(float), "w": W.astype(float)}
    with np.errstate(all="ignore"):
        expected = eval(formula.replace("-1 < w < 1", "(-1 < w) & (w < 1)"), names)  # noqa: S307
    second = {"second": W} if "w" in formula.replace("where", "") else {}
    stage = f"expression:formula=({formula}),keep_holes=false" + ",other=second" * bool(second)
    np.testing.assert_allclose(floatscope.process(V, stage, **second), expected, rtol=1e-5)


def test_bands_and_float64_inputs():
    with np.errstate(all="ignore"):
        index = floatscope.process(np.stack([V, W]), "expression:formula=(b2 - b1) / (b2 + b1)")
        np.testing.assert_allclose(index, (W - V) / (W + V), rtol=1e-6)
        fine, other = 1e9 + V.astype(float) / 64, 1e9 + 1 + W.astype(float) / 32  # on offsets of their own
        apart = floatscope.process(fine, "difference:other=second", second=other)
        np.testing.assert_allclose(apart, fine - other, rtol=1e-6)
