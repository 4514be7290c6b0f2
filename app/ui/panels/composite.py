"""A row for each channel of a composite: whether it shows, its colour, and whether the range above is its."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from floatscope.gl import MAX_CHANNELS

from ..controls import plain
from ..controls.basic import Swatch, switch
from ..controls.layout import column, row
from ..document import Document


class ChannelRow(QWidget):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.switch = switch(tip=f"Show channel {number}")
        self.name = QToolButton()
        self.name.setCheckable(True)
        self.name.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.name.setToolTip("Show this channel's histogram, and set its range")
        self.colour = Swatch(f"Colour of channel {number}")
        self.setLayout(row(self.switch, self.name, self.colour, grow=self.name))


class CompositeRows(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._names: Sequence[str] = ()
        self.rows = [ChannelRow(number) for number in range(MAX_CHANNELS)]
        for number, one in enumerate(self.rows):
            one.switch.toggled.connect(partial(self._edit, number, "shown"))
            one.colour.edited.connect(partial(self._edit, number, "colour"))
            one.name.clicked.connect(lambda _=False, number=number: self._choose(number))
        self.setLayout(column(*self.rows, spacing=1))

    def show_channels(self, names: Sequence[str]) -> None:
        self._names, display = names, self._document.recipe.display
        tints = display.tints(len(names)) if names else ()
        for number, one in enumerate(self.rows):
            one.setVisible(number < len(tints))
            if number < len(tints):
                one.switch.setChecked(tints[number].shown)
                one.name.setText(plain.menu_text(names[number]))
                one.name.setChecked(number == display.chosen(len(tints)))
                one.colour.show_value(tints[number].colour)

    def _choose(self, number: int) -> None:
        self._document.edit_display(channel=number)
        self.show_channels(self._names)

    def _edit(self, number: int, name: str, value: Any) -> None:
        recipe, channels = self._document.recipe, len(self._names)
        tint = recipe.display.tints(channels)[number]
        if getattr(tint, name) != value:
            display = recipe.display.with_tint(channels, number, replace(tint, **{name: value}))
            self._document.edit(replace(recipe, display=display))
