"""The self-test: that it covers everything, that its values are the references', and that it finds errors."""

import os
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from stages import known_values
from systems import OPENGL_41, needs_mesa_settings

from floatscope import selftest
from floatscope.cli import main
from floatscope.gl import CancelledError, library
from floatscope.selftest import cases, computing, running, samples

CASES = [case for case, _ in cases.load()]


def test_the_stored_values_are_the_references():
    fresh, advice = known_values.every_case(), "Run: PYTHONPATH=tests python -m stages.known_values"
    assert [case.title for case, _ in fresh] == [case.title for case in CASES], advice
    for (case, known), (stored_case, stored) in zip(fresh, cases.load(), strict=True):
        steps = [
            step | {"values": {name: pytest.approx(value) for name, value in step["values"].items()}}
            for step in case.steps
        ]
        assert replace(case, steps=steps) == stored_case, advice
        assert (known.shape, known.holes, known.base) == (stored.shape, stored.holes, stored.base), advice
        assert known.tolerance == pytest.approx(stored.tolerance, rel=1e-5), advice
        assert known.tolerance or known.bits == stored.bits, advice
        np.testing.assert_array_equal(known.undecided, stored.undecided, advice)
        np.testing.assert_allclose(known.numbers, stored.numbers, 2e-7, known.tolerance / 100, err_msg=advice)


def test_every_stage_is_essential_and_the_values_are_small():
    assert {case.subject for case in CASES if not case.rank} >= set(library.names())
    assert cases.PATH.stat().st_size < 300_000


def dispatches(case):
    with computing.processor_for(case) as processor:
        root = computing.root_of(case, processor)
        tasks = processor.thread.call(lambda engine: engine.tasks(root, root.whole, engine.resolve))
    return [task.runner.kernels for task in tasks if hasattr(task.runner, "kernels")]


@pytest.mark.parametrize("name", library.names())
def test_every_pass_and_every_specialised_kernel_has_a_case(name):
    run, special, tried = set(), set(), set()
    for case in (one for one in CASES if one.subject == name):
        for kernels in dispatches(case):
            own = {one.function.function for one in kernels.general.members if one.stage.name == name}
            run |= own
            special |= own if kernels.specialised else set()
            tried |= own if kernels.specialised and case.specialised else set()
    stage = library.built_in(name)
    shown = {one.picked_on for one in stage.parameters.values()}  # no result depends on those
    spared = shown | ({"process"} if name == "convolve" else set())  # it would only copy
    assert run == {one.function for one in stage.passes if not (one.operation or one.name in spared)}
    assert special == tried


@pytest.mark.parametrize("title", ["gaussian", "median"])
def test_one_wrong_pixel_is_found_wherever_it_is(title):
    case, known = next(one for one in cases.load() if one[0].title == title)
    right = computing.result(case)
    assert known.fault_of(right) == ""
    finite = np.argwhere(np.isfinite(right))
    for place in map(tuple, np.random.default_rng(0).choice(finite, 40)):
        for value in (right[place] + (0.2 if known.tolerance else 1e-5), np.nan, np.inf):
            wrong = right.copy()
            wrong[place] = value
            assert known.fault_of(wrong)
    assert "shape" in known.fault_of(right.T)


def test_the_samples_have_holes_of_every_kind():
    for image in map(samples.raster, ("image", "stack")):
        assert all(test(image).any() for test in (np.isnan, np.isposinf, np.isneginf))


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Has the workers' driver run some Python on each shader's `source`, before it compiles that."""

    def plant(action):
        (tmp_path / "sitecustomize.py").write_text(
            "import os, time\n"
            "from floatscope.gl.device import programs\n"
            "honest = programs.source_text\n"
            "def source_text(code):\n"
            "    source = honest(code)\n"
            f"{textwrap.indent(action, '    ')}\n"
            "    return source\n"
            "programs.source_text = source_text\n"
            "import floatscope.gl.device.triangles as triangles\n"
            "triangles.source_text = source_text\n"
        )
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return plant


def wrong(report):
    return {CASES[index].title for index in report.failed}


def test_planted_errors_are_found_and_nothing_else_is_blamed(driver):
    errors = {
        "12.92 * v": "12.9 * v",  # in srgb
        "log(1001.0)": "log(1100.0)",  # a stretch
        "datum + height": "datum + 1.01 * height",  # both rasterisers
        "return v;\n    return (v > ": "return 0.0;\n    return (v > ",  # threshold fills its holes
    }
    driver("\n".join(f"source = source.replace({old!r}, {new!r})" for old, new in errors.items()))
    report = selftest.run(only=["srgb", "colours", "meshes", "threshold", "flip"])
    assert wrong(report) == {
        *("srgb", "srgb; other back end", "gray, log, 8 bits"),
        *("threshold", "threshold:invert=True", "threshold; other back end"),
        *(f"threshold:method={method}" for method in ("otsu", "li", "triangle")),
        *(f"mesh height, turned; {kind} rasteriser" for kind in ("compute", "hardware")),
    }
    assert not report.passed
    assert "holes or infinities are in the wrong places" in report.text()


def test_an_error_in_one_specialised_kernel_or_in_the_statistics_is_found(driver):
    driver(
        "if 'shared ' in source: source = source.replace('0.125 * v', '0.126 * v')\n"
        "from floatscope.gl.statistics import host\n"
        "host.HostStatistics.histogram = lambda *_: __import__('numpy').zeros(256)"
    )
    found = wrong(selftest.run(only=["laplacian", "statistics"]))
    assert "histogram" in found
    assert "laplacian" not in found
    assert any(title.startswith("laplacian; specialised") for title in found)


def test_a_crash_is_reported_with_its_case_and_the_rest_goes_on(driver):
    driver("if 'decode = bool(true)' in source or 'decode = bool(1)' in source: os._exit(11)")
    report = selftest.run(only=["srgb"])
    assert wrong(report) == {"srgb:decode=True"}
    assert not report.unreached
    assert "crashed, with status 11" in report.text()


def test_a_driver_that_hangs_is_stopped_on_time(driver, monkeypatch):
    monkeypatch.setattr(running, "_HUNG", 0)
    driver("open(os.environ['BEGUN'], 'w').close(); time.sleep(600)")
    begun = Path(os.environ["PYTHONPATH"].split(os.pathsep)[0], "begun")
    monkeypatch.setenv("BEGUN", str(begun))
    clock = running.time.monotonic
    monkeypatch.setattr(
        running, "time", type("Time", (), {"monotonic": lambda: clock() + 60 * begun.exists()})
    )
    report = selftest.run(only=["srgb"])
    assert wrong(report) == {"srgb"}
    assert "no answer in" in report.text()
    assert "Not reached in the time: 2 cases" in report.text()


def test_without_all_essential_cases_it_does_not_pass():
    every = range(len(CASES))
    essential = {index: "" for index in every if not CASES[index].rank}
    assert selftest.Report(every, essential).passed
    essential.popitem()
    assert selftest.Report(every, essential).verdict.startswith("INCOMPLETE")
    assert not selftest.Report(every, essential).passed


def test_it_can_be_cancelled():
    def cancel(share):
        raise CancelledError("Cancelled.")

    with pytest.raises(CancelledError):
        selftest.run(cancel)


@pytest.mark.parametrize(
    "folder", [str(Path.home()), "/srv/secret lab/env", r"C:\Users\secret name\env", r"\\secret\share"]
)
def test_the_report_has_no_private_paths(folder):
    text = selftest.Report(
        [0], {0: repr(OSError(2, "No file", f"{folder}/log.glsl")) + f" {folder}/a/b.py"}
    ).text()
    assert "secret" not in text
    assert str(Path.home()) not in text
    assert "b.py" in text


def test_the_command_and_its_status(driver, monkeypatch, capsys):
    monkeypatch.setattr(selftest, "run", lambda progress: running.run(progress, only=["srgb"]))
    assert main(["doctor", "--self-test"]) == 0
    assert capsys.readouterr().out.startswith("Floatscope self-test. PASSED: 3 cases")
    driver("source = source.replace('1.055', '1.056')")
    assert main(["doctor", "--self-test"]) == 1
    assert "should be" in capsys.readouterr().out


@needs_mesa_settings
def test_without_opengl_it_fails(monkeypatch, capsys):
    monkeypatch.setenv("MESA_GL_VERSION_OVERRIDE", "3.3")
    assert main(["doctor", "--self-test"]) == 1
    assert "FAILED: There is no usable OpenGL" in capsys.readouterr().out


ESSENTIAL = """from floatscope.selftest import cases, computing
for case, known in cases.load():
    if not case.rank and computing.applies(case, False):
        print(case.title, known.fault_of(computing.result(case)), sep="|")"""


@needs_mesa_settings
def test_opengl_41_computes_every_stage():
    """As on a Mac. GLSL 4.10 refuses some of what 4.30 allows."""
    older = os.environ | OPENGL_41
    done = subprocess.run(
        [sys.executable, "-c", ESSENTIAL], env=older, capture_output=True, text=True, check=False
    )
    faults = dict(line.split("|") for line in done.stdout.splitlines())
    assert (done.returncode, set(faults.values())) == (0, {""}), done.stderr
    assert len(faults) > len(library.names())
