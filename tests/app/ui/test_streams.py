"""A script's frames in a window of the same process, and what it gets back."""

import gc
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from rasters import terrain

import floatscope
from floatscope.ui.monitor import state

GRAY = {"colormap": "gray", "range": (0, 255)}


@pytest.fixture
def start(user, qtbot):
    """Gives a script's handle, and the user of its window."""
    opened = []

    def start(data, *stages, **options):
        opened.append(viewer := floatscope.view(data, *stages, block=False, **GRAY, **options))
        watcher = type(user)(viewer._link.window, qtbot)
        watcher.window.measure.measurements.show_pixel_values(False)
        watcher.window.resize(1000, 640)
        watcher.settle()
        return viewer, watcher

    user.window.hide()
    yield start
    for viewer in opened:
        viewer.close()


@pytest.fixture
def streaming():
    """Sends a frame every millisecond, from another thread."""
    stop, threads = threading.Event(), []

    def start(viewer, frame):
        def produce():
            while not stop.wait(0.001):
                viewer.update(frame)

        threads.append(threading.Thread(target=produce))
        threads[-1].start()

    yield start
    stop.set()
    for thread in threads:
        thread.join()


def in_a_thread(work):
    """While this waits, the window cannot run."""
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def test_the_newest_frame_wins_and_the_monitor_counts_the_rest(start, ramp):
    viewer, user = start(ramp)
    assert "received" not in user.window.monitor.chip.caption.figures
    in_a_thread(lambda: [viewer.update(ramp + number) for number in range(1, 51)])
    assert user.gray_at(10, 10) == 70
    viewer.update(ramp)
    assert user.gray_at(10, 10) == 20
    user.click(user.window.monitor.chip)
    user.settle()
    assert user.window.monitor.chip.caption.figures.endswith("51 received, 49 dropped")
    lines = {line.caption: line.figure for line in user.window.monitor.panel.rates.lines}
    assert (lines["Frames received"], lines["Frames dropped"]) == ("51", "49")


def test_a_frame_of_another_shape_type_or_colour(start, ramp):
    viewer, user = start(np.dstack([ramp] * 3), "scale:factor=2", colour=True, pixel_size="3 um")
    for frame in (ramp[:20, :30], np.stack([ramp, ramp]).astype("u1"), ramp.astype("f8")[::-1]):
        viewer.update(frame)
        assert user.gray_at(10, 10) == 40
        assert user.window.document.dataset.header.grid.pixel_size == (3, 3)
        assert_array_equal(viewer.result, floatscope.process(frame, "scale:factor=2"), strict=True)
    for frame, cause in ((ramp[0], "rows and columns"), ([[1], [2, 3]], "not an array"), (None, "numbers")):
        with pytest.raises(floatscope.FloatscopeError, match=cause):
            viewer.update(frame)
    assert user.gray_at(10, 10) == 40


def test_frames_reach_the_window_from_a_gpu(library, start, ramp):
    viewer, user = start(library.put(ramp), "scale:factor=2")
    assert user.gray_at(10, 10) == 40
    frame = library.put(ramp.astype("f8") + 5)
    viewer.update(frame)
    if "jax" not in library.name:
        frame[:] = 0
    assert user.gray_at(10, 10) == 50
    assert user.readout(10, 10) == ("source 25", "result 50")
    viewer.close()
    assert isinstance(viewer.result, library.type)
    assert_array_equal(library.get(viewer.result), 2 * ramp + 10)


def test_the_user_can_measure_and_type_while_frames_keep_coming(start, streaming, ramp):
    viewer, user = start(ramp, "scale:name=gain")
    user.draw("Q", (10, 10), (19, 19))
    streaming(viewer, ramp + 100)
    window = user.window
    user.until(lambda: state.state_of(window).word == state.LIVE)
    region = window.measure.measurements.regions
    user.until(lambda: region.answer[0].result.summary.mean == 129)
    assert user.readout(30, 30) == ("source 160", "result 160")
    user.type(window.source.nodata, "12", enter=False)
    received = window.feed.counts.received
    user.until(lambda: window.feed.counts.received > received + 100)
    assert window.source.nodata.text() == "12"


def test_a_default_from_the_data_is_found_while_frames_keep_coming(start, streaming, ramp):
    viewer, user = start(ramp)
    streaming(viewer, ramp + 100)
    user.until(lambda: user.window.feed.counts.dropped)
    user.window.document.edit_steps((floatscope.recipe.parse_spec("threshold"),))
    user.until(lambda: not user.recipe.steps[0].unsettled)


def test_a_sliders_span_follows_the_frames(start, streaming, ramp):
    viewer, user = start(ramp, "threshold:level=5")
    spans = []
    user.window.presenter._figures.found.connect(lambda _, figures: spans.append(figures["high"]))
    streaming(viewer, ramp + 1000)
    user.until(lambda: 1126 in spans)


def test_frames_stream_into_the_surface(start, streaming, ramp):
    viewer, user = start(ramp, surface=True)
    before = user.screen()
    streaming(viewer, ramp[:, ::-1])
    user.until(
        lambda: user.window.feed.counts.dropped and np.abs(user.screen() - before.astype(int)).mean() > 5
    )


def test_a_frame_takes_over_the_last_ones_plan(start, ramp):
    viewer, user = start(ramp, "gaussian", "scale:factor=2")
    before = user.window.canvas.frame.plan.result
    viewer.update(ramp + 7)
    assert user.gray_at(10, 10) == 54
    assert user.window.canvas.frame.plan.result.binding is before.binding


def test_memory_is_flat_without_the_garbage_collector(start):
    frame = terrain((40, 50))
    viewer, user = start(frame, recipe="relief")
    gc.disable()
    try:
        for number in range(40):
            viewer.update(frame + number)
            user.until(user.window.presenter.shows_document)
        in_a_thread(lambda: [viewer.update(frame) for _ in range(2000)])
    finally:
        gc.enable()
    assert len(viewer._copies.tokens()) < 12
    viewer.close()


def test_what_was_tuned_by_eye_stays_readable(start, ramp):
    viewer, user = start(ramp, "scale", "difference:other=dark", inputs={"dark": ramp / 2})
    user.type(user.window.chain.cards[0].controls["factor"].field, 3)
    user.type(user.window.source.nodata, 4)
    user.draw("Q", (10, 12), (19, 15))
    user.draw("T", (1, 2), (31, 12))
    user.window.close()
    viewer.update(ramp * 0)
    assert not viewer.is_open
    expected = np.where(ramp == 4, np.nan, ramp * 2.5)
    assert_array_equal(viewer.result, expected)
    assert_array_equal(floatscope.process(ramp, recipe=viewer.recipe, inputs={"dark": ramp}), 2 * ramp)
    box, line = viewer.regions
    assert (box.kind, box.rows, box.columns) == ("rectangle", slice(12, 16), slice(10, 20))
    assert_array_equal(expected[box.mask], expected[12:16, 10:20].ravel())
    assert (line.kind, line.points) == ("line", ((2, 1), (12, 31)))
    assert line.mask.sum() == 31
    assert line.mask[7, 16]


def test_an_ellipse_has_the_pixels_that_the_window_counted(start, ramp):
    viewer, user = start(ramp**2)
    user.draw("Shift+Q", (10, 12), (29, 25))
    (ellipse,) = viewer.regions
    figures = user.window.measure.measurements.figures[0].result
    assert ellipse.kind == "ellipse"
    assert viewer.result[ellipse.mask].mean() == pytest.approx(figures.summary.mean)
    assert ellipse.mask.sum() == pytest.approx(np.pi * 10 * 7, rel=0.03)


def test_the_result_is_of_a_file_that_the_user_has_opened_since(start, ramp, tmp_path):
    viewer, user = start(ramp, "scale:factor=2")
    user.open(tmp_path / "other.npy", ramp[:9] + 1)
    assert_array_equal(viewer.result, 2 * ramp[:9] + 2)
    viewer.update(ramp + 3)
    assert user.gray_at(10, 10) == 46
    assert_array_equal(viewer.result, 2 * ramp + 6)


def test_a_script_gets_every_region_in_its_order(start, ramp):
    viewer, user = start(ramp**2)
    user.draw("Shift+S", (24, 20), (28, 20))
    for key in ("T", "Return", "Shift+G", "Return", "Q", "Return"):
        user.press(key)
    user.settle()
    figures = user.window.measure.measurements.figures
    user.window.close()
    regions, values = viewer.regions, viewer.result.astype(float)
    assert [one.kind for one in regions] == ["aperture", "polygon", "rectangle", "line"]
    assert [values[one.mask].sum() for one in regions[:3]] == [one.result.sum for one in figures]
    star = regions[0]
    net = (values[star.mask] - np.median(values[star.background])).sum()
    assert (star.points, net) == (((20, 24),), figures[0].numbers("Result")["Net sum"])
    assert (len(regions[1].points), regions[1].background.any()) == (3, False)
