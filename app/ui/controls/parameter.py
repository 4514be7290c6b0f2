"""A control for each kind of parameter."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from floatscope.gl import Axis, Kind, Parameter, Value

from . import digits, plain
from .basic import Choice, Field, Slider, Swatch, icon_button, switch
from .layout import column, row
from .scale import Figures, Scale, scale_for
from .throttle import Throttle

CAPTION_WIDTH = 76
_MOST_CHARACTERS = 14
_DIGITS_MS = 40  # between a dragged value's texts: nobody reads faster


class Control(QWidget):
    """`edited` carries a value or typed text, unchecked. The owner answers with `show_value`."""

    edited = Signal(object)
    held = Signal(bool)
    reset = Signal()

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self.parameter = parameter
        self.caption = plain.ElidedLabel(parameter.name.replace("_", " "), "muted")
        self.caption.setMinimumWidth(CAPTION_WIDTH)
        self.reset_button = icon_button("reset", f"Reset {parameter.name}", self.reset.emit)
        self.reset_button.setFixedSize(18, 18)
        policy = self.reset_button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.reset_button.setSizePolicy(policy)
        self.setToolTip(plain.tooltip(_describe(parameter)))

    def show_value(self, value: Any) -> None:
        raise NotImplementedError

    def show_default(self, at_default: bool) -> None:
        self.reset_button.setVisible(not at_default)

    def show_figures(self, figures: Figures) -> None:
        """The figures of the step's input, for a control whose span depends on them."""

    def show_axis(self, axis: Axis | None) -> None:
        """The one along which the step works, likewise."""


class NumberControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self._value = 0.0
        self._span = self._scale = scale_for(parameter)
        self.slider = Slider()
        self.slider.setAccessibleName(parameter.name)
        self.field = Field(parameter.name, role="value")
        self.field.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.field.setFixedWidth(76)
        if parameter.unit in ("data", "delta"):  # long numbers, but it must yield in a narrow card
            self.field.setMaximumWidth(140)
        heading = self._heading = row(self.caption, None, self.reset_button, self.field, spacing=1)
        heading.setStretchFactor(self.field, 100)
        if parameter.unit not in ("", "data", "delta", "position"):
            heading.addWidget(plain.Label(parameter.unit, "muted"))
        self.setLayout(column(heading, self.slider, spacing=0))
        self._writing = Throttle(self._write_value, _DIGITS_MS, self)
        self.slider.held.connect(self._writing.flush)
        self.slider.held.connect(self.held)
        self.slider.valueChanged.connect(lambda position: self.edited.emit(self._scale.value(position)))
        self.field.edited.connect(lambda text: self.edited.emit(digits.typed(text)))

    @property
    def span(self) -> Scale:
        return self._span

    def show_value(self, value: float) -> None:
        self._value = value
        if self.slider.isSliderDown():
            self._writing.request()
            return
        self._write_value()
        # Several positions may give one value, and an arrow key must be able to cross them.
        if self.slider.maximum() != self._scale.last or self._scale.value(self.slider.value()) != value:
            self._place_slider()

    def show_figures(self, figures: Figures) -> None:
        self._take_span(scale_for(self.parameter, figures))

    def show_span(self, low: float, high: float, *, log: bool = False) -> None:
        self._take_span(Scale(low, high, log=log))

    def _take_span(self, span: Scale) -> None:
        if span != self._span and not self.slider.isSliderDown():
            self._span = span
            self._write_value()
            self._place_slider()

    def _write_value(self) -> None:
        text = digits.shortest(float(self._value))
        if len(text) > _MOST_CHARACTERS:  # a default from the data has all the digits of a float64
            text = digits.rounded(self._value, min(abs(self._value), self._span.high - self._span.low) / 1e4)
        self.field.show_value(text)

    def _place_slider(self) -> None:
        self._scale = self._span.including(self._value)
        self.slider.show_position(self._scale.position(self._value), self._scale.last)


class PositionControl(NumberControl):
    """A position along the step's axis, with that layer's name or coordinate. −1 is the last."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self._axis: Axis | None = None
        self.place = plain.ElidedLabel(role="small")
        self.place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.place.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.caption.setMinimumWidth(0)
        self.field.setFixedWidth(48)
        self._heading.insertWidget(2, self.place, 100)

    def show_figures(self, figures: Figures) -> None:
        """Its span is the axis."""

    def show_axis(self, axis: Axis | None) -> None:
        if axis is not self._axis:
            self._axis = axis
            self._take_span(Scale(0, axis.size - 1, stride=1) if axis else scale_for(self.parameter))
            self._write_value()

    def _position(self) -> int:
        size = self._axis.size if self._axis else 0
        return round(self._value) + size * (self._value < 0)

    def _write_value(self) -> None:
        super()._write_value()
        captions, position = self._axis.captions if self._axis else (), self._position()
        self.place.setText(captions[position] if 0 <= position < len(captions) else "")

    def _place_slider(self) -> None:
        self._scale = self._span
        self.slider.show_position(self._scale.position(self._position()), self._scale.last)


class VectorControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        whole = parameter.kind == "ivec3"
        names = (*parameter.parts, *"xyz"[len(parameter.parts) :])[: 2 + whole]
        self._value: tuple[float, ...] = (0,) * len(names)
        self.parts = tuple(
            NumberControl(replace(parameter, kind="int") if whole else parameter) for _ in names
        )
        for index, (part, name) in enumerate(zip(self.parts, names, strict=True)):
            part.caption.setText(name)
            part.show_default(True)
            part.held.connect(self.held)
            part.edited.connect(partial(self._edit_part, index))
        self.setLayout(column(row(self.caption, None, self.reset_button), *self.parts, spacing=0))

    def _edit_part(self, index: int, number: Any) -> None:
        self.edited.emit((*self._value[:index], number, *self._value[index + 1 :]))

    def show_value(self, value: tuple[float, ...]) -> None:
        self._value = value
        for part, number in zip(self.parts, value, strict=True):
            part.show_value(number)

    def show_figures(self, figures: Figures) -> None:
        for part in self.parts:
            part.show_figures(figures)


class SwitchControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.switch = switch()
        self.switch.setAccessibleName(parameter.name)
        self.switch.clicked.connect(lambda: self.edited.emit(self.switch.isChecked()))
        self.setLayout(row(self.caption, None, self.reset_button, self.switch))

    def show_value(self, value: bool) -> None:
        self.switch.setChecked(value)


class ChoiceControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.choice = Choice(parameter.name, ((word.replace("_", " "), word) for word in parameter.choices))
        self.choice.edited.connect(self.edited)
        self.caption.setMinimumWidth(CAPTION_WIDTH - self.reset_button.width())
        naming = row(self.caption, self.reset_button, spacing=0)
        self.setLayout(row(naming, self.choice, grow=self.choice))

    def show_value(self, value: str) -> None:
        self.choice.show_value(value)


class ColourControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.swatch = Swatch(parameter.name)
        self.swatch.edited.connect(self.edited)
        self.field = Field(parameter.name, role="value")  # reaches beyond 0 to 1, which the dialog cannot
        self.field.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.field.edited.connect(self.edited)
        self.setLayout(row(self.caption, self.reset_button, self.field, self.swatch, spacing=4))

    def show_value(self, value: tuple[float, float, float]) -> None:
        red, green, blue = (min(max(part, 0.0), 1.0) for part in value)
        self.swatch.show_value(QColor.fromRgbF(red, green, blue).name())
        self.field.show_value(", ".join(digits.significant(part) for part in value))


class FormulaControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.field = Field(parameter.name)
        self.field.edited.connect(self.edited)
        self._column = column(row(self.caption, None, self.reset_button), self.field, spacing=2)
        self.setLayout(self._column)

    def show_value(self, value: str) -> None:
        self.field.show_value(value)


class FrequenciesControl(FormulaControl):
    picking = Signal(bool)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.pick = QPushButton()
        self.pick.setCheckable(True)
        self.pick.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.pick.clicked.connect(self.picking)
        self._hint = plain.Paragraph("muted")
        for widget in (self.pick, self._hint):
            self._column.addWidget(widget)
        self.show_picking(False)

    def show_picking(self, picking: bool) -> None:
        self.pick.setChecked(picking)
        self.pick.setText("Done" if picking else "Pick on the spectrum")
        self._hint.say(
            "Click a bright spot to add it, and a ring to remove it. Shift picks that very pixel." * picking
        )


_CONTROLS: dict[Kind, type[Control]] = {
    "float": NumberControl,
    "int": NumberControl,
    "bool": SwitchControl,
    "choice": ChoiceControl,
    "vec2": VectorControl,
    "ivec3": VectorControl,
    "colour": ColourControl,
    "formula": FormulaControl,
    "frequencies": FrequenciesControl,
}


def control_for(parameter: Parameter) -> Control:
    if parameter.unit == "position" and parameter.kind == "int":
        return PositionControl(parameter)
    return _CONTROLS[parameter.kind](parameter)


def _describe(parameter: Parameter) -> str:
    facts = [parameter.tooltip.rstrip(".")] if parameter.tooltip else []
    if parameter.unit in ("data", "delta"):
        facts.append("In the units of this stage's input")
    if parameter.minimum is not None and parameter.maximum is not None:
        facts.append(f"From {parameter.minimum:g} to {parameter.maximum:g}")
    facts.append("Default: from the data" if parameter.auto else f"Default: {_text(parameter.default)}")
    return ".\n".join(facts) + "."


def _text(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return digits.shortest(value) if isinstance(value, float) else str(value)
