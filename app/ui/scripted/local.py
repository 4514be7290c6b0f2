"""The link to a window in this process."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QCoreApplication, QThread

from floatscope.gl import SOURCE, FloatscopeError, Step, UsageError, unknown

from ...data.dataset import Content
from ...data.inputs import Inputs
from ...measure.marked import Marked
from ...recipe import dumps
from ..bridge.mailbox import Mailbox
from ..files.shelf import OpenFile
from ..window import MainWindow
from .link import Origin, Outcome


class LocalLink:
    def __init__(self, window: MainWindow, inputs: Inputs, wait: Callable[[], None]) -> None:
        self.window, self._inputs, self._wait = window, inputs, wait
        self._lock, self._mailbox = threading.Lock(), Mailbox(window)
        self._changes: dict[object, Callable[[], object]] = {}  # that wait for the UI thread, by kind
        self._final: Outcome | None = None
        window.feed.begin()
        window.closed.connect(self._note_closed)

    @property
    def is_open(self) -> bool:
        return self._final is None

    def post(self, number: int, frame: Content) -> None:
        if self.is_open:
            self.window.feed.post(number, frame)
            self._lend_thread()

    def set(self, stage: str | int, values: Mapping[str, Any]) -> None:
        document = self.window.document

        def changed() -> tuple[Step, ...]:
            recipe = document.recipe
            index = _index(recipe.steps, stage)
            return recipe.with_step(index, recipe.steps[index].with_values(values)).steps

        def change() -> None:
            try:
                document.edit_steps(changed())
            except FloatscopeError as error:  # the user has just removed the stage
                self.window.banner.tell(error)

        if self.is_open:
            changed()
            self._send((stage, *sorted(values)), change)

    def outcome(self) -> Outcome:
        """With every change that has been sent."""
        found: list[Outcome] = []
        done = threading.Event()

        def look() -> None:
            try:
                found.append(self._outcome())
            finally:
                done.set()

        self._send(done, look)
        while self.is_open and not done.wait(0.05):
            pass
        return self._final or found[0]

    def wait(self) -> None:
        self._wait()

    def close(self) -> None:
        self._send("close", lambda: self.window.close())

    def _outcome(self) -> Outcome:
        window = self.window
        window.feed.flush()
        shelf, marks = window.opening.shelf, window.measure.marks
        assert shelf.current
        origins = {name: self._origin(file) for name, file in {SOURCE: shelf.current, **shelf.inputs}.items()}
        regions = tuple(Marked.of(mark, marks.image) for mark in (*marks.regions, marks.plotted) if mark)
        return Outcome(dumps(window.document.stored), origins, regions)

    def _origin(self, file: OpenFile) -> Origin:
        names = (name for name, one in self._inputs.items() if one is file.as_read)
        given = SOURCE if file is self.window.feed.file else next(names, "")
        return Origin(given, None if given else file.opener, dict(file.corrections))

    def _note_closed(self) -> None:
        self._final = self._outcome()

    def _send(self, kind: object, change: Callable[[], object]) -> None:
        """A newer change takes the place of one of its kind that is still waiting."""
        with self._lock:
            self._changes.pop(kind, None)
            self._changes[kind] = change
        if threading.current_thread() is threading.main_thread():
            self._deliver()
            self._lend_thread()
        else:
            self._mailbox.post(self._deliver)

    def _deliver(self) -> None:
        with self._lock:
            changes, self._changes = self._changes, {}
        for change in changes.values():
            if self.is_open:
                change()

    def _lend_thread(self) -> None:
        """For a program that has made a Qt application, and is not running its loop."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and self.is_open and QThread.currentThread().loopLevel() == 0:
            QCoreApplication.processEvents()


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
