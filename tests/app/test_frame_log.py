"""--log-frames without a window, and `bench` on a user's own chain."""

import csv
import json
import time
from pathlib import Path

import numpy as np
import pytest
from rasters import terrain

import floatscope
from floatscope.cli import main
from floatscope.run.frame_times import by_steps


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("floatscope.bench.chain._SECONDS", 0)
    monkeypatch.setattr("floatscope.bench.chain._WARM_UP", 0)
    for name in "ab":
        np.save(f"{name}.npy", terrain((60, 80)))


def rows(name="log.csv"):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_steps_that_share_a_kernel_share_a_sum():
    assert by_steps([((3,), 8), ((0,), 1), ((1, 1), 2), ((0, 1), 4), ((), 16)]) == {(0, 1): 7, (3,): 8}


def test_a_render_logs_a_row_for_each_file():
    start = time.monotonic()
    command = (
        "render a.npy b.npy -s median:name=clean -s median -s median -o {stem}.png --log-frames new/log.csv"
    )
    assert main(command.split()) == 0
    wall, (first, second) = time.monotonic() - start, rows("new/log.csv")
    assert 0 < float(first["time_s"]) < float(second["time_s"]) < wall
    assert float(second["frame_ms"]) <= 1e3 * (float(second["time_s"]) - float(first["time_s"]))
    assert int(first["pixels"]) == 60 * 80
    lines = [line.partition("=")[0] for line in second["steps_ms"].split("; ")]
    assert lines == ["clean", "median #2", "median #3", "(display)"]


def test_a_trace_has_slices_that_do_not_overlap():
    floatscope.export("a.npy", "a.tif", "deconvolve:num_iter=4,name=sharp", log_frames="trace.json")
    events = json.loads(Path("trace.json").read_text())
    tracks = {one["args"]["name"]: one["tid"] for one in events if one["name"] == "thread_name"}
    slices = {
        name: [one for one in events if one["ph"] == "X" and one["tid"] == tid]
        for name, tid in tracks.items()
    }
    (frame,) = slices["frames"]
    assert {"read", "upload"} <= {one["name"] for one in slices["host"]}
    assert [one["name"] for one in slices["device"]].count("sharp") >= 8
    for track in ("host", "device"):
        edges = [time for one in slices[track] for time in (one["ts"], one["ts"] + one["dur"])]
        assert [frame["ts"], *edges, frame["ts"] + frame["dur"]] == sorted(
            [frame["ts"], *edges, frame["ts"] + frame["dur"]]
        )


def test_a_stage_s_name_is_no_formula():
    Path("=cmd.glsl").write_text("float process(ivec2 p) { return at(p); }")
    floatscope.export("a.npy", "a.tif", Path("=cmd.glsl").absolute(), log_frames="log.csv")
    assert not rows()[0]["steps_ms"].startswith("=")
    assert "cmd=" in rows()[0]["steps_ms"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("render a.npy -o out.tif --log-frames data.csv", "is not a frame log"),
        ("render data.csv -o out.tif --log-frames data.csv", "a name of its own"),
        ("render a.npy -o out.csv --log-frames out.csv", "a name of its own"),
        ("render a.npy -o out.tif --log-frames log.txt", "a .csv file, or a .json"),
        ("render a.npy -o out.tif --log-frames a.npy/log.csv", "Cannot write"),
        ("render a.npy -o out.tif --log-frames log.csv --scheduler unused", "cannot go with --scheduler"),
        ("--log-frames data.csv", "is not a frame log"),
        ("bench a.npy", "no stage to time"),
        ("bench a.npy b.npy -s box", "one file"),
        ("bench a.npy -s box --layer 2", "There is no layer 2"),
        ("bench a.npy -s box --size 64", "--size is for generated data"),
        ("bench missing.npy -s box", "missing.npy"),
        ("bench --log-frames log.csv", "your own chain"),
    ],
)
def test_what_is_refused_loses_nothing(command, message, capsys):
    Path("data.csv").write_text("1,2\n3,4\n")
    assert main(command.split()) in (1, 2)
    assert message in capsys.readouterr().err
    assert Path("data.csv").read_text() == "1,2\n3,4\n"
    assert {path.name for path in Path().iterdir()} == {"a.npy", "b.npy", "data.csv"}


def test_bench_times_each_step_of_a_chain_and_its_bandwidth(capsys):
    specs = ["-s", "expression:formula=v+dark,name=sum", "-s", "scale", "-s", "median:size=5"]
    assert main(["bench", "a.npy", *specs, "-i", "dark=b.npy", "--json", "--log-frames", "log.csv"]) == 0
    report, image = json.loads(capsys.readouterr().out), 60 * 80 * 4
    steps = report["steps"]
    assert [(one["step"], one["bytes"]) for one in steps[:2]] == [("sum", 3 * image), ("scale", 2 * image)]
    assert steps[2]["step"] == "median"
    assert report["copy"]["bytes"] == 2 * image
    assert sum(one["share"] for one in steps) == pytest.approx(1)
    for one in steps:
        assert one["gb_per_s"] == pytest.approx(one["bytes"] / one["ms"] / 1e6)
        assert one["of_copy"] == pytest.approx(one["gb_per_s"] / report["copy"]["gb_per_s"])
    assert report["ms"] == pytest.approx(np.median([float(row["frame_ms"]) for row in rows()]), abs=1e-3)
    assert report["first"]["upload_ms"] > 0 == report["streaming_ms"]


def test_bench_counts_every_round_and_prints_a_table(capsys):
    looping = "// rounds\n// repeat: 10\nfloat process(ivec2 p) { return at(p) + float(iteration); }"
    assert main(["bench", "--size", "64", "-s", looping, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"][0]["bytes"] == 10 * 2 * 64 * 64 * 4
    assert main(["bench", "a.npy", "-r", "relief"]) == 0
    names = [line.split("  ")[0] for line in capsys.readouterr().out.splitlines()[4:9]]
    assert names == ["smooth", "sky", "hillshade", "blend", "a copy"]
