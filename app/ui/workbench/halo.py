"""Checks a script's halo on the data on view, and gives the verdict on its sheet."""

from PySide6.QtCore import QObject

from floatscope.gl import Request, halo_check

from ..bridge.mailbox import Mailbox
from ..bridge.renderer import Renderer
from ..document import Document
from .page import ScriptPage


class HaloChecks(QObject):
    def __init__(self, document: Document, renderer: Renderer, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._thread = document, renderer.processor.thread
        self._request: Request | None = None  # the last whose picture was exact
        renderer.settled.connect(self._note_settled)

    def start(self, sheet: ScriptPage, index: int) -> None:
        """Of the step at `index`. A verdict on a text that has since changed is dropped."""
        if self._request is None:
            return
        script, stage, document = sheet.script, sheet.script.stage, self._document
        sheet.tell(["Checking every read…"], "muted")
        sources, steps, layer = self._request.sources, document.recipe.steps, document.layer
        check = self._thread.submit(lambda engine: halo_check.check(engine, sources, steps, index, layer))

        def tell() -> None:
            if script.stage is stage:
                error = check.exception()
                faults = (script.failure or str(error)).splitlines() if error else check.result()
                sheet.tell(faults or [halo_check.PASSED], "error" if faults else "good")

        Mailbox(sheet).when_done(check, tell)

    def _note_settled(self, request: Request) -> None:
        self._request = request
