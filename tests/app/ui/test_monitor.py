"""The chip, the panel and the frame log of a real window."""

import csv
import json
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from rasters import terrain

import floatscope
from floatscope.cli import main
from floatscope.data.dataset import from_array
from floatscope.gl import Computed, Measurement, Settings
from floatscope.gl.device.context import Device
from floatscope.gl.device.programs import Program
from floatscope.recipe import parse_spec
from floatscope.run.frame_log import FrameLog
from floatscope.run.frame_times import FrameTimes
from floatscope.ui.monitor.history import History

ROUNDS = """// repeat: n
uniform int n = 2; // max=9999
float process(ivec2 p) { return at(p) + float(iteration); }"""


@pytest.fixture
def gate():
    """Holds up another thread for as long as it is cleared."""
    event = threading.Event()
    event.set()
    yield event
    event.set()


def says(user):
    return user.window.monitor.chip.caption.state


def exact(user):
    user.until(lambda: says(user) == "exact")


def before(monkeypatch, owner, name, action):
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (action(), original(*given))[1])


def lines(table):
    return {line.caption: line.figure for line in table.lines}


def opened_panel(user):
    user.press("Shift+P")
    user.until(lambda: user.window.monitor.panel.plot)
    user.window.flush()
    return user.window.monitor.panel


def test_a_stale_picture_is_never_exact_and_the_work_says_how_far_it_is(user, ramp, monkeypatch):
    user.show(ramp, ROUNDS)
    exact(user)
    turns = threading.Semaphore(0)
    before(
        monkeypatch, Device, "fill", lambda: threading.current_thread().daemon and turns.acquire(timeout=30)
    )
    monkeypatch.setattr("floatscope.gl.runtime.accounts._EVERY", 0)
    try:
        user.type(user.window.chain.cards[0].controls["n"].field, 101)
        assert says(user).startswith("computing")  # before the event loop has turned
        for share in ("25%", "50%"):
            turns.release(25)
            user.until(lambda share=share: says(user) == f"computing {share}")
    finally:
        turns.release(10**4)
    exact(user)


def test_it_says_when_a_file_loads_is_read_or_a_shader_compiles(user, ramp, gate, monkeypatch):
    user.show(ramp)
    exact(user)
    dataset, opening = from_array(ramp + 1), threading.Event()

    def read(*part):
        if user.window.renderer.live.activity().doing == "reading":
            gate.wait(30)
        return dataset.read(*part)

    slow = replace(dataset, read=read)
    gate.clear()
    user.window.opening.open(lambda: (opening.wait(30), slow)[1])
    assert says(user).startswith("loading")
    opening.set()
    user.until(lambda: says(user).startswith("reading"))
    gate.set()
    exact(user)
    before(monkeypatch, Program, "_attach", lambda: gate.wait(30))
    gate.clear()
    user.window.chain.add_step(parse_spec("float process(ivec2 p) { return at(p) + 0.123; }"))
    user.until(lambda: says(user).startswith("compiling"))
    first, since = says(user), time.monotonic()
    user.until(lambda: says(user) != first)  # its clock runs
    held = time.monotonic() - since
    gate.set()
    exact(user)
    assert user.window.monitor.history.frames[-1].phases["compile"] > held


def test_a_preview_is_called_one_and_is_never_at_rest(user, monkeypatch):
    monkeypatch.setattr("floatscope.gl.live.scheduler.BUDGET", 1e-9)  # no device is quick enough
    window, said = user.window, []
    user.show(np.random.default_rng(0).random((600, 600), np.float32), "gaussian")

    def note(frame):
        window.monitor.refresh()
        said.append((frame.exact, window.monitor.reading.state.word, window.monitor.reading.idle))

    window.canvas.presented.connect(note)
    user.type(window.chain.cards[0].controls["sigma"].field, "3")
    user.settle()
    assert {one for one in said if not one[0]} == {(False, "preview", False)}
    assert says(user) == "exact"


@pytest.mark.parametrize("user", [Settings(memory=2**22)], indirect=True)
def test_zooming_into_a_layer_that_is_held_reduced_is_not_exact_at_once(user):
    user.show(terrain((1500, 1500)))
    user.window.canvas.zoom_by(1 / 16)
    user.until(lambda: user.window.canvas.frame.detail is None or user.window.is_settled())
    exact(user)
    user.window.canvas.centre_on(20, 20)
    assert says(user).startswith("preview")
    exact(user)


def test_frames_computed_go_by_the_clock_and_panning_adds_only_to_those_shown(user, ramp, monkeypatch):
    user.show(ramp, "scale")
    window, ends, wait = user.window, [], Device.fill

    def slowly(device, *area):
        wait(device, *area)
        if threading.current_thread().daemon:
            time.sleep(0.25)
            ends.append(time.monotonic())

    monkeypatch.setattr(Device, "fill", slowly)
    user.press("C")
    while len(ends) < 8:
        window.canvas.zoom_by(1.002)
        user.qtbot.wait(5)
        window.canvas.repaint()
    window.monitor.refresh()
    reading, history = window.monitor.reading, window.monitor.history
    assert len(ends) - 1 <= len(history.frames) <= len(ends)
    count, last = len(history.latest()), len(history.frames) - 1
    assert reading.computed == pytest.approx(count / (ends[last] - ends[last - count]), rel=0.1)
    assert reading.shown > 2 * reading.computed
    assert window.monitor.chip.caption.figures.endswith("fps shown")


def test_a_zoom_or_a_colormap_is_shown_and_not_computed(user, ramp):
    user.show(ramp, "gaussian")
    history = user.window.monitor.history
    user.until(lambda: history.delay)
    frames, delay, start = list(history.frames), history.delay, time.monotonic()
    user.press("-")
    user.press("M")
    user.until(lambda: history.delay != delay)
    assert 0 < history.delay < time.monotonic() - start
    assert list(history.frames) == frames


def test_the_spread_of_known_frames():
    history, now = History(), 0
    for milliseconds in np.random.default_rng(0).permutation([*range(1, 199), 400, 600]):
        due, now = now, now + milliseconds / 1e3
        work = Measurement(1, milliseconds / 1e3, {}, due, now, (), {})
        history.add(FrameTimes(Computed(work, (), False, True, due, 0, 0), 0))
    assert history.spread() == pytest.approx((200, 0.1005, 0.19005, 0.20002, 2))
    assert history.computed_rate(now + 10, continuous=True) == pytest.approx(0.1)  # the next is that late
    assert history.computed_rate(now + 10, continuous=False) is None


def test_each_step_has_a_line_under_its_label_and_fused_ones_can_be_timed_apart(user):
    formulas = "expression:formula=v+1", "expression:formula=v*2,name=twice", "expression:formula=v-1"
    user.show(terrain((200, 200)), "nlm:name=clean", *formulas)
    panel, cards = opened_panel(user), user.window.chain.cards
    assert list(lines(panel.steps)) == ["clean", "expression #2", "+ twice", "+ expression #4"]
    assert [card.share.text().startswith("Σ") for card in cards] == [False, True, True, True]
    user.click(panel.apart)
    user.until(lambda: list(lines(panel.steps)) == ["clean", "expression #2", "twice", "expression #4"])
    user.settle()
    shares = [int(card.share.text().removesuffix("%")) for card in cards]
    assert sum(shares) == pytest.approx(100, abs=2)
    assert shares[0] == max(shares)
    tallest = sum(bars.opts["height"][-1] for bars in panel.plot.bars.values())
    assert tallest == pytest.approx(1e3 * user.window.monitor.history.frames[-1].work.seconds)
    assert {0, 1, 2, 3} <= panel.plot.bars.keys()
    user.type(
        cards[3].controls["formula"].field, "v-2"
    )  # the steps before it are cached, and keep their times
    user.settle()
    assert len(panel.steps.lines) == 4
    cards[3].toggle_bypass()
    user.settle()
    assert (len(panel.steps.lines), cards[3].time.text) == (3, "")


@pytest.mark.parametrize("user", [Settings(memory=2**26)], indirect=True)
def test_the_panel_gives_memory_against_the_budget(user):
    user.show(terrain((510, 510)), "scale")
    used = user.window.renderer.processor.thread.call(lambda engine: engine.pool.allocated)
    figure, _, budget = lines(opened_panel(user).memory)["GPU memory"].partition(" MiB of ")
    assert 2 * 510**2 * 4 / 2**20 < float(figure) <= used / 2**20 + 0.05
    assert budget == "64 MiB"


def test_the_chip_is_small_moves_opens_the_panel_and_is_remembered(user, ramp):
    window, chip = user.window, user.window.monitor.chip
    window.session.resume()
    user.show(ramp)
    assert chip.width() * chip.height() < 0.015 * window.canvas.width() * window.canvas.height()
    corner = window.canvas.from_image(QPointF())
    user.drag(chip, QPoint(5, 5), QPoint(2000, 2000))
    assert window.canvas.from_image(QPointF()) == corner
    assert window.monitor.panel.isHidden()
    window.resize(1000, 650)
    user.until(lambda: window.canvas.rect().bottomRight() - chip.geometry().bottomRight() == QPoint(6, 6))
    user.click(chip)
    assert window.commands["Performance Panel"].isChecked()
    user.press("Ctrl+Q")
    later = type(window)()
    try:
        later.session.resume()
        later.show()
        assert later.monitor.chip.place == (1, 1)
        user.until(lambda: later.monitor.panel.plot)
        for damaged in (None, "x", [1], ["a", 2], [float("nan"), -9], [10**400, 0]):
            later.monitor.restore(damaged)
            assert later.canvas.rect().contains(later.monitor.chip.geometry())
    finally:
        later.close()
        later.deleteLater()


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_recording_from_the_window(user, ramp, tmp_path, suffix):
    user.show(ramp, "gaussian:name=blur")
    window, path = user.window, tmp_path / f"frames{suffix}"
    user.press("Shift+F")
    user.type(user.dialog().path, tmp_path / "frames.txt")
    assert ".csv" in user.dialog().error.text()
    start = time.monotonic()
    user.type(user.dialog().path, path)
    user.press("C")
    user.until(lambda: len(window.monitor.history.frames) > 5)
    user.press("C")
    user.settle()
    user.press("Shift+F")
    wall, count = time.monotonic() - start, int(window.status.message.text().split()[1])
    assert count >= len(window.monitor.history.frames)
    if suffix == ".json":
        names = [event["name"] for event in json.loads(path.read_text()) if event["ph"] == "X"]
        assert names.count("frame") == count <= names.count("blur")
        assert "present" in names
        return
    rows = list(csv.DictReader(path.read_text().splitlines()))
    times, lengths = (np.array([float(row[name]) for row in rows]) for name in ("time_s", "frame_ms"))
    assert len(rows) == count
    assert (lengths > 0).all()
    assert (np.diff([0, *times, wall]) > [*lengths / 1e3, 0]).all()
    assert all(row["steps_ms"].startswith("blur=") for row in rows)
    assert any(row["present_ms"] for row in rows)


def test_a_log_that_cannot_be_written_ends_with_a_message(user, ramp, tmp_path):
    log = FrameLog(tmp_path / "gone" / "frames.csv")
    user.window.monitor.recording.start(log)
    log.path.unlink()
    log.path.parent.rmdir()
    user.show(ramp)
    user.until(lambda: "The recording has stopped" in user.window.banner.message.text())
    assert not user.window.commands["Record Frames"].isChecked()


def test_the_flag_and_the_keyword(qapp, ramp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    np.save("ramp.npy", ramp)
    assert main(["ramp.npy", "-s", "box", "--screenshot", "a.png", "--log-frames", "log.csv"]) == 0
    (row,) = csv.DictReader((tmp_path / "log.csv").read_text().splitlines())
    assert float(row["frame_ms"]) > float(row["compute_ms"]) > 0
    viewer = floatscope.view(ramp, "box", log_frames="log.csv", block=False)
    for number in range(3):
        viewer.update(ramp + number)
        while not viewer._link.window.is_settled():
            qapp.processEvents()
    viewer.close()
    assert len((tmp_path / "log.csv").read_text().splitlines()) in (4, 5)


def test_a_users_stage_has_a_line_for_each_pass(user, ramp):
    stage = """// pass twice: 0
    float twice(ivec2 p) { return 2.0 * at(p); }
    float process(ivec2 p) { return twice_at(p); }"""
    user.show(ramp, "gaussian", stage)
    user.press("Shift+P")
    user.settle()
    captions = [line.caption.strip() for line in user.window.monitor.panel.steps.lines]
    assert (captions[0], captions[2:]) == ("gaussian", ["twice", "process"])
