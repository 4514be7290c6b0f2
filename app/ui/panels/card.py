"""One step of the recipe, with controls generated from its stage file."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QMoveEvent
from PySide6.QtWidgets import QApplication, QFrame, QSizePolicy, QToolButton, QWidget

from floatscope.gl import Descriptor, FloatscopeError, Parameter, Readings, Step, Tap

from ...recipe import rewiring
from ...recipe.inside import Look
from ...recipe.rewiring import Steps
from ..bridge.renderer import RangeInput
from ..controls import plain, theme
from ..controls.basic import icon_button, switch
from ..controls.layout import column, padded, row
from ..controls.parameter import Control, FrequenciesControl, control_for
from ..controls.scale import Figures
from ..document import Document
from ..monitor.time_bar import TimeBar
from .card_scope import ScopeForm, axis_of
from .card_wiring import WiringForm
from .count import CountButton
from .paint_controls import ColormapControl, RangeControl
from .step_line import step_line

_CONTROLS: dict[str, Callable[[Parameter], Control]] = {"range": RangeControl, "colormap": ColormapControl}
_UNUSED = "The picture does not depend on this stage: no later one takes its result."


class Card(QFrame):
    pressed = Signal()
    edit_wanted = Signal()
    table_wanted = Signal()
    dragged = Signal(QPoint)  # by its background, to this point of the panel
    dropped = Signal(QPoint)
    moved = Signal()  # within the panel
    menu_wanted = Signal(QPoint)  # at this point of the screen

    def __init__(self, document: Document, index: int) -> None:
        super().__init__()
        self.setObjectName("card")
        self._document, self.index = document, index
        self.stage = self._step.stage
        self._shown: tuple[Step, object] | None = None  # with all else that the card depends on
        self._refusal = self._failure = self._told = ""
        self._press: QPoint | None = None
        self._dragging = False
        self.collapsed = self.unused = False
        self._read: Collection[str] = ()  # the ports that the step reads
        self._given: Descriptor | None = None  # its input, once that is known
        self._notices: list[str] = []
        self._idle: set[str] = set()  # the ranges of colours that are painted already
        self._levels: dict[str, float] = {}  # that a method has found, by parameter

        self.controls = {
            name: _CONTROLS.get(one.kind, control_for)(one) for name, one in self.stage.parameters.items()
        }
        for name, control in self.controls.items():
            control.edited.connect(partial(self._set_value, name))
            control.reset.connect(partial(self._reset_value, name))
            control.held.connect(document.set_dragging)
            if isinstance(control, FrequenciesControl):
                control.picking.connect(partial(self._pick, control.parameter.picked_on))
        self.wiring = WiringForm(self.stage)
        self.name, self.ports = self.wiring.name, self.wiring.ports
        self.wiring.renamed.connect(self._rename)
        self.wiring.linked.connect(self._link)
        self.wiring.duplicated.connect(self.duplicate)
        self.scope = ScopeForm()
        self.scope.axis.edited.connect(lambda axis: self._edit_step(partial(replace, axis=axis)))
        self.scope.channels.edited.connect(lambda names: self._edit_step(partial(replace, channels=names)))
        self._body = QWidget()
        self._body.setLayout(column(self.wiring, self.scope, *self.controls.values(), spacing=4))
        self.error, self.notice = plain.Paragraph("error"), plain.Paragraph("notice")
        self.readout = plain.Paragraph("figure")
        self._heading = self._build_heading()
        self.time = TimeBar()
        content = column(self._heading, self._body, self.readout, self.error, self.notice, spacing=4)
        self.count = CountButton() if self.stage.gives_labels else None
        if self.count:
            self.count.clicked.connect(self.table_wanted)
            content.insertWidget(2, self.count)
        padded(self, column(content, self.time, spacing=0))
        self.collapse(False)

    def refresh(self, index: int, read: Collection[str], unused: bool) -> None:
        """`read` are the ports that the step reads. The result does not depend on one that is `unused`."""
        self.index, self._read = index, read
        steps, step, shown = self._document.recipe.steps, self._step, self._shown
        self.up_button.setEnabled(index > 0)
        self.down_button.setEnabled(index < len(steps) - 1)
        theme.restyle(self, "inspected", index == self._document.inspected)
        theme.restyle(self, "unused", unused)
        look = self._document.look
        for control in self.controls.values():
            if isinstance(control, FrequenciesControl):
                control.show_picking(bool(look and look[:2] == (index, control.parameter.picked_on)))
        self.unused, earlier = unused, [(one.stage, one.name) for one in steps[:index]]
        self._shown = step, (earlier, [*self._document.inputs], [*read], unused)
        if self._shown != shown:
            self._refusal = ""
            self._show_step()

    def refresh_values(self) -> None:
        """A quicker `refresh`, for a recipe in which nothing but values has changed."""
        assert self._shown
        (before, rest), step = self._shown, self._step
        if step is not before:
            self._shown, self._refusal = (step, rest), ""
            for name, control in self.controls.items():
                if step.values.get(name) != before.values.get(name) or control.parameter.by:
                    self._show_value(step, name)
            if self.collapsed:
                self._show_line(step)
            self.show_failure(self._failure)

    def collapse(self, collapsed: bool) -> None:
        """To one line. Errors and notices stay in sight."""
        self.collapsed = collapsed
        self.collapse_button.setIcon(theme.icon("right" if collapsed else "down"))
        self.collapse_button.setToolTip("Expand" if collapsed else "Collapse")
        self._body.setVisible(not collapsed)
        self._buttons.setVisible(not collapsed)
        layout, margin = self.layout(), 2 if collapsed else 6
        assert layout
        layout.setContentsMargins(8, margin, 8, 0 if collapsed else 2)
        self.time.set_thin(collapsed)
        self.share.setVisible(collapsed and bool(self.share.text()))
        self._show_line(self._step)
        self.show_notices(self._notices)
        self.moved.emit()

    def toggle_collapse(self) -> None:
        self.pressed.emit()
        self.collapse(not self.collapsed)

    def heading_middle(self) -> int:
        """Its height in the panel."""
        return self.y() + self._heading.geometry().center().y() + 1

    def show_figures(self, figures: Figures) -> None:
        for control in self.controls.values():
            control.show_figures(figures)

    def show_range_input(self, name: str, found: RangeInput | None) -> None:
        control = self.controls[name]
        self._idle = self._idle - {name} if found else self._idle | {name}
        if found and isinstance(control, RangeControl):
            control.show_input(*found)
        self._show_controls(self._step)

    def show_readings(self, readings: Readings) -> None:
        """Of several channels' levels, a slider shows the first."""
        if self.count:
            self.count.show_counts(readings.counts.get(self.index, ()), exact=readings.exact)
        for (index, name), (level, *_) in readings.levels.items():
            if index == self.index and level != self._levels.get(name):
                self._levels[name] = level
                self._show_value(self._step, name)

    def show_input(self, given: Descriptor | None) -> None:
        self._given = given
        self._show_scope(self._step)

    def show_failure(self, message: str) -> None:
        self._failure = message
        if (message := self._refusal or message) != self._told:
            self._told = message
            self.error.say(message.removeprefix(f"{self.stage.name}: "))
            theme.restyle(self, "failed", bool(message))

    def show_notices(self, notices: Iterable[str]) -> None:
        self._notices = [text.removeprefix(f"{self.stage.name}: ") for text in notices]
        self.notice.say("\n".join(self._notices + [_UNUSED] * (self.unused and not self.collapsed)))

    def show_time(self, steps: tuple[int, ...], seconds: float, share: float) -> None:
        """`steps` are this one and any that are fused with it. With none, no time is shown."""
        self.time.show_time(steps, seconds, share)
        self.share.setText(self.time.brief)
        self.share.setToolTip(self.time.toolTip())
        self.share.setVisible(self.collapsed and bool(steps))

    def toggle_bypass(self) -> None:
        self._edit_step(lambda step: replace(step, bypass=not step.bypass))

    def remove(self) -> None:
        self._edit(lambda steps: rewiring.removed(steps, self.index, *self._surroundings))

    def duplicate(self) -> None:
        self._edit(lambda steps: rewiring.duplicated(steps, self.index, self._document.inputs))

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

    def moveEvent(self, event: QMoveEvent) -> None:
        self.moved.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.pressed.emit()
        self.menu_wanted.emit(event.globalPos())

    def toggle_inspection(self) -> None:
        self._document.inspect(None if self._document.inspected == self.index else self.index)

    @property
    def _step(self) -> Step:
        return self._document.recipe.steps[self.index]

    @property
    def _surroundings(self) -> tuple[Collection[str], Descriptor | None]:
        """What a formula can name besides steps: the inputs, and the source's bands."""
        dataset = self._document.dataset
        return self._document.inputs, dataset.header if dataset else None

    def _build_heading(self) -> QWidget:
        self.collapse_button = icon_button("down", "Collapse or expand", self.toggle_collapse)
        self.switch = switch(tip="Switch this stage off to bypass it")
        self.switch.clicked.connect(self.toggle_bypass)
        self.title = plain.ElidedLabel(self.stage.name, "title")
        self.title.setToolTip(plain.tooltip(f"{self.stage.description}\n\nClick to see this stage's output."))
        self._tag = plain.ElidedLabel(role="tag")
        self.line = plain.ElidedLabel(role="small", cut=Qt.TextElideMode.ElideRight)
        self.line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.share = plain.Label(role="small")
        self.share.setAccessibleName("share of the time")
        self.share.hide()
        self.wiring_button = icon_button(
            "link", "Name, place, input, axis and channels", lambda _: self._show_step(), True
        )
        self.up_button = icon_button("up", "Move up", lambda: self.move_to(self.index - 1))
        self.down_button = icon_button("down", "Move down", lambda: self.move_to(self.index + 1))
        self.remove_button = icon_button("close", "Remove", self.remove)
        self.edit_button = icon_button(
            "edit", "Edit a copy" if self.stage.group else "Edit", self.edit_wanted.emit
        )
        self._buttons, heading = QWidget(), QWidget()
        buttons = self.up_button, self.down_button, self.edit_button, self.wiring_button, self.remove_button
        self._buttons.setLayout(row(*buttons, spacing=0))
        first = row(self.collapse_button, self.switch, spacing=0)
        heading.setLayout(
            row(first, self.title, self._tag, self.line, self.share, self._buttons, spacing=4, grow=self.line)
        )
        for button in heading.findChildren(QToolButton):
            button.setFixedWidth(17)  # leaves room for the name
        self.switch.setFixedWidth(28)
        return heading

    def _show_step(self) -> None:
        step = self._step
        self.switch.setChecked(not step.bypass)
        self.title.setEnabled(not step.bypass)
        self._body.setEnabled(not step.bypass)
        self._show_line(step)
        for name in self.controls:
            self._show_value(step, name)
        self.wiring.show_step(step, self._document.recipe.steps[: self.index], self._document.inputs)
        self.wiring.show_rows(step, self._read, self.wiring_button.isChecked())
        self._show_scope(step)
        self.show_failure(self._failure)

    def _show_value(self, step: Step, name: str) -> None:
        control, value = self.controls[name], step.value(name)
        control.show_value(self._levels.get(name, value) if step.method(control.parameter) else value)
        unset = not control.parameter.auto and value == control.parameter.default
        control.show_default(unset or bool(step.method(control.parameter)))
        self._show_controls(step)

    def _show_controls(self, step: Step) -> None:
        for name, control in self.controls.items():
            if control.isHidden() == (wanted := step.uses(control.parameter) and name not in self._idle):
                control.setVisible(wanted)

    def _show_scope(self, step: Step) -> None:
        self.scope.show_step(step, self._given, self.wiring_button.isChecked())
        axis = axis_of(step, self._given)
        for control in self.controls.values():
            control.show_axis(axis)

    def _show_line(self, step: Step) -> None:
        text = " · ".join(filter(None, ("unused" * self.unused, step_line(step)))) if self.collapsed else ""
        self._tag.setText(step.name)
        unfolded = self.wiring_button.isChecked() and not self.collapsed
        self._tag.setVisible(bool(step.name) and not unfolded)
        for button in (self.up_button, self.down_button):
            button.setVisible(unfolded)
        self.line.setText(text)
        self.line.setToolTip(plain.tooltip(text))
        self.line.setEnabled(not step.bypass)

    def _set_value(self, name: str, value: Any) -> None:
        def changed(step: Step) -> Step:
            """A level that a method has found stays when the method is given up."""
            after, levels = step.with_values({name: value}), self._levels.items()
            return after.with_values({one: level for one, level in levels if one in after.unsettled})

        self._edit_step(changed)

    def _pick(self, name: str, picking: bool) -> None:
        document = self._document
        display = document.look.display if document.look else document.recipe.display
        document.look_inside(Look(self.index, name, display) if picking else None)

    def _reset_value(self, name: str) -> None:
        kept = {key: value for key, value in self._step.values.items() if key != name}
        self._edit_step(lambda step: replace(step, values=kept))

    def _rename(self, name: str) -> None:
        self._edit(lambda steps: rewiring.renamed(steps, self.index, name, *self._surroundings))

    def _link(self, port: str, tap: Tap) -> None:
        self._edit(lambda steps: rewiring.linked(steps, self.index, port, tap, self._document.inputs))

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
