"""Sends what the window shows to a file or the clipboard, computed afresh at full resolution."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from floatscope.gl import Region

from ...exports.files import ExportOptions, export, picture
from ...formats.mosaic.raster import Mosaic
from ...run.processor import Processor
from ..bridge.jobs import Jobs
from ..canvas.widget import Canvas
from ..document import Document
from . import dialogs
from .export_dialog import ExportDialog, OnScreen, Target


class Exports(QObject):
    finished = Signal(str)  # a sentence for the status bar
    warned = Signal(str)

    def __init__(
        self, document: Document, canvas: Canvas, processor: Processor, jobs: Jobs, window: QWidget
    ) -> None:
        super().__init__(window)
        self._document, self._canvas, self._processor = document, canvas, processor
        self._jobs, self._window = jobs, window
        self._last: Target | None = None
        self._postponed: tuple[Region | None] | None = None  # an `ask` that waits for the result's picture
        canvas.presented.connect(self._resume, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._forget)

    def ask(self, region: Region | None = None) -> None:
        """With a region, that is what it offers first."""
        dataset, frame = self._document.dataset, self._canvas.frame
        if dataset is None or frame is None:
            return
        if self._document.look:  # the dialog goes by the result's size and layers
            self._document.look_inside(None)
            self._postponed = (region,)
            return
        last = self._last or Target(dialogs.usual_folder() / "picture.png", ExportOptions(picture=True))
        stem = dataset.path.stem if dataset.path else "_".join(re.findall(r"\w+", dataset.name.lower()))
        path = last.path.with_name(f"{stem}_{'region' if region else 'processed'}{last.path.suffix}")
        suggestion = Target(path, replace(last.options, region=region))
        index, regrouped = self._document.inspected, frame.plan.root() is not frame.plan.result
        note = "" if index is None else f"This is the output of stage {index + 1}, which is on screen."
        tiles = tuple(tile.path for tile in dataset.tiles) if isinstance(dataset, Mosaic) else ()
        scene = OnScreen(
            frame.extent, frame.layer, self._canvas.visible_region(), region, regrouped, note, tiles
        )
        ExportDialog(self._window, scene, suggestion, self.write).open()

    def write(self, target: Target) -> None:
        if dataset := self._document.dataset:
            self._last = target
            options = replace(target.options, inputs=self._document.inputs)
            work = partial(export, self._processor, dataset, self._document.exported, target.path, options)
            done = partial(self._report, target)
            self._jobs.start(f"Exporting {target.path.name}", work, done, writes=True)

    def copy(self, visible_only: bool = False) -> None:
        """With the colour bar and the scale bar, if the last export had them."""
        dataset, frame = self._document.dataset, self._canvas.frame
        if dataset is None or frame is None:
            return
        options = replace(
            self._last.options if self._last else ExportOptions(),
            layer=frame.layer,
            region=self._canvas.visible_region() if visible_only else None,
            picture=True,
            bits=8,
            inputs=self._document.inputs,
        )
        work = partial(picture, self._processor, dataset, self._document.shown, options)
        self._jobs.start("Copying the picture", work, self._to_clipboard, writes=True)

    def _resume(self) -> None:
        frame = self._canvas.frame
        if self._postponed and frame and self._document.is_shown_by(frame):
            (region,), self._postponed = self._postponed, None
            self.ask(region)

    def _forget(self) -> None:
        self._postponed = None

    def _report(self, target: Target, notices: tuple[str, ...]) -> None:
        self.finished.emit(f"Exported {target.path}")
        if notices:
            self.warned.emit("\n".join((f"{target.path.name} is written, but:", *notices)))

    def _to_clipboard(self, rgba: NDArray[np.uint8]) -> None:
        height, width = rgba.shape[:2]
        pixels = np.ascontiguousarray(rgba)
        image = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
        QGuiApplication.clipboard().setImage(image.copy())
        self.finished.emit(f"Copied {width} × {height} pixels")
