"""Keeps the chain's user stages at the newest version of their scripts."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from floatscope.gl import FloatscopeError, Frame, Stage, Step, StepError

from ..bridge.renderer import Renderer
from ..document import Document
from .script import Script
from .watcher import Watcher


class Scripts(QObject):
    """Text has its own history, in its editor, so a new version outlasts the recipe's undo."""

    parsed = Signal(object)  # Script

    def __init__(self, document: Document, renderer: Renderer, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[Script] = []
        self._document, self._watcher = document, Watcher(self)
        self._watcher.changed.connect(self._reload)
        document.recipe_changed.connect(self._follow, Qt.ConnectionType.QueuedConnection)
        renderer.failed.connect(self._note_failure)
        renderer.frame_ready.connect(self._note_frame)

    def create(self, name: str, path: Path | None, text: str) -> Script:
        script = Script(name, path, text, self)
        script.parsed.connect(lambda: self._take(script))
        self.all.append(script)
        return script

    def free_name(self, stem: str) -> str:
        taken = {*(one.name for one in self.all), *(step.stage.name for step in self._document.recipe.steps)}
        names = (f"{stem}{number if number > 1 else ''}" for number in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)

    def find(self, stage: Stage) -> Script | None:
        return next((script for script in reversed(self.all) if script.owns(stage)), None)

    def of(self, stage: Stage) -> Script:
        """For a user's stage."""
        script = self.find(stage)
        if script is None:
            script = self.create(stage.name, stage.path, stage.text)
            script.adopt(stage)
            if stage.path:
                script.refresh()
        return script

    def uses(self, script: Script) -> list[int]:
        return [index for index, step in enumerate(self._document.recipe.steps) if script.owns(step.stage)]

    def run(self, script: Script) -> None:
        """Parses it, and adds it to the chain unless it is there."""
        script.parse()
        if script.stage and not script.problem and not self.uses(script):
            self._document.edit_steps((*self._document.recipe.steps, Step(script.stage)))

    def make_sole(self, script: Script) -> None:
        """Drops any other script of the same file, whose steps then follow this one."""
        self.all = [one for one in self.all if one is script or not one.is_file(script.path)]

    def close(self) -> None:
        self._watcher.watch(())

    def _take(self, script: Script) -> None:
        self._watcher.watch(file for one in self.all for file in one.files)
        self._follow()
        self.parsed.emit(script)

    def _reload(self, changed: set[Path]) -> None:
        for script in self.all:
            if script.files & changed:
                script.refresh()

    def _follow(self) -> None:
        for step in self._document.recipe.steps:
            if step.stage.path and not step.stage.group:
                self.of(step.stage).adopt(step.stage)
        recipe, uses = self._document.recipe, Counter[Script]()
        steps = list(recipe.steps)
        for index, step in enumerate(steps):
            if script := self.find(step.stage):
                uses[script] += 1
                if script.stage is not step.stage:
                    steps[index] = script.updated(step, uses[script])
        if any(new is not old for new, old in zip(steps, recipe.steps, strict=True)):
            self._document.amend(replace(recipe, steps=tuple(steps)))

    def _note_failure(self, error: FloatscopeError) -> None:
        steps = self._document.recipe.steps
        if isinstance(error, StepError) and error.index < len(steps) and not steps[error.index].stage.group:
            script = self.of(steps[error.index].stage)
            script.failure = str(error)
            script.changed.emit()

    def _note_frame(self, frame: Frame) -> None:
        for script in self.all:
            if script.failure and frame.request.steps == self._document.shown.steps:
                script.failure = ""
                script.changed.emit()
