"""Collects Python's garbage between events, on the UI thread.

Left alone, the collector runs on whichever thread happens to allocate, and frees Qt's wrappers there while
Qt is at work on them without the GIL.
"""

import gc

from PySide6.QtCore import QAbstractEventDispatcher, QObject

_BACKSTOP = 200_000  # allocations; a script that never lets the window run still has its garbage collected
_running: list["Collector"] = []


class Collector(QObject):
    """Of several windows, the first one's does the work. It needs no timer."""

    def __init__(self, window: QObject) -> None:
        super().__init__(window)
        self._usual: tuple[int, int, int] = _running[0]._usual if _running else gc.get_threshold()
        _running.append(self)
        gc.set_threshold(self._usual[0] and _BACKSTOP)  # 0 is the script's way to switch it off
        QAbstractEventDispatcher.instance().awake.connect(self._collect)

    def stop(self) -> None:
        _running.remove(self)
        if not _running:
            gc.set_threshold(*self._usual)

    def _collect(self) -> None:
        counts = gc.get_count()
        if self in _running[:1] and gc.isenabled() and 0 < self._usual[0] < counts[0]:
            gc.collect(max(age for age in range(3) if counts[age] > self._usual[age]))
