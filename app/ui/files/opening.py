"""Brings datasets into the document. Where that fails, the picture and the recipe stay as they are."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from floatscope.gl import FloatscopeError, PixelSize

from ... import formats
from ...data import samples
from ...data.dataset import Content
from ...recipe import Recipe, compose, load_recipe, presets
from ..bridge.jobs import Jobs
from ..canvas.banner import Remedy
from ..document import Document
from . import dialogs, recent, tiles
from .inputs import InputFiles
from .layout_dialogs import RawDialog, TextDialog
from .shelf import Opener, OpenFile, Shelf, path_of, readable


class Opening(QObject):
    failed = Signal(object, object)  # a FloatscopeError, and a Remedy or None

    def __init__(self, document: Document, jobs: Jobs, software: bool, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._jobs, self._software, self._window = document, jobs, software, window
        self.shelf = Shelf(document, self)
        self.inputs = InputFiles(document, self.shelf, jobs, window)
        self.inputs.failed.connect(lambda error: self.failed.emit(error, None))
        self._orders = itertools.count()
        self._newest = -1  # the rank of the last request that has been shown
        self._replaced: tuple[list[OpenFile], OpenFile, Recipe, int] | None = None

    def choose_file(self) -> None:
        dialogs.choose_files(self._window, "Open", dialogs.raster_filters(), self.open_paths)

    def choose_folder(self) -> None:
        dialogs.choose_folder(
            self._window, "Open a Folder of Images, or a Zarr Store", lambda path: self.open_paths([path])
        )

    def choose_raw(self) -> None:
        dialogs.choose_file(self._window, "Open Raw Binary", (), self.ask_raw_layout)

    def choose_text(self) -> None:
        dialogs.choose_file(self._window, "Open Text Matrix", (), self.ask_text_layout)

    def ask_raw_layout(self, path: Path) -> None:
        try:
            size = path.stat().st_size
        except OSError as error:
            self.failed.emit(FloatscopeError(f"Cannot read {path}: {error.strerror}."), None)
        else:
            RawDialog(self._window, path, size, lambda layout: self.open_path(path, raw=layout)).open()

    def ask_text_layout(self, path: Path) -> None:
        TextDialog(self._window, path, lambda options: self.open_path(path, text=options)).open()

    def open_path(self, path: Path, **options: Any) -> None:
        """`options` are those of `formats.load`."""
        self.open(partial(formats.load, path, **options))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Files and folders that the user has picked together."""
        self.offer([partial(formats.load, path) for path in paths])

    def offer(self, openers: Sequence[Opener], recipe: Recipe | None = None, layer: int = 0) -> None:
        """As `open_each`, but it asks first where they seem to be the tiles of a mosaic."""
        apart = partial(self.open_each, openers, recipe, layer)

        def ask(count: int) -> None:
            if count:
                joined = partial(self.open, tiles.as_mosaic(openers), recipe, layer)
                tiles.TilesDialog(
                    self._window, count, folder=len(openers) == 1, joined=joined, apart=apart
                ).open()
            else:
                apart()

        if tiles.may_be_tiles(openers):
            self._jobs.start("Opening", lambda _: tiles.tiles_among(openers), ask)
        else:
            apart()

    def open_each(self, openers: Sequence[Opener], recipe: Recipe | None = None, layer: int = 0) -> None:
        """A tab for each. The first is on view, as if it had been asked for last."""
        orders = list(itertools.islice(self._orders, len(openers)))
        for opener, order, rank in zip(openers, orders, reversed(orders), strict=True):
            path = path_of(opener)
            done = partial(self._show, opener, order, recipe, layer, None, rank=rank)
            self._start(opener, f"Opening {path.name}" if path else "Opening", done)

    def open_sample(self, name: str, recipe: Recipe | None = None) -> None:
        self._start(*self._sample(name, recipe))

    def can_close(self) -> bool:
        return len(self.shelf.files) > 1 or any(file.dataset.path for file in self.shelf.files)

    def close(self) -> None:
        """The file on view. The last one gives way to the terrain with which the window starts."""
        file = self.shelf.neighbour(0)

        def drop() -> None:
            self._replaced = None
            self.shelf.close(file)

        if len(self.shelf.files) > 1:
            drop()
            return
        opener, title, show = self._sample("Terrain", None)

        def done(terrain: Content) -> None:
            show(terrain)
            drop()

        self._start(opener, title, done)

    def open(self, opener: Opener, recipe: Recipe | None = None, layer: int = 0) -> None:
        """Without a recipe the current one stays, unless it came with a sample."""
        self.open_each([opener], recipe, layer)

    def show(self, dataset: Content, recipe: Recipe | None = None, layer: int = 0) -> None:
        """For a dataset that is open already."""
        self._show(lambda: dataset, next(self._orders), recipe, layer, None, dataset)

    def select(self, name: str) -> None:
        """Opens another of the file's datasets."""
        dataset = self._document.dataset
        if dataset and dataset.path and name != dataset.selection:
            opener = self.shelf.current and self.shelf.current.opener
            options = opener.keywords if isinstance(opener, partial) else {}
            self.open_path(dataset.path, **{**options, "select": name})

    def set_nodata(self, value: float | None) -> None:
        """None goes back to the file's."""
        self._correct(nodata=value)

    def set_pixel_size(self, size: PixelSize | None) -> None:
        self._correct(pixel_size=size)

    def take_back(self) -> bool:
        """Returns to the dataset before, for one whose values turned out to be unreadable."""
        if self._replaced is None:
            return False
        (files, file, recipe, layer), self._replaced = self._replaced, None
        self.shelf.arrange(files, file)
        self._document.open(file.dataset, recipe, layer)
        return True

    def keep(self) -> None:
        """The dataset has given a picture: the one before can go."""
        self._replaced = None

    def _sample(self, name: str, recipe: Recipe | None) -> tuple[Opener, str, Callable[[Content], None]]:
        sample = samples.SAMPLES[name]
        own = None
        if recipe is None:
            recipe = own = load_recipe(sample.preset) if sample.preset in presets() else compose(None, ())
        opener = partial(sample.make, self._software)
        done = partial(self._show, opener, next(self._orders), recipe, sample.layer, own)
        return opener, f"Generating the {name.lower()}", done

    def _correct(self, **correction: Any) -> None:
        if file := self.shelf.current:
            file.dataset = file.as_read.override(**file.corrections | correction)
            file.corrections.update(correction)
            self._document.open(file.dataset, layer=self._document.layer)
            self.shelf.set_inputs(self.shelf.inputs)

    def _start(self, opener: Opener, title: str, done: Callable[[Content], None]) -> None:
        self._jobs.start(title, lambda _: readable(opener()), done, partial(self._fail, opener))

    def _show(
        self,
        opener: Opener,
        order: int,
        recipe: Recipe | None,
        layer: int,
        own: Recipe | None,
        dataset: Content,
        rank: int | None = None,
    ) -> None:
        """`order` places its tab. `rank`, which is the same unless given, decides which file is on view."""
        rank = order if rank is None else rank
        document, shelf, origin = self._document, self.shelf, self.shelf.current
        file = OpenFile(opener, dataset, order, own)
        if rank < self._newest:  # a later request has overtaken it
            if dataset.path and dataset.path not in [one.dataset.path for one in shelf.files]:
                shelf.arrange([*shelf.files, file], origin)
            return
        self._newest = rank
        if origin:
            self._replaced = (shelf.files, origin, document.recipe, document.layer)
            if (
                recipe is None
                and origin.sample_recipe
                and document.recipe.has_stages_of(origin.sample_recipe)
            ):
                recipe = compose(None, ())
        shelf.put(file)
        if dataset.path:
            recent.remember(dataset.path)
        layers = dataset.header.layers
        document.open(dataset, recipe, layer if 0 <= layer < layers else 0)
        if not 0 <= layer < layers:
            has = "only layer 0" if layers == 1 else f"layers 0 to {layers - 1}"
            self.failed.emit(FloatscopeError(f"There is no layer {layer}: {dataset.name} has {has}."), None)

    def _fail(self, opener: Opener, error: FloatscopeError) -> None:
        remedy = None
        if path := path_of(opener):
            if isinstance(error, formats.UnknownFormatError) or "--raw" in str(error):
                remedy = Remedy("Give the layout…", partial(self.ask_raw_layout, path))
            elif "--text" in str(error):
                remedy = Remedy("Give the layout…", partial(self.ask_text_layout, path))
        self.failed.emit(error, remedy)
