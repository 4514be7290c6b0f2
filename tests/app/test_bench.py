"""What `floatscope bench` computes and reports. No test depends on how long anything takes."""

import itertools
import json
import sys
from dataclasses import replace

import numpy as np
import pytest

from floatscope.bench import cases, jumps, rasters, scripts, sliders, sweep, sweep_table
from floatscope.cli import main
from floatscope.data.dataset import from_array
from floatscope.gl import SOURCE, Plan, Settings, library
from floatscope.recipe import parse_spec

FIGURES = {"low": 0, "p2": 1, "p50": 5, "p98": 9, "high": 10, "mean": 5, "std": 2, "width": 99, "height": 99}


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(cases, "median_seconds", lambda work, warm=False: (work(), 0.5)[1])
    monkeypatch.setattr(sweep, "_SECONDS", 0)


@pytest.fixture
def plans(monkeypatch):
    """The steps of each plan that is made for a window."""
    made = []

    def plan(sources, steps, *use, **more):
        if use and use[0].interactive:
            made.append(tuple(steps))
        return Plan(sources, steps, *use, **more)

    for module in (cases, sweep):
        monkeypatch.setattr(module, "Plan", plan)
    return made


def every_slider(*names):
    stages = map(library.built_in, names or library.names())
    return [slider for stage in stages for slider in sliders.of_stage(stage, FIGURES, few=False)]


def point(value, work, seconds):
    return sweep.Point(value, work, *[seconds] * 6)


def test_bench_reports_each_case(capsys):
    assert main(["bench", "--size", "96", "--no-sweep", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    assert results[0]["fps"] * results[0]["ms"] == pytest.approx(1000)
    assert {"sky_view", "hillshade + blend", "quantise"} <= results[0]["passes_ms"].keys()
    passes = {row["work"]: row["passes_ms"].keys() for row in results}
    assert {"relief, σ dragged", "label", "the whole object table"} <= passes.keys()
    assert {"sky_view", "hillshade", "quantise"} <= passes["relief, azimuth dragged"]  # none from the cache
    assert "statistics" in passes["threshold by Otsu"]


def test_bench_drags_relief_through_new_values(plans):
    cases.measure(cases.DRAGGED[0], rasters.terrain(96), Settings())
    sigmas = [np.float32(steps[0].value("sigma")) for steps in plans]
    assert len(set(sigmas)) == len(sigmas) > 3
    assert sigmas == pytest.approx([1] * len(sigmas), 0.01)


def test_bench_sweeps_the_stages_that_are_named(capsys, plans):
    assert main(["bench", "--size", "32", "--json", "--stage", "crop", "--stage", "slope"]) == 0
    report = json.loads(capsys.readouterr().out)
    swept = {one["parameter"]: one["points"] for one in report["sliders"]}
    assert (report["results"], list(swept)) == ([], ["column", "row", "width", "height", "z_factor"])
    assert [one["value"] for one in swept["column"]] == [0, 16]  # at 32 nothing is left
    assert all(0 < one["drag_device_ms"] < one["drag_ms"] for points in swept.values() for one in points)
    factors = [steps[0].value("z_factor") for steps in plans if steps[0].stage.name == "slope"]
    dragged = [factor for factor in factors if factor not in [one["value"] for one in swept["z_factor"]]]
    assert len(set(dragged)) == len(dragged) == 2 * len(swept["z_factor"])


def test_the_sweep_gets_through_every_stage(monkeypatch):
    of_stage = sliders.of_stage

    def briefly(*given, few):
        slider = next(of_stage(*given, few=True))
        return [replace(slider, values=slider.values[:1])]

    monkeypatch.setattr(sliders, "of_stage", briefly)
    monkeypatch.setattr(sweep, "_RAMP", 0)
    stages = list(filter(sliders.numeric, library.built_ins().values()))
    swept = list(sweep.sweep(stages, 32, Settings()))
    assert [one.slider.step.stage.name for one in swept if one.points] == [stage.name for stage in stages]


def test_bench_does_not_time_a_wrong_result(tmp_path, capsys):
    stage = tmp_path / "overreach.glsl"
    stage.write_text(
        "// halo: 1\nuniform int far = 9; // min=8 max=9\n"
        "float process(ivec2 p) { return at(p - ivec2(far)); }"
    )
    assert main(["bench", "--size", "32", "--stage", str(stage)]) == 1
    assert "overreach at far=8 gave a wrong result" in capsys.readouterr().err


@pytest.mark.parametrize("words", ["--stage gausian", "--stage laplacian", "--stage box --no-sweep"])
def test_a_sweep_of_nothing_is_refused(words):
    assert main(["bench", *words.split()]) == 2


def test_every_value_and_those_around_it_are_allowed():
    for slider in every_slider():
        assert slider.values[0] < slider.values[-1] >= slider.scale.high or slider.fixed
        for value in slider.values:
            near = list(itertools.islice(sliders.nearby(slider.scale, value), 4))
            for one in (value, *near):
                slider.at(one)
            assert np.diff(np.float32(near)).all()


def test_the_quoted_values_are_swept():
    swept = {
        (one.step.stage.name, *(one.at(value).value(name) for name in list(one.step.stage.parameters)[:2]))
        for one in every_slider("gaussian", "median", "sky_view", "deconvolve")
        for value in one.values
    }
    assert {
        ("gaussian", 64),
        ("median", 7),
        ("median", 31),
        ("sky_view", 32, 100),
        ("deconvolve", 5, 50),
    } <= swept


@pytest.mark.parametrize(
    ("less", "more", "low", "high"),
    [
        ("median:size=5", "median:size=15", 3, 9),
        ("deconvolve:num_iter=10", "deconvolve:num_iter=40", 3, 5),
        ("hillshade:azimuth=10", "hillshade:azimuth=300", 1, 1),
    ],
)
def test_work_follows_neighbourhoods_and_rounds(less, more, low, high):
    source = {SOURCE: from_array(rasters.terrain(256)).source()}
    before, after = (jumps.work(Plan(source, [parse_spec(spec)]).root()) for spec in (less, more))
    assert low <= after / before <= high


@pytest.mark.parametrize(
    ("before", "after", "jumped"),
    [
        (point(5, 25, 0.6), point(7, 49, 13), True),
        (point(5, 25, 13), point(7, 49, 0.6), True),
        (point(5, 25, 1), point(15, 225, 12), False),
        (point(5, 25, 1), point(15, 25, 3), False),  # as for the number of rays
        (point(5, 25, 0.001), point(7, 49, 0.05), False),  # within the noise
    ],
)
def test_jumps_are_marked_and_keep_a_line_of_their_own(before, after, jumped):
    (slider,) = every_slider("median")
    after = sweep.marked(slider, before, after, noise=0.1)
    swept = sweep.Swept(slider, (1, 9, 9), [replace(before, value=3), before, after])
    first, second = sweep_table.lines(swept, compact=True)
    assert "3 to 5" in first
    assert ("! drag, holes, rest" in second) == jumped


def test_a_stream_is_checked_and_counted(qapp, monkeypatch):
    monkeypatch.setattr(scripts, "_WARM_UP", 0)
    monkeypatch.setattr(scripts, "_TIMED", 1.5)
    found = scripts.stream(scripts.craters(rasters.terrain(96)[0]), Settings(), 300)
    assert found.updates >= 300
    assert found.seconds > 0 < found.update_ms
    assert (found.growth_mib is None) == (sys.platform != "linux")
