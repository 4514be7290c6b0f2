"""Has the engine compute the document, and hands each answer to the parts that show it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from floatscope.gl import FloatscopeError, Frame, Request, StepError

from ..formats import ChangedError
from .bridge.input_figures import InputFigures
from .bridge.renderer import EngineFault, Probe
from .bridge.values import units_of
from .canvas.banner import Remedy
from .controls import plain
from .controls.throttle import Throttle
from .document import Subject, subject_of
from .panels.inputs import in_window_terms
from .panels.status import Pixel

if TYPE_CHECKING:
    from .window import MainWindow

_STREAM_MS = 500  # between two refreshes of the panels, while only the values change


class Presenter(QObject):
    """Answers come late, so each is checked against what the document has become."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        document, renderer = window.document, window.renderer
        self._window, self._document = window, document
        self._figures = InputFigures(document, renderer, self)
        self._answered: Request | None = None  # the last that has given a frame
        self._settled: Request | None = None  # the last with exact figures
        self._failure_told = False  # on the banner
        self._failed = False  # since the panels last heard of a frame
        self._streams = False  # the last frame differs from the one before only in its values
        self._describing = Throttle(self._describe, _STREAM_MS, self)
        document.changed.connect(self._render)
        renderer.frame_ready.connect(self._show_frame)
        renderer.analysed.connect(window.display.show_analysis)
        renderer.analysed.connect(self._show_legend)
        renderer.settled.connect(self._note_settled)
        renderer.probed.connect(self._show_probe)
        renderer.failed.connect(self._show_failure)
        window.comparison.changed.connect(self._show_legend)
        window.canvas.presented.connect(self._note_presented)
        window.canvas.hovered.connect(self._probe)
        self._figures.found.connect(window.chain.show_figures)
        self._figures.ranged.connect(window.chain.show_range_input)

    def shows_document(self) -> bool:
        frame = self._window.canvas.frame
        return frame is not None and self._document.is_shown_by(frame)

    def shows_recipe(self) -> bool:
        """The same, but that a stream may have gone on."""
        return self.shows_document() or self._trails()

    def is_exact(self) -> bool:
        """Whether the document's exact picture is on screen, and the figures from it are final."""
        frame = self._window.canvas.frame
        final = frame is not None and frame.exact and frame.request is self._settled
        return final and self.shows_document() and not self._figures.busy

    def awaits_defaults(self) -> bool:
        """Whether a default that is being taken from the data is about to change the recipe."""
        return self._figures.busy

    def _render(self) -> None:
        window, document = self._window, self._document
        if document.dataset and not window.is_closed:
            window.renderer.show(
                document.dataset,
                document.shown,
                layer=document.layer,
                continuous=document.continuous,
                inputs=document.inputs,
            )
            if not self._trails():  # in a stream the readout would never be anything but blank
                window.status.show_pixel(window.status.pixel)

    def _trails(self) -> bool:
        frame = self._window.canvas.frame
        return frame is not None and self._document.is_trailed_by(frame)

    def _show_frame(self, frame: Frame) -> None:
        window = self._window
        subject = subject_of(frame)
        window.comparison.refresh()
        if not self._document.has_had(subject.dataset):
            return
        window.measure.measurements.show_frame(frame)
        window.objects.show_frame(frame)
        if all(
            a.stage is b.stage for a, b in zip(frame.plan.steps, self._document.recipe.steps, strict=False)
        ):
            window.chain.show_readings(frame.readings)
        # Later frames of a request have uploaded more of the source, and may know more.
        window.chain.show_source_notices(text for index, text in frame.plan.notices if index < 0)
        if frame.request is self._answered:
            return
        before, self._answered = self._answered, frame.request
        self._streams = isinstance(before, Subject) and self._document.is_renewal(before, subject)
        if self._streams and not self._failed:
            self._probe(window.status.pixel)
            self._describing.request()
        else:
            self._describe()

    def _describe(self) -> None:
        """Tells the panels of the newest frame."""
        window, frame = self._window, self._window.canvas.frame
        if frame is None or not self._document.has_had((subject := subject_of(frame)).dataset):
            return
        self._failed = False
        window.opening.keep()
        window.layers.show_axes(frame.descriptor.stack)
        window.layers.note_shown(frame.layer)
        self._document.describe(frame)
        self._show_legend()
        if subject.recipe == self._document.shown:
            window.chain.show_failure(None)
            cards = len(self._document.processing.steps)
            window.chain.show_notices(one for one in frame.plan.notices if one[0] < cards)
            self._probe(window.status.pixel)
            if self._failure_told:
                self._failure_told = False
                window.banner.dismiss()
        if not self._document.dragging:  # as in the window
            window.commands.refresh()

    def _show_failure(self, error: FloatscopeError) -> None:
        window, frame = self._window, self._window.canvas.frame
        # An input is first read while the step that takes it is planned.
        if isinstance(error, ChangedError) or isinstance(error.__context__, ChangedError):
            window.following.catch_up()
        self._describing.flush()  # later, it would withdraw this failure
        self._failed = True
        of_step = isinstance(error, StepError)
        if isinstance(error, StepError):
            error = StepError(in_window_terms(str(error)), error.index)
        on_card = isinstance(error, StepError) and error.index < len(self._document.processing.steps)
        this_dataset = frame is not None and self._document.has_had(subject_of(frame).dataset)
        if isinstance(error, EngineFault) and error.__cause__:
            window.faults.tell(error.__cause__)
        window.layers.play(False)
        window.chain.show_failure(error if isinstance(error, StepError) and on_card else None)
        if not of_step and not this_dataset and frame and window.opening.take_back():
            window.banner.tell(error)
            return
        if of_step and (names := self._asked_for()):
            listed, choose = ", ".join(map(repr, names)), partial(window.opening.inputs.choose, names[0])
            text = f"The recipe needs the input{'s' * (len(names) > 1)} {listed}."
            window.banner.tell(text, Remedy(plain.menu_text(f"Choose {names[0]}…"), choose))
        elif of_step and not on_card:
            window.banner.tell(f"'{self._document.reference}' cannot be subtracted. {error}")
        elif not (on_card and this_dataset and window.panels_shown()):
            window.banner.tell(error)
        else:
            if self._failure_told:  # it was of something that has been put right
                window.banner.withdraw()
            return
        self._failure_told = True

    def _asked_for(self) -> list[str]:
        """The missing inputs that a recipe has named. A new stage's port is a matter for its card."""
        recipe = self._document.recipe
        named = {*recipe.inputs, *(label for step in recipe.steps for label in step.links.values())}
        return [name for name in self._document.missing_inputs if name in named]

    def _show_legend(self) -> None:
        comparison, display = self._window.comparison, self._window.display
        self._window.legend.show_analysis(comparison.analysis if comparison.own_range else display.analysis)

    def _note_settled(self, request: Request) -> None:
        self._settled = request

    def _note_presented(self, frame: Frame) -> None:
        if self._window.display.histogram is None:
            QTimer.singleShot(0, self, self._window.display.load_histogram)

    def _probe(self, pixel: Pixel | None) -> None:
        window = self._window
        pixel = pixel if pixel and window.canvas.holds(*pixel) else None  # the image may have changed
        if pixel != window.status.pixel or not self._streams:
            window.status.show_pixel(pixel)
        if pixel:
            window.renderer.probe(*pixel)

    def _show_probe(self, probe: Probe) -> None:
        if self.shows_recipe() and (frame := self._window.canvas.frame):
            pixel = probe.column, probe.row
            self._window.status.show_values(
                pixel,
                probe.source,
                probe.result,
                units_of(frame),
                probe.source_pixel,
                probe.names,
                probe.painted,
            )
