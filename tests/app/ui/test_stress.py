"""The window under random use, and in surroundings that are against it."""

import gc
import os
import platform
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy import ndimage
from shiboken6 import isValid

import floatscope
from floatscope.recipe import dumps
from floatscope.ui.files import recent, state
from floatscope.ui.window import MainWindow

STRESS = Path(__file__).parents[3] / "benchmarks" / "stress.py"


def export(user, path):
    user.press("Ctrl+E")
    user.type(user.dialog().path, "", enter=False)
    user.dialog().path.insert(str(path))  # QTest types only ASCII
    QTest.keyClick(user.dialog().path, Qt.Key.Key_Return)
    user.until(lambda: not user.window.jobs.running)


def test_random_actions_end_on_the_picture_that_render_gives(qapp):
    """A failure may not come again, so its log is kept, and named in pytest's one-line summary."""
    options = "--actions=60 --files=2 --changes=10 --verbose --seed=2"  # this seed also closes in mid-load
    command = [sys.executable, "-W", "error", STRESS, *options.split()]
    with tempfile.NamedTemporaryFile(prefix="floatscope-stress-", suffix=".log", delete=False) as file:
        status = subprocess.run(command, stdout=file, stderr=file, check=False).returncode
    log = Path(file.name)
    output = log.read_text(errors="replace")
    if status or " equal" not in output or "10 changes" not in output:
        pytest.fail(f"Status {status}, log in {log}:\n{output}", pytrace=False)
    log.unlink()


def test_a_broken_stage_that_nothing_reads_stops_neither_the_window_nor_a_render(user, ramp):
    stages = ("float process(ivec2 p) { return at(p) + nonsense; }", "gaussian", "expression:formula=7")
    user.show(ramp, *stages)
    assert user.gray_at(40, 9) == 7
    np.testing.assert_array_equal(floatscope.process(ramp, *stages), np.full(ramp.shape, 7))


def test_a_floating_panel_works_the_picture_and_keeps_its_keys(user, ramp):
    user.show(np.stack([ramp, ramp]), "scale")
    dock = user.window.chain.parent()
    QTest.mouseDClick(dock, Qt.MouseButton.LeftButton, pos=QPoint(20, 10))
    user.until(dock.isFloating)
    dock.activateWindow()
    user.until(lambda: QApplication.activeWindow() is dock)
    control = next(iter(user.window.chain.cards[0].controls.values()))
    before = user.recipe
    control.slider.setFocus()
    QTest.keyClick(control.slider, Qt.Key.Key_Right)
    assert user.recipe != before
    assert user.window.document.layer == 0
    user.type(control.field, 2)
    assert user.gray_at(40, 9) == 160
    user.press("Shift+F9")
    assert not dock.isFloating()
    assert user.gray_at(30, 9) == 120


def test_a_home_folder_that_cannot_be_written_stops_no_work(user, ramp, tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    for kind in ("CONFIG", "STATE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / "home" / kind))
    user.window.session.deleteLater()
    user.window.session = type(user.window.session)(user.window)
    user.window.session.resume()
    user.show(ramp)
    user.open(tmp_path / "ramp.npy", ramp + 1)
    assert user.gray_at(40, 9) == 81
    user.press("Ctrl+Shift+S")
    user.type(user.dialog().name, "mine")
    assert "mine.toml" in user.window.banner.message.text()
    user.press("Ctrl+N")
    user.window.workbench.run()
    user.settle()
    assert len(user.recipe.steps) == 1
    user.press("Ctrl+Q")
    assert user.window.is_closed


@pytest.mark.parametrize("damage", ["7", '{"a": 1}', "[1, null]", '["a\\u0000b/c"]', '"text"'])
def test_a_damaged_list_of_recent_files_gives_way_to_a_new_one(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    state.location("recent").parent.mkdir()
    state.location("recent").write_text(damage)
    recent.remember(tmp_path / "a.npy")
    assert recent.recent_files() == [tmp_path / "a.npy"]


def test_a_recipe_from_a_newer_version_is_refused_and_changes_nothing(user, ramp, tmp_path):
    user.show(ramp, "gaussian")
    before = user.recipe
    (tmp_path / "newer.toml").write_text(dumps(before).replace("version = 1", "version = 99\nnovelty = 1"))
    user.drop(user.window.canvas, tmp_path / "newer.toml")
    assert "Update Floatscope" in user.window.banner.message.text()
    assert user.recipe == before
    assert user.gray_at(40, 9) == 80


def test_paths_need_not_be_ascii(user, ramp, tmp_path):
    folder = tmp_path / "Höhe 地形 🌋"
    folder.mkdir()
    user.show(ramp, "gaussian")
    user.open(folder / "данные.npy", ramp)
    assert user.window.windowTitle().startswith("данные.npy")
    assert recent.recent_files() == [folder / "данные.npy"]
    export(user, folder / "結果.npy")
    np.testing.assert_array_equal(np.load(folder / "結果.npy"), floatscope.process(ramp, "gaussian"))


@pytest.mark.parametrize("name", ["out.npy", "out.png"])
def test_a_disk_that_fills_up_gives_a_message_and_leaves_no_file(user, tmp_path, name):
    resource = pytest.importorskip("resource")
    user.show(255 * np.random.default_rng(0).random((200, 200), np.float32))
    (tmp_path / "out").mkdir()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (20_000, limits[1])
    )  # a write fails half way, as on a full disk
    try:
        export(user, tmp_path / "out" / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert name in user.window.banner.message.text()
    assert list((tmp_path / "out").iterdir()) == []
    export(user, tmp_path / "out" / name)
    assert [path.name for path in (tmp_path / "out").iterdir()] == [name]


def test_process_works_beside_a_window_that_is_computing(user, ramp):
    user.show(ramp, "gaussian")
    user.press("C")
    for size in (3, 5):
        field = np.random.default_rng(size).random((40, 50), np.float32)
        result = floatscope.process(field, f"median:size={size}")
        np.testing.assert_array_equal(result[2:-2, 2:-2], ndimage.median_filter(field, size)[2:-2, 2:-2])
    user.press("C")
    assert user.gray_at(40, 9) == 80


def test_no_living_qt_object_is_left_to_the_collector(user, qtbot, ramp):
    """The collector runs on any thread, and destroying one off the UI thread can crash."""

    def work_a_window():
        other = type(user)(MainWindow(), qtbot)
        with qtbot.waitExposed(other.window):
            other.window.show()
        other.show(ramp, "gaussian")
        other.draw("T", (5, 5), (40, 30))
        for key in ("S", "Ctrl+N", "Ctrl+Z"):
            other.press(key)
            other.settle()
        other.window.close()
        other.window.deleteLater()

    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        work_a_window()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        left = [one for one in gc.garbage if isinstance(one, QObject)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert any(isinstance(one, MainWindow) for one in left)
    assert [type(one).__name__ for one in left if isValid(one)] == []


def test_garbage_is_collected_on_the_ui_thread_for_as_long_as_a_window_has_threads(qtbot):
    def note(phase, _):
        threads.add(threading.current_thread())

    def litter():
        for _ in range(20_000):
            cycle = []
            cycle.append(cycle)

    threads, worker, usual = set(), threading.Thread(target=litter), gc.get_threshold()
    gc.set_threshold(5)  # so that even starting the engine's thread would collect
    gc.callbacks.append(note)
    try:
        window = MainWindow()
        before = set(threads)
        threads.clear()
        worker.start()
        worker.join()
        qtbot.waitUntil(lambda: bool(threads), timeout=60_000)
        window.close()
        window.deleteLater()
        assert gc.get_threshold()[0] == 5
    finally:
        gc.callbacks.remove(note)
        gc.set_threshold(*usual)
    assert before | threads == {threading.main_thread()}


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators need no telling.")
def test_closing_a_window_gives_freed_memory_back(user):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    blocks = [np.ones(2**16, np.uint8) for _ in range(4096)]  # each too small to be mapped on its own
    blocks = blocks[::64]  # these pin the heap
    before = resident()
    user.window.close()
    assert before - resident() > 2**27
