"""The source of one user's stage, as it changes in the editor or on disk."""

import os
import re
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from floatscope.gl import FloatscopeError, Stage, Step, Value, insides, parser
from floatscope.gl import text as glsl

from ...formats.access.atomic import replacing


class Script(QObject):
    """With no `path` it reads no files, whatever its name and its includes say."""

    parsed = Signal()  # `stage` or `problem` may be new
    reloaded = Signal()  # `text` has come from the file
    changed = Signal()  # anything that its sheet shows

    def __init__(self, name: str, path: Path | None, text: str, parent: QObject) -> None:
        super().__init__(parent)
        self.name, self.path = name, path
        self.text = self.saved = text
        self.stage: Stage | None = None  # from the last text that parsed
        self.problem = ""  # why the text does not parse
        self.failure = ""  # why the engine cannot run `stage`
        self.outdated = False  # the file has changed under unsaved text
        self.includes: set[Path] = set()
        # By identity: a recipe that is loaded with an earlier text must keep that text.
        self._versions: dict[int, Stage] = {}
        self._parked: dict[int, dict[str, Value]] = {}
        self._newline = "\n"

    @property
    def unsaved(self) -> bool:
        return self.text != self.saved

    @property
    def label(self) -> str:
        """What errors call its file."""
        return str(self.path or f"{self.name}.glsl")

    @property
    def files(self) -> set[Path]:
        return {self.path, *self.includes} if self.path else set()

    def owns(self, stage: Stage) -> bool:
        return id(stage) in self._versions or (not stage.group and self.is_file(stage.path))

    def is_file(self, path: Path | None) -> bool:
        return bool(self.path and path and os.path.realpath(self.path) == os.path.realpath(path))

    def adopt(self, stage: Stage) -> None:
        self._versions[id(stage)] = stage
        self.stage = self.stage or stage

    def parse(self) -> None:
        self.includes = set()
        try:
            if self.path:
                stage = parser.load(self.path, source=self.text, sought=self.includes)
            else:
                stage = parser.parse(self.text, self.name)
        except FloatscopeError as error:
            self.problem = str(error)
        else:
            self.problem = ""
            if not self.stage or (stage, stage.path) != (self.stage, self.stage.path):
                self.stage, self.failure = stage, ""
                self.adopt(stage)
        self.parsed.emit()
        self.changed.emit()

    def read(self) -> None:
        """Takes in the file, but never over unsaved text. Raises FloatscopeError."""
        assert self.path
        stored = glsl.read(self.path)
        self._newline = "\r\n" if "\r\n" in stored else "\n"
        stored = re.sub(r"\r\n?", "\n", stored)
        if stored != self.saved:
            self.outdated = self.unsaved and stored != self.text
            self.saved = stored
            if not self.outdated:
                self.text = stored
                self.reloaded.emit()

    def refresh(self) -> None:
        """After the file or one of its includes has changed."""
        try:
            self.read()
        except FloatscopeError as error:
            self.problem = str(error)
            self.parsed.emit()
            self.changed.emit()
        else:
            self.parse()

    def revert(self) -> None:
        self.text, self.outdated = self.saved, False
        self.reloaded.emit()
        self.parse()

    def save(self, path: Path) -> None:
        """Raises FloatscopeError. `parse` must follow, since the name and the includes go by the path."""
        try:
            with replacing(path) as temporary:
                temporary.write_text(self.text, encoding="utf-8", errors="replace", newline=self._newline)
        except OSError as error:
            raise FloatscopeError(f"{path}: {error.strerror}.") from None
        self.name, self.path, self.saved, self.outdated = path.stem, path, self.text, False

    def updated(self, step: Step, use: int) -> Step:
        """The step with the newest stage, where it is this script's use number `use` in the chain.

        Values that no longer fit are parked, because a uniform often comes back a few keystrokes later.
        """
        assert self.stage
        self.adopt(step.stage)
        values, self._parked[use] = {**self._parked.get(use, {}), **step.values}, {}
        step = replace(step, stage=self.stage, values={})
        if step.debug not in insides(self.stage):
            step = replace(step, debug="")
        for name, value in values.items():
            try:
                step = step.with_values({name: value})
            except FloatscopeError:
                self._parked[use][name] = value
        return step
