"""Adds, renames and removes the files and variables that a recipe takes by name."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from floatscope.gl import SECOND, SOURCE, UsageError, name_problem

from ... import formats
from ...data.dataset import Content
from ...data.inputs import Inputs
from ...exports.targets import stem_of
from ...recipe.comparing import free_name
from ..bridge.jobs import Jobs
from ..controls.drops import each
from ..document import Document
from . import dialogs
from .reading_options import parsed, written
from .shelf import Opener, OpenFile, Shelf, path_of, readable

_OF_FORMULAS = ("v", "x", "y", "p")  # an input must not take these over unasked


class InputFiles(QObject):
    """Where a file cannot be read, the inputs stay as they are."""

    failed = Signal(object)  # a FloatscopeError

    def __init__(self, document: Document, shelf: Shelf, jobs: Jobs, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._shelf, self._jobs, self._window = document, shelf, jobs, window
        self._restored: list[Opener] = []

    def choose(self, name: str = "") -> None:
        """Asks for the file of this input, or for any number of new ones."""
        if name:
            title, chosen = f"Choose the Input '{name}'", partial(self.add_path, name=name)
            dialogs.choose_file(self._window, title, dialogs.raster_filters(), chosen)
        else:
            dialogs.choose_files(self._window, "Add Inputs", dialogs.raster_filters(), each(self.add_path))

    def add_path(self, path: Path, name: str = "", **options: Any) -> Opener:
        """`options` are those of `formats.load`. It takes the place of an input of this name."""
        opener = partial(formats.load, path, **options)
        done = partial(self._take, name, opener)
        self._jobs.start(f"Opening {path.name}", lambda _: readable(opener()), done, self.failed.emit)
        return opener

    def add_variable(self, file: OpenFile, selection: str, name: str = "") -> None:
        """Another of a file's datasets. A no-data value was meant only for the one on view."""
        if file.dataset.path:
            options = {key: value for key, value in file.options.items() if key != "nodata"}
            self.add_path(file.dataset.path, name, **{**options, "select": selection})

    def show(self, inputs: Inputs) -> None:
        """For those that a script has opened."""
        self.take({name: (partial(inputs.__getitem__, name), one) for name, one in inputs.items()})

    def take(self, opened: Mapping[str, tuple[Opener, Content]]) -> None:
        self._shelf.set_inputs({**self._shelf.inputs, **{n: OpenFile(*one, 0) for n, one in opened.items()}})

    def kept(self) -> dict[str, Any]:
        """What `restore` takes, as JSON can hold it. An array is not kept."""
        return {
            name: {"path": str(file.dataset.path.absolute()), **written(file.options)}
            for name, file in self._shelf.inputs.items()
            if file.dataset.path
        }

    def restore(self, kept: Mapping[str, Any]) -> None:
        """An input that the user has given meanwhile stays. One whose file has gone is then asked for."""
        for name, entry in kept.items():
            path = str(entry.get("path")) if isinstance(entry, dict) else ""
            mine = self._shelf.inputs.get(name)
            if os.path.lexists(path) and (mine is None or mine.opener in self._restored):
                self._restored.append(self.add_path(Path(path), name, **parsed(entry)))

    def rename(self, old: str, new: str) -> None:
        """The steps that take it follow. Raises UsageError for a name that cannot be used."""
        if new != old:
            if problem := name_problem(new, self._taken()) if new else "An input needs a name.":
                raise UsageError(problem)
            files = {new if name == old else name: file for name, file in self._shelf.inputs.items()}
            self._document.rename_input(old, new)
            self._shelf.set_inputs(files)

    def remove(self, name: str) -> None:
        """The steps that take it stay, and ask for another."""
        self._shelf.set_inputs({other: file for other, file in self._shelf.inputs.items() if other != name})

    def is_reference(self, file: OpenFile | None) -> bool:
        return file is not None and self._shelf.inputs.get(self._document.reference) is file

    def set_reference(self, file: OpenFile | None) -> None:
        """Makes an open file the input `second`, with which others are compared. None undoes that."""
        document, inputs = self._document, self._shelf.inputs
        if file is None:
            self.remove(document.reference)
            return
        named = next((name for name, one in inputs.items() if one is file), "")
        name = named or free_name(SECOND, {step.name for step in document.recipe.steps})
        self._shelf.set_inputs({**inputs, name: file})
        document.compare_with(name)

    def _take(self, name: str, opener: Opener, content: Content) -> None:
        self.take({name or self._name_for(content, opener): (opener, content)})

    def _name_for(self, content: Content, opener: Opener) -> str:
        """That of a missing input which it seems to be, or else its own, as a formula can write it."""
        path, missing = path_of(opener), self._document.missing_inputs
        assert path
        chosen = isinstance(opener, partial) and opener.keywords.get("select")
        own = content.selection.rpartition("/")[2] if chosen else stem_of(path)
        words = [own.lower(), *re.split(r"[\W_]+|\d+", own.lower())]
        fitting = [name for name in missing if name.lower() in words]
        if fitting or len(missing) == 1:
            return (fitting or missing)[0]
        stem = "_".join(re.findall(r"\w+", own, re.ASCII))
        stem = stem if stem[:1].isalpha() else f"input_{stem}".rstrip("_")
        return free_name(stem, {*self._taken(), *missing, *_OF_FORMULAS})

    def _taken(self) -> set[str]:
        return {SOURCE, *self._shelf.inputs, *(step.name for step in self._document.recipe.steps)}
