"""Sends what the window shows to a file or the clipboard, computed afresh at full resolution."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from floatscope.gl import Progress, Region, UsageError

from ...exports.files import ExportOptions, export, picture
from ...exports.previews import Preview, preview
from ...exports.sizes import OutputSize
from ...exports.targets import named_after, next_free
from ...formats import output_suffix
from ...formats.mosaic.raster import Mosaic
from ...recipe import Recipe, animation
from ...run.processor import Processor
from ..bridge.jobs import Job, Jobs
from ..canvas.widget import Canvas
from ..controls.picture_view import as_image
from ..document import Document
from . import dialogs
from .export_dialog import ExportDialog, OnScreen, Target


class Exports(QObject):
    finished = Signal(str)  # a sentence for the status bar
    warned = Signal(str)
    asked = Signal()  # the dialog opens

    def __init__(
        self, document: Document, canvas: Canvas, processor: Processor, jobs: Jobs, window: QWidget
    ) -> None:
        super().__init__(window)
        self._document, self._canvas, self._processor = document, canvas, processor
        self._jobs, self._window = jobs, window
        self._last: Target | None = None
        self._layer_rate = animation.LAYERS_A_SECOND
        self._of_view = False  # the last was of the visible part, wherever that is now
        self._writing: dict[Job, Path] = {}  # names that are taken before their files appear
        # The arguments of an `ask` that waits for the result's picture.
        self._postponed: tuple[Region | None, ExportOptions | None] | None = None
        canvas.presented.connect(self._resume, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._forget)

    def ask(self, region: Region | None = None, sheet: ExportOptions | None = None) -> None:
        """With a region, or the options of a contact sheet, that is what it offers first."""
        dataset, frame = self._document.dataset, self._canvas.frame
        if dataset is None or frame is None:
            return
        if self._document.look:  # the dialog goes by the result's size and layers
            self._document.look_inside(None)
            self._postponed = (region, sheet)
            return
        recipe, inputs, processor = self._document.exported, self._document.inputs, self._processor
        last = self._last or Target(dialogs.usual_folder() / "picture.png", _first_options(recipe))
        stem = dataset.path.stem if dataset.path else "_".join(re.findall(r"\w+", dataset.name.lower()))
        path = last.path.with_name(f"{stem}_{'region' if region else 'processed'}{output_suffix(last.path)}")
        suggestion = Target(path, replace(last.options, region=region, sweep=()))
        if sheet:
            suggestion = Target(path.with_name(f"{stem}_sweep.png"), sheet)
        index, regrouped = self._document.inspected, frame.plan.root() is not frame.plan.result
        note = "" if index is None else f"This is the output of stage {index + 1}, which is on screen."
        visible = self._canvas.visible_region()
        scene = OnScreen(
            frame.descriptor,
            recipe,
            frame.layer,
            visible,
            region,
            regrouped,
            note,
            self._tiles(),
            self._layer_rate,
        )

        def previewed(target: Target, progress: Progress) -> Preview:
            options = replace(target.options, inputs=inputs)
            return preview(processor, dataset, target.applied(recipe), target.path, options, progress)

        self.asked.emit()
        ExportDialog(self._window, scene, suggestion, self.write, previewed).open()

    def write(self, target: Target) -> None:
        self._last, self._of_view = target, target.options.region == self._canvas.visible_region()
        self._start(target)

    def repeat(self) -> None:
        """The last export again, of what is on screen now, under the next free name. It replaces nothing."""
        if self._last is None:
            self.ask()
            return
        options, tiles = self._last.options, self._tiles()
        options = replace(
            options,
            layer=None if options.layer is None else self._document.layer,
            region=self._canvas.visible_region() if self._of_view else options.region,
            overwrite=False,
        )

        def files(path: Path) -> list[Path]:
            return [named_after(tile, str(path)) for tile in tiles] or [path]

        claimed = (
            file for job, path in self._writing.items() if job in self._jobs.running for file in files(path)
        )
        self._start(replace(self._last, path=next_free(self._last.path, files, claimed), options=options))

    def set_layer_rate(self, rate: float) -> None:
        self._layer_rate = rate

    def _tiles(self) -> tuple[Path, ...]:
        dataset = self._document.dataset
        return tuple(tile.path for tile in dataset.tiles) if isinstance(dataset, Mosaic) else ()

    def _start(self, target: Target) -> None:
        if dataset := self._document.dataset:
            options = replace(target.options, inputs=self._document.inputs)
            work = partial(
                export,
                self._processor,
                dataset,
                target.applied(self._document.exported),
                target.path,
                options,
            )
            done = partial(self._report, target)
            job = self._jobs.start(f"Exporting {target.path.name}", work, done, writes=True)
            self._writing = {one: path for one, path in self._writing.items() if one in self._jobs.running}
            self._writing[job] = target.path

    def copy(self, visible_only: bool = False) -> None:
        """With the colour bar and the scale bar, if the last export had them."""
        dataset, frame = self._document.dataset, self._canvas.frame
        if dataset is None or frame is None:
            return
        last = self._last.options if self._last else ExportOptions()
        options = ExportOptions(
            colour_bar=last.colour_bar,
            scale_bar=last.scale_bar,
            layer=frame.layer,
            region=self._canvas.visible_region() if visible_only else None,
            output_size=OutputSize(*frame.surface.camera.size) if frame.surface and visible_only else None,
            picture=True,
            inputs=self._document.inputs,
        )
        work = partial(picture, self._processor, dataset, self._document.shown, options)
        self._jobs.start("Copying the picture", work, self._to_clipboard, writes=True)

    def _resume(self) -> None:
        frame = self._canvas.frame
        if self._postponed and frame and self._document.is_shown_by(frame):
            arguments, self._postponed = self._postponed, None
            self.ask(*arguments)

    def _forget(self) -> None:
        self._postponed = None

    def _report(self, target: Target, notices: tuple[str, ...]) -> None:
        self.finished.emit(f"Exported {target.path}")
        if notices:
            self.warned.emit("\n".join((f"{target.path.name} is written, but:", *notices)))

    def _to_clipboard(self, rgba: NDArray[np.uint8]) -> None:
        height, width = rgba.shape[:2]
        QGuiApplication.clipboard().setImage(as_image(rgba))
        self.finished.emit(f"Copied {width} × {height} pixels")


def _first_options(recipe: Recipe) -> ExportOptions:
    """A recipe that comes from an export has that one's."""
    try:
        return ExportOptions.of(**recipe.export, picture=True)
    except UsageError:
        return ExportOptions(picture=True)
