"""The handle that `floatscope.view` returns. Its public names are part of the public interface."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QEventLoop, QObject, QThread, QTimer

from floatscope.gl import FloatscopeError, Step, UsageError, unknown

from ..data.dataset import Content, from_array
from .bridge.mailbox import Mailbox
from .window import MainWindow

_PATIENCE_MS = 1000  # for which a script waits to see its change


class _Changes:
    """Changes for the UI thread. A newer one takes the place of one of its kind that is still waiting."""

    def __init__(self, window: MainWindow) -> None:
        self._lock, self._changes = threading.Lock(), dict[object, Callable[[], None]]()
        self._mailbox = Mailbox(window)

    def post(self, kind: object, change: Callable[[], None]) -> None:
        with self._lock:
            self._changes.pop(kind, None)
            self._changes[kind] = change
        self._mailbox.post(self.deliver)

    def deliver(self) -> None:
        with self._lock:
            changes, self._changes = self._changes, {}
        for change in changes.values():
            change()


class Viewer:
    """`update`, `set` and `close` work from any thread, and do nothing once the window is closed."""

    def __init__(self, window: MainWindow, wait: Callable[[], None]) -> None:
        self._window, self._wait, self._changes = window, wait, _Changes(window)

    @property
    def is_open(self) -> bool:
        return not self._window.is_closed

    def update(self, data: Content | ArrayLike) -> None:
        """Shows new values with the same recipe and view. An array is copied, so it is free to change."""
        shelf = self._window.opening.shelf
        file = shelf.current
        if file is None or not self.is_open:
            return
        dataset = data if isinstance(data, Content) else _like(file.as_read, data)

        def change() -> None:
            if file in shelf.files:
                shelf.renew(file, dataset)
            else:
                self._window.opening.show(dataset, self._window.document.recipe)

        self._send("data", change)

    def set(self, stage: str | int, /, **values: Any) -> None:
        """Sets parameters of the stage with this label, name or position from 0. Raises FloatscopeError."""
        document = self._window.document

        def changed() -> tuple[Step, ...]:
            recipe = document.recipe
            index = _index(recipe.steps, stage)
            return recipe.with_step(index, recipe.steps[index].with_values(values)).steps

        def change() -> None:
            try:
                document.edit_steps(changed())
            except FloatscopeError as error:  # the user has just removed the stage
                self._window.banner.tell(error)

        if self.is_open:
            changed()
            self._send((stage, *sorted(values)), change)

    def wait(self) -> None:
        """Keeps the window running until it is closed. Call it from the main thread."""
        if threading.current_thread() is not threading.main_thread():
            raise FloatscopeError("Only the main thread can wait for a window.")
        if self.is_open:
            self._wait()

    def close(self) -> None:
        self._send("close", lambda: self._window.close())

    def __repr__(self) -> str:
        return f"<floatscope window, {'open' if self.is_open else 'closed'}>"

    def _send(self, kind: object, change: Callable[[], object]) -> None:
        def guarded() -> None:
            if self.is_open:
                change()

        self._changes.post(kind, guarded)
        if threading.current_thread() is threading.main_thread():
            self._changes.deliver()
            if self.is_open and QThread.currentThread().loopLevel() == 0:
                self._serve()

    def _serve(self) -> None:
        """A running script starves the window, so each change lends it the thread until that change shows."""
        window, loop = self._window, QEventLoop()
        shows_document = window.presenter.shows_document

        def presented() -> None:
            if shows_document():
                loop.quit()

        timer = QTimer(loop, singleShot=True, interval=0 if shows_document() else _PATIENCE_MS)
        for signal in (timer.timeout, window.closed, window.renderer.failed):
            signal.connect(loop.quit)
        connection = window.canvas.presented.connect(presented)
        timer.start()
        loop.exec()
        QObject.disconnect(connection)


def _like(before: Content, data: ArrayLike) -> Content:
    """With the calibration of the values before, as far as it still fits."""
    header = before.header
    colour = header.channels > 1 and np.ndim(data) > 2 and np.shape(data)[-1] in (3, 4)
    dataset = from_array(
        data.copy() if isinstance(data, np.ndarray) else data, name=before.name, colour=colour
    )
    if dataset.shape == header.shape:
        return replace(dataset, header=replace(header, dtype=dataset.header.dtype))
    return dataset.override(pixel_size=header.grid.typed_size)


def _index(steps: tuple[Step, ...], stage: str | int) -> int:
    if isinstance(stage, int):
        if not 0 <= stage < len(steps):
            raise UsageError(f"There is no stage {stage}: the recipe has {len(steps)}, counted from 0.")
        return stage
    found = [index for index, step in enumerate(steps) if step.name == stage]
    found = found or [index for index, step in enumerate(steps) if step.stage.name == stage]
    if len(found) > 1:
        raise UsageError(f"The recipe has {len(found)} stages '{stage}'. Give a label or a position.")
    if not found:
        raise UsageError(unknown("stage", stage, [step.name or step.stage.name for step in steps]))
    return found[0]
