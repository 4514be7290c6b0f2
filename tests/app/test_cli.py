import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rasters import assert_close, terrain, with_holes
from systems import OPENGL_41, needs_mesa_settings

import floatscope
from floatscope.cli import main

MAIN = Path(__file__).parents[2] / "main.py"
VALUES = with_holes(terrain((60, 70)))
SOFTWARE_41 = OPENGL_41 | {"LIBGL_ALWAYS_SOFTWARE": "1"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("in.npy", VALUES)


def program(*words, **variables):
    """Runs in a process of its own, with no display unless one is given."""
    environment = {
        name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name
    }
    return subprocess.run(
        [sys.executable, MAIN, *words],
        env=environment | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def test_render_needs_no_display():
    done = program(
        "render",
        "in.npy",
        "-o",
        "out.npy",
        "-s",
        "gaussian:sigma=3",
        "-s",
        "hillshade",
        "--pixel-size",
        "2,3",
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert_close(
        np.load("out.npy"), floatscope.process(VALUES, "gaussian:sigma=3", "hillshade", pixel_size=(2, 3))
    )


def test_render_replaces_a_file_only_when_told(capsys):
    Path("out.png").write_bytes(b"old")
    assert main(["render", "in.npy", "-o", "out.png"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert Path("out.png").read_bytes() == b"old"
    assert (
        main(["render", "in.npy", "-o", "out.png", "--overwrite", "--range", "-5,5", "--nodata", "-3.4e38"])
        == 0
    )
    assert main(["render", "in.npy", "-o", "in.npy", "--overwrite"]) == 1


def test_a_batch_carries_on_past_a_bad_file(capsys):
    Path("bad.npy").write_bytes(b"\x93NUMPY")
    np.save("läst.npy", VALUES + 1)
    assert (
        main(["render", "in.npy", "bad.npy", "läst.npy", "-o", "out/{stem}.npy", "-s", "scale:factor=2"]) == 1
    )
    told = capsys.readouterr().err.splitlines()
    assert "bad.npy" in told[0]
    assert told[1:] == ["floatscope: 1 of 3 files failed."]
    assert sorted(path.name for path in Path("out").iterdir()) == ["in.npy", "läst.npy"]
    np.testing.assert_array_equal(np.load("out/läst.npy"), 2 * (VALUES + 1))


def test_a_terminated_render_leaves_no_file(monkeypatch):
    def terminate(*_):
        assert len(list(Path().iterdir())) == 2  # the unfinished one
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("floatscope.cli.render._advance", terminate)
    assert main(["render", "in.npy", "-o", "out.npy", "-s", "gaussian"]) == 130
    assert [path.name for path in Path().iterdir()] == ["in.npy"]


def test_one_layer_of_a_stack():
    np.save("stack.npy", np.stack([VALUES, -VALUES]))
    assert main(["render", "stack.npy", "-o", "out.npy", "--layer", "1", "-s", "scale"]) == 0
    np.testing.assert_array_equal(np.load("out.npy"), -VALUES)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("render gone.tif -o o.png", 1, "gone.tif"),
        ("gone.tif", 1, "gone.tif: No such file"),
        ("rendr", 2, "Did you mean 'render'"),
        ("render in.npy", 2, "-o/--output"),
        ("render in.npy -o o.xyz", 2, "xyz"),
        ("render in.npy -o o.png --colourmap gray", 2, "Did you mean '--colormap'"),
        ("render in.npy -o o.png -s hilshade", 2, "Did you mean 'hillshade'"),
        ("render in.npy -o o.png -s hillshade:azimuth=400", 2, "from 0 to 360"),
        ("render in.npy -o o.png -s blend:other=nope", 2, "Unknown input 'nope'"),
        ("render in.npy -o o.png -r releif", 2, "Did you mean 'relief'"),
        ("render in.npy -o o.png -r gone.toml", 1, "gone.toml"),
        ("render in.npy -o o.png --colormap virdis", 2, "Did you mean 'viridis'"),
        ("render in.npy -o o.png --range 98%,2%", 2, "must rise"),
        ("render in.npy -o o.png --range 2%,98", 2, "none of"),
        ("render in.npy -o o.png --tile 0", 2, "tile size"),
        ("render in.npy -o o.png --gpu-memory lots", 2, "not a size"),
        ("render in.npy -o o.png --layer 3", 1, "in.npy: There is no layer 3"),
        ("render in.npy x.npy -o o.png", 2, "{stem}"),
        ("render in.npy -o out/", 2, '-o "out/{stem}.tif"'),
        ("render in.npy -o .", 2, ". is a folder"),
        ("stages nothing", 2, "Unknown stage"),
    ],
)
def test_a_failure_is_one_message(words, status, message, capsys):
    assert main(words.split()) == status
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.out, len(printed.err.splitlines())) == ("", 1)
    assert [path.name for path in Path().iterdir()] == ["in.npy"]


def test_info(capsys):
    assert main(["info", "in.npy", "--json"]) == 0
    info = json.loads(capsys.readouterr().out)
    assert (info["shape"], info["invalid"], info["inf"]) == (
        [60, 70],
        np.isnan(VALUES).sum(),
        np.isinf(VALUES).sum(),
    )
    assert main(["info", "in.npy"]) == 0
    assert "60 × 70" in capsys.readouterr().out


def test_a_files_name_cannot_steer_the_terminal(capsys):
    assert main(["info", "\x1b[2Jgone.npy"]) == 1
    assert "\x1b" not in capsys.readouterr().err


def test_stages(capsys):
    assert main(["stages", "--json"]) == 0
    listed = {stage["name"]: stage for stage in json.loads(capsys.readouterr().out)}
    assert [one["name"] for one in listed["sky_view"]["parameters"]] == ["directions", "radius", "min_radius"]
    assert main(["stages", "hillshade"]) == 0
    assert "from 0 to 360" in capsys.readouterr().out


def test_doctor(display):
    done = program("doctor", DISPLAY=os.environ["DISPLAY"])
    assert done.returncode == 0
    assert "works, on " in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="the others always have one")
def test_no_display_is_one_message():
    done = program("in.npy")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "no display" in done.stderr


@needs_mesa_settings
def test_no_usable_opengl_is_one_message(display):
    old = {"MESA_GL_VERSION_OVERRIDE": "3.3", "LIBGL_ALWAYS_SOFTWARE": "1", "DISPLAY": os.environ["DISPLAY"]}
    for words in (["render", "in.npy", "-o", "o.png"], ["in.npy", "--screenshot", "o.png"]):
        done = program(*words, **old)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
        assert "OpenGL 4.1" in done.stderr


@needs_mesa_settings
def test_opengl_41_gives_the_same_picture_and_a_window(display):
    options = ["in.npy", "-r", "relief", "--stretch", "equalize"]
    assert main(["render", *options, "-o", "new.png", "--backend", "compute"]) == 0
    assert program("render", *options, "-o", "old.png", **SOFTWARE_41).returncode == 0
    old, new = (np.asarray(Image.open(name)).astype(int) for name in ("old.png", "new.png"))
    assert np.abs(old - new).max() <= 1
    refused = program("render", *options, "-o", "no.png", "--backend", "compute", **SOFTWARE_41)
    assert "need OpenGL 4.3" in refused.stderr
    shown = program(*options, "--screenshot", "window.png", DISPLAY=os.environ["DISPLAY"], **SOFTWARE_41)
    assert shown.returncode == 0, shown.stderr
    window = np.asarray(Image.open("window.png").convert("RGB"))
    assert (window == (0x6E, 0x4B, 0x32)).all(axis=2).mean() > 0.01  # the holes, enlarged
    assert len(np.unique(window[300:600, 500:900, 0])) > 200
