import functools
import threading

from PySide6.QtGui import QGuiApplication

from floatscope import selftest
from floatscope.ui.panels.self_test import SelfTestDialog


def test_the_report_arrives_while_the_window_works(user, ramp, monkeypatch):
    drawn, run = threading.Event(), functools.partial(selftest.run, only=["flip"])
    monkeypatch.setattr(selftest, "run", lambda progress: drawn.wait(60) and run(progress))
    user.window.commands["Self-Test"].trigger()
    dialog = user.dialog(SelfTestDialog)
    user.show(ramp)
    assert user.gray_at(10, 5) == 20
    assert not dialog.copy_button.isEnabled()
    drawn.set()
    user.until(dialog.copy_button.isEnabled)
    user.click(dialog.copy_button)
    assert QGuiApplication.clipboard().text().startswith("Floatscope self-test. PASSED")


def test_closing_the_window_stops_it(user):
    user.window.commands["Self-Test"].trigger()
    user.dialog(SelfTestDialog)
    user.window.close()
    assert not [one for one in threading.enumerate() if "self-test" in one.name or one.name == "Testing"]
