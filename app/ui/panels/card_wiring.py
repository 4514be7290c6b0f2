"""The part of a card that names its step, and says what feeds each of its ports."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import Signal

from floatscope.gl import INPUT, INTENSITIES, OTHER, SECOND, SOURCE, Stage, Step, Tap

from ..controls import plain
from ..controls.basic import Choice, Field, icon_button
from ..controls.layout import Form, row
from ..controls.parameter import CAPTION_WIDTH

_PORT_TIPS = {
    INPUT: "What this stage works on.",
    OTHER: "The second input.",
    INTENSITIES: "What the object table measures.",
}


class WiringForm(Form):
    renamed = Signal(object)  # the typed name
    linked = Signal(str, object)  # a port, and the Tap for it
    duplicated = Signal()

    def __init__(self, stage: Stage) -> None:
        super().__init__(CAPTION_WIDTH)
        self.name = Field("name", "none")
        self.name.setToolTip(plain.tooltip("A label by which later stages can take this one's result."))
        self.name.edited.connect(self.renamed)
        self.duplicate_button = icon_button("copy", "Duplicate this stage", self.duplicated.emit)
        self._naming = row(self.name, self.duplicate_button, spacing=2)
        self.add("name", self._naming)
        self.ports = {port: Choice(port) for port in stage.possible_ports}
        for port, choice in self.ports.items():
            choice.setToolTip(plain.tooltip(_PORT_TIPS.get(port, "A further input.")))
            choice.edited.connect(partial(self.linked.emit, port))
            self.add(port, choice)

    def show_step(self, step: Step, earlier: Sequence[Step], inputs: Collection[str]) -> None:
        steps: list[tuple[str, Tap]] = [
            (one.name, one.name) if one.name else (f"{one.stage.name} (stage {index + 1})", index)
            for index, one in enumerate(earlier)
        ]
        files = [("the second file" if name == SECOND else name, name) for name in inputs]
        taps = [*steps, *(file for file in files if (file[1], file[1]) not in steps)]
        self.name.show_value(step.name)
        for port, choice in self.ports.items():
            label, options = step.label(port), [(SOURCE, SOURCE), *taps]
            if (
                port == OTHER
                or (port == INTENSITIES and port not in step.stage.ports)
                or (port == INPUT and not earlier)
            ):
                label, options = "" if label == SOURCE else label, [(SOURCE, ""), *taps]
            elif port == INPUT:
                options.insert(0, ("the stage above", ""))
            elif port in step.stage.optional_ports:
                options.insert(0, ("nothing", ""))
            if all(label != tap for _, tap in options):
                options.insert(0, (f"{label} (missing)" if port in step.links else "choose…", label))
            choice.offer(options)
            choice.show_value(label)

    def show_rows(self, step: Step, read: Collection[str], unfolded: bool) -> None:
        """Folded, it has only what is set, and the further ports that the step has to `read`, or may."""
        self.setRowVisible(self._naming, unfolded)
        for port, choice in self.ports.items():
            self.setRowVisible(
                choice,
                unfolded
                or port in step.links
                or (port != INPUT and port in (*read, *step.stage.optional_ports)),
            )
