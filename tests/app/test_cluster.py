"""Dask arrays, and `render` on a two-process cluster on loopback."""

import os
import signal
from pathlib import Path

import dask.array
import numpy as np
import pytest
from PIL import Image
from rasters import assert_close, terrain, with_holes

import floatscope
from floatscope.cli import main
from floatscope.gl.codegen.dispatch import Dispatch
from floatscope.run.cluster import files

VALUES = with_holes(terrain((150, 170)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("in.npy", VALUES)


def test_a_dask_array_gives_a_lazy_one_with_the_same_numbers(client):
    where = "float process(ivec2 p) { return at(p) + float(p.x + p.y) / float(image_size.x); }"
    lazy = floatscope.process(
        dask.array.from_array(VALUES, (64, 7 * 9)), where, recipe="relief", pixel_size=2
    )
    assert isinstance(lazy, dask.array.Array)
    assert_close(
        client.compute(lazy).result(), floatscope.process(VALUES, where, recipe="relief", pixel_size=2)
    )


@pytest.mark.parametrize(
    ("values", "chunks", "stage", "options"),
    [
        (terrain((2, 5, 20, 30)), (1, 2, 9, 30), "project:mode=mean", {}),
        (terrain((5, 20, 30)), (2, 20, 16), "gaussian:sigma=9", {"layer": 3}),
        (terrain((20, 30, 3)), (8, 8, 1), "gaussian", {"colour": True}),
        (1e9 + terrain((20, 30)).astype(float), 16, "gaussian", {}),
        (np.arange(600, dtype="u2").reshape(20, 30), 16, "scale:factor=2", {}),
    ],
)
def test_stacks_colour_and_other_types(values, chunks, stage, options):
    expected = floatscope.process(values, stage, **options)
    lazy = floatscope.process(dask.array.from_array(values, chunks), stage, **options)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_close(lazy.compute(), expected)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("threshold", "threshold: Give level"),
        ("threshold:method=otsu", "threshold: Give level in numbers"),
        ("label", "whole image"),
        ("float process(ivec2 p) { return input_max; }", "whole image"),
    ],
)
def test_a_stage_that_needs_the_whole_array_is_refused_by_name(stage, message):
    with pytest.raises(floatscope.FloatscopeError, match=message):
        floatscope.process(dask.array.from_array(VALUES, 64), stage)


def test_render_spreads_files_and_lists_failures(client, capsys):
    np.save("other.npy", -VALUES)
    Path("bad.npy").write_bytes(b"")
    words = ["render", "in.npy", "bad.npy", "other.npy", "-o", "out/{stem}.npy", "-s", "hillshade"]
    assert main([*words, "--scheduler", client.scheduler.address]) == 1
    assert "bad.npy" in capsys.readouterr().err
    np.testing.assert_array_equal(np.load("out/other.npy"), floatscope.process(-VALUES, "hillshade"))
    assert main([*words, "--scheduler", client.scheduler.address]) == 1
    assert capsys.readouterr().err.count("This file exists") == 2


def test_render_spreads_tiles_and_keeps_ranges_and_statistics_global(client):
    Path("centred.glsl").write_text("float process(ivec2 p) { return at(p) - input_mean; }")
    words = ["render", "in.npy", "-r", "relief", "-s", "centred.glsl", "--tile", "64", "-o"]
    assert main([*words, "local.png"]) == 0
    assert main([*words, "spread.png", "--scheduler", client.scheduler.address]) == 0
    np.testing.assert_array_equal(np.asarray(Image.open("spread.png")), np.asarray(Image.open("local.png")))


@pytest.mark.parametrize("files", [["in.npy"], ["in.npy", "other.npy"]])
def test_objects_are_the_same_on_a_cluster(client, files):
    np.save("other.npy", -VALUES)
    for name, more in (("local", []), ("spread", ["--scheduler", client.scheduler.address])):
        words = ["-s", "threshold:method=otsu", "-s", "label", "--tile", "64", "--table", f"{name}.csv"]
        assert main(["render", *files, *words, "-o", f"{name}/{{stem}}.npy", *more]) == 0
    assert Path("spread.csv").read_text() == Path("local.csv").read_text()
    np.testing.assert_array_equal(np.load("spread/in.npy"), np.load("local/in.npy"))


def test_a_worker_killed_midway_changes_nothing(client, monkeypatch):
    victim, fetch, fetched = next(iter(client.run(os.getpid).values())), files.result_of, []

    def fetch_and_kill(future):
        fetched.append(future.key)
        if len(fetched) == 8:
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
        return fetch(future)

    monkeypatch.setattr(files, "result_of", fetch_and_kill)
    words = ["render", "in.npy", "-r", "relief", "--tile", "32", "-o", "out.npy"]
    assert main([*words, "--scheduler", client.scheduler.address]) == 0
    assert len(fetched) > 8
    assert victim not in client.run(os.getpid, on_error="ignore").values()
    np.testing.assert_array_equal(np.load("out.npy"), floatscope.process(VALUES, recipe="relief"))


def test_workers_compute_a_composite_too(client, monkeypatch):
    np.save("stack.npy", np.stack([VALUES, -VALUES, VALUES[::-1]]))
    tints = '[display]\ncomposite = [{ colour = "#ff0000" }, { colour = "#00ff00" }, { colour = "#0000ff" }]'
    words = ["render", "stack.npy", "-r", f"version = 1\n{tints}\n", "-s", "gaussian", "--tile", "64", "-o"]
    assert main([*words, "local.png"]) == 0
    monkeypatch.setattr(Dispatch, "run", lambda *_: pytest.fail("A stage ran in this process."))
    assert main([*words, "spread.png", "--scheduler", client.scheduler.address]) == 0
    np.testing.assert_array_equal(np.asarray(Image.open("spread.png")), np.asarray(Image.open("local.png")))


def test_what_workers_lose_in_an_upload_is_told(client, capsys):
    noise = np.random.default_rng(0).normal(size=VALUES.shape)
    np.save("wide.npy", np.where(np.arange(170) < 100, 1e9 + noise, noise))
    words = ["render", "wide.npy", "-s", "gaussian", "-o", "out.npy", "--tile", "64"]
    assert main([*words, "--scheduler", client.scheduler.address]) == 0
    assert "float32 cannot hold all of these values" in capsys.readouterr().err
