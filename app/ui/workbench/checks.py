"""Runs a check of a script on the data on view, and gives the verdict on its sheet."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject

from floatscope.gl import Engine, Request, Source, Step, Work, halo_check, precision_check

from ..bridge.mailbox import Mailbox
from ..bridge.renderer import Renderer
from ..document import Document
from .page import ScriptPage


class Check(NamedTuple):
    run: Callable[[Engine, Mapping[str, Source], Sequence[Step], int, int], Work[list[str]]]
    under_way: str
    passed: str


HALO = Check(halo_check.check, "Checking every read…", halo_check.PASSED)
PRECISION = Check(precision_check.check, "Measuring the rounding…", precision_check.PASSED)


class Checks(QObject):
    def __init__(self, document: Document, renderer: Renderer, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._thread = document, renderer.processor.thread
        self._request: Request | None = None  # the last whose picture was exact
        renderer.settled.connect(self._note_settled)

    def start(self, check: Check, sheet: ScriptPage, index: int) -> None:
        """Of the step at `index`. A verdict on a text that has since changed is dropped."""
        if self._request is None:
            return
        script, stage, document = sheet.script, sheet.script.stage, self._document
        sheet.tell([check.under_way], "muted")
        sources, steps, layer = self._request.sources, document.recipe.steps, document.layer
        verdict = self._thread.submit(lambda engine: check.run(engine, sources, steps, index, layer))

        def tell() -> None:
            if script.stage is stage:
                error = verdict.exception()
                faults = (script.failure or str(error)).splitlines() if error else verdict.result()
                sheet.tell(faults or [check.passed], "error" if faults else "good")

        Mailbox(sheet).when_done(verdict, tell)

    def _note_settled(self, request: Request) -> None:
        self._request = request
