"""Keeps the picture of one section in step with the frame, off the UI thread."""

import time
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from floatscope.gl import BATCH, Array, Frame, Palette, Section, coloured

from ...run.processor import Processor
from ..bridge.inquiry import Check, Inquiry
from ..bridge.mailbox import Mailbox

_PARTLY_SECONDS = 0.3  # between the pictures of a section that is slow to read


class _Question(NamedTuple):
    result: object  # its key
    section: Section


@dataclass(frozen=True, eq=False)
class _Read:
    question: _Question
    values: Array  # of the layers that have been read so far
    every: int  # it has one in this many of the layers
    whole: bool


@dataclass(frozen=True, eq=False)
class Picture:
    image: QImage  # a row for each layer that has been read
    read: _Read


class Cut(QObject):
    changed = Signal()

    def __init__(self, processor: Processor, parent: QObject) -> None:
        super().__init__(parent)
        self._processor, self._mailbox = processor, Mailbox(self)
        self._question: _Question | None = None
        self._frame: Frame | None = None  # whose colours it takes; None while the document is ahead
        self._read: _Read | None = None
        self._answered: _Read | None = None
        self._reading: Inquiry[_Read] = Inquiry(self)
        self._colouring: Inquiry[Picture] = Inquiry(self)
        self._reading.changed.connect(self._take_answer)
        self._colouring.changed.connect(self.changed)

    @property
    def picture(self) -> Picture | None:
        """The latest there is."""
        return self._colouring.answer

    @property
    def failure(self) -> str:
        return self._reading.failure or self._colouring.failure

    @property
    def current(self) -> bool:
        """Whether the picture is that of the document, as far as it has been read."""
        picture = self.picture if self._frame and self._colouring.current else None
        return picture is not None and picture.read.question == self._question

    @property
    def finished(self) -> bool:
        return bool(self.failure or (self.current and self.picture and self.picture.read.whole))

    def show(self, frame: Frame, section: Section) -> None:
        self._frame, self._question = frame, _Question(frame.plan.root().key, section)
        self._reading.ask(self._question, partial(self._values, frame, self._question))
        self._colour()
        self.changed.emit()

    def pause(self) -> None:
        """The picture stays, and so do the values. A reading that is under way is dropped."""
        if self._frame:
            self._frame = None
            if not self._reading.current:
                self._reading.ask(None, None)
            self.changed.emit()

    def clear(self) -> None:
        self._frame = self._question = self._read = self._answered = None
        self._reading.ask(None, None)
        self._colouring.ask(None, None)

    def _take_answer(self) -> None:
        if self._reading.failure:
            self.changed.emit()
        elif self._reading.answer is not self._answered:
            self._answered = self._reading.answer
            if self._answered:
                self._take(self._answered)

    def _take(self, read: _Read) -> None:
        """One for an earlier place is shown too, or a steady drag of the crosshair would show nothing."""
        if self._question and (read.whole or read.question == self._question):
            self._read = read
            self._colour()

    def _colour(self) -> None:
        frame, read = self._frame, self._read
        if frame and read and read.question.result == frame.plan.root().key:
            look = frame.request.display, frame.palette.uniforms["limits"]
            self._colouring.ask((read, look), partial(self._picture, read, frame.palette))

    def _values(self, frame: Frame, question: _Question, check: Check) -> _Read:
        section = question.section
        root, told = frame.request.plan(BATCH).root(), time.perf_counter()
        every = section.every(root.descriptor)

        def partly(values: Array, count: int) -> None:
            nonlocal told
            if count < len(values) and time.perf_counter() > told + _PARTLY_SECONDS:
                told = time.perf_counter()
                self._mailbox.post(self._take, _Read(question, values[:count], every, False))

        values = self._processor.run(lambda engine, _: section.read(engine, root, partly), lambda _: check())
        return _Read(question, values, every, True)

    def _picture(self, read: _Read, palette: Palette, check: Check) -> Picture:
        pixels = self._processor.run(
            lambda engine, _: coloured(engine, read.values, palette), lambda _: check()
        )
        image = QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_RGBX8888)
        return Picture(image.copy(), read)
