"""The files that are open. One of those with a tab is the document's, and any may be its inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from ... import formats
from ...data.alignment import equal
from ...data.dataset import Content, Dataset
from ...recipe import Recipe
from ..document import Document

Opener = Callable[[], Content]  # where it is a partial of `formats.load`, its options outlive a new selection


@dataclass(eq=False)
class OpenFile:
    opener: Opener
    as_read: Content
    order: int  # files are listed as they were asked for, however long each took
    sample_recipe: Recipe | None = None
    corrections: dict[str, Any] = field(default_factory=dict)
    stamp: object = None  # of the files on disk, where `as_read` is a copy of them
    dataset: Content = field(init=False)  # with the corrections

    def __post_init__(self) -> None:
        self.dataset = self.as_read

    @property
    def options(self) -> dict[str, Any]:
        """Those with which `formats.load` gives the same dataset."""
        given, content = dict[str, Any](), self.as_read
        if isinstance(self.opener, partial) and path_of(self.opener):
            given = self.opener.keywords
        elif isinstance(content, Dataset) and content.path:  # a script has loaded it
            given = {
                "select": content.selection if len(content.choices) > 1 else None,
                "nodata": content.nodata if content.nodata_given else None,
                "mosaic": [tile.path for tile in getattr(content, "tiles", ())],
            }
        pairs = (*given.items(), *self.corrections.items())
        return {name: value for name, value in pairs if value is not None}


class Shelf(QObject):
    changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self.files: list[OpenFile] = []
        self.current: OpenFile | None = None
        self.inputs: dict[str, OpenFile] = {}  # one that has a tab too follows its corrections

    def put(self, file: OpenFile) -> None:
        """It becomes the current one, in place of the same file and of any sample or array."""
        place = _place(file)
        stale = [one for one in self.files if _place(one) in (place, None)]
        same = [
            one for one in stale if place and _place(one) and one.dataset.selection == file.dataset.selection
        ]
        self.inputs = {name: file if one in same else one for name, one in self.inputs.items()}
        if place:
            file.order = next((one.order for one in stale if _place(one) == place), file.order)
        self.arrange([*(one for one in self.files if one not in stale), file], file)

    def arrange(self, files: list[OpenFile], current: OpenFile | None) -> None:
        """The caller gives the document the current file's dataset."""
        self.files, self.current = sorted(files, key=lambda one: one.order), current
        self.set_inputs(self.inputs)

    def show(self, file: OpenFile) -> None:
        """With the same recipe, layer and view."""
        self.current = file
        if file.dataset is not self._document.dataset:
            self._document.swap(file.dataset)
        self.changed.emit()

    def neighbour(self, by: int) -> OpenFile:
        assert self.current
        return self.files[(self.files.index(self.current) + by) % len(self.files)]

    def flip(self, by: int) -> None:
        self.show(self.neighbour(by))

    def close(self, file: OpenFile) -> None:
        """The last one stays."""
        if len(self.files) > 1:
            if file is self.current:
                self.flip(-1 if file is self.files[-1] else 1)
            self.arrange([one for one in self.files if one is not file], self.current)

    def set_inputs(self, inputs: Mapping[str, OpenFile]) -> None:
        self.inputs = dict(inputs)
        self._document.set_inputs({name: file.dataset for name, file in inputs.items()})
        self.changed.emit()

    @property
    def in_use(self) -> list[OpenFile]:
        """The current one, and the inputs."""
        return list(dict.fromkeys(filter(None, (self.current, *self.inputs.values()))))

    def renew(self, file: OpenFile, as_read: Content) -> None:
        """Gives a file new values. Its corrections, the recipe and the view stay."""
        before = file.dataset
        file.as_read, file.dataset = as_read, as_read.override(**file.corrections)
        if (
            before is self._document.dataset
            and file not in self.inputs.values()
            and _alike(before, file.dataset)
        ):
            self._document.renew(file.dataset)
            return
        if file is self.current:
            self.show(file)
        self.set_inputs(self.inputs)


def path_of(opener: Opener) -> Path | None:
    if isinstance(opener, partial) and opener.func is formats.load and opener.args:
        return Path(opener.args[0])
    return None


def readable(dataset: Content) -> Content:
    """Reading is lazy, so a file that was cut short would fail only after it had replaced the picture."""
    if not isinstance(dataset, Dataset):  # a mesh is read whole
        return dataset
    header = dataset.header
    for layer, row, column in ((0, 0, 0), (header.layers - 1, header.height - 1, header.width - 1)):
        dataset.read(layer, slice(row, row + 1, 1), slice(column, column + 1, 1))
    return dataset


def _alike(old: Content, new: Content) -> bool:
    """Whether all that the panels say of one array is true of the other."""
    if not (isinstance(old, Dataset) and isinstance(new, Dataset)) or old.path or new.path:
        return False
    names = ("name", "header", "stored_dtype", "nodata", "notes", "metadata")
    return equal(*([getattr(one, name) for name in names] for one in (old, new)))


def _place(file: OpenFile) -> Path | None:
    return file.dataset.path and file.dataset.path.absolute()
