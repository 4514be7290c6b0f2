"""The part of a card that gives its step an axis, and limits it to some channels."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy

from floatscope.gl import (
    Axis,
    Descriptor,
    FloatscopeError,
    Step,
    axis_index,
    axis_names,
    channel_choices,
    chosen_channels,
)

from ..controls import plain
from ..controls.basic import Choice
from ..controls.layout import Form
from ..controls.parameter import CAPTION_WIDTH


def axis_of(step: Step, given: Descriptor | None) -> Axis | None:
    """The one along which the step works."""
    with suppress(FloatscopeError):
        if given and step.axis:
            return given.unfolded().stack[axis_index(given, step.axis)]
        if given and given.stack:
            return given.stack[given.extent.axis]
    return None


class ChannelsButton(QPushButton):
    """Opens a list in which channels are ticked. With none ticked, all are meant."""

    edited = Signal(object)  # their names

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("channels")
        self.setAccessibleName("channels")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._choices: tuple[str, ...] = ()
        self._chosen: tuple[str, ...] = ()
        self.list = QMenu(self)
        self.list.aboutToShow.connect(self._fill)
        self.setMenu(self.list)

    def show_value(self, chosen: tuple[str, ...], choices: tuple[str, ...]) -> None:
        self._chosen, self._choices = chosen, tuple(dict.fromkeys((*choices, *chosen)))
        self.setText(plain.menu_text(", ".join(chosen) or "all"))

    def _fill(self) -> None:
        self.list.clear()
        self._add("all", not self._chosen, ())
        self.list.addSeparator()
        for name in self._choices:
            toggled = tuple(one for one in self._choices if (one in self._chosen) != (one == name))
            self._add(name, name in self._chosen, toggled)

    def _add(self, text: str, ticked: bool, names: tuple[str, ...]) -> None:
        action = self.list.addAction(plain.menu_text(text), partial(self.edited.emit, names))
        action.setCheckable(True)
        action.setChecked(ticked)


class ScopeForm(Form):
    """A row is there once it is set, and while unfolded if the input leaves a choice."""

    def __init__(self) -> None:
        super().__init__(CAPTION_WIDTH)
        self.axis, self.channels = Choice("axis"), ChannelsButton()
        self.axis.setToolTip(plain.tooltip("The axis of the stack along which this stage works."))
        self.channels.setToolTip(
            plain.tooltip("The channels that this stage changes. The rest pass through.")
        )
        self.add("axis", self.axis)
        self.add("channels", self.channels)

    def show_step(self, step: Step, given: Descriptor | None, unfolded: bool) -> None:
        axes = axis_names(given) if given else ()
        channels = channel_choices(given) if given else ()
        axis, chosen = step.axis, step.channels
        # As the lists spell them, where they were given by number or in another case.
        with suppress(FloatscopeError):
            axis = axes[axis_index(given, axis)] if given and axis else axis
        with suppress(FloatscopeError):
            if given and chosen:
                chosen = tuple(channels[index] for index in chosen_channels(given, chosen).positions)
        usual = f"usual ({axes[given.extent.axis]})" if given and given.stack else "usual"
        self.axis.offer([(usual, ""), *((name, name) for name in dict.fromkeys((*axes, axis)) if name)])
        self.axis.show_value(axis)
        self.channels.show_value(chosen, channels)
        several = len(axes) > 1 or (given is not None and given.channels > 1)
        self.setRowVisible(self.axis, bool(axis) or (unfolded and several and step.stage.takes_axis))
        limitable = len(channels) > 1 and step.stage.takes_channels
        self.setRowVisible(self.channels, bool(chosen) or (unfolded and limitable))
