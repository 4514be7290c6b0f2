"""The look inside a step: the bar that says what the picture is, and the rules for when a look begins."""

from concurrent.futures import Future
from dataclasses import replace

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton

from floatscope.gl import FAULTS, INTERACTIVE, Display, Engine, Inside, Part, Step, Work, insides

from ...recipe.inside import Look
from ..bridge.mailbox import Mailbox
from ..bridge.renderer import Renderer
from ..controls import plain, theme
from ..controls.basic import Choice
from ..controls.layout import padded, row
from ..document import Document, Subject

_MARKS = ("NaN (red)", "infinite (cyan)", "from holes (yellow)")  # as in FAULTS


def options(step: Step) -> list[tuple[str, str]]:
    """What can be shown of a step, each with its `debug`."""
    return [("Result", ""), *((_title(one), name) for name, one in insides(step.stage).items())]


def _title(inside: Inside) -> str:
    return {"pass": f"Pass {inside.name}", "value": str(inside), "faults": "NaN and infinity"}[inside.kind]


class InsideBar(QFrame):
    """On show for as long as the picture is not a result. A new call of `debug` is shown at once."""

    named = Signal(str)  # what the picture's values are, in a word or two; empty for a result

    def __init__(self, document: Document, renderer: Renderer) -> None:
        super().__init__()
        self._document, self._thread, self._mailbox = document, renderer.processor.thread, Mailbox(self)
        self._calls: dict[str, list[str]] = {}  # by stage, those that it had when it was last seen
        self._counting: Future[str] | None = None
        self._shown: tuple[int, Step] | None = None
        self._displays: tuple[Display, Display] | None = None  # before the look, and as last seen during it
        self.title, self.counts = plain.Label(role="title"), plain.ElidedLabel()
        self.choice, self.leave = Choice("What is shown"), QPushButton("Show result")
        self.choice.setMaximumWidth(200)
        self.choice.setMinimumWidth(140)
        self.title.setMinimumWidth(1)
        self.leave.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setObjectName("inside")
        padded(self, row(self.title, self.choice, self.counts, self.leave, grow=self.counts), 8, 2)
        self.hide()
        self._colour = ""
        self._restyle()
        self.choice.edited.connect(self._choose)
        self.leave.clicked.connect(lambda: self._choose(""))
        document.recipe_changed.connect(self._follow_calls)
        document.changed.connect(self._restore_display)
        document.changed.connect(self._refresh)
        renderer.settled.connect(self._count)
        renderer.failed.connect(lambda: self.counts.setText("It has failed, so this is an earlier picture"))

    @property
    def busy(self) -> bool:
        return self._counting is not None

    def shown(self, index: int) -> str:
        """The `debug` of that step in the picture."""
        steps = self._document.processing.steps
        return steps[index].debug if index < len(steps) else ""

    def look(self, index: int, name: str) -> None:
        """No name gives the result. A `debug` that came with the recipe is taken out of it."""
        document, recipe = self._document, self._document.recipe
        if recipe.steps[index].debug:
            document.edit(recipe.with_step(index, replace(recipe.steps[index], debug="")))
        look = Look(index, name, document.look.display if document.look else recipe.display)
        document.look_inside(look if look.fits(document.recipe) else None)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._restyle()
        super().changeEvent(event)

    def _restyle(self) -> None:
        colour = theme.colour("warning")
        if colour.name() != self._colour:
            self._colour, tint = colour.name(), f"rgba({colour.red()}, {colour.green()}, {colour.blue()}, 50)"
            self.setStyleSheet(
                f"#inside {{ background: {tint}; border-bottom: 2px solid {self._colour}; }}"
                "QPushButton, QComboBox { padding-top: 1px; padding-bottom: 1px; }"
            )

    def _choose(self, name: str) -> None:
        if self._shown:
            self.look(self._shown[0], name)

    def _follow_calls(self) -> None:
        document, known, self._calls = self._document, self._calls, {}
        for index, step in enumerate(document.recipe.steps):
            if step.stage.debug_calls and step.stage.name not in self._calls:
                calls = [name for name, one in insides(step.stage).items() if one.call]
                self._calls[step.stage.name] = calls
                new = [name for name in calls if name not in known.get(step.stage.name, ())]
                if new and not (step.bypass or step.debug):
                    self.look(index, new[-1])

    def _restore_display(self) -> None:
        """A range or a channel that was chosen for the look ends with it."""
        document, displays = self._document, self._displays
        self._displays = (document.look.display, document.recipe.display) if document.look else None
        if displays and not document.look and displays[0] != displays[1] == document.recipe.display:
            own = {name: getattr(displays[0], name) for name in ("range", "channel", "composite")}
            document.amend(document.recipe.with_display(**own))

    def _refresh(self) -> None:
        steps = enumerate(self._document.processing.steps)
        found = [(index, step) for index, step in steps if step.debug and not step.bypass]
        if not (found or self._shown):
            return
        if self._counting:
            self._counting.cancel()
        self._shown, self._counting, name = found[-1] if found else None, None, ""
        self.counts.setText("")
        if self._shown:
            step = self._shown[1]
            name = step.debug
            self.title.setText(f"Not the result. Inside {step.stage.name}:")
            self.choice.offer(options(step))
            self.choice.show_value(step.debug)
        self.setVisible(bool(found))
        self.named.emit(name)

    def _count(self, request: Subject) -> None:
        """A single pixel is easily overlooked."""
        document = self._document
        if self._shown and document.matches(request, request.layer):
            counting = self._counting = self._thread.submit(lambda engine: _counts(engine, request))

            def show() -> None:
                if counting is self._counting:
                    self._counting = None
                    self.counts.setText("" if counting.exception() else counting.result())
                    self.counts.setToolTip(plain.tooltip(self.counts.text()))

            self._mailbox.when_done(counting, show)


def _counts(engine: Engine, request: Subject) -> Work[str]:
    """Of the marks in the layer on view. Nothing for any other picture."""
    root = request.plan(INTERACTIVE).root()
    if root.descriptor.channel_names[1:] != tuple(FAULTS):
        return ""
    layer, texts = min(request.layer, root.extent.layers - 1), []
    for channel, kind in enumerate(_MARKS, 1):
        part = Part(range(layer, layer + 1), root.whole.region)
        marks = yield from engine.summary(root, part, range(channel, channel + 1))
        if marks.maximum > 0:
            count = max(1, round(marks.mean * marks.count))
            texts.append(f"{count:,} {kind}" if count < 10**5 else f"{marks.mean:.2%} {kind}")
    return ", ".join(texts) or "None in this layer"
