"""Stage files as people write them, and as they get them wrong."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasters import assert_close, terrain

import floatscope
from floatscope import FloatscopeError
from floatscope.gl.device.programs import explain
from floatscope.gl.language import parser
from floatscope.gl.language.expression import Expression
from floatscope.gl.language.text import Line

CONTRAST = """// Local contrast: how far a pixel stands above its four neighbours.
// halo: reach
uniform float gain = 2.0; // min=0.1 max=50 log "Strength of the effect"
uniform int reach = 1;    // min=1 max=16 unit=px

float process(ivec2 p) {
    float around = at(p + ivec2(reach, 0)) + at(p - ivec2(reach, 0))
                 + at(p + ivec2(0, reach)) + at(p - ivec2(0, reach));
    return gain * (at(p) - 0.25 * around);
}
"""
COPY = "float process(ivec2 p) { return at(p); }\n"
VALUES = terrain((33, 45)) - 300


@pytest.mark.parametrize(
    "saved",
    [
        CONTRAST.encode(),
        ("#version 330 core\n// Kontrast für µm\n" + CONTRAST).replace("\n", "\r\n").encode("utf-8-sig"),
        (CONTRAST + "/* Größe\n uniform float no; */").encode("cp1252"),
        CONTRAST.replace("2.0", "2.0f").replace("    ", "\t").encode("utf-16"),
    ],
    ids=["plain", "BOM and CRLF", "Windows-1252", "UTF-16"],
)
def test_the_documented_stage(saved, tmp_path, backend):
    (tmp_path / "my edge.glsl").write_bytes(saved)
    padded = np.pad(VALUES.astype(float), 2, "symmetric")
    around = padded[2:-2, 4:] + padded[2:-2, :-4] + padded[4:, 2:-2] + padded[:-4, 2:-2]
    result = floatscope.process(VALUES, f"{tmp_path}/my edge.glsl:gain=3,reach=2", backend=backend, tile=16)
    assert_close(result, 3 * (VALUES - around / 4))


def test_annotations():
    stage = parser.parse(CONTRAST, "contrast")
    gain, reach = stage.parameters.values()
    assert (gain.default, gain.minimum, gain.maximum, gain.log, gain.tooltip) == (
        2,
        0.1,
        50,
        True,
        "Strength of the effect",
    )
    assert (reach.kind, reach.unit, reach.at_level(12, 2), reach.at_level(1, 3)) == ("int", "px", 3, 1)
    assert (stage.kind, stage.summary[:14]) == ("neighbourhood", "Local contrast")


def test_every_kind_of_parameter_reaches_the_shader(tmp_path, backend):
    (tmp_path / "kinds.glsl").write_text("""
        uniform float a = 0.0;
        uniform int b;  // an ordinary remark
        uniform bool c = false;
        uniform int d = 0; // choices=none,some,all
        uniform vec2 e = vec2(0.0);
        uniform vec3 f = vec3(0, 0, 0); // colour
        #define g 0.0 // formula
        float process(ivec2 p) {
            return float[](a, float(b), float(c), float(d == d_all), e.x, e.y, f.r, f.b, g)[p.x];
        }""")
    spec = f"{tmp_path}/kinds.glsl:a=1.5,b=-3,c=yes,d=all,e=(4,5),f=#ff0033,g=max(at(p),2.0)*3.0"
    result = floatscope.process(np.zeros((1, 9), "f4"), spec, backend=backend)
    np.testing.assert_allclose(result[0], [1.5, -3, 1, 1, 4, 5, 1, 0.2, 6], rtol=1e-6)


def test_includes_nest_and_errors_name_their_file_and_line(tmp_path, backend):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/outer.glsl").write_text(
        '#include "inner.glsl"\n#include <maths.glsl>\nfloat outer(float v) { return ln(inner(v)); }'
    )
    (tmp_path / "lib/inner.glsl").write_text("float inner(float v) {\n    return v + 1.0;\n}")
    stage = tmp_path / "stage.glsl"
    stage.write_text(
        '#include "lib/outer.glsl"\n#include "lib/inner.glsl"\n'
        "float process(ivec2 p) { return outer(at(p)); }"
    )
    assert floatscope.process(np.full((1, 1), 9, "f4"), stage, backend=backend) == pytest.approx(np.log(10))
    (tmp_path / "lib/inner.glsl").write_text("float inner(float v) {\n\n    return v + oops;\n}")
    with pytest.raises(FloatscopeError, match=r"inner\.glsl:3: .*oops"):
        floatscope.process(VALUES, "scale", stage, "power", backend=backend)


def test_nvidias_and_amds_messages_are_mapped_too():
    code = [Line("", "engine", 0), Line("", "mine.glsl", 7), Line("", "lib.glsl", 2)]
    log = '0(2) : error C1503: undefined variable "fs1_gian"\n'
    log += "0(2) : warning C7011: cast\nERROR: 0:3: syntax error"
    assert str(explain(log, code)) == 'mine.glsl:7: undefined variable "gian"\nlib.glsl:2: syntax error'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('#include "gone.glsl"', r":1: The include 'gone.glsl' is not"),
        ('\n#include "bad.glsl"', r":2: .*cycle: bad.glsl -> bad.glsl"),
        ("uniform float a = 1.0; // mni=0", r":1: Unknown annotation 'mni'. Did you mean 'min'"),
        ("uniform float a = 9.0; // min=0 max=1", r":1: a=9.0 is out of range"),
        ("uniform float a = 1.0; // min=0 max=2 log", r":1: A log slider"),
        ("uniform mat2 a;", r":1: A parameter is a float"),
        ("uniform float a, b;", r":1: Declare one uniform a line"),
        ("uniform float input = 1.0;", r":1: A parameter cannot be called 'input'"),
        ("uniform int reach;\n// halo: raech", r":2: Unknown name 'raech'. Did you mean 'reach'"),
        ("// halo: __import__('os')", r":1: Unknown function '__import__'"),
        ("// halo: (1).real", r":1: .*not allowed"),
        ("// edge: spiral", r":1: Unknown edge 'spiral'"),
        ("// pass rows: 1", r":1: 'rows' must take one ivec2"),
        ("// halo: -1", r"must be a number that is not negative"),
        ("uniform float t[]; // = [k for k in range(10**9)]", r"cannot be computed"),
        ("uniform vec2 t[]; // = [1, 2]", r"must give vec2 values"),
    ],
)
def test_faults_are_named(text, message, tmp_path):
    (tmp_path / "bad.glsl").write_text(f"{text}\n{COPY}")
    with pytest.raises(FloatscopeError, match=message):
        floatscope.process(VALUES, tmp_path / "bad.glsl")


def test_text_from_elsewhere_includes_only_the_library(tmp_path):
    (tmp_path / "mine.glsl").write_text("")
    for name in (tmp_path / "mine.glsl", "../engine/common.glsl"):
        with pytest.raises(FloatscopeError, match="is not in the library"):
            parser.parse(f'#include "{name}"\n{COPY}', "foreign")


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("return at(p) + at( p );", "per pixel"),
        ("p.x += 1; return at(p);", "global"),
        ("++p; return at(p);", "global"),
        ("{ ivec2 p = ivec2(0); return at(p); }", "global"),
        ("return beside(p);", "global"),
        ("return NEAR(p + 1);", "global"),
        ("float beside = at(p); return beside;", "per pixel"),
        ("float beside = beside(p); return beside;", "global"),
    ],
)
def test_only_a_stage_that_surely_reads_its_own_pixel_counts_as_per_pixel(body, kind):
    before = "#define NEAR(p) at(p)\nfloat beside(ivec2 p) { return at(p + 1); }\n"
    assert parser.parse(f"{before}float process(ivec2 p) {{ {body} }}", "s").kind == kind


PIECES = [
    "min=",
    "max=",
    "slider=",
    "log",
    "odd",
    "unit=",
    "px",
    "choices=",
    "auto=",
    "=",
    '"',
    ",",
    " ",
    "(",
    "[",
    "1",
    "-2.5",
    "a",
    "nan",
    "*",
]


@given(
    st.sampled_from(["float", "int", "bool", "vec2", "vec3"]), st.lists(st.sampled_from(PIECES), max_size=8)
)
def test_any_annotation_parses_or_is_refused_with_its_line(kind, pieces):
    try:
        stage = parser.parse(f"uniform {kind} a; // {''.join(pieces)}\n{COPY}", "s")
    except FloatscopeError as error:
        refusal = str(error)
    else:
        assert all(one.check(one.default) == one.default for one in stage.parameters.values())
        return
    assert refusal.startswith("s.glsl:1: ")


@given(st.integers(-99, 99), st.integers(1, 99), st.floats(-9, 9))
def test_formulas_compute_as_python_does(a, b, c):
    text = "[max(a // b, k % b) + abs(c) ** 0.5 if a < 0 and not k else round(c * k) "
    text += "for k in range(b) if k != 2]"
    expected = [
        max(a // b, k % b) + abs(c) ** 0.5 if a < 0 and not k else round(c * k) for k in range(b) if k != 2
    ]
    assert Expression.parse(text, frozenset("abc"))({"a": a, "b": b, "c": c}) == expected
