"""Asks how a file that cannot speak for itself is laid out."""

import math
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QSpinBox, QWidget

from floatscope.gl import UsageError

from ...formats import RawLayout, TextOptions
from ...formats.options import DELIMITERS
from ..controls.basic import Choice
from .dialogs import FormDialog

_TYPES = (
    *("float32", "float64", "float16"),
    *(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("u", "")),
    *("complex64", "complex128"),
)


class RawDialog(FormDialog):
    def __init__(self, parent: QWidget, path: Path, size: int, chosen: Callable[[RawLayout], None]) -> None:
        super().__init__(parent, "Open Raw Binary", "Open", f"{path.name} has {size:,} bytes.")
        self._size, self._chosen = size, chosen
        side = max(1, math.isqrt(size // 4))
        self.columns, self.rows, self.layers = _count(1, side), _count(1, side), _count(1, 1)
        self.offset = _count(0, 0)
        self.dtype = Choice("type", ((name, name) for name in _TYPES))
        self.byte_order = Choice("byte order", (("Little-endian", "little"), ("Big-endian", "big")))
        for caption, box in (("Columns", self.columns), ("Rows", self.rows), ("Layers", self.layers)):
            self.form.add(caption, box)
        self.form.add("Type", self.dtype)
        self.form.add("Byte order", self.byte_order)
        self.form.add("Bytes to skip", self.offset)
        for box in (self.columns, self.rows, self.layers, self.offset):
            box.valueChanged.connect(self._compare)
        self.dtype.edited.connect(self._compare)
        self._compare()
        self.columns.setFocus()

    def submit(self) -> bool:
        if self._spare() < 0:
            raise UsageError("The file is too short for this layout.")
        self._chosen(self._layout())
        return True

    def _layout(self) -> RawLayout:
        layers = (self.layers.value(),) if self.layers.value() > 1 else ()
        shape = (*layers, self.rows.value(), self.columns.value())
        return RawLayout(shape, self.dtype.value, self.byte_order.value, self.offset.value())

    def _spare(self) -> int:
        layout = self._layout()
        return self._size - layout.offset - math.prod(layout.shape) * layout.numpy_dtype.itemsize

    def _compare(self) -> None:
        spare = self._spare()
        self.error.say("")
        if spare == 0:
            self.hint.say("This layout fits the file exactly.")
        else:
            self.hint.say(f"This layout {'leaves' if spare > 0 else 'needs'} {abs(spare):,} more bytes.")


class TextDialog(FormDialog):
    def __init__(self, parent: QWidget, path: Path, chosen: Callable[[TextOptions], None]) -> None:
        super().__init__(parent, "Open Text Matrix", "Open", f"How is {path.name} laid out?")
        self._chosen = chosen
        auto = ("Work it out", None)
        answers = (auto, ("Yes", True), ("No", False))
        self.delimiter = Choice("delimiter", (auto, *((k.capitalize(), v) for k, v in DELIMITERS.items())))
        self.decimal = Choice("decimal mark", (auto, ("Point", "."), ("Comma", ",")))
        self.header, self.index = Choice("header row", answers), Choice("index column", answers)
        self.empty = Choice("empty rows", (auto, ("Keep", "keep"), ("Skip", "skip")))
        self.skip = _count(0, 0)
        for choice in (self.delimiter, self.decimal, self.header, self.index, self.empty):
            self.form.add(choice.accessibleName().capitalize(), choice)
        self.form.add("Lines to skip", self.skip)

    def submit(self) -> bool:
        self._chosen(
            TextOptions(
                delimiter=self.delimiter.value,
                decimal=self.decimal.value,
                skip=self.skip.value(),
                header=self.header.value,
                index=self.index.value,
                empty=self.empty.value,
            )
        )
        return True


def _count(least: int, value: int) -> QSpinBox:
    return QSpinBox(minimum=least, maximum=2**31 - 1, value=value)
