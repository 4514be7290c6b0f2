"""A reset of the GPU, injected into the driver's functions."""

import numpy as np
import pytest
import resets

import floatscope
from floatscope.cli import main
from floatscope.gl import EngineThread, FloatscopeError, Settings, context
from floatscope.gl.device import native
from floatscope.gl.errors import ResetError
from floatscope.run import headless

driver = resets.driver
pytestmark = pytest.mark.usefixtures("driver")
VALUES = np.arange(60 * 70, dtype=np.float32).reshape(60, 70)


@pytest.mark.parametrize("notice", ["status", "error", "none"])
@pytest.mark.parametrize("draws", [0, 3])
def test_work_is_done_again_with_its_settings(driver, backend, notice, draws):
    floatscope.process(VALUES, "scale:factor=3", backend=backend, tile=32)  # leaves other values in the pool
    driver.reset_after(draws, notice)
    result = floatscope.process(VALUES + 5, "scale:factor=2", backend=backend, tile=32)
    np.testing.assert_array_equal(result, 2 * VALUES + 10)
    assert driver.resets == 1
    assert headless._threads[None]._engine.settings == Settings(backend, 32)


def test_a_reset_between_two_calls(driver):
    floatscope.process(VALUES, "scale")
    driver.reset("status")
    np.testing.assert_array_equal(floatscope.process(VALUES, "scale:factor=2"), 2 * VALUES)


def test_a_shader_that_always_resets_gets_two_tries_in_a_whole_batch(driver, tmp_path, capsys):
    files = [str(tmp_path / f"{name}.npy") for name in "abcd"]
    for file in files:
        np.save(file, VALUES)
    driver.guilty = "12.92"
    assert main(["render", *files, "-s", "srgb", "-o", str(tmp_path / "out" / "{stem}.tif")]) == 1
    assert "twice during this work" in capsys.readouterr().err
    assert driver.resets == 2
    assert not list((tmp_path / "out").iterdir())
    np.testing.assert_array_equal(floatscope.process(VALUES, "scale:factor=2"), 2 * VALUES)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_an_export_is_right_or_absent_wherever_the_reset_falls(driver, tmp_path, suffix):
    def export(name):
        floatscope.export(VALUES, tmp_path / f"{name}.{suffix}", "scale:factor=2", tile=48)
        return floatscope.process(tmp_path / f"{name}.{suffix}")

    right, outcomes = export("right"), []
    while driver.resets == len(outcomes):  # until an export ends before its reset
        draws = 3 * len(outcomes)
        driver.reset_after(draws, "status")
        try:
            np.testing.assert_array_equal(export(draws), right)
            outcomes.append("")
        except ResetError as error:
            outcomes.append(str(error))
    assert driver.resets == len(outcomes) - 1 > 1
    assert len(list(tmp_path.iterdir())) == 1 + outcomes.count("") > 2
    assert all("work on it was lost" in one for one in outcomes if one)


def test_a_texture_from_before_a_reset_is_refused(driver):
    from floatscope.gl.device.texels import R32F

    with headless.processor(Settings()) as processor:
        old = processor.thread.call(lambda engine: engine.pool.take(4, 4, 1, R32F))
        driver.reset("status")
        with pytest.raises(ResetError, match="was lost"):
            processor.thread.call(lambda engine: engine.pool.read(old, 0, 0, 0, np.empty((4, 4), "f4")))


def test_a_device_that_does_not_come_back_fails_work_until_it_does(driver):
    gone = []

    def connect():
        if gone:
            raise FloatscopeError("It is unplugged.")
        return context.headless()

    thread = EngineThread(connect, Settings())
    gone.append(driver.reset("status"))
    for _ in range(2):
        with pytest.raises(ResetError, match=r"has not come back\. It is unplugged"):
            thread.call(lambda engine: 1)
    gone.clear()
    assert thread.call(lambda engine: 1) == 1
    assert thread.close()


def is_robust():
    thread = EngineThread(context.headless, Settings())
    thread.close()
    return thread.info.robust


def test_notice_is_asked_for_and_a_driver_that_refuses_still_gives_a_context(monkeypatch):
    assert is_robust()
    for name in ("_EGL_ATTRIBUTES", "_WGL_ATTRIBUTES"):
        major, minor, rest = getattr(native, name)
        monkeypatch.setattr(native, name, (major, minor, (0x7777, 1, *rest)))
    assert not is_robust()
