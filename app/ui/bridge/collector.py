"""Collects Python's garbage between events, on the UI thread.

Left alone, the collector runs on whichever thread happens to allocate. A Qt object that is destroyed there
leaves its timers running, and the next one crashes the process. The window leaves no living Qt object to the
collector, but a library or the calling script may, and it is the window that brings the threads.
"""

import gc

from PySide6.QtCore import QAbstractEventDispatcher

from ..controls.basic import Slider

_BACKSTOP = 200_000  # allocations; a script that never lets the window run still has its garbage collected
_usual: list[tuple[int, int, int]] = []  # the script's own thresholds, once for each window


def start() -> None:
    """Before a window starts its first thread. Each call needs its `stop`."""
    _usual.append(_usual[0] if _usual else gc.get_threshold())
    if len(_usual) == 1:
        gc.set_threshold(_usual[0][0] and _BACKSTOP)  # 0 is the script's way to switch it off
        QAbstractEventDispatcher.instance().awake.connect(_collect)


def stop() -> None:
    usual = _usual.pop()
    if not _usual:
        QAbstractEventDispatcher.instance().awake.disconnect(_collect)
        gc.set_threshold(*usual)


def _collect() -> None:
    counts, usual = gc.get_count(), _usual[0]
    if gc.isenabled() and 0 < usual[0] < counts[0]:
        ages = range(1 if Slider.dragged() else 3)  # the older objects take so long that a drag would pause
        gc.collect(max(age for age in ages if counts[age] > usual[age]))
