"""Loads and saves recipes, presets and users' stages."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from floatscope.gl import FloatscopeError, Step, UsageError, parser

from ... import formats
from ...recipe import load_recipe, presets, save_recipe
from ...recipe.files import user_presets_folder
from ..controls import plain
from ..document import Document
from . import dialogs


def holds_recipe(path: Path) -> bool:
    with suppress(FloatscopeError):  # opening it will say what is wrong
        return path.suffix.lower() == ".toml" or formats.embedded_recipe(path) is not None
    return False


class RecipeFiles(QObject):
    failed = Signal(object)
    saved = Signal(str)  # a sentence for the status bar

    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._window = document, window

    def choose_recipe(self) -> None:
        carriers = (suffix for entry in formats.WRITTEN for suffix in entry.outputs)
        filters = [dialogs.name_filter("Recipes and exports", (".toml", *carriers))]
        dialogs.choose_file(self._window, "Load Recipe", filters, self.load)

    def choose_stage(self) -> None:
        dialogs.choose_file(
            self._window, "Add Stage", [dialogs.name_filter("Stages", [".glsl"])], self.add_stage
        )

    def choose_destination(self) -> None:
        dialogs.choose_new_file(
            self._window, "Save Recipe", dialogs.usual_folder() / "recipe.toml", self.save
        )

    def ask_preset_name(self) -> None:
        PresetDialog(self._window, self.save).open()

    def load(self, source: Path) -> None:
        """A .toml file, or an export that carries its recipe."""
        with self._reporting(source):
            self._document.adopt(load_recipe(source))

    def append(self, preset: Path) -> None:
        with self._reporting(preset):
            document = self._document
            document.adopt(document.recipe.followed_by(load_recipe(preset), document.inputs))

    def add_stage(self, path: Path) -> None:
        with self._reporting(path):
            self._document.edit_steps((*self._document.recipe.steps, Step(parser.load(path))))

    def save(self, path: Path) -> None:
        with self._reporting(path):
            if path.parent == user_presets_folder():
                path.parent.mkdir(parents=True, exist_ok=True)
            save_recipe(self._document.stored, path)
            self.saved.emit(f"Saved {path}")

    @contextmanager
    def _reporting(self, path: Path) -> Iterator[None]:
        try:
            yield
        except FloatscopeError as error:
            self.failed.emit(error)
        except OSError as error:
            self.failed.emit(FloatscopeError(f"{path}: {error.strerror}."))


class PresetDialog(dialogs.FormDialog):
    def __init__(self, parent: QWidget, save: Callable[[Path], None]) -> None:
        super().__init__(parent, "Save as Preset", "Save")
        self._save = save
        self.name = QLineEdit()
        self.form.add("Name", self.name)
        self.hint.say("It will be in the Presets menu, and the command line takes it as -r NAME.")
        self.name.setFocus()

    def submit(self) -> bool:
        name = self.name.text().strip()
        if not re.fullmatch(r"\w[\w -]{0,79}", name):
            raise UsageError("A preset's name takes letters, digits, spaces, '_' and '-'.")
        path = user_presets_folder() / f"{name}.toml"
        if presets().get(name, path) != path:
            raise UsageError(f"'{name}' is a built-in preset. Choose another name.")
        if path.exists() and not plain.confirm(self, f"Replace your preset '{name}'?", "Replace"):
            return False
        self._save(path)
        return True
