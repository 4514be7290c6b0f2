import pytest

from floatscope.cli import main
from floatscope.gl.runtime import halo_check


@pytest.fixture
def check(tmp_path, capsys):
    def run(source, values=""):
        (tmp_path / "mine.glsl").write_text(source)
        status = main(["stages", f"{tmp_path}/mine.glsl:{values}", "--check-halo"])
        return status, "".join(capsys.readouterr()).strip()

    return run


def test_it_says_how_far_the_reads_go(check):
    source = """// halo: 3
    uniform int reach = 3;
    float beside(ivec2 q) { return at(q + ivec2(reach, -1)); }
    float process(ivec2 p) { return at(p) + 0.0 * beside(p); }"""
    assert check(source) == (0, halo_check.PASSED)
    status, said = check(source, "reach=4")
    assert status == 1
    assert "'process' reads up to 4, 1 pixels away, but its halo is 3, 3" in said


def test_each_pass_has_its_own_halo(check):
    status, said = check("""#include <sampling.glsl>
    // pass rows: 1, 0
    // halo: 0, 2
    vec2 rows(ivec2 p) { return vec2(bicubic(vec2(p) + vec2(0.5, 0.0))); }
    vec3 process(ivec2 p) { return rows_at(p + ivec2(0, 2)).xxy; }""")
    assert status == 1
    assert "'rows' reads up to 2, 0 pixels away" in said
    assert "'process'" not in said


def test_a_read_that_depends_on_the_data_and_a_formula(check):
    source = """// halo: 1
    // repeat: 2
    #define shift 1 // formula
    float process(ivec2 p) { return at(p + ivec2(0, missing(at(p)) ? shift : 0)); }"""
    assert check(source)[0] == 0
    assert "0, 6 pixels away" in check(source, "shift=2*3")[1]


def test_reads_along_the_stack(check):
    source = "// layers: 1\nfloat process(ivec2 p) { return at(p, max(layer - 2, 0)); }"
    assert "reads up to 2 layers away, but declares 1" in check(source)[1]


@pytest.mark.parametrize("name", ["gaussian", "median", "sky_view", "layer_gaussian"])
def test_built_in_stages_pass(name, capsys):
    assert main(["stages", name, "--check-halo"]) == 0
    assert halo_check.PASSED in capsys.readouterr().out


def test_a_run_is_checked_by_its_tiles(check):
    source = """// halo: 3, 0
    // run process: 2, 2
    uniform int reach = 3;
    float[4] process_run(ivec2 p) { return at_run(p + ivec2(reach, 0)); }"""
    assert check(source) == (0, halo_check.PASSED)
    status, said = check(source, "reach=5")
    assert status == 1
    assert "beyond its halo" in said
