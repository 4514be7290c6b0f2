"""A card's controls for a range and for a colormap."""

import math
from typing import TYPE_CHECKING, Any

from floatscope.gl import Analysis, Parameter, Range

from ..controls import digits
from ..controls.basic import Choice
from ..controls.layout import column, row
from ..controls.parameter import CAPTION_WIDTH, Control, NumberControl
from ..controls.scale import Figures, scale_for
from .colormap import ColormapChoice
from .ranges import in_mode, modes_with

if TYPE_CHECKING:
    from .histogram import Histogram

_END = Parameter("end", "float", 0.0, unit="data")


class ColormapControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.choice = ColormapChoice()
        self.choice.edited.connect(self.edited)
        self.caption.setMinimumWidth(CAPTION_WIDTH - self.reset_button.width())
        self.setLayout(row(row(self.caption, self.reset_button, spacing=0), self.choice, grow=self.choice))

    def show_value(self, value: str) -> None:
        self.choice.show_value(value)


class RangeControl(Control):
    """A rule, and a slider for each end. The range that is painted also has a histogram."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self._range, self._limits, self._span = Range(), (0.0, 1.0), (0.0, 1.0)
        self._mirrored = False  # a drag began on a symmetric range
        self.histogram: Histogram | None = None
        self.mode = Choice(f"kind of {parameter.name}")
        self.mode.edited.connect(lambda mode: self.edited.emit(str(in_mode(mode, self._ends()))))
        self.ends = NumberControl(_END), NumberControl(_END)
        for index, (end, name) in enumerate(zip(self.ends, ("from", "to"), strict=True)):
            end.caption.setText(name)
            end.setToolTip("")
            for widget in (end.slider, end.field):
                widget.setAccessibleName(f"{parameter.name} {name}")
            end.show_default(True)
            end.held.connect(self._hold)
            end.edited.connect(lambda value, index=index: self._set_end(index, value))
        self.caption.setMinimumWidth(CAPTION_WIDTH - self.reset_button.width())
        heading = row(row(self.caption, self.reset_button, spacing=0), self.mode, grow=self.mode)
        self._column = column(heading, *self.ends, spacing=2)
        self.setLayout(self._column)

    def show_value(self, value: str) -> None:
        self._range = wanted = Range.parse(value)
        self.mode.offer(modes_with(wanted.mode, bool(self.parameter.port)))
        self.mode.show_value(wanted.mode)
        percent = wanted.mode == "percentile"
        numbers = (wanted.low, wanted.high) if percent else self._ends()
        for end, number, name in zip(self.ends, numbers, ("from", "to"), strict=True):
            end.caption.setText(f"{name} %" if percent else name)
            end.show_span(*(0, 100) if percent else self._span)
            end.show_value(number)

    def show_input(self, figures: Figures, analysis: Analysis) -> None:
        """Of the values that the range is about."""
        span = scale_for(_END, figures)
        self._span = span.low, span.high
        if math.isfinite(sum(analysis.limits)):
            resolution = (analysis.limits[1] - analysis.limits[0]) / 1000
            low, high = (digits.snapped(end, resolution) for end in analysis.limits)
            self._limits = low, high
        self.show_value(str(self._range))
        if analysis.bars:
            histogram = self.histogram or self._add_histogram()
            histogram.show_colours(analysis.bars[0].colours)
            histogram.show_analysis(analysis)

    def _add_histogram(self) -> "Histogram":
        from .histogram import Histogram

        self.histogram = Histogram()
        self.histogram.setFixedHeight(64)
        self.histogram.held.connect(self._hold)
        self.histogram.limits_dragged.connect(self._drag_limits)
        self._column.insertWidget(1, self.histogram)
        return self.histogram

    def _ends(self) -> tuple[float, float]:
        return (self._range.low, self._range.high) if self._range.mode == "fixed" else self._limits

    def _hold(self, held: bool) -> None:
        self._mirrored = held and self._range.mode == "symmetric"
        self.held.emit(held)

    def _drag_limits(self, low: float, high: float) -> None:
        moved = max((0, 1), key=lambda index: abs((low, high)[index] - self._ends()[index]))
        self._emit([low, high], moved, "")

    def _set_end(self, index: int, value: Any) -> None:
        """Typed text goes on unchecked, so that the card says what is wrong with it."""
        typed, percent = isinstance(value, str), self._range.mode == "percentile"
        ends: list[Any] = [self._range.low, self._range.high] if percent else [*self._ends()]
        if typed and value.endswith("%") and not percent:
            ends, percent = [Range().low, Range().high], True
        if typed:
            ends[index] = value.removesuffix("%")
        else:  # a slider stops short of the other end
            gap = 0.1 * percent
            ends[index] = min(value, ends[1] - gap) if index == 0 else max(value, ends[0] + gap)
        self._emit(ends, index, "%" * percent)

    def _emit(self, ends: list[Any], moved: int, sign: str) -> None:
        if self._mirrored:
            ends = [-abs(ends[moved]), abs(ends[moved])]
        self.edited.emit(",".join(f"{end}{sign}" for end in ends))
