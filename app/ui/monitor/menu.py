"""The monitor's commands, in the View menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from ..commands import Commands
from .monitor import Monitor


def fill(menu: QMenu, commands: Commands, monitor: Monitor) -> None:
    chip, panel, recording = monitor.chip, monitor.panel, monitor.recording
    toggle = partial(commands.toggle, menu)
    toggle("&Performance", "P", lambda: not chip.isHidden(), monitor.show_chip, icon="gauge")
    toggle("Performance Pan&el", "Shift+P", lambda: not panel.isHidden(), panel.set_open)
    toggle("&Record Frames…", "Shift+F", lambda: bool(recording.log), lambda _: monitor.toggle_recording())
