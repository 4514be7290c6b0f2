"""One step of the recipe, with controls generated from its stage file."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QFrame, QToolButton, QWidget

from floatscope.gl import INPUT, OTHER, SECOND, SOURCE, FloatscopeError, Step, Tap

from ...recipe import rewiring
from ...recipe.rewiring import Steps
from ..controls import plain, theme
from ..controls.basic import Choice, Field, icon_button, switch
from ..controls.layout import Form, column, padded, row
from ..controls.parameter import CAPTION_WIDTH, control_for
from ..controls.scale import Figures
from ..document import Document

_PORT_TIPS = {INPUT: "What this stage works on.", OTHER: "The second input."}


class Card(QFrame):
    pressed = Signal()
    edit_wanted = Signal()
    dragged = Signal(QPoint)  # by its background, to this point of the panel
    dropped = Signal(QPoint)

    def __init__(self, document: Document, index: int) -> None:
        super().__init__()
        self.setObjectName("card")
        self._document, self.index = document, index
        self.stage = self._step.stage
        self._shown: tuple[Step, object] | None = None  # with all else that the card depends on
        self._refusal = self._failure = self._told = ""
        self._press: QPoint | None = None
        self._dragging = False

        self.controls = {name: control_for(one) for name, one in self.stage.parameters.items()}
        for name, control in self.controls.items():
            control.edited.connect(partial(self._set_value, name))
            control.reset.connect(partial(self._reset_value, name))
            control.held.connect(document.set_dragging)
        self._body = QWidget()
        self._body.setLayout(column(self._build_wiring(), *self.controls.values(), spacing=4))
        self.error, self.notice = plain.Paragraph("error"), plain.Paragraph("notice")
        self.readout = plain.Paragraph("figure")
        padded(
            self,
            column(self._build_heading(), self._body, self.readout, self.error, self.notice, spacing=4),
            8,
            6,
        )

    def refresh(self, index: int) -> None:
        self.index = index
        steps, step, shown = self._document.recipe.steps, self._step, self._shown
        self.up_button.setEnabled(index > 0)
        self.down_button.setEnabled(index < len(steps) - 1)
        theme.restyle(self, "inspected", index == self._document.inspected)
        self._shown = step, ([(one.stage, one.name) for one in steps[:index]], bool(self._document.second))
        if self._shown != shown:
            self._refusal = ""
            self._show_step()

    def refresh_values(self) -> None:
        """A quicker `refresh`, for a recipe in which nothing but values has changed."""
        assert self._shown
        (before, rest), step = self._shown, self._step
        if step is not before:
            self._shown, self._refusal = (step, rest), ""
            for name in self.controls:
                if step.values.get(name) != before.values.get(name):
                    self._show_value(step, name)
            self.show_failure(self._failure)

    def show_figures(self, figures: Figures) -> None:
        for control in self.controls.values():
            control.show_figures(figures)

    def show_failure(self, message: str) -> None:
        self._failure = message
        if (message := self._refusal or message) != self._told:
            self._told = message
            self.error.say(message.removeprefix(f"{self.stage.name}: "))
            theme.restyle(self, "failed", bool(message))

    def show_notices(self, notices: Iterable[str]) -> None:
        self.notice.say("\n".join(text.removeprefix(f"{self.stage.name}: ") for text in notices))

    def toggle_bypass(self) -> None:
        self._edit_step(lambda step: replace(step, bypass=not step.bypass))

    def remove(self) -> None:
        self._edit(lambda steps: rewiring.removed(steps, self.index))

    def move_to(self, index: int) -> None:
        if 0 <= index < len(self._document.recipe.steps):
            self._edit(lambda steps: rewiring.moved(steps, self.index, index))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press = event.position().toPoint() if event.button() == Qt.MouseButton.LeftButton else None
        self.pressed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is not None:
            point = event.position().toPoint()
            self._dragging |= (point - self._press).manhattanLength() >= QApplication.startDragDistance()
            if self._dragging:
                self.dragged.emit(self.mapToParent(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._press = self._press is not None, None
        dragged, self._dragging = self._dragging, False
        if dragged:
            self.dropped.emit(self.mapToParent(event.position().toPoint()))
        elif pressed:
            self.toggle_inspection()

    def toggle_inspection(self) -> None:
        self._document.inspect(None if self._document.inspected == self.index else self.index)

    @property
    def _step(self) -> Step:
        return self._document.recipe.steps[self.index]

    def _build_heading(self) -> QWidget:
        self.switch = switch(tip="Switch this stage off to bypass it")
        self.switch.clicked.connect(self.toggle_bypass)
        self.title = plain.ElidedLabel(self.stage.name, "title")
        self.title.setToolTip(plain.tooltip(f"{self.stage.description}\n\nClick to see this stage's output."))
        self._tag = plain.ElidedLabel(role="tag")
        self.wiring_button = icon_button("link", "Name and input", lambda _: self._show_step(), True)
        self.up_button = icon_button("up", "Move up", lambda: self.move_to(self.index - 1))
        self.down_button = icon_button("down", "Move down", lambda: self.move_to(self.index + 1))
        self.remove_button = icon_button("close", "Remove", self.remove)
        self.edit_button = icon_button(
            "edit", "Edit a copy" if self.stage.group else "Edit", self.edit_wanted.emit
        )
        buttons = row(
            self.edit_button,
            self.wiring_button,
            self.up_button,
            self.down_button,
            self.remove_button,
            spacing=0,
        )
        heading = QWidget()
        heading.setLayout(row(self.switch, self.title, self._tag, buttons, spacing=5, grow=self._tag))
        for button in heading.findChildren(QToolButton):
            button.setFixedWidth(18)  # leaves room for the name
        return heading

    def _build_wiring(self) -> Form:
        self.name = Field("name", "none")
        self.name.setToolTip(plain.tooltip("A label by which later stages can take this one's result."))
        self.name.edited.connect(self._rename)
        self._wiring = Form(CAPTION_WIDTH)
        self._wiring.add("name", self.name)
        self.ports = {port: Choice(port) for port in self.stage.possible_ports}
        for port, choice in self.ports.items():
            choice.setToolTip(plain.tooltip(_PORT_TIPS.get(port, "A further input.")))
            choice.edited.connect(partial(self._link, port))
            self._wiring.add(port, choice)
        return self._wiring

    def _show_step(self) -> None:
        step = self._step
        self.switch.setChecked(not step.bypass)
        self.title.setEnabled(not step.bypass)
        self._body.setEnabled(not step.bypass)
        self._tag.setText(step.name)
        for name in self.controls:
            self._show_value(step, name)
        self._show_wiring(step)
        self.show_failure(self._failure)

    def _show_value(self, step: Step, name: str) -> None:
        control, value = self.controls[name], step.value(name)
        control.show_value(value)
        control.show_default(not control.parameter.auto and value == control.parameter.default)

    def _show_wiring(self, step: Step) -> None:
        earlier: list[tuple[str, Tap]] = [
            (one.name, one.name) if one.name else (f"{one.stage.name} (stage {index + 1})", index)
            for index, one in enumerate(self._document.recipe.steps[: self.index])
        ]
        self.name.show_value(step.name)
        for port, choice in self.ports.items():
            label = step.label(port)
            second = (self._document.second or label == SECOND) and (SECOND, SECOND) not in earlier
            taps = [*earlier, *([("the second file", SECOND)] if second else [])]
            if port == INPUT:
                choice.offer(
                    [("the stage above", ""), (SOURCE, SOURCE), *earlier] if earlier else [(SOURCE, "")]
                )
                choice.show_value(label if earlier or label != SOURCE else "")
            elif port == OTHER:
                choice.offer([(SOURCE, ""), *taps])
                choice.show_value("" if label == SOURCE else label)
            else:
                fed = label == SOURCE or any(label == tap for _, tap in taps)
                choice.offer([*([] if fed else [("choose…", label)]), (SOURCE, SOURCE), *taps])
                choice.show_value(label)
        unfolded = self.wiring_button.isChecked()
        self._wiring.setRowVisible(self.name, unfolded)
        self._wiring.setRowVisible(self.ports[INPUT], unfolded or INPUT in step.links)

    def _set_value(self, name: str, value: Any) -> None:
        self._edit_step(lambda step: step.with_values({name: value}))

    def _reset_value(self, name: str) -> None:
        kept = {key: value for key, value in self._step.values.items() if key != name}
        self._edit_step(lambda step: replace(step, values=kept))

    def _rename(self, name: str) -> None:
        self._edit(lambda steps: rewiring.renamed(steps, self.index, name))

    def _link(self, port: str, tap: Tap) -> None:
        self._edit(lambda steps: rewiring.linked(steps, self.index, port, tap))

    def _edit_step(self, change: Callable[[Step], Step]) -> None:
        self._edit(lambda steps: rewiring.replaced(steps, self.index, change(steps[self.index])))

    def _edit(self, change: Callable[[Steps], Steps]) -> None:
        """A change that is refused leaves the recipe as it was, and says why on the card."""
        if self.index < 0:  # the card has been taken down, and a field commits as it loses the focus
            return
        self.pressed.emit()
        before = self._document.recipe.steps
        try:
            self._refusal, steps = "", change(before)
        except FloatscopeError as error:
            self._refusal, steps = str(error), before
        if steps == before:
            self._show_step()
        else:
            self._document.edit_steps(steps)
