"""The picture on screen: previews, refinement, zooming out, and agreement with exports."""

import gc
import re
import threading
import traceback

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtWidgets import QApplication
from rasters import terrain, with_holes

import floatscope
from floatscope.data.dataset import Dataset, from_array
from floatscope.exports import files
from floatscope.gl import Descriptor
from floatscope.gl.device.programs import Program
from floatscope.gl.device.slicing import Slicer
from floatscope.gl.display.settings import Range
from floatscope.gl.settings import Settings
from floatscope.recipe import compose, load_recipe


@pytest.fixture
def slow(monkeypatch):
    """As on a device where nothing but the smallest preview fits into a frame."""
    monkeypatch.setattr("floatscope.gl.live.scheduler.BUDGET", 0)


@pytest.fixture
def user_with(user, qtbot):
    """The same user, at a window with other settings."""
    from floatscope.ui.window import MainWindow

    windows = []

    def make(**settings):
        windows.append(MainWindow(Settings(**settings)))
        windows[-1].resize(1100, 720)
        with qtbot.waitExposed(windows[-1]):
            windows[-1].show()
        return type(user)(windows[-1], qtbot)

    yield make
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def on_screen(user):
    """The visible part of the image at 1:1, and its region."""
    canvas = user.window.canvas
    canvas.actual_size()
    user.until(
        lambda: (
            canvas.frame.exact
            and any(
                p and p.level == 0 and p.exact and p.region.contains(canvas.visible_region())
                for p in (canvas.frame.overview, canvas.frame.detail)
            )
        )
    )
    region = canvas.visible_region()
    corner = canvas.from_image(QPointF(region.left, region.top)).toPoint()
    return user.screen()[corner.y() :, corner.x() :][: region.height, : region.width].astype(int), region


def exported(user, region=None):
    window = user.window
    options = files.ExportOptions(region=region, layer=window.document.layer)
    return files.picture(window.renderer.processor, window.document.dataset, user.recipe, options)[..., :3]


@pytest.mark.parametrize(
    "settings", [{"backend": "compute"}, {"backend": "fragment", "tile": 200}, {"memory": 2**22}]
)
def test_at_actual_size_the_screen_is_the_export(user_with, settings, slow):
    user = user_with(**settings)
    values = terrain((700, 900))
    values[300:330, 400:450] = np.nan
    user.window.opening.show(
        from_array(values), compose(None, ["gaussian:sigma=1", "hillshade"], stretch="sqrt")
    )
    user.settle()
    seen, region = on_screen(user)
    assert 0 < region.area < values.size
    assert np.abs(seen - exported(user, region)).max() <= 1


def test_a_preview_comes_first_and_never_passes_for_exact(user, slow, monkeypatch):
    values, frames, analyses, probes = with_holes(terrain((600, 500))), [], [], []
    renderer = user.window.renderer
    # As the engine gives them: a busy window skips to the newest.
    pass_on = renderer.on_frame
    monkeypatch.setattr(
        renderer,
        "on_frame",
        lambda frame: (frames.append((frame.overview.level, frame.exact)), pass_on(frame)),
    )
    renderer.frame_ready.connect(lambda _: renderer.probe(250, 90))
    renderer.analysed.connect(analyses.append)
    renderer.probed.connect(probes.append)
    user.window.opening.show(from_array(values), load_recipe("relief"))
    user.settle()
    user.until(lambda: probes)
    expected = floatscope.process(values, recipe="relief")
    assert frames[0][0] > 0
    assert {exact for level, exact in frames if level} == {False}
    assert frames[-1] == (0, True)
    assert not analyses[0].exact
    assert analyses[-1].exact
    np.testing.assert_allclose(
        analyses[-1].limits, np.percentile(expected[np.isfinite(expected)], [2, 98]), atol=1e-5
    )
    np.testing.assert_allclose([probe.result[0] for probe in probes], expected[90, 250], atol=1e-5)


def test_stale_requests_are_dropped_and_the_last_one_wins(user, slow):
    user.show(np.ones((600, 600), "f4"), "gaussian", "scale")
    shown = []
    user.window.renderer.frame_ready.connect(
        lambda frame: shown.append(frame.request.steps[1].value("factor"))
    )
    for factor in range(2, 201):
        user.window.document.edit(
            user.recipe.with_step(1, user.recipe.steps[1].with_values({"factor": factor}))
        )
    assert user.gray_at(300, 300) == 200
    assert len(shown) < 100


@pytest.mark.parametrize(("reduction", "sign"), [("max", 1), ("min", -1)])
def test_zoomed_out_every_thin_line_shows(user, reduction, sign):
    values = np.zeros((500, 20_000), np.float32)
    values[:, 0::1111] = sign
    user.show(values, reduction=reduction, range=Range("minmax"))
    row = user.screen()[user.window.canvas.height() // 2, :, 0] == (255 if sign > 0 else 0)
    assert np.count_nonzero(np.diff(row.astype(int), prepend=0) == 1) == 19


def test_zoomed_out_pixels_are_averaged_without_their_holes(user):
    random = np.random.default_rng(0)
    values = np.where(random.random((800, 800)) < 0.2, np.nan, 255 * random.random((800, 800))).astype("f4")
    user.show(values)
    canvas = user.window.canvas
    canvas.zoom_by(0.25 / canvas.zoom)
    corner = canvas.from_image(QPointF(0, 0)).toPoint()
    seen = user.screen()[corner.y() :, corner.x() :, 0][:200, :200]
    np.testing.assert_allclose(seen, np.nanmean(values.reshape(200, 4, 200, 4), axis=(1, 3)), atol=0.6)


def test_a_raster_beyond_the_budget_is_read_by_region_and_zooms_to_exact_pixels(user_with):
    largest = [0]

    def read(layer, rows, columns):
        y, x = np.ogrid[rows, columns]
        largest[0] = max(largest[0], y.size * x.size)
        return ((x * 7 + y * 3) % 256).astype("f4")[..., None]

    user = user_with(memory=2**23)
    user.show(Dataset("large", Descriptor(2500, 3000), read), "scale")
    seen, region = on_screen(user)
    assert largest[0] * 4 <= 2**22
    np.testing.assert_array_equal(
        seen[..., :1], read(0, slice(region.top, region.bottom), slice(region.left, region.right))
    )


def test_a_stacks_range_covers_all_its_layers(user, slow):
    user.show(
        np.arange(6, dtype="f4")[:, None, None] * np.ones((200, 200), "f4"), "gaussian", range=Range("minmax")
    )
    for layer in (0, 2, 5):
        user.window.document.set_layer(layer)
        assert user.gray_at(9, 9) == 51 * layer
        assert exported(user)[9, 9, 0] == 51 * layer


def test_only_recomputation_counts_as_processing(user):
    user.show(terrain((90, 100)), "gaussian", "hillshade")
    canvas = user.window.canvas
    before = canvas.frame
    user.window.document.edit_display(colormap="magma")
    user.settle()
    assert canvas.frame is not before
    assert canvas.frame.computed is before.computed
    user.window.document.set_continuous(True)
    user.until(lambda: canvas.frame.computed.continuous and canvas.frame.exact)
    assert canvas.frame.computed.work.pixels == 9000
    assert {"gaussian", "hillshade"} <= dict(canvas.frame.computed.work.passes).keys()


def test_many_changes_and_files_leave_no_textures_behind(user):
    def churn(rounds):
        for number in rounds:
            user.show(
                terrain((60 + number, 70), seed=number), f"gaussian:sigma={1 + number / 50}", "hillshade"
            )
        gc.collect()
        return user.window.renderer.processor.thread.call(
            lambda engine: (engine.pool.trim(), len(engine.pool))[1]
        )

    before = churn(range(16))
    assert churn(range(16, 40)) <= before


def test_no_python_holds_up_the_engine_while_qt_presents(user):
    callers = []
    user.window.canvas.presented.connect(lambda _: callers.append(traceback.extract_stack()))
    user.window.opening.show(from_array(terrain((40, 50))), compose(None, []))
    user.until(lambda: bool(callers))
    assert not [call.filename for stack in callers for call in stack if call.name == "event"]


def test_on_a_gpu_special_kernels_compile_beside_the_engine(user_with, specialised, monkeypatch):
    """Mesa stands in for a GPU, whose paths these are."""
    monkeypatch.setattr("floatscope.gl.device.context._SOFTWARE", re.compile("no device"))
    threads, attach = [], Program._attach

    def note(program, kind, code):
        if any("fs_slot0_tile" in line.text for line in code):
            threads.append(threading.current_thread().name)
        return attach(program, kind, code)

    monkeypatch.setattr(Program, "_attach", note)
    user, values = user_with(), with_holes(terrain((90, 110)))
    user.show(values, "hillshade")
    engine = user.window.renderer.processor.thread
    keys, run = [], Slicer.run
    monkeypatch.setattr(Slicer, "run", lambda *given: keys.append(given[2]) or run(*given))
    user.window.document.set_continuous(True)
    user.until(lambda: any(key[-1] is True for key in keys))  # the cost key of a specialised kernel
    user.window.document.set_continuous(False)
    user.settle()
    assert [name.partition("_")[0] for name in threads] == ["floatscope-compile"]
    shown = engine.call(lambda engine: user.window.canvas.frame.held.image.read(engine.pool))
    np.testing.assert_allclose(shown[0, :, :, 0], floatscope.process(values, "hillshade"), atol=1e-6)
