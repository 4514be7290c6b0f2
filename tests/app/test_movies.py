"""Animations and movies. OpenCV and Pillow read them back, and plain exports say what they must show."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageSequence
from rasters import terrain

import floatscope
from floatscope.cli import main
from floatscope.data.dataset import from_array
from floatscope.exports import files
from floatscope.gl import Axis, CancelledError, Settings
from floatscope.recipe import animation, compose, dumps, load_recipe, loads, rewiring
from floatscope.run import headless

HILLS = terrain((48, 64))
RAMP = np.tile(np.linspace(0, 1, 64, dtype="f4"), (48, 1))
SUN = {"animate": "hillshade.azimuth=0:270", "frames": 4}


def frames_of(path):
    """As (frame, row, column, RGB), with the frames a second."""
    if path.suffix == ".gif":
        with Image.open(path) as image:
            read = [
                (np.asarray(one.convert("RGB")), one.info["duration"])
                for one in ImageSequence.Iterator(image)
            ]
        return np.array([one for one, _ in read], int), 1000 / np.mean([ms for _, ms in read])
    capture, frames = cv2.VideoCapture(str(path)), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame[..., ::-1])
    return np.array(frames, int), capture.get(cv2.CAP_PROP_FPS)


def still(folder, data, *stages, **options):
    floatscope.export(data, folder / "still.png", *stages, **options)
    with Image.open(folder / "still.png") as image:
        return np.asarray(image.convert("RGB")).astype(int)


@pytest.mark.parametrize(("suffix", "error"), [(".gif", 1), (".mp4", 5), (".webm", 5)])
def test_each_frame_is_the_picture_at_its_value(suffix, error, tmp_path):
    look = {"range": (0, 1), "output_size": 256}
    floatscope.export(
        HILLS, movie := tmp_path / f"sun{suffix}", "gaussian", "hillshade", fps=12.5, **SUN, **look
    )
    frames, rate = frames_of(movie)
    expected = [
        still(tmp_path, HILLS, "gaussian", f"hillshade:azimuth={to}", **look) for to in (0, 90, 180, 270)
    ]
    assert (frames.shape, rate) == ((4, 192, 256, 3), 12.5)
    assert np.abs(frames - expected).mean(axis=(1, 2, 3)).max() < error
    floatscope.export(HILLS, again := tmp_path / "again.gif", recipe=movie)
    assert np.abs(frames_of(again)[0] - expected).mean() < 1


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (33, 64)])
def test_odd_sizes(shape, tmp_path):
    stack = np.array([0, 0.5, 1])[:, None, None] * np.ones(shape, "f4")
    for suffix in (".gif", ".webm", ".mp4"):
        with pytest.warns(match="even sides") if suffix == ".mp4" else np.errstate():
            floatscope.export(stack, tmp_path / f"a{suffix}", colormap="gray", range="minmax")
        frames, rate = frames_of(tmp_path / f"a{suffix}")
        sides = [side + side % 2 * (suffix == ".mp4") for side in shape]
        assert (frames.shape, rate) == ((3, *sides, 3), 10)
        assert_allclose(frames.mean(axis=(1, 2, 3)), [0, 128, 255], atol=3)


def test_an_animation_has_one_range(tmp_path):
    options = {"animate": "scale.offset=0:3", "frames": 4, "colormap": "gray", "range": "minmax"}
    floatscope.export(RAMP, tmp_path / "a.gif", "scale", **options)
    expected = 255 * (RAMP + np.arange(4)[:, None, None]) / 4
    assert_allclose(frames_of(tmp_path / "a.gif")[0][..., 0], expected, atol=0.6)


def test_rebased_values_keep_their_detail(tmp_path):
    options = {"animate": "clamp.max=1000000000.5:1000000001", "frames": 2, "range": "minmax"}
    floatscope.export(
        RAMP.astype("f8") + 1e9, tmp_path / "a.gif", "clamp:min=1e9", colormap="gray", **options
    )
    assert_allclose(frames_of(tmp_path / "a.gif")[0][..., 0], [255 * RAMP.clip(0, 0.5), 255 * RAMP], atol=0.6)


def test_equalised_frames_share_one_histogram(tmp_path):
    options = {"colormap": "gray", "range": "minmax", "stretch": "equalize"}
    floatscope.export(RAMP**2, tmp_path / "a.gif", "scale", animate="scale.offset=0:2", frames=2, **options)
    assert_allclose(frames_of(tmp_path / "a.gif")[0].mean(axis=(1, 2, 3)), [64, 191], atol=2)


def test_paint_has_one_range_too(tmp_path):
    stages = "scale", "paint:range=minmax,colormap=gray"
    floatscope.export(RAMP, tmp_path / "a.gif", *stages, animate="scale.factor=1:2", frames=2)
    assert_allclose(frames_of(tmp_path / "a.gif")[0][..., 0], [127.5 * RAMP, 255 * RAMP], atol=0.6)
    floatscope.export(RAMP, tmp_path / "a.gif", stages[1], animate="paint.range=(0,1):(0,4)", frames=3)
    assert_allclose(frames_of(tmp_path / "a.gif")[0][:, 0, -1, 0], [255, 102, 64], atol=1)


def test_the_camera_turns_as_stills_have_it(tmp_path):
    look = {"output_size": "90x60", "range": "minmax"}
    options = {"surface": "tilt=40", "animate": "surface.azimuth=0:180", "frames": 3}
    floatscope.export(HILLS, tmp_path / "a.png", **options, **look)
    for frame, azimuth in enumerate((0, 90, 180)):
        with Image.open(tmp_path / f"a_00{frame}.png") as image:
            expected = still(tmp_path, HILLS, surface=f"tilt=40,azimuth={azimuth}", **look)
            assert_array_equal(image.convert("RGB"), expected)


def test_a_mesh_spins_as_stills_have_it(tmp_path):
    (mesh := tmp_path / "a.obj").write_text("v 0 0 5\nv 8 0 5\nv 0 8 9\nf 1 2 3\n")
    look = {"colormap": "gray", "range": (5, 9)}
    floatscope.export(mesh, tmp_path / "a.gif", mesh="size=32", animate="mesh.spin=0:90", frames=2, **look)
    expected = [still(tmp_path, mesh, mesh=f"size=32,spin={spin}", **look) for spin in (0, 90)]
    assert_array_equal(frames_of(tmp_path / "a.gif")[0], expected)
    with pytest.raises(floatscope.FloatscopeError, match="this is a raster"):
        floatscope.export(np.stack([RAMP, RAMP]), tmp_path / "a.gif", animate="mesh.spin=0:90")


def test_pictures_of_changing_size_are_fitted_into_one(tmp_path):
    options = {"animate": "rotate.angle=0:90", "frames": 2, "colormap": "gray", "range": (-1, 0)}
    floatscope.export(RAMP, tmp_path / "a.gif", "rotate", **options)
    white = frames_of(tmp_path / "a.gif")[0][..., 0] == 255
    assert white.shape == (2, 64, 64)
    assert white[0, 8:56].all() & white[1, :, 8:56].all() & (white.sum() == 2 * RAMP.size)


def test_one_axis_of_several_is_played_and_stamped(tmp_path, monkeypatch):
    written, draw = [], ImageDraw.ImageDraw.text
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda *given: (written.append(given[2]), draw(*given)))
    stack = from_array(np.arange(6, dtype="f4").reshape(3, 2, 1, 1) * np.ones((90, 200), "f4"))
    axes = Axis("time", 3, labels=("2019", "2020", "2021")), Axis("z", 2, 2.5e-7, "m")
    stack = replace(stack, header=replace(stack.header, stack=axes))
    floatscope.export(
        stack, tmp_path / "a.gif", animate="time", layer=1, stamp=True, colormap="gray", range=(0, 5)
    )
    frames = frames_of(tmp_path / "a.gif")[0][..., 0]
    assert frames[:, -1, -1].tolist() == [51, 153, 255]
    assert written == [f"{year}, z = 250 nm" for year in axes[0].labels]
    assert frames[2, :30].min() < 120


def test_steps_before_the_animated_one_run_once_and_the_cache_stays_small(tmp_path):
    reads, plain = [], from_array(HILLS)
    counted = replace(plain, read=lambda *region: (reads.append(region), plain.read(*region))[1])
    recipe = compose("relief", [], animate=["hillshade.azimuth=0:360"], frames=40)
    with headless.processor(Settings()) as processor:
        files.export(processor, counted, recipe, tmp_path / "a.gif", files.ExportOptions())
        assert processor.thread.call(lambda engine: sum(iter(engine.cache.evict, False))) <= 3
    assert len(reads) <= 2  # once for its encoding


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak memory as Linux reports it.")
@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_memory_does_not_grow_with_the_frames(suffix, tmp_path):
    program = f"""
import resource, numpy as np, floatscope
for frames in (80, 260):
    floatscope.export(np.eye(4, dtype="f4"), "a{suffix}", "scale", animate="scale.factor=1:2", frames=frames,
                      output_size=300)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, check=True)
    few, many = map(int, done.stdout.split())
    assert many - few < 20_000  # KiB; the further frames are 63,000


@pytest.mark.parametrize("suffix", [".gif", ".mp4", ".webm"])
def test_a_cancel_leaves_the_earlier_file(suffix, tmp_path):
    def cancel(share):
        if share > 0.7:
            raise CancelledError("Cancelled.")

    (movie := tmp_path / f"a{suffix}").write_text("old")
    recipe = compose(None, ["hillshade"], animate=[SUN["animate"]], frames=30)
    with headless.processor(Settings()) as processor, pytest.raises(CancelledError):
        files.export(processor, from_array(HILLS), recipe, movie, files.ExportOptions(), cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_track_follows_its_step_and_is_stored():
    recipe = compose(
        None, ["gaussian", "median", "gaussian"], animate=["3.sigma=1:2", "median.size=3:9"], frames=5
    )
    assert [animation.at_frame(recipe, n).steps[1].value("size") for n in range(5)] == [3, 5, 7, 7, 9]
    moved = loads(dumps(type(recipe)(rewiring.moved(recipe.steps, 2, 0), playback=recipe.playback)))
    assert [step.value("sigma") for step in animation.at_frame(moved, 1).steps[:2]] == [
        1.25,
        recipe.steps[0].value("sigma"),
    ]
    assert animation.caption(moved, 1) == "sigma = 1.25 px, size = 5 px"
    assert "animation" not in dumps(compose(dumps(moved), [], animate=["none"], fps=None)).replace(
        "[animation]\nfps", ""
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--animate hillshade.azimut=0:9 -o a.mp4", "Did you mean 'azimuth'"),
        ("--animate sun.azimuth=0:9 -o a.mp4", "Unknown step 'sun'"),
        ("--animate blend.mode=0:9 -o a.mp4", "is not a number"),
        ("--animate hillshade.azimuth=9 -o a.mp4", "FROM:TO"),
        ("--animate hillshade.altitude=0:900 -o a.mp4", "out of range"),
        ("--animate 3.azimuth=0:9 --frames 1000000000 -o a.mp4", "from 2 to 100000"),
        ("--animate 3.azimuth=0:9 --fps 0 -o a.mp4", "fps"),
        ("--animate 3.azimuth=0:9 --fps 60 -o a.gif", "at most 50"),
        ("--animate 3.azimuth=0:9 --output-size 20000 -o a.webm", "at most 8,192"),
        ("--animate 3.azimuth=0:9 -o a.npy", "not a file of values"),
        ("--frames 9 -o a.gif", "needs something to play"),
        ("--sweep 3.azimuth=0:9:1000 -o a.png", "from 2 to 100"),
        ("--sweep 3.azimuth=0:9:30 --sweep 1.sigma=1:2:30 -o a.png", "at most 400 cells"),
        ("--sweep 3.azimuth=0:9:3 -o a.mp4", "does not apply to a movie"),
        ("--dpi 2400 --figure-width 900 -o a.pdf", "The limit is 10,000"),
        ("--figure -o a.jpg", "must end in .pdf, .svg or .png"),
    ],
)
def test_one_message_comes_before_the_file_is_even_opened(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["render", "absent.tif", "-r", "relief", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("name", "library"), [("a.mp4", "av"), ("a.pdf", "matplotlib"), ("a.png", "matplotlib")]
)
def test_a_missing_extra_gives_its_install_command(name, library, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(floatscope.FloatscopeError, match=f"pip install {library}`"):
        floatscope.export(tmp_path / "absent.tif", tmp_path / name, title="A title")


def test_a_movie_carries_a_long_recipe(tmp_path):
    stage = "// µ\n" * 20_000 + "uniform float k = 1.0;\nfloat process(ivec2 p) { return k * at(p); }\n"
    (tmp_path / "my.glsl").write_text(stage, encoding="utf-8")
    for suffix in (".gif", ".mp4", ".webm"):
        floatscope.export(RAMP, tmp_path / f"a{suffix}", tmp_path / "my.glsl", animate="my.k=0:1", frames=2)
        assert load_recipe(tmp_path / f"a{suffix}").steps[0].stage.text == stage


def test_a_gifs_colour_bar_has_the_colours_that_its_frame_lacks(tmp_path):
    noise = np.random.default_rng(0).random((200, 200), np.float32)
    stack, look = np.stack([0.7 + 0.3 * noise, noise]), {"range": (0, 1), "colour_bar": True}
    floatscope.export(stack, tmp_path / "a.gif", **look)
    assert np.abs(frames_of(tmp_path / "a.gif")[0][0] - still(tmp_path, stack, layer=0, **look)).max() <= 4


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 3),
        ({"animate": "time"}, 3),
        ({"animate": "layers"}, 6),
        ({"animate": "channel"}, 2),
        ({"colormap": "gray"}, 6),
    ],
)
def test_channels_play_together_unless_something_else_is_chosen(tmp_path, options, count):
    values = np.random.default_rng(0).random((3, 2, 8, 8), "f4")
    tifffile.imwrite(tmp_path / "a.ome.tif", values, metadata={"axes": "TCYX"})
    floatscope.export(tmp_path / "a.ome.tif", tmp_path / "a.gif", **options)
    with Image.open(tmp_path / "a.gif") as movie:
        assert movie.n_frames == count
